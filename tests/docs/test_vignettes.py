"""The figures that the vignettes quote are those that their stored outputs hold."""

import json
import re
from functools import cache

import pytest

from tests.docs import pages
from tests.docs.figures import FIGURE, NUMBER, rounds_to, value

NOTEBOOKS = {int(path.name.split("-")[0]): path for path in (pages.ROOT / "vignettes").glob("*.ipynb")}

# A phrase of the prose, and for each {} in it: the cell, the start of a row of its output, and which number follows.
# fmt: off
QUOTED = {
    1: {
        "The data are {} simulated patients in {} clinics": [(3, "Data:", 0), (3, "Data:", 1)],
        "`sbp` is chosen in {} of the resamples. `age` ({}) and `trt` ({})": [
            (3, "sbp", 0), (3, "age", 0), (3, "trt", 0)],
        "comes back in only {} of the resamples": [(3, "age + sbp", 2)],
        "lowers the AUC from {} to {}, with 95% limits of {} and {}": [(3, "auc", i) for i in (0, 2, 3, 4)],
        "A slope of {} says": [(3, "slope", 2)],
        "on average {} further from zero": [(9, "age", 6)],
        "nearly always selected, the figure is {}": [(9, "sbp", 6)],
        "`age` changes by {} when clinic C16 is drawn, and by {} when C13 is": [(11, "C16", 0), (11, "C13", 0)],
    },
    2: {},
    3: {
        "The concordance, {}, is": [(16, "c ", 0)],
        "a net benefit of {} against {} at a threshold of {}": [(18, "0.400", 0), (18, "0.400", 1), (18, "0.400", -1)],
    },
    4: {
        "in {} centres.": [(3, "Data:", 1)],
        "So {} resamples lack a level": [(3, "10, propylac 1); an absent level in", 0)],
        "not estimable in {} resamples, and separates in {}": [
            (3, "in 630 (hos.cat); a term not estimable in", 1), (3, "Hard cases: separation in", 1)],
        "It is {} to {} in the full model": [(11, "treatrIFN-g", 1), (11, "treatrIFN-g", 2)],
    },
    5: {
        "`P` looks well supported at {}": [(3, "P ", 0)],
        "so the {} for `P`": [(3, "P ", 0)],
        "even they select it in {} to {}": [(5, "K ", 2), (5, "P ", 1)],
        "`N` in {} to {}, `K` in {} to {}, and the next, `P`, in {} to {}": [
            (7, "N ", 0), (7, "N ", 1), (7, "K ", 2), (7, "K ", 1), (7, "P ", 2), (7, "P ", 1)],
    },
    6: {
        "With {} candidates and only {} events": [(9, "Procedure:", 0), (9, "Data:", 1)],
        "Four terms reach {}, of which at most {} are expected": [(5, "0.700", -1), (5, "0.700", 1)],
        "`p_tau` is in {} of this learner's models": [(7, "p_tau", 0)],
        "It correlates {} with `tau`": [(7, "Correlation of tau and p_tau:", 0)],
        "cross-validated AUC, {}, is close to its out-of-bag estimate, {}": [(11, "forest 1.000", 0), (9, "auc", 2)],
    },
    7: {},
}
# fmt: on

# Figures that are no result: a level, a setting, a version.
STATED = {1: ["middle 95%"], 2: ["MASS 7.3-58", "rms 8.1, where 6.5"], 4: ["middle 95%"]}


@cache
def cells(number):
    return json.loads(pages.read(NOTEBOOKS[number]))["cells"]


def markdown(number):
    return "\n".join("".join(cell["source"]) for cell in cells(number) if cell["cell_type"] == "markdown")


def prose(number):
    return " ".join(pages.prose(markdown(number)).split())


def output(number, cell):
    outputs = [each for each in cells(number)[cell]["outputs"] if each.get("name") != "stderr"]
    return "\n".join("".join(each.get("text") or each["data"]["text/plain"]) for each in outputs)


def printed(number, cell, row, column):
    """From the first line that starts with `row` and goes on to numbers. Column -1 is `row` itself."""
    rests = re.findall(rf"^ ?{re.escape(row)}(.*\d.*)", re.sub(" +", " ", output(number, cell)), re.MULTILINE)
    return value([*re.findall(NUMBER, rests[0]), row][column])


def pattern(phrase):
    return re.escape(phrase).replace(r"\{\}", rf"({NUMBER}%?)")


@pytest.mark.parametrize(("number", "phrase"), [(number, phrase) for number in QUOTED for phrase in QUOTED[number]])
def test_a_quoted_figure_is_in_the_output(number, phrase):
    found = re.search(pattern(phrase), prose(number))
    assert found, "The prose no longer has this phrase."
    for quoted, place in zip(found.groups(), QUOTED[number][phrase], strict=True):
        assert rounds_to(quoted, printed(number, *place)), place


@pytest.mark.parametrize("number", sorted(NOTEBOOKS))
def test_no_figure_goes_unchecked(number):
    text = prose(number)
    for phrase in [*QUOTED.get(number, ()), *STATED.get(number, ())]:
        text = re.sub(pattern(phrase), "", text)
    assert not re.findall(FIGURE, re.sub(r"`[^`]*`", "", text))


def test_the_port_agrees_with_the_output_of_r_that_it_quotes():
    counts, validated, selected = (
        [line.split() for line in re.findall(r"^#>(.*)", block, re.MULTILINE)]
        for block in re.findall(r"^```r\n(.*?)^```", markdown(2), re.DOTALL | re.MULTILINE)[1:]
    )
    assert all(printed(2, 3, term, 0) == value(count) for term, count in zip(*counts, strict=True))
    for cell, table, column, exception in [(7, validated, 4, "Emax"), (9, selected, 0, "Slope")]:
        differing = [name for name, *row in table[1:] if printed(2, cell, f"{name} ", column) != value(row[column])]
        assert differing == [exception]
