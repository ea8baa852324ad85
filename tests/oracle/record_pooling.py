"""Record what mice pools from given imputations of real data: python -m tests.oracle.record_pooling"""

from typing import NamedTuple

import numpy as np

from tests import datasets
from tests.oracle.record_reporting import grades
from tests.oracle.rscript import ask_r, record

RESAMPLES = 8


class Case(NamedTuple):
    load: object
    response: str
    terms: str
    incomplete: str
    family: str
    fit: str  # with F for the formula
    tests: tuple = ("wald", "lr")
    m: int = 6

    @property
    def formula(self):
        return f"{self.response} ~ {' + '.join(self.terms.split())}"

    def copies(self):
        """Any values will do to test the pooling, so a fifth of some columns' cells are drawn from the others."""
        data, random = self.load().reset_index(drop=True), np.random.RandomState(1)
        gaps = {name: random.rand(len(data)) < 0.2 for name in self.incomplete.split()}

        def drawn(name):
            return (
                data[name]
                .take(np.where(gaps[name], random.choice(np.flatnonzero(~gaps[name]), len(data)), data.index))
                .array
            )

        return [data.assign(**{name: drawn(name) for name in gaps}) for _ in range(self.m)]

    def resamples(self):
        return datasets.given_resamples(len(self.load()), RESAMPLES)


_TIGHT = "control = list(epsilon = 1e-14, maxit = 100)"
CASES = {
    "logistic": Case(
        datasets.birthwt,
        "low",
        "age lwt race smoke ptd",
        "lwt race smoke",
        "binomial",
        f"glm(F, binomial, d, {_TIGHT})",
    ),
    "five copies": Case(
        datasets.pima, "type", "glu bp bmi ped age", "bp bmi", "binomial", f"glm(F, binomial, d, {_TIGHT})", m=5
    ),
    "linear": Case(datasets.prestige, "prestige", "income education type women", "income type", "gaussian", "lm(F, d)"),
    "imputed outcome": Case(
        datasets.swiss,
        "Fertility",
        "Agriculture Education Catholic Examination",
        "Fertility Catholic",
        "gaussian",
        "lm(F, d)",
        m=8,
    ),
    "poisson": Case(datasets.quine, "Days", "Eth Sex Age Lrn", "Age Sex", "poisson", f"glm(F, poisson, d, {_TIGHT})"),
    "cox": Case(
        datasets.gbsg,
        "Surv(rfstime, status)",
        "age size nodes pgr hormon",
        "size nodes",
        "cox",
        "coxph(F, d, eps = 1e-11)",
        ("wald",),
    ),
    "weibull": Case(
        datasets.gbsg, "Surv(rfstime, status)", "age size nodes hormon", "size nodes", "weibull", "survreg(F, d)", ()
    ),
    "ordinal": Case(
        lambda: grades().head(400),
        "economy",
        "vote age Blair Europe",
        "Blair vote",
        "ordinal",
        "polr(F, d, Hess = TRUE, control = list(reltol = 1e-15, maxit = 5000))",
        (),
    ),
}


def question(case):
    asked = {"response": case.response, "terms": case.terms.split(), "fit": case.fit, "tests": case.tests}
    return asked | {"copies": list(map(datasets.for_r, case.copies())), "resamples": case.resamples().tolist()}


if __name__ == "__main__":
    record("pooling", dict(zip(CASES, ask_r("pooling.R", list(map(question, CASES.values()))), strict=True)))
