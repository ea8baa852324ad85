"""`compare`: several procedures on the same rows and the same resamples."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from functools import reduce
from typing import Any

import numpy as np

from glmstab.api.data import frame_of, with_copies, with_names
from glmstab.binding.wiring import Extras, bind, check_keywords, design_for, draw_seed, run_model, scheme_and_fit
from glmstab.design import Design
from glmstab.engine import Run
from glmstab.errors import GlmstabError
from glmstab.procedure import Procedure, parse
from glmstab.results import Result
from glmstab.results.comparison import Comparison

# The options that decide the resamples and how they are scored. Stated for one procedure, they hold for all.
_SHARED = ("resample", "B", "seed", "rng", "cluster", "strata", "freq", "metrics", "horizon", "imputed", "subset")
_OWN_OBJECTS = ("learner", "prepare")

Entry = str | Procedure | tuple[str | Procedure, Mapping[str, Any]]


def compare(
    procedures: Mapping[str, Entry],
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
) -> Comparison:
    """Run several procedures on the same rows and the same resamples.

    Their performance is then paired, so a difference between two procedures is estimated more precisely than from
    separate runs. Only rows that are complete for all the procedures are analysed.

    Parameters
    ----------
    procedures : dict
        Two or more procedures, by name. Each is a string or a `Procedure`, or a pair of one and its own keywords, as in
        `("y ~ age + trt", {"learner": forest})`. They must have the same response and weights. The first is the default
        reference, and under `resample=parametric`, `residual` or `wild` the responses are simulated from its models.
    data : DataFrame, dict, path or list of DataFrame
        A pandas or polars frame, a dict of columns, the path of a data file, or a list of imputed copies of a frame.
    resamples : array or list of arrays, optional
        Resamples of your own, as for `bootstrap`.
    learner : estimator or callable, optional
        Your own model, as for `bootstrap`, for every procedure that has none in its pair.
    loss : callable or list of callable, optional
        A function of `(y, prediction)` that returns one loss per row. Every procedure is scored by it.
    prepare : transformer or callable or tuple, optional
        A preprocessing step, as for `bootstrap`, for every procedure that has none in its pair.
    functions : dict of callable, optional
        More row-wise functions for the formulas, by name.
    n_jobs : int, optional
        The number of workers, or -1 for one per core, as for `bootstrap`.
    progress : bool, optional
        Whether to show progress bars, as for `bootstrap`.
    **options
        Any option of the procedure string, for every procedure. An option that decides the resamples or their scoring,
        such as `B`, `seed`, `cluster` or `metrics`, holds for all even if only one procedure states it.

    Returns
    -------
    Comparison
        Each procedure's `Result` by name. Its `performance()` has the paired differences.

    Examples
    --------
    >>> clinics = gs.example("clinics")
    >>> procedures = {"small": "y ~ age + trt", "large": "y ~ age + trt + sbp"}
    >>> both = gs.compare(procedures, clinics, B=200, cluster="clinic", seed=1)
    >>> both.performance().xs("auc", level="metric")[["corrected", "difference"]]
               corrected  difference
    procedure
    small          0.567       0.000
    large          0.599       0.032
    """
    if not isinstance(procedures, Mapping) or len(procedures) < 2:
        raise GlmstabError(
            "`compare` needs two or more procedures, by name.",
            fix='Write `compare({"aic": "y ~ x | aic", "bic": "y ~ x | bic"}, data)`.',
        )
    check_keywords(options)
    common = Extras(resamples, learner, loss, prepare, functions, n_jobs, progress)
    parsed, extras = {}, {}
    for name, entry in procedures.items():
        with _naming(name):
            parsed[name], extras[name] = _read_entry(entry, options, common)
    parsed = _sharing({name: with_copies(procedure, data) for name, procedure in parsed.items()})
    frame = frame_of(data, *parsed.values())
    parsed = {name: with_names(procedure, frame) for name, procedure in parsed.items()}
    designs = _on_common_rows(parsed, frame, extras)
    scheme, ready = None, {}
    for name, procedure in parsed.items():
        with _naming(name):
            model = bind(procedure, designs[name], extras[name])
            if scheme is None:
                scheme, original = scheme_and_fit(model, resamples, options.get("B") is not None)
            else:
                original = model.fit()
            ready[name] = (model, scheme, original, extras[name])
    runs = {}
    for name, arguments in ready.items():
        with _naming(name):
            runs[name] = _whole(run_model(*arguments))
    most = max(len(run.replicates) for run in runs.values())  # they differ under `B=auto`
    for name, run in runs.items():
        if len(run.replicates) < most:
            runs[name] = _whole(run.extended(most - len(run.replicates)))
    return Comparison({name: Result(run) for name, run in runs.items()})


@contextmanager
def _naming(name: str) -> Iterator[None]:
    try:
        yield
    except GlmstabError as error:
        raise GlmstabError(f"In procedure `{name}`: {error.message}", error.span, error.fix) from error.__cause__


def _read_entry(entry: Entry, options: Mapping[str, Any], common: Extras) -> tuple[Procedure, Extras]:
    text, own = entry if isinstance(entry, tuple) and len(entry) == 2 and isinstance(entry[1], Mapping) else (entry, {})
    keywords: dict[str, Any] = {**options, **own}
    objects = {key: keywords.pop(key) for key in _OWN_OBJECTS if key in keywords}
    return parse(text, **keywords), replace(common, **objects)  # type: ignore[arg-type]


def _sharing(procedures: dict[str, Procedure]) -> dict[str, Procedure]:
    shared: dict[str, Any] = {"seed": draw_seed()}
    for option in _SHARED:
        stating = [name for name, procedure in procedures.items() if procedure.states(option)]
        for name in stating:
            shared[option] = getattr(procedures[stating[0]], option)
            if getattr(procedures[name], option) != shared[option]:
                raise GlmstabError(
                    f"`{stating[0]}` and `{name}` differ in `{option}`, so their results could not be paired.",
                    procedures[name].span_of(option),
                    f"State `{option}` once, as a keyword of `compare`.",
                )
    updated = {}
    for name, procedure in procedures.items():
        with _naming(name):
            updated[name] = procedure.updated(
                **{key: value for key, value in shared.items() if not procedure.states(key)}
            )
    return updated


def _on_common_rows(procedures: dict[str, Procedure], data: Any, extras: dict[str, Extras]) -> dict[str, Design]:
    designs = {}
    for name, procedure in procedures.items():
        with _naming(name):
            designs[name] = design_for(procedure, data, extras[name])
    rows = reduce(np.intersect1d, (design.positions for design in designs.values()))
    for name, design in designs.items():
        if design.n > len(rows):
            with _naming(name):
                designs[name] = design_for(procedures[name], data, extras[name], only=rows)
    return designs


def _whole(run: Run) -> Run:
    """A comparison needs every procedure, so an interrupt ends it."""
    if run.replicates.partial:
        raise KeyboardInterrupt
    return run
