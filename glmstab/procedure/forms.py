"""The options that take arguments."""

# ruff: noqa: RUF009  (`option` makes a dataclass field)

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from glmstab.errors import GlmstabError
from glmstab.language.syntax import Argument, Node
from glmstab.procedure.declaration import Form, Option, option
from glmstab.procedure.kinds import Choice, Column, Either, Flag, Real, Whole
from glmstab.procedure.term_lists import GeneratingTerms

MAX_REPLICATES = 1_000_000
MAX_IMPUTATIONS = 500
_SMALLEST_SE = 0.5 / MAX_REPLICATES**0.5


def _named(name: str) -> Any:
    return field(default=name, init=False, repr=False)


@dataclass(frozen=True)
class Screen(Form):
    name: str = _named("screen")
    alpha: float | None = option(Real(1), None, "alpha=0.2", "Terms with a p-value below this pass.")
    top: int | None = option(Whole(1), None, "top=40", "This many terms with the smallest p-values pass.")

    def check(self, given: Mapping[str, Argument], call: Node) -> None:
        if len(given) != 1:
            raise GlmstabError(
                "`screen` takes either `alpha` or `top`.", call.span, "Write `screen(alpha=0.2)` or `screen(top=40)`."
            )


def _lambda() -> Any:
    help = "The penalty on glmnet's scale, or the rule that tunes it."
    return option(Either((Choice(("min", "1se")), Real())), "min", "lambda=1se", help)


def _tuning_folds() -> Any:
    return option(Whole(2), 10, "folds=5", "The folds that tune `lambda`.")


class Penalty(Form):
    """A fit by the elastic net. With `q` or `pfer`, neither `lambda_` nor `folds` applies."""

    alpha: float
    lambda_: str | float
    folds: int
    refit: bool = False
    q: int | None = None
    pfer: float | None = None

    @property
    def tunes(self) -> bool:
        return self.q is None and self.pfer is None and isinstance(self.lambda_, str)

    def check(self, given: Mapping[str, Argument], call: Node) -> None:
        if len(rivals := [name for name in ("q", "pfer", "lambda") if name in given]) > 1:
            message = f"`{rivals[0]}` and `{rivals[1]}` both set the penalty."
            raise GlmstabError(message, given[rivals[1]].span, "Remove one.")
        if "folds" in given and not self.tunes:
            raise GlmstabError(
                "`folds` tunes the penalty, but the penalty is already set.", given["folds"].span, "Remove `folds`."
            )


@dataclass(frozen=True)
class Lasso(Penalty):
    name: str = _named("lasso")
    alpha: float = option(Real(1, top=True), 1.0, "alpha=0.5", "The lasso's share of the penalty; the rest is ridge.")
    lambda_: str | float = _lambda()
    folds: int = _tuning_folds()
    refit: bool = option(Flag(), False, "refit=true", "Fit the selected terms again without a penalty.")
    q: int | None = option(Whole(1), None, "q=10", "Select the first q terms to enter, in place of `lambda`.")
    pfer: float | None = option(
        Real(), None, "pfer=1", "In place of `q`, the largest q that keeps the expected false selections within this."
    )
    cutoff: float | None = option(
        Real(1, top=True), None, "cutoff=0.75", "For `pfer`, the frequency from which a term counts as selected."
    )
    unimodal: bool = option(Flag(), False, "unimodal=true", "For `pfer`, use the tighter bound of `stabsel`'s default.")

    def check(self, given: Mapping[str, Argument], call: Node) -> None:
        super().check(given, call)
        if given.keys() & {"pfer", "cutoff", "unimodal"} and not (self.pfer and (self.cutoff or 0) > 0.5):
            fix = "Write, for example, `lasso(pfer=1, cutoff=0.75)`."
            raise GlmstabError("A bound on false selections needs `pfer`, and a `cutoff` above 0.5.", call.span, fix)

    def within_bound(self, terms: int, pairs: float) -> "Lasso":
        """With the `q` that `pfer` allows among so many terms.

        The bound is Meinshausen and Bühlmann's (2010) q² / (p (2 cutoff - 1)), or Shah and Samworth's (2013) for
        complementary pairs under unimodality.
        """
        assert self.pfer and self.cutoff
        allowance = 2 * self.cutoff - 1
        if self.unimodal and self.cutoff <= 0.75:
            allowance = 2 * (allowance - 1 / (2 * pairs))
        elif self.unimodal:
            allowance = (1 + 1 / pairs) / (4 * (1 - self.cutoff + 1 / (2 * pairs)))
        q = int(min(math.sqrt(self.pfer * terms * max(allowance, 0)), terms))
        return Lasso(alpha=self.alpha, refit=self.refit, q=q)


