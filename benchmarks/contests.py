"""Each method and its peer, given the same input. Libraries are imported by the side that uses them."""

import sys
import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import differential
import numpy as np
import pandas as pd
import ranking_forest
import som_training
from common import load, timed
from outliers_common import auprc, expressed, fitted, svd_scores
from ranking_common import TUMOUR, training_set
from supersets_training import dense_twin

from exprism.analysis import sweep
from exprism.analysis.core import Array, Cohort
from exprism.analysis.differential import two_group_test
from exprism.analysis.outliers import planting
from exprism.analysis.preprocess.expression import log_expression
from exprism.analysis.preprocess.normalisation import size_factors
from exprism.analysis.ranking import RankingSettings
from exprism.analysis.ranking.forest import grow_forest
from exprism.analysis.ranking.scores import Training
from exprism.analysis.som.baseline import Baseline, choose_genes
from exprism.analysis.som.training import map_errors
from exprism.analysis.supersets import SupersetSettings
from exprism.analysis.supersets.autoencoder.wiring import Wiring, wire
from exprism.analysis.survival import OutcomeSettings, Patients, select_patients
from exprism.analysis.survival.estimates import concordance
from exprism.analysis.survival.expression import gene_flags, standardised
from exprism.analysis.survival.held_out import PENALTY, CoxCrossValidation
from exprism.analysis.sweep.design import plan
from exprism.analysis.sweep.model import Models
from exprism.analysis.sweep.settings import NETWORKS, SIZES

SOM_GENES = 5000
"""At 20,000 the fastest peer alone would take over six minutes."""
LATENT_SIZE, SUPERSET_STEPS, COX_MODELS, OUTLIER_SAMPLES = 50, 20, 100, 128
Side = Callable[[], tuple[Any, float]]
"""Gives an answer and its CPU seconds. It is pickled to a process of its own."""


@dataclass(frozen=True)
class Contest:
    title: str
    ours: Side
    peers: dict[str, Side]
    """By package, the fastest first. `R:` marks those of R."""
    quality: Callable[[Any, Any], dict[str, float]]
    """From our answer and the peer's: ratios of ours to theirs."""


def contests() -> Iterator[Contest]:
    """On tcga_lusc, or without DATA_DIR on the shipped examples."""
    tumours, counts = ("tcga_lusc", "tcga_lusc") if sys.argv[1:] else ("colon", "geuvadis")
    contrast = TUMOUR if sys.argv[1:] else RankingSettings(by="sex", case="male", control="female")
    yield _som(load(tumours))
    yield from _sweep(load(tumours))
    yield _supersets(load(tumours))
    yield from _two_groups(training_set(counts, contrast))
    yield _cox(load(tumours))
    yield from _outliers(load(counts))


def _som(cohort: Cohort) -> Contest:
    values = Baseline.fit(cohort, choose_genes(cohort, SOM_GENES).rows)[1]
    start = som_training.principal_plane(values)

    def quality(*maps: Array) -> dict[str, float]:
        ours, theirs = np.array([map_errors(values, m.astype(np.float32), som_training.GRID) for m in maps])
        return dict(zip(("quantisation error", "topographic error"), ours / theirs, strict=True))

    peers = {
        "somoclu": som_training.somoclu,
        "minisom": som_training.minisom,
        "R:kohonen": som_training.kohonen,
    }
    sides = {name: partial(train, values, start) for name, train in peers.items()}
    return Contest(
        f"SOM, {len(values):,} × {cohort.n_samples}", partial(som_training.exprism, values), sides, quality
    )


def _sweep(cohort: Cohort) -> Iterator[Contest]:
    def quality(ours: float, theirs: float) -> dict[str, float]:
        return {"held-out error": ours / theirs}

    settings = sweep.SweepSettings()
    models = Models(cohort, settings, plan(cohort, settings), None)
    for name, title in sweep.ALGORITHMS.items():
        peer = {
            "torch" if name in NETWORKS else "sklearn": partial(_their_models, models, name, [LATENT_SIZE])
        }
        yield Contest(f"{title}, k = {LATENT_SIZE}", partial(_our_model, models, name), peer, quality)
    sizes = [k for k in SIZES["preview"] if k <= models.design.largest_k]
    peer = {"sklearn": partial(_their_models, models, "nmf", sizes)}
    yield Contest("All of `preview`, against NMF alone", partial(_our_preview, cohort), peer, quality)


def _load_libraries(algorithm: str) -> None:
    """Before the clock starts. An optimiser imports much more of torch."""
    warnings.simplefilter("ignore")
    if algorithm in NETWORKS:
        import torch

        torch.optim.Adam([torch.zeros(1)])
    elif algorithm == "ica":
        import sklearn.decomposition  # noqa: F401


def _our_model(models: Models, algorithm: str) -> tuple[float, float]:
    """With the principal components that a sweep shares among its models."""
    _load_libraries(algorithm)
    assert models.values.size
    return timed(lambda: models.fit(sweep.Spec(algorithm, LATENT_SIZE)).mse)


def _our_preview(cohort: Cohort) -> tuple[float, float]:
    for algorithm in sweep.ALGORITHMS:
        _load_libraries(algorithm)
    result, seconds = timed(lambda: sweep.fit(cohort, sweep.SweepSettings()))
    return result.models.query("algorithm == 'nmf' and data == 'real'")["mse"].mean(), seconds


def _their_models(models: Models, algorithm: str, sizes: list[int]) -> tuple[float, float]:
    from sweep_peers import baseline

    _load_libraries(algorithm)
    seconds, errors = np.transpose([baseline(models, algorithm, k) for k in sizes])
    return errors.mean(), seconds.sum()


