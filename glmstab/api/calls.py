"""`bootstrap` and `select`."""

import textwrap
from collections.abc import Callable, Mapping
from typing import Any

from glmstab.api.data import frame_of, with_copies, with_names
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
    """Repeat a whole model-selection procedure on resamples of the data.

    Every step that looks at the data is run again in each resample. The result shows how stable the selection is, and
    estimates the selected model's performance on new data. An interrupt returns the replicates that had finished, with
    a warning.

    Parameters
    ----------
    procedure : str or Procedure
        `"formula | option, option, ..."`. The formula has R's meaning, and is the largest model searched: a GLM, a
        survival model of `Surv(time, status)`, or an ordinal model. With no options, the procedure is backward
        elimination by AIC on 1,000 bootstrap samples of rows.
    data : DataFrame, dict, path or list of DataFrame
        A pandas or polars frame, a dict of columns, the path of a data file, or a list of imputed copies of a frame.
        It is never changed.
    resamples : array or list of arrays, optional
        Resamples of your own. Each holds 0-based positions among the analysed rows, which are those left once
        incomplete rows are dropped. Their number is `B`.
    learner : estimator or callable, optional
        Your own model, in place of the search. It is a scikit-learn estimator, or a function that takes a training
        frame and returns a function that predicts for a frame. The prediction is the mean response, or for a survival
        response a risk score.
    loss : callable or list of callable, optional
        A function of `(y, prediction)` that returns one loss per row. Its mean becomes a metric in `performance()`.
    prepare : transformer or callable or tuple, optional
        A preprocessing step, learned again in each resample. It is a scikit-learn transformer, or a function that takes
        a training frame and returns a function from a frame to a frame. It sees only the columns that the procedure
        names; `(step, ["height"])` names more.
    functions : dict of callable, optional
        More row-wise functions for the formula, by name.
    n_jobs : int, optional
        The number of workers, or -1 for one per core. By default more cores are used only when the run is long enough
        to gain from them. The selections do not depend on it.
    progress : bool, optional
        Whether to show a progress bar. By default a run of over a second shows one, unless the output is piped.
    **options
        Any option of the procedure string, such as `B=500`, `cluster="clinic"` or `criterion="bic"`. A keyword wins
        over the string.

    Returns
    -------
    Result
        Print it for a summary. Its methods give the tables, plots and reports.

    Examples
    --------
    >>> clinics = gs.example("clinics")
    >>> text = "y ~ age * trt | aic, B=200, cluster=clinic, seed=1"
    >>> res = gs.bootstrap(text, clinics)
    >>> res.inclusion()[["frequency", "mc_se"]]
             frequency  mc_se
    term
    age          0.935  0.017
    trt          0.690  0.033
    age:trt      0.205  0.029
    >>> res.performance(metrics=["auc", "slope"])[["apparent", "corrected"]]
            apparent  corrected
    metric
    auc        0.582      0.564
    slope      1.000      0.868

    Options can also be keywords:

    >>> print(gs.bootstrap(text, clinics, criterion="bic").procedure)
    y ~ age * trt | binomial, backward, bic, hierarchy, B=200, cluster=clinic, seed=1
    """
    extras = Extras(resamples, learner, loss, prepare, functions, n_jobs, progress)
    check_keywords(options)
    parsed = with_copies(parse(procedure, **options), data)
    parsed = with_names(parsed, frame := frame_of(data, parsed))
    model = bind(parsed, design_for(parsed, frame, extras), extras)
    scheme, original = scheme_and_fit(model, resamples, options.get("B") is not None)
    return Result(run_model(model, scheme, original, extras))


if bootstrap.__doc__:  # None under `python -OO`
    _margin = bootstrap.__doc__.rpartition("\n")[2]  # Python strips it from 3.13 on
    bootstrap.__doc__ = bootstrap.__doc__.rstrip() + textwrap.indent(f"\n\nOptions\n-------\n{options_help()}", _margin)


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
    """Run a procedure once on the data, with no resampling.

    This is the counterpart of R's `step(glm(...))`. It gives the model that `bootstrap` gives as `res.selection`.

    Parameters
    ----------
    procedure : str or Procedure
        `"formula | option, option, ..."`, as for `bootstrap`. The option `fixed` fits the whole formula and selects
        nothing.
    data : DataFrame, dict, path or list of DataFrame
        A pandas or polars frame, a dict of columns, the path of a data file, or a list of imputed copies of a frame.
    learner : estimator or callable, optional
        Your own model in place of the search, as for `bootstrap`.
    loss : callable or list of callable, optional
        A function of `(y, prediction)` that returns one loss per row. Its mean becomes a metric in `evaluate()` and
        `validate()`.
    prepare : transformer or callable or tuple, optional
        A preprocessing step, as for `bootstrap`. It is learned on `data`, and also applied to new rows.
    functions : dict of callable, optional
        More row-wise functions for the formula, by name.
    **options
        Any option of the procedure string, such as `criterion="bic"`. A keyword wins over the string.

    Returns
    -------
    Selection
        The selected model, with its tables, predictions and plots.

    Examples
    --------
    >>> clinics = gs.example("clinics")
    >>> fit = gs.select("y ~ age + trt + smoker + bmi + sbp | bic", clinics)
    >>> fit.terms
    ('sbp',)
    """
    extras = Extras(learner=learner, loss=loss, prepare=prepare, functions=functions)
    check_keywords(options)
    parsed = with_copies(parse(procedure, **options), data)
    parsed = with_names(parsed, frame := frame_of(data, parsed))
    model = bind(parsed, design_for(parsed, frame, extras), extras, show_seed=parsed.uses_chance)
    return Selection(model.procedure, model.design, model.fit(), model.metrics)
