"""The Procedure: a formula and every statistical option, with no data."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from glmstab.document import Code, Document
from glmstab.errors import GlmstabError
from glmstab.language import deparse, parse_text
from glmstab.language.syntax import Formula
from glmstab.procedure.conflicts import check, implied
from glmstab.procedure.declaration import declared
from glmstab.procedure.explanation import in_words
from glmstab.procedure.options import Options
from glmstab.procedure.reading import Setting, overridden, read_keywords, read_options


@dataclass(frozen=True, repr=False)
class Procedure(Options):
    """A formula and all its options, with no data.

    `parse` makes one, and a result keeps its own as `res.procedure`. It can stand wherever a procedure string can, and
    cannot be changed. `str()` gives a standard spelling, which parses back to an equal procedure.

    Each option is an attribute of the same name, such as `B`, `cluster` or `seed`. One whose default depends on the
    data or on chance, such as `family` or `seed`, is None until a run fills it in.

    Attributes
    ----------
    columns : tuple of str
        The columns that options such as `cluster` and `weights` name. A `.` in the formula leaves them out.
    levels : tuple of float or None
        The significance levels at which terms enter and stay, if `alpha`, `enter` or `stay` is given.
    selects : bool
        Whether any step can leave a term out.
    penalises : bool
        Whether the coefficients are those of the lasso or of ridge.
    shrinks : bool
        Whether the coefficients are penalised or shrunken, and so have no standard errors.
    pools : bool
        Whether there are several imputed data sets.
    uses_chance : bool
        Whether even one selection depends on the seed, as it does when cross-validation tunes a penalty.
    searching : Search
        The traits of the search, such as its `name` and whether it is `stepwise`.

    Methods
    -------
    states(name)
        Whether the option `name` was given, and so is not just a default.
    span_of(name)
        Where the value of the option `name` stands in the procedure string, for an error to point at; or None.

    Examples
    --------
    The examples of the methods use this `procedure`:

    >>> import glmstab as gs
    >>> procedure = gs.parse("y ~ age * trt | alpha=0.157, B=200, cluster=clinic")

    Its options, and what follows from them:

    >>> procedure.B, procedure.cluster, procedure.seed
    (200, 'clinic', None)
    >>> procedure.columns, procedure.levels, procedure.searching.name
    (('clinic',), (0.157, 0.157), 'backward')
    >>> procedure.selects, procedure.penalises, procedure.shrinks
    (True, False, False)
    >>> procedure.pools, procedure.uses_chance
    (False, False)
    >>> procedure.states("B"), procedure.states("hierarchy")
    (True, False)
    >>> print(procedure.span_of("B").excerpt())
      y ~ age * trt | alpha=0.157, B=200, cluster=clinic
                                     ^^^
    """

    def updated(self, /, **keywords: Any) -> "Procedure":
        """Return a copy with some options changed.

        Use it to vary one choice and hold the others fixed, as in a sensitivity analysis.

        Parameters
        ----------
        **keywords
            Options by name. Each takes a Python value, or the text that would follow `=` in the string. None restores
            the default. Any one of `criterion`, `k` and `alpha` replaces the others.

        Returns
        -------
        Procedure
            The new procedure, with the same formula.

        Examples
        --------
        >>> print(procedure.updated(criterion="bic", cluster=None))
        y ~ age * trt | backward, bic, hierarchy, B=200
        """
        return _assembled(self.formula, self.settings, keywords)

    def explain(self) -> str:
        """Describe the procedure in words, with its defaults spelled out.

        Use it to check that a string means what you intend before a long run.

        Returns
        -------
        str
            A few labelled lines, to be printed.

        Examples
        --------
        >>> print(procedure.explain())
        Model:       y ~ age * trt is the largest model. The family is cox for a Surv
                     response, ordinal for an ordered factor of three or more levels,
                     binomial for two values or a cbind, and otherwise gaussian.
        Data:        Incomplete rows are dropped once, before any fit.
        Selection:   Backward from all the terms by likelihood-ratio tests at level
                     0.157; interactions need their main effects; a tie keeps the
                     current model.
        Resampling:  All this is repeated 200 times, on bootstrap samples of whole
                     clusters of clinic. Each replicate takes the terms in a random
                     order, so that ties favour none of them. A replicate that fails
                     stays in every denominator. The run stops if over a quarter fail. A
                     seed is drawn and printed.
        Performance: Corrected for optimism: the family's usual metrics.
        """
        return str(Document((in_words(self),)))

    def __str__(self) -> str:
        return f"{deparse(self.formula, exact=True)} | {', '.join(filter(None, map(self._shown, OPTIONS)))}"

    def __repr__(self) -> str:
        return f"parse({str(self)!r})"

    def _repr_html_(self) -> str:
        return Document((Code("Call", str(self)), in_words(self))).to_html()

    def _shown(self, key: str) -> str | None:
        each = OPTIONS[key]
        value = getattr(self, each.attribute)
        always = key in ("search", "b") or (key == "hierarchy" and self.searching.selects)
        always |= key == "failures" and self.states(key)  # stating it lets any number fail
        if value is None or (value == each.default and not always):
            return None
        text = each.kind.show(value)
        match key:
            case "family" if self.family_settings:
                return f"{text}({', '.join(map('='.join, self.family_settings))})"
            case "search" | "criterion" | "family" | "screen" | "average" | "shrink":
                return text if text.partition("(")[0] in each.kind.words else None  # `k=2` shows as that, not as `k`
            case "firth" | "whole_path" | "alternate" | "split" | "hierarchy" if value in (True, "strong"):
                return key
            case "decorrelate":
                return f"{key}({text})"
        return f"{each.name}={text}"


OPTIONS = declared(Procedure)


def parse(text: str | Procedure, /, **keywords: Any) -> Procedure:
    """Read and check a procedure string, with no data.

    `bootstrap`, `select` and `compare` do this themselves. Call it to check a string, to have it explained, or to make
    variants of it.

    Parameters
    ----------
    text : str or Procedure
        `"formula | option, option, ..."`, or a procedure to update.
    **keywords
        Options by name. Each takes a Python value, or the text that would follow `=` in the string. A keyword wins
        over the string, and None restores the default.

    Returns
    -------
    Procedure
        The formula and its options.

    Examples
    --------
    >>> print(gs.parse("y ~ age * trt | bic", B=500, cluster="clinic"))
    y ~ age * trt | backward, bic, hierarchy, B=500, cluster=clinic
    """
    if isinstance(text, Procedure):
        return text.updated(**keywords)
    if not isinstance(text, str):
        raise GlmstabError(
            f"The procedure must be a string, not {type(text).__name__}.",
            fix='The procedure comes first and the data second, as in `bootstrap("y ~ x | bic", data)`.',
        )
    formula, options = parse_text(text)
    return _assembled(formula, read_options(options, OPTIONS), keywords)


def _assembled(formula: Formula, settings: Mapping[str, Setting], keywords: Mapping[str, Any]) -> Procedure:
    settings = overridden(settings, read_keywords(keywords, OPTIONS))
    values = {name: setting.value for name, setting in settings.items()}
    procedure = Procedure(formula, **implied(values, formula), settings=settings)
    check(procedure)
    return procedure
