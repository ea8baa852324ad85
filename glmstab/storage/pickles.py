"""Records from what glmstab 0.1.0 pickled, which was its own objects.

Those objects are read as bare attributes, so the classes that they name need not exist. The exceptions are what a user
can hold, in a closure for example: results, procedures and the public functions.
"""

import io
import pickle
from functools import cache
from types import SimpleNamespace
from typing import Any

import numpy as np

from glmstab.learners.learner import Route, UsersFit
from glmstab.procedure import Procedure
from glmstab.resample import ORIGINAL
from glmstab.storage import records
from glmstab.storage.archive import Lost, Record

_PUBLIC = (
    *("glmstab.api.calls", "glmstab.api.comparing", "glmstab.api.examples", "glmstab.errors", "glmstab.language."),
    *("glmstab.procedure.", "glmstab.results."),
)
_FORGOTTEN = Lost("This selection was stored without its learner.")


class _Old:
    """An object of one of the old classes, or a call of one of the old functions."""

    def __new__(cls, *arguments: Any) -> "_Old":
        return super().__new__(cls)

    def __setstate__(self, state: Any) -> None:
        vars(self).update(state if isinstance(state, dict) else {})


class _Unpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        if module.startswith("glmstab.") and not module.startswith(_PUBLIC):
            return _old_class(name)
        return super().find_class(module, name)


@cache
def _old_class(name: str) -> type:
    return type(name, (_Old,), {})


def attributes_of(state: bytes) -> dict[str, Any]:
    return _Unpickler(io.BytesIO(state)).load()


def run_record(run: Any) -> Record:
    job, replicates = run.job, run.replicates
    replicates.auxiliary = None if replicates.theta is None else replicates.theta[:, None]
    replicates.by_term = {}
    if source := getattr(job.scheme, "source", None):
        source.auxiliary = np.array([source.theta])
    procedure, train = run.procedure, getattr(job.learner, "train", None)
    if not procedure.states("failures") and np.any(replicates.failure != ""):
        procedure = procedure.updated(failures="count")  # any number could fail
    learner = train and (train.function if hasattr(train, "function") else train.template)
    return selection_record(procedure, job.design, run.original, run.metrics, learner) | {
        "scheme": records.scheme_record(job.scheme.rows if type(job.scheme).__name__ == "Given" else None, job.scheme),
        "fingerprint": None,
        "replicates": records.replicates_record(replicates),
        "n_jobs": job.n_jobs,
        "progress": job.progress,
    }


def selection_record(procedure: Procedure, design: Any, fitted: Any, metrics: Any, learner: Any = None) -> Record:
    procedure = procedure.updated()  # with today's defaults, and then with those that it ran under:
    if procedure.criterion is not None and not procedure.states("ties"):
        procedure = procedure.updated(ties="first")
    fitted.route = fitted.users = fitted.shrinkage = fitted.members = None
    fitted.fits.by_term = {}
    fitted.fits.predicted, theta = fitted.fits.mean, fitted.fits.theta
    fitted.fits.auxiliary = None if theta is None else theta[:, None]
    if hasattr(fitted.predict, "__self__"):
        fitted.resample, outcome = fitted.predict.__self__.batch.resamples, fitted.path and fitted.path.args[-1]
        # Only a shrunken model and a failure's fall-back had no steps.
        fitted.penalised = outcome.coefficients is not None if outcome else not fitted.fits.failure[0]
        fitted.route = outcome and Route.of(outcome)
    else:
        model, estimator = _users_model(fitted.predict.args[0])
        learner = estimator if learner is None else learner
        fitted.resample, fitted.penalised, fitted.users = _resample_of(design, fitted), False, UsersFit(learner, model)
    # A step saw every column.
    inputs = design.preparation and [name for name in design.frame if name not in design.preparation.reserved]
    return {
        "procedure": str(procedure),
        "states_B": procedure.states("B"),
        "data": records.data_record(procedure, design, (), inputs, learner),
        "metrics": [[metric.name, records.own(_users_loss(metric), "`loss=`")] for metric in metrics],
        "learner": records.own(learner, "`learner=`"),
        "fit": records.fit_record(fitted),
    }


def _users_model(trained: Any) -> tuple[Any, Any]:
    """What the learner made, and the learner, if it is an estimator."""
    if trained is None:
        return None, _FORGOTTEN
    if hasattr(trained.predict.func, "__self__"):
        return trained.predict.args[-1], trained.predict.func.__self__.template
    return trained.predict.args[0], _FORGOTTEN


def _resample_of(design: Any, fitted: Any) -> Any:
    counts = fitted.learned.counts
    units = np.arange(counts.shape[1]) if design.clusters is None else design.clusters
    return SimpleNamespace(numbers=np.array([ORIGINAL]), counts=counts, responses=None, units=units, replaced=False)


def _users_loss(metric: Any) -> Any:
    rows = metric.row_losses
    return rows.args[0] if getattr(getattr(rows, "func", None), "__name__", None) == "_row_losses" else None
