"""`bootstrap` and `select`."""

import textwrap
from collections.abc import Callable, Mapping
from typing import Any

from glmstab.api.data import frame_of, with_copies
from glmstab.binding.wiring import Extras, bind, check_keywords, design_for, run_model, scheme_and_fit
from glmstab.procedure import Procedure, options_help, parse
from glmstab.results import Result, Selection


def bootstrap(
    procedure: str | Procedure,
    data: Any,
    *,
    resamples: Any = None,
    learner: Any = None,
    loss: Any = None,
    prepare: Any = None,
    functions: Mapping[str, Callable[..., Any]] | None = None,
    n_jobs: int | None = None,
    progress: bool | None = None,
    **options: Any,
) -> Result:
    """Repeat a whole procedure on resamples: how stable is its selection, and how much does its fit flatter?

    >>> print(bootstrap("y ~ age * trt | aic, hierarchy, B=500, cluster=clinic", example("clinics")))

    An interrupt returns the replicates that had finished, labelled as partial, with a warning.

    Parameters
    ----------
    procedure
        `formula | option, option, ...`, with R's meaning of the formula, which is the largest model searched.
        The model is a GLM, a survival model of `Surv(time, status)`, or an ordinal model.
    data
        A pandas frame, a polars frame, a dict of columns, the path of a file, or a list of imputed copies of a frame.
        It is never changed.
    resamples
        Resamples of your own: a row of 0-based positions into the analysed rows for each. Their number is B.
    learner
        In place of the search: a scikit-learn estimator, or a function from a training frame to a function that
        predicts the mean response for a frame, or for a survival response a risk score.
    loss
        A function of `(y, prediction)` that gives a loss a row, for one more row of `performance()`.
    prepare
        A scikit-learn transformer, or a function from a training frame to a function of a frame. It is learned again
        in each resample, and sees only the columns that the procedure names; `(step, ["height"])` names more.
    functions
        More row-wise functions for the formula, by name.
    n_jobs
        The number of workers; -1 is one a core. By default more cores are used only when the job is long enough to
        gain. Selections do not depend on it.
    progress
        True for a progress bar, False for none. By default runs over a second show one, unless the output is piped.
    **options
        Any option below. A keyword wins over the string.

    Options
    -------
    """
    extras = Extras(resamples, learner, loss, prepare, functions, n_jobs, progress)
    check_keywords(options)
    parsed = with_copies(parse(procedure, **options), data)
    model = bind(parsed, design_for(parsed, frame_of(data, parsed), extras), extras)
    scheme, original = scheme_and_fit(model, resamples, options.get("B") is not None)
    return Result(run_model(model, scheme, original, extras))


if bootstrap.__doc__:  # None under `python -OO`
    _margin = bootstrap.__doc__.rpartition("\n")[2]  # Python strips it from 3.13 on
    bootstrap.__doc__ = bootstrap.__doc__.rstrip() + "\n" + textwrap.indent(options_help(), _margin)


def select(
    procedure: str | Procedure,
    data: Any,
    *,
    learner: Any = None,
    loss: Any = None,
    prepare: Any = None,
    functions: Mapping[str, Callable[..., Any]] | None = None,
    **options: Any,
) -> Selection:
    """Run a procedure once, on the data as they are. The arguments are those of `bootstrap`."""
    extras = Extras(learner=learner, loss=loss, prepare=prepare, functions=functions)
    check_keywords(options)
    parsed = with_copies(parse(procedure, **options), data)
    model = bind(parsed, design_for(parsed, frame_of(data, parsed), extras), extras, show_seed=parsed.uses_chance)
    return Selection(model.procedure, model.design, model.fit(), model.metrics)
