"""The forms of a fractional polynomial (Royston and Altman, 1994), and the columns that hold them."""

from itertools import combinations_with_replacement
from typing import NamedTuple

import numpy as np

POWERS = (-2, -1, -0.5, 0, 0.5, 1, 2, 3)  # 0 stands for the logarithm
FORMS: tuple[tuple[float, ...], ...] = (*((each,) for each in POWERS), *combinations_with_replacement(POWERS, 2))
LINEAR = FORMS.index((1,))
DEGREES = np.array([len(form) for form in FORMS])
# A term has a column for each power, and then, for a repeated power, the same times the logarithm.
SUFFIXES = tuple(f"^{p:g}{log}" if p else f"log{'^2' * bool(log)}" for log in ("", "*log") for p in POWERS)
# (forms, 2) their columns; a form of degree one has its column twice.
COLUMNS = np.array([[POWERS.index(f[0]), POWERS.index(f[-1]) + len(POWERS) * (f[1:] == f[:1])] for f in FORMS])


class Flexible(NamedTuple):
    """A term whose form is chosen. A level of None is the search's own."""

    term: int
    degree: int  # the highest
    select: float | None
    alpha: float | None


def label(form: tuple[float, ...]) -> str:
    return "linear" if form == (1,) else f"fp({', '.join(f'{power:g}' for power in form)})"
