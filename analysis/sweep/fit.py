"""Fitting the grid, and gathering it into a result with few models in memory at a time."""

import tempfile
from collections.abc import Iterator
from functools import partial
from itertools import combinations
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from exprism.analysis.core import Array, Cohort
from exprism.analysis.core.checkpoints import Checkpoints
from exprism.analysis.errors import Refusal
from exprism.analysis.method import Progress, silent
from exprism.analysis.preprocess.describing import described
from exprism.analysis.sweep.design import SAMPLES_PER_FEATURE, plan
from exprism.analysis.sweep.model import Model, Models
from exprism.analysis.sweep.recurring import Recurring, coherence, distinct_recurring
from exprism.analysis.sweep.result import SweepResult
from exprism.analysis.sweep.settings import (
    ALGORITHMS,
    NETWORKS,
    PERMUTED,
    REAL,
    ModelSettings,
    Spec,
    SweepSettings,
    grid,
)
from exprism.analysis.sweep.stability import Comparison
from exprism.analysis.sweep.top_genes import top_size, top_weights

TOP_GENES = 15
_FITTING_SHARE = 0.92


def fit(
    cohort: Cohort,
    settings: SweepSettings,
    progress: Progress = silent,
    checkpoints: Checkpoints | None = None,
) -> SweepResult:
    """Models that have a checkpoint are not fitted again."""
    if checkpoints is None:
        with tempfile.TemporaryDirectory() as folder:
            return fit(cohort, settings, progress, Checkpoints(Path(folder)))
    models, specs = fit_models(cohort, settings, checkpoints, progress)
    progress(_FITTING_SHARE, "Comparing the models")
    order = list(ALGORITHMS)
    specs.sort(key=lambda spec: (spec.data != REAL, order.index(spec.algorithm), spec.k, spec.seed))
    return _gather(models, specs, checkpoints.folder)


def fit_models(
    cohort: Cohort, settings: SweepSettings, checkpoints: Checkpoints, progress: Progress = silent
) -> tuple[Models, list[Spec]]:
    """Any number of processes can run this at once: each fits what no other has taken."""
    progress(0, "Choosing genes and held-out samples")
    models = Models(cohort, settings, plan(cohort, settings), checkpoints)
    specs = grid(settings.preset, min(models.design.largest_k, len(models.training(REAL).axes)))
    if not specs:
        raise Refusal("The samples are too alike to compress: they differ in only one way.")
    costs = np.array([_cost(spec, settings, cohort.n_samples) for spec in specs])
    for position, spec in enumerate(specs):
        step = f"Model {position + 1:,} of {len(specs):,}: {spec.title}, {spec.data} data"
        progress(_FITTING_SHARE * costs[:position].sum() / costs.sum(), step)
        checkpoints.offer(spec.name, partial(models.fit, spec))
    return models, specs


