"""Measure cold start, peak memory, a second worker's gain and the wait for Ctrl-C, each in fresh processes."""

import statistics
import subprocess
import sys
import time
from functools import partial

from benchmarks.timing import chosen, figure, machine, print_row

_IMPORTS = "import pandas, formulaic"
_EXAMPLE = """
import glmstab as gs
print(gs.bootstrap("y ~ age * trt | aic, hierarchy, B=500, cluster=clinic", gs.example("clinics")))
"""
_PEAK = """
import resource, sys
import glmstab as gs
from benchmarks.workloads import simulated
str(gs.bootstrap("y ~ . | {options}, seed=1", simulated({n}, {p}), n_jobs=1))
print(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024))
"""
_LEVELS = """
import resource, sys
import numpy as np, pandas as pd
import glmstab as gs
from benchmarks.workloads import simulated
data = simulated(500_000, 9).assign(f=pd.Categorical(np.random.default_rng(1).integers(1000, size=500_000)))
str(gs.bootstrap("y ~ . | B=4, seed=1", data, n_jobs=1))
print(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024))
"""
_WAIT = """
import time
from benchmarks.workloads import TARGETS
from glmstab.engine.progress import Progress
import glmstab as gs
def advance(self, count):
    times.append(time.perf_counter())
    if times[-1] - times[0] > 6:
        raise KeyboardInterrupt
Progress.__init__, Progress.advance = lambda *_: times.append(time.perf_counter()), advance
Progress.close = lambda self: None
for name in ("fits-caravan", "fits-midwest", "fits-firth", "fits-broad-negbin", "logistic-large"):
    times, workload = [], TARGETS[name]
    gs.bootstrap(workload.procedure, workload.load(), B=5000, n_jobs=1)
    print(max(later - earlier for earlier, later in zip(times, times[1:])))
"""
_WORKERS = """
import time
import glmstab as gs
from benchmarks.workloads import simulated
data = simulated(5000, 20)
def timed(B, n_jobs):
    began = time.perf_counter()
    str(gs.bootstrap("y ~ . | seed=1", data, B=B, n_jobs=n_jobs))
    return time.perf_counter() - began
timed(20, 1)
B = int(10 * 300 / timed(300, 1))
print(timed(B, 1), timed(B, 2), timed(B, 2))
"""


def _output(code: str) -> str:
    return subprocess.check_output([sys.executable, "-c", code], text=True)


def _elapsed(code: str) -> float:
    began = time.perf_counter()
    _output(code)
    return time.perf_counter() - began


def cold_start(seconds: float) -> tuple[str, str, str, bool]:
    _output(_EXAMPLE)  # so that every module has been compiled and read once
    pairs = []
    while len(pairs) < 5 or sum(map(sum, pairs)) < seconds:
        pairs.append((_elapsed(_IMPORTS), _elapsed(_EXAMPLE)))
    base, ours = map(statistics.median, zip(*pairs, strict=True))
    title = "A fresh process runs the README's example, against importing pandas and formulaic"
    return title, f"{ours:.2f} s / {base:.2f} s = {ours / base:.2f}", "at most 1.5", ours <= 1.5 * base


def peak_memory(n: int, p: int, options: str, seconds: float) -> tuple[str, str, str, bool]:
    peak = int(_output(_PEAK.format(n=n, p=p, options=options))) / 1e6
    limit = 500 + 4 * 8 * n * (p + 1) / 1e6
    title = f"Peak memory of the process, data included: {n:,} x {p:,}, `{options}`"
    return title, f"{peak:,.0f} MB", f"at most {limit:,.0f} MB", peak <= limit


def many_levels(seconds: float) -> tuple[str, str, str, bool]:
    peak = int(_output(_LEVELS)) / 1e6
    title = "Peak memory of the process, data included: 500,000 rows, nine numbers and a 1,000-level factor"
    return title, f"{peak:,.0f} MB", "at most 2,000 MB", peak <= 2000


def longest_wait(seconds: float) -> tuple[str, str, str, bool]:
    longest = max(map(float, _output(f"import warnings; warnings.simplefilter('ignore'){_WAIT}").split()))
    title = "The longest batch in the first six seconds of five slow runs"
    return title, f"{longest:.1f} s", "at most 2 s", longest <= 2


def two_workers(seconds: float) -> tuple[str, str, str, bool]:
    one, two, again = map(float, _output(_WORKERS).split())
    measured = f"{figure(one)} s / {figure(two)} s = {one / two:.2f}; once started, {one / again:.2f}"
    return "Two workers against one, their start included", measured, "at least 1.7", one >= 1.7 * two


LIMITS = {
    "cold-start": cold_start,
    "memory-tall": partial(peak_memory, 1_000_000, 20, "backward, B=20"),
    "memory-wide-lasso": partial(peak_memory, 200, 20_000, "lasso, B=5"),
    "memory-wide-screen": partial(peak_memory, 200, 20_000, "screen(top=10), B=50"),
    "memory-many": partial(peak_memory, 500, 15, "backward, B=100000"),
    "memory-levels": many_levels,
    "wait": longest_wait,
    "workers": two_workers,
}


def main() -> None:
    arguments = chosen(LIMITS, __doc__, seconds=10, with_r=False)
    print(machine(with_r=False), "Times are elapsed, so the machine must be idle.", end="\n\n")
    print_row("Name", "What", "Measured", "Limit", header=True)
    for name in arguments.names:
        title, measured, limit, holds = LIMITS[name](arguments.seconds)
        print_row(name, title, measured + " (misses)" * (not holds), limit)


if __name__ == "__main__":
    main()
