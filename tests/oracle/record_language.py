"""Record R's constants and rounding, its fits to subsets, and the columns that `regsubsets` selects."""

import numpy as np
import pandas as pd

from tests import datasets
from tests.design import cases
from tests.oracle.rscript import ask_r, record

CONSTANTS = [
    *("log(150)", "0.05/3", "5*365.25", "-2^2", "2^-1", "2^3^2", "1 - 2 - 3", "8/2*(1 + +3)", "log(1000, 10)", "pi"),
    *("log(base=3, 81)", "log2(10) + log10(7)", "exp(-3) * sqrt(2)", "abs(floor(-1.5)) + ceiling(0.2)", "round(2.5)"),
    *("round(0.15, 1)", "round(1250, digits=-2)", "qchisq(0.95, 1)", "qchisq(0.05, 1, lower.tail=FALSE)"),
    "qchisq(df=2.5, 1e-20, lower=F)",
]
DIGITS = [-400, -2, -1, 0, 1, 1.6, 2, 3, 15, 400]
# Halves that floats hold exactly, and halves that they do not.
NUMBERS = [
    *(np.arange(-15, 400, 10) / [[1000], [100], [10], [1], [0.1]]).ravel().tolist()[::3],
    2.675,
    1e15 + 0.5,
    1e300,
]


def small():
    return (
        cases.DATA["small"]()
        .astype({"b": pd.CategoricalDtype(["no", "Yes"])})
        .assign(w=lambda d: (d.t > 1) & (d.t < 3.5))
    )


SUBSETS = {
    "y ~ .": "x >= -0.5",
    "y ~ a * z": 'a != "r" & w',
    "y ~ x + b": '(a %in% c("p", "q") | round(t) == 2)',
    "log(t) ~ a + x": "!(sqrt(z) > 1)",
}


def curved():
    random = np.random.RandomState(1)
    x = random.normal(size=100).round(3)
    return pd.DataFrame({"x": x, "y": (3 + 2 * x - 3 * x**2 + 0.3 * x**3 + random.normal(size=100)).round(3)})


REGSUBSETS = {
    "interlocks ~ .": datasets.ornstein,
    "y ~ poly(x, 10, raw=TRUE)": curved,
    "prestige ~ type * education + type:women + poly(income, 3)": lambda: datasets.prestige().dropna(),
}


def main():
    answers = ask_r(
        "language.R",
        {
            "constants": CONSTANTS,
            "digits": DIGITS,
            "numbers": NUMBERS,
            "subsets": {
                formula: {"formula": formula, "subset": subset, "data": datasets.for_r(small())}
                for formula, subset in SUBSETS.items()
            },
            "regsubsets": {
                formula: {"formula": formula, "data": datasets.for_r(load())} for formula, load in REGSUBSETS.items()
            },
        },
    )
    record("language", answers)


if __name__ == "__main__":
    main()
