"""What options imply for each other, and which of them cannot go together."""

from collections.abc import Iterator
from typing import Any

from glmstab.design.flexible import fp_calls
from glmstab.errors import GlmstabError
from glmstab.language.syntax import Formula
from glmstab.models import KINDS
from glmstab.models.support import Feature
from glmstab.procedure.declaration import Word
from glmstab.procedure.forms import Bootstrap, Lasso, Mfp, Mice, Simulated
from glmstab.procedure.kinds import any_of
from glmstab.procedure.options import Options
from glmstab.procedure.searches import SEARCHES

# The options at fault, of which the first that was stated gets the caret; what is wrong; a fix.
Fault = tuple[str, str, str]

_CRITERION = "criterion k alpha enter stay"
_LARGEST_R_SEED = 2**31 - 1


def implied(stated: dict[str, Any], formula: Formula) -> dict[str, Any]:
    """The stated values, with the defaults that depend on them."""
    values = dict(stated)
    if "candidates" in values:
        values["search"] = Word("candidates")
    if fp_calls(formula):
        values.setdefault("search", Mfp())
    if values.get("split"):
        values.setdefault("hierarchy", "none")
    if "average" in values:
        values.setdefault("search", Word("exhaustive"))
    if levels := tuple(name for name in ("enter", "stay") if name in values):
        values.setdefault("search", Word("both" if levels[1:] else "forward" if "enter" in levels else "backward"))
        values.setdefault("criterion", Word("alpha"))
    search = SEARCHES[values.get("search", Options.search).name]
    for name in ("k", "alpha"):
        if name in values:
            values["criterion"] = Word(name)
    if search.criteria:
        quasi = "family" in values and "likelihood criteria" not in KINDS[values["family"]].supports
        values.setdefault("criterion", Word("qaic" if quasi else "aic"))
    if "alpha" in values or levels:
        pools = "imputed" in values or isinstance(values.get("impute"), Mice)
        values.setdefault("test", "wald" if pools else search.tests[0])
    return values


def check(procedure: Options) -> None:
    """Raise the first fault. Rules about the family wait until it is known."""
    if (calls := fp_calls(procedure.formula)) and not isinstance(procedure.search, Mfp):
        message = f"`fp()` leaves its powers to `mfp`, and `{procedure.search.name}` cannot choose them."
        raise GlmstabError(message, calls[0].span, "Use `mfp`, or write the powers out, as in `I(x^-2) + log(x)`.")
    for rules in (_fractional, _splitting, _search, _averaging, _imputation, _family, _scheme):
        for names, message, fix in rules(procedure):
            stated = [procedure.settings[name].syntax.span for name in names.split() if procedure.states(name)]
            raise GlmstabError(message, stated[0] if stated else None, fix)


