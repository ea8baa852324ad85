"""An equation for a reader, as plain text or as LaTeX."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby
from typing import ClassVar

import numpy as np

from glmstab.arrays import Floats
from glmstab.document.blocks import one_line
from glmstab.document.latex_text import escape, preamble
from glmstab.notation import (
    Apply,
    Expectation,
    Expression,
    Fill,
    Hazard,
    Pieces,
    Positive,
    Read,
    Statement,
    Sum,
    Symbol,
    apply,
    product,
)
from glmstab.report.equation.spelling import ATOM, COMPARISONS, Spelling

_DIGITS = 7
_MOST_TIMES = 10  # at which a baseline is shown, besides the horizon
_WIDTH = 60  # characters of a sum on one line
_UNITS = {"date": "days since 1 January 1970", "duration": "days"}


@dataclass(frozen=True)
class _Formula:
    left: str
    lines: list[str]


class Text(Spelling):
    width = _WIDTH
    signs: ClassVar[Mapping[str, str]] = {"^": "^"}
    forms: ClassVar[Mapping[str, str]] = {
        **{sign: f"[{{0}} {sign.replace('==', '=')} {{1}}]" for sign in COMPARISONS},
        "is": "[{0} = {1}]", "!": "[not {0}]", "&": "[{0} and {1}]", "|": "[{0} or {1}]",
        "%in%": "[{0} is one of {rest}]",
        "is.na": "[{0} is missing]", "%%": "({0} mod {1})", "%/%": "floor({0} / {1})", "pmin": "min({all})",
        "pmax": "max({all})", "pmin of any": "min({all})", "pmax of any": "max({all})", "pi": "pi", "at": "{0}({1})",
        "ifelse": "({1} if {0}, else {2})", "pnorm": "Phi({0})", "as.integer": "trunc({0})",
    }  # fmt: skip

    def number(self, value: float) -> str:
        return f"{value:.{_DIGITS}g}"

    def symbol(self, symbol: Symbol) -> str:
        plain = symbol.name.replace(".", "_").isidentifier() or symbol not in self._columns
        return self.words(symbol.name if plain else f"`{symbol.name}`")

    def text(self, text: str) -> str:
        return self.words(f'"{text}"')

    def words(self, text: str) -> str:
        """Within a formula."""
        return one_line(text)

    def function(self, name: str) -> str:
        return self.words(name.removeprefix("supplied ")).replace("{", "{{").replace("}", "}}") + "({all})"

    def __str__(self) -> str:
        return "\n\n".join("\n".join(self._lines(item) for item in group) for group in self.groups()) + "\n"

    def _lines(self, item: str | _Formula) -> str:
        if isinstance(item, str):
            return one_line(item)
        return f"  {item.left} = " + f"\n  {' ' * len(item.left)} ".join(item.lines)

    def groups(self) -> Iterator[list[str | _Formula]]:
        """Sentences and formulas: the predictions, then the linear predictor, then what these use."""
        statements, answers = self.equation.statements, self.equation.answers
        first: list[str | _Formula] = []
        for title, value in (answer for type, answer in answers.items() if type != "link"):
            each = {f"{title} of {k}": v for k, v in value.items()} if isinstance(value, Mapping) else {title: value}
            first += [_Formula(self.words(name), [self.spelled(own)]) for name, own in each.items()]
        eta, *others = self._sums
        yield [*first, *(self._sum(each.symbol, each.parts) for each in others)]
        yield [f"{answers['link'].title}:", self._sum(eta.symbol, eta.parts)]
        yield from (list(self._statement(each)) for each in statements if isinstance(each, Pieces | Hazard))
        notes = [
            line
            for each in statements
            if isinstance(each, Read | Fill | Expectation | Positive)
            for line in self._statement(each)
        ]
        whole = " ".join(
            map(self.spelled, [*eta.parts, *(v for _, v in answers.values() if not isinstance(v, Mapping))])
        )
        notes += ["A condition in square brackets is 1 where it holds, and otherwise 0."] * ("[" in whole)
        notes += ["Phi is the standard normal distribution function."] * ("pnorm" in repr((answers, others)))
        if notes:
            yield notes

    @cached_property
    def _sums(self) -> list[Sum]:
        return [each for each in self.equation.statements if isinstance(each, Sum)]

    @cached_property
    def _columns(self) -> set[Symbol]:
        return {each.symbol for each in self.equation.statements if isinstance(each, Read | Fill)}

    def _sum(self, symbol: Symbol, parts: tuple[Expression, ...]) -> _Formula:
        first, *others = parts
        return _Formula(self.symbol(symbol), [self.spelled(first), *(" ".join(self.signed(each)) for each in others)])

    def _statement(self, statement: Statement) -> Iterator[str | _Formula]:
        plain = Text(self.equation)
        match statement:
            case Read(symbol, _, how, _, False) if how in _UNITS:
                yield f"{plain.symbol(symbol)} is in {_UNITS[how]}."
            case Fill(symbol, _, float() | str() as value):
                yield f"Where {plain.symbol(symbol)} is missing, take {plain.spelled(value)}."
            case Expectation():
                yield "A missing predictor gets its expected value given the others, as in the Python and R forms."
            case Positive(symbol, x, least) if repr(symbol) in repr(self._sums):
                yield f"{symbol.name} is {plain.spelled(x)}; where that is not above 0, take {plain.number(least)}."
            case Pieces(symbol, x, title, knots, origins, polynomials):
                at = f", with knots at {', '.join(map(plain.number, knots))}" * bool(len(knots))
                yield f"{symbol.name} stands for {title or 'a curve'}{at}."
                for place, (origin, coefficients) in enumerate(zip(origins, polynomials, strict=True)):
                    if len(knots):
                        low = f"{plain.number(knots[place - 1])} <= " * (place > 0)
                        high = f" < {plain.number(knots[place])}" if place < len(knots) else ""
                        yield f"For {low}{plain.spelled(x)}{high}:"
                    yield self._polynomial(symbol, x if origin == 0 else apply("-", x, origin), coefficients)
            case Hazard(symbol, title, times, values):
                yield f"{symbol.name} is the cumulative baseline hazard{f' in stratum {title}' * bool(title)}:"
                for time in _round_times(times, self.equation.horizon):
                    hazard = np.append(0, values)[times.searchsorted(time, "right")]
                    survival = self.words(f", or a survival of {plain.number(np.exp(-hazard))}")
                    yield _Formula(f"{self.symbol(symbol)}({self.number(time)})", [self.number(hazard) + survival])

    def _polynomial(self, symbol: Symbol, x: Expression, coefficients: Floats) -> _Formula:
        powers = [1.0, x, *(apply("^", x, power) for power in range(2, len(coefficients)))]
        parts = tuple(product(c, power) for c, power in zip(coefficients.tolist(), powers, strict=True) if c)
        formula, lines = self._sum(symbol, parts or (0.0,)), [""]
        for part in formula.lines:
            lines[-1:] = [f"{lines[-1]} {part}".strip()] if len(lines[-1] + part) < self.width else [lines[-1], part]
        return _Formula(formula.left, list(filter(None, lines)))


class Latex(Text):
    """A fragment that needs amsmath."""

    width = 2 * _WIDTH
    signs: ClassVar[Mapping[str, str]] = {"*": r" \times "}
    forms: ClassVar[Mapping[str, str]] = {
        **Text.forms,
        "!=": r"[{0} \ne {1}]", "<=": r"[{0} \le {1}]", ">=": r"[{0} \ge {1}]", "/": r"\frac{{{0}}}{{{1}}}",
        "%in%": r"[{0} \in \{{{rest}\}}]", "is.na": r"[{0} \text{{ is missing}}]", "%%": r"({0} \bmod {1})",
        "%/%": r"\lfloor {0} / {1} \rfloor", "pi": r"\pi", "pnorm": r"\Phi({0})", "sqrt": r"\sqrt{{{0}}}",
        "ifelse": r"({1} \text{{ if }} {0} \text{{, else }} {2})", "!": r"[\text{{not }} {0}]",
        "&": r"[{0} \text{{ and }} {1}]", "|": r"[{0} \text{{ or }} {1}]", "sin": r"\sin({0})", "cos": r"\cos({0})",
        "floor": r"\lfloor {0} \rfloor", "ceiling": r"\lceil {0} \rceil", "as.integer": r"\text{{trunc}}({0})",
        **{f"p{end}{of}": f"\\{end}({{all}})" for end in ("min", "max") for of in ("", " of any")},
    }  # fmt: skip

    def number(self, value: float) -> str:
        digits, _, power = super().number(value).partition("e")
        return rf"{digits} \cdot 10^{{{int(power)}}}" if power else digits.replace("inf", r"\infty")

    def words(self, text: str) -> str:
        return rf"\text{{{escape(one_line(text))}}}"

    def symbol(self, symbol: Symbol) -> str:
        return r"\eta" if symbol.name == "eta" and symbol not in self._columns else self.words(symbol.name)

    def text(self, text: str) -> str:
        return self.words(text)

    def spelled(self, expression: Expression, binding: int = 0) -> str:
        if isinstance(expression, Apply) and expression.name == "^":
            base, power = expression.arguments
            return f"{{{self.spelled(base, ATOM)}}}^{{{self.spelled(power)}}}"
        return super().spelled(expression, binding)

    def __str__(self) -> str:
        parts = []
        for formulas, items in groupby(
            (item for group in self.groups() for item in group), lambda item: isinstance(item, _Formula)
        ):
            lines = list(map(self._lines, items))
            aligned = "\\begin{align*}\n" + " \\\\\n".join(lines) + "\n\\end{align*}"
            parts.append(aligned if formulas else "\n".join(lines))
        body = "\n".join(parts)
        return f"{preamble(body)}{{\\allowdisplaybreaks\n{body}\n}}\n"

    def _lines(self, item: str | _Formula) -> str:
        if isinstance(item, str):
            return escape(one_line(item))
        return f"{item.left} &= " + " \\\\\n&\\quad ".join(item.lines)


def _round_times(times: Floats, horizon: float | None) -> list[float]:
    last = times[-1] if len(times) else 0
    if last <= 0 or len(times) <= _MOST_TIMES:
        return sorted({*times.tolist(), *filter(None, [horizon])})
    unit = 10 ** np.floor(np.log10(last / _MOST_TIMES))
    step = unit * next(each for each in (1, 2, 5, 10) if last / (unit * each) <= _MOST_TIMES)
    return sorted({*(step * np.arange(1, last // step + 1)).tolist(), *filter(None, [horizon])})
