"""Record R's fits of every family and link, and its step tables: python -m tests.oracle.record_fits

Each case is fitted to the data and to one given resample, and predicts the same few rows.
"""

import numpy as np

from tests import datasets
from tests.oracle.record_searches import Case, warpbreaks
from tests.oracle.rscript import ask_r, record

NEW_ROWS = [0, 7, 15, 22, 30]


def samples(n):
    return np.vstack([np.arange(n), datasets.given_resamples(n, 1)])


def esoph_proportions():
    frame = datasets.esoph().assign(n=lambda d: d.ncases + d.ncontrols)
    return frame.assign(share=frame.ncases / frame.n, w=1 + frame.index % 3 / 2)


def mtcars_with_zero_weights():
    return datasets.mtcars().assign(w=lambda d: d.carb - 1)


BIRTHWT = (datasets.birthwt, "low ~ lwt + race + smoke")
ESOPH = (esoph_proportions, "cbind(ncases, ncontrols) ~ alcgp + as.numeric(agegp)")
ESOPH_SHARES = (esoph_proportions, "share ~ alcgp + as.numeric(agegp)")
INSURANCE = (datasets.insurance, "Claims ~ Group + Age + offset(log(Holders))")
MTCARS = (mtcars_with_zero_weights, "mpg ~ wt + factor(cyl) + qsec")
NODAL = (datasets.nodal, "r ~ stage * grade + xray * acid")
PIMA = (datasets.pima, "type ~ npreg + glu + bp + skin + bmi + ped + age")
PRESTIGE = (datasets.prestige, "prestige ~ (education + log(income) + women) * type")
QUINE = (datasets.quine, "Days ~ Eth + Sex + Age * Lrn")
WARPBREAKS = (warpbreaks, "breaks ~ wool + tension + x")

LINKS = {
    "gaussian": (MTCARS, ["identity", "log", "inverse"]),
    "binomial": (BIRTHWT, ["logit", "probit", "cloglog", "cauchit"]),
    "quasibinomial": (ESOPH, ["logit", "probit", "cloglog", "cauchit"]),
    "poisson": (WARPBREAKS, ["log", "identity", "sqrt"]),
    "quasipoisson": (WARPBREAKS, ["log", "identity", "sqrt"]),
    "gamma": (MTCARS, ["inverse", "identity", "log"]),
    "inverse.gaussian": (MTCARS, ["1/mu^2", "inverse", "identity", "log"]),
}
GLM = "glm(f, %s, d, control = tight)"
NEGBIN = "MASS::glm.nb(f, d, %s control = glm.control(1e-12, 100))"
RISKS = (datasets.birthwt, "low ~ smoke + ui")

# fmt: off
FITS = {
    f"{family}-{link}": Case(*source, f"{family}(link={link})", GLM % f"{family.replace('gamma', 'Gamma')}('{link}')")
    for family, (source, links) in LINKS.items() for link in links
} | {name: Case(*source, options, judge) for name, source, options, judge in [
    ("binomial-log", RISKS, "binomial(link=log)", GLM % "binomial('log'), start = c(-1, 0, 0)"),
    ("quasibinomial-log", RISKS, "quasibinomial(link=log)", GLM % "quasibinomial('log'), start = c(-1, 0, 0)"),
    *((f"negbin-{link}", WARPBREAKS, f"negbin(link={link})", NEGBIN % f"link = {link},")
      for link in ("log", "identity", "sqrt")),
    ("negbin-aliased", QUINE, "negbin", NEGBIN % ""),
    ("negbin-offset", (warpbreaks, "breaks ~ wool + tension + offset(log(x + 5))"), "negbin", NEGBIN % ""),
    ("negbin-weights", (warpbreaks, "breaks ~ wool + tension"), "negbin, weights=x", NEGBIN % "weights = x,"),
    ("poisson-offset", INSURANCE, "poisson", GLM % "poisson"),
    ("poisson-weights", (warpbreaks, "breaks ~ wool + tension"), "poisson, weights=x", GLM % "poisson, weights = x"),
    ("quasipoisson-aliased", QUINE, "quasipoisson", "glm(f, quasipoisson, d, control = glm.control(1e-11, 100))"),
    ("binomial-cbind", ESOPH, "binomial", GLM % "binomial"),
    ("binomial-cbind-weights", ESOPH, "binomial, weights=w", GLM % "binomial, weights = w"),
    ("binomial-proportions", ESOPH_SHARES, "binomial, weights=n", GLM % "binomial, weights = n"),
    ("quasibinomial-proportions", ESOPH_SHARES, "quasibinomial, weights=w", GLM % "quasibinomial, weights = w"),
    ("gaussian-weights", MTCARS, "gaussian, weights=gear", GLM % "gaussian, weights = gear"),
    ("gamma-weights", MTCARS, "gamma, weights=gear", GLM % "Gamma, weights = gear"),
    ("gamma-zero-weights", MTCARS, "gamma(link=log), weights=w", GLM % "Gamma('log'), weights = w"),
    ("gamma-offset", (datasets.mtcars, "mpg ~ hp + offset(-log(wt))"), "gamma(link=log)", GLM % "Gamma('log')"),
    ("inverse.gaussian-weights", MTCARS, "inverse.gaussian, weights=gear", GLM % "inverse.gaussian, weights = gear"),
    ("no-intercept", (datasets.mtcars, "mpg ~ 0 + wt + qsec"), "gamma(link=log)", GLM % "Gamma('log')"),
    ("firth", BIRTHWT, "firth", "firth(f, data = d)"),
    ("firth-separated", NODAL, "firth", "firth(f, data = d)"),
    ("firth-complete-separation", (datasets.mtcars, "am ~ wt + qsec"), "firth", "firth(f, data = d)"),
    ("firth-cbind", ESOPH, "firth", "firth(f, data = d)"),
    ("firth-offset", (datasets.birthwt, "low ~ race + ht + offset(-lwt / 100)"), "binomial, firth",
     "firth(f, data = d)"),
]}

STEP = "step(glm(%s, d, control = glm.control(1e-11, 100)), f, direction = '%s', trace = 0, k = %s)"
PATHS = {name: Case(*source, options, judge) for name, source, options, judge in [
    ("step-backward", PIMA, "binomial", STEP % ("f, binomial", "backward", 2)),
    ("step-forward-bic", PIMA, "forward, bic", STEP % ("type ~ 1, binomial", "forward", "log(nrow(d))")),
    ("step-both", PRESTIGE, "both, start=women + type, k=3", STEP % ("prestige ~ women + type, gaussian", "both", 3)),
    ("step-aliased", (datasets.mtcars, "mpg ~ wt + hp + I(2 * wt) + drat"), "gaussian",
     STEP % ("f, gaussian", "backward", 2)),
    ("step-offset", (datasets.insurance, "Claims ~ District + Group * Age + offset(log(Holders))"), "poisson",
     STEP % ("f, poisson", "backward", 2)),
    ("step-gamma", (datasets.mtcars, "mpg ~ wt + hp + drat + vs"), "gamma", STEP % ("f, Gamma", "backward", 2)),
    ("step-negbin", (warpbreaks, "breaks ~ wool * x + tension"), "negbin, k=4",
     f"MASS::stepAIC({NEGBIN % ''}, trace = 0, k = 4)"),
]}
# fmt: on

if __name__ == "__main__":
    question = {
        name: case.question() | {"resamples": samples(len(case.load())).tolist(), "new": NEW_ROWS}
        for name, case in (FITS | PATHS).items()
    }
    record("fits", ask_r("fits.R", question))
