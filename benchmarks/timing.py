"""CPU time a replicate, for glmstab and for R."""

import argparse
import fnmatch
import os
import platform
import subprocess
import time
from collections.abc import Callable, Iterable
from pathlib import Path

import pandas as pd

from benchmarks.workloads import Workload
from tests.datasets import for_r
from tests.oracle.rscript import ask_r


def cpu_seconds(call: Callable[[], object], seconds: float) -> float:
    """The mean time of warm calls, repeated for about `seconds`. The first call only warms up."""
    call()
    began, calls = time.process_time(), 0
    while not calls or time.process_time() - began < seconds:
        call()
        calls += 1
    return (time.process_time() - began) / calls


def glmstab_ms(workload: Workload, data: pd.DataFrame, seconds: float) -> float:
    return 1000 * cpu_seconds(lambda: workload.run(data), seconds) / workload.B


def peer_ms(workload: Workload, data: pd.DataFrame, seconds: float) -> float:
    job = {"data": for_r(data), "formula": workload.formula, "peer": workload.peer, "seconds": seconds}
    answer = ask_r(Path(__file__).with_name("peers.R").resolve(), job)
    return 1000 * answer["seconds"] / answer["replicates"]


def chosen(names: Iterable[str], description: str | None, seconds: float, with_r: bool = True) -> argparse.Namespace:
    """The command line: which `names` to run, and for how many `seconds` each."""
    names = list(names)
    parser = argparse.ArgumentParser(description=description, epilog=f"names: {' '.join(names)}")
    parser.add_argument("names", nargs="*", metavar="NAME", help="all by default; `lasso*` is a pattern")
    parser.add_argument("--seconds", type=float, default=seconds, help="how long to repeat each timing")
    if with_r:
        parser.add_argument("--no-r", action="store_true", help="time glmstab alone")
    arguments = parser.parse_args()
    for pattern in arguments.names:
        if not fnmatch.filter(names, pattern):
            parser.error(f"nothing is named {pattern}; choose from {', '.join(names)}")
    arguments.names = [n for n in names if any(fnmatch.fnmatch(n, pattern) for pattern in arguments.names or ["*"])]
    return arguments


def machine(with_r: bool) -> str:
    about = f"{platform.system()} {platform.machine()}, {os.cpu_count()} cores, Python {platform.python_version()}"
    if with_r:
        about += ", " + subprocess.check_output(["R", "--version"], text=True).split(" (")[0]
    return f"{about}, one BLAS thread."


def figure(value: float) -> str:
    """Three significant digits, never as a power of ten."""
    rounded = float(f"{value:.3g}")
    return f"{rounded:,.0f}" if rounded >= 100 else f"{rounded:g}"


def print_row(*cells: object, header: bool = False) -> None:
    print("| " + " | ".join(map(str, cells)) + " |" + ("\n" + "|---" * len(cells) + "|") * header, flush=True)
