"""Whether a new sample's scores can be read like the cohort's, and why."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from exprism.analysis.core.stored import Array, Stored
from exprism.analysis.core.verdict import COMPARABLE, DISTANCE_LIMITS, NOT_COMPARABLE, TAIL, UNUSUAL
from exprism.analysis.genes.tissue import Tissues
from exprism.analysis.stats.clustering import evenly_spaced
from exprism.analysis.stats.pca import principal_components

LEAST_MEASURED, WELL_MEASURED = 0.5, 0.9
LEAST_UNUSUAL = 1.2
"""A few held-out samples may all be alike by luck, so nothing within this of the typical one is unusual."""
_GENES, _COMPONENTS = 2000, 30


@dataclass(frozen=True, eq=False)
class Yardstick(Stored):
    """How the cohort's samples vary, from a spread of its genes."""

    rows: Array
    spreads: Array
    axes: Array
    """Those genes x the principal components of their z-scores."""
    usual: Array
    """The `sizes` of the samples that took no part in the above."""
    tissues: Tissues | None = None

    @classmethod
    def fit(cls, centred: Array, training: Array, seed: int, tissues: Tissues | None = None) -> Self:
        rows = evenly_spaced(len(centred), _GENES)
        seen = centred[np.ix_(rows, training)]
        variances = seen.var(axis=1)
        # Genes that hardly vary must not decide a verdict alone.
        spreads = np.sqrt(variances + variances.mean() / 10 + 1e-9)
        n = min(_COMPONENTS, len(training) // 3, len(rows) // 20)
        axes = principal_components(seen / spreads[:, None], n, seed)[0]
        unscaled = cls(rows, spreads, axes.astype(np.float16), np.empty(0), tissues)
        return replace(unscaled, usual=unscaled.sizes(np.delete(centred, training, axis=1)))

    def sizes(self, centred: Array) -> Array:
        """Samples x 2: the root mean square of the z-scores less their components, and of them whole."""
        sizes, axes = np.full((centred.shape[1], 2), np.nan), self.axes.astype(np.float64)
        for size, z in zip(sizes, centred[self.rows].T / self.spreads, strict=True):
            if (measured := np.isfinite(z)).any():
                left = z[measured] - axes[measured] @ np.linalg.lstsq(axes[measured], z[measured])[0]
                size[:] = np.sqrt(np.mean(left**2)), np.sqrt(np.mean(z[measured] ** 2))
        return sizes

    def judge(self, centred: Array) -> pd.DataFrame:
        """A row per sample: verdict, reason, genes_measured, and misfit and departure, where 1 is typical."""
        typical = np.maximum(np.median(self.usual, axis=0), 1e-9)
        tails = np.maximum(np.quantile(self.usual / typical, 1 - TAIL, axis=0), LEAST_UNUSUAL)
        checks = pd.DataFrame(self.sizes(centred) / typical, columns=["misfit", "departure"])
        checks.insert(0, "genes_measured", np.isfinite(centred).mean(axis=0))
        verdicts = [_verdict(*row, *tails) for row in checks.itertuples(index=False)]
        return pd.DataFrame(verdicts, columns=["verdict", "reason"]).join(checks)


def _verdict(measured: float, misfit: float, departure: float, loose: float, far: float) -> tuple[str, str]:
    share, limit = f"Only {measured:.0%} of the model's genes were measured", np.clip(loose, *DISTANCE_LIMITS)
    figures = f"its misfit is {misfit:.2f}, where a typical sample has 1 and the limit is {limit:.2f}"
    if measured < LEAST_MEASURED:
        return NOT_COMPARABLE, f"{share}, and {LEAST_MEASURED:.0%} are needed."
    if not misfit <= limit:
        causes = "Another tissue or platform, or a poor sample, would do this."
        return NOT_COMPARABLE, f"It does not follow the cohort's patterns: {figures}. {causes}"
    if measured < WELL_MEASURED:
        return UNUSUAL, f"{share}. The rest count as average, which draws its scores to the middle."
    if misfit > loose:
        return UNUSUAL, f"It follows the cohort's patterns only loosely: {figures}."
    if departure > far:
        reason = f"It follows the cohort's patterns, but lies {departure:.1f} times as far out as is typical."
        return UNUSUAL, reason
    return COMPARABLE, f"It follows the cohort's patterns: {figures}."