@dataclass(frozen=True)
class Ridge(Penalty):
    name: str = _named("ridge")
    alpha: float = field(default=0.0, init=False, repr=False)
    lambda_: str | float = _lambda()
    folds: int = _tuning_folds()


@dataclass(frozen=True)
class Shrink(Form):
    name: str = _named("shrink")
    folds: int = option(Whole(2, 100), 10, "folds=5", "The folds, in each of which the whole procedure runs again.")


@dataclass(frozen=True)
class Mfp(Form):
    name: str = _named("mfp")
    select: float = option(Real(1, top=True), 0.05, "select=0.1", "The level at which a term stays; 1 keeps all.")
    alpha: float = option(Real(1, top=True), 0.05, "alpha=0.1", "The level at which a more flexible form is taken.")


@dataclass(frozen=True)
class Average(Form):
    name: str = _named("average")
    delta: float = option(Real(), 4.0, "delta=2", "The models within this much of the best criterion are averaged.")

    def prints(self, argument: Option, value: Any) -> bool:
        return True


@dataclass(frozen=True)
class Mice(Form):
    name: str = _named("mice")
    m: int = option(Whole(2, MAX_IMPUTATIONS), 10, "m=20", "The number of imputed data sets.")
    iterations: int = option(Whole(1, 200), 5, "iterations=10", "The sweeps over the columns, for each data set.")

    def prints(self, argument: Option, value: Any) -> bool:
        return True


@dataclass(frozen=True)
class Abe(Form):
    name: str = _named("abe")
    tau: float = option(
        Real(zero=True), 0.05, "tau=0.1", "A term stays if dropping it moves a standardised coefficient this much."
    )
    exact: bool = option(
        Flag(), True, "exact=false", "Find that move by refitting; else from the covariance, if no term is a factor."
    )


@dataclass(frozen=True)
class Fastbw(Form):
    name: str = _named("fastbw")
    type: str = option(
        Choice(("residual", "individual")),
        "residual",
        "type=individual",
        "Judge all the deleted terms together, or each alone.",
    )


@dataclass(frozen=True)
class Ebic(Form):
    name: str = _named("ebic")
    gamma: float = option(Real(zero=True), 1.0, "gamma=0.5", "The weight on the number of models of each size.")


@dataclass(frozen=True)
class CrossValidation(Form):
    """Both a criterion and a scheme."""

    name: str = _named("cv")
    folds: int = option(Whole(2), 10, "folds=5", "The number of folds.")

    def prints(self, argument: Option, value: Any) -> bool:
        return True


@dataclass(frozen=True)
class Bootstrap(Form):
    name: str = _named("bootstrap")
    size: float = option(Real(1, top=True), 1.0, "size=0.5", "The share of the units drawn, with replacement.")


@dataclass(frozen=True)
class Subsample(Form):
    name: str = _named("subsample")
    size: float = option(Real(1), 0.5, "size=0.632", "The share of the units drawn, without replacement.")

    def prints(self, argument: Option, value: Any) -> bool:
        return True


@dataclass(frozen=True)
class Block(Form):
    name: str = _named("block")
    length: int = option(
        Whole(1),
        None,
        "length=12",
        "The periods in a block; rows that share a value of `order` are one period.",
        unset="required",
    )
    order: str | None = option(Column(), None, "order=month", "The column that orders the rows.", unset="as they stand")

    def check(self, given: Mapping[str, Argument], call: Node) -> None:
        if "length" not in given:
            raise GlmstabError("`block` needs the length of a block.", call.span, "Write `block(length=12)`.")


@dataclass(frozen=True)
class Simulated(Form):
    """New responses at the same design."""

    from_: str | Node = option(GeneratingTerms(), "full", "from=selected", "The model that the responses come from.")


@dataclass(frozen=True)
class Parametric(Simulated):
    name: str = _named("parametric")


@dataclass(frozen=True)
class Residual(Simulated):
    name: str = _named("residual")


@dataclass(frozen=True)
class Wild(Simulated):
    name: str = _named("wild")


@dataclass(frozen=True)
class Auto(Form):
    name: str = _named("auto")
    se: float = option(Real(0.5), 0.01, "se=0.005", "The Monte Carlo error that every inclusion frequency must reach.")

    def check(self, given: Mapping[str, Argument], call: Node) -> None:
        if self.se < _SMALLEST_SE:
            raise GlmstabError(
                f"That precision can take more than {MAX_REPLICATES:,} replicates.",
                given["se"].span,
                f"Ask for `se={_SMALLEST_SE:g}` or more.",
            )

    def prints(self, argument: Option, value: Any) -> bool:
        return True


@dataclass(frozen=True)
class RRandom(Form):
    name: str = _named("R")
    sample: str = option(
        Choice(("rejection", "rounding")), "rejection", "sample=rounding", "R's sampler: `rounding` before R 3.6."
    )
