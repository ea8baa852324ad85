"""Names for the array types that cross layers.

Shapes in docstrings use b for replicates, m for models, n for rows, p for columns and T for terms.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Bools = NDArray[np.bool_]
DesignMatrix = Any  # (n, p) floats; a SciPy `csr_array` where that is large and mostly zeros
Texts = NDArray[np.object_]
Responses = NDArray[Any]  # a number per row, or a record of numbers where one will not do, as for a censored time

# Work on many models is cut into parts of about 32 MB, which bounds the memory and still hides the cost of a call.
FLOATS_AT_ONCE = 4_000_000
# A floor for a divisor or for the argument of a logarithm, far below any figure that means something.
TINY = 1e-300
SHARE_ROUNDING = 1e-12  # in a frequency or a sum of probabilities
# Beyond this an exponential's square overflows, and a row of weight 0 would turn a sum into NaN.
LARGEST_EXPONENT = 300.0


def in_parts(count: int, floats_each: int) -> list[slice]:
    """Slices that cover `count` items, each of few enough to handle at once."""
    size = max(1, FLOATS_AT_ONCE // max(1, floats_each))
    return [slice(first, first + size) for first in range(0, count, size)]


def dense(values: DesignMatrix) -> Floats:
    """Part of a `DesignMatrix`, as an array."""
    return values.toarray() if hasattr(values, "toarray") else values


def rows_of(values: Any, which: Ints | slice) -> Any:
    """Some replicates of an array that is (b, n), or (n,) if all replicates share it, or absent."""
    return values if values is None or np.ndim(values) < 2 else values[which]
