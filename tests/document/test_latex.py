"""LaTeX output fits the paper, and pdfLaTeX compiles it whatever the labels hold."""

import re
import shutil
import subprocess

import numpy as np
import pandas as pd
import pytest

import glmstab as gs
from glmstab.cli import main
from glmstab.document import Document, Paragraph, Table

LABELS = ["≥65", "β₁ ≤ 5 µg/m²", "年齢", "Возраст", "Łódź «ą»", "e\u0301", "🙂", "W" * 70, "a_long_name" * 9]


@pytest.fixture(scope="module")
def pages(tmp_path_factory):
    folder, data = tmp_path_factory.mktemp("latex"), gs.example("clinics")
    data["band"] = np.where(data.age < 65, "<65", "≥65")
    data.to_csv(folder / "data.csv", index=False)
    procedure = "y ~ band * trt + ns(sbp, 3) + log(bmi) + cut(visits, c(-1, 2, 1000)) | B=20, seed=1"
    main(["run", procedure, str(folder / "data.csv"), "--table", "coefficients", "--output", str(folder / "t.tex")])
    result = gs.bootstrap(procedure, data)
    frames = [result.coselection(), result.pairs(), result.models(), result.performance(), result.selected()]
    frames.append(pd.DataFrame([LABELS] * len(LABELS), pd.MultiIndex.from_arrays([LABELS, LABELS]), LABELS))
    tables = Document(tuple(map(Table.from_frame, frames))).to_latex()
    return (folder / "t.tex").read_text(encoding="utf-8"), tables, result.summary().to_latex()


def test_a_wide_table_continues_below_and_loses_nothing():
    frame = pd.DataFrame([range(1000, 1040)], ["age"], [f"c{place}" for place in range(40)])
    rows = re.findall(r"^age & (.*) \\\\$", Document((Table.from_frame(frame),)).to_latex(), re.MULTILINE)
    assert " & ".join(rows) == " & ".join(map(str, range(1000, 1040)))
    assert max(row.count("&") for row in rows) < 12


def test_the_coefficient_table_is_split_and_holds_only_ascii(pages):
    assert pages[0].count(r"\begin{longtable}") > 1
    assert pages[0].isascii()
    assert r"band\ensuremath{\geq}65" in pages[0]


def compiled(body, folder):
    page = rf"\documentclass{{article}}\usepackage{{array,booktabs,longtable}}\begin{{document}}{body}\end{{document}}"
    (folder / "page.tex").write_text(page, encoding="utf-8")
    command = ["pdflatex", "-halt-on-error", "-no-shell-escape", "-interaction=nonstopmode", "page.tex"]
    done = subprocess.run(command, cwd=folder, capture_output=True, timeout=120, text=True, errors="replace")
    assert done.returncode == 0, done.stdout[-1000:]
    return done.stdout


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_no_table_is_wider_than_the_text(pages, tmp_path):
    assert not re.findall(r"Overfull \\hbox.*", compiled("".join(pages), tmp_path))


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_pdflatex_takes_any_character(tmp_path):
    blocks = (Paragraph(" ".join(map(chr, range(start, start + 64)))) for start in range(0, 0x3100, 64))
    assert "Output written" in compiled(Document(tuple(blocks)).to_latex(), tmp_path)