def _supersets(cohort: Cohort) -> Contest:
    wiring, rows = wire(cohort, SupersetSettings())
    inputs = log_expression(cohort, rows)
    inputs -= inputs.mean(axis=1, keepdims=True)
    side = partial(_superset_steps, wiring, inputs / inputs.std())
    return Contest(
        f"Supersets, {SUPERSET_STEPS} steps",
        partial(side, dense=False),
        {"torch": partial(side, dense=True)},
        lambda ours, theirs: {"loss": ours / theirs},
    )


def _superset_steps(wiring: Wiring, inputs: Array, dense: bool) -> tuple[float, float]:
    import torch

    from exprism.analysis.supersets.autoencoder.network import Autoencoder
    from exprism.analysis.supersets.autoencoder.training import BATCH, optimiser_for, step

    torch.manual_seed(0)
    network, batch = (
        Autoencoder(wiring, SupersetSettings().supersets, inputs),
        torch.tensor(inputs[:, :BATCH].copy()),
    )
    advance = (
        dense_twin(network, wiring, batch)[0]
        if dense
        else partial(step, network, optimiser_for(network), batch)
    )
    advance()
    return timed(lambda: [advance() for _ in range(SUPERSET_STEPS)][-1])


def _two_groups(training: Training) -> Iterator[Contest]:
    def tests(ours: pd.DataFrame, theirs: pd.DataFrame) -> dict[str, float]:
        tops = ours["statistic"].abs().nlargest(100).index, theirs["stat"].abs().nlargest(100).index
        hits = (ours["fdr"] < 0.05).sum() / (theirs["padj"] < 0.05).sum()
        return {"genes under 5% FDR": hits, "top 100 shared": len(np.intersect1d(*tops)) / 100}

    size = "{:,} × {}".format(*training.values.shape)
    yield Contest(
        f"Forest, {ranking_forest.TREES:,} trees, {size}",
        partial(_our_forest, training),
        {"R:ranger": partial(_ranger, training)},
        lambda ours, theirs: {"out-of-bag accuracy": (1 - ours) / (1 - theirs)},
    )
    cohort, is_case = training.cohort, training.is_case
    grouped = replace(cohort, samples=cohort.samples.assign(group=np.where(is_case, "b", "a")))
    ours = partial(timed, partial(two_group_test, cohort, is_case, ~is_case))
    yield Contest(f"Two-group test, {size}", ours, {"R:DESeq2": partial(differential.in_r, grouped)}, tests)


def _our_forest(training: Training) -> tuple[float, float]:
    # ranger draws samples, not patients, so this forest does too.
    grow = partial(grow_forest, training.values, training.is_case, np.arange(len(training.is_case)))
    grow(100, 0)
    return ranking_forest.error_of(training, 0), timed(lambda: grow(ranking_forest.TREES, 0), 3)[1]


def _ranger(training: Training) -> tuple[float, float]:
    seconds, errors, _ = ranking_forest.ranger(training, 3)
    return errors.mean(), np.median(seconds)


def _cox(cohort: Cohort) -> Contest:
    patients, rng = select_patients(cohort.samples, OutcomeSettings()), np.random.default_rng(0)
    rows = np.flatnonzero(gene_flags(cohort, patients)[1])
    xs = [standardised(cohort, patients, rng.choice(rows, 20, replace=False)) for _ in range(COX_MODELS)]

    def fit(coefficients: list[Array]) -> float:
        return np.mean([concordance(b @ x, patients) for b, x in zip(coefficients, xs, strict=True)])

    return Contest(
        f"{COX_MODELS} Cox models, 20 × {patients.n}",
        partial(_our_cox, patients, xs),
        {"lifelines": partial(_lifelines, patients, xs)},
        lambda ours, theirs: {"concordance": fit(ours) / fit(theirs)},
    )


def _our_cox(patients: Patients, xs: list[Array]) -> tuple[list[Array], float]:
    trial = CoxCrossValidation(patients, np.random.default_rng(0))
    return timed(lambda: [trial.coefficients(x, [len(x)])[0] for x in xs], 5)


def _lifelines(patients: Patients, xs: list[Array]) -> tuple[list[Array], float]:
    from lifelines import CoxPHFitter

    tables = [
        pd.DataFrame(x.T).rename(columns=str).assign(time=patients.time, event=patients.event) for x in xs
    ]
    model = partial(CoxPHFitter, penalizer=PENALTY / patients.n)
    return timed(lambda: [model().fit(table, "time", "event").params_.to_numpy() for table in tables])


def _outliers(cohort: Cohort) -> Iterator[Contest]:
    counts, rng = expressed(cohort.values[:, :OUTLIER_SAMPLES]), np.random.default_rng(0)
    at, planted = planting.chosen_cells(counts.shape, rng), np.zeros(counts.shape, bool)
    counts[at], planted[at] = planting.shifted(counts, size_factors(counts), at, 3.0, rng), True
    for method, title in (("ridge", "Ridge"), ("abeille", "ABEILLE")):
        yield Contest(
            "{} outliers, {:,} × {}".format(title, *counts.shape),
            partial(_our_outliers, counts, method),
            {"numpy": partial(timed, partial(svd_scores, counts), 3)},
            lambda ours, theirs: {
                "AUPRC": auprc([(counts, planted)], [ours]) / auprc([(counts, planted)], [theirs])
            },
        )


def _our_outliers(counts: Array, method: str) -> tuple[Array, float]:
    if method == "abeille":
        _load_libraries("vae")
        _load_libraries("ica")
    return timed(lambda: fitted(counts, method=method).cells.statistic, 3 if method == "ridge" else 1)
