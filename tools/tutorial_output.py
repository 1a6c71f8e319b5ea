"""Run the tutorial's commands, and rewrite the output that it shows. The argument is the folder of the film reviews."""

import re
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

PAGE = Path(__file__).parents[1] / "docs" / "tutorial.md"
_STEP = re.compile(r"^(```sh\n(.*?)^```\n\n```text\n).*?^```$", re.MULTILINE | re.DOTALL)


def with_output(page: str, reviews: Path) -> str:
    """The page, with what each `sh` block prints in the `text` block after it."""
    with TemporaryDirectory() as folder:
        Path(folder, "rt-polaritydata").symlink_to(reviews.resolve())

        def step(found: re.Match[str]) -> str:
            shell = ["sh", "-ec", f"exec 2>&1 </dev/null; export PYTHONUNBUFFERED=1; {found[2]}"]
            done = subprocess.run(shell, cwd=folder, capture_output=True, encoding="utf-8")
            if done.returncode:
                raise RuntimeError(found[2] + done.stdout)
            return f"{found[1]}{done.stdout}```"

        return _STEP.sub(step, page)


if __name__ == "__main__":
    PAGE.write_text(with_output(PAGE.read_text("utf-8"), Path(sys.argv[1])), "utf-8")
