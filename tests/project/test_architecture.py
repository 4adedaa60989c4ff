"""Imports run one way. The import graph comes from grimp, which shares no code with our scanner."""

import ast
from graphlib import TopologicalSorter
from importlib.util import find_spec
from pathlib import Path

import grimp
import pytest

from pg_lecture.project import SHIPPED_DIRECTORY, Project

# A component may import itself and those of earlier layers.
LAYERS = [
    {"dependencies", "scripts", "validation", "evidence", "plotting", "plottable"},
    {"project"},
    {"compiled", "proofs"},
    {"mdp", "inventory", "control"},
    {"corridor", "sales"},
    {"gradients"},
    {"audit", "dpi"},
    {"experiments", "claims", "homework"},
    {"supplement"},
    {"workflow"},
    {"cli"},
]
LAYER_INDEX = {component: index for index, layer in enumerate(LAYERS) for component in layer}


@pytest.fixture(scope="module")
def imports():
    """The modules that each module imports directly, lazy imports included."""
    graph = grimp.build_graph("pg_lecture", cache_dir=None)
    return {module: graph.find_modules_directly_imported_by(module) for module in graph.modules}


def test_imports_between_components_point_to_earlier_layers(imports):
    edges = {
        (module, imported.split(".")[1])
        for module in imports.keys() - {"pg_lecture"}
        for imported in imports[module]
        if imported.split(".")[1] != module.split(".")[1]
    }
    upward = {edge for edge in edges if LAYER_INDEX[edge[1]] >= LAYER_INDEX[edge[0].split(".")[1]]}
    assert upward == {("pg_lecture.gradients", "audit")}  # its __init__.py re-exports the audit


def test_import_graph_has_no_cycle(imports):
    assert set(TopologicalSorter(imports).static_order()) == set(imports)


def test_scanner_direct_dependencies_equal_grimp(imports):
    files = {module: Path(find_spec(module).origin) for module in imports}
    scanner = Project().scanner
    for module, imported in imports.items():
        expected = {files[name] for name in imported}
        assert set(scanner.find_direct_dependencies(files[module])) == expected, module


@pytest.mark.parametrize(
    ("directory", "expected"), [("figures", "plotting"), ("derivations", "proofs")]
)
def test_shipped_scripts_import_one_component(directory, expected):
    names = set()
    for file in (SHIPPED_DIRECTORY / directory).glob("*.py"):
        for node in ast.walk(ast.parse(file.read_bytes())):
            if isinstance(node, ast.Import | ast.ImportFrom):
                prefix = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
                names |= {prefix + alias.name for alias in node.names}
    assert {name.split(".")[1] for name in names if name.startswith("pg_lecture")} == {expected}


def test_requirements_contain_no_url():
    pins = (SHIPPED_DIRECTORY / "requirements.txt").read_text()
    assert "numba==" in pins
    assert "://" not in pins
