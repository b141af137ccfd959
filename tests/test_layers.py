"""Imports point only downward, in the order that docs/architecture.md gives."""

import ast
import subprocess
import sys
from pathlib import Path

SOURCE = Path(__file__).parents[1] / "src" / "credent"
LAYERS = [
    ("__init__", "__main__"),
    ("_cli", "_report", "botorch", "plots", "_tables"),
    ("_estimators", "torch"),
    ("_analysis", "_design"),
    ("_inference",),
    ("_laplace", "_gaussian_process"),
    ("_sampling", "_posterior"),
    ("_engines",),
    ("_models", "_data"),
    ("mc", "_storage", "_checks", "_extras", "_types"),
]
DEPTH = {package: depth for depth, layer in enumerate(LAYERS) for package in layer}


def imported_packages(path):
    for node in ast.walk(ast.parse(path.read_text("utf-8"))):
        if isinstance(node, ast.Import | ast.ImportFrom):
            prefix = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
            names = ((prefix + alias.name).split(".") for alias in node.names)
            yield from (name[1] for name in names if name[0] == "credent" and name[1:])


def test_no_import_points_upward():
    imports = {
        (path.relative_to(SOURCE).parts[0].removesuffix(".py"), imported)
        for path in SOURCE.rglob("*.py")
        for imported in imported_packages(path)
        if imported != "__version__"
    }
    assert ("_sampling", "_engines") in imports
    assert not {pair for pair in imports if DEPTH.get(pair[1], 0) < DEPTH[pair[0]]}


def test_predict_starts_without_the_slow_libraries():
    script = "import sys, credent._cli.predict; print(*sys.modules)"
    loaded = set(subprocess.check_output([sys.executable, "-c", script], text=True).split())
    assert "pandas" in loaded
    assert not loaded & {"sklearn", "arviz_stats", "matplotlib"}
    assert not loaded & {"scipy.stats", "scipy.optimize", "scipy.linalg"}
