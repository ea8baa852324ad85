"""Time some options against the plain run on the same data, and a table of repeated rows against its frequencies."""

import time

import numpy as np
import pandas as pd

import glmstab as gs
from benchmarks.timing import figure, machine, print_row
from benchmarks.workloads import simulated


def _seconds_each(procedure: str, data: pd.DataFrame, B: int) -> float:
    """The least CPU time per replicate in three whole calls."""

    def once() -> float:
        began = time.process_time()
        str(gs.bootstrap(procedure, data, B=B, seed=1, n_jobs=1))
        return (time.process_time() - began) / B

    return min(once() for _ in range(3))


def _in_patterns(rows: int) -> pd.DataFrame:
    """Four factors, which make 360 patterns, and a binary `y`."""
    random = np.random.default_rng(1)
    codes = {name: random.integers(levels, size=rows) for name, levels in zip("abcd", (6, 5, 4, 3), strict=True)}
    y = random.logistic(-2 + 0.1 * codes["a"] + 0.005 * codes["b"]) > 0
    return pd.DataFrame(codes, dtype="category").assign(y=y * 1)


def main() -> None:
    print(machine(with_r=False), end="\n\n")
    print_row("Run", "ms", "Against", "ms", "Ratio", "Target", header=True)

    def report(title: str, ours: float, other: str, plain: float, target: float) -> None:
        print_row(title, figure(1000 * ours), other, figure(1000 * plain), figure(ours / plain), target)

    for family, option, B, target in (
        ("binomial", "alpha=0.157", 1000, 1.3),
        ("binomial", "cv(folds=10)", 96, 40),
        ("gaussian", "cv(folds=10)", 1000, 10),
    ):
        data = simulated(500, 15, family)
        ours, plain = (_seconds_each(f"y ~ . | {family}, {o}", data, b) for o, b in ((option, B), ("aic", 1000)))
        report(f"`{option}`, {family}, 500 x 15", ours, "`aic`", plain, target)
    rows, formula = _in_patterns(500_000), "y ~ a + b + c + d"
    counted = _seconds_each(f"{formula} | freq=count", rows.value_counts().reset_index(), 1000)
    report("500,000 rows in 360 patterns", _seconds_each(formula, rows, 1000), "The same with `freq=`", counted, 1.5)


if __name__ == "__main__":
    main()
