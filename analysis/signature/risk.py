"""A survival signature that passed the honest test, frozen to place new patients."""

from collections.abc import Collection
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np
import pandas as pd

from exprism.analysis.core import Array, variables
from exprism.analysis.core.specimens import specimens
from exprism.analysis.core.verdict import LEVEL
from exprism.analysis.genes import identifiers
from exprism.analysis.genes.identifiers import IDENTITY
from exprism.analysis.method import Results
from exprism.analysis.method.scorer import FEWEST_PEERS, Batch, Scorer, Scores, Section
from exprism.analysis.preprocess.expression import complete_logs
from exprism.analysis.survival.expression import standardised
from exprism.analysis.survival.held_out import CoxCrossValidation
from exprism.analysis.survival.judging import TriesSignatures
from exprism.analysis.util.wording import counted

LEAST_MEASURED = 0.5
"""A sample must have measured more than this share of the signature's weight."""


def carried_weights(weights: Array, measured: Array, correlations: Array, patients: int) -> Array:
    """Those of the measured genes' z-scores, where each missing one gets its ridge estimate from them.

    With no `correlations`, its estimate is the mean.
    """
    if measured.all() or not correlations.size:
        return weights[measured]
    known = correlations[np.ix_(measured, measured)] + np.eye(measured.sum()) * len(weights) / patients
    missing = correlations[np.ix_(measured, ~measured)] @ weights[~measured]
    return np.asarray(weights[measured] + np.linalg.solve(known, missing))


@dataclass(frozen=True, eq=False)
class RiskSection(Section):
    first_page = "signature/report.html"

    risk_evidence: str

    def decisions(self, sample: pd.Series) -> dict[str, str]:
        return {"Risk group": sample["risk"] or "none"}


