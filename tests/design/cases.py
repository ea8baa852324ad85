"""The formulas and data on which glmstab is held to R."""

import numpy as np
import pandas as pd

from tests import datasets


def simulated(n=240, seed=1):
    random = np.random.RandomState(seed)
    x, z = random.normal(size=(2, n)).round(3)
    frame = pd.DataFrame({"x": x, "z": z, "k": random.randint(1, 7, n), "t": random.uniform(0.5, 4, n).round(2)})
    frame["a"] = pd.Categorical(random.choice(["p", "q", "r"], n), ["unused", "r", "p", "q"])
    frame["b"] = random.choice(["no", "Yes"], n)
    frame["c"] = random.choice(["c1", "c2", "c3"], n)
    frame["o"] = pd.Categorical(random.choice(["low", "mid", "high", "top"], n), ["low", "mid", "high", "top"], True)
    frame["flag"] = random.uniform(size=n) < 0.4
    frame["gappy"] = np.where(random.uniform(size=n) < 0.1, np.nan, random.normal(size=n).round(2))
    frame["x.T"], frame["class"], frame["my var"], frame["log"] = random.uniform(1, 3, (4, n)).round(2)
    frame["y"] = (1 + x + 0.5 * z * (frame.a == "p") + random.normal(size=n)).round(3)
    frame["event"] = np.where(random.uniform(size=n) < 1 / (1 + np.exp(-x)), "Yes", "no")
    frame["count"] = random.poisson(frame.t * np.exp(0.3 * x))
    frame["s"] = random.binomial(frame.k + 2, 1 / (1 + np.exp(-z)))
    frame["f"] = frame.k + 2 - frame.s
    return frame


def tied(n=130, seed=2):
    """Columns with the ties that move knots: few values, heaps at either end, and an outlier."""
    random = np.random.RandomState(seed)
    smooth = random.gamma(3, 2, n).round(3)
    return pd.DataFrame(
        {
            "y": random.normal(size=n).round(2),
            "smooth": smooth,
            "age": np.append(random.randint(20, 60, n - 1), 140),
            "few": random.choice(7, n, p=[0.02, 0.3, 0.3, 0.2, 0.1, 0.06, 0.02]),
            "floor": np.where(random.uniform(size=n) < 0.3, 0, smooth),
            "ceiling": np.minimum(smooth, 7.0),
            "both": smooth.clip(3, 9),
            "heap": np.where(random.uniform(size=n) < 0.72, 5, smooth),
            "gappy": np.where(random.uniform(size=n) < 0.2, np.nan, smooth),
        }
    )


def ordered_esoph():
    frame = datasets.esoph()
    return frame.assign(**{name: frame[name].cat.as_ordered() for name in ("agegp", "alcgp", "tobgp")})


DATA = {
    "simulated": simulated,
    "small": lambda: simulated()[["y", "x", "z", "a", "b", "t"]],
    "tied": tied,
    "short": lambda: tied(45, 3),
    "birthwt": datasets.birthwt,
    "esoph": ordered_esoph,
    "iris": lambda: datasets.load("datasets", "iris"),
    "npk": lambda: datasets.load("datasets", "npk", ["N", "P", "K"]),
    "insurance": datasets.insurance,
    "mtcars": datasets.mtcars,
    "pima": datasets.pima,
    "prestige": datasets.prestige,
    "quine": datasets.quine,
    "ships": datasets.ships,
    "airquality": lambda: datasets.load("datasets", "airquality"),
}


