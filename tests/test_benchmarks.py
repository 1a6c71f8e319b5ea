"""The benchmarks are too slow for the tests, so these catch the commonest ways in which they rot."""

import ast
import pkgutil
import re


def test_every_name_that_a_benchmark_imports_from_qnlpc_exists(checkout):
    names = {
        f"{node.module}.{alias.name}"
        for script in (checkout / "benchmarks").rglob("*.py")
        for node in ast.walk(ast.parse(script.read_text("utf-8")))
        if isinstance(node, ast.ImportFrom) and node.module.startswith("qnlpc")
        for alias in node.names
    }
    assert "qnlpc.Compiler" in names
    for name in sorted(names):
        assert pkgutil.resolve_name(name) is not None


def test_every_table_of_measurements_has_a_script_and_rows(checkout):
    manual = "".join(page.read_text("utf-8") for page in (checkout / "docs").glob("*.md"))
    tables = re.findall(r"<!-- benchmark (\w+)(.*?)<!-- end -->", manual, re.DOTALL)
    assert tables
    for name, table in tables:
        assert (checkout / "benchmarks" / f"{name}.py").is_file()
        assert "|---|" in table, name
