import numpy as np
import pandas as pd
import pytest

import glmstab as gs


@pytest.fixture(scope="session")
def signal():
    """`a` matters, `b` matters a little, and `c` and `d` are noise."""
    random = np.random.default_rng(3)
    frame = pd.DataFrame(random.normal(size=(120, 4)), columns=list("abcd"))
    frame["y"] = frame.a + 0.2 * frame.b + random.normal(size=120)
    return frame.assign(clinic=np.arange(120) // 5).set_axis(np.arange(120) + 1000)


@pytest.fixture(scope="session")
def rare():
    """Three events, so that about one resample in twenty-five has none."""
    frame = pd.DataFrame(np.random.default_rng(5).normal(size=(25, 4)), columns=list("abcd"))
    return frame.assign(y=(np.arange(25) < 3).astype(int))


@pytest.fixture(scope="session")
def clinics():
    return gs.bootstrap("y ~ age * trt | B=200, cluster=clinic, seed=1", gs.example("clinics"))
