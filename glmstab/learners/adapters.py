"""Stand-ins for the parts of an estimator that cannot take glmstab's weights or labels as they are."""

import re
from collections.abc import Callable
from functools import partial
from typing import Any, Self

import pandas as pd

from glmstab.seeding import estimators_in, is_estimator, parameters_of

# What each library refuses in a column's name. The percent sign is the escape, so that distinct names stay distinct.
_FORBIDDEN = {"lightgbm": r'[%\[\]{}":,\s]', "xgboost": r"[%\[\]<]"}
_TAKE_COLUMNS = ("predict", "predict_proba", "predict_log_proba", "decision_function", "score")


class Adapter:
    """Behaves as `inner` does, under the same parameter names, so that a grid of parameters still applies."""

    def __init__(self, inner: Any) -> None:
        self.inner = inner

    def __getattr__(self, name: str) -> Any:
        if name == "inner":  # not there yet, while it is unpickled
            raise AttributeError(name)
        return getattr(self.inner, name)

    def set_params(self, **parameters: Any) -> Self:
        self.inner.set_params(**parameters)
        return self

    def __sklearn_clone__(self) -> Self:
        from sklearn.base import clone

        return type(self)(clone(self.inner))

    def __sklearn_tags__(self) -> Any:
        return self.inner.__sklearn_tags__()

    def __sklearn_is_fitted__(self) -> bool:
        from sklearn.exceptions import NotFittedError
        from sklearn.utils.validation import check_is_fitted

        try:
            check_is_fitted(self.inner)
        except NotFittedError:
            return False
        return True


def adapted(value: Any, adapt: Callable[[Any], Any]) -> Any:
    """`value` with `adapt` applied to each estimator in it, the innermost first. Estimators are changed in place."""
    if not any(True for _ in estimators_in(value)):
        return value
    if is_estimator(value):
        for name, before in parameters_of(value).items():
            if (after := adapted(before, adapt)) is not before:
                value.set_params(**{name: after})
        return adapt(value)
    before = list(value.values() if isinstance(value, dict) else value)
    after = [adapted(item, adapt) for item in before]
    if all(new is old for new, old in zip(after, before, strict=True)):
        return value
    return dict(zip(value, after, strict=True)) if isinstance(value, dict) else type(value)(after)


def with_legal_names(estimator: Any) -> Any:
    """LightGBM and XGBoost refuse labels such as `age:trt` and `cut(age, 3)(20,40]`. All else keeps R's labels."""
    return _Renaming(estimator) if _forbidden(estimator) else estimator


def _forbidden(estimator: Any) -> str | None:
    libraries = (kind.__module__.partition(".")[0] for kind in type(estimator).__mro__)
    return next((_FORBIDDEN[library] for library in libraries if library in _FORBIDDEN), None)


class _Renaming(Adapter):
    def __getattr__(self, name: str) -> Any:
        found = super().__getattr__(name)
        if name not in _TAKE_COLUMNS:
            return found
        method: Any = partial(self._call, found)
        method.__name__ = name  # scorers tell probabilities from labels by it
        return method

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        self._call(self.inner.fit, X, y, **({} if sample_weight is None else {"sample_weight": sample_weight}))
        return self

    def _call(self, method: Callable[..., Any], X: Any, *arguments: Any, **keywords: Any) -> Any:
        if isinstance(X, pd.DataFrame):
            forbidden = re.compile(_forbidden(self.inner) or "")
            X = X.rename(columns=lambda name: forbidden.sub(lambda found: f"%{ord(found[0]):02X}", str(name)))
        return method(X, *arguments, **keywords)
