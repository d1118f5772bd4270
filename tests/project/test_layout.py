"""The package's structure: its import graph, its names, and what `help` shows."""

import ast
import graphlib
import inspect
import re
import typing
from importlib.util import resolve_name

import pytest

import nnd

from ..cases import AND, GATE, REFERENCE_DIRECTORY, ROOT

PACKAGE_DIRECTORY = ROOT / "nnd"
LAYER_ORDER = [
    "_pickles",
    "_utils",
    "_numerics",
    "_rule_options",
    "_rule",
    "_validation",
    "_label_prediction",
    "_problem",
    "_history",
    "_exact",
    "_tables",
    "_model",
    "_network",
    "_separability",
    "_result",
    "_training",
    "_perceptron",
    "_variants",
    "examples",
    "_comparison",
    "_plotting",
    "_pickle_migrations",
    "__init__",
    "__main__",
]
SOURCE_FILES = sorted(
    path.relative_to(PACKAGE_DIRECTORY) for path in PACKAGE_DIRECTORY.rglob("*.py")
)


def find_ast_nodes(file, node_type):
    """Return the AST nodes of `node_type` in `file`, a path relative to the package."""
    tree = ast.parse((PACKAGE_DIRECTORY / file).read_text(encoding="utf-8"))
    return [node for node in ast.walk(tree) if isinstance(node, node_type)]


def test_each_layer_imports_only_lower_layers():
    imports = [
        (file.parts[0].removesuffix(".py"), (node.module or node.names[0].name).partition(".")[0])
        for file in SOURCE_FILES
        for node in find_ast_nodes(file, ast.ImportFrom)
        if node.level == len(file.parts)
    ]
    assert ("_network", "_numerics") in imports
    assert [
        pair for pair in imports if LAYER_ORDER.index(pair[0]) < LAYER_ORDER.index(pair[1])
    ] == []


def get_module_name(file):
    """Return the dotted name of the module at `file`, a path relative to the package."""
    return ".".join(("nnd", *file.with_suffix("").parts)).removesuffix(".__init__")


def find_imported_modules(file):
    """Return the names of the modules of nnd that `file` imports.

    This includes lazy imports, and those in functions or under `TYPE_CHECKING`.
    """
    module_names = set(map(get_module_name, SOURCE_FILES))
    package = ".".join(("nnd", *file.parent.parts))
    imported = {alias.name for node in find_ast_nodes(file, ast.Import) for alias in node.names}
    for node in find_ast_nodes(file, ast.ImportFrom):
        source = resolve_name("." * node.level + (node.module or ""), package)
        for alias in node.names:
            submodule = f"{source}.{alias.name}"
            imported.add(submodule if submodule in module_names else source)
    return imported & module_names


def test_modules_have_no_import_cycle():
    graph = {get_module_name(file): find_imported_modules(file) for file in SOURCE_FILES}
    assert "nnd.examples._textbook" in graph["nnd.examples._demonstrations"]
    assert {"nnd._validation", "nnd._validation.scalars"} <= graph["nnd._variants.batch"]
    graphlib.TopologicalSorter(graph).prepare()  # raises CycleError, which lists the cycle


@pytest.mark.parametrize("name", sorted(set(nnd.__all__) - {"ConvergenceWarning", "examples"}))
def test_public_signatures_are_short_and_omit_numpy_internals(name):
    value = getattr(nnd, name)
    methods = inspect.getmembers(value, inspect.isfunction) if inspect.isclass(value) else []
    for function in [
        value,
        *(method for method_name, method in methods if not method_name.startswith("_")),
    ]:
        signature = str(inspect.signature(function))
        assert len(signature) < 600
        assert "numpy." not in signature


def test_public_attributes_are_documented_in_manual():
    pages = set((ROOT / "docs").glob("*.md")) - {ROOT / "docs" / "changelog.md"}
    pages.remove(ROOT / "docs" / "maintaining.md")
    manual = "".join(page.read_text(encoding="utf-8") for page in pages)
    manual = re.sub(r"(?s)```python.*?```", "", manual)  # code examples are not documentation
    ans, verdicts = nnd.perceptron(GATE, AND), nnd.separability(GATE, AND)
    log = "1: via sample 1: 3 of 4 classified correctly.  W = [0, 0], b = [-1]."
    for value in (
        ans,
        ans.table(),
        verdicts,
        verdicts.neurons[0],
        verdicts.neurons[0].network,
        nnd.compare(ans, log),
        nnd.load_cases(REFERENCE_DIRECTORY / "textbook.jsonl")[0],
        nnd.ThresholdPerceptron(),
        nnd.batch_perceptron([1], [1], rng=0),
    ):
        names = [name for name in dir(value) if not name.startswith("_")]
        assert [name for name in names if not re.search(rf"[`.(]{name}\b", manual)] == []


@pytest.mark.parametrize("name", sorted(set(nnd.__all__) - {"examples"}))
def test_source_and_type_hints_of_public_names_are_inspectable(name):
    value = getattr(nnd, name)
    assert re.search(rf"(?m)^(class|def) {value.__name__}\b", inspect.getsource(value))
    assert set(typing.get_type_hints(value)) >= set(inspect.get_annotations(value))


def test_only_first_private_path_component_has_underscore_prefix():
    for file in SOURCE_FILES:
        parts = [part for part in file.with_suffix("").parts if not part.startswith("__")]
        private_parts = parts[1:] if parts[:1] == ["examples"] else parts
        assert [part.startswith("_") for part in private_parts] == [
            i == 0 for i in range(len(private_parts))
        ], file


def test_class_and_constant_names_are_unique_in_package():
    names = [node.name for file in SOURCE_FILES for node in find_ast_nodes(file, ast.ClassDef)]
    for file in SOURCE_FILES:
        text = (PACKAGE_DIRECTORY / file).read_text(encoding="utf-8")
        for targets in re.findall(r"(?m)^(?:type )?([A-Z][\w, ]*)(?::.*)? = ", text):
            names += targets.split(", ")
    assert {"Weights", "CHUNK_SIZE", "Seed"} < set(names)  # a class, a constant and an alias
    assert {name for name in names if names.count(name) > 1} == set()
