"""Random numbers that depend on a seed, a purpose and a replicate's number alone."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from glmstab.arrays import Floats, Ints

# The stride of NumPy's own `jumped`: 2^128 over the golden ratio, which spaces any number of streams evenly.
_STRIDE = 0x9E3779B97F4A7C15F39CC0605CEDC835


def _entropy(seed: int, purpose: str, *key: int) -> np.random.SeedSequence:
    return np.random.SeedSequence(seed, spawn_key=(*key, *purpose.encode()))


def generator(seed: int, purpose: str, number: int) -> np.random.Generator:
    """A generator of one replicate's own, for draws that use an unknown amount of randomness."""
    return np.random.default_rng(_entropy(seed, purpose, number + 1))


def generators(seed: int, purpose: str, numbers: Ints) -> Iterator[np.random.Generator]:
    """One generator, moved to each number's own stream in turn: cheap, but valid for that turn only."""
    stream = np.random.PCG64DXSM(_entropy(seed, purpose))
    source, origin = np.random.Generator(stream), stream.state
    for number in numbers.tolist():
        stream.state = origin
        stream.advance((number + 1) * _STRIDE % 2**128)
        yield source


def hashed(values: Ints, width: int) -> Ints:
    """(b, width) scrambled numbers that depend on each row of (b, n) whole `values` alone."""
    stream = np.random.PCG64DXSM(0)
    mixed = (values.astype(np.uint64) @ stream.random_raw(values.shape[1]))[:, None] + stream.random_raw(width)
    for multiplier in stream.random_raw(3) | np.uint64(1):  # multiplying mixes upwards, and shifting downwards
        mixed ^= mixed >> np.uint64(32)
        mixed *= multiplier
    return mixed


def child_seed(seed: int, purpose: str, number: int) -> int:
    """A seed for a run inside replicate `number`."""
    return int(_entropy(seed, purpose, number + 1).generate_state(1, np.uint64)[0])


def uniforms(seed: int, purpose: str, numbers: Ints, width: int) -> Floats:
    """(b, width) values in [0, 1). Each number owns a fixed stretch of one stream, so a run of them is one call."""
    stream = np.random.PCG64DXSM(_entropy(seed, purpose))
    source = np.random.Generator(stream)
    values = np.empty((len(numbers), width))
    starts = np.flatnonzero(np.diff(numbers, prepend=-3) != 1).tolist()
    reached = -1  # the original data's number, which owns the first stretch
    for start, stop in pairwise([*starts, len(numbers)]):
        stream.advance((int(numbers[start]) - reached) * width % 2**128)
        source.random(out=values[start:stop])
        reached = int(numbers[stop - 1]) + 1
    return values
