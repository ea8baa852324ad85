import numpy as np
import pandas as pd
import pytest


@pytest.fixture(scope="session")
def study():
    """60 rows in 12 clinics of unequal size, in two regions; 20 months of three rows, not in order."""
    random = np.random.default_rng(5)
    clinic = random.permutation(np.repeat(np.arange(12), [3, 7, 5] * 4))
    frame = pd.DataFrame(random.normal(size=(60, 3)), columns=["a", "b", "c"])
    return frame.assign(
        y=frame.a + 0.2 * frame.b + random.normal(size=60),
        event=(random.random(60) < 1 / (1 + np.exp(-frame.a))).astype(int),
        clinic=clinic,
        region=np.where(clinic < 4, "north", "south"),
        month=random.permutation(np.arange(60) // 3),
    )
