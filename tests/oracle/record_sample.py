"""Record what R's `sample` draws: `python -m tests.oracle.record_sample`."""

from tests.oracle.rscript import ask_r, record

_CLUSTER = [(7 * row) % 13 + 5 for row in range(60)]
_DESIGNS = {
    # Sizes on each side of the powers of two at which a draw takes another bit, or another 16-bit word.
    **{f"{n} rows": {"n": n} for n in (5, 32, 33, 189)},
    **{f"{n} rows": {"n": n, "B": 3} for n in (32768, 32769, 70000)},
    "m out of n": {"n": 189, "size": 0.5},
    "strata": {"n": 60, "strata": ["cab"[row % 7 % 3] for row in range(60)]},
    "a stratum of one": {"n": 20, "strata": ["b"] * 9 + ["c"] + ["d"] * 10},
    "clusters": {"n": 60, "cluster": _CLUSTER},
    "clusters in strata": {"n": 60, "cluster": _CLUSTER, "strata": [cluster % 2 for cluster in _CLUSTER]},
    "subsamples": {"n": 189, "size": 0.9, "replace": False},
    "large subsamples": {"n": 40000, "size": 0.5, "replace": False, "B": 3},
    "subsamples of clusters": {"n": 60, "cluster": _CLUSTER, "size": 0.5, "replace": False},
    "subsamples in strata": {"n": 60, "strata": [row % 3 for row in range(60)], "size": 0.5, "replace": False},
}
CASES = {
    f"{name}, {sampler}": {"B": 25, "size": 1, "replace": True, "seed": seed, "sampler": sampler} | design
    for name, design in _DESIGNS.items()
    for sampler, seed in (("Rejection", 123), ("Rounding", 2**31 - 1))
}

if __name__ == "__main__":
    record("sample", ask_r("sample.R", CASES))
