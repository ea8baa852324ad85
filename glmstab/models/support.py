"""What only some kinds of model can do, and what is said to a user who asks another for it."""

from typing import Literal

Feature = Literal[
    "likelihood criteria",
    "qaic",
    "adjr2",
    "F test",
    "firth",
    "event",
    "lasso",
    "learner",
    "parametric",
    "residuals",
    "horizon",
    "strata",
    "entry",
    "statsmodels",
    "risks",
]

_ROWS = "Use `resample=bootstrap`."
REFUSALS: dict[Feature, tuple[str, str]] = {
    "likelihood criteria": (
        "The {name} family has no likelihood, so it has no `{written}`.",
        "Use `qaic`, `k=`, `cv`, or `alpha=0.157, test=f`.",
    ),
    "qaic": (
        "`qaic` is for binomial and Poisson counts and for least squares, not for the {name} family.",
        "Use `aic`.",
    ),
    "adjr2": ("`adjr2` is for least squares, not for the {name} family.", "Use `aic`."),
    "F test": ("An F test needs an estimated dispersion, and the {name} family has none.", "Use `test=lr`."),
    "firth": ("`firth` is for the binomial family, not {name}.", "Remove `firth`."),
    "event": ("`event` is for a binary response, not for the {name} family.", "Remove `event`, or use `binomial`."),
    "lasso": (
        "`lasso` fits the gaussian, binomial, poisson and cox families, not {name}.",
        "Use `ridge`, or another search.",
    ),
    "learner": ("A learner of your own cannot be scored as the {name} family.", "Use a built-in search."),
    "parametric": ("The {name} family has no distribution to draw from.", _ROWS),
    "residuals": ("Resampled residuals would not give {name} responses.", _ROWS),
    "horizon": ("`horizon` is a time, and needs a survival model, not {name}.", "Remove `horizon`."),
    "strata": (
        "`strata()` gives each stratum its own baseline hazard, which needs `cox`, not {name}.",
        "To resample within strata, write the option `strata=`.",
    ),
    "entry": ("The {name} family takes no start times, as R's `survreg` takes none.", "Use `cox`."),
    "risks": (
        "Net benefit needs predicted risks, and the {name} family predicts none.",
        "It is for binomial, ordinal and survival models.",
    ),
    "statsmodels": ("glmstab has no statsmodels fit for the {name} family.", "See `coefficients` and `predict`."),
}
