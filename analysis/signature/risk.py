"""A survival signature that passed the honest test, frozen to place new patients."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from exprism.analysis.core import Array, variables
from exprism.analysis.core.specimens import specimens
from exprism.analysis.core.verdict import LEVEL
from exprism.analysis.genes import identifiers
from exprism.analysis.genes.identifiers import IDENTITY
from exprism.analysis.method import Results
from exprism.analysis.method.scorer import Batch, Scorer, Scores, Section
from exprism.analysis.preprocess.expression import complete_logs
from exprism.analysis.survival.expression import standardised
from exprism.analysis.survival.held_out import CoxCrossValidation
from exprism.analysis.survival.judging import TriesSignatures
from exprism.analysis.util.wording import counted


@dataclass(frozen=True, eq=False)
class RiskSection(Section):
    template = "signature/report.html"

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
            f"{p_value:.2g}, allowing for {counted(len(tried), 'signature')} tried. {patients.selection}"
        ).strip()
        return cls(
            genes.assign(mean=mean, sd=sd, coefficient=coefficients),
            np.sort(((logs.T - mean) / sd) @ coefficients),
            tuple(sorted(pd.Series(groups, dtype=object).dropna().unique())),
            evidence,
            endpoint=patients.title,
            follow_up_limit=patients.follow_up_limit,
        )

    def naming_only(self, classes: Collection[str]) -> Self:
        return replace(self, groups=tuple(name for name in self.groups if name in classes))

    def percentiles(self, genes: pd.DataFrame, logs: Array) -> Array:
        """Among the patients, from these genes x samples. NaN for a sample that lacks one of its own."""
        rows = identifiers.match(self.genes, genes)
        logs = np.where(rows[:, None] >= 0, logs[rows], np.nan)
        mean, sd, coefficient = self.genes[["mean", "sd", "coefficient"]].to_numpy().T
        own = ((logs.T - mean) / sd) @ coefficient
        return np.where(np.isnan(own), np.nan, np.searchsorted(self.scores, own) / len(self.scores))

    def score(self, batch: Batch) -> Scores:
        percentiles = self.percentiles(batch.cohort.genes, batch.logs)
        other_kind = ~batch.samples["predicted"].isin(["", *self.groups]).to_numpy()
        other_kind |= specimens(batch.cohort.samples)["normal"].to_numpy()
        other_tissue = ~(batch.rejected | batch.samples["classifiable"].to_numpy())
        notes = np.select(
            [other_tissue, batch.withheld != "", other_kind, np.isnan(percentiles)],
            [
                "Withheld, as the sample may be of another tissue than the signature was tested on.",
                batch.withheld,
                "Withheld, as the signature was not tested on samples of this kind.",
                "Withheld, as a gene of the signature was not measured.",
            ],
            "",
        )
        percentiles[notes != ""] = np.nan
        risk = np.select([percentiles > 0.5, percentiles <= 0.5], ["high", "low"], "")
        methods = (
            f"{self.evidence} It was then fitted to all patients, and a new sample that scored above their "
            "median was called high risk."
        )
        columns = {"risk": risk, "risk_percentile": percentiles, "risk_note": notes}
        return Scores(RiskSection(self.evidence), columns, methods=[methods] if (risk != "").any() else [])

    @classmethod
    def absent(cls, batch: Batch) -> Scores:
        why = "No survival signature passed the test on held-out patients, so no risk group is given."
        if not any(scorer.is_clinical() for scorer in batch.scorers):
            why = "This reference came without its clinical fields."
        return Scores(RiskSection(""), {"risk": "", "risk_percentile": np.nan, "risk_note": why})
