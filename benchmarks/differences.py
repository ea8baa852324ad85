"""Coverage and width of the limits that `compare` gives for a difference, where the true difference is known.

The truth for a data set is the difference, on new rows in new clusters, between the two models selected on it.
"""

import argparse
import warnings

import numpy as np
import pandas as pd
from joblib import Parallel, delayed

import glmstab as gs
from benchmarks.designs import Simulated, forest
from benchmarks.timing import print_row

BIC, FIXED, SHRINK = {"criterion": "bic"}, {"search": "fixed"}, {"shrink": True}
# A population, what its second procedure changes in backward selection by AIC, and the options of both.
TUNING = (
    (Simulated("binomial", 200, 10, "moderate"), BIC, {}),
    (Simulated("binomial", 400, 8, "weak"), FIXED, {}),
    (Simulated("binomial", 300, 6, "strong"), "x0", {}),
    (Simulated("gaussian", 100, 15, "moderate"), BIC, {}),
    (Simulated("gaussian", 300, 8, "moderate", 20), "x1", {}),
    (Simulated("gaussian", 200, 10, "moderate"), BIC, {"resample": "cv(folds=10)"}),
)
HELD_OUT = (
    (Simulated("binomial", 150, 12, "moderate"), FIXED, {}),
    (Simulated("binomial", 1000, 10, "weak"), BIC, {}),
    (Simulated("binomial", 200, 9, "no"), BIC, {}),
    (Simulated("binomial", 500, 7, "moderate"), "x2", {}),
    (Simulated("binomial", 400, 8, "moderate", 30), BIC, {}),
    (Simulated("binomial", 250, 10, "moderate"), SHRINK, {"B": 50}),
    (Simulated("binomial", 300, 8, "moderate"), "x1", {"resample": "cv(folds=10)"}),
    (Simulated("gaussian", 150, 10, "strong"), "x4", {}),
    (Simulated("gaussian", 200, 12, "weak"), FIXED, {"resample": "subsample"}),
    (Simulated("gaussian", 150, 6, "moderate"), forest, {"B": 20}),
    (Simulated("poisson", 300, 10, "moderate"), BIC, {}),
    (Simulated("cox", 300, 8, "moderate"), "x0", {"horizon": 0.8}),
    (Simulated("ordinal", 200, 10, "moderate"), BIC, {}),
)


def study(population, change, shared, seed, number):
    warnings.simplefilter("ignore", gs.GlmstabWarning)
    random, first = np.random.default_rng([seed, number]), population.procedure
    data, new = population.sample(random), population.new_rows(random)
    if isinstance(change, str):
        second = first.replace("~ .", f"~ . - {change}")
    else:
        second = first, {"learner": change(population.family)} if callable(change) else change
    options = {"B": 200, "seed": number, "n_jobs": 1, "progress": False} | shared
    both = gs.compare({"first": first, "second": second}, data, **options)
    truth = both["second"].selection.evaluate(new) - both["first"].selection.evaluate(new)
    wide, narrow = (both.performance(level=level).loc["second"] for level in (0.95, 0.8))
    columns = {
        "error": wide.difference - truth,
        "width": wide.difference_upper - wide.difference_lower,
        "95": truth.between(wide.difference_lower, wide.difference_upper),
        "80": truth.between(narrow.difference_lower, narrow.difference_upper),
    }
    return pd.DataFrame(columns).dropna()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tuning", action="store_true", help="the designs on which the rule was chosen")
    parser.add_argument("--data-sets", type=int, default=300, help="per design; a third as many with a learner")
    parser.add_argument("--jobs", type=int, default=1)
    asked = parser.parse_args()
    designs, seed = (TUNING, 1) if asked.tuning else (HELD_OUT, 2)
    print_row("Design", "Against", "95%", "80%", "Width", header=True)
    for population, change, shared in designs:
        count = asked.data_sets // (3 if callable(change) else 1)
        jobs = (delayed(study)(population, change, shared, seed, number) for number in range(count))
        metrics = pd.concat(Parallel(asked.jobs)(jobs)).groupby("metric", sort=False)
        covers, widths = metrics[["95", "80"]].mean() * 100, metrics.width.median()
        widths /= metrics.error.quantile(0.975) - metrics.error.quantile(0.025)
        ranges = (f"{covers[level].min():.0f}-{covers[level].max():.0f}" for level in covers)
        scheme = f", `{shared['resample']}`" if "resample" in shared else ""
        print_row(f"{population}{scheme}", _named(change), *ranges, f"{widths.max():.2f} {widths.idxmax()}")


def _named(change):
    if isinstance(change, str):
        return f"without `{change}`"
    return change.__name__ if callable(change) else ", ".join(f"`{k if v is True else v}`" for k, v in change.items())


if __name__ == "__main__":
    main()