def split(frame):
    """Rows to fit, and a few to predict."""
    new = np.arange(len(frame)) % (len(frame) // 3) == 5
    return frame[~new], frame[new]


_FORMULAS = {
    ("simulated", "gaussian"): """
        y ~ 1; y ~ x; y ~ 0 + x; y ~ x - 1; y ~ -1 + a; y ~ x + (z - 1); y ~ 0 + x + 1; y ~ x - 0; y ~ y + x; y ~ x + x
        y ~ a; y ~ b; y ~ o; y ~ flag; y ~ a * b; y ~ b * a; y ~ a * x; y ~ x * z * a; y ~ o * x; y ~ o * b
        y ~ flag * x; y ~ flag:x; y ~ (x + z + a)^2; y ~ (x + z + a + b)^3; y ~ (x + a * b)^2; y ~ (x + z + a)^2 - x:z
        y ~ (x + z):(a + b); y ~ (x + z) * (a + b); y ~ a/x; y ~ a/b; y ~ a/b/c; y ~ (a + b)/x; y ~ a/(x + z)
        y ~ a + b %in% a; y ~ x %in% (a + b); y ~ a * b - a; y ~ a * b * c - a:b:c; y ~ a:b; y ~ a:b - 1; y ~ b:a + a
        y ~ 0 + a + b; y ~ 0 + x + b + a; y ~ 0 + a * b; y ~ 0 + o + a; y ~ 0 + flag + o; y ~ 0 + x:a + a:b
        y ~ x:a + x:b; y ~ x:z + x:a; y ~ x:a + z:a; y ~ x:o + x:b; y ~ x:b + x:o; y ~ a:b + a:c; y ~ a:b + b:c + a:c
        y ~ a + a:b:c; y ~ x + x:a:b; y ~ a:b + a:b:c; y ~ 0 + a:b + x; y ~ z + x:z:a + x:b; y ~ c + x:flag + flag:c
        y ~ x.T + log(x.T); y ~ class + `my var` + log(log); y ~ `my var`:a; y ~ I(k^2) + k; y ~ I(-x^2) + I(2^-z)
        y ~ I(k %% 2) + I(k %/% 4) + I(-k %% 4); y ~ I(x * z / t); y ~ I(x > 0 & z < 1) + I(!flag | x > 1)
        y ~ (x > 0) + z; y ~ I(k %in% c(1, 3)) + I(a %in% c("p", "q")); y ~ I(k %in% 2:4); y ~ I(b == "Yes") * x
        y ~ I(o > "mid") + I(a != "q"); y ~ I(flag + (x > 0)); y ~ log(t, 2) + log10(x.T) + log1p(k) + log2(class)
        y ~ log(base = 3, t) + exp(z) + sqrt(k) + abs(x); y ~ pmin(x, 1) + pmax(x, z, 0); y ~ I(pi * x + T)
        y ~ ifelse(x > 0, z, 0); y ~ ifelse(x > 0, "up", "Down"); y ~ ifelse(flag, x > 0, FALSE); y ~ gappy + x
        y ~ I(gappy > 0); y ~ I(gappy > 0 & x > 0); y ~ I(gappy > 0 | x > 0); y ~ pmin(gappy, x, na.rm = TRUE)
        y ~ is.na(gappy) + ifelse(is.na(gappy), 0, gappy); y ~ I(gappy %in% c(0.5, NA)); y ~ sqrt(x); y ~ scale(gappy)
        y ~ as.numeric(a) + as.numeric(flag); y ~ as.numeric(o) * b; y ~ factor(k); y ~ as.factor(k) + factor(flag)
        y ~ ordered(k); y ~ factor(o); y ~ factor(o, ordered = FALSE); y ~ factor(k / 4) + x; y ~ factor(k * 1e5)
        y ~ factor(k, levels = c(3, 1, 2)); y ~ factor(b, labels = c("N", "Y")); y ~ factor(c, labels = "g")
        y ~ relevel(a, "q"); y ~ relevel(factor(k), ref = "4"); y ~ relevel(factor(c), 2) * x
        y ~ ordered(c, levels = c("c3", "c1", "c2")); y ~ cut(x, c(-Inf, -0.5, 0.25, Inf)); y ~ cut(k, c(1, 2, 4, 6))
        y ~ cut(k, c(1, 2, 4, 6), include.lowest = TRUE); y ~ cut(k, c(1, 3, 6), right = FALSE, include = TRUE)
        y ~ cut(t, 0:4, labels = FALSE); y ~ cut(t, c(0, 2, 5), c("short", "long")); y ~ cut(t * 1000, 1000 * 0:4)
        y ~ cut(t, c(0, 1, 2, 5), ordered_result = TRUE); y ~ cbind(x, z); y ~ cbind(u = x, z^2):b
        y ~ scale(x) * scale(z); y ~ scale(t, scale = FALSE) + scale(k, center = FALSE); y ~ scale(x, 1, 2)
        y ~ poly(x, 3); y ~ poly(x, 1) + poly(z, degree = 2, raw = TRUE); y ~ poly(x, 2) * a; y ~ a:poly(x, 2)
        y ~ poly(x, 2):poly(z, 2); y ~ ns(x, 3); y ~ ns(x, df = 1) + ns(z, 2); y ~ ns(x, knots = c(-1, 0.5)) * b
        y ~ 0 + ns(x, 4, intercept = TRUE); y ~ ns(x, 4, Boundary.knots = c(-1, 1)); y ~ ns(log(t), 6); y ~ bs(x)
        y ~ bs(x, 6); y ~ bs(x, df = 4, degree = 1); y ~ bs(t, knots = 2, degree = 2); y ~ rcs(x, 3); y ~ rcs(x)
        y ~ rcs(log(t), 4) * b; y ~ rcs(x, c(-1, 0, 0.5, 1)); y ~ x + offset(z); y ~ offset(z) + offset(2 * x) + a
        log(t) ~ x; s/k ~ x; I(y - x) ~ a; y^2 ~ x; flag ~ x; y ~ x + I(2 * x) + z; y ~ k + factor(k)
        y ~ cut(x, 3) + z; y ~ I(x - mean(x)):z; y ~ I(x > median(x)) + I(z / sd(z)); y ~ I((t - min(t)) / max(t))
        y ~ cut(x, quantile(x), include.lowest = TRUE); y ~ ns(x, knots = quantile(x, c(0.2, 0.7))); scale(y) ~ x
        y ~ round(x) + round(t, 1) + round(100 * z, -1); y ~ factor(round(k / 2)); y ~ floor(x) + ceiling(z) + sign(x)
        y ~ sin(2 * pi * t) + cos(x) + qlogis(t / 5) + plogis(q = z); y ~ as.integer(x) + as.integer(a); qlogis(x) ~ z
        y ~ as.integer(flag) + as.integer(as.character(t)); y ~ as.character(2 * k); y ~ as.character(o) * x
        y ~ as.character(flag) + as.numeric(as.character(factor(k^2))); y ~ interaction(a, b); y ~ x:interaction(o, b)
        y ~ interaction(b, 2 * k, flag, sep = "_"); y ~ interaction(c, b, lex.order = TRUE); y ~ interaction(k, k > 3)
        y ~ as.integer(interaction(a, b)) + as.integer(interaction(k, k > 3, drop = TRUE)); y ~ pol(x); y ~ pol(x) * b
        y ~ pol(log(t), 4); y ~ lsp(x, 0); y ~ lsp(x, c(1, -1, 0)):b; y ~ lsp(sqrt(t), median(sqrt(t)))
        y ~ C(o, sum); y ~ C(o, contr.helmert) * x; y ~ C(o, treatment); y ~ C(o, contr.treatment); y ~ C(o)
        y ~ C(o, "contr.treatment"); y ~ C(factor(c), poly); y ~ C(factor(k), "contr.sum") * C(factor(b), helmert)
        y ~ 0 + C(o, sum) + C(factor(c), sum); y ~ C(contr = contr.poly, factor(k)); y ~ C(o, SAS) + x:C(o, sum)
    """,
    ("small", "gaussian"): """
        y ~ .; y ~ .^2; y ~ . - z; y ~ . + x:a; y ~ a * .; log(t) ~ .; y ~ 0 + .; y ~ (. - t)^2 - a:b; y ~ .:x
    """,
    ("simulated", "binomial"): """
        flag ~ x * a; factor(event) ~ x + o; I(y > 1) ~ z + b; cbind(s, f) ~ z + a; cbind(s, k + 2 - s) ~ z * b
        I(y > median(y)) ~ x; as.numeric(flag) ~ 0 + a:x
    """,
    ("simulated", "poisson"): "count ~ x + offset(log(t)); count ~ a/x + offset(log(t / mean(t))); count ~ 0 + o",
    ("birthwt", "binomial"): """
        low ~ .; low ~ age * ftv + smoke * ui + lwt; low ~ ns(age, 3) + rcs(lwt, 4) + race; low ~ race:smoke + age
        low ~ I(scale(age)^2) + I(scale(lwt)^2)
    """,
    ("esoph", "binomial"): "cbind(ncases, ncontrols) ~ .; cbind(ncases, ncontrols) ~ agegp + as.numeric(alcgp) * tobgp",
    ("iris", "gaussian"): "Sepal.Length ~ .; Sepal.Length ~ Species/Petal.Length - 1; Sepal.Length ~ (. - Species)^3",
    ("npk", "gaussian"): "yield ~ factor(block) + N * P * K; yield ~ N:P + K; yield ~ N/P/K",
    ("insurance", "poisson"): "Claims ~ District + Group + Age + offset(log(Holders))",
    ("mtcars", "gaussian"): "mpg ~ .; mpg ~ factor(cyl) * wt; mpg ~ poly(hp, 2) + I(1/disp); mpg ~ bs(hp, 5) + am",
    ("pima", "binomial"): "type ~ .; type ~ rcs(glu, 4) + ns(age, 3) + log(ped); type ~ rcs(npreg, 4) + bs(bmi, 4)",
    ("prestige", "gaussian"): "prestige ~ type * (log2(income) + education); prestige ~ type:income + type:women",
    ("quine", "poisson"): "Days ~ .^2; Days ~ Sex/(Age + Eth * Lrn); Days ~ Age:Lrn",
    ("ships", "poisson"): "incidents ~ type + year + period + offset(log(service))",
    ("airquality", "gaussian"): "Ozone ~ .; log(Ozone) ~ Solar.R * Wind + factor(Month)",
}


def _listed(text):
    return [formula.strip() for line in text.strip().splitlines() for formula in line.split(";")]


FORMULAS = {
    f"{data}, {family}: {formula}": (data, family, formula)
    for (data, family), text in _FORMULAS.items()
    for formula in _listed(text)
}

# Formulas in which a term's columns may depend on the other terms in the model.
RECODED = _listed("""
    y ~ 0 + a + b; y ~ 0 + o + a + x; y ~ 0 + a + o; y ~ x:a + x:b; y ~ x:z + x:o; y ~ 0 + a * b + c
    y ~ a:b + a:c + b:c; y ~ 0 + x:a + a:b + c
    y ~ x + x:a + z:a + z:b; y ~ a:b + a:b:c + x:c; y ~ 0 + x * a + b; y ~ a * b * x; y ~ a/b
    y ~ x:a:b + x:a:o + x:b:o; y ~ 0 + poly(x, 2):a + poly(x, 2):o + flag
""")

_TRANSFORMS = _listed("""
    scale(V); poly(V, 3); ns(V, 2); ns(V, 4); ns(V, 7); bs(V, 6); bs(V, df = 3, degree = 1); rcs(V, 3); rcs(V, 4)
    rcs(V); rcs(V, 7); cut(V, 3); cut(V, quantile(V, c(0, 0.3, 0.6, 1)), include.lowest = TRUE)
    I((V - mean(V)) / sd(V))
    I(V > median(V)); pmin(V, quantile(V, 0.9)); I((V - min(V)) / max(V)); ns(scale(V), 3); poly(V, 2):scale(y)
""")
TRANSFORMS = [
    (data, transform.replace("V", column))
    for data in ("tied", "short")
    for column in ("smooth", "age", "few", "floor", "ceiling", "both", "heap")
    for transform in _TRANSFORMS
]
RESAMPLES = 4

LABELS = [
    "b",
    "A",
    "a",
    "B",
    "Yes",
    "no",
    "é",
    "e",
    "E",
    "f",
    "Z",
    "_x",
    "-1",
    "10",
    "9",
    "1",
    "a b",
    "ab",
    "a.b",
    "a_b",
]
LABELS += ["<5", ">5", "+", "", " x", "Ä", "aB", "Ab", "(0,1]", "[0,1]", "2+", "2-", "ñ", "nz", "50%", "$5", "Éa", "ea"]


def resamples_of(frame):
    """The original rows, then some resamples."""
    return np.vstack([np.arange(len(frame)), datasets.given_resamples(len(frame), RESAMPLES)])


def fingerprint(n):
    """Weights that reduce a column to one number, which any changed cell changes."""
    return np.sqrt(np.arange(1, n + 1))
