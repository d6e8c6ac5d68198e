"""Scoring new samples on a frozen model, and whether their scores can be read like the cohort's."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from exprism.analysis.core import Array, Cohort, Stored, Units
from exprism.analysis.core.verdict import COMPARABLE, DISTANCE_LIMITS, NOT_COMPARABLE, TAIL, UNUSUAL, VERDICTS
from exprism.analysis.errors import Refusal
from exprism.analysis.genes import identifiers
from exprism.analysis.genes.tissue import OTHER, UNCHECKED, Tissues, check_tissues, contrast, resemblance
from exprism.analysis.method import Result
from exprism.analysis.stats.clustering import evenly_spaced
from exprism.analysis.stats.pca import principal_components
from exprism.analysis.supersets.autoencoder.encoder import Encoder, Scale
from exprism.analysis.supersets.autoencoder.wiring import Wiring
from exprism.analysis.util.wording import counted, listed

LEAST_MEASURED, WELL_MEASURED = 0.5, 0.9
LEAST_UNUSUAL = 1.2
"""A few held-out samples may all be alike by luck, so nothing within this of the typical one is unusual."""
_GENES, _COMPONENTS = 2000, 30


@dataclass(frozen=True, eq=False)
class Variation(Stored):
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
                along = np.linalg.lstsq(axes[measured], z[measured], rcond=None)[0]
                left = z[measured] - axes[measured] @ along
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
    figures = (
        f"its distance from the reference is {misfit:.2f}, where a typical sample has 1 and the limit "
        f"is {limit:.2f}"
    )
    if measured < LEAST_MEASURED:
        return NOT_COMPARABLE, f"{share}, and {LEAST_MEASURED:.0%} are needed."
    if not misfit <= limit:
        causes = "Another tissue or platform, or a poor sample, would do this."
        return NOT_COMPARABLE, f"It does not fit the cohort: {figures}. {causes}"
    if measured < WELL_MEASURED:
        return UNUSUAL, f"{share}. The rest count as average, which draws its scores to the middle."
    if misfit > loose:
        return UNUSUAL, f"It fits the cohort only loosely: {figures}."
    if departure > far:
        reason = (
            f"It fits the cohort, but its principal component scores are {departure:.1f} times as "
            "extreme as is typical."
        )
        return UNUSUAL, reason
    return COMPARABLE, f"It fits the cohort: {figures}."


@dataclass(frozen=True, eq=False)
class Scored(Result):
    samples: pd.DataFrame
    """sample, verdict, reason, genes_measured, misfit, departure."""
    scores: Array
    """Supersets x new samples. NaN for a sample that is not comparable."""

    def tables(self) -> dict[str, pd.DataFrame]:
        return {"scores": score_table(self.scores, self.samples["sample"]), "samples": self.samples}

    def summary(self) -> dict[str, Any]:
        verdicts = {verdict: int((self.samples["verdict"] == verdict).sum()) for verdict in VERDICTS}
        return {"samples": len(self.samples), "verdicts": verdicts}

    def methods_paragraph(self) -> str:
        return (
            f"We scored {counted(len(self.samples), 'sample')} with the frozen encoder. Each was given the "
            "reference's quantiles on its own, and genes that it lacked were taken to be at the reference's "
            f"mean (median measured: {self.samples['genes_measured'].median():.0%})."
        )


def score_table(scores: Array, samples: pd.Series) -> pd.DataFrame:
    table = pd.DataFrame(scores.T, columns=[f"superset_{i + 1}" for i in range(len(scores))])
    table.insert(0, "sample", samples.to_numpy())
    return table


def score(
    batch: Cohort, units: Units, wiring: Wiring, scale: Scale, encoder: Encoder, yardstick: Variation
) -> Scored:
    """No sample affects another's result."""
    _check_units(units, batch.units)
    genes = wiring.genes
    rows = identifiers.match(genes, batch.genes)
    values = np.where((rows >= 0)[:, None], batch.values[rows], np.nan)
    measured = np.isfinite(values).mean(axis=0)
    if measured.max() < LEAST_MEASURED:
        raise Refusal(
            f"Only {measured.max():.0%} of the model's {len(genes):,} genes have a value in the new "
            f"samples, and {LEAST_MEASURED:.0%} are needed. The model has identifiers such as "
            f"{listed(genes['gene'][:3])}; the new samples have {listed(batch.genes['gene'][:3])}."
        )
    levels = scale.levels(values)
    samples = yardstick.judge(levels - encoder.means[:, None])
    _doubt_other_tissue(samples, yardstick.tissues, genes, levels)
    if remark := identifiers.species_remark(genes, batch.genes):
        samples["reason"] += f" {remark}"
    samples.insert(0, "sample", batch.samples.index.to_numpy())
    scores = encoder.superset_scores(encoder.set_scores(wiring, levels))
    scores[:, samples["verdict"] == NOT_COMPARABLE] = np.nan
    return Scored(samples, scores)


def _doubt_other_tissue(
    samples: pd.DataFrame, own: Tissues | None, genes: pd.DataFrame, levels: Array
) -> None:
    checked, scored = check_tissues(own, genes, levels)[0], samples["verdict"] != NOT_COMPARABLE
    samples.loc[scored & (checked["tissue"] == UNCHECKED), "reason"] += " Its tissue could not be checked."
    for sample in checked[scored & (checked["tissue"] == OTHER)].itertuples():
        assert own
        reason = own.doubt(sample.resembles, sample.tissue_lead)
        samples.loc[sample.Index, ["verdict", "reason"]] = UNUSUAL, reason
    # The order of a scrambled sample's genes is like no profile's, and its best match would mean nothing.
    for row, name in resemblance(genes, levels)[~scored].items():
        samples.loc[row, "reason"] = f"{contrast(own, name)} {samples.loc[row, 'reason']}".lstrip()


def _check_units(reference: Units, new: Units) -> None:
    if Units.LOG_RATIO in (reference, new):
        raise Refusal(
            f"The {'new samples are' if new is Units.LOG_RATIO else 'cohort is'} in log ratios or z-scores, "
            "whose zero the other side does not share, so the scores could not be compared."
        )
    if reference.per_length != new.per_length:
        raise Refusal(
            f"The new samples are in {new.label} and the cohort is in {reference.label}. Dividing by gene "
            "length changes the order of the genes, so upload them in the cohort's unit."
        )
