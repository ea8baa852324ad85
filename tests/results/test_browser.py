"""The notebook view and the report, as headless Chromium lays them out."""

import html
import json
import os
import re
import shutil
import subprocess

import pytest

import glmstab as gs

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
LABEL = "<img src=x> & <i>$a$"
FLAGS = [
    *("--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking"),
    *("--disable-component-update", "--disable-sync", "--window-size=900,900"),
]
MEASURE = """<script>addEventListener("load", () => {
  const all = selector => [...document.querySelectorAll(selector)];
  const colours = selector => [...new Set(all(selector).map(each => getComputedStyle(each).color))];
  document.title = JSON.stringify({
    text: document.body.innerText,
    images: all("img").map(image => image.naturalWidth),
    italics: all("i").length,
    light: colours("#light :is(td, th, dd, pre, h4, p)"),
    dark: colours("#dark :is(td, th, dd, pre, h4, p)"),
    overflows: document.documentElement.scrollWidth > innerWidth,
  });
})</script>"""


@pytest.fixture(scope="module")
def result(signal):
    return gs.bootstrap("y ~ . | cluster=clinic, B=40, seed=1", signal.rename(columns={"a": LABEL}))


@pytest.fixture(scope="module")
def report(result, tmp_path_factory):
    path = tmp_path_factory.mktemp("report") / "report.html"
    result.report(path)
    return path.read_text(encoding="utf-8")


def opened(page, folder):
    if CHROMIUM is None:
        pytest.skip("needs Chromium")
    (folder / "page.html").write_text(page + MEASURE, encoding="utf-8")
    as_root = ["--no-sandbox"] if hasattr(os, "geteuid") and os.geteuid() == 0 else []
    command = [CHROMIUM, *FLAGS, *as_root, f"--user-data-dir={folder / 'profile'}", "--dump-dom"]
    done = subprocess.run([*command, (folder / "page.html").as_uri()], capture_output=True, timeout=120, check=True)
    return json.loads(html.unescape(re.search("<title>(.*?)</title>", done.stdout.decode(), re.DOTALL)[1]))


def test_notebook_views_take_the_colours_of_a_light_or_dark_theme(result, tmp_path):
    views = "".join(each._repr_html_() for each in (result, result.selection, result.procedure))
    themes = {"light": "color:#000;background:#fff", "dark": "color:#eee;background:#111"}
    body = "".join(f'<div id="{name}" style="{style}">{views}</div>' for name, style in themes.items())
    page = opened(f'<!DOCTYPE html><meta charset="utf-8">{body}', tmp_path)
    assert (page["light"], page["dark"]) == (["rgb(0, 0, 0)"], ["rgb(238, 238, 238)"])
    assert LABEL in page["text"] and not page["images"] and not page["italics"] and not page["overflows"]


def test_the_report_shows_its_tables_and_plots(result, report, tmp_path):
    page = opened(report, tmp_path)
    assert len(page["images"]) == 8 and all(page["images"])
    assert LABEL in page["text"] and not page["italics"] and not page["overflows"]
    assert result.methods() in page["text"] and f"{result.inclusion().frequency['b']:.3f}" in page["text"]


def test_the_report_holds_the_model_and_its_net_benefit_and_no_backticks(clinics, tmp_path):
    clinics.report(tmp_path / "report.html")
    text = html.unescape((tmp_path / "report.html").read_text(encoding="utf-8"))
    figures = clinics.selection.table(exp=True).upper["age"], clinics.net_benefit(0.3).corrected[0.3]
    assert all(f">{each:.3f}<" in text for each in figures) and clinics.selection.equation().strip() in text
    assert "`" not in text and "<code>coefficients()</code>" in text


def test_the_report_needs_no_other_file(report):
    assert not re.search(r'<script|<link|url\(|src="(?!data:)', report)


def test_a_report_that_cannot_be_written_says_so(tmp_path, signal):
    with pytest.raises(gs.GlmstabError, match="Cannot write"):
        gs.bootstrap("y ~ 1 | B=5", signal).report(tmp_path / "missing" / "report.html")
