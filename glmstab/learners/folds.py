"""The folds of an estimator that tunes itself, made so that all rows of a unit fall on one side."""

import copy
from numbers import Integral
from typing import Any

import numpy as np

from glmstab.arrays import Floats, Ints
from glmstab.errors import GlmstabError
from glmstab.seeding import nested, parameters_of

# Estimators that hand their parts the very rows that they were given, so that folds made for the whole still fit.
_PASS_ROWS_ON = (
    "Pipeline",
    "ColumnTransformer",
    "FeatureUnion",
    "SelectFromModel",
    "TransformedTargetRegressor",
    "VotingClassifier",
    "VotingRegressor",
)


def check_folds(estimator: Any, n: int) -> None:
    """Refuse a tuner whose folds `set_folds` cannot make. The data have `n` rows."""
    for tuner, holders in _tuners(estimator):
        if any(type(holder).__name__ not in _PASS_ROWS_ON for holder in holders):
            problem = "is cross-validated inside an estimator that splits the rows itself"
        elif _is_fixed(parameters_of(tuner)["cv"], n):
            problem = "has fixed folds, which mean nothing in a resample"
        else:
            continue
        raise GlmstabError(
            f"{type(tuner).__name__} {problem}, so the copies of a row cannot be kept in one fold.",
            fix="Give `learner=` a function with a `groups` argument, and make the folds there.",
        )


def set_folds(estimator: Any, groups: Ints, y: Floats, classifies: bool, seed: int) -> None:
    """Replace each `cv` parameter by its own splitter's folds of the distinct units, in place."""
    for tuner, _ in _tuners(estimator):
        tuner.set_params(cv=_folds(parameters_of(tuner)["cv"], groups, y, classifies, seed))


def _tuners(estimator: Any) -> list[tuple[Any, tuple[Any, ...]]]:
    return [(part, holders) for part, holders in nested(estimator) if "cv" in parameters_of(part)]


def _folds(cv: Any, groups: Ints, y: Floats, classifies: bool, seed: int) -> list[tuple[Ints, Ints]]:
    from sklearn.model_selection import check_cv

    units, first, unit = np.unique(groups, return_index=True, return_inverse=True)
    one_class_per_unit = classifies and np.array_equal(y[first][unit], y)
    splitter = copy.copy(check_cv(cv, y[first], classifier=one_class_per_unit))
    if getattr(splitter, "random_state", seed) is None and getattr(splitter, "shuffle", True):
        splitter.random_state = seed
    splits = _split(splitter, units, y[first])
    return [(np.flatnonzero(np.isin(unit, train)), np.flatnonzero(np.isin(unit, test))) for train, test in splits]


def _split(splitter: Any, units: Ints, y: Any) -> Any:
    return splitter.split(units[:, None], y, units if "Group" in type(splitter).__name__ else None)


def _is_fixed(cv: Any, n: int) -> bool:
    """Whether the folds belong to particular rows, and are no rule for splitting whatever rows there are."""
    if cv is None or isinstance(cv, Integral):
        return False
    if not (hasattr(cv, "split") and hasattr(cv, "get_n_splits")):
        return True
    if type(cv).__module__.startswith("sklearn."):
        return type(cv).__name__ in ("PredefinedSplit", "_CVIterableWrapper")

    def last_row(rows: int) -> int | None:
        try:
            folds = _split(copy.deepcopy(cv), np.arange(rows), np.arange(rows) % 2)
            return max(np.max(side) for fold in folds for side in fold)
        except Exception:  # a user's splitter may raise anything at rows that it does not expect
            return None

    # Given twice the rows, a rule uses the new ones. One that fails on any rows will say so itself, in the fit.
    given, doubled = last_row(n), last_row(2 * n)
    return given is not None and (doubled is None or doubled < n)
