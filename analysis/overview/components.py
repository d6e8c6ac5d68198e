"""The principal components that the overview and UMAP both start from."""

import numpy as np
from pydantic import Field

from exprism.analysis.core import Array
from exprism.analysis.errors import Refusal
from exprism.analysis.method import Settings
from exprism.analysis.stats.pca import principal_components

FEWEST_GENES = 10
COMPONENTS = 10


class ComponentSettings(Settings):
    genes: int = Field(
        2000,
        ge=FEWEST_GENES,
        le=60000,
        title="Genes",
        description="How many of the most variable genes to use.",
    )
    seed: int = Field(0, ge=0, le=2**31, title="Seed", description="Fixes every random step.")


def most_variable(logs: Array, most: int) -> Array:
    """Rows of the genes that vary most."""
    variance = logs.var(axis=1)
    varying = np.flatnonzero(variance > 1e-10)
    if len(varying) < FEWEST_GENES:
        raise Refusal(
            f"Fewer than {FEWEST_GENES} genes are expressed, vary and have a value in most samples."
        )
    return varying[np.argsort(-variance[varying], kind="stable")[:most]]


def scores_and_shares(genes: Array, n: int, seed: int) -> tuple[Array, Array]:
    """Samples x components, and the share of the variance on each component."""
    centred = genes - genes.mean(axis=1, keepdims=True)
    _, singular, axes = principal_components(centred, n, seed)
    return axes.T * singular, singular**2 / np.square(centred, dtype=np.float64).sum()
