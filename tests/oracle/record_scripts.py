"""Record what R scripts select, on real data and on resamples of them: python -m tests.oracle.record_scripts"""

from typing import NamedTuple

import numpy as np

from tests import datasets
from tests.oracle.rscript import ask_r, record


class Case(NamedTuple):
    load: object
    script: str  # on the frame `d`; its last line gives the result
    resamples: int = 5
    analysis: int | None = None

    def rows(self):
        n = len(self.load())
        return [np.arange(n), *datasets.given_resamples(n, self.resamples)]


def births():
    return datasets.load("MASS", "birthwt", ["race"]).drop(columns=["bwt", "ftv"])


def weights():
    return datasets.load("MASS", "birthwt", ["race"]).drop(columns=["low", "ftv"])


def two_levels():
    """olsrr ranks terms by F and glmstab by p, which agree only among terms of equal degrees of freedom."""
    return weights().assign(race=lambda d: (d.race == 1).map({True: "white", False: "other"}).astype("category"))


def breast():
    return datasets.gbsg().iloc[::2][
        ["rfstime", "status", "age", "meno", "size", "grade", "nodes", "pgr", "er", "hormon"]
    ]


def crime():
    return datasets.load("MASS", "UScrime")


def diabetes():
    return datasets.pima().assign(type=lambda d: 1 * (d.type == "Yes"))


def visits():
    return datasets.load("MASS", "birthwt").assign(ftv=lambda d: d.ftv.clip(upper=2))


LOW = "fit <- glm(low ~ ., binomial, d)\n"
CRIME = "fit <- lm(y ~ ., data = d)\n"
WEIGHT = "fit <- lm(bwt ~ ., data = d)\n"
BOUNDS = "full <- glm(low ~ ., binomial, d); null <- glm(low ~ 1, binomial, d)\n"
COX = "Surv(rfstime, status) ~ age + meno + size + grade + nodes + pgr + er + hormon"
LRM = "fit <- lrm(low ~ age + lwt + race + smoke + ptl + ht + ui, data = d, x = TRUE, y = TRUE)\n"
PIMA = "fit <- glm(type ~ npreg + glu + bp + skin + bmi + ped + age, binomial, d, x = TRUE, y = TRUE)\n"
WAYS = ("forward", "backward", "both")
SIZES = "s <- summary(r)\ncoef(r, which.{})"

