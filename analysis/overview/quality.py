"""Per-sample quality figures, sample correlation and PCA, and the samples that deserve a second look."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import groupby
from operator import itemgetter
from typing import Any

import numpy as np
import pandas as pd

from exprism.analysis.core import Array, Cohort, Units
from exprism.analysis.genes import sex
from exprism.analysis.genes.sex import sex_markers
from exprism.analysis.method import Finding, Method, Progress, Result, Results, silent
from exprism.analysis.overview.batches import CORRECTION
from exprism.analysis.overview.components import (
    COMPONENTS,
    FEWEST_GENES,
    ComponentSettings,
    most_variable,
    scores_and_shares,
)
from exprism.analysis.overview.swaps import atlas_correlations, likely_swaps
from exprism.analysis.preprocess.describing import described
from exprism.analysis.preprocess.expression import complete_logs, log_expression, log_label
from exprism.analysis.preprocess.flaws import flawed_samples
from exprism.analysis.preprocess.gene_filter import usable_rows
from exprism.analysis.stats.clustering import cluster_order, evenly_spaced
from exprism.analysis.stats.correlation import unit_rows
from exprism.analysis.util.wording import listed

QUALITY = "Sample quality"
MOST_CORRELATED_SAMPLES = 600
"""A larger heatmap would have more cells than pixels."""
PERCENTILES = {"p5": 5, "q1": 25, "median": 50, "q3": 75, "p95": 95}
SHALLOW_SHARE = 0.2
FAR_IN_SDS = 5
FAR_IN_TIMES = 2
"""In a cohort of near replicates, five SDs is still a very good correlation."""


@dataclass(frozen=True, eq=False)
class OverviewResult(Result):
    settings: ComponentSettings
    units: Units
    samples: pd.DataFrame
    """sample, library_size and genes_detected (NaN for logs), the percentiles, median_r, the sex markers."""
    scores: pd.DataFrame
    """Samples x PC1, PC2 ..."""
    variance_shares: Array
    shuffled_shares: Array
    """The same after shuffling each gene across samples: what noise alone gives."""
    variable_genes: Array
    """Rows of the cohort that the PCA used, most variable first."""
    correlation: Array
    correlation_samples: Array
    """The position in the cohort of each row of `correlation`, in clustered order."""
    flaws: dict[int, str] = field(default_factory=dict)
    """As `flawed_samples` gives them."""
    atlas: pd.DataFrame = field(default_factory=pd.DataFrame)
    """As `atlas_correlations` gives them."""

    def doubts(self, samples: pd.DataFrame) -> dict[int, str]:
        known = [*self.flaws.items(), *likely_swaps(self.atlas, samples).items()]
        return doubtful_samples(self.samples, known, self.units, samples)

    def findings(self, results: Results) -> Iterator[Finding]:
        yield Finding(
            "Structure",
            f"The first principal component explains {self.variance_shares[0]:.0%} of the variance.",
            f"With each gene permuted it explains {self.shuffled_shares[0]:.1%}.",
            diagnostic=True,
        )
        if doubts := self.doubts(results.cohort.samples):
            names, first = self.samples["sample"].iloc[list(doubts)], next(iter(doubts.values()))
            yield Finding(QUALITY, f"Flagged by QC: {listed(names, 3)}.", f"{names.iat[0]}: {first}.")
        else:
            tissue = "" if self.atlas.empty else "tissue, "
            checked = f"Checked: correlation with the others, {tissue}sex markers and, for counts, depth."
            yield Finding(QUALITY, "No sample is flagged.", checked)

    def obsm(self) -> dict[str, pd.DataFrame | Array]:
        return {"pca": self.scores}

    def tables(self) -> dict[str, pd.DataFrame]:
        return {"samples": self.samples.join(self.scores)}

    def summary(self) -> dict[str, Any]:
        return {"variance_shares": self.variance_shares.tolist()}

    def methods_paragraph(self) -> str:
        return (
            f"{self.preprocessing} Expression was taken as {log_label(self.units)}. Samples were compared by "
            "Pearson correlation over all usable genes. Principal components were computed from the "
            f"{len(self.variable_genes):,} most variable of these genes, centred and not scaled."
        ).lstrip()


def fit(cohort: Cohort, settings: ComponentSettings, progress: Progress = silent) -> OverviewResult:
    progress(0.05, "Measuring each sample")
    # Depth, sex and tissue are judged from what was measured.
    usable, measured = usable_rows(cohort), cohort.uncorrected
    logs, complete = log_expression(measured), complete_logs(cohort, usable)
    rows = most_variable(complete, settings.genes)
    linear = not measured.units.logged
    table = pd.DataFrame({"sample": cohort.samples.index})
    table["library_size"] = measured.totals if linear else np.nan
    table["genes_detected"] = (measured.values > 0).sum(axis=0) if linear else np.nan
    table[list(PERCENTILES)] = np.nanpercentile(logs, list(PERCENTILES.values()), axis=0).T

    progress(0.4, "Finding principal components")
    scores, shares = scores_and_shares(complete[rows], COMPONENTS, settings.seed)
    shuffled = np.random.default_rng(settings.seed).permuted(complete[rows], axis=1)

    progress(0.7, "Correlating samples")
    unit = unit_rows(complete.T)
    correlation = np.clip(unit @ unit.T, -1, 1)
    others = ~np.eye(cohort.n_samples, dtype=bool)
    table["median_r"] = np.median(correlation[others].reshape(cohort.n_samples, -1), axis=1)
    shown = evenly_spaced(cohort.n_samples, MOST_CORRELATED_SAMPLES)
    shown = shown[cluster_order(correlation[np.ix_(shown, shown)])]
    return OverviewResult(
        settings=settings,
        units=measured.units,
        samples=table.join(sex_markers(cohort.genes, logs, measured.units)),
        scores=pd.DataFrame(scores, columns=[f"PC{i + 1}" for i in range(len(shares))]),
        variance_shares=shares,
        shuffled_shares=scores_and_shares(shuffled, len(shares), settings.seed)[1],
        variable_genes=usable[rows],
        correlation=correlation[np.ix_(shown, shown)],
        correlation_samples=shown,
        flaws=flawed_samples(measured),
        atlas=atlas_correlations(measured),
        preprocessing=described(cohort),
    )


OVERVIEW = Method(
    name="overview",
    title="QC and PCA",
    version=3,
    settings=ComponentSettings,
    result=OverviewResult,
    fit=fit,
    if_corrected="use",
    follow_ups=(CORRECTION,),
    check=lambda cohort: cohort.require("QC and PCA", 3, FEWEST_GENES),
    seconds=lambda cohort, settings: 1 + cohort.values.size / 6e6,
)


def doubtful_samples(
    table: pd.DataFrame, known: list[tuple[int, str]], units: Units, samples: pd.DataFrame
) -> dict[int, str]:
    """Position -> why. None is excluded for the user: an odd sample may be the interesting one."""
    reasons = list(known)
    if units is Units.COUNTS:
        share = table["library_size"] / table["library_size"].median()
        reasons += [
            (i, f"its library is {x:.0%} of the median")
            for i, x in share[share.between(0, SHALLOW_SHARE, "neither")].items()
        ]
    distance = 1 - table["median_r"]
    usual = distance.median()
    far = distance > max(usual + FAR_IN_SDS * 1.4826 * np.median(abs(distance - usual)), FAR_IN_TIMES * usual)
    reasons += [
        (i, f"it is unlike the others (median r {r:.2f}, vs {1 - usual:.2f})")
        for i, r in table["median_r"][far].items()
    ]
    checked = sex.sex_check(table, samples)
    for row in checked[checked["finding"].isin(sex.SUSPECT)].itertuples():
        marker = "XIST" if row.recorded == "male" else "Y genes"
        contradiction = f"it is recorded as {row.recorded} but expresses {marker}"
        mixed = row.finding == sex.MIXED
        reasons.append((row.Index, "it expresses both XIST and Y genes" if mixed else contradiction))
    by_sample = groupby(sorted(reasons, key=itemgetter(0)), itemgetter(0))
    return {i: "; ".join(why for _, why in own) for i, own in by_sample}
