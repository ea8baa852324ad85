"""The model that `parametric`, `residual` and `wild` responses come from."""

import numpy as np

from glmstab import procedure as forms
from glmstab import resample
from glmstab.arrays import Floats
from glmstab.design import Design
from glmstab.errors import GlmstabError
from glmstab.language import deparse
from glmstab.learners import fit_model
from glmstab.learners.learner import Fitted
from glmstab.procedure import Procedure
from glmstab.resample import GeneratingModel, Scheme, Units

_WHOLE = 1e-8  # the tolerance for a number of trials


def simulated_scheme(
    procedure: Procedure, form: forms.Simulated, design: Design, units: Units, seed: int, original: Fitted | None
) -> Scheme:
    source = _source(procedure, form, design, resample.Bootstrap(units, seed), original)
    scheme = simulating(form, units, seed, source)
    if isinstance(scheme, resample.Parametric):
        return scheme
    if (scheme.lowest <= source.simulator.lowest).any():
        raise GlmstabError(
            f"`{form.name}` could give row {design.index[int(source.rows[scheme.lowest.argmin()])]} a response of "
            f"{scheme.lowest.min():.3g}, and {design.kind.name} responses must be positive.",
            procedure.span_of("resample"),
            "Use `resample=parametric`.",
        )
    if isinstance(form, forms.Residual) and units.sizes.max() < 2:
        message = "Every stratum holds just one row, so there are no residuals to exchange."
        raise GlmstabError(message, procedure.span_of("strata"), "Use broader strata, or `resample=wild`.")
    return scheme


def simulating(
    form: object, units: Units, seed: int, source: GeneratingModel
) -> resample.Parametric | resample.Residual | resample.Wild:
    if isinstance(form, forms.Parametric):
        return resample.Parametric(units, seed, source)
    return (resample.Residual if isinstance(form, forms.Residual) else resample.Wild)(units, seed, source)


def _source(
    procedure: Procedure, form: forms.Simulated, design: Design, rows: Scheme, original: Fitted | None
) -> GeneratingModel:
    span, kind, count = procedure.span_of("resample"), design.kind, len(design.terms.labels)
    if form.from_ == "selected":
        assert original is not None
        name, fitted = "the selected model", original
    else:
        if isinstance(form.from_, str):
            name = "the largest model" if form.from_ == "full" else "the null model"
            terms = np.full(count, form.from_ == "full")
        else:
            name, terms = f"{design.response_label} ~ {deparse(form.from_)}", design.term_mask(form.from_)
        fitted = fit_model(design, terms, rows.original())
    smaller = f"Name a smaller model, as in `{form.name}(from=selected)`."
    if failure := fitted.fits.failure[0]:
        raise GlmstabError(f"Responses cannot come from {name}, which could not be fitted: {failure}", span, smaller)
    if fitted.rank is None:
        message = "The dispersion of a learner's own model is unknown, so responses cannot come from it."
        raise GlmstabError(message, span, f"Name a model's terms, as in `{form.name}(from=full)`.")
    weights, mean = _weights(procedure, design), fitted.fits.predictions.mean[0]
    if "F test" in kind.supports and fitted.rank >= np.count_nonzero(weights):
        raise GlmstabError(f"Responses cannot come from {name}, which leaves no residual to vary.", span, smaller)
    auxiliary = None if fitted.fits.auxiliary is None else fitted.fits.auxiliary[0]
    return GeneratingModel(name, kind.simulator(mean, auxiliary), design.y, mean, weights, fitted.rank, auxiliary)


def _weights(procedure: Procedure, design: Design) -> Floats:
    """Prior weights; for a binomial response the trials, which as in R's `simulate` are the weights without `cbind`."""
    if design.kind.response != "events":
        return design.weights
    if design.trials is not None:
        return design.trials * (design.weights > 0)
    if (fractional := np.abs(design.weights - np.rint(design.weights)) > _WHOLE).any():
        row = int(fractional.argmax())
        raise GlmstabError(
            f"`parametric` reads binomial weights as numbers of trials, and row {design.index[row]} "
            f"has {design.weights[row]:g}.",
            procedure.span_of("weights"),
            "Use `resample=bootstrap`.",
        )
    return np.rint(design.weights)
