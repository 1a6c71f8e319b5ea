"""Run the benchmarks, and rewrite their tables in the docs.

A table stands between `<!-- benchmark NAME [ARGUMENTS] -->` and `<!-- end -->`, and is what `NAME.py` prints.
An argument that starts with `{data}` is a public data set, and its table is rewritten only if `--data` is given.
"""

import argparse
import re
import subprocess
import sys
from pathlib import Path

HERE = Path(__file__).parent
TABLE = re.compile(r"^(<!-- benchmark (\w+)(.*) -->\n)(?s:.*?)^(<!-- end -->)", re.MULTILINE)


def rewrite(page: Path, opening: str, printed: str) -> None:
    """The page is read again, since a benchmark takes long enough for someone to edit it."""
    text = TABLE.sub(
        lambda table: opening + printed + table[4] if table[1] == opening else table[0], page.read_text("utf-8")
    )
    page.write_text(text, "utf-8")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("names", nargs="*", help="run only these")
    parser.add_argument("--data", help="the folder of data sets that docs/speed.md describes")
    asked = parser.parse_args()
    pages = sorted((HERE.parent / "docs").glob("*.md"))
    tables = [(page, *table[:3]) for page in pages for table in TABLE.findall(page.read_text("utf-8"))]
    if unknown := set(asked.names) - {name for _, _, name, _ in tables}:
        parser.error(f"no table comes from {', '.join(sorted(unknown))}")
    for page, opening, name, arguments in tables:
        if asked.names and name not in asked.names:
            continue
        if "{data}" in arguments and not asked.data:
            print(f"skipping {name}{arguments}, which needs --data", file=sys.stderr)
            continue
        print(f"running {name}{arguments}", file=sys.stderr)
        command = [sys.executable, HERE / f"{name}.py", *(word.format(data=asked.data) for word in arguments.split())]
        printed = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout
        print(printed, file=sys.stderr)
        rewrite(page, opening, printed)


if __name__ == "__main__":
    main()
