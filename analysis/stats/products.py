"""Products of arrays."""

from exprism.analysis.core import Array


def vecdot(a: Array, b: Array) -> Array:
    """Dot products along the last axis. `np.vecdot` needs NumPy 2, which PyTorch on an Intel Mac forbids."""
    return (a[..., None, :] @ b[..., :, None])[..., 0, 0]