def _search(p: Options) -> Iterator[Fault]:
    search, name, criterion = p.searching, p.search.name, p.criterion and p.criterion.name
    yield from _levels(p)
    if p.test and p.levels is None:
        yield "test", "`test` needs a level to test at.", "Add, for example, `alpha=0.157`."
    if criterion and not search.selects:
        yield _CRITERION, f"`{name}` selects nothing, so it takes no criterion.", "Remove one of the two."
    if criterion and search.penalised:
        fix = "Its settings go in its brackets, as in `lasso(alpha=0.5, lambda=1se, folds=5)`."
        yield _CRITERION, f"`{name}` selects by its penalty, so it takes no criterion.", fix
    if p.start and not search.stepwise:
        stepwise = (each.name for each in SEARCHES.values() if each.stepwise)
        yield "start", f"`{name}` has no starting model.", f"Remove `start`, or use {any_of(stepwise)}."
    if p.whole_path and search.adds == search.drops:
        yield "whole_path", f"`{name}` has no one path to follow to its end.", "Use `backward` or `forward`."
    if p.alternate and not (search.adds and search.drops and p.start):
        yield "alternate", "`alternate` adds and drops terms in turn, from a small model.", "Write `both, start=1`."
    if p.whole_path and p.levels:
        yield "whole_path", "Tests cannot pick the best model on a path.", "Use a criterion such as `aic` or `bic`."
    if criterion == "alpha" and criterion not in search.criteria:
        fix = "Use a criterion such as `aic`, `bic` or `k=3.84`."
        yield "alpha enter stay", f"`{name}` compares models that are not nested, which a test cannot do.", fix
    if criterion and criterion not in search.criteria:
        fix = "Add `alpha=0.157`." if criterion == "qaic" else "Use `aic`, `bic`, `k=` or `alpha=`."
        yield "criterion search", f"`{name}` cannot select by `{criterion}`.", fix
    if p.test and p.test not in search.tests:
        yield "test", f"`{name}` uses Wald tests alone.", "Remove `test`, or use `backward`."
    if not search.selects and p.max_terms is not None:
        yield "max_terms", f"`{name}` selects nothing, so it cannot meet `max_terms`.", "Remove one of the two."
    for option in () if p.selects else ("ties", "probes") if search.penalised else ("keep", "ties", "probes"):
        if p.states(option) and getattr(p, option) != 0:
            yield option, f"`{name}` selects nothing, so `{option}` would do nothing.", "Remove one of the two."
    if search.penalised and p.states("ties"):
        yield "ties", f"`{name}` compares no models, so it has no ties to break.", "Remove `ties`."
    if search.listed and p.probes:
        yield "probes", "No model among `candidates` holds a probe.", "Remove `probes`, or use a search."
    if p.probes and p.freq is not None:
        yield (
            "probes",
            "Probes cannot be used with `freq`: permuting a table's rows does not make noise of its units.",
            "Repeat each row as often as its frequency.",
        )
    if isinstance(p.search, Lasso) and p.search.unimodal and p.resample.name != "pairs":
        yield "search", "The unimodal bound holds for complementary pairs alone.", "Add `resample=pairs`."
    if isinstance(p.search, Lasso) and p.search.unimodal and not isinstance(p.B, int):
        yield "B", "The unimodal bound depends on the number of pairs.", "Give a number of replicates."
    if p.firth and p.link not in (None, "logit"):
        yield "link", f"`firth` needs the logit link, not {p.link}.", "Remove one of the two."
    if p.firth and criterion == "qaic":
        yield "criterion firth", "`firth` has no `qaic`.", "Use `binomial` with `aic`, or remove `firth`."
    if p.firth and search.penalised:
        yield "firth", f"`firth` and `{name}` are two penalties on one fit.", "Remove one of the two."
    if p.shrink and p.penalises:
        yield "shrink", f"`{name}` has shrunk the coefficients already.", "Remove one of the two."


def _fractional(p: Options) -> Iterator[Fault]:
    if not isinstance(p.search, Mfp):
        return
    if p.criterion or p.test:
        fix = "Its levels go in its brackets, as in `mfp(select=0.05, alpha=0.05)`."
        yield f"{_CRITERION} test", "`mfp` selects by its own tests, so it takes no criterion.", fix
    for option in filter(p.states, ("screen", "decorrelate", "max_terms")):
        yield option, f"`mfp` judges each term in its best form, which `{option}` cannot know.", f"Remove `{option}`."


def _splitting(p: Options) -> Iterator[Fault]:
    if p.split and p.hierarchy != "none":
        yield (
            "hierarchy",
            "`split` selects single columns, among which there is no hierarchy.",
            "Remove one of the two.",
        )
    if p.split and isinstance(p.search, Mfp):
        yield "split", "`mfp` chooses among the columns of a term, which `split` would part.", "Remove `split`."


def _averaging(p: Options) -> Iterator[Fault]:
    if p.average and not (p.searching.enumerates or p.searching.listed):
        fix = "Use `exhaustive` or `candidates=`."
        yield "average", f"`average` weighs a whole set of models, which `{p.search.name}` does not compare.", fix
    if p.average and p.criterion and p.criterion.name in ("cv", "adjr2"):
        yield "criterion", f"`{p.criterion.name}` gives no Akaike weights.", "Use `aic`, `aicc` or `bic`."
    if p.average and p.states("ties"):
        yield "ties", "Tied models share their weight in an average, so `ties` would do nothing.", "Remove `ties`."


def _imputation(p: Options) -> Iterator[Fault]:
    if p.impute and p.imputed:
        yield "impute", "`imputed` says that the data are imputed already.", "Remove one of the two."
    if not p.pools:
        return
    if p.test == "f":
        yield "test", "Over imputations, both Wald's test and the likelihood ratio are F tests.", "Use `wald` or `lr`."
    if p.freq is not None and p.impute:
        yield "freq", "Each unit needs its own imputation, so a row cannot stand for several.", "Give each unit a row."
    if isinstance(p.resample, Simulated):
        yield "resample", "Responses cannot be simulated from predictors that are missing.", "Use `resample=bootstrap`."


