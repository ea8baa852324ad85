"""Names for the array types that cross layers.

Shapes in docstrings use b for replicates, m for models, n for rows, p for columns and T for terms.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Bools = NDArray[np.bool_]
Texts = NDArray[np.object_]
