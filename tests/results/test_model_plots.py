"""The plots of a model and of its validation draw the tables' own figures."""

import io

import matplotlib as mpl
import numpy as np
import pytest
from matplotlib.figure import Figure
from pytest import approx

import glmstab as gs
from glmstab.summaries.model.covariates import Covariates
from glmstab.summaries.model.nomogram import nomogram
from tests.models.samples import sample

mpl.use("agg")

DATA = sample(0, 200, 0.8).rename(columns={"u": "$u_{ ^$"})
TERMS = "rcs(x, 3) + f + `$u_{ ^$`"
MODELS = [
    f"binary ~ {TERMS} | fixed",
    f"Surv(time, status) ~ {TERMS} | fixed, horizon=15",
    f"grade ~ {TERMS} | fixed, shrink",
]


@pytest.fixture(scope="module", params=MODELS, ids=["logistic", "cox", "ordinal"])
def result(request):
    return gs.bootstrap(request.param, DATA, B=6, seed=1)


def axes():
    return Figure().add_subplot()


def has_line(ax, values):
    return any(len(line.get_ydata()) == len(values) and np.allclose(line.get_ydata(), values) for line in ax.lines)


def test_every_kind_can_be_drawn_whatever_the_labels(result):
    model = result.selection
    drawn = [model.plot(kind, axes()) for kind in ("effects", "forest", "nomogram")]
    drawn += [result.plot("effect", axes()), result.plot("groups", axes(), by="g")]
    for ax in (np.ravel(each)[0] for each in drawn):
        ax.figure.canvas.print_figure(io.BytesIO(), format="raw", dpi=10)
        assert ax.has_data()


def test_decision_and_calibration_curves_are_the_tables(result):
    validation = result.selection.validate(sample(1, 150, 0.8).rename(columns={"u": "$u_{ ^$"}))
    for ax, column in (
        (result.plot("decision", axes()), result.net_benefit().corrected),
        (validation.plot("decision", axes()), validation.net_benefit().model),
        (validation.plot("calibration", axes()), validation.calibration().observed),
    ):
        assert has_line(ax, column if column.index.nlevels == 1 else column.loc[column.index[0][0]])


def test_the_forest_has_the_effects(result):
    points = result.selection.plot("forest", axes()).lines[-1].get_xdata()
    assert points == approx(result.selection.effects(exp=True).estimate.to_numpy())


def test_each_grey_curve_is_a_replicates():
    result = gs.bootstrap("amount ~ rcs(x, 3) + f | fixed, B=3, seed=1", DATA)
    *replicates, selected = np.ravel(result.plot("effect", axes(), terms="x"))[0].lines
    for line, model in zip([*replicates, selected], [*map(result.replicate, range(3)), result.selection], strict=True):
        predicted = model.predict({"x": line.get_xdata(), "f": ["a"] * len(line.get_xdata())})
        assert np.diff(line.get_ydata()) == approx(np.diff(predicted), abs=1e-8)


def test_a_nomograms_points_add_up_to_the_prediction():
    model = gs.select("binary ~ rcs(x, 3) + f + z | fixed", DATA)
    details = model._fitted.details
    found = nomogram(details, model._fitted.fits.predictor, Covariates(model._design, details.selected))
    patient = {scale.title: scale.values[1] for scale in found.scales}
    total, reading = sum(scale.points[1] for scale in found.scales), found.readings[-1]
    assert np.interp(total, reading.points, reading.values) == approx(model.predict(patient).item(), abs=1e-3)