def _levels(p: Options) -> Iterator[Fault]:
    if p.enter is None and p.stay is None:
        return
    name, adds, drops = p.search.name, p.searching.adds, p.searching.drops or not p.searching.adds
    if any(map(p.states, ("criterion", "k", "alpha"))):
        yield (
            "enter stay",
            "`enter` and `stay` take the place of a criterion, and of `alpha`.",
            "Remove one or the other.",
        )
    if p.enter is not None and not adds:
        yield "enter", f"`{name}` adds no terms, so `enter` would do nothing.", "Remove `enter`, or use `both`."
    if p.stay is not None and not drops:
        yield "stay", f"`{name}` drops no terms, so `stay` would do nothing.", "Remove `stay`, or use `both`."
    if adds and drops and None in (p.enter, p.stay):
        yield "enter stay", f"`{name}` needs both `enter` and `stay`.", "Give both, or `alpha=` for one level."
    if (p.enter or 0) > (p.stay or 1):
        yield "enter", "With `enter` above `stay`, a term could enter and then have to leave.", "Lower `enter`."


def _family(p: Options) -> Iterator[Fault]:
    if p.family is None:
        return
    kind, criterion = KINDS[p.family], p.criterion.name if p.criterion else ""
    if p.link and p.link not in kind.links:
        owner = next(name for name, other in KINDS.items() if p.link in other.links)
        fix = f"Use {any_of(kind.links)}, or the family `{owner}`." if kind.links else "Remove `link`."
        yield "link", f"The {kind.name} family has no {p.link} link.", fix
    if criterion == "adjr2" and "adjr2" in kind.supports and p.link not in (None, "identity"):
        yield "criterion", f"`adjr2` is for least squares, not for the {p.link} link.", "Use `aic`."
    asked: dict[Feature, tuple[str, bool]] = {
        "firth": ("firth", p.firth),
        "event": ("event", p.event is not None),
        "horizon": ("horizon", p.horizon is not None),
        "likelihood criteria": ("criterion", criterion in ("aic", "bic", "aicc", "ebic")),
        "adjr2": ("criterion", criterion == "adjr2"),
        "qaic": ("criterion", criterion == "qaic"),
        "F test": ("test", p.test == "f"),
        "residuals": ("resample", p.resample.name in ("residual", "wild")),
        "parametric": ("resample", p.resample.name == "parametric"),
    }
    for feature, (option, wanted) in asked.items():
        if wanted and feature not in kind.supports:
            yield option, *kind.refusal(feature, criterion)


def _scheme(p: Options) -> Iterator[Fault]:
    scheme = p.resample.name
    if p.cluster is not None and p.cluster == p.strata:
        yield (
            "strata",
            "Each stratum would hold one cluster, so every resample would be the data.",
            ("Use `cluster` to draw whole groups, or `strata` to draw rows within them."),
        )
    if p.weights is not None and p.weights == p.freq:
        yield "freq", "One column cannot be both `weights` and `freq`: it would count twice.", "Remove one."
    if p.B == "exact" and not isinstance(p.resample, Bootstrap):
        yield "B", f"`B=exact` enumerates bootstrap samples, not `{scheme}`.", "Give a number of replicates."
    if p.B == "exact" and p.rng:
        yield "rng", "`B=exact` draws nothing, so `rng` would do nothing.", "Remove `rng`."
    if p.rng and p.seed is not None and p.seed > _LARGEST_R_SEED:
        yield "seed", f"R's seeds go up to {_LARGEST_R_SEED:,}.", "Use a smaller seed."
    if isinstance(p.resample, Simulated) and p.strata is not None and scheme != "residual":
        yield "strata", f"`{scheme}` keeps every row in its place, so `strata` would do nothing.", "Remove `strata`."
    if isinstance(p.resample, Simulated) and p.freq is not None:
        yield (
            "freq",
            f"`{scheme}` gives each unit its own response, so a row cannot stand for several.",
            ("Give each unit a row, or write the response with `cbind`."),
        )
    if p.rng and scheme not in ("bootstrap", "subsample"):
        yield "rng", f"`resample={scheme}` has no counterpart in R.", "Remove `rng`, or use `bootstrap` or `subsample`."
    if scheme in ("parametric", "residual") and p.cluster is not None:
        yield (
            "cluster",
            f"`{scheme}` draws each response independently, so it cannot respect clusters.",
            ("Use `resample=bootstrap` or `resample=wild`."),
        )
