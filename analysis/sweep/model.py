"""A sweep's models: fitting or loading each, how well it reconstructs, and scoring samples with it."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit

from exprism.analysis.core import Array, Cohort, Stored
from exprism.analysis.core.checkpoints import Checkpoints
from exprism.analysis.method import Result
from exprism.analysis.stats.products import vecdot
from exprism.analysis.sweep.algorithms import linear, nmf
from exprism.analysis.sweep.algorithms.factors import Factors, Training
from exprism.analysis.sweep.algorithms.nmf import nonnegative_scores
from exprism.analysis.sweep.design import Design
from exprism.analysis.sweep.settings import NETWORKS, REAL, Spec, SweepSettings

DEAD = 1e-3
"""A unit whose effect on the genes is less than this share of its model's largest is dropped."""
HIGH_WEIGHT = 2.5
"""Standard deviations from a feature's mean weight, as in Way et al. (2020)."""
_EDGE = np.float32(1e-7)
_SAMPLES_AT_ONCE = 64
"""So that their reconstruction stays in the processor's cache."""


@dataclass(frozen=True, eq=False)
class Quality(Stored):
    """Of the held-out samples. It loads from a model's folder without the arrays."""

    spec: Spec
    r2: float
    """Against the training samples' gene means."""
    mse: float
    cross_entropy: float
    """Summed over genes, as in Way et al. (2020)."""
    sample_r: float
    dead: int

    def row(self) -> dict[str, Any]:
        names = ("r2", "mse", "cross_entropy", "sample_r", "dead")
        return self.spec._asdict() | {name: getattr(self, name) for name in names}


@dataclass(frozen=True, eq=False)
class Model(Quality, Result):
    weights: Array
    """Features x genes, in half precision."""
    encoder: Array
    """Empty where the weights serve, and for permuted data, on which nothing is scored."""
    offset: Array
    scores: Array
    """Features x samples of the cohort."""
    correlations: Array
    """Of each sample with its reconstruction."""

    def linear_map(self) -> Array:
        return np.asarray(self.encoder if self.encoder.size else self.weights, np.float32)

    def tables(self) -> dict[str, pd.DataFrame]:
        return {"weights": pd.DataFrame(self.weights.T).rename(columns=lambda unit: f"feature {unit + 1}")}

    def summary(self) -> dict[str, Any]:
        return self.row()

    def methods_paragraph(self) -> str:
        return f"{self.spec.title} was fitted again to recover its weights."


def encode(algorithm: str, linear_map: Array, offset: Array, values: Array, means: Array) -> Array:
    """Features x samples, from scaled samples x genes."""
    if algorithm == "nmf":
        return nonnegative_scores(linear_map, values)
    scores = linear_map @ values.T + (offset - linear_map @ means)[:, None]
    return np.maximum(scores, 0) if algorithm in NETWORKS else scores


def assess(spec: Spec, factors: Factors, training: Training, values: Array, design: Design) -> Model:
    """`values` are the cohort's real samples, whichever data the model was trained on."""
    real, held_out = spec.data == REAL, values[design.held_out]
    weights = factors.weights.astype(np.float16)
    encoder = factors.encoder.astype(np.float16) if spec.algorithm in NETWORKS else weights[:, :0]
    # From the rounded numbers, so that a stored model gives the stored scores.
    linear_map = (encoder if encoder.size else weights).astype(np.float32)
    scored = partial(encode, spec.algorithm, linear_map, factors.offset, means=training.means)
    scores = scored(values if real else held_out)
    seen = scores[:, design.training] if real else scored(training.values)
    unseen = scores[:, design.held_out] if real else scores

    effect = seen.std(axis=1) * np.linalg.norm(factors.decoder, axis=1)
    alive = effect > DEAD * effect.max()
    unseen = unseen.T @ factors.decoder + factors.bias
    if spec.algorithm in NETWORKS:
        expit(unseen, out=unseen)
    mse, clipped = np.square(unseen - held_out).mean(), np.clip(unseen, _EDGE, 1 - _EDGE)
    likelihood = held_out * np.log(clipped) + (1 - held_out) * np.log1p(-clipped)
    correlations = _rebuilt_correlations(spec, factors, scores, values) if real else np.zeros(0, np.float32)
    return Model(
        spec=spec,
        r2=float(1 - mse / np.square(held_out - training.means).mean()),
        mse=float(mse),
        cross_entropy=float(-likelihood.sum(axis=1).mean()),
        sample_r=float(_row_correlations(unseen, held_out).mean()),
        dead=int((~alive).sum()),
        weights=weights[alive],
        encoder=encoder[alive] if real else encoder[:0],
        offset=factors.offset[alive],
        scores=scores[alive] if real else np.zeros((0, len(values)), np.float32),
        correlations=correlations,
    )


