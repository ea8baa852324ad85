"""The manual's examples print what it shows, its prose quotes what they print, and its links lead somewhere."""

import re

import pytest
import statsmodels.api as sm

from glmstab.models import KINDS
from tests.docs import pages
from tests.docs.figures import FIGURE, NUMBER, rounds_to, same_output, value
from tests.docs.pages import DOCS, PAGES, ROOT

GUIDES = [DOCS / "index.md", DOCS / "first-analysis.md", *sorted((DOCS / "guides").glob("*.md"))]
STATED = {"95%", "3.11"}  # the level of intervals, and the version of Python


@pytest.mark.parametrize("page", [page for page in PAGES if pages.examples(page)], ids=pages.name)
def test_examples_print_what_is_shown(page):
    for example, printed in list(pages.run(page)):
        shown = example.shown["body"] if example.shown else ""
        if not same_output(shown, printed):
            assert printed == shown, f"Line {example.line}: run `python -m tests.docs.refresh {pages.name(page)}`."


@pytest.mark.parametrize("page", GUIDES, ids=pages.name)
def test_a_guide_quotes_its_own_output(page):
    blocks = " ".join(each.code + (each.shown["body"] if each.shown else "") for each in pages.examples(page))
    printed = [value(number) for number in re.findall(NUMBER, blocks)]
    quoted = set(re.findall(FIGURE, re.sub(r"`[^`]*`", "", pages.prose(pages.read(page))))) - STATED
    assert not [figure for figure in quoted if not any(rounds_to(figure, number) for number in printed)]


def anchors(page):
    text = pages.prose(pages.read(page))
    headings = re.findall(r"^#+ (.*)", text, re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", [*PAGES, *sorted((ROOT / "vignettes").glob("*.*"))], ids=pages.name)
def test_links_lead_somewhere(page):
    text = re.sub(r"`[^`\n]*`", "", pages.prose(pages.read(page)))
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#\s]*)#?([^)\s]*)\)", text):
        path = (page.parent / target).resolve() if target else page
        assert path.exists(), target
        # The API pages get their headings from the docstrings, so only `mkdocs build --strict` can check those.
        assert not anchor or path.parent == DOCS / "api" or anchor in anchors(path), f"{target}#{anchor}"


def test_the_worked_family_is_the_tweedie_of_statsmodels():
    (example,), names = pages.examples(DOCS / "development" / "extending.md"), {"__name__": "__main__"}
    try:
        exec(example.code, names)
        data, fit = names["gs"].example("clinics"), names["res"].selection
        family, (y, years) = sm.families.Tweedie(var_power=1.5), data[["visits", "years"]].to_numpy().T
        theirs = sm.GLM(y, fit.model_matrix().to_numpy(), family, exposure=years).fit(tol=1e-12)
        assert len(example.code.splitlines()) < 60 and fit.terms
        assert [*fit.coefficients, fit.deviance] == pytest.approx([*theirs.params, theirs.deviance], rel=1e-6)
    finally:
        KINDS.pop("tweedie", None)
