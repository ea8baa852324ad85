"""Every Python example in the README and the docs runs, and every link between pages leads somewhere."""

import re
from pathlib import Path

import matplotlib
import pytest
import statsmodels.api as sm
from matplotlib import pyplot

from glmstab.models import KINDS

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").rglob("*.md"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(encoding="utf-8"), re.DOTALL | re.MULTILINE)


def prose(page):
    return re.sub(r"^```.*?^```", "", page.read_text(encoding="utf-8"), flags=re.DOTALL | re.MULTILINE)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.fixture(autouse=True)
def only_the_built_in_families():
    before = set(KINDS)
    yield
    for name in set(KINDS) - before:
        del KINDS[name]


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, "python")], ids=lambda page: page.name)
def test_examples_run(page, tmp_path, monkeypatch):
    matplotlib.use("Agg")
    monkeypatch.chdir(tmp_path)
    namespace = {"__name__": "__main__"}
    for block in blocks(page, "python"):
        exec(compile(block, page.name, "exec"), namespace)
    pyplot.close("all")
    assert "gs" in namespace


def test_the_readme_shows_real_output(capsys):
    exec(blocks(PAGES[0], "python")[0], {})
    assert capsys.readouterr().out == blocks(PAGES[0], "text")[0]


def test_the_worked_family_is_the_tweedie_of_statsmodels():
    (code,), names = blocks(ROOT / "docs" / "development" / "extending.md", "python"), {"__name__": "__main__"}
    exec(code, names)
    data, fit = names["gs"].example("clinics"), names["res"].selection
    family, (y, years) = sm.families.Tweedie(var_power=1.5), data[["visits", "years"]].to_numpy().T
    theirs = sm.GLM(y, fit.model_matrix().to_numpy(), family, exposure=years).fit(tol=1e-12)
    assert len(code.splitlines()) < 60 and fit.terms
    assert [*fit.coefficients, fit.deviance] == pytest.approx([*theirs.params, theirs.deviance], rel=1e-6)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#\s]*)#?([^)\s]*)\)", re.sub(r"`[^`\n]*`", "", prose(page))):
        path = page.parent / target if target else page
        assert path.exists(), target
        assert not anchor or anchor in anchors(path), f"{target}#{anchor}"
