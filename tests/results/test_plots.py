import io

import matplotlib as mpl
import numpy as np
import pandas as pd
import pytest
from matplotlib import pyplot
from matplotlib.figure import Figure

import glmstab as gs

mpl.use("agg")

KINDS = [
    "inclusion",
    "coselection",
    "models",
    "sizes",
    "coefficients",
    "path",
    "calibration",
    "instability",
    "influence",
]


@pytest.fixture(scope="module")
def awkward(rare):
    """Failures, infinite coefficients, and labels that mathtext would refuse."""
    frame = rare.rename(columns={"a": "$x_{ ^$", "b": "_b"}).set_axis([f"$_{{{row}$" for row in range(25)])
    return gs.bootstrap("y ~ . | B=60, seed=2, k=1", frame)


@pytest.mark.parametrize("kind", KINDS)
def test_each_kind_draws_on_the_given_axes(awkward, kind):
    figure = Figure()
    ax = figure.add_subplot()
    assert awkward.plot(kind, ax=ax) is ax and ax.has_data()
    figure.savefig(io.BytesIO(), format="png", dpi=30)
    assert not pyplot.get_fignums()


def test_the_points_are_the_frequencies(clinics):
    ax = clinics.plot("inclusion", Figure().add_subplot())
    labels = [label.get_text() for label in ax.get_yticklabels()]
    drawn = {labels[int(row)]: value for line in ax.lines for value, row in line.get_xydata()}
    assert drawn == clinics.inclusion().frequency.to_dict()


def test_the_overview_makes_a_figure_or_shares_out_given_axes(clinics):
    axes = clinics.plot()
    pyplot.close(axes[0].figure)
    figure = Figure()
    assert len(axes) == len(clinics.plot(ax=figure.add_subplot())) == len(figure.axes) == 4
    with pytest.raises(gs.GlmstabError, match="4 of them"):
        clinics.plot(ax=Figure().subplots(2))


def test_many_terms_are_cut_with_a_count_unless_named():
    tables = gs.tabulate(pd.Series(np.arange(300), [f"x{term}" for term in range(300)]))
    ax = tables.plot("inclusion", Figure().add_subplot())
    assert "30 of 300" in ax.get_title("left") and ax.get_yticklabels()[0].get_text() == "x299"
    ax = tables.plot("inclusion", Figure().add_subplot(), terms=["x5", "x1"])
    assert [label.get_text() for label in ax.get_yticklabels()] == ["x5", "x1"]


def test_the_plot_of_models_has_its_title():
    ax = gs.tabulate({"a + b": 3, "a": 2}).plot("models")
    assert "Models and their terms" in {ax.get_title(side) for side in ("left", "center")}
