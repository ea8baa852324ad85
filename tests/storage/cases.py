"""Results of every kind, and the figures that each must keep when it is stored. This runs on version 0.1.0 too."""

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import StandardScaler

import glmstab as gs


def data():
    frame = gs.example("clinics").iloc[:600:6].copy()
    frame["age"] = frame.age.mask(np.arange(100) % 25 == 3)
    return frame.set_axis([f"p{number}" for number in range(100)])


def error(y, prediction):
    return np.abs(y - prediction)


def halved(x):
    return x / 2


class Inner:
    """A learner's model that holds a selection of glmstab's."""

    def __init__(self, train):
        self.selection = gs.select("y ~ age + sbp + trt | bic", train)
        self.selected = list(self.selection.terms)

    def __call__(self, frame):
        return self.selection.predict(frame)


def run(procedure, frame=None, **options):
    return gs.bootstrap(procedure, data() if frame is None else frame, **{"B": 8, "seed": 1} | options)


def with_what_is_now_refused():
    frame = data()[["y", "sbp", "trt"]].assign(
        rownames=np.arange(1, 101), day=[f"2024-01-{1 + row % 12:02}" for row in range(100)]
    )
    return run("y ~ . + cut(sbp, c(0, 130, Inf))", frame)


PLAIN = {
    "clusters": lambda: run("y ~ ns(age, 2) * trt + sex + sbp | aic, cluster=clinic"),
    "lasso": lambda: run("y ~ age + sbp + trt + bmi | lasso(folds=3), impute=median"),
    "negbin": lambda: run("visits ~ age + trt + offset(log(years)) | negbin, both, resample=cv(folds=4)"),
    "simulated": lambda: run("sbp ~ age + bmi + sex | screen(top=2), resample=parametric(from=selected), probes=1"),
    "like R": lambda: run("y ~ age + sbp + bmi | fastbw, metrics=rms, rng=R"),
    "given": lambda: run("sbp ~ bmi + sex | gamma", resamples=np.random.RandomState(1).randint(100, size=(8, 100))),
    "failures": lambda: run(
        "I(sbp == max(sbp)) ~ bmi + sex | failures=null, event=TRUE", data().assign(sbp=range(100))
    ),
    "separated": lambda: run("I(sbp > 130) ~ sbp + bmi + sex | event=TRUE"),
    "selection": lambda: gs.select("y ~ age + sbp + trt | forward", data()),
    "replicate": lambda: run("y ~ scale(age) + sbp + trt | cv(folds=3)").replicate(2),
    "shrunken": lambda: run("sbp ~ age + bmi | fixed").shrunken(),
    "comparison": lambda: gs.compare({"a": "y ~ age + sbp", "b": "y ~ bmi | bic"}, data(), B=8, seed=1),
    "tabulated": lambda: gs.tabulate({"b + a": 5, "a + a:b + b": 2, "1": 1, "<failed>": 1}),
}
SINCE_0_2 = {
    "cox": lambda: run("Surv(years, y) ~ age + sbp + trt + strata(sex) | cox(ties=breslow), horizon=1.5"),
    "weibull": lambda: run("Surv(years, y) ~ age + sbp + trt | weibull"),
    "ordinal": lambda: run("pmin(visits, 3) ~ age + sbp + trt | ordinal(link=probit)"),
    "mice": lambda: run("y ~ age + sbp + trt | impute=mice(m=2, iterations=2)"),
    "mfp": lambda: run("visits ~ fp(sbp) + trt | poisson, mfp(select=0.5)"),
    "average": lambda: run("y ~ age + sbp + trt | exhaustive, average"),
    "columns": lambda: run("y ~ poly(sbp, 2) + trt + sex | forward, whole_path, split, subset=sbp > 110"),
}
WITH_USERS_OBJECTS = {
    "estimator": lambda: run("y ~ scale(age) + trt", learner=LogisticRegression(), loss=error, n_jobs=1),
    "function": lambda: run("y ~ age + sbp + trt", learner=Inner, n_jobs=1),
    "steps": lambda: run("y ~ halved(sbp) + bmi", data()[["y", "sbp", "bmi"]], prepare=StandardScaler(), **FUNCTIONS),
    "function once": lambda: gs.select("y ~ age + sbp + trt", data(), learner=Inner),
}
FUNCTIONS = {"functions": {"halved": halved}}


def figures(stored, new=None):
    """As a dict of flat lists. Those whose defaults have changed are asked for by their published methods."""
    found, new = {}, data().assign(rownames=1, day="2024-01-01") if new is None else new
    if hasattr(stored, "keys"):
        return {f"{name}: {key}": value for name in stored for key, value in figures(stored[name]).items()}
    if hasattr(stored, "predict"):
        found = {"fitted": stored.predict(), "new": stored.predict(new)}
        if stored.procedure.criterion is not None:
            found |= {"coefficients": stored.coefficients, "fit": [stored.deviance, stored.rank, stored.aic]}
            found |= {"path": stored.path().select_dtypes("number")}
    elif hasattr(stored, "scores"):
        found = {f"selection {key}": value for key, value in figures(stored.selection).items()}
        found |= {"scores": stored.scores(), "failed": stored.failures().index, "B": [stored.procedure.B]}
        if "parametric" not in str(stored.procedure):
            found["resamples"] = [rows @ np.arange(len(rows)) for rows in stored.resamples()]
        if "cv(folds=4)" not in str(stored.procedure):
            found["corrected"] = stored.performance("optimism")[["apparent", "corrected"]]
        if stored.procedure.search.name != "fixed":
            found |= {"selected": stored.selected(), "coefficients": stored.coefficients()[["median", "lower"]]}
    else:
        found = {"inclusion": stored.inclusion().frequency, "models": stored.models()["count"]}
    return {key: np.ravel(pd.DataFrame(value).to_numpy(float)).tolist() for key, value in found.items()}
