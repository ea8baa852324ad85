"""CPU time a replicate, for glmstab and for R."""

import argparse
import fnmatch
import json
import os
import platform
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterable
from pathlib import Path

import pandas as pd

from benchmarks.workloads import Workload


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


def peer_ms(workload: Workload, data: pd.DataFrame, seconds: float, cap: int | None = None) -> float:
    """R is killed, and CalledProcessError raised, once it has used `cap` seconds."""
    return peers_ms([(data, workload.formula, str(workload.peer))], seconds, cap)[0]


def peers_ms(jobs: list[tuple[pd.DataFrame, str, str]], seconds: float, cap: int | None = None) -> list[float]:
    """For some data, a formula and a peer each, in one R process. NaN where most of R's replicates fail."""
    described = []
    with tempfile.TemporaryDirectory() as folder:
        for number, (data, formula, peer) in enumerate(jobs):
            levels = {
                name: list(map(str, each.cat.categories)) for name, each in data.select_dtypes("category").items()
            }
            numbers = data.assign(**{name: data[name].cat.codes + 1 for name in levels})
            numbers.to_numpy(float).T.tofile(Path(folder, str(number)))
            job = {"names": list(data), "rows": len(data), "levels": levels, "flags": list(data.select_dtypes(bool))}
            described.append(job | {"file": str(number), "formula": formula, "peer": peer, "seconds": seconds})
        Path(folder, "jobs.json").write_text(json.dumps(described))
        command = ["Rscript", Path(__file__).with_name("peers.R").resolve()]
        limited = ["sh", "-c", f'ulimit -t {cap} && exec "$@"', "sh"] if cap else []
        printed = subprocess.check_output([*limited, *command], cwd=folder).splitlines()[-1]
    return [1000 * float(each) for each in printed.split()]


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
            parser.error(f"nothing is named {pattern}; --help lists the names")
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
