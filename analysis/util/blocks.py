"""Work on a large matrix a few rows at a time.

Each step of an expression then stays in the processor's cache, and none asks the system for new memory.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

_CELLS = 60_000


def row_blocks(matrix: NDArray[Any]) -> list[slice]:
    """At least one, so that an empty matrix still gives a result of the right shape."""
    size = max(_CELLS // max(matrix[:1].size, 1), 1)
    return [slice(start, start + size) for start in range(0, max(len(matrix), 1), size)]


def by_rows(
    function: Callable[..., NDArray[Any]], matrix: NDArray[Any], *others: NDArray[Any]
) -> NDArray[Any]:
    """`function(matrix, *others)`, for one that takes each row by itself. All have the same rows."""
    whole = None
    for rows in row_blocks(matrix):
        part = function(matrix[rows], *(other[rows] for other in others))
        if whole is None:
            whole = np.empty((len(matrix), *part.shape[1:]), part.dtype)
        whole[rows] = part
    assert whole is not None
    return whole
