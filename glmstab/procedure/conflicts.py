"""What options imply for each other, and which of them cannot go together."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from glmstab.errors import GlmstabError
from glmstab.families import FAMILY_LINKS
from glmstab.procedure.declaration import Word
from glmstab.procedure.forms import Bootstrap, Simulated
from glmstab.procedure.kinds import any_of

if TYPE_CHECKING:
    from glmstab.procedure.procedure import Procedure

# The options at fault, of which the first that was stated gets the caret; what is wrong; a fix.
Fault = tuple[str, str, str]

_STEPWISE = ("backward", "forward", "both")
_CRITERION = "criterion k alpha"
_LARGEST_R_SEED = 2**31 - 1


def implied(stated: dict[str, Any]) -> dict[str, Any]:
    """The stated values, with the defaults that depend on them."""
    values = dict(stated)
    if "candidates" in values:
        values["search"] = Word("candidates")
    search = values["search"].name if "search" in values else "backward"
    for name in ("k", "alpha"):
        if name in values:
            values["criterion"] = Word(name)
    if search not in ("fixed", "lasso"):
        values.setdefault("criterion", Word("qaic" if values.get("family", "").startswith("quasi") else "aic"))
    if "alpha" in values:
        values.setdefault("test", "wald" if search == "fastbw" else "lr")
    return values


def check(procedure: "Procedure") -> None:
    """Raise the first fault. Rules about the family wait until it is known."""
    for rules in (_search, _family, _scheme):
        for names, message, fix in rules(procedure):
            stated = [procedure.settings[name].syntax.span for name in names.split() if procedure.states(name)]
            raise GlmstabError(message, stated[0] if stated else None, fix)


def _search(p: "Procedure") -> Iterator[Fault]:
    search, criterion = p.search.name, p.criterion and p.criterion.name
    if p.test and p.alpha is None:
        yield "test", "`test` needs a level to test at.", "Add, for example, `alpha=0.157`."
    if criterion and search == "fixed":
        yield _CRITERION, "`fixed` selects nothing, so it takes no criterion.", "Remove one of the two."
    if criterion and search == "lasso":
        yield (
            _CRITERION,
            "`lasso` selects by its penalty, so it takes no criterion.",
            ("Its settings go in its brackets, as in `lasso(alpha=0.5, lambda=1se, folds=5)`."),
        )
    if p.start and search not in _STEPWISE:
        yield "start", f"`{search}` has no starting model.", f"Remove `start`, or use {any_of(_STEPWISE)}."
    if criterion == "alpha" and search in ("exhaustive", "candidates"):
        yield (
            "alpha",
            f"`{search}` compares models that are not nested, which a test cannot do.",
            ("Use a criterion such as `aic`, `bic` or `k=3.84`."),
        )
    if search in ("abe", "fastbw") and criterion not in ("aic", "bic", "k", "alpha"):
        yield (
            "criterion search",
            f"`{search}` cannot select by `{criterion}`.",
            ("Add `alpha=0.157`." if criterion == "qaic" else "Use `aic`, `bic`, `k=` or `alpha=`."),
        )
    if search == "fastbw" and p.test not in (None, "wald"):
        yield "test", "`fastbw` uses Wald tests alone.", "Remove `test`, or use `backward`."
    if search == "fixed":
        if p.max_terms is not None:
            yield "max_terms", "`fixed` selects nothing, so it cannot meet `max_terms`.", "Remove one of the two."
        for name in ("keep", "ties", "probes"):
            if p.states(name) and not (p.screen or p.decorrelate) and getattr(p, name) != 0:
                yield name, f"`fixed` selects nothing, so `{name}` would do nothing.", "Remove one of the two."
    if search == "lasso" and p.states("ties"):
        yield "ties", "`lasso` compares no models, so it has no ties to break.", "Remove `ties`."
    if search == "candidates" and p.probes:
        yield "probes", "No model among `candidates` holds a probe.", "Remove `probes`, or use a search."
    if p.probes and p.freq is not None:
        yield (
            "probes",
            "Probes cannot be used with `freq`: permuting a table's rows does not make noise of its units.",
            "Repeat each row as often as its frequency.",
        )
    if p.firth and p.link not in (None, "logit"):
        yield "link", f"`firth` needs the logit link, not {p.link}.", "Remove one of the two."
    if p.firth and criterion == "qaic":
        yield "criterion firth", "`firth` has no `qaic`.", "Use `binomial` with `aic`, or remove `firth`."
    if p.firth and search == "lasso":
        yield "firth", "`firth` and `lasso` are two penalties on one fit.", "Remove one of the two."


def _family(p: "Procedure") -> Iterator[Fault]:
    family, criterion = p.family, p.criterion and p.criterion.name
    if family is None:
        return
    if p.link and p.link not in FAMILY_LINKS[family]:
        owners = [name for name, links in FAMILY_LINKS.items() if p.link in links]
        yield (
            "link",
            f"The {family} family has no {p.link} link.",
            (f"Use {any_of(FAMILY_LINKS[family])}, or the family `{owners[0]}`."),
        )
    if p.firth and family != "binomial":
        yield "firth", f"`firth` is for the binomial family, not {family}.", "Remove `firth`."
    if p.event is not None and not family.endswith("binomial"):
        yield "event", f"A {family} response has no event.", "Remove `event`, or use `binomial`."
    if family.startswith("quasi") and criterion in ("aic", "bic", "aicc", "ebic"):
        yield (
            "criterion",
            f"The {family} family has no likelihood, so it has no `{criterion}`.",
            ("Use `qaic`, `k=`, `cv`, or `alpha=0.157, test=f`."),
        )
    if criterion == "qaic" and not family.endswith(("binomial", "poisson")):
        yield "criterion", f"`qaic` allows for overdispersion, which the {family} family already fits.", "Use `aic`."
    if p.test == "f" and family in ("binomial", "poisson", "negbin"):
        yield (
            "test",
            f"An F test needs an estimated dispersion, and the {family} family has none.",
            ("Use `test=lr`." if family == "negbin" else f"Use `test=lr`, or `quasi{family}`."),
        )
    if p.resample.name in ("residual", "wild") and family.endswith(("binomial", "poisson", "negbin")):
        yield "resample", f"Resampled residuals would not give {family} responses.", "Use `resample=parametric`."
    if p.resample.name == "parametric" and family.startswith("quasi"):
        yield (
            "resample",
            f"The {family} family has no distribution to draw from.",
            ("Use `resample=bootstrap`, or a family with a likelihood."),
        )


def _scheme(p: "Procedure") -> Iterator[Fault]:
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
