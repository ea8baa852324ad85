"""Time every family, search, criterion, learned step, scheme and table, and print a Markdown table.

Each variant changes one thing in a logistic backward search by AIC. A cell is a variant on one data set, and is named
like `search/forward/10000x50`. B is chosen so that a call lasts at least --seconds, so the cost of setting up weighs
more than in a real run. R does the same selection beside it, where it has a counterpart and finishes within the cap. A
table's time is shown as a share of its run. Unix only.
"""

import resource
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from operator import methodcaller
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import glmstab as gs
from benchmarks.timing import chosen, figure, machine, peer_ms, print_row
from benchmarks.workloads import Workload, simulated
from tests import datasets

CAP_SECONDS = 10
SMALL, MEDIUM, BROAD, TALL, WIDE, REAL = "100x5", "10000x5", "10000x50", "1000000x5", "100x5000", "real"
USUAL = (SMALL, MEDIUM, REAL)
ALL = (*USUAL, BROAD, TALL)
STEP = "step_glm(binomial)"


@dataclass(frozen=True)
class Variant:
    options: str
    peer: str | None = None
    sizes: tuple[str, ...] = USUAL
    response: str = "binomial"
    formula: str = "y ~ ."
    change: Callable[[pd.DataFrame], pd.DataFrame] = lambda data: data
    table: Callable[[gs.Result], object] | None = None
    command: bool = False


def _family(options: str, peer: str | None, response: str, sizes: tuple[str, ...] = USUAL) -> Variant:
    return Variant(options, peer, sizes, response)


def _learned(term: str, sizes: tuple[str, ...] = USUAL) -> Variant:
    return Variant("backward", STEP, sizes, formula=f"y ~ . - x1 + {term}")


def _table(name: str, *sizes: str, **arguments: Any) -> Variant:
    return Variant("backward", sizes=(SMALL, MEDIUM, *sizes), table=methodcaller(name, **arguments))


def _grouped(data: pd.DataFrame) -> pd.DataFrame:
    return data.assign(group=np.arange(len(data)) % 25)


def _with_gaps(data: pd.DataFrame) -> pd.DataFrame:
    return data.assign(x2=data.x2.mask(data.index % 7 == 0))


