"""The DAE and VAE as Way et al. describe them, with the settings of their TARGET cohort of 734 samples."""

from collections.abc import Callable

import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits, dropout

from exprism.analysis.neural.devices import device, seeded
from exprism.analysis.neural.training import as_array, epoch_batches
from exprism.analysis.neural.vae import divergence, sample_codes
from exprism.analysis.sweep.algorithms.factors import Factors, Training

EPOCHS = 100
SET_ASIDE = 0.1
WARM_UP = 0.5
"""What the weight of the divergence gains in each epoch, up to 1."""


def dae(training: Training, k: int, seed: int) -> Factors:
    """Tied weights: x̂ = sigmoid(Wᵀ(dropout(relu(Wx + b)) − b)), on cross-entropy."""
    with seeded(seed):
        layer = _dense(len(training.means), k).to(device())

        def loss(rows: Tensor, epoch: int) -> Tensor:
            codes = dropout(layer(rows).relu(), 0.1)
            return binary_cross_entropy_with_logits((codes - layer.bias) @ layer.weight, rows)

        _train(layer, loss, training, batch=50, rate=0.0005)
    weights, bias = as_array(layer.weight), as_array(layer.bias)
    return Factors(weights, weights, bias + weights @ training.means, weights, -bias @ weights)


def vae(training: Training, k: int, seed: int) -> Factors:
    """On cross-entropy plus the KL divergence, whose weight is warmed up."""
    genes = len(training.means)
    with seeded(seed):
        layer, norm, decoder = _dense(genes, k), nn.BatchNorm1d(k, eps=1e-3), _dense(k, genes)
        mean_head = nn.Sequential(layer, norm, nn.ReLU())
        variance_head = nn.Sequential(_dense(genes, k), nn.BatchNorm1d(k, eps=1e-3), nn.ReLU())

        def loss(rows: Tensor, epoch: int) -> Tensor:
            mean, log_variance = mean_head(rows), variance_head(rows)
            logits = decoder(sample_codes(mean, log_variance))
            error = binary_cross_entropy_with_logits(logits, rows, reduction="sum") / len(rows)
            return error + min(WARM_UP * epoch, 1) * divergence(mean, log_variance).mean()

        network = nn.ModuleList([mean_head, variance_head, decoder]).to(device())
        _train(network, loss, training, batch=25, rate=0.0015 if k <= 100 else 0.0005)
    assert norm.running_var is not None and norm.running_mean is not None
    gain = norm.weight / (norm.running_var + norm.eps).sqrt()
    encoder, weights = as_array(layer.weight * gain[:, None]), as_array(decoder.weight.T)
    offset = as_array((layer.bias - norm.running_mean) * gain + norm.bias) + encoder @ training.means
    return Factors(weights, encoder, offset, weights, as_array(decoder.bias))


def _dense(inputs: int, outputs: int) -> nn.Linear:
    layer = nn.Linear(inputs, outputs)
    nn.init.xavier_uniform_(layer.weight)
    nn.init.zeros_(layer.bias)
    return layer


def _train(
    network: nn.Module, loss: Callable[[Tensor, int], Tensor], training: Training, batch: int, rate: float
) -> None:
    order = torch.randperm(len(training.values))
    rows = torch.from_numpy(training.values)[order[int(SET_ASIDE * len(order)) :]].to(device())
    optimiser = torch.optim.Adam(network.parameters(), lr=rate)
    for epoch in range(EPOCHS):
        for chosen in epoch_batches(len(rows), batch):
            optimiser.zero_grad()
            loss(rows[chosen], epoch).backward()
            optimiser.step()
