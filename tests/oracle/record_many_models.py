"""Record the answers of mfp, MuMIn and leaps on real data: python -m tests.oracle.record_many_models"""

from typing import NamedTuple

from tests import datasets
from tests.oracle.rscript import ask_r, record

RESAMPLES = 100


class Case(NamedTuple):
    ask: str
    load: object
    formula: str
    options: str
    fit: str = "F"  # with F for the formula
    rank: str = ""

    def resamples(self):
        return datasets.given_resamples(len(self.load()), RESAMPLES * (self.ask == "powers"))


def _numbers():
    return datasets.ad_data().select_dtypes("number").iloc[:, :20].assign(y=datasets.ad_data().tau)


BREAST = "Surv(rfstime, status) ~ fp(age) + fp(size) + fp(nodes) + fp(pgr) + fp(er) + meno + hormon"
CASES = {
    "mfp cox": Case("powers", datasets.gbsg, BREAST, "cox", "mfp(F, d, family = cox, select = 0.05)"),
    "mfp logistic": Case(
        "powers", lambda: datasets.pima().assign(type=lambda d: 1 * (d.type == "Yes")),
        "type ~ fp(glu) + fp(bmi) + fp(age) + fp(ped, df = 2) + fp(npreg) + bp",
        "binomial, mfp(select=0.157, alpha=0.1)", "mfp(F, d, family = binomial, select = 0.157, alpha = 0.1)",
    ),
    "mfp linear": Case(
        "powers", datasets.boston,
        "medv ~ fp(crim) + fp(lstat) + fp(rm) + fp(dis, alpha = 0.01) + fp(age) + ptratio + indus",
        "gaussian, keep=indus", "mfp(F, d, select = 0.05, keep = 'indus')",
    ),
    "dredge linear": Case("ranking", datasets.swiss, "Fertility ~ .", "aicc", "lm(F, d)", "AICc"),
    "dredge logistic": Case(
        "ranking", datasets.birthwt, "low ~ age * lwt + race + ptd * smoke + ui", "aic",
        "glm(F, binomial, d, control = list(epsilon = 1e-14))", "AIC",
    ),
    "dredge bic": Case("ranking", datasets.mtcars, "mpg ~ disp + hp + drat + wt + qsec", "bic", "lm(F, d)", "BIC"),
    "dredge cox": Case(
        "ranking", datasets.gbsg, "Surv(rfstime, status) ~ age + meno + size + nodes + pgr + er", "aic",
        "coxph(F, d, eps = 1e-11)", "AIC"
    ),
    "leaps": Case("by_size", datasets.swiss, "Fertility ~ .", "adjr2"),
    "leaps, too many to list": Case("by_size", _numbers, "y ~ .", "adjr2"),
}  # fmt: skip


def question(case):
    asked = {"ask": case.ask, "rank": case.rank, "fit": case.fit.replace("F", case.formula, 1)}
    return asked | {"data": datasets.for_r(case.load()), "resamples": case.resamples().tolist()}


if __name__ == "__main__":
    record("many_models", dict(zip(CASES, ask_r("many_models.R", list(map(question, CASES.values()))), strict=True)))