VARIANTS = {
    "family/binomial": _family("binomial", STEP, "binomial", ALL),
    "family/gaussian": _family("gaussian", "step_lm()", "gaussian", ALL),
    "family/poisson": _family("poisson", "step_glm(poisson)", "poisson", ALL),
    "family/negbin": _family("negbin", "step_negbin()", "negbin", (*USUAL, BROAD)),
    "family/gamma": _family("gamma(link=log)", "step_glm(Gamma('log'))", "gamma", (*USUAL, BROAD)),
    "family/inverse.gaussian": _family("inverse.gaussian(link=log)", "step_glm(inverse.gaussian('log'))", "gamma"),
    "family/quasipoisson": _family("quasipoisson, qaic", None, "negbin"),
    "family/quasibinomial": _family("quasibinomial, qaic", None, "binomial"),
    "family/probit": _family("binomial(link=probit)", "step_glm(binomial('probit'))", "binomial", (*USUAL, BROAD)),
    "family/cloglog": _family("binomial(link=cloglog)", "step_glm(binomial('cloglog'))", "binomial"),
    "family/firth": _family("firth", None, "binomial"),
    "search/forward": Variant("forward", "step_glm(binomial, 'forward')", ALL),
    "search/forward-3": Variant("forward, max_terms=3", "step_glm(binomial, 'forward', steps = 3)", (WIDE,)),
    "search/both": Variant("both", "step_glm(binomial, 'both')", (*USUAL, BROAD)),
    "search/fixed": Variant("fixed, metrics=rms", "rms_validate(B = 10)", ALL),
    "search/exhaustive": Variant("exhaustive", "every_subset(binomial(), 20)"),
    "search/exhaustive-gaussian": Variant("exhaustive", "best_subsets()", (*USUAL, TALL), "gaussian"),
    "search/candidates": Variant("candidates=[x1 + x2 + x3, x1 + x2, x1, 1]"),
    "search/abe": Variant("abe", None, (*USUAL, BROAD)),
    "search/fastbw": Variant("fastbw", "rms_validate(bw = TRUE, B = 10)", (*USUAL, BROAD)),
    "search/lasso": Variant("lasso", "tuned_lasso('binomial')", (*USUAL, BROAD, WIDE)),
    "search/lasso-gaussian": Variant("lasso", "tuned_lasso('gaussian')", (*ALL, WIDE), "gaussian"),
    "search/lasso-poisson": Variant("poisson, lasso", "tuned_lasso('poisson')", (*USUAL, WIDE), "poisson"),
    "search/elastic-net": Variant("lasso(alpha=0.5)", "tuned_lasso('binomial', 0.5)", (*USUAL, WIDE)),
    "criterion/bic": Variant("bic", "step_glm(binomial, k = log(nrow(full)))"),
    "criterion/k": Variant("k=3.84", "step_glm(binomial, k = 3.84)"),
    "criterion/aicc": Variant("aicc"),
    "criterion/ebic": Variant("forward, ebic", None, (*USUAL, WIDE)),
    "criterion/lr": Variant("alpha=0.157, test=lr"),
    "criterion/wald": Variant("alpha=0.157, test=wald"),
    "criterion/f": Variant("alpha=0.157, test=f", response="gaussian"),
    "criterion/cv": Variant("cv(folds=10)"),
    "learned/scale": _learned("scale(x1)"),
    "learned/poly": _learned("poly(x1, 2)"),
    "learned/ns": _learned("ns(x1, df = 3)", ALL),
    "learned/bs": _learned("bs(x1, df = 4)"),
    "learned/rcs": Variant("backward", "{ rcs <- rms::rcs; step_glm(binomial) }", formula="y ~ . - x1 + rcs(x1, 4)"),
    "learned/median": _learned("I(x1 > median(x1))"),
    "learned/impute": Variant("impute=median", None, (*USUAL, TALL), change=_with_gaps),
    "learned/screen": Variant("screen(top=4)", None, (*ALL, WIDE)),
    "learned/decorrelate": Variant("decorrelate(0.4)", None, (*USUAL, BROAD)),
    "scheme/cluster": Variant("cluster=group", None, (*USUAL, TALL), change=_grouped),
    "scheme/strata": Variant("strata=group", None, (*USUAL, TALL), change=_grouped),
    "scheme/m-of-n": Variant("resample=bootstrap(size=0.5)"),
    "scheme/subsample": Variant("resample=subsample(size=0.5)"),
    "scheme/pairs": Variant("resample=pairs"),
    "scheme/block": Variant("resample=block(length=12)"),
    "scheme/cv": Variant("resample=cv(folds=10)"),
    "scheme/parametric": Variant("resample=parametric"),
    "scheme/residual": Variant("resample=residual", response="gaussian"),
    "scheme/wild": Variant("resample=wild", response="gaussian"),
    "scheme/rng-R": Variant("rng=R", STEP),
    "scheme/probes": Variant("probes=1"),
    **{f"table/{name}": _table(name) for name in ("selected", "coselection", "models", "sizes", "scores")},
    **{f"table/{name}": _table(name) for name in ("calibration", "instability", "shrunken", "stability_path")},
    **{f"table/{name}": _table(name, BROAD) for name in ("pairs", "coefficients", "influence")},
    "table/.632+": _table("performance", method=".632+"),
    "table/shifted": _table("performance", interval="shifted"),
    "command/run": Variant("backward", None, ALL, command=True),
}
CELLS = {f"{name}/{size}": (variant, size) for name, variant in VARIANTS.items() for size in variant.sizes}

_REAL = {
    "binomial": (datasets.pima, "type"),
    "gaussian": (datasets.boston, "medv"),
    "gamma": (datasets.boston, "medv"),
    "poisson": (datasets.boston, "rad"),
    "negbin": (datasets.pima, "npreg"),
}


