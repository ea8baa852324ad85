"""Write what the manual's examples print into its pages: `python -m tests.docs.refresh [--plots] [PAGE ...]`.

A vignette is run again only if it is named.
"""

import argparse
import io
import os
from pathlib import Path

from matplotlib import pyplot
from PIL import Image

from tests.docs import pages


def refresh(page: Path, plots: bool = False) -> bool:
    """Whether the page's text changed."""
    before, edits = pages.read(page), []
    for example, printed in pages.run(page):
        if example.shown:
            edits.append((*example.shown.span("body"), printed))
        elif printed:
            edits.append((example.end, example.end, f"\n\n```text\n{printed}```"))
        if example.image and (plots or not example.image.exists()):
            _save_plot(example.image)
    text = before
    for start, end, new in reversed(edits):
        text = text[:start] + new + text[end:]
    if text != before:
        page.write_text(text, encoding="utf-8", newline="\n")
    return text != before


def refresh_notebook(path: Path) -> None:
    """Without timings and progress bars, which would differ at every run."""
    import nbformat
    from nbclient import NotebookClient

    notebook = nbformat.read(path, as_version=4)
    metadata = dict(notebook.metadata)
    environment = {name: value for name, value in os.environ.items() if name != "MPLBACKEND"}
    NotebookClient(notebook, record_timing=False).execute(env=environment)
    for cell in notebook.cells:
        if cell.cell_type == "code":
            cell.outputs = [each for each in cell.outputs if not each.get("text", "").startswith("\r")]
    notebook.metadata = nbformat.from_dict(metadata)
    nbformat.write(notebook, path)


def _save_plot(path: Path) -> None:
    (number,), drawn = pyplot.get_fignums(), io.BytesIO()
    pyplot.figure(number).savefig(drawn, format="png", dpi=100)
    path.parent.mkdir(exist_ok=True)
    Image.open(drawn).convert("RGB").quantize(128, Image.Quantize.MAXCOVERAGE).save(path, optimize=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pages", nargs="*", type=Path, default=pages.PAGES, help="by default, all of them")
    parser.add_argument("--plots", action="store_true", help="draw every plot again, and not only the missing ones")
    arguments = parser.parse_args()
    for each in arguments.pages:
        if each.suffix == ".ipynb":
            refresh_notebook(each)
        elif refresh(each.resolve(), arguments.plots):
            print("Rewrote", each)
