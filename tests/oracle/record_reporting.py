"""Record what R reports of stated models on real data. Each is fitted to two rows in three, and scored on the rest."""

from typing import NamedTuple

from tests import datasets
from tests.oracle.rscript import ask_r, record

_TIGHT = "control = list(epsilon = 1e-14, maxit = 100)"
_POLR = "Hess = TRUE, control = list(reltol = 1e-15, maxit = 5000)"
_GLM = {
    "table": "estimates()",
    "profile": "columns_of(confint(profile(fit, alpha = 0.0125, maxsteps = 200, del = 0.05)))",
    "link": "with_errors('link')",
    "response": "with_errors('response')",
}
_COX = {
    "table": "estimates()",
    "anova": "dropped('Chisq')",
    "survival": "columns_of(survival_at(1000))",
    "scores": "scored(riskRegression::predictRisk(fit, new, 1000), Hist(rfstime, status) ~ 1, times = 1000)",
}


class Case(NamedTuple):
    load: object
    formula: str
    options: str
    fit: str  # with F for the formula
    asks: dict

    def parts(self):
        data = self.load()
        held = data.index % 3 == 2
        return data[~held].reset_index(drop=True), data[held].reset_index(drop=True)


def grades():
    return datasets.beps().assign(economy=lambda d: d.economy.clip(2, 5).astype("category").cat.as_ordered())


def _mothers():
    return datasets.birthwt().astype({"smoke": int, "ht": int})


CASES = {
    "logistic": Case(
        _mothers, "low ~ rcs(lwt, 3) + age * smoke + race + ht", "binomial", f"glm(F, binomial, d, {_TIGHT})",
        _GLM | {
            "anova": "dropped('LRT')",
            "effects": "effects_of(lrm(F, d, eps = 1e-10))",
            "val.prob": "as.list(val.prob(predict(fit, new, type = 'response'), new$low, pl = FALSE))",
            "pROC": "as.numeric(pROC::ci.auc(pROC::roc(new$low, predict(fit, new), direction = '<')))",
            "scores": "scored(predict(fit, new, type = 'response'), low ~ 1)",
        },
    ),
    "linear": Case(
        datasets.prestige, "prestige ~ rcs(income, 4) + education * type + women", "gaussian", "lm(F, d)",
        _GLM | {
            "profile": "columns_of(confint(fit))",
            "link": "with_errors('response')",
            "anova": "dropped('F')",
            "effects": "effects_of(ols(F, d))",
            "limits": "columns_of(predict(fit, head(new, 8), interval = 'confidence'))",
        },
    ),
    "poisson": Case(
        datasets.insurance, "Claims ~ District + Group + Age + offset(log(Holders))", "poisson",
        f"glm(F, poisson, d, {_TIGHT})", _GLM | {"anova": "dropped('LRT')"},
    ),
    "quasipoisson": Case(
        datasets.quine, "Days ~ Eth * Sex + Age", "quasipoisson", f"glm(F, quasipoisson, d, {_TIGHT})",
        _GLM | {"anova": "dropped('F')", "lr": "dropped('LRT')"},
    ),
    "gamma": Case(
        datasets.prestige, "income ~ education + women + type", "gamma(link=log)",
        f"glm(F, Gamma('log'), d, {_TIGHT})", _GLM | {"anova": "dropped('F')", "lr": "dropped('LRT')"},
    ),
    "cox": Case(
        datasets.gbsg, "Surv(rfstime, status) ~ rcs(age, 4) + nodes * hormon + grade + size", "cox",
        "coxph(F, d, x = TRUE, eps = 1e-11)",
        _COX | {
            "link": "with_errors('lp')",
            "effects": "effects_of(cph(F, d, eps = 1e-10))",
            "profile": "by_refits(function(X, o, b) -2 * coxph(fit$y ~ X + offset(o - mean(o)), init = b)$loglik[2])",
            "concordance": "with(concordance(fit, newdata = new), c(concordance, sqrt(var)))",
        },
    ),
    "stratified cox": Case(
        datasets.gbsg, "Surv(rfstime, status) ~ age + nodes + pgr + strata(meno)", "cox(ties=breslow)",
        "coxph(F, d, ties = 'breslow', x = TRUE, eps = 1e-11)",
        {name: _COX[name] for name in ("table", "survival", "scores")},
    ),
    "weibull": Case(
        datasets.gbsg, "Surv(rfstime, status) ~ age + log(nodes) + grade", "weibull", "survreg(F, d)",
        {
            "table": "estimates()", "anova": "dropped('Chisq')",
            "link": "with_errors('lp')", "response": "with_errors('response')",
            "profile": "by_refits(function(X, o, b) -2 * survreg(fit$y ~ X - 1 + offset(o))$loglik[2])",
        },
    ),
    "ordinal": Case(
        grades, "economy ~ vote + age * gender + Blair + Europe", "ordinal", f"polr(F, d, {_POLR})",
        {
            "table": "estimates()", "anova": "dropped('Chisq')",
            "profile": "columns_of(confint(profile(fit, alpha = 0.0125, maxsteps = 200, del = 0.1)))",
            "effects": "effects_of(lrm(F, d, eps = 1e-10))",
            "lowest": "unname(predict(lrm(F, d, eps = 1e-10), head(new, 8), se.fit = TRUE, kint = 1))",
        },
    ),
}  # fmt: skip


def question(case):
    data, new = case.parts()
    return {
        "data": datasets.for_r(data),
        "new": datasets.for_r(new),
        "fit": case.fit.replace("(F,", f"({case.formula},"),
        "asks": {name: code.replace("(F,", f"({case.formula},") for name, code in case.asks.items()},
    }


if __name__ == "__main__":
    record("reporting", dict(zip(CASES, ask_r("reporting.R", list(map(question, CASES.values()))), strict=True)))
