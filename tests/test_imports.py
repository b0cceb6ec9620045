"""Imports point one way, as docs/architecture.md says."""

import ast
from importlib.util import resolve_name

from support.companion import ROOT

SOURCE = ROOT / "python" / "gnsslab"
# A package imports from itself and from lower layers. Modules at the top level are below all.
LAYERS = [
    {"core"},
    {"signals"},
    {"geometry"},
    {"messages"},
    {"io"},
    {"compute"},
    {"acquisition", "analysis", "dpd", "rdss", "simulator"},
    {"blocks"},
    {"bench"},
    {"installation"},
    {"cli"},
]
RANK = {package: rank for rank, layer in enumerate(LAYERS) for package in layer}
ONLY_FOR = {
    "gnuradio": {"blocks", "bench", "cli"},
    "pmt": {"blocks", "bench", "cli"},
    "PyQt5": {"blocks"},
    "cupy": {"compute", "bench"},
    "cupyx": {"compute", "bench"},
}


def imports():
    """Yield each import's file, that file's package, and the parts of the name imported."""
    for file in SOURCE.rglob("*.py"):
        folders = file.relative_to(SOURCE).parts[:-1]
        for node in ast.walk(ast.parse(file.read_bytes())):
            if isinstance(node, ast.Import | ast.ImportFrom):
                dots, module = "." * getattr(node, "level", 0), getattr(node, "module", None)
                for alias in node.names:
                    name = dots + ".".join(filter(None, [module, alias.name]))
                    absolute = resolve_name(name, ".".join(["gnsslab", *folders]))
                    yield file, "".join(folders[:1]), absolute.split(".")


def test_every_package_has_a_layer():
    assert {path.parent.name for path in SOURCE.glob("*/__init__.py")} == RANK.keys()


def test_a_package_imports_only_from_lower_layers():
    upward = {
        f"{file.relative_to(SOURCE)} imports {name[1]}"
        for file, package, name in imports()
        if name[0] == "gnsslab" and name[1] in RANK and name[1] != package
        if file.name != "__main__.py"
        if RANK[name[1]] >= RANK.get(package, -1)
    }
    assert not upward


def test_the_engines_need_neither_gnu_radio_nor_cupy():
    misplaced = {
        f"{file.relative_to(SOURCE)} imports {name[0]}"
        for file, package, name in imports()
        if package not in ONLY_FOR.get(name[0], [package])
    }
    assert not misplaced
