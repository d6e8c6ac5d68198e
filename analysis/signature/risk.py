"""A survival signature that passed the honest test, frozen to place new patients."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from exprism.analysis.core import variables
from exprism.analysis.core.cohort import Cohort
from exprism.analysis.core.stored import Array, Stored
from exprism.analysis.core.verdict import LEVEL
from exprism.analysis.genes import identifiers
from exprism.analysis.genes.identifiers import IDENTITY
from exprism.analysis.preprocess.expression import complete_logs
from exprism.analysis.preprocess.scale import Scale
from exprism.analysis.summary.fits import Fits
from exprism.analysis.survival import Comparison
from exprism.analysis.survival.expression import gene_flags, standardised
from exprism.analysis.survival.held_out import Trial
from exprism.analysis.util.wording import counted


@dataclass(frozen=True, eq=False)
class Risk(Stored):
    genes: pd.DataFrame
    """`IDENTITY`, and the mean, sd and coefficient of its log expression among the patients."""
    scores: Array
    """The patients' own, sorted. Above their median is high risk."""
    groups: tuple[str, ...]
    """Those of the classifier that the patients belong to."""
    evidence: str

    def percentiles(self, samples: Cohort, scale: Scale) -> Array:
        """Among the patients. NaN for a sample that lacks one of the genes."""
        rows = identifiers.match(self.genes, samples.genes)
        logs = np.where(rows[:, None] >= 0, scale.factors(samples).logs(samples.values[rows]), np.nan)
        mean, sd, coefficient = self.genes[["mean", "sd", "coefficient"]].to_numpy().T
        own = ((logs.T - mean) / sd) @ coefficient
        return np.where(np.isnan(own), np.nan, np.searchsorted(self.scores, own) / len(self.scores))


class _Tried(NamedTuple):
    p_value: float
    rows: Array
    comparison: Comparison


def _tried(fits: Fits) -> Iterator[_Tried]:
    """Each pasted list, and each ranking at its best size, which its p allows for."""
    index = pd.Index(fits.cohort.genes["gene"])
    for each in fits.signatures:
        yield _Tried(each.comparison.p_value, index.get_indexer(each.genes["gene"]), each.comparison)
    if fits.rank and (judged := fits.rank.judged):
        usable = gene_flags(fits.cohort, judged.patients)[0]
        for best in judged.signatures.sort_values("z").drop_duplicates("method", keep="last").itertuples():
            rows = index.get_indexer(fits.rank.top(best.method, fits.rank.n_genes)["gene"])
            yield _Tried(
                best.best_size_p, rows[usable[rows]][: best.size], judged.curves(best.method, best.size)
            )


def passed_signature(fits: Fits) -> Risk | None:
    """The best of those tried, if it passes after Bonferroni's correction for their number."""
    tried = [each for each in _tried(fits) if np.isfinite(each.p_value)]
    best = min(tried, key=lambda each: each.p_value, default=None)
    if best is None or (p_value := best.p_value * len(tried)) > LEVEL:
        return None
    cohort, patients = fits.cohort, best.comparison.patients
    logs, x = (
        complete_logs(cohort, best.rows)[:, patients.positions],
        standardised(cohort, patients, best.rows),
    )
    coefficients = Trial(patients, np.random.default_rng(0)).coefficients(x, [len(x)])[0]
    genes = cohort.genes.iloc[best.rows][IDENTITY].reset_index(drop=True)
    mean, sd = logs.mean(axis=1, dtype=float), logs.std(axis=1, dtype=float)
    groups = (
        variables.groups(cohort.samples, fits.classifier.variable)[patients.positions]
        if fits.classifier
        else []
    )
    high = best.comparison.groups.iloc[-1]
    evidence = (
        f"A Cox signature of {counted(len(x), 'gene')} for {patients.title.lower()}. Among {patients.n:,} "
        f"held-out patients, the high-risk half had a hazard ratio of {high['hazard_ratio']:.2g} "
        f"({high['lower']:.2g} to {high['upper']:.2g}); permutation p = {p_value:.2g}, allowing for "
        f"{counted(len(tried), 'signature')} tried. {patients.selection}"
    ).strip()
    return Risk(
        genes.assign(mean=mean, sd=sd, coefficient=coefficients),
        np.sort(((logs.T - mean) / sd) @ coefficients),
        tuple(sorted(pd.Series(groups, dtype=object).dropna().unique())),
        evidence,
    )
