"""How well a signature's risk groups predict the new patients' survival, beside random gene lists."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from exprism.analysis.core import Array, Cohort
from exprism.analysis.errors import Refusal
from exprism.analysis.genes.identifiers import match
from exprism.analysis.survival import Comparison, Patients
from exprism.analysis.survival.comparison import compare
from exprism.analysis.survival.estimates import concordance
from exprism.analysis.survival.expression import RANDOM_SIGNATURES, gene_flags, standardised
from exprism.analysis.survival.held_out import PENALTY
from exprism.analysis.survival.permutation import percentile
from exprism.analysis.survival.splits import cut_offs
from exprism.analysis.validation.matching import same_patients
from exprism.analysis.validation.signature import Signature, z_scores

_POOL, _MOST_PAIRS = 3000, 200_000


@dataclass(frozen=True, eq=False)
class Prognosis:
    signature: Signature
    cohort: Cohort
    comparison: Comparison

    @classmethod
    def of(cls, signature: Signature, cohort: Cohort, risks: pd.DataFrame) -> Self:
        patients = same_patients(cohort.samples, signature.endpoint, signature.follow_up_limit)
        patients = patients.where(risks["risk"].to_numpy()[patients.positions] != "", "no risk group")
        high, score = risks["risk"].to_numpy()[patients.positions] == "high", risks["risk_score"].to_numpy()
        if high.all() or not high.any():
            raise Refusal("All its patients with a survival time are in one risk group.")
        score = score[patients.positions]
        names, agreement = ["Low risk", "High risk"], concordance(score, patients)
        codes = high.astype(int)
        found = compare(
            patients, codes, names, score=score, concordance=agreement, cut_offs=cut_offs(score, codes)
        )
        return cls(signature, cohort, found)

    @cached_property
    def random(self) -> Array:
        """The concordance of random lists of as many genes. None if there are too few to draw from.

        Each gets its weights as the signature did, since in many cancers almost any fitted list holds.
        Where the discovery is not at hand, it gets the signature's own, in whichever direction suits it.
        """
        signature, patients, rng = self.signature, self.comparison.patients, np.random.default_rng(0)
        weights = signature.measured_in(self.cohort)["coefficient"].to_numpy()
        rows = np.flatnonzero(gene_flags(self.cohort, patients)[1])
        if signature.fitted_to:
            known = match(self.cohort.genes, signature.fitted_to[0].genes)
            rows = rows[(known[rows] >= 0) & gene_flags(*signature.fitted_to)[1][known[rows]]]
        rows = np.sort(rng.permutation(rows)[: max(_POOL, 2 * len(weights))])
        if len(rows) < max(2 * len(weights), 20):
            return np.empty(0)
        lists = [rng.choice(len(rows), len(weights), replace=False) for _ in range(RANDOM_SIGNATURES)]
        z = z_scores(self.cohort, rows)[:, patients.positions]
        if not signature.fitted_to:
            found = concordances(np.array([weights @ z[own] for own in lists]), patients)
            return np.asarray(np.maximum(found, 1 - found))
        fitted = _fitted(standardised(*signature.fitted_to, known[rows]), lists, signature.fitted_to[1])
        return concordances(
            np.array([each @ z[own] for each, own in zip(fitted, lists, strict=True)]), patients
        )

    @property
    def percentile(self) -> float:
        return percentile(self.comparison.concordance, self.random)

    @property
    def random_methods(self) -> str:
        how = (
            "each weighted in the discovery cohort by one Newton step of the same Cox model"
            if self.signature.fitted_to
            else "each with the same weights and in its better direction"
        )
        return f"Concordance was compared with that of {RANDOM_SIGNATURES:,} random gene lists, {how}."


def _fitted(x: Array, lists: list[Array], patients: Patients) -> list[Array]:
    """For each list of rows of genes x patients: (X diag(μ) Xᵀ + λI)⁻¹ X (δ − μ), for expected events μ."""
    risk = patients.risk_sets()
    x, residuals = x[:, risk.order], risk.martingale_residuals()
    weighted, ridge = x * (patients.event[risk.order] - residuals), PENALTY * np.eye(len(lists[0]))
    return [np.linalg.solve(weighted[own] @ x[own].T + ridge, x[own] @ residuals) for own in lists]


def concordances(scores: Array, patients: Patients) -> Array:
    """As `concordance`, of each row of scores x patients with no ties. Very many pairs are sampled."""
    risk = patients.risk_sets()
    ends = np.cumsum(risk.survivors - risk.starts)
    total, rng = int(ends[-1]), np.random.default_rng(0)
    pairs = np.arange(total) if total <= _MOST_PAIRS else rng.integers(total, size=_MOST_PAIRS)
    event = np.searchsorted(ends, pairs, side="right")
    first, later = risk.order[risk.places[event]], risk.order[risk.survivors[event] - (ends[event] - pairs)]
    return np.array([np.mean(score[first] > score[later]) for score in scores])
