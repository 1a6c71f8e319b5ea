"""Who may import whom. Imports inside functions, and those only for types, count like any other."""

import ast
from graphlib import TopologicalSorter
from pathlib import Path

import pytest

CHECKOUT = Path(__file__).parents[1]
# From the bottom up. A module may import its own layer's modules, and those of the rows before its own.
LAYERS = [
    ["ir"],
    ["grammars", "passes", "backends"],
    ["reporting", "options"],
    ["textfiles"],
    ["corpus", "angles", "definition"],
    ["frontend", "pipeline"],
    ["evaluation", "model"],
    ["states", "noise"],
    ["compiler"],
    ["stats", "sampling", "interop"],
    ["model.prediction"],
    ["emitters", "drawing", "model.diagram"],
    ["parallel", "notebook"],
    ["training", "inspection"],
    ["similarity", "zoo"],
    ["cli"],
    ["__main__"],
]
HEIGHT = {layer: height for height, row in enumerate(LAYERS) for layer in row}
MODULES = {
    ".".join(path.relative_to(CHECKOUT).with_suffix("").parts).removeprefix("qnlpc.").removesuffix(".__init__"): path
    for folder in ("ir", "grammars", "passes", "backends", "qnlpc")
    for path in (CHECKOUT / folder).rglob("*.py")
    if path != CHECKOUT / "qnlpc/__init__.py"
}


def imported_by(module):
    for node in ast.walk(ast.parse(MODULES[module].read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import | ast.ImportFrom):
            for alias in node.names:
                name = f"{node.module}.{alias.name}" if isinstance(node, ast.ImportFrom) else alias.name
                if name.startswith("qnlpc.") and name != "qnlpc.__version__":
                    name = name.removeprefix("qnlpc.")
                    yield name if name in MODULES else name.rpartition(".")[0]


@pytest.fixture(scope="module")
def imports():
    return {module: set(imported_by(module)) for module in MODULES}


def layer_of(module):
    return module if module in HEIGHT else module.partition(".")[0]


def test_no_module_imports_from_beside_or_above_its_layer(imports):
    pairs = {(layer_of(module), layer_of(other)) for module, others in imports.items() for other in others}
    assert ("cli", "compiler") in pairs
    assert not [(own, other) for own, other in pairs if own != other and HEIGHT[other] >= HEIGHT[own]]


def test_there_is_no_import_circle(imports):
    assert len(list(TopologicalSorter(imports).static_order())) == len(MODULES)
