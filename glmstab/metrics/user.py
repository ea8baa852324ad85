"""A user's loss function as a metric, and the check on what users' functions return."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from glmstab.arrays import Floats
from glmstab.errors import GlmstabError
from glmstab.metrics.metric import Metric, RowLosses, mean_loss
from glmstab.metrics.scored import Predictions, Scored

Loss = Callable[[Floats, Floats], Any]
# Pairs of a response and a prediction that a user's loss is asked for, at most, to find its no-information value.
_MOST_PAIRS = 25_000_000
_FEWEST_RESPONSES = 100


def numbers_per_row(returned: Any, n: int, source: str, expected: str, allow_missing: bool = False) -> Floats:
    """What a user's function returned, as n floats, or an error that says what was expected."""

    def refusal(found: str, detail: str = "") -> GlmstabError:
        return GlmstabError(f"{source} returned {found}.", fix=f"Expected {n} numbers: {expected}.{detail}")

    if returned is None:
        raise refusal("None")
    try:
        values = np.asarray(returned)
    except ValueError:
        raise refusal("a ragged sequence") from None
    if values.shape not in ((n,), (n, 1)):
        raise refusal(f"an array of shape {values.shape}" if values.ndim else f"a single {type(returned).__name__}")
    if values.dtype.kind not in "biuf":
        for value in values.flat:
            if not isinstance(value, int | float | np.integer | np.floating | np.bool_):
                raise refusal(f"labels or other objects, such as {str(value)!r}")
    numbers = values.astype(float).reshape(n)
    missing = np.isnan(numbers)
    if missing.any() and not allow_missing:
        raise refusal("NaN", f" {missing.sum()} are NaN, the first at position {missing.argmax()}.")
    return numbers


def user_metric(loss: Loss) -> Metric:
    if not callable(loss):
        raise GlmstabError(
            f"`loss=` must be a function of (y, prediction), not {type(loss).__name__}.",
            fix="Built-in metrics are chosen by name, as in `metrics=[brier]`.",
        )
    name = getattr(getattr(loss, "func", loss), "__name__", type(loss).__name__)
    name = "loss" if name == "<lambda>" else name
    return replace(mean_loss(name, partial(_row_losses, loss, name), _over_pairs, (-np.inf, np.inf)), loss=loss)


def _row_losses(loss: Loss, name: str, predictions: Predictions) -> Floats:
    losses = np.empty(predictions.mean.shape)
    for replicate, row in enumerate(losses):
        y, mean = predictions.for_users(replicate)
        try:
            returned = loss(y.copy(), mean.copy())  # copies, since the function may write to them
        except Exception as error:
            raise GlmstabError(
                f"The loss `{name}` raised {type(error).__name__}: {error}",
                fix="It is called with two NumPy arrays, (y, prediction), and must return a loss for each row.",
            ) from error
        row[:] = numbers_per_row(returned, len(row), f"The loss `{name}`", "a loss for each row, not their mean")
    return losses


def _over_pairs(rows: RowLosses, scored: Scored) -> float:
    """Exact unless there are too many distinct responses; then evenly spaced quantiles stand for them."""
    given = scored.predictions
    n = given.mean.shape[1]
    values, place = np.unique(given.y.ravel(), return_inverse=True)
    shares = np.bincount(place, scored.weights.ravel()) / scored.total[0]
    most = max(_FEWEST_RESPONSES, _MOST_PAIRS // n)
    if len(values) > most:
        values, shares = values[shares.cumsum().searchsorted((np.arange(most) + 0.5) / most)], np.full(most, 1 / most)
    return sum(
        float(share * scored.average(rows(given.against(np.full(n, value))))[0])
        for value, share in zip(values, shares, strict=True)
        if share
    )
