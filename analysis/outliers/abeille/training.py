"""Training ABEILLE's networks. This imports torch, so import it inside a function."""

from collections.abc import Callable
from itertools import pairwise

import numpy as np
import torch
from torch import Tensor, nn

from exprism.analysis.core import Array
from exprism.analysis.neural.devices import device, seeded
from exprism.analysis.neural.training import FUSED, as_array, epoch_batches, train
from exprism.analysis.neural.vae import StackedLinear, divergence, sample_codes
from exprism.analysis.outliers.abeille.network import Layers

BATCH = 30
_INPUT_GAIN = 0.3
_PUBLISHED_WIDTHS, _PUBLISHED_LATENT = (2048, 1024, 512, 256), 128
Watch = Callable[[float], None]


def train_adapted(
    scores: Array, folds: Array, latent: int, steps: int, seed: int, watch: Watch
) -> tuple[Layers, Layers, Array]:
    """Denoising VAEs on samples x components: one without each fold, and one on all the samples.

    Gives the last one's encoder and decoder, and each sample as the network that never saw it rebuilds it.
    """
    (n, inputs), networks, hidden = scores.shape, int(folds.max()) + 2, max(64, 3 * latent)
    seen = np.stack([np.resize(np.flatnonzero(folds != fold), n) for fold in range(networks)], axis=1)
    with seeded(seed):
        encoder, decoder = (
            nn.Sequential(StackedLinear(networks, a, hidden), nn.ELU(), StackedLinear(networks, hidden, b))
            for a, b in ((inputs, 2 * latent), (latent, inputs))
        )
        model, data = nn.ModuleList([encoder, decoder]).to(device()), torch.tensor(scores, device=device())

        def loss(batch: Tensor) -> Tensor:
            rows = data[batch.T]
            mean, log_variance = encoder(_INPUT_GAIN * (rows + torch.randn_like(rows))).chunk(2, dim=-1)
            log_variance = log_variance.clamp(-12, 4)
            error = (decoder(sample_codes(mean, log_variance)) - rows).square().sum(dim=-1)
            return (error + divergence(mean, log_variance)).mean(dim=1).sum()

        train(model, loss, torch.tensor(seen, device=device()), steps, BATCH, 3e-3, watch)
    with torch.no_grad():
        rebuilt = as_array(decoder(encoder(_INPUT_GAIN * data.expand(networks, -1, -1))[..., :latent]))
    first, code, *back = (
        (as_array(layer.weight[-1]), as_array(layer.bias[-1, 0]))
        for layer in model.modules()
        if isinstance(layer, StackedLinear)
    )
    forth = [(_INPUT_GAIN * first[0], first[1]), (code[0][:, :latent], code[1][:latent])]
    return Layers.of(forth), Layers.of(back), rebuilt[folds, np.arange(n)]


class PublishedVae(nn.Module):
    def __init__(self, genes: int, widths: tuple[int, ...] = _PUBLISHED_WIDTHS) -> None:
        super().__init__()
        self.encoder = nn.Sequential(*_hidden(genes, *widths), _dense(widths[-1], 2 * _PUBLISHED_LATENT))
        self.decoder = nn.Sequential(*_hidden(_PUBLISHED_LATENT, *widths[::-1]), _dense(widths[0], genes))

    def loss(self, rows: Tensor) -> Tensor:
        """The rows are already logs, and the error takes their logs again."""
        mean, log_variance = self.encoder(rows).chunk(2, dim=-1)
        rebuilt = self.decoder(sample_codes(mean, log_variance)).clamp(min=1e-7)
        return ((rows.log1p() - rebuilt.log1p()).square().sum(dim=-1) + divergence(mean, log_variance)).mean()

    def frozen(self) -> tuple[Layers, Layers]:
        *hidden, (weights, biases) = _folded(self.encoder)
        means = (weights[:, :_PUBLISHED_LATENT], biases[:_PUBLISHED_LATENT])
        return Layers.of([*hidden, means]), Layers.of(_folded(self.decoder))


def train_published(logs: Array, epochs: int, seed: int, watch: Watch) -> tuple[Layers, Layers]:
    """On samples x genes of ln(count + 1). The shared loop will not do: ABEILLE's rate does not fall."""
    with seeded(seed):
        model = PublishedVae(logs.shape[1]).to(device())
        data = torch.tensor(logs, dtype=torch.float32, device=device())
        optimiser = torch.optim.Adam(model.parameters(), lr=1e-3, eps=1e-7, fused=FUSED)
        for epoch in range(epochs):
            watch(epoch / epochs)
            for batch in epoch_batches(len(data), BATCH):
                optimiser.zero_grad()
                model.loss(data[batch]).backward()
                optimiser.step()
    if not all(weights.isfinite().all() for weights in model.parameters()):
        raise FloatingPointError("training diverged")
    del optimiser
    model.zero_grad()
    return model.frozen()


def _dense(inputs: int, outputs: int) -> nn.Linear:
    layer = nn.Linear(inputs, outputs)
    nn.init.normal_(layer.weight, std=inputs**-0.5)
    nn.init.zeros_(layer.bias)
    return layer


def _hidden(*widths: int) -> list[nn.Module]:
    blocks = (
        (_dense(a, b), nn.BatchNorm1d(b, eps=1e-3, momentum=0.01), nn.ELU()) for a, b in pairwise(widths)
    )
    return [module for block in blocks for module in block]


def _folded(stack: nn.Sequential) -> list[tuple[Array, Array]]:
    """Its dense layers, each with the batch normalisation that follows it worked in."""
    modules = list(stack.eval())
    hidden = map(nn.utils.fuse_linear_bn_eval, modules[:-1:3], modules[1::3])  # type: ignore[arg-type]
    return [(as_array(layer.weight).T, as_array(layer.bias)) for layer in (*hidden, modules[-1])]  # type: ignore[arg-type]
