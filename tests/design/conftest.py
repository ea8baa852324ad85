from functools import cache

import numpy as np
import pytest

from glmstab.design import build_design
from glmstab.procedure import parse
from tests.design import cases


@pytest.fixture(scope="session")
def frames():
    return cache(lambda name: cases.DATA[name]())


@pytest.fixture(scope="session")
def design_of():
    return lambda formula, data, **options: build_design(parse(formula).formula, data, **options)


@pytest.fixture(scope="session")
def counts_of():
    return lambda resamples, n: np.array([np.bincount(rows, minlength=n) for rows in resamples], dtype=float)
