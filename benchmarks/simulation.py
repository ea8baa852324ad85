"""Bias of the default estimate, and coverage and width of its interval, where the true performance is known.

The truth for a data set is the score, on new rows in new clusters, of the model that was selected on it. A width is
the median interval's, over the width of the central part of the estimate's actual errors.
"""

import argparse
import time
import warnings

import numpy as np
import pandas as pd
from joblib import Parallel, delayed

import glmstab as gs
from benchmarks.designs import HELD_OUT, TUNING, Design
from benchmarks.timing import print_row

LEVELS = (0.95, 0.9, 0.8)
TWO_STAGE = {"outer": 100, "inner": 25}


def study(design: Design, seed: int, number: int, published: bool) -> pd.DataFrame:
    """For one data set, a row per metric: the truth, the estimate and each interval's limits."""
    warnings.simplefilter("ignore", gs.GlmstabWarning)
    random, population = np.random.default_rng([seed, number]), design.population
    keywords = design.keywords() | {"seed": number, "n_jobs": 1, "progress": False}
    data, new = population.sample(random), population.new_rows(random)
    for factor in data.select_dtypes("category"):
        new = new[new[factor].isin(data[factor].unique())]  # a model cannot predict for a level that it never saw
    result = gs.bootstrap(population.procedure, data, **keywords)
    table = result.performance()[["corrected", "method"]]
    table = table.assign(truth=result.selection.evaluate(new))
    intervals = {level: result.performance(level=level) for level in LEVELS}
    if published and "resample" not in design.options:
        intervals["shifted"] = result.performance("optimism", "shifted")
    if published and not design.slow and "resample" not in design.options:
        intervals["two-stage"] = result.performance("optimism", "two-stage", **TWO_STAGE)
    for name, limits in intervals.items():
        table[f"covers {name}"] = (limits.lower <= table.truth) & (table.truth <= limits.upper)
        table[f"width {name}"] = limits.upper - limits.lower
    return pd.DataFrame(table).dropna(subset=["truth", "corrected"])


def summarise(studies: pd.DataFrame) -> pd.DataFrame:
    """A row per metric."""
    studies = studies.assign(error=studies.corrected - studies.truth, estimator=studies.method.str.split(",").str[0])
    metrics = studies.groupby("metric", sort=False)
    table = metrics[[name for name in studies if name.startswith("covers")]].agg(lambda each: each.dropna().mean())
    table["bias"] = metrics.error.mean()
    table["width"] = metrics["width 0.95"].median() / (metrics.error.quantile(0.975) - metrics.error.quantile(0.025))
    table["estimator"] = metrics.estimator.agg(lambda each: each.mode()[0])
    return table


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tuning", action="store_true", help="the designs on which the rules were chosen")
    parser.add_argument("--data-sets", type=int, default=400, help="per design; 40%% as many for a slow one")
    parser.add_argument("--published", type=int, default=0, help="how many also get `shifted` and `two-stage`")
    parser.add_argument("--only", type=int, nargs="+", help="the designs' numbers, from 0")
    parser.add_argument("--jobs", type=int, default=1)
    parser.add_argument("--save", metavar="CSV", help="write every metric's figures here")
    asked, began, tables = parser.parse_args(), time.monotonic(), {}
    designs, seed = (TUNING, 1) if asked.tuning else (HELD_OUT, 2)
    print_row("Design", "Estimator", "AUC or c bias", "r2 bias", "95%", "90%", "80%", "Width", header=True)
    for design in [designs[number] for number in asked.only] if asked.only else designs:
        count = asked.data_sets * 2 // 5 if design.slow else asked.data_sets
        jobs = (delayed(study)(design, seed, number, number < asked.published) for number in range(count))
        tables[str(design)] = table = summarise(pd.concat(Parallel(asked.jobs)(jobs)))
        ranking = "c" if "c" in table.index else "auc"
        biases = (f"{table.bias[name]:+.3f}" if name in table.index else "" for name in (ranking, "r2"))
        covers = (table[f"covers {level}"] for level in LEVELS)
        ranges = (f"{100 * each.min():.0f}-{100 * each.max():.0f}" for each in covers)
        widest = f"{table.width.max():.2f} {table.width.idxmax()}"
        print_row(design, ", ".join(table.estimator.unique()), *biases, *ranges, widest)
        if asked.save:
            pd.concat(tables, names=["design"]).to_csv(asked.save)
    print(f"\n{time.monotonic() - began:.0f} seconds")


if __name__ == "__main__":
    main()