@dataclass(frozen=True, eq=False)
class Risk(Scorer):
    folder, section, order, description = "clinical/risk", RiskSection, 90, "survival signature"

    genes: pd.DataFrame
    """`IDENTITY`, and the mean, sd and coefficient of its log expression among the patients."""
    scores: Array
    """The patients' own, sorted. Above their median is high risk."""
    groups: tuple[str, ...]
    """Those of the classifier that the patients belong to."""
    evidence: str
    endpoint: str = ""
    """Its title."""
    follow_up_limit: float = 0
    correlations: Array = field(default_factory=lambda: np.zeros((0, 0)))
    """Between its genes, by which a missing one is estimated. Earlier references have none."""

    @classmethod
    def freeze(cls, results: Results) -> Self | None:
        """The best of those tried, if it passes after Bonferroni's correction for their number."""
        cohort = results.cohort
        sources = [each for each in (*results.others, *results.values()) if isinstance(each, TriesSignatures)]
        tried = [each for source in sources for each in source.tried_signatures(cohort)]
        tried = [each for each in tried if np.isfinite(each.p_value)]
        best = min(tried, key=lambda each: each.p_value, default=None)
        if best is None or (p_value := best.p_value * len(tried)) > LEVEL:
            return None
        patients = best.comparison.patients
        logs = complete_logs(cohort, best.rows)[:, patients.positions]
        x = standardised(cohort, patients, best.rows)
        coefficients = CoxCrossValidation(patients, np.random.default_rng(0)).coefficients(x, [len(x)])[0]
        genes = cohort.genes.iloc[best.rows][IDENTITY].reset_index(drop=True)
        mean, sd = logs.mean(axis=1, dtype=float), logs.std(axis=1, dtype=float)
        predicted = next((result.predicts for result in results.values() if result.predicts), "")
        groups = variables.groups(cohort.samples, predicted)[patients.positions] if predicted else []
        high = best.comparison.groups.iloc[-1]
        evidence = (
            f"A Cox signature of {counted(len(x), 'gene')} for {patients.title.lower()}. Among "
            f"{patients.n:,} held-out patients, the high-risk half had a hazard ratio of "
            f"{high['hazard_ratio']:.2g} ({high['lower']:.2g} to {high['upper']:.2g}); permutation p = "
            f"{p_value:.2g}, corrected for {counted(len(tried), 'signature')} tried. {patients.selection}"
        ).strip()
        return cls(
            genes.assign(mean=mean, sd=sd, coefficient=coefficients),
            np.sort(((logs.T - mean) / sd) @ coefficients),
            tuple(sorted(pd.Series(groups, dtype=object).dropna().unique())),
            evidence,
            endpoint=patients.title,
            follow_up_limit=patients.follow_up_limit,
            correlations=np.atleast_2d(np.corrcoef(logs)),
        )

    def naming_only(self, classes: Collection[str]) -> Self:
        return replace(self, groups=tuple(name for name in self.groups if name in classes))

    def percentiles(self, genes: pd.DataFrame, logs: Array) -> Array:
        """Among the patients, from these genes x samples. NaN for a sample that lacks too much of it."""
        rows = identifiers.match(self.genes, genes)
        return self._ranked(self._scored(np.where(rows[:, None] >= 0, logs[rows], np.nan))[0])

    def _scored(self, logs: Array) -> tuple[Array, Array]:
        """From its own genes x samples: the scores, and the share of its weight that each measured."""
        mean, sd, coefficient = self.genes[["mean", "sd", "coefficient"]].to_numpy().T
        z, weight = (logs.T - mean) / sd, np.abs(coefficient)
        measured = 1 - np.isnan(z) @ weight / weight.sum()
        scores = z @ coefficient
        for i in np.flatnonzero((measured < 1) & (measured > LEAST_MEASURED)):
            own = ~np.isnan(z[i])
            scores[i] = z[i, own] @ carried_weights(coefficient, own, self.correlations, len(self.scores))
        return scores, measured

    def _ranked(self, own: Array) -> Array:
        return np.where(np.isnan(own), np.nan, np.searchsorted(self.scores, own) / len(self.scores))

    def score(self, batch: Batch) -> Scores:
        other_kind = ~batch.samples["predicted"].isin(["", *self.groups]).to_numpy()
        other_kind |= specimens(batch.cohort.samples)["normal"].to_numpy()
        other_tissue = ~(batch.rejected | batch.samples["classifiable"].to_numpy())
        # The reference's means are its patients', so normal samples must stay out of the batch's.
        patients = ~(batch.rejected | other_tissue | other_kind)
        rows = identifiers.match(self.genes, batch.cohort.genes)
        own, measured = self._scored(batch.levels(rows, self.genes, patients))
        own = batch.aligned(own[None], self.scores.mean(), self.scores.std(), patients)[0]
        percentiles = self._ranked(own)
        few = np.full(len(own), batch.centred and patients.sum() < FEWEST_PEERS)
        notes = np.select(
            [other_tissue, batch.unplaced != "", other_kind, few, np.isnan(percentiles)],
            [
                "Withheld, as the sample may be of another tissue than the signature was tested on.",
                batch.unplaced,
                "Withheld, as the signature was not tested on samples of this kind.",
                f"Withheld, as z-scores within a batch take {FEWEST_PEERS} patients like the signature’s.",
                "Withheld, as most of the signature’s weight is on genes that were not measured.",
            ],
            "",
        )
        percentiles[notes != ""] = np.nan
        risk = np.select([percentiles > 0.5, percentiles <= 0.5], ["high", "low"], "")
        methods = (
            f"{self.evidence} It was then fitted to all patients, and a new sample that scored above their "
            "median was called high risk."
        )
        columns = {
            "risk": risk,
            "risk_percentile": percentiles,
            "risk_note": notes,
            "risk_measured": np.where(notes == "", measured, np.nan),
        }
        return Scores(RiskSection(self.evidence), columns, methods=[methods] if (risk != "").any() else [])

    @classmethod
    def absent(cls, batch: Batch) -> Scores:
        why = "No survival signature passed the test on held-out patients, so no risk group is given."
        if not any(scorer.is_clinical() for scorer in batch.scorers):
            why = "This reference came without its clinical fields."
        columns = {"risk": "", "risk_percentile": np.nan, "risk_note": why, "risk_measured": np.nan}
        return Scores(RiskSection(""), columns)
