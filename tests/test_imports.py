"""Imports point one way, as docs/architecture.md says."""

import ast
from importlib.util import resolve_name

from gnuradio.gnsslab.systems import SIGNALS, systems

from support.companion import ROOT

SOURCE = ROOT / "python" / "gnsslab"
# A package imports from itself and from lower layers. Modules at the top level are below all.
LAYERS = [
    {"core"},
    {"geometry"},
    {"signals"},
    {"systems"},
    {"io"},
    {"compute"},
    {"acquisition", "analysis", "dpd", "rdss", "simulator"},
    {"blocks"},
    {"bench"},
    {"installation"},
    {"cli"},
]
RANK = {package: rank for rank, layer in enumerate(LAYERS) for package in layer}
# The subjects that import another. `verify` reads the stored scenario, and nothing that renders.
# `score` works the track and the ranges out again.
# `inspect` searches for satellites, and follows them.
PAIRS = {
    ("analysis", "simulator"): {
        *("conditions", "control", "settings", "stored"),
        *("geometry", "past_run", "rays", "route", "scenario", "sky", "timeline"),
    },
    ("analysis", "acquisition"): {"engine", "levelling", "settings", "signal_search", "spurs"},
}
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
        if name[2] not in PAIRS.get((package, name[1]), ())
    }
    assert not upward


def test_the_engines_need_neither_gnu_radio_nor_cupy():
    misplaced = {
        f"{file.relative_to(SOURCE)} imports {name[0]}"
        for file, package, name in imports()
        if package not in ONLY_FOR.get(name[0], [package])
    }
    assert not misplaced


def test_no_code_outside_systems_names_a_system_or_tests_for_one():
    named = {
        f"{file.relative_to(SOURCE)} imports {'.'.join(name)}"
        for file, package, name in imports()
        if name[1:2] == ["systems"] and package not in ("systems", "bench")
        if (SOURCE / "systems" / name[2]).is_dir()
    }
    names = {*SIGNALS, *systems()}
    tested = {
        f"{file.relative_to(SOURCE)}:{node.lineno}"
        for file in SOURCE.rglob("*.py")
        if file.relative_to(SOURCE).parts[0] not in ("core", "systems", "bench")
        for node in ast.walk(ast.parse(file.read_bytes()))
        if isinstance(node, ast.Compare | ast.Dict | ast.MatchValue)
        if "'W'" not in ast.unparse(node)  # beside which E is east
        for part in getattr(node, "keys", None) or ast.iter_child_nodes(node)
        if isinstance(part, ast.Constant) and part.value in names
    }
    assert not named | tested
