"""Training the autoencoder, with early stopping. Importing this module imports torch and numba."""

import copy
import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd
import torch

from exprism.analysis.core import Array
from exprism.analysis.errors import Refusal
from exprism.analysis.method import Progress, silent
from exprism.analysis.neural.devices import seeded
from exprism.analysis.neural.training import FUSED, as_array
from exprism.analysis.supersets.autoencoder.encoder import Encoder
from exprism.analysis.supersets.autoencoder.network import Autoencoder
from exprism.analysis.supersets.autoencoder.wiring import Wiring
from exprism.analysis.supersets.settings import SupersetSettings

BATCH = 32
RATES = (1e-2, 5e-4, 1.5e-3, 2e-2)
"""Adam's, by layer. A dense layer's are low because a node sums the changes of so many weights."""
PATIENCE_EPOCHS, PATIENCE_STEPS = 3, 40
"""In a small cohort an epoch is a step or two, so three would be too few to judge by."""
LEAST_GAIN = 0.01
_USUAL_STEPS = 350


@dataclass(frozen=True)
class Trained:
    encoder: Encoder
    history: pd.DataFrame
    """epoch, training_mse, stopping_mse."""
    error: Callable[[Array], float]
    """The mean squared error on the samples at these positions, in the unit of the levels."""


def optimiser_for(network: Autoencoder) -> torch.optim.Optimizer:
    groups = [
        {"params": layer.parameters(), "lr": rate} for layer, rate in zip(network.layers, RATES, strict=True)
    ]
    return torch.optim.Adam(groups, fused=FUSED)


def step(network: Autoencoder, optimiser: torch.optim.Optimizer, batch: torch.Tensor) -> float:
    optimiser.zero_grad()
    loss = network(batch)
    loss.backward()
    optimiser.step()
    return loss.item()


def columns(by_sample: Array, positions: Array) -> torch.Tensor:
    """Genes x the samples at these positions. torch transposes several times as fast as NumPy."""
    return torch.from_numpy(by_sample[positions]).T.contiguous()


def train(
    wiring: Wiring,
    levels: Array,
    training: Array,
    stopping: Array,
    settings: SupersetSettings,
    progress: Progress = silent,
) -> Trained:
    """`levels` is genes x samples. Only the columns at `training` and `stopping` have any effect."""
    published, seen = settings.preset == "paper", levels[:, training]
    means = seen.mean(axis=1, dtype=np.float64).astype(np.float32)
    seen -= means[:, None]
    spread = float(seen.std(dtype=np.float64))
    if spread < 1e-6:
        raise Refusal("The samples are all the same once normalised, so there is nothing to learn.")
    zero, spread = (np.zeros_like(means), 1.0) if published else (means, spread)
    inputs = np.ascontiguousarray((levels.T - zero) / np.float32(spread))
    with seeded(settings.seed):
        network = Autoencoder(wiring, settings.supersets, seen / spread, settings.preset)

    def error(positions: Array) -> float:
        with torch.no_grad():
            total = sum(network(columns(inputs, part)).item() * len(part) for part in _batches(positions))
        return total / len(positions) * spread**2

    history = _descend(network, inputs, training, lambda: error(stopping), settings, progress)
    history["training_mse"] *= spread**2
    return Trained(_frozen(network, wiring, means, means - zero, spread), history, error)


def _batches(positions: Array) -> list[Array]:
    return [positions[start : start + BATCH] for start in range(0, len(positions), BATCH)]


def _descend(
    network: Autoencoder,
    inputs: Array,
    training: Array,
    stopping_error: Callable[[], float],
    settings: SupersetSettings,
    progress: Progress,
) -> pd.DataFrame:
    """Leaves the network as it was in its best epoch."""
    steps, rng = math.ceil(len(training) / BATCH), np.random.default_rng(settings.seed)
    optimiser, decay = optimiser_for(network), 0.0
    patience, gain = max(PATIENCE_EPOCHS, math.ceil(PATIENCE_STEPS / steps)), LEAST_GAIN
    if settings.preset == "paper":
        optimiser = torch.optim.SGD(network.parameters(), lr=0.05, momentum=0.9, nesterov=True)
        decay, patience, gain = 1e-6, PATIENCE_EPOCHS, 0.0
    schedule = torch.optim.lr_scheduler.LambdaLR(optimiser, lambda done: 1 / (1 + decay * done))

    rows, best = [], None
    errors: list[float] = []
    for epoch in range(1, settings.epochs + 1):
        progress(max(1 - math.exp(-2 * epoch * steps / _USUAL_STEPS), epoch / settings.epochs), "Training")
        total = 0.0
        for batch in _batches(rng.permutation(training)):
            total += step(network, optimiser, columns(inputs, batch)) * len(batch)
            schedule.step()
        if not math.isfinite(error := stopping_error()):
            break
        rows.append((epoch, total / len(training), error))
        if error < min(errors, default=math.inf):
            best = copy.deepcopy(network.state_dict())
        errors.append(error)
        if epoch > patience and min(errors[-patience:]) >= (1 - gain) * min(errors[:-patience]):
            break
    if best is None:
        raise Refusal("Training diverged in its first epoch. Use the standard preset, and check the units.")
    network.load_state_dict(best)
    return pd.DataFrame(rows, columns=["epoch", "training_mse", "stopping_mse"])


def _frozen(network: Autoencoder, wiring: Wiring, means: Array, offset: Array, spread: float) -> Encoder:
    """Rounds the network's own weights too, so that its error is that of the model that is kept."""
    with torch.no_grad():
        for layer in (network.sets, network.supersets):
            layer.weight.copy_(layer.weight.half())
    sets, supersets = network.sets, network.supersets
    a, set_bias, b, superset_bias = map(
        as_array, (sets.weight, sets.bias, supersets.matrix(), supersets.bias)
    )
    scales = sets.scale.numpy().ravel()
    return Encoder(
        means=means,
        spread=spread,
        gene_weights=a.astype(np.float16),
        set_scales=scales,
        set_bias=set_bias.ravel() + scales * (wiring.matrix(a).T @ offset),
        set_weights=b.astype(np.float16),
        superset_bias=superset_bias.ravel() - supersets.rest * b.sum(axis=1),
    )
