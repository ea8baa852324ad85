"""Users' labels stay text in every format, and text fits a terminal."""

import shutil
import subprocess
from html.parser import HTMLParser

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from glmstab.document import Code, Document, Facts, Footnote, Notes, Paragraph, Table, format_numbers

AWKWARD = [
    "<b>x</b> &amp;",
    "a|b",
    "`my x`",
    "$x_1^2$ 50% #1",
    r"\input{f}",
    "[a](b) *c* _d_",
    "~~e~~",
    "1. a",
    "- b",
    "* c",
]


def everywhere(text):
    table = Table(text, (text, text), ((text, text),), starred=frozenset({0}), remark=text)
    return Document(
        (Code("Call", text), Facts((("Name", text),)), Paragraph(text), Notes("Notes", (text,)), table, Footnote(text))
    )


class Read(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.text = [], ""
        self.feed(html)

    def handle_starttag(self, tag, attrs):
        self.tags.append(tag)

    def handle_data(self, data):
        self.text += data


def as_html(document):
    return Read(document.to_html())


def but_code(tags):
    return [tag for tag in tags if "code" not in tag]


def as_markdown(document):
    return Read(MarkdownIt().enable(["table", "strikethrough"]).render(document.to_markdown()))


@pytest.mark.parametrize("read", [as_html, as_markdown])
@pytest.mark.parametrize("text", AWKWARD)
def test_labels_are_read_back_as_written(read, text):
    page = read(everywhere(text))
    assert page.text.count(text.strip("`") if read is as_html else text) == 11  # in a sentence, it is shown as code
    assert but_code(page.tags) == but_code(read(everywhere("plain")).tags)


@settings(derandomize=True, max_examples=80, deadline=None)
@given(st.text("ab1 \n\t\\`*_[]()<>|&~$^#-+.=:!", min_size=1, max_size=8).filter(str.strip))
def test_no_label_adds_markup(text):
    for read in (as_html, as_markdown):
        assert but_code(read(everywhere(text)).tags) == but_code(read(everywhere("plain")).tags)


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_latex_compiles(tmp_path):
    body = "".join(everywhere(text).to_latex() for text in [*AWKWARD, "[x]", "a--b 'c' \"d\"", "größe " * 30])
    page = rf"\documentclass{{article}}\usepackage{{array,booktabs,longtable}}\begin{{document}}{body}\end{{document}}"
    (tmp_path / "page.tex").write_text(page, encoding="utf-8")
    command = ["pdflatex", "-halt-on-error", "-no-shell-escape", "-interaction=nonstopmode", "page.tex"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, timeout=60)
    assert done.returncode == 0, done.stdout[-1000:]


def test_latex_escapes():
    assert Document((Paragraph(r"$a_b$ & 5% \x{}"),)).to_latex() == "\\$a\\_b\\$ \\& 5\\% \\textbackslash{}x\\{\\}\n"


def test_a_wide_table_continues_below_and_loses_nothing():
    frame = pd.DataFrame([range(1000, 1040)], ["x" * 200], [f"column{place}" for place in range(40)])
    text = str(Document((Table.from_frame(frame),)))
    assert max(map(len, text.splitlines())) <= 80
    assert all(f" {value}" in text for value in range(1000, 1040))


def test_wide_characters_keep_columns_aligned():
    table = Table("", ("", "n"), (("年齢", "1"), ("age", "2"), ("a\nb", "3")))
    assert str(Document((table,))).splitlines()[1:] == ["年齢  1", "age   2", "a\\nb  3"]


@pytest.mark.parametrize(
    ("values", "texts"),
    [
        ([1.1044, -0.00001], ["1.104", "0.000"]),
        ([1234.56, 7], ["1234.6", "7.0"]),
        ([0.000123, 0.00002], ["0.00012", "0.00002"]),
        ([2e12, 3], ["2.00e+12", "3.00e+00"]),
        ([float("nan"), float("inf"), -float("inf"), 0], ["NA", "Inf", "-Inf", "0.000"]),
    ],
)
def test_numbers(values, texts):
    assert format_numbers(values) == texts
