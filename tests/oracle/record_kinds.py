"""Record what R makes of survival and ordinal models: python -m tests.oracle.record_kinds [CASE...]"""

import sys
from collections.abc import Callable
from dataclasses import dataclass

from tests import datasets
from tests.oracle.rscript import HERE, ask_r, record, recorded

RESAMPLES = 100
PREDICTED_ROWS = 6


@dataclass(frozen=True)
class Case:
    load: Callable
    formula: str
    family: str = "cox"
    variant: str = "efron"  # the rule for ties, or the link
    direction: str = "backward"
    criterion: str = "aic"
    weights: str | None = None
    horizon: float | None = None
    cluster: str | None = None

    @property
    def model(self):
        family = {"cox": f"cox(ties={self.variant})", "ordinal": f"ordinal(link={self.variant})"}
        return f"{self.formula} | {family.get(self.family, self.family)}" + f", weights={self.weights}" * bool(
            self.weights
        )

    @property
    def procedure(self):
        return f"{self.model}, {self.direction}, {self.criterion}, ties=first"

    def question(self):
        data = self.load()
        return {
            **{name: value for name, value in vars(self).items() if name != "load"},
            "data": datasets.for_r(data),
            "predicted": PREDICTED_ROWS,
            "resamples": datasets.given_resamples(len(data), RESAMPLES).tolist(),
        }


GBSG = "Surv(rfstime, status) ~ age + meno + size + grade + log(nodes) + pgr + er"
LUNG = "Surv(time, status) ~ age + sex + ph.ecog + ph.karno + pat.karno + wt.loss"
VETERAN = "Surv(time, status) ~ trt + karno + diagtime + age + prior"
ROSSI = "Surv(week, arrest) ~ fin + age + race + wexp + mar + paro + prio"
PBC = "Surv(time, status == 2) ~ age + sex + edema + log(bili) + albumin + copper + protime + stage"
MGUS = "Surv(futime, death) ~ age * sex + dxyr + hgb + creat + mspike"
MELANOMA = "Surv(time, status == 1) ~ sex + age + year + log(thickness) + ulcer"
CGD = "Surv(tstart, tstop, status) ~ treat + sex + age + height + weight + inherit + steroids + propylac"
BEPS = "ordered(economy) ~ vote + age + Blair + Hague + Kennedy + Europe + gender"
SURVEY = "Smoke ~ Sex + Exer + Age + Height + Pulse + Fold"

CASES = {
    "gbsg": Case(datasets.gbsg, f"{GBSG} + hormon", horizon=1826),
    "gbsg-strata-bic": Case(datasets.gbsg, f"{GBSG} + strata(hormon)", criterion="bic", horizon=1095),
    "lung-both": Case(datasets.lung, LUNG, direction="both", horizon=365, cluster="inst"),
    "veteran-strata": Case(datasets.veteran, f"{VETERAN} + strata(celltype)", horizon=100),
    "veteran-forward": Case(datasets.veteran, f"{VETERAN} + celltype + trt:karno", direction="forward"),
    "rossi-ties": Case(datasets.rossi, ROSSI, horizon=40),
    "rossi-breslow": Case(datasets.rossi, ROSSI, variant="breslow", horizon=40),
    "pbc-offset": Case(datasets.pbc, PBC.replace("albumin", "offset(-albumin)"), horizon=2000),
    "mgus-heavy-ties": Case(datasets.mgus2, MGUS, horizon=5),
    "mgus-weights": Case(datasets.mgus2, MGUS.replace(" + hgb", ""), weights="hgb"),
    "heart-start-stop": Case(
        datasets.heart, "Surv(start, stop, event) ~ (age + year + surgery) * transplant", cluster="id"
    ),
    "cgd-start-stop-strata": Case(datasets.cgd, f"{CGD} + strata(hos.cat)", direction="both", cluster="id"),
    "channing-entry": Case(datasets.channing, "Surv(entry, exit, cens) ~ sex * odd"),
    "melanoma-splines": Case(datasets.melanoma, MELANOMA.replace("age", "ns(age, 3)"), horizon=1500),
    "weibull-gbsg": Case(datasets.gbsg, GBSG, "weibull", horizon=1826),
    "weibull-lung": Case(datasets.lung, LUNG, "weibull", direction="both", cluster="inst"),
    "weibull-mgus": Case(datasets.mgus2, MGUS.replace(" + hgb", ""), "weibull", weights="hgb"),
    "weibull-kidney": Case(datasets.kidney, "Surv(time, status) ~ age * sex + disease", "weibull", direction="forward"),
    "exponential-veteran": Case(datasets.veteran, f"{VETERAN} + celltype", "exponential", horizon=100),
    "lognormal-pbc": Case(datasets.pbc, PBC, "lognormal", criterion="bic", horizon=2000),
    "lognormal-rossi": Case(datasets.rossi, ROSSI, "lognormal"),
    "loglogistic-melanoma": Case(datasets.melanoma, f"{MELANOMA} + offset(age / 100)", "loglogistic", horizon=1500),
    "ordinal-beps": Case(datasets.beps, BEPS, "ordinal", "logit"),
    "ordinal-survey": Case(datasets.survey, SURVEY, "ordinal", "logit", direction="both"),
    "ordinal-housing": Case(datasets.housing, "Sat ~ (Infl + Type + Cont)^2", "ordinal", "logit", weights="share"),
    "ordinal-arthritis": Case(datasets.arthritis, "Improved ~ Treatment * Age + Sex", "ordinal", "logit", "forward"),
    "ordinal-wine": Case(datasets.wine, "rating ~ temp * contact + bottle + judge", "ordinal", "logit"),
    "ordinal-gbsg": Case(
        datasets.gbsg, "ordered(grade) ~ age + meno + size + log(nodes) + sqrt(pgr)", "ordinal", "logit"
    ),
    "probit-wvs": Case(datasets.wvs, "poverty ~ religion + degree + country * age + gender", "ordinal", "probit"),
    "cloglog-pbc": Case(
        datasets.pbc,
        "ordered(stage) ~ age + sex + log(bili) + albumin + protime",
        "ordinal",
        "cloglog",
        criterion="bic",
    ),
}

if __name__ == "__main__":
    for name in sys.argv[1:] or CASES:
        answer = ask_r("kinds.R", CASES[name].question())
        answers = (recorded("kinds") if (HERE / "answers" / "kinds.json").exists() else {}) | {name: answer}
        record("kinds", {name: answers[name] for name in CASES if name in answers})
        print(name, flush=True)
