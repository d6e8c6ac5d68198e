"""Scoring every feature of a sweep against a collection of gene sets."""

from collections.abc import Callable

import numpy as np
import pandas as pd
from scipy import special

from exprism.analysis.core import Array, Cohort
from exprism.analysis.core.checkpoints import Checkpoints
from exprism.analysis.genes.sets import Collection, collection
from exprism.analysis.method import Progress, silent
from exprism.analysis.sweep.coverage import Coverage, CoverageSettings, coverage_table
from exprism.analysis.sweep.model import Models, high_weights
from exprism.analysis.sweep.projection import Network
from exprism.analysis.sweep.result import SweepResult
from exprism.analysis.sweep.settings import REAL
from exprism.analysis.util.compiling import tells_of_compiling

PUBLISHED_REWIRINGS = 10
Scorer = Callable[[Array, str], Array]
"""From the weights of an algorithm, features x genes, to the z of sets x features."""


@tells_of_compiling
def label(
    sweep: SweepResult,
    cohort: Cohort,
    settings: CoverageSettings,
    progress: Progress = silent,
    checkpoints: Checkpoints | None = None,
    collections: Callable[[str], Collection] = collection,
) -> Coverage:
    progress(0, "Joining the sets to the genes")
    network = Network.of(collections(settings.sets), sweep.design)
    published = settings.null == "published"
    score = by_rewiring(network, PUBLISHED_REWIRINGS, settings.seed) if published else closed_form(network)
    models, real = Models(cohort, sweep.settings, sweep.design, checkpoints), sweep.models["data"] == REAL
    set_z = np.zeros((real.sum(), len(network.names)), np.float16)
    set_units, parts = np.zeros(set_z.shape, np.uint8), []
    for position, spec in enumerate(sweep.specs):
        progress(position / len(sweep.specs), f"Labelling {spec.title}, {spec.data} data")
        if not len(weights := sweep.model_behind(models, spec).weights):
            continue
        z = score(weights, spec.algorithm)
        part = {"model": position, "unit": np.arange(1, len(weights) + 1), **extremes(z)}
        if spec.data == REAL:
            units = np.abs(z).argmax(axis=1)
            set_z[position], set_units[position] = z[np.arange(len(z)), units], units + 1
            part |= most_over_represented(network, weights)
        parts.append(pd.DataFrame(part))
    specs = sweep.models[["algorithm", "k", "seed", "data"]]
    features = pd.concat(parts, ignore_index=True).join(specs, on="model")
    kept = features[features["data"] == REAL].drop(columns=["model", "data"])
    return Coverage(
        settings=settings,
        sets=pd.DataFrame({"set": network.names, "size": network.sizes}),
        models=specs[real].drop(columns="data"),
        features=kept.astype({"enriched": int, "enriched_side": np.int8, "enriched_log_p": np.float32}),
        set_z=set_z,
        set_units=set_units,
        curves=coverage_table(features, len(network.names), published),
        one_bar=True,
    )


def closed_form(network: Network) -> Scorer:
    from exprism.analysis.sweep.kernels import normal_scores

    return lambda weights, algorithm: network.ranked_z(normal_scores(weights, network.genes), algorithm)


def by_rewiring(network: Network, rewirings: int, seed: int) -> Scorer:
    """As Way et al. (2020): the weights as they are, against the mean and SD of rewired networks."""
    from exprism.analysis.sweep.kernels import rewired

    rng = np.random.default_rng(seed)
    nulls = [rewired(network.edges, rng) for _ in range(rewirings)]

    def score(weights: Array, algorithm: str) -> Array:
        values = np.ascontiguousarray(weights[:, network.genes].T, np.float32)
        null = np.array([edges @ values for edges in nulls])
        excess, spread = network.edges @ values - null.mean(axis=0), null.std(axis=0, ddof=1)
        z = np.divide(excess, spread, out=np.zeros_like(excess), where=spread > 1e-3 * values.std(axis=0))
        return np.asarray(z[: len(network.names)])

    return score


def extremes(z: Array) -> dict[str, Array]:
    """Each feature's highest and lowest set."""
    high, low, columns = z.argmax(axis=0), z.argmin(axis=0), np.arange(z.shape[1])
    highest, lowest = z[high, columns].round(2), z[low, columns].round(2)
    return {"high": high, "high_z": highest, "low": low, "low_z": lowest}


def most_over_represented(network: Network, weights: Array) -> dict[str, Array]:
    """Per feature, the set most over-represented among its high-weight genes of one sign, with Fisher's p."""
    sides, background = high_weights(weights), network.background
    hits, total = background.lists(np.vstack([sides > 0, sides < 0])), background.size
    overlaps = (hits @ background.membership.T).tocoo()
    overlap = overlaps.data.astype(int)
    size = network.sizes[overlaps.col]
    drawn = np.diff(hits.indptr)[overlaps.row]
    log_factorial = special.gammaln(np.arange(total + 1) + 1)

    def log_choose(n: Array | int, k: Array) -> Array:
        return np.asarray(log_factorial[n] - log_factorial[k] - log_factorial[n - k])

    # A far tail is nearly all its first term, so that term finds the set and only one tail is summed.
    log_ways = log_choose(size, overlap) + log_choose(total - size, drawn - overlap)
    first_term = log_ways - log_choose(total, drawn)
    excess = np.flatnonzero(overlap * total > size * drawn)
    best = pd.Series(first_term[excess], excess).groupby(overlaps.row[excess] % len(weights)).idxmin()
    found, at = best.index.to_numpy(int), best.to_numpy(int)
    sets, signs, log_p = np.full(len(weights), -1), np.zeros(len(weights), int), np.zeros(len(weights))
    sets[found], signs[found] = overlaps.col[at], np.where(overlaps.row[at] < len(weights), 1, -1)
    log_p[found] = np.log10(np.maximum(background.tails(overlap[at], size[at], drawn[at]), 1e-300))
    return {"enriched": sets, "enriched_side": signs, "enriched_log_p": log_p.round(2)}
