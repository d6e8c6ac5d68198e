"""The fast DAE and VAE.

Nearly all BioBombe's training time goes on its 8,000 outputs. Here the network learns to encode against the
principal components, under the quadratic approximation of its cross-entropy. Then, with the codes known, the
sigmoid decoder of the genes is a convex problem, which a few steps solve.
"""

from abc import ABC, abstractmethod

import torch
from torch import Tensor, nn

from exprism.analysis.neural.devices import device, seeded
from exprism.analysis.neural.training import as_array, train
from exprism.analysis.neural.vae import divergence
from exprism.analysis.sweep.algorithms.factors import Factors, Training

STEPS = 200
BATCH = 128
RATE = 0.03
DROPOUT = 0.1
DECODER_STEPS = 6
_GENES_AT_ONCE = 256
"""So that their residuals stay in the processor's cache from one step to the next."""


class _Network(nn.Module, ABC):
    """Linear, batch norm and ReLU, as BioBombe's VAE encodes. Its inputs and outputs are components."""

    def __init__(self, inputs: int, k: int) -> None:
        super().__init__()
        self.encoder = nn.Parameter(nn.init.xavier_uniform_(torch.empty(inputs, k)))
        self.norm = nn.BatchNorm1d(k, track_running_stats=False)
        nn.init.ones_(self.norm.bias)  # Every unit starts alive.
        self.decoder = nn.Parameter(torch.zeros(k, inputs))

    def codes(self, rows: Tensor) -> Tensor:
        return self.norm(rows @ self.encoder).relu()

    @abstractmethod
    def noise(self, codes: Tensor) -> Tensor:
        """The variance that training adds to each unit."""

    def loss(self, rows: Tensor, gene_variance: float) -> Tensor:
        return self.error(rows, self.codes(rows), gene_variance)

    def error(self, rows: Tensor, codes: Tensor, gene_variance: float) -> Tensor:
        """Averaged over the noise exactly, which a linear decoder allows, rather than by drawing it."""
        missed = (codes - codes.mean(dim=0)) @ self.decoder - rows
        blur = self.noise(codes) @ self.decoder.square().sum(dim=1)
        return (missed.square().sum() / len(rows) + blur) / (2 * gene_variance)


class _Denoising(_Network):
    def noise(self, codes: Tensor) -> Tensor:
        return codes.square().mean(dim=0) * (DROPOUT / (1 - DROPOUT))


class _Variational(_Network):
    def __init__(self, inputs: int, k: int) -> None:
        super().__init__(inputs, k)
        self.log_variance = nn.Parameter(torch.full((k,), -2.0))

    def noise(self, codes: Tensor) -> Tensor:
        return self.log_variance.exp()

    def loss(self, rows: Tensor, gene_variance: float) -> Tensor:
        codes = self.codes(rows)
        return self.error(rows, codes, gene_variance) + divergence(codes, self.log_variance).mean()


def dae(training: Training, k: int, seed: int) -> Factors:
    return _fit(_Denoising, training, k, seed)


def vae(training: Training, k: int, seed: int) -> Factors:
    return _fit(_Variational, training, k, seed)


def _fit(kind: type[_Network], training: Training, k: int, seed: int) -> Factors:
    inputs = 3 * k + 20
    rows = torch.tensor(training.scores[:, :inputs], device=device())
    gene_variance = float((training.means * (1 - training.means)).mean())
    with seeded(seed):
        network = kind(rows.shape[1], k).to(device())
        train(network, lambda batch: network.loss(batch, gene_variance), rows, STEPS, BATCH, RATE)
    with torch.no_grad():
        codes = network.codes(rows)
        variances = (rows @ network.encoder).var(dim=0, correction=0)
        gain = network.norm.weight / (variances + network.norm.eps).sqrt()
        encoder = (network.encoder * gain).T.cpu().numpy() @ training.axes[:inputs]
        values = torch.from_numpy(training.values).to(device())
        weights, bias = map(as_array, gene_decoder(codes, network.noise(codes), values))
        return Factors(weights, encoder, as_array(network.norm.bias), weights, bias)


def gene_decoder(
    codes: Tensor, noise: Tensor, values: Tensor, steps: int = DECODER_STEPS
) -> tuple[Tensor, Tensor]:
    """Weights and biases of least cross-entropy, where noise of these variances blurs the codes.

    Genes share a Hessian up to a factor: Jaakkola and Jordan's bound on the curvature at the gene's mean.
    """
    centre = codes.mean(dim=0)
    design = torch.cat([codes - centre, torch.ones_like(codes[:, :1])], dim=1)
    penalty = len(codes) * torch.cat([noise + 1e-6, noise.new_zeros(1)])[:, None]
    inverse = torch.linalg.inv((design.T @ design + penalty.squeeze(1).diag()).double()).float()
    blocks = values.split(_GENES_AT_ONCE, dim=1)
    solved = [_solve(design, penalty, inverse, each.contiguous(), steps) for each in blocks]
    weights = torch.cat(solved, dim=1)
    return weights[:-1], weights[-1] - centre @ weights[:-1]


def _solve(design: Tensor, penalty: Tensor, inverse: Tensor, values: Tensor, steps: int) -> Tensor:
    means = values.mean(dim=0).clamp(1e-4, 1 - 1e-4)
    level, ridge = means.logit(), means * (1 - means)
    curvature = (level.abs() / 2 + 1e-3).tanh() / (2 * level.abs() + 4e-3)
    weights = torch.zeros(design.shape[1], len(means), device=design.device)
    weights[-1] = level
    ahead, residuals = weights, torch.empty_like(values)
    for step in range(steps):
        torch.mm(design, ahead, out=residuals).sigmoid_().sub_(values)
        gradient = torch.addmm(penalty * ahead * ridge, design.T, residuals)
        fresh = ahead - inverse @ gradient / curvature
        ahead, weights = fresh + step / (step + 3) * (fresh - weights), fresh
    return weights
