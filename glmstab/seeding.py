"""Finding the estimators inside a scikit-learn estimator, and seeding them."""

from collections.abc import Iterator
from typing import Any


def is_estimator(value: Any) -> bool:
    return hasattr(value, "get_params") and not isinstance(value, type)


def parameters_of(estimator: Any) -> dict[str, Any]:
    """Its own parameters. A frozen estimator shows none: it is never fitted, and its clone is the user's own object."""
    return {} if type(estimator).__name__ == "FrozenEstimator" else estimator.get_params(deep=False)


def estimators_in(value: Any) -> Iterator[Any]:
    """The outermost estimators in a value, which may be a list of steps or a grid of parameters."""
    if is_estimator(value):
        yield value
    elif isinstance(value, dict | list | tuple):
        for item in value.values() if isinstance(value, dict) else value:
            yield from estimators_in(item)


def nested(estimator: Any, holders: tuple[Any, ...] = ()) -> Iterator[tuple[Any, tuple[Any, ...]]]:
    """An estimator and all those inside it, each with those that hold it. `get_params` would miss a grid's."""
    yield estimator, holders
    for part in estimators_in(parameters_of(estimator)):
        yield from nested(part, (*holders, estimator))


def set_seeds(estimator: Any, seed: int) -> None:
    """Give `seed` to every `random_state` that is None, in place. Call it on a clone."""
    for part, _ in nested(estimator):
        unseeded = [key for key, value in parameters_of(part).items() if key.endswith("random_state") and value is None]
        if unseeded:
            part.set_params(**dict.fromkeys(unseeded, seed))
