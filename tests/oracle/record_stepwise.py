"""Record what R's `step` selects on given resamples of real data: python -m tests.oracle.record_stepwise [CASE...]

For each resample the record holds the selected terms, as bits in the order of `labels`, and the final AIC. `repaired`
holds the resamples on which `step` answers otherwise once glm.fit's errors are put right (see stepwise.R): that
answer, then glm.fit's largest excess of deviance and error in rank at the step where the two paths part.
"""

import re
import sys
from collections.abc import Callable
from dataclasses import dataclass

from tests import datasets
from tests.oracle.rscript import HERE, ask_r, record, recorded

RESAMPLES = 100


@dataclass(frozen=True)
class Case:
    load: Callable
    formula: str
    family: str
    direction: str = "backward"
    criterion: str = "aic"
    keep: str | None = None
    start: str | None = None
    weights: str | None = None

    @property
    def procedure(self):
        named = [f"{name}={value}" for name in ("keep", "start", "weights") if (value := getattr(self, name))]
        return f"{self.formula} | {', '.join([self.family, self.direction, self.criterion, *named])}"

    def question(self):
        data = self.load()
        response, terms = self.formula.split(" ~ ")
        offsets = re.findall(r"offset\(.*\)", terms)
        lower = self.keep or "1"
        start = self.start or (lower if self.direction == "forward" else terms)
        return {
            **{name: getattr(self, name) for name in ("formula", "family", "direction", "criterion", "weights")},
            "start": f"{response} ~ {' + '.join([start, *offsets])}",
            "lower": f"~ {lower}",
            "data": datasets.for_r(data),
            "resamples": datasets.given_resamples(len(data), RESAMPLES).tolist(),
        }


BIRTHWT = "age + lwt + race + smoke + ptd + ht + ui + ftv"
BOSTON = "log(medv) ~ crim + zn + indus + chas + poly(nox, 2) + bs(rm, df = 4) + age + log(dis) + ns(lstat, df = 3)"
CARS = "log(Price) ~ Type + AirBags + DriveTrain + Cylinders + Origin * (Horsepower + Weight) + Type:Origin"
ESOPH = "cbind(ncases, ncontrols) ~ agegp + alcgp * tobgp"
INSURANCE = "Claims ~ (District + Group + Age)^2 + offset(log(Holders))"
MTCARS = "mpg ~ factor(cyl) + disp + hp + drat + wt * am + qsec + vs + factor(gear)"
PIMA = "type ~ npreg + glu + bp + skin + bmi + ped + age"
SWISS = "Fertility ~ Agriculture + Examination + Education + Catholic + Infant.Mortality"
USCRIME = "log(y) ~ M + So + Ed + Po1 + Po2 + LF + M.F + Pop + NW + U1 + U2 + GDP + Ineq + Prob + Time"

CASES = {
    "birthwt": Case(datasets.birthwt, f"low ~ {BIRTHWT}", "binomial"),
    "pima-forward-bic": Case(datasets.pima, PIMA, "binomial", "forward", "bic"),
    "swiss": Case(datasets.swiss, SWISS, "gaussian"),
    "quine-empty-cell": Case(datasets.quine, "Days ~ (Eth + Sex + Age + Lrn)^3", "poisson", criterion="bic"),
    "esoph-cbind": Case(datasets.esoph, ESOPH, "binomial"),
    "ships-offset": Case(datasets.ships, "incidents ~ type + year * period + offset(log(service))", "poisson"),
    "birthwt-two-way": Case(datasets.birthwt, "low ~ (age + lwt + race + smoke + ht + ui)^2", "binomial", "both"),
    "birthwt-start": Case(
        datasets.birthwt, "low ~ (age + smoke + ptd + ui + ftv)^2", "binomial", "both", start="age + smoke + ftv"
    ),
    "birthwt-keep-bic": Case(datasets.birthwt, f"low ~ {BIRTHWT}", "binomial", "both", "bic", keep="smoke + race"),
    "boston-splines": Case(datasets.boston, BOSTON, "gaussian", criterion="bic"),
    "cars-rare-level": Case(datasets.cars93, CARS, "gaussian"),
    "cars-forward": Case(datasets.cars93, CARS, "gaussian", "forward", keep="Weight"),
    "esoph-forward": Case(datasets.esoph, ESOPH, "binomial", "forward", "bic"),
    "insurance-offset": Case(datasets.insurance, INSURANCE, "poisson", "forward"),
    "insurance-weights": Case(
        datasets.insurance, "Claims / Holders ~ District + Group * Age", "gaussian", "both", weights="Holders"
    ),
    "mtcars-both": Case(datasets.mtcars, MTCARS, "gaussian", "both"),
    "mtcars-complete-separation": Case(datasets.mtcars, "am ~ mpg + disp + hp + drat + wt + qsec", "binomial"),
    "nodal-separation": Case(datasets.nodal, "r ~ aged + stage * grade + xray * acid", "binomial"),
    "ornstein": Case(datasets.ornstein, "interlocks ~ log(assets) * nation + sector", "poisson", "both", "bic"),
    "pima-splines": Case(
        datasets.pima, "type ~ ns(age, df = 3) + ns(bmi, df = 2) + glu + bp + scale(ped) + I(glu^2)", "binomial"
    ),
    "pima-weights": Case(datasets.pima, "type ~ glu * bmi + bp + skin + ped", "binomial", weights="age"),
    "prestige": Case(datasets.prestige, "prestige ~ (education + log(income) + women) * type", "gaussian", "both"),
    "urine-collinear": Case(datasets.urine, "r ~ gravity + ph + osmo + cond + urea + calc", "binomial", "both"),
    "uscrime-forward": Case(datasets.uscrime, USCRIME, "gaussian", "forward", "bic"),
}


def _bits(answer):
    return sum(1 << term for term in answer["terms"])


def _ask(case):
    answer = ask_r("stepwise.R", case.question())
    return {
        "labels": answer["labels"],
        "terms": [_bits(one) for one in answer["resamples"]],
        "aic": [round(one["aic"], 5) for one in answer["resamples"]],
        "repaired": {
            number: [_bits(repaired), round(repaired["aic"], 5), float(f"{one['excess']:.2g}"), one["rank"]]
            for number, one in enumerate(answer["resamples"])
            if (repaired := one.get("repaired"))
        },
    }


if __name__ == "__main__":
    for name in sys.argv[1:] or CASES:
        answer = _ask(CASES[name])
        answers = (recorded("stepwise") if (HERE / "answers" / "stepwise.json").exists() else {}) | {name: answer}
        record("stepwise", {name: answers[name] for name in CASES if name in answers})
        print(name, answer["repaired"], flush=True)
