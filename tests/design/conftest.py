from functools import cache

import numpy as np
import pytest

from glmstab.design import build_design
from glmstab.design.inference import ModelOptions
from glmstab.procedure import parse
from tests.design import cases


@pytest.fixture(scope="session")
def frames():
    return cache(lambda name: cases.DATA[name]())


@pytest.fixture(scope="session")
def design_of():
    def build(formula, data, family=None, event=None, **options):
        return build_design(parse(formula).formula, data, ModelOptions(family, event=event), **options)

    return build


@pytest.fixture(scope="session")
def counts_of():
    return lambda resamples, n: np.array([np.bincount(rows, minlength=n) for rows in resamples], dtype=float)
