"""Scoring new samples on a frozen model."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from exprism.analysis.core.cohort import Cohort
from exprism.analysis.core.stored import Array
from exprism.analysis.core.units import Units
from exprism.analysis.core.verdict import NOT_COMPARABLE, UNUSUAL, VERDICTS
from exprism.analysis.errors import Refusal
from exprism.analysis.genes import identifiers
from exprism.analysis.genes.tissue import OTHER, UNCHECKED, Tissues, check_tissues
from exprism.analysis.method import Result
from exprism.analysis.supersets.autoencoder.encoder import Encoder, Scale
from exprism.analysis.supersets.autoencoder.wiring import Wiring
from exprism.analysis.supersets.verdict import LEAST_MEASURED, Yardstick
from exprism.analysis.util.wording import counted, listed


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
    batch: Cohort, units: Units, wiring: Wiring, scale: Scale, encoder: Encoder, yardstick: Yardstick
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
