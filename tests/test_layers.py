"""Imports point only downward, in the order that docs/architecture.md gives, and never round."""

import ast
import subprocess
import sys
from graphlib import TopologicalSorter
from pathlib import Path

SOURCE = Path(__file__).parents[1] / "src" / "credent"
LAYERS = [
    *("__init__", "__main__", "_app", "_cli", "_workflow", "botorch", "plots", "torch"),
    *("_estimators", "_report", "_decisions", "_fitting", "_design", "_ensemble", "_analysis"),
    *("_inference", "_io", "_data", "_models", "mc"),
    *("_checks", "_extras", "_options", "_option_types", "_messages", "_types"),
]
MODULES = {
    ".".join(path.relative_to(SOURCE).with_suffix("").parts).removesuffix(".__init__"): ast.parse(
        path.read_text("utf-8")
    )
    for path in SOURCE.rglob("*.py")
}


def imports_of(tree):
    """Wherever they stand: in a function, or for the type checker alone."""
    for node in ast.walk(tree):
        if isinstance(node, ast.Import | ast.ImportFrom):
            prefix = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
            for name in (prefix + alias.name for alias in node.names):
                inner = name.removeprefix("credent.")
                candidates = (inner, inner.rpartition(".")[0]) if inner != name else ()
                yield from [x for x in candidates if x in MODULES][:1]


IMPORTS = {name: set(imports_of(tree)) for name, tree in MODULES.items()}


def test_no_import_points_upward():
    pairs = {(a.split(".")[0], b.split(".")[0]) for a in IMPORTS for b in IMPORTS[a]}
    assert ("_inference", "_models") in pairs
    assert not {(a, b) for a, b in pairs if LAYERS.index(b) < LAYERS.index(a)}


def test_the_app_does_not_go_through_the_command_line():
    used = {b.split(".")[0] for a in IMPORTS if a.startswith("_app") for b in IMPORTS[a]}
    assert "_workflow" in used and "_cli" not in used


def test_no_modules_import_each_other_in_a_circle():
    assert len(list(TopologicalSorter(IMPORTS).static_order())) == len(MODULES)


def test_predict_starts_without_the_slow_libraries():
    script = "import sys, credent._workflow.predict; print(*sys.modules)"
    loaded = set(subprocess.check_output([sys.executable, "-c", script], text=True).split())
    assert "pandas" in loaded
    assert not loaded & {"sklearn", "arviz_stats", "matplotlib"}
    assert not loaded & {"scipy.stats", "scipy.optimize", "scipy.linalg"}
