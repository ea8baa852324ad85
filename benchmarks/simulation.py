"""Bias of each estimator and coverage of each interval for backward AIC, where the true performance is known.

    python benchmarks/simulation.py [--data-sets 200] [--two-stage 100]

The truth for a data set is the performance of the model selected on it, on a large fresh sample with new clusters.
"""

import argparse
import time

import numpy as np
import pandas as pd
from scipy.special import expit

import glmstab as gs

ROWS, FRESH_ROWS, CLUSTER_SIZE = 300, 30_000, 10
EFFECTS = np.array([0.8, 0.5, 0.3, 0, 0, 0.5, 0.3, 0, 0, 0])
CLUSTER_LEVEL = slice(5, None)  # with clusters, these predictors describe the cluster and not the row
NAMES = [f"x{number}" for number in range(1, len(EFFECTS) + 1)]
PROCEDURE = f"y ~ {' + '.join(NAMES)} | backward, aic, metrics=[auc, brier, slope], B=200"
OUTER, INNER = 100, 25
SCENARIOS = {
    "independent rows": (False, {}),
    "clustered, cluster=": (True, {"cluster": "clinic"}),
    "clustered, rows resampled": (True, {}),
}


def draw(random, rows, clustered):
    x, clinic = random.normal(size=(rows, len(EFFECTS))), np.arange(rows) // CLUSTER_SIZE
    linear = np.full(rows, -1.0)
    if clustered:
        x[:, CLUSTER_LEVEL] = x[::CLUSTER_SIZE, CLUSTER_LEVEL][clinic]
        linear += random.normal(size=rows // CLUSTER_SIZE)[clinic]
    return pd.DataFrame(x, columns=NAMES).assign(clinic=clinic, y=random.binomial(1, expit(linear + x @ EFFECTS)))


def study(number, clustered, options, two_stage):
    """For one data set: the truth, each estimator's error, and whether each interval covers the truth."""
    random = np.random.default_rng([2024, number])
    result = gs.bootstrap(PROCEDURE, draw(random, ROWS, clustered), seed=number, n_jobs=1, progress=False, **options)
    truth = result.selection.evaluate(draw(random, FRESH_ROWS, clustered))
    found = {("truth", "mean"): truth, ("error", "apparent"): result.performance().apparent - truth}
    for method in ("optimism", "oob", ".632", ".632+"):
        found["error", method] = result.performance(method).corrected - truth
    intervals = {"shifted": {}} | ({"two-stage": {"outer": OUTER, "inner": INNER}} if two_stage else {})
    for interval, sizes in intervals.items():
        table = result.performance(interval=interval, **sizes)
        found["coverage", interval] = ((table.lower <= truth) & (truth <= table.upper)).astype(float)
        found["width", interval] = table.upper - table.lower
    return pd.DataFrame(found).T


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--data-sets", type=int, default=200, help="for each scenario")
    parser.add_argument("--two-stage", type=int, default=100, help="how many of them get a two-stage interval")
    asked = parser.parse_args()
    for name, (clustered, options) in SCENARIOS.items():
        studies = [study(number, clustered, options, number < asked.two_stage) for number in range(asked.data_sets)]
        every = pd.concat(studies)
        grouped, squares = (values.groupby(level=[0, 1], sort=False) for values in (every, every.loc[["error"]] ** 2))
        table = pd.concat({"mean": grouped.mean(), "se": grouped.sem(), "rms": squares.mean() ** 0.5}, axis=1)
        print(f"\n{name}\n{table.to_string(float_format='{:.4f}'.format, na_rep='')}", flush=True)
    print(f"\n{time.process_time():.0f} CPU seconds")


if __name__ == "__main__":
    main()
