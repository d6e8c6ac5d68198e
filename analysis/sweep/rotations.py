"""Random rotations of the principal components: features that hold as much of the data, and mean nothing."""

import numpy as np

from exprism.analysis.core import Array
from exprism.analysis.core.verdict import LEVEL
from exprism.analysis.genes.enrichment import Background
from exprism.analysis.sweep.projection import critical_z
from exprism.analysis.sweep.top_genes import TopGenes

DIRECTIONS = 999
PASSING = LEVEL / 2
"""The share of them that pass. The other half of `LEVEL` is room for the error of having only so many."""


def rotated(axes: Array, rng: np.random.Generator) -> Array:
    """Uniformly among all rotations of components x genes."""
    q, r = np.linalg.qr(rng.standard_normal((len(axes), len(axes))))
    return np.asarray((q * np.sign(r.diagonal())).astype(np.float32) @ axes)


def critical_share(axes: Array, spreads: Array, background: Background, rng: np.random.Generator) -> float:
    """The share of a feature's squared weight that an enriched set's top genes must exceed to label it.

    `PASSING` of the random directions among the axes have an enriched set with more. A network's weights lean
    to the leading components, so directions weighted by the components' `spreads` must be beaten too.
    """
    enriched = critical_z(len(axes) * len(background.names))
    shares = []
    for scale in (1, spreads):
        directions = (scale * rng.standard_normal((DIRECTIONS, len(axes)))).astype(np.float32)
        sets, most = TopGenes.of(directions @ axes, background).sets(), np.zeros(DIRECTIONS)
        sets = sets[sets["z"].abs() > enriched]
        np.maximum.at(most, sets["feature"], sets["share"])
        shares.append(np.quantile(most, 1 - PASSING, method="higher"))
    return float(max(shares))
