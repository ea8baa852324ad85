"""The checks on the manual pass what they should, and no more."""

import pytest

from tests.docs import pages
from tests.docs.figures import rounds_to, same_output, value
from tests.docs.refresh import refresh


@pytest.mark.parametrize(
    ("printed", "same"),
    [
        ("auc  0.758   0.000 1,000 2.7e-14", True),
        ("auc 0.759 -0.000 1,000 2.8e-14", True),
        ("auc 0.758 1.1e-16 1,000 2.7e-14", True),
        ("auc 0.760 0.000 1,000 2.7e-14", False),
        ("auc -0.758 0.000 1,000 2.7e-14", False),
        ("auc 0.758 0.000 1,001 2.7e-14", False),
        ("auc 0.758 NaN 1,000 2.7e-14", False),
        ("auc 0.758 0.000 1,000 2.7e-13", False),
        ("oob 0.758 0.000 1,000 2.7e-14", False),
        ("auc 0.758 0.000 1,000", False),
    ],
)
def test_only_spacing_and_a_last_decimal_may_differ(printed, same):
    assert same_output("auc 0.758 0.000 1,000 2.7e-14", printed) == same


def test_a_quoted_figure_is_as_precise_as_its_digits():
    assert [rounds_to(each, value("0.964")) for each in ("96%", "0.96", "96.0%", "97%")] == [True, True, False, False]


def test_refreshing_rewrites_output_and_nothing_else(tmp_path):
    page = tmp_path / "page.md"
    first, second = "```python\nx = 1\nprint(x)\n```\n\n", "```python\nprint(x + 1)\n```\n\n"
    rest = "## Formula\n\n```text\na + b\n```\n"
    page.write_text(f"{first}It prints:\n\n```text\nstale\n```\n\n{second}{rest}")
    assert refresh(page) and not refresh(page)
    assert pages.read(page) == f"{first}It prints:\n\n```text\n1\n```\n\n{second}```text\n2\n```\n\n{rest}"
