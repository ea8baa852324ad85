"""Record `rms::validate` and `rms::calibrate`: `python -m tests.oracle.record_validate`. Emax needs rms 8.1."""

from tests import datasets
from tests.oracle.rscript import ask_r, record

B, SEED = 60, 7
CASES = {
    "pima": ("lrm", datasets.pima, "type ~ npreg + glu + bp + skin + bmi + ped + age"),
    "birthwt": ("lrm", datasets.birthwt, "low ~ age + lwt + race + smoke + ptd + ui"),
    "cowles": ("lrm", lambda: datasets.load("carData", "Cowles"), "volunteer ~ sex + neuroticism * extraversion"),
    "swiss": ("ols", datasets.swiss, "Fertility ~ Agriculture + Examination + Education + Catholic"),
    "boston": ("ols", datasets.boston, "medv ~ log(crim) + rm + nox + dis + ptratio + lstat"),
    "prestige": ("ols", datasets.prestige, "prestige ~ education * type + log(income) + women"),
    "gbsg": ("cph", datasets.gbsg, "Surv(rfstime, status) ~ age + size + grade + nodes + pgr + hormon"),
    "rossi": ("cph", datasets.rossi, "Surv(week, arrest) ~ fin + age + race + wexp + mar + prio"),
    "heart": ("cph", datasets.heart, "Surv(start, stop, event) ~ age + year + surgery + transplant"),
    "veteran": ("psm", datasets.veteran, "Surv(time, status) ~ trt + celltype + karno + age"),
    "beps": ("ordinal", datasets.beps, "economy ~ vote + age + Blair + Hague + Europe"),
    "survey": ("ordinal", datasets.survey, "Smoke ~ Sex + Age + Height + Pulse"),
    "stage": ("ordinal", datasets.pbc, "stage ~ age + bili + albumin + protime"),
}

if __name__ == "__main__":
    question = {
        name: {"model": model, "data": datasets.for_r(data()), "formula": formula, "B": B, "seed": SEED}
        for name, (model, data, formula) in CASES.items()
    }
    record("validate", ask_r("validate.R", question))