@lru_cache(maxsize=8)
def _data(size: str, response: str) -> pd.DataFrame:
    if size != REAL:
        n, p = map(int, size.split("x"))
        return simulated(n, p, response, seed=2)
    load, name = _REAL[response]
    data = load()
    # x1 and x2 take splines and gaps, so the columns with the most values come first.
    others = data.drop(columns=name).nunique().sort_values(ascending=False, kind="stable").index
    return pd.DataFrame({"y": data[name], **{f"x{j + 1}": data[other] for j, other in enumerate(others)}})


class _PastCap(BaseException):
    pass


def _stop(*_: object) -> None:
    raise _PastCap


def _timed(call: Callable[[], object]) -> float:
    """CPU seconds, a child process's included."""

    def clock() -> float:
        return time.process_time() + sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    began = clock()
    call()
    return clock() - began


def _measure(variant: Variant, workload: Workload, data: pd.DataFrame, seconds: float) -> tuple[int, float, str]:
    """B, the run's seconds, and the table's share of that."""
    step = 10 if "resample=cv" in variant.options else 2
    replace(workload, B=step).run(data.iloc[:200, [*range(5), -1]])  # loads whatever the procedure imports
    B, spent = step, _timed(partial(replace(workload, B=step).run, data))
    goal = max(seconds, min(4 * spent, 10 * seconds))  # long enough that setting up is the lesser part
    while spent < goal and B < 1000:
        B = min(1000, B * max(2, int(goal / spent)))
        spent = _timed(partial(replace(workload, B=B).run, data))
    procedure = replace(workload, B=B).procedure
    if variant.command:
        with tempfile.TemporaryDirectory() as folder:
            data.to_csv(file := Path(folder, "data.csv"), index=False, float_format="%.6g")
            command = [sys.executable, "-m", "glmstab", "run", procedure, file, "--jobs", "1"]
            spent = _timed(lambda: subprocess.run(command, check=True, capture_output=True))
    if (table := variant.table) is None:
        return B, spent, ""
    table(gs.bootstrap(procedure, data, B=20, n_jobs=1))  # loads whatever it imports
    result = gs.bootstrap(procedure, data, n_jobs=1)
    return B, spent, f"{_timed(lambda: table(result)) / spent:.0%}"


def _row(variant: Variant, size: str, seconds: float, with_r: bool) -> tuple[object, ...]:
    data = variant.change(_data(size, variant.response))
    workload = Workload("", data.copy, variant.formula, variant.options, 0, variant.peer)
    try:
        signal.setitimer(signal.ITIMER_PROF, 5 * CAP_SECONDS)
        B, spent, share = _measure(variant, workload, data, seconds)
    except _PastCap:
        return "", f"over {5 * CAP_SECONDS} s in all", "", "", ""
    except gs.GlmstabError as refusal:
        return "", f"refused: {refusal.message}", "", "", ""
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
    ours, peer, ratio = 1000 * spent / B, "", ""
    if with_r and variant.peer:
        try:
            theirs = peer_ms(workload, data, seconds, cap=CAP_SECONDS)
            peer, ratio = ("fails", "") if np.isnan(theirs) else (figure(theirs), f"{figure(theirs / ours)}x")
        except subprocess.CalledProcessError as error:
            peer = f"stopped at {CAP_SECONDS} s" if error.returncode == -signal.SIGKILL else "fails"
    return B, figure(ours), peer, ratio, share


def main() -> None:
    arguments = chosen(CELLS, __doc__, seconds=0.3)
    signal.signal(signal.SIGPROF, _stop)
    print(machine(not arguments.no_r), "CPU time a replicate.", end="\n\n")
    print_row("Cell", "B", "glmstab, ms", "R, ms", "Ratio", "Table over run", header=True)
    for name in arguments.names:
        print_row(name, *_row(*CELLS[name], arguments.seconds, not arguments.no_r))


if __name__ == "__main__":
    main()