def high_weights(weights: Array) -> Array:
    """Along the last axis: 1 for a gene far above the feature's mean weight, -1 far below, else 0."""
    away = weights.astype(np.float32)
    away -= away.mean(axis=-1, keepdims=True)
    limit = HIGH_WEIGHT * away.std(axis=-1, keepdims=True)
    return (away > limit).astype(np.int8) - (away < -limit)


def _rebuilt_correlations(spec: Spec, factors: Factors, scores: Array, values: Array) -> Array:
    found = np.empty(len(values), np.float32)
    for start in range(0, len(values), _SAMPLES_AT_ONCE):
        rows = slice(start, start + _SAMPLES_AT_ONCE)
        rebuilt = scores[:, rows].T @ factors.decoder
        rebuilt += factors.bias
        if spec.algorithm in NETWORKS:
            # The sigmoid but for its scale and offset, which change no correlation, and far faster.
            np.tanh(np.multiply(rebuilt, 0.5, out=rebuilt), out=rebuilt)
        found[rows] = _row_correlations(rebuilt, values[rows])
    return found


def _row_correlations(a: Array, b: Array) -> Array:
    a, b = a - a.mean(axis=1, keepdims=True), b - b.mean(axis=1, keepdims=True)
    return np.asarray(vecdot(a, b) / np.sqrt(np.maximum(vecdot(a, a) * vecdot(b, b), 1e-20)))


class Models:
    def __init__(
        self, cohort: Cohort, settings: SweepSettings, design: Design, checkpoints: Checkpoints | None
    ) -> None:
        self.cohort, self.settings, self.design, self.checkpoints = cohort, settings, design, checkpoints
        self._training: dict[str, Training] = {}

    @cached_property
    def values(self) -> Array:
        return self.design.scaled_cohort(self.cohort)

    def training(self, data: str) -> Training:
        if data not in self._training:
            values = self.values[self.design.training]
            if data != REAL:
                # Each gene on its own, which keeps its distribution and breaks every correlation.
                np.random.default_rng([self.settings.seed, 1]).permuted(values, axis=0, out=values)
            self._training[data] = Training.of(values, self.design.means, self.settings.seed)
        return self._training[data]

    def get(self, spec: Spec) -> Model:
        if not self.checkpoints:
            return self.fit(spec)
        return self.checkpoints.get(spec.name, Model, lambda: self.fit(spec))

    def fit(self, spec: Spec) -> Model:
        seed = int(np.random.SeedSequence([self.settings.seed, spec.seed, spec.k]).generate_state(1)[0])
        factors = self._algorithm(spec.algorithm)(self.training(spec.data), spec.k, seed)
        return assess(spec, factors, self.training(spec.data), self.values, self.design)

    def _algorithm(self, name: str) -> Callable[[Training, int, int], Factors]:
        if name not in NETWORKS:
            ica = linear.ica if self.settings.ica == "genes" else linear.ica_of_samples
            return {"pca": linear.pca, "ica": ica, "nmf": nmf.nmf}[name]
        from exprism.analysis.sweep.algorithms import networks, published

        module = published if self.settings.networks == "published" else networks
        return module.dae if name == "dae" else module.vae
