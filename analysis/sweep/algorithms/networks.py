"""The fast DAE and VAE.

Nearly all BioBombe's training time goes on its 8,000 outputs. Here the network learns to encode against the
principal components, under the quadratic approximation of its cross-entropy. Then, with the codes known, the
sigmoid decoder of the genes is a convex problem, which a few steps solve.
"""

from abc import ABC, abstractmethod

import torch
from torch import Tensor, nn

from exprism.analysis.neural.devices import device, seeded
from exprism.analysis.neural.training import as_array, descend
from exprism.analysis.sweep.algorithms.factors import Factors, Training

STEPS = 200
BATCH = 128
RATE = 0.03
DROPOUT = 0.1
DECODER_STEPS = 6
_DROPOUT_VARIANCE = DROPOUT / (1 - DROPOUT)
_NORM_EPSILON = 1e-5
_GENES_AT_ONCE = 256
"""So that their residuals stay in the processor's cache from one step to the next."""


class Network(ABC):
    """Linear, batch norm and ReLU, as BioBombe's VAE encodes. Its inputs and outputs are components.

    Its loss is (squared error + Σ noise × the decoder's squares) / (2 × gene variance): that is averaged over
    the noise exactly, which a linear decoder allows. So small a network spends most of its time in autograd,
    so the gradients are written out.
    """

    def __init__(self, inputs: int, k: int, gene_variance: float) -> None:
        self.encoder = nn.init.xavier_uniform_(torch.empty(inputs, k)).to(device())
        self.gain, self.offset = torch.ones(k, device=device()), torch.ones(k, device=device())  # All alive.
        self.decoder = torch.zeros(k, inputs, device=device())
        self.gene_variance, self.weights = gene_variance, [self.encoder, self.gain, self.offset, self.decoder]

    def encode(self, rows: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """The codes, the standardised sums that they come from, and one over those sums' spread."""
        sums = rows @ self.encoder
        sums -= sums.mean(dim=0)
        shrink = sums.square().mean(dim=0).add_(_NORM_EPSILON).rsqrt_()
        return torch.addcmul(self.offset, sums.mul_(shrink), self.gain).relu_(), sums, shrink

    def gradients(self, rows: Tensor) -> list[Tensor]:
        n, (codes, standard, shrink) = len(rows), self.encode(rows)
        centred, share = codes - codes.mean(dim=0), 1 / (n * self.gene_variance)
        missed = torch.addmm(rows, centred, self.decoder, beta=-share, alpha=share)
        blurred = self.noise(codes)[:, None] * self.decoder
        for_decoder = torch.addmm(blurred, centred.T, missed, beta=1 / self.gene_variance)
        pull, own = self.noise_gradients(self.decoder.square().sum(dim=1) / self.gene_variance)
        for_codes = missed @ self.decoder.T
        for_codes.sub_(for_codes.mean(dim=0)).addcmul_(codes, pull, value=1 / n).mul_(codes.sign())
        for_gain, for_offset = (for_codes * standard).sum(dim=0), for_codes.sum(dim=0)
        for_codes.sub_(torch.addcmul(for_offset, standard, for_gain), alpha=1 / n).mul_(self.gain * shrink)
        return [rows.T @ for_codes, for_gain, for_offset, for_decoder, *own]

    @abstractmethod
    def noise(self, codes: Tensor) -> Tensor:
        """The variance that training adds to each unit."""

    @abstractmethod
    def noise_gradients(self, reach: Tensor) -> tuple[Tensor, list[Tensor]]:
        """Where each unit's noise costs half its `reach`: the pull on its codes, and on its own weights."""


class Denoising(Network):
    def noise(self, codes: Tensor) -> Tensor:
        return codes.square().mean(dim=0) * _DROPOUT_VARIANCE

    def noise_gradients(self, reach: Tensor) -> tuple[Tensor, list[Tensor]]:
        return reach * _DROPOUT_VARIANCE, []


class Variational(Network):
    """Its loss also has the codes' mean divergence from the standard normal."""

    def __init__(self, inputs: int, k: int, gene_variance: float) -> None:
        super().__init__(inputs, k, gene_variance)
        self.log_variance = torch.full((k,), -2.0, device=device())
        self.weights.append(self.log_variance)

    def noise(self, codes: Tensor) -> Tensor:
        return self.log_variance.exp()

    def noise_gradients(self, reach: Tensor) -> tuple[Tensor, list[Tensor]]:
        return torch.ones_like(reach), [(self.log_variance.exp() * (reach + 1) - 1) / 2]


def dae(training: Training, k: int, seed: int) -> Factors:
    return _fit(Denoising, training, k, seed)


def vae(training: Training, k: int, seed: int) -> Factors:
    return _fit(Variational, training, k, seed)


@torch.inference_mode()
def _fit(kind: type[Network], training: Training, k: int, seed: int) -> Factors:
    inputs = 3 * k + 20
    rows = torch.tensor(training.scores[:, :inputs], device=device())
    with seeded(seed):
        network = kind(rows.shape[1], k, float((training.means * (1 - training.means)).mean()))
        descend(network.weights, network.gradients, rows, STEPS, BATCH, RATE)
    codes, _, shrink = network.encode(rows)
    encoder = (network.encoder * (network.gain * shrink)).T.cpu().numpy() @ training.axes[:inputs]
    values = torch.from_numpy(training.values).to(device())
    weights, bias = map(as_array, gene_decoder(codes, network.noise(codes), values))
    return Factors(weights, encoder, as_array(network.offset), weights, bias)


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