def seconds(cohort: Cohort, settings: SweepSettings) -> float:
    specs = grid(settings.preset, int(0.9 * cohort.n_samples) // SAMPLES_PER_FEATURE)
    return 8 + sum(_cost(spec, settings, cohort.n_samples) for spec in specs) / _FITTING_SHARE


def _cost(spec: Spec, settings: SweepSettings, samples: int) -> float:
    """Seconds, roughly."""
    size = samples * settings.genes / 4.4e6
    if spec.algorithm in NETWORKS and settings.networks == "published":
        return size * (8 + spec.k / 5)
    fixed, per_k = {"pca": (0, 0), "ica": (0, 0.004), "nmf": (0, 0.011)}.get(spec.algorithm, (0.06, 0.003))
    return fixed + per_k * spec.k + size * (0.06 + spec.k / 1500)


def _gather(models: Models, specs: list[Spec], scratch: Path) -> SweepResult:
    table = pd.DataFrame([models.get(spec).row() for spec in specs])
    real = table[table["data"] == REAL]
    counts = (real["k"] - real["dead"]).to_numpy()
    sizes = sorted(set(real["k"]))
    samples = models.cohort.n_samples
    starts = dict(zip(specs, np.cumsum([0, *counts]), strict=False))
    with tempfile.TemporaryFile(dir=scratch) as file:
        scores = np.memmap(file, np.float32, "w+", shape=(counts.sum(), samples))
    top_genes = np.zeros((counts.sum(), TOP_GENES), np.uint16)
    heaviest = np.zeros(top_genes.shape, np.float16)
    correlations = np.zeros((len(ALGORITHMS), len(sizes), samples), np.float32)
    seeds = real.groupby(["algorithm", "k"]).size()
    for spec, count in zip(specs, counts, strict=False):
        model, rows = models.get(spec), slice(starts[spec], starts[spec] + count)
        scores[rows], (top_genes[rows], heaviest[rows]) = model.scores, _top(model.weights)
        place = list(ALGORITHMS).index(spec.algorithm), sizes.index(spec.k)
        correlations[place] += model.correlations / seeds[spec.algorithm, spec.k]

    recurs = np.zeros(counts.sum(), np.int8)
    stability = _stability(models, specs, {spec: recurs[start:] for spec, start in starts.items()})
    units = np.concatenate([np.arange(1, count + 1, dtype=np.int16) for count in counts])
    return SweepResult(
        settings=models.settings,
        design=models.design,
        models=table,
        features=pd.DataFrame({"model": np.repeat(real.index, counts), "unit": units, "recurs": recurs}),
        stored_scores=np.asarray(scores),
        score_steps=np.ones(len(scores), np.float32),
        top_genes=top_genes,
        top_weights=heaviest,
        correlations=correlations,
        stability=stability,
        strong_components=_strong_components(models),
        recurring=_recurring(models, specs),
        preprocessing=described(models.cohort.select(np.flatnonzero(models.design.training))),
    )


def _top(weights: Array) -> tuple[Array, Array]:
    values = weights.astype(np.float32)
    smallness = -np.abs(values)
    rows = np.argpartition(smallness, TOP_GENES, axis=1)[:, :TOP_GENES]
    rows = np.take_along_axis(rows, np.take_along_axis(smallness, rows, 1).argsort(axis=1), 1)
    return rows, np.take_along_axis(values, rows, 1) / np.sqrt(np.square(values).mean(axis=1, keepdims=True))


def _recurring(models: Models, specs: list[Spec]) -> Recurring:
    signs = {spec: top_weights(models.get(spec).weights).sign().astype(np.int8) for spec in specs}
    real, permuted = (
        sparse.vstack([own for spec, own in signs.items() if spec.data == data], format="csr")
        for data in (REAL, PERMUTED)
    )
    rows = [(spec, unit) for spec in specs if spec.data == REAL for unit in range(signs[spec].shape[0])]
    features = pd.DataFrame(
        [(spec.name, spec.algorithm, spec.k) for spec, _ in rows], columns=["model", "algorithm", "k"]
    )
    features["mean_r"] = coherence(real, models.training(REAL).values)
    permuted_r = float(coherence(permuted, models.training(PERMUTED).values).max())
    table = distinct_recurring(features, real, top_size(real.shape[1]), permuted_r)
    weights = np.zeros((len(table), real.shape[1]), np.float16)
    for position, (spec, unit) in enumerate(rows[feature] for feature in table["feature"]):
        weights[position] = models.get(spec).weights[unit]
    return Recurring(table, weights, permuted_r)


def _stability(models: Models, specs: list[Spec], recurs: dict[Spec, Array]) -> pd.DataFrame:
    """Means over pairs of seeds. It also counts, in `recurs`, the other seeds that find each real feature."""
    pairs: list[dict[str, Any]] = []
    for group in _groups(specs):
        comparison = Comparison([models.get(spec).weights for spec in group])
        for (i, a), (j, b) in combinations(enumerate(group), 2):
            share = np.nan
            if (a.algorithm, a.k) == (b.algorithm, b.k):
                ours, theirs = comparison.recurring(i, j)
                share = 2 * len(ours) / max(2 * a.k - models.get(a).dead - models.get(b).dead, 1)
                if a.data == REAL:
                    recurs[a][ours] += 1
                    recurs[b][theirs] += 1
            sides = {"algorithm": a.algorithm, "k": a.k, "other_algorithm": b.algorithm, "other_k": b.k}
            pairs.append({"data": a.data, **sides, "svcca": comparison.svcca(i, j), "recurrence": share})
    grouped = pd.DataFrame(pairs).groupby(["data", *sides], sort=False)
    return grouped.mean().assign(pairs=grouped.size()).reset_index()


def _groups(specs: list[Spec]) -> Iterator[list[Spec]]:
    """All real models of a size; each algorithm's first seed across sizes; the seeds of permuted models."""
    sizes = sorted({spec.k for spec in specs})
    for k in sizes:
        yield [spec for spec in specs if (spec.k, spec.data) == (k, REAL)]
    for name in ALGORITHMS:
        yield [Spec(name, k) for k in sizes]
        for k in sizes:
            seeds = [spec for spec in specs if (spec.algorithm, spec.k, spec.data) == (name, k, PERMUTED)]
            if len(seeds) > 1:
                yield seeds


def _strong_components(models: Models) -> int:
    """Parallel analysis (Horn 1965), with a margin for having only one permutation."""
    real, permuted = (models.training(data).variances for data in (REAL, PERMUTED))
    above = real[: len(permuted)] > 1.05 * permuted[: len(real)]
    return int(np.append(above, False).argmin())


def refit(
    sweep: SweepResult,
    cohort: Cohort,
    settings: ModelSettings,
    progress: Progress = silent,
    checkpoints: Checkpoints | None = None,
) -> Model:
    progress(0.1, f"Fitting {settings.spec.title} again")
    return sweep.model_behind(Models(cohort, sweep.settings, sweep.design, checkpoints), settings.spec)