CASES = {
    "a glm with no family is Gaussian": Case(births, "step(glm(low ~ ., data = d), trace = 0)"),
    "step goes backward": Case(births, f"{LOW}step(fit)"),
    "both, with no scope": Case(crime, f"{CRIME}stepAIC(fit, direction = 'both', k = log(nrow(d)))"),
    "forward, with no scope": Case(births, f"{LOW}step(fit, direction = 'forward')", 0),
    "a scope means both": Case(births, f"{BOUNDS}step(null, scope = formula(full))"),
    "a fit is no scope": Case(births, f"{BOUNDS}step(null, scope = full, direction = 'forward')", 0),
    "fits as bounds": Case(births, f"{BOUNDS}step(null, list(lower = null, upper = full), dir = 'for', k = 3)"),
    "a lower bound alone": Case(births, f"{LOW}step(fit, scope = list(lower = ~ age + race))"),
    "a dot in the scope": Case(births, "stepAIC(glm(low ~ age + lwt + smoke + ui, binomial, d), ~ .^2 + I(age^2))"),
    "a dot in both": Case(datasets.swiss, "step(lm(Fertility ~ ., d), scope = . ~ .^2, k = log(47))"),
    "an offset stays": Case(
        datasets.ships,
        "m <- glm(incidents ~ type, poisson, d, offset = log(service))\nstep(m, ~ type + year + period)", 0,
    ),
    "update, weights and a subset": Case(
        weights, f"{WEIGHT}fit2 <- update(fit, log(.) ~ . - ui + age:smoke, subset = age > 17, weights = lwt)\n"
        "step(fit2)",
    ),
    "a pasted formula": Case(
        crime,
        "xs <- setdiff(names(d), c('y', 'So'))\nf <- as.formula(paste('y ~', paste(xs, collapse = ' + ')))\n"
        "lm(f, data = d) |> step(trace = 0)",
    ),
    "columns by place": Case(crime, "step(lm(y ~ ., d[, -(1:3)]))"),
    "columns by name": Case(
        crime, "lm(y ~ ., dplyr::select(d, -Po2, -GDP)) %>% MASS::stepAIC(trace = FALSE)"
    ),
    "probit": Case(births, "step(glm(low ~ ., family = binomial(link = 'probit'), data = d))"),
    "glm.nb": Case(datasets.quine, "stepAIC(glm.nb(Days ~ Eth * Sex + Age + Lrn, d))", 3),
    "polr": Case(visits, "stepAIC(polr(factor(ftv) ~ age + lwt + smoke + ht + ui, d, method = 'probit'))", 3),
    "coxph": Case(breast, f"step(coxph({COX}, d, ties = 'breslow'))", 3),
    "survreg": Case(breast, f"stepAIC(survreg({COX}, d, dist = 'lognormal'), k = qchisq(0.95, 1))", 3),
    "boot.stepAIC": Case(births, f"{LOW}set.seed(5)\nboot.stepAIC(fit, d, B = 30, alpha = 0.01)", 0),
    "boot.stepAIC, with a scope": Case(
        births, f"{BOUNDS}boot.stepAIC(null, d, B = 20, direction = 'both', scope = formula(full), seed = 3)", 0
    ),
    "fastbw": Case(births, f"{LRM}fastbw(fit)"),
    "fastbw by p": Case(breast, f"fastbw(cph({COX}, d), rule = 'p', sls = 0.2, type = 'individual')", 3),
    "fastbw knows no hierarchy": Case(crime, "fastbw(ols(y ~ M * Ed + Po1 * Ineq, d), type = 'individual')"),
    "validate": Case(births, f"{LRM}set.seed(2)\nvalidate(fit)", 0),
    "validate with bw": Case(
        crime, "f <- ols(y ~ M + Ed + Po1 + U2 + Ineq + NW, d, x = TRUE, y = TRUE)\n"
        "set.seed(2)\nvalidate(f, B = 30, bw = T)", 0,
    ),
    "lrm on three values": Case(
        visits, "set.seed(3)\nvalidate(lrm(ftv ~ age + lwt + smoke, d, x = TRUE, y = TRUE), B = 20)", 0
    ),
    "a Surv object": Case(
        breast,
        "S <- with(d, Surv(rfstime, status))\nk <- 2\nset.seed(4)\n"
        "validate(psm(S ~ pol(age, k) + nodes, d, x = TRUE, y = TRUE), B = 20)", 0,
    ),
    "abe approximates": Case(diabetes, f"{PIMA}abe(fit, d, verbose = FALSE)", 25),
    "abe, exact": Case(diabetes, f"{PIMA}abe(fit, d, include = 'bp', exact = TRUE, criterion = 'AIC', tau = 0.1)"),
    "abe with a factor": Case(
        weights, "abe(lm(bwt ~ age + lwt + race + smoke + ptl + ht, d, x = TRUE, y = TRUE), d, type.factor = 'factor')"
    ),
    "abe for Cox": Case(breast, f"abe(coxph({COX}, d, x = TRUE, y = TRUE), d, tau = 0.02)"),
    "abe.resampling": Case(
        diabetes, f"{PIMA}set.seed(1)\nabe.resampling(fit, d, num.resamples = 20, type.resampling = 'subsampling')", 0
    ),
    "regsubsets": Case(crime, "r <- regsubsets(y ~ ., d)\n" + SIZES.format("max(s$adjr2)")),
    "regsubsets counts columns": Case(weights, "r <- regsubsets(bwt ~ ., d, nvmax = 4)\n" + SIZES.format("min(s$bic)")),
    "regsubsets, forward": Case(
        crime, "r <- regsubsets(y ~ ., d, nvmax = 15, method = 'forward')\n" + SIZES.format("min(s$cp)"), 10
    ),
    "regsubsets, backward": Case(
        crime, "r <- regsubsets(y ~ ., d, method = 'backward')\n" + SIZES.format("min(s$bic)"), 10
    ),
    "regsubsets of a matrix": Case(
        crime, "r <- regsubsets(d[, 1:9], d$y, force.in = 'LF', nvmax = 4)\n" + SIZES.format("max(s$adjr2)")
    ),
    "bestglm": Case(crime, "bestglm(d)"),
    "bestglm, binomial": Case(
        diabetes, "bestglm(d[, c('glu', 'bp', 'bmi', 'ped', 'age', 'type')], family = binomial, IC = 'AIC')"
    ),
    "dredge": Case(datasets.swiss, "dredge(lm(Fertility ~ ., d, na.action = na.fail))"),
    "dredge, with limits": Case(
        births, "dredge(glm(low ~ age + lwt * smoke + ht + ui, binomial, d, na.action = 'na.fail'), rank = AIC, "
        "fixed = 'age', m.lim = c(NA, 3))",
    ),
    "model.avg": Case(
        datasets.swiss, "all <- dredge(lm(Fertility ~ ., d, na.action = na.fail))\n"
        "model.avg(all, subset = delta < 5)", 1, 2,
    ),
    "glmulti adds pairs": Case(
        datasets.swiss, "glmulti(Fertility ~ Agriculture + Education + Catholic, data = d, plotty = FALSE)", 3
    ),
    "glmulti": Case(
        births, "glmulti('low', c('age', 'lwt', 'ht', 'ui'), d, level = 1, crit = bic, family = binomial, "
        "plotty = F)", 3,
    ),
    "mfp keeps all": Case(
        datasets.boston, "mfp(medv ~ fp(lstat) + fp(rm, df = 2) + fp(age, scale = FALSE), data = d)", 2
    ),
    "cv.glmnet": Case(
        datasets.mtcars,
        "x <- model.matrix(mpg ~ ., d)[, -1]\ncv <- cv.glmnet(x, d$mpg, nfolds = 32, thresh = 1e-14)\ncoef(cv)", 0,
    ),
    "cv.glmnet at its minimum": Case(
        crime,
        "cv <- cv.glmnet(as.matrix(d[, -16]), d[, 16], alpha = 0.5, nfolds = 47, thresh = 1e-14)\n"
        "coef(cv, s = 'lambda.min')", 0,
    ),
    **{
        f"stabsel, {settings}": Case(
            datasets.boston, f"stabsel(d[, -14], d$medv, fitfun = glmnet.lasso, {settings})", 0
        )
        for settings in (
            "cutoff = 0.75, PFER = 1", "cutoff = 0.9, PFER = 2, B = 10", "q = 5, PFER = 2, B = 5",
            "cutoff = 0.8, PFER = 3, sampling.type = 'MB'", "cutoff = 0.8, PFER = 3, assumption = 'none'",
        )
    },
    **{
        f"{name}, {load.__name__}": Case(load, f"{fit}ols_step_{name}(fit)", 15)
        for name in (*(f"{way}_{by}" for by in ("p", "aic") for way in WAYS), "both_sbc", "forward_adj_r2")
        for load, fit in ((crime, CRIME), (two_levels if name.endswith("_p") else weights, WEIGHT))
    },
    "ols_step_best_subset": Case(datasets.swiss, "ols_step_best_subset(lm(Fertility ~ ., d), exclude = 'Catholic')", 2),
}  # fmt: skip


def question(case):
    return {"script": case.script, "data": datasets.for_r(case.load()), "rows": [rows.tolist() for rows in case.rows()]}


if __name__ == "__main__":
    record("scripts", dict(zip(CASES, ask_r("scripts.R", list(map(question, CASES.values()))), strict=True)))
