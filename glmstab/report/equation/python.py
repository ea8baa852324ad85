"""An equation as Python that needs only NumPy and pandas."""

import math
from collections.abc import Mapping
from typing import ClassVar

from glmstab.report.equation.source import Source
from glmstab.report.equation.spelling import COMPARISONS

_HELPERS = """
def read_number(frame, name):
    return pd.to_numeric(frame[name]).to_numpy(float, na_value=np.nan)

def read_parsed(frame, name):
    return pd.to_numeric(frame[name].astype(object), errors="coerce").to_numpy(float)

def read_date(frame, name):
    column = frame[name].dt.to_timestamp() if isinstance(frame[name].dtype, pd.PeriodDtype) else frame[name]
    return ((pd.to_datetime(column, utc=True) - pd.Timestamp(0, tz="UTC")) / pd.Timedelta(days=1)).to_numpy(float)

def read_duration(frame, name):
    return (pd.to_timedelta(frame[name]) / pd.Timedelta(days=1)).to_numpy(float)

def read_level(frame, name, levels):
    known = {"True": "TRUE", "False": "FALSE"} if set(levels) <= {"TRUE", "FALSE"} else {}
    known |= dict(zip(pd.to_numeric(levels, errors="coerce").tolist(), levels)) | dict(zip(levels, levels))
    codes, cells = pd.factorize(frame[name])
    labels = [known.get(str(cell), known.get(cell)) for cell in cells]
    if None in labels:
        raise ValueError(f"{name} has the unknown level {cells[labels.index(None)]!r}")
    return np.array([*labels, None], object)[codes]

def fill(x, value):
    return np.where(pd.isna(x), value, x)

def having(frame, name):
    return frame if name in frame else frame.assign(**{name: np.nan})

def expected(mean, precision, *regressors):
    centred, precision = np.column_stack(regressors) - mean, np.reshape(precision, (len(mean), -1))
    for row in np.flatnonzero(np.isnan(centred).any(axis=1)):
        gaps = np.isnan(centred[row])
        pulls = precision[gaps][:, ~gaps] @ centred[row, ~gaps]
        centred[row, gaps] = -np.linalg.solve(precision[gaps][:, gaps], pulls)
    return centred + mean

def nearest(x, values):
    return np.take(values, np.abs(x[:, None] - values).argmin(axis=1))

def likeliest(shares, levels):
    return np.take(levels, np.column_stack([1 - shares.sum(axis=1), shares]).argmax(axis=1))

def per_row(frame, value):
    return value + np.zeros(len(frame))

def only_where(condition, x):
    return np.where(condition > 0, x, np.nan)

def compare(test, a, b):
    return np.where(pd.isna(a) | pd.isna(b), np.nan, test(a, b))

def both(a, b):
    return np.where(np.equal(a, 0) | np.equal(b, 0), 0, np.abs(np.sign(a * b)))

def either(a, b):
    return np.where((np.abs(a) > 0) | (np.abs(b) > 0), 1, a + b)

def ifelse(test, yes, no):
    return np.where(np.isnan(test), np.nan, np.where(test != 0, yes, no))

def rounded(x, digits=0):
    digits = np.floor(digits + 0.5)
    size, unit = np.abs(x), 10.0**digits
    below = np.floor(size * unit)
    down, up = below / unit, np.ceil(size * unit) / unit
    nearer = np.where((size - down < up - size) | ((size - down == up - size) & (below % 2 == 0)), down, up)
    return np.where((digits > 0) & (digits + (np.frexp(size)[1] - 0.5) * np.log10(2) > 15), x, np.copysign(nearer, x))

def as_integer(x):
    return np.where(np.abs(x) < 2**31, np.trunc(x), np.nan)

def pnorm(z):
    return np.vectorize(math.erfc, otypes=[float])(-z / math.sqrt(2)) / 2

def pieces(x, knots, origins, coefficients):
    piece = np.searchsorted(knots, x, "right")
    own = np.reshape(coefficients, (len(origins), -1))[piece]
    return np.polynomial.polynomial.polyval(x - np.take(origins, piece), own.T, tensor=False)

def steps(times, values):
    return lambda time: np.append(0, values)[np.searchsorted(times, time, "right")]
"""
_TESTS = ("equal", "not_equal", "less", "less_equal", "greater", "greater_equal")


class Python(Source):
    assign, vector, signs = "=", "[{}]", {"^": " ** "}
    helpers: ClassVar[Mapping[str, str]] = {part[4:].partition("(")[0]: part for part in _HELPERS.strip().split("\n\n")}
    forms: ClassVar[Mapping[str, str]] = {
        **{sign: f"compare(np.{test}, {{all}})" for sign, test in zip(COMPARISONS, _TESTS, strict=True)},
        **{name: f"np.{name}({{0}})" for name in ("exp", "log", "log2", "log10", "log1p", "sqrt", "abs")},
        **{name: f"np.{name}({{0}})" for name in ("floor", "sign", "sin", "cos")},
        "ceiling": "np.ceil({0})", "round": "rounded({all})", "as.integer": "as_integer({0})",
        "is": "compare(np.equal, {all})", "!": "compare(np.equal, {0}, 0)", "&": "both({all})", "|": "either({all})",
        "is.na": "(1.0 * pd.isna({0}))", "%in%": "(1.0 * np.isin({0}, [{rest}]))", "%%": "({0} % {1})",
        "%/%": "({0} // {1})", "pmin": "np.minimum({all})", "pmax": "np.maximum({all})", "atan": "np.arctan({0})",
        "pmin of any": "np.fmin({all})", "pmax of any": "np.fmax({all})", "pi": "np.pi", "at": "{0}({1})",
        "column": "{0}[:, {1}]", "columns": "{0}[:, {1}:{2}]", "nearest": "nearest({0}, [{rest}])",
        "likeliest": "likeliest({0}, [{rest}])",
    }  # fmt: skip

    def number(self, value: float) -> str:
        return (
            repr(value).removesuffix(".0")
            if math.isfinite(value)
            else repr(value).replace("inf", "np.inf").replace("nan", "np.nan")
        )

    def text(self, text: str) -> str:
        return repr(text)

    def __str__(self) -> str:
        (always, survival), answers = self.parts, self.equation.answers
        time = f", time={None if self.equation.horizon is None else self.number(float(self.equation.horizon))}"
        lines = ["frame = pd.DataFrame(frame)", *self.body(always)]
        for type, (_, value) in answers.items():
            if isinstance(value, Mapping):
                found = "pd.DataFrame(np.column_stack([{1}]), frame.index, [{0}])".format(*self.columns(value))
            else:
                found = f"pd.Series({self.spelled(value)}, frame.index)"
            own = [*self.body(survival if type == "survival" else ()), f"return {found}"]
            lines += [f'if type == "{type}":', *(f"    {line}".replace("\n", "\n    ") for line in own)]
        lines.append(f'raise ValueError("type must be one of {", ".join(answers)}")')
        head = f'@np.errstate(all="ignore")\ndef predict(frame, type="response"{time * ("survival" in answers)}):'
        main = "\n    ".join([head, *lines])
        imports = "import math\n\n" * ("pnorm(" in main) + "import numpy as np\nimport pandas as pd"
        return "\n\n\n".join([imports, *self.defined(main), main]) + "\n"
