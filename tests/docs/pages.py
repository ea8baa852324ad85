"""The pages of the manual, and the examples in them.

An example is a `python` block, or a `sh` block of `glmstab` commands. Its output is the next `text` block and its plot
the next image, unless a heading or a block in another language comes first. A page's examples share their variables.
"""

import contextlib
import io
import re
import shlex
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import matplotlib
import pandas as pd
from matplotlib import pyplot

from glmstab.cli import main
from glmstab.models import KINDS

ROOT = Path(__file__).parents[2]
DOCS = ROOT / "docs"
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(DOCS.rglob("*.md"))]

_FENCE = r"^```(?P<language>\w*)\n(?P<body>(?s:.*?))^```$"
_PARTS = re.compile(rf"{_FENCE}|^(?P<heading>#+ )|^!\[[^]]*\]\((?P<image>[^)]+)\)", re.MULTILINE)


@dataclass
class Example:
    language: str
    code: str
    line: int
    end: int
    """Where its block ends in the page."""
    shown: re.Match[str] | None = None
    """The block that shows its output."""
    image: Path | None = None


def name(page: Path) -> str:
    return page.relative_to(ROOT).as_posix()


def read(page: Path) -> str:
    return page.read_text(encoding="utf-8")


def prose(text: str) -> str:
    """Markdown without its fenced blocks."""
    return re.sub(_FENCE, "", text, flags=re.MULTILINE)


def examples(page: Path) -> list[Example]:
    text, found, last = read(page), [], None
    for part in _PARTS.finditer(text):
        language = part["language"]
        if language == "python" or (language == "sh" and part["body"].startswith("glmstab ")):
            last = Example(language, part["body"], text.count("\n", 0, part.start()) + 1, part.end())
            found.append(last)
        elif last and language == "text" and not last.shown:
            last.shown = part
        elif last and part["image"] and not last.image:
            last.image = page.parent / part["image"]
        elif language != "sh":
            last = None
    return found


def run(page: Path) -> Iterator[tuple[Example, str]]:
    """Each example with what it printed. Its figures stay open until the next one runs."""
    matplotlib.use("Agg")
    names, families = {"__name__": "__main__"}, set(KINDS)
    # pandas would otherwise fit its tables to the terminal.
    display = pd.option_context("display.width", 88, "display.max_columns", 20)
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder), display:
        try:
            for example in examples(page):
                pyplot.close("all")
                yield example, _printed(page, example, names)
        finally:
            pyplot.close("all")
            for family in set(KINDS) - families:
                del KINDS[family]


def _printed(page: Path, example: Example, names: dict[str, object]) -> str:
    stream = io.TextIOWrapper(io.BytesIO(), encoding="utf-8", newline="\n", write_through=True)
    with contextlib.redirect_stdout(stream):
        if example.language == "python":
            exec(compile("\n" * example.line + example.code, page, "exec"), names)
        else:
            for command in example.code.replace("\\\n", " ").splitlines():
                assert main(shlex.split(command)[1:]) == 0, command
    text = stream.buffer.getvalue().decode().rstrip()
    return "".join(f"{line.rstrip()}\n" for line in text.splitlines())
