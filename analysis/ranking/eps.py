"""Extreme pseudo-samples: genes ranked by how they differ between decoded extremes of two groups."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from exprism.analysis.core import Array
from exprism.analysis.method import Progress, silent
from exprism.analysis.stats.pca import principal_components

NETWORKS = 80
COMPONENTS = 100
ENCODER, LATENT, DECODER = 128, 16, 64
STEPS, BATCH, RATE = 200, 128, 0.01
PSEUDO_SAMPLES = 200
"""For each group, in each network."""
SPREAD = 0.2
"""The variance of the codes that are drawn round an extreme sample."""
EXTREME_SHARE = 0.25


@dataclass(frozen=True)
class Eps:
    weight: Array
    """The size of each gene's standardised difference between the two clouds, averaged over networks."""
    error: Array
    """The standard error over networks."""
    halves: Array
    """2 x genes: the weights from each half of the networks, which are independent reruns."""
    distance: Array
    """Of each sample from the separator, averaged over networks. Cases lie on the positive side."""
    across: Array
    """Each sample's place on the main axis of what the separators leave."""
    extreme: Array
    """Marks the samples that networks most often took as extremes."""


@dataclass(frozen=True)
class _Networks:
    codes: Array
    """Networks x samples x latent."""
    decode: Callable[[Array], Array]
    """From codes to principal components, each with its own network."""


def extreme_pseudo_samples(
    logs: Array, is_case: Array, seed: int, networks: int = NETWORKS, progress: Progress = silent
) -> Eps:
    """From genes x samples with none missing (Wenric and Shemirani 2018).

    Each VAE's codes are split by logistic regression, and codes drawn round each side's extremes decoded.
    """
    progress(0, "Preparing the autoencoders")
    scaled = logs - logs.mean(axis=1, keepdims=True, dtype=np.float64)
    scaled = (scaled / np.maximum(np.ptp(scaled, axis=1, keepdims=True), 1e-12)).astype(np.float32)
    loadings, singular, axes = principal_components(scaled, COMPONENTS, seed)
    scores = axes.T * singular
    unit = scores.std()
    scores, loadings = scores / unit, loadings * unit

    trained = _train(scores, networks, seed, progress)
    progress(0.9, "Decoding pseudo-samples")
    distances, remainders = zip(*(_separate(codes, is_case) for codes in trained.codes), strict=True)
    extreme = np.array([_extremes(distance, is_case) for distance in distances])
    rng = np.random.default_rng(seed)
    cases, controls = (
        trained.decode(_draw_round(trained.codes, extreme & side, rng)) for side in (is_case, ~is_case)
    )
    noise = [np.square(scaled - loadings @ rows.T).mean(axis=1) for rows in trained.decode(trained.codes)]
    weights = np.array(
        [standardised_difference(cases[i], controls[i], loadings, noise[i]) for i in range(networks)]
    )

    rest = np.hstack(remainders).T
    _, length, direction = principal_components(rest - rest.mean(axis=1, keepdims=True), 1, seed)
    return Eps(
        weight=np.abs(weights.mean(axis=0)),
        error=weights.std(axis=0, ddof=1) / np.sqrt(networks),
        halves=np.abs([weights[::2].mean(axis=0), weights[1::2].mean(axis=0)]),
        distance=np.mean(distances, axis=0),
        across=length @ direction / np.sqrt(networks),
        extreme=_extremes(extreme.mean(axis=0) * np.where(is_case, 1, -1), is_case),
    )


def standardised_difference(cases: Array, controls: Array, loadings: Array, noise: Array) -> Array:
    """For each gene, the difference between two clouds in standard deviations of both together.

    This is the direction of a strongly penalised logistic regression's weights. The clouds are rows of
    principal components and are never expanded to genes. `noise` is each gene's variance that the network
    does not reproduce: without it, a gene that the network all but ignores could be scaled up to the top.
    """
    both = np.vstack([cases, controls])
    both -= both.mean(axis=0)
    variance = np.einsum("gk,gk->g", loadings @ (both.T @ both / len(both)), loadings) + noise
    return loadings @ (cases.mean(axis=0) - controls.mean(axis=0)) / np.sqrt(np.maximum(variance, 1e-12))


def _train(scores: Array, networks: int, seed: int, progress: Progress) -> _Networks:
    import torch

    from exprism.analysis.neural.devices import device, seeded
    from exprism.analysis.neural.training import train
    from exprism.analysis.neural.vae import Autoencoders

    def tensor(values: Array) -> torch.Tensor:
        return torch.tensor(np.ascontiguousarray(values, np.float32), device=device())

    def watch(done: float) -> None:
        progress(0.9 * done, f"Training {networks} autoencoders")

    with seeded(seed):
        model = Autoencoders(networks, scores.shape[1], ENCODER, LATENT, DECODER).to(device())
        train(model, model.loss, tensor(scores), STEPS, BATCH, RATE, watch)
    model.requires_grad_(False)
    return _Networks(
        codes=model.encode(tensor(scores))[0].cpu().numpy(),
        decode=lambda codes: model.decoder(tensor(codes)).cpu().numpy(),
    )


def _separate(codes: Array, is_case: Array) -> tuple[Array, Array]:
    """Each sample's signed distance from a logistic separator, and its code less that direction."""
    from sklearn.linear_model import LogisticRegression

    codes = codes.astype(np.float64)
    separator = LogisticRegression(class_weight="balanced", max_iter=1000).fit(codes, is_case)
    length = max(float(np.linalg.norm(separator.coef_)), 1e-12)
    distance = separator.decision_function(codes) / length
    return distance, codes - np.outer(distance, separator.coef_[0] / length)


def _extremes(distance: Array, is_case: Array) -> Array:
    """The quarter of each group, and at least two, that lie furthest out on their own side."""
    extreme = np.zeros(len(distance), bool)
    for side, outwards in ((is_case, distance), (~is_case, -distance)):
        members = np.flatnonzero(side)
        wanted = max(2, round(EXTREME_SHARE * len(members)))
        extreme[members[np.argsort(-outwards[members], kind="stable")[:wanted]]] = True
    return extreme


def _draw_round(codes: Array, chosen: Array, rng: np.random.Generator) -> Array:
    """In each network, codes for one group's pseudo-samples, shared evenly among the chosen samples."""
    centres = codes[chosen].reshape(len(codes), -1, LATENT)
    repeated = centres[:, np.arange(PSEUDO_SAMPLES) % centres.shape[1]]
    return repeated + rng.normal(0, np.sqrt(SPREAD), repeated.shape)
