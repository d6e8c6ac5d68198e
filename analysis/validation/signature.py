"""A survival signature with fixed weights, in patients whom it has not seen."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Self

import numpy as np
import pandas as pd

from exprism.analysis.core import Array, Cohort
from exprism.analysis.core.specimens import specimens
from exprism.analysis.core.strata import centred_within, crossed, members, strata_levels
from exprism.analysis.errors import Refusal
from exprism.analysis.genes.identifiers import IDENTITY, labels, match
from exprism.analysis.genes.resolver import find
from exprism.analysis.preprocess.expression import complete_logs
from exprism.analysis.preprocess.gene_filter import INCOMPLETE, left_out
from exprism.analysis.programmes.traits import usual_patients
from exprism.analysis.signature import SignatureResult
from exprism.analysis.signature.risk import LEAST_MEASURED, Risk, carried_weights
from exprism.analysis.stats.correlation import unit_rows
from exprism.analysis.survival import Comparison, Patients
from exprism.analysis.survival.expression import gene_score
from exprism.analysis.survival.screening import cox_z
from exprism.analysis.survival.splits import HIGH, LOW, sides
from exprism.analysis.util.wording import counted, listed
from exprism.analysis.validation.overlap import picked_among

METHODS = (
    "Each gene was standardised among the new cohort’s tumours, within any declared batch and stratum, and "
    "those above the median score were called high risk. No outcome of the new patients took part."
)


@dataclass(frozen=True, eq=False)
class Signature:
    genes: pd.DataFrame
    """`IDENTITY`, and the `coefficient` of each one's z-score."""
    origin: str
    """Where the weights come from, as a sentence."""
    endpoint: str = ""
    """Its title. Blank takes each cohort's first."""
    follow_up_limit: float = 0
    unknown: tuple[str, ...] = ()
    fitted_to: tuple[Cohort, Patients] | None = None
    held_out: Comparison | None = None
    """In the discovery cohort."""
    correlations: Array = field(default_factory=lambda: np.zeros((0, 0)))
    """Between its genes in the discovery's `patients`, by which a missing one is estimated."""
    patients: int = 0
    picked_in: tuple[Cohort, ...] = ()
    """Those whose results chose the genes, and whose patients therefore cannot test them."""

    @classmethod
    def fitted(cls, result: SignatureResult, cohort: Cohort) -> Self:
        patients, rows = result.comparison.patients, cohort.rows_of(result.genes, cohort.samples.index)
        return cls(
            cohort.genes.iloc[rows][IDENTITY].assign(coefficient=result.genes["coefficient"].to_numpy()),
            f"The weights of {counted(len(result.genes), 'gene')} were those of a ridge Cox model of "
            f"{patients.title.lower()} in {patients.n:,} discovery patients.",
            patients.title,
            patients.follow_up_limit,
            result.unknown,
            (cohort, patients),
            None if result.settings.circular else result.comparison,
            np.atleast_2d(np.corrcoef(complete_logs(cohort, rows)[:, patients.positions])),
            patients.n,
        )

    @classmethod
    def frozen(cls, risk: Risk) -> Self:
        origin = f"The weights were the reference’s. {risk.evidence}"
        return cls(
            risk.genes[[*IDENTITY, "coefficient"]],
            origin,
            risk.endpoint,
            risk.follow_up_limit,
            correlations=risk.correlations,
            patients=len(risk.scores),
        )

    @classmethod
    def mean(cls, names: Sequence[str], known: pd.DataFrame, discovery: Cohort | None) -> Self:
        """Of those of the `known` genes. The discovery's survival, if it has any, says which end is worse."""
        rows, unknown = find(known, names)
        if not rows:
            raise Refusal(f"None of these genes was measured: {listed(unknown)}.")
        sign, endpoint, why = 1.0, "", "as the discovery has no survival"
        if discovery and (found := usual_patients(discovery.samples)):
            score = gene_score(discovery, np.array(rows), patients := found[0])[None, patients.positions]
            sign = -1 if cox_z(np.nan_to_num(score), patients)[0] < 0 else 1
            endpoint, why = patients.title, "as in the discovery cohort"
        origin = (
            f"The score was the mean z-score of {counted(len(rows), 'gene')}. "
            f"{'Higher' if sign > 0 else 'Lower'} expression was taken as the higher risk, {why}."
        )
        genes = known.iloc[rows][IDENTITY].assign(coefficient=sign / len(rows))
        return cls(genes, origin, endpoint, unknown=tuple(unknown))

    def measured_in(self, cohort: Cohort) -> pd.DataFrame:
        """Its genes that vary in the cohort, with their `row`. Refuses if they carry too little of it."""
        genes = self.genes.assign(row=match(self.genes, cohort.genes))
        found = genes[(genes["row"] >= 0) & (left_out(cohort)[genes["row"]] != INCOMPLETE)]
        values = cohort.values[found["row"]]
        found = found[np.fmax.reduce(values, axis=1) > np.fmin.reduce(values, axis=1)]
        if (share := found["coefficient"].abs().sum() / genes["coefficient"].abs().sum()) <= LEAST_MEASURED:
            raise Refusal(
                f"It measured {len(found)} of the signature’s {counted(len(genes), 'gene')}, with "
                f"{share:.0%} of its weight, and over {LEAST_MEASURED:.0%} is needed. It lacks "
                f"{listed(self.lacking(found), 10)}."
            )
        weights, measured = genes["coefficient"].to_numpy(), genes["gene"].isin(found["gene"]).to_numpy()
        return found.assign(coefficient=carried_weights(weights, measured, self.correlations, self.patients))

    def lacking(self, measured: pd.DataFrame) -> list[str]:
        return list(labels(self.genes[~self.genes["gene"].isin(measured["gene"])]))

    def risks(self, cohort: Cohort) -> pd.DataFrame:
        """For each sample, `risk` (high or low) and `risk_score`. Normal tissue has neither."""
        if picked_among(self.picked_in, cohort):
            raise Refusal("The genes were picked from results on its patients, so a test would be circular.")
        genes = self.measured_in(cohort)
        score = genes["coefficient"].to_numpy() @ z_scores(cohort, genes["row"].to_numpy())
        side = np.full(cohort.n_samples, -1)
        tumours, strata = _tumours(cohort)
        for own in members(strata):
            side[tumours[own]] = sides(score[tumours[own]], "median")
        risk = np.select([side == HIGH, side == LOW], ["high", "low"], "")
        return pd.DataFrame({"risk": risk, "risk_score": score})


def _tumours(cohort: Cohort) -> tuple[Array, Array]:
    """Their positions, and their strata."""
    if len(tumours := np.flatnonzero(~specimens(cohort.samples)["normal"].to_numpy())) < 2:
        raise Refusal("Its samples are normal tissue, to which no risk group applies.")
    levels = (codes[tumours] for codes in strata_levels(cohort.samples).values())
    return tumours, crossed(np.zeros(len(tumours)), *levels)


def z_scores(cohort: Cohort, rows: Array) -> Array:
    """Genes x samples, among the tumours of each stratum. NaN for normal tissue."""
    tumours, strata = _tumours(cohort)
    z = np.full((len(rows), cohort.n_samples), np.nan)
    z[:, tumours] = unit_rows(centred_within(complete_logs(cohort, rows)[:, tumours], strata))
    return np.asarray(z * np.sqrt(len(tumours)))
