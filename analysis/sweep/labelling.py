"""Scoring every feature of a sweep against a collection of gene sets."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy import special

from exprism.analysis.core import Array, Cohort
from exprism.analysis.core.checkpoints import Checkpoints
from exprism.analysis.genes.identifiers import labels
from exprism.analysis.genes.sets import Collection, collection
from exprism.analysis.method import Progress, silent
from exprism.analysis.sweep.coverage import Coverage, CoverageSettings, captures, coverage_table
from exprism.analysis.sweep.model import Models, high_weights
from exprism.analysis.sweep.projection import Network
from exprism.analysis.sweep.result import SweepResult
from exprism.analysis.sweep.rotations import critical_share, rotated
from exprism.analysis.sweep.set_scores import leading_members, set_score
from exprism.analysis.sweep.settings import REAL, ROTATED
from exprism.analysis.sweep.top_genes import TopGenes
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
    """Each real model is labelled beside its control: as many rotated principal components of its size."""
    progress(0, "Joining the sets to the genes")
    network = Network.of(collections(settings.sets), sweep.design)
    models, real = Models(cohort, sweep.settings, sweep.design, checkpoints), sweep.models["data"] == REAL
    rng, training = np.random.default_rng(settings.seed), models.training(REAL)
    scorers, shares = _scorers(settings, network, models, sweep.sizes, rng)
    set_z = np.zeros((real.sum(), len(network.names)), np.float16)
    set_units, parts, controls = np.zeros(set_z.shape, np.uint8), [], []
    for position, spec in enumerate(sweep.specs):
        progress(position / len(sweep.specs), f"Labelling {spec.title}, {spec.data} data")
        if not len(weights := sweep.model_behind(models, spec).weights):
            continue
        z, own = scorers[spec.k](weights, spec.algorithm), {"unit": np.arange(1, len(weights) + 1)}
        part = own | extremes(z)
        if spec.data == REAL:
            units = np.abs(z).argmax(axis=1)
            set_z[position], set_units[position] = z[np.arange(len(z)), units], (units + 1) * z.any(axis=1)
            top = TopGenes.of(weights, network.background)
            part |= {
                "high_overlap": top.overlap(part["high"], 1),
                "low_overlap": top.overlap(part["low"], -1),
            }
            part |= most_over_represented(network, weights)
            control = rotated(training.axes[: spec.k], rng)[: len(weights)]
            controls.append(
                pd.DataFrame(own | extremes(scorers[spec.k](control, "pca"))).assign(model=position)
            )
        parts.append(pd.DataFrame(part).assign(model=position))
    specs = sweep.models[["algorithm", "k", "seed", "data"]]
    features = pd.concat(parts, ignore_index=True).join(specs, on="model")
    rotations = pd.concat(controls).join(specs.assign(data=ROTATED), on="model")
    kept = features[features["data"] == REAL].drop(columns=["model", "data"])
    small = dict.fromkeys(["enriched_side", "high_overlap", "low_overlap"], np.int8)
    published = settings.null == "published"
    coverage = Coverage(
        settings=settings,
        sets=pd.DataFrame({"set": network.names, "size": network.sizes}),
        models=specs[real].drop(columns="data"),
        features=kept.astype({"enriched": int, "enriched_log_p": np.float32, **small}),
        set_z=set_z,
        set_units=set_units,
        curves=coverage_table(pd.concat([features, rotations]), network.names, published),
        one_bar=True,
        critical_shares=shares,
    )
    by_rotations = network.names[captures(rotations, len(network.names), published)["set"]]
    genes, scores = _leading_genes(coverage.captured, sweep, models, network)
    about = pd.DataFrame({"genes": genes, "by_rotations": coverage.captured["set"].isin(by_rotations)})
    return replace(coverage, about_captured=about, set_scores=scores)


def _scorers(
    settings: CoverageSettings, network: Network, models: Models, sizes: list[int], rng: np.random.Generator
) -> tuple[dict[int, Scorer], dict[int, float]]:
    """By size, and the `critical_share` of each where the test has one."""
    if settings.null == "published":
        return dict.fromkeys(sizes, by_rewiring(network, PUBLISHED_REWIRINGS, settings.seed)), {}
    if settings.null == "closed_form":
        return dict.fromkeys(sizes, closed_form(network)), {}
    training = models.training(REAL)
    spreads = np.sqrt(training.variances)
    shares = {k: critical_share(training.axes[:k], spreads[:k], network.background, rng) for k in sizes}
    return {k: by_top_genes(network, share) for k, share in shares.items()}, shares


def _leading_genes(
    captured: pd.DataFrame, sweep: SweepResult, models: Models, network: Network
) -> tuple[list[str], Array]:
    """For each set, the genes by which its best feature captured it, and their score in each sample."""
    background, names = network.background, labels(sweep.design.genes).to_numpy()
    genes, scores = [""] * len(captured), np.zeros((len(captured), len(models.values)), np.float16)
    for _, own in captured.groupby(["algorithm", "k", "seed"]):
        weights = sweep.model_behind(models, sweep.spec_of(own["feature"].iat[0])).weights
        for row, name, unit, z in own[["set", "unit", "z"]].itertuples():
            members = background.membership[[background.names.get_loc(name)]].indices
            rows = leading_members(
                np.sign(z) * weights[unit - 1], np.isin(background.places, members).nonzero()[0]
            )
            genes[row], scores[row] = ", ".join(names[rows]), set_score(models.values[:, rows])
    return genes, scores


def by_top_genes(network: Network, share: float) -> Scorer:
    """Fisher's test of the top genes. A set whose top genes have no more than this `share` scores 0."""

    def score(weights: Array, algorithm: str) -> Array:
        sets = TopGenes.of(weights, network.background).sets()
        sets = sets[sets["share"] > share].sort_values("z", key=np.abs)
        sets = sets.drop_duplicates(["feature", "set"], keep="last")
        z = np.zeros((len(network.names), len(weights)), np.float32)
        z[sets["set"], sets["feature"]] = sets["z"]
        return z

    return score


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
