"""Training a map on a cohort."""

import numpy as np
import pandas as pd

from exprism.analysis.core import Array, Cohort
from exprism.analysis.errors import Refusal
from exprism.analysis.method import Progress, silent
from exprism.analysis.preprocess.describing import correcting, filtering
from exprism.analysis.preprocess.gene_filter import usable_rows
from exprism.analysis.som.baseline import Baseline, choose_genes
from exprism.analysis.som.lattice import neighbourhood_means, sum_by
from exprism.analysis.som.portraits import paired_correlations
from exprism.analysis.som.result import SomResult
from exprism.analysis.som.settings import FEWEST_GENES, FEWEST_SAMPLES, SomSettings
from exprism.analysis.som.spots import find_spots
from exprism.analysis.som.training import map_errors, train
from exprism.analysis.som.variation import Variation


def check(cohort: Cohort) -> None:
    if cohort.n_samples < FEWEST_SAMPLES:
        raise Refusal(
            f"A map needs at least {FEWEST_SAMPLES} samples, and this cohort has {cohort.n_samples}. For "
            "portraits of fewer, project them onto the map of a larger cohort."
        )
    if (usable := len(usable_rows(cohort))) < FEWEST_GENES:
        raise Refusal(
            f"A map needs at least {FEWEST_GENES} genes that are expressed, vary and have a value in most "
            f"samples. This cohort has {usable:,}. {filtering(cohort)}".rstrip()
        )


def fit(cohort: Cohort, settings: SomSettings, progress: Progress = silent) -> SomResult:
    """Clusters the centred genes x samples on a grid of metagenes, as oposSOM (Löffler-Wirth et al. 2015)."""
    check(cohort)
    grid, seed = settings.grid, settings.seed
    progress(0, "Normalising")
    rows, left_out = choose_genes(cohort, settings.max_genes)
    baseline, centred = Baseline.fit(cohort, rows)
    if np.ptp(centred, axis=1).max() < 1e-5:
        raise Refusal("The samples are all the same once normalised, so there is nothing to map.")

    nodes = train(centred, grid, settings.sigma, seed, lambda done, step: progress(0.2 + 0.4 * done, step))
    sums, population = sum_by(nodes, centred, grid * grid), np.bincount(nodes, minlength=grid * grid)
    metagenes = neighbourhood_means(sums, population, grid, settings.sigma)

    progress(0.6, "Measuring the map's errors")
    quantisation_error, topographic_error = map_errors(centred, metagenes, grid)
    genes = cohort.genes.iloc[rows].reset_index(drop=True).join(_gene_fits(centred, metagenes, nodes))
    progress(0.75, "Finding spots")
    spot_labels = pd.DataFrame(find_spots(metagenes, population, grid, seed))
    progress(0.85, "Calibrating the check of new samples")
    return SomResult(
        sums=sums,
        population=population,
        settings=settings,
        units=cohort.units,
        samples=tuple(cohort.samples.index),
        genes=genes,
        left_out=left_out,
        quantisation_error=quantisation_error,
        topographic_error=topographic_error,
        spot_labels=spot_labels,
        baseline=baseline,
        variation=Variation.fit(centred, seed),
        preprocessing=f"{correcting(cohort)} {filtering(cohort)}".strip(),
    )


def _gene_fits(centred: Array, metagenes: Array, nodes: Array) -> pd.DataFrame:
    r, deviation = np.empty((2, len(nodes)), np.float32)
    for start in range(0, len(nodes), 256):
        rows = slice(start, start + 256)
        own = metagenes[nodes[rows]]
        r[rows] = paired_correlations(centred[rows], own)
        deviation[rows] = np.sqrt(np.mean((centred[rows] - own) ** 2, axis=1))
    return pd.DataFrame({"node": nodes, "r": r, "deviation": deviation})


def seconds(cohort: Cohort, settings: SomSettings) -> float:
    genes, nodes = min(cohort.n_genes, settings.max_genes), settings.grid**2
    return 2 + genes * nodes * (cohort.n_samples + 300) * 5e-11 + cohort.values.size * 2.5e-7
