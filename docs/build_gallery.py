"""Run the numbered examples and write them up as docs/gallery.md, with pictures in docs/gallery/.

An example's docstring is its title and introduction. Each `# %%` starts a cell, whose leading
comment becomes the text above its code, output and figures.
"""

import ast
import io
import shutil
import textwrap
from collections.abc import Iterator
from contextlib import redirect_stdout
from itertools import takewhile
from pathlib import Path
from typing import Any

import matplotlib
from matplotlib import pyplot as plt

DOCS = Path(__file__).resolve().parent
EXAMPLES = DOCS.parent / "examples"
PICTURES = DOCS / "gallery"
INTRODUCTION = """# Gallery

Seven textbook problems on Credent's public API. Each is a script in `examples/`, and `make gallery`
runs them to build this page."""


def describe(script: Path) -> Iterator[str]:
    """Run a script, and yield its blocks of Markdown."""
    source = script.read_text(encoding="utf-8")
    module = ast.parse(source)
    title, _, introduction = str(ast.get_docstring(module)).partition("\n\n")
    yield from (f"## {title}", f"`examples/{script.name}`", introduction)

    body = "\n".join(source.splitlines()[module.body[0].end_lineno :])
    namespace: dict[str, Any] = {"__name__": "__main__"}
    for number, cell in enumerate(body.removesuffix("plt.show()").split("# %%\n")):
        lines = cell.strip().splitlines()
        comment = list(takewhile(lambda line: line.startswith("#"), lines))
        code = "\n".join(lines[len(comment) :])
        if comment:
            yield "\n".join(line.removeprefix("# ") for line in comment)
        yield f"```py\n{code}\n```"
        with redirect_stdout(io.StringIO()) as output:
            exec(compile(code, f"{script.name}, cell {number}", "exec"), namespace)
        if printed := output.getvalue().splitlines():
            wrapped = (textwrap.fill(line, 100, subsequent_indent="  ") for line in printed)
            yield "\n".join(["```text", *wrapped, "```"])
        for figure in plt.get_fignums():
            name = f"{script.stem}_{number}_{figure}.png"
            plt.figure(figure).savefig(PICTURES / name, dpi=100)
            yield f"![{title}]({PICTURES.name}/{name})"
        plt.close("all")


def main() -> None:
    matplotlib.use("agg")
    shutil.rmtree(PICTURES, ignore_errors=True)
    PICTURES.mkdir()
    blocks = [INTRODUCTION]
    for script in sorted(EXAMPLES.glob("[0-9]_*.py")):
        print(script.name)
        blocks.extend(describe(script))
    (DOCS / "gallery.md").write_text("\n\n".join(blocks) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
