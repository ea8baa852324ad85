"""Simulate values that are missing at random, and print the bias and the coverage of `impute=mice`.

A shift is the mean difference from the full data's estimate. Beside it is that estimate's own Monte Carlo error.
"""

import argparse

import pandas as pd

from benchmarks.timing import print_row
from tests.design.missing import RESPONSES, auc_of_noise, estimates


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--studies", type=int, default=400)
    studies = parser.parse_args().studies
    print_row("Family", "Coefficient", "Shift, median", "Shift, mice", "Monte Carlo error", "Coverage", header=True)
    for family in RESPONSES:
        for name, own in estimates(family, studies).groupby("coefficient", sort=False):
            shifts = (f"{(own[method] - own['full']).mean():+.3f}" for method in ("median", "mice"))
            print_row(family, name, *shifts, f"{own['full'].sem():.3f}", f"{own['covers'].mean():.1%}")
    aucs = pd.DataFrame([auc_of_noise(seed, 50) for seed in range(studies // 2)])
    print("\nThe AUC of noise:", ", ".join(f"{name} {own.mean():.3f} ({own.sem():.3f})" for name, own in aucs.items()))


if __name__ == "__main__":
    main()
