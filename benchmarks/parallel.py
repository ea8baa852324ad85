"""What workers gain, and what a task costs on Dask. Run it on a quiet machine: `python -m benchmarks.parallel`."""

import argparse
import time
from dataclasses import replace

import joblib
from threadpoolctl import threadpool_limits

import glmstab as gs
from benchmarks.workloads import simulated
from glmstab import engine

PROCEDURE = "y ~ . | binomial, aic, seed=1"


def timed(function, *arguments, **keywords):
    start = time.perf_counter()
    result = function(*arguments, **keywords)
    return time.perf_counter() - start, result


def speed_up(label, data, serial, expected, **keywords):
    seconds, result = timed(gs.bootstrap, expected.procedure, data, progress=False, **keywords)
    assert result.selected().equals(expected.selected())
    print(f"{label:<34}{seconds:6.2f} s {serial / seconds:5.2f}x")


def on_dask(data, serial, expected, workers):
    import dask
    from distributed import Client, LocalCluster

    # See docs/reference/parallel.md.
    dask.config.set({"distributed.nanny.pre-spawn-environ.MALLOC_TRIM_THRESHOLD_": None})
    cluster = LocalCluster(n_workers=workers, threads_per_worker=1, host="127.0.0.1", dashboard_address=None)
    with cluster, Client(cluster) as client, joblib.parallel_config(backend="dask"):
        client.run(gs.parse, PROCEDURE)  # the workers import the package
        speed_up(f"Dask, {workers} workers", data, serial, expected)
        # Tasks that do next to nothing, each sent on its own, leave only the cost of a task.
        job = gs.bootstrap("y ~ 1 | gaussian, fixed, B=1", data[:20])._run.job
        job, tasks = replace(job, max_batch=1, progress=False), 100
        work = timed(engine.run, replace(job, n_jobs=1), range(tasks), lambda resamples, fits: None)[0]
        start = time.process_time()
        seconds = timed(engine.run, job, range(tasks), lambda resamples, fits: None)[0]
        central = time.process_time() - start  # this process holds the client and the scheduler
        print(
            f"A Dask task: {seconds / tasks * 1e3:.1f} ms of wall time, of which the fit is {work / tasks * 1e3:.1f} ms"
        )
        print(f"             {central / tasks * 1e3:.1f} ms of CPU in the client and scheduler")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=10, help="the length of the job on one core")
    parser.add_argument("--workers", type=int, default=2)
    arguments = parser.parse_args()
    data, workers = simulated(500, 15), arguments.workers
    with threadpool_limits(1):
        pace = min(timed(gs.bootstrap, PROCEDURE, data, B=1000, n_jobs=1)[0] for _ in range(2)) / 1000
        count = int(arguments.seconds / pace)
        serial, expected = timed(gs.bootstrap, PROCEDURE, data, B=count, n_jobs=1, progress=False)
    print(f"Logistic backward AIC, 500 x 15, B={count}\n{'One core':<34}{serial:6.2f} s")
    speed_up(f"{workers} workers, with their start", data, serial, expected, n_jobs=workers)
    speed_up(f"{workers} workers, already started", data, serial, expected, n_jobs=workers)
    speed_up("The default, workers started", data, serial, expected)
    on_dask(data, serial, expected, workers)


if __name__ == "__main__":
    main()
