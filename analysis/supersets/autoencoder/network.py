"""The layers of the gene superset autoencoder. Importing this module imports torch and numba.

Tensors are features x samples throughout.
"""

from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from exprism.analysis.core import Array
from exprism.analysis.neural.training import as_array
from exprism.analysis.supersets.autoencoder import kernels
from exprism.analysis.supersets.autoencoder.grouping import MOST_SETS, group_sets
from exprism.analysis.supersets.autoencoder.wiring import Wiring
from exprism.analysis.supersets.settings import Preset

HEADROOM = 2.0
"""Nodes start this far above zero, so that a ReLU passes a fall in expression as well as a rise."""
START_SD = 0.6
"""Of a full superset whose sets agree perfectly. Smaller and looser ones start lower, and so rank lower."""


class _ToSets(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, weights: Tensor, by_gene: Tensor, mask: tuple[Array, Array], n: int) -> Tensor:
        context.mask, context.by_gene = mask, as_array(by_gene)
        return torch.from_numpy(kernels.to_sets(*mask, as_array(weights), context.by_gene, n))

    @staticmethod
    def backward(context: Any, by_set: Tensor) -> tuple[Tensor, None, None, None]:
        """Genes are the data, so they need no gradient."""
        starts, sets = context.mask
        weights = kernels.along_edges(starts, sets, context.by_gene, as_array(by_set))
        return torch.from_numpy(weights), None, None, None


class _DecodingError(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, mask: tuple[Array, Array], *tensors: Tensor) -> Tensor:
        weights, bias, by_set, by_gene = map(as_array, tensors)
        error, *context.gradients = kernels.decoding_error(*mask, weights, bias, by_set, by_gene)
        return torch.tensor(error)

    @staticmethod
    def backward(context: Any, factor: Tensor) -> tuple[Tensor | None, ...]:
        return None, *(torch.from_numpy(gradient) * factor for gradient in context.gradients), None


class _Masked(nn.Module):
    """Holds a weight for each edge and none for any other pair."""

    def __init__(self, wiring: Wiring, weights: Array, outputs: int, bias: float) -> None:
        super().__init__()
        # Copies, because numba would compile again for the read-only arrays of a loaded result.
        self.mask = np.array(wiring.starts), np.array(wiring.edge_sets)
        self.weight = nn.Parameter(torch.tensor(weights, dtype=torch.float32))
        self.bias = nn.Parameter(torch.full((outputs, 1), bias))


class SetLayer(_Masked):
    """Each set starts as the mean of its genes, scaled to vary by 1 in `inputs`.

    That scale is kept apart from the weights. Adam moves every weight about equally far, so a large set's
    would otherwise soon be rewritten, and its score would stand for something other than its name.
    """

    def __init__(self, wiring: Wiring, inputs: Array) -> None:
        super().__init__(wiring, np.ones(len(wiring.edge_sets)), len(wiring.sets), HEADROOM)
        self.scale = torch.from_numpy(1 / np.maximum((wiring.matrix().T @ inputs).std(axis=1)[:, None], 1))

    def forward(self, by_gene: Tensor) -> Tensor:
        sums = _ToSets.apply(self.weight, by_gene, self.mask, len(self.bias))
        return torch.addcmul(self.bias, sums, self.scale).relu()


class GeneLayer(_Masked):
    """Decodes the genes from their sets, and gives the mean squared error of that."""

    def __init__(self, wiring: Wiring, rest: float) -> None:
        n_sets = np.diff(wiring.starts).astype(int)
        super().__init__(wiring, np.repeat(0.3 / n_sets, n_sets), len(wiring.genes), 0.0)
        self.rest = rest

    def forward(self, by_set: Tensor, by_gene: Tensor) -> Tensor:
        return _DecodingError.apply(self.mask, self.weight, self.bias, by_set - self.rest, by_gene)


class DenseLayer(nn.Module):
    """relu(W (x - rest) + b), which is an ordinary layer with another bias.

    Inputs that are all positive would push every weight of a node the same way, until it never fires again.
    """

    def __init__(self, inputs: int, outputs: int, rest: float) -> None:
        super().__init__()
        self.rest = rest
        self.weight = nn.Parameter(torch.randn(outputs, inputs) * 0.3 / inputs**0.5)
        self.bias = nn.Parameter(torch.full((outputs, 1), HEADROOM))

    def forward(self, inputs: Tensor) -> Tensor:
        return torch.addmm(self.bias, self.weight, inputs - self.rest).relu()

    def matrix(self) -> Tensor:
        return self.weight


class GroupedLayer(nn.Module):
    """A `DenseLayer` in which each superset has weights for only a few sets, and starts as their sum."""

    rest = HEADROOM

    def __init__(self, wiring: Wiring, supersets: int, inputs: Array) -> None:
        super().__init__()
        groups = group_sets(wiring.matrix().T @ inputs, wiring.sizes, supersets)
        signs = torch.tensor(groups.signs, dtype=torch.float32)
        self.inputs, self.sets, self.used = len(wiring.sets), torch.from_numpy(groups.sets), signs.abs()
        self.weight = nn.Parameter(signs * START_SD / (MOST_SETS * self.used.sum(dim=1, keepdim=True)).sqrt())
        self.bias = nn.Parameter(torch.full((len(signs), 1), HEADROOM))

    def forward(self, by_set: Tensor) -> Tensor:
        own = by_set.index_select(0, self.sets.ravel()).unflatten(0, self.sets.shape) - self.rest
        return (((self.weight * self.used)[:, :, None] * own).sum(dim=1) + self.bias).relu()

    def matrix(self) -> Tensor:
        """Supersets x sets."""
        return torch.zeros(len(self.sets), self.inputs).scatter_add(1, self.sets, self.weight * self.used)


def superset_layer(
    wiring: Wiring, supersets: int, inputs: Array, preset: Preset
) -> DenseLayer | GroupedLayer:
    if preset == "standard":
        return GroupedLayer(wiring, supersets, inputs)
    return DenseLayer(len(wiring.sets), supersets, 0.0 if preset == "paper" else HEADROOM)


class Autoencoder(nn.Module):
    """Genes -> sets -> supersets -> sets -> genes. It gives its mean squared error."""

    def __init__(self, wiring: Wiring, supersets: int, inputs: Array, preset: Preset = "standard") -> None:
        super().__init__()
        self.sets = SetLayer(wiring, inputs)
        self.supersets = superset_layer(wiring, supersets, inputs, preset)
        n_sets, supersets, rest = len(wiring.sets), len(self.supersets.bias), self.supersets.rest
        self.sets_again = DenseLayer(supersets, n_sets, rest)
        self.genes = GeneLayer(wiring, rest)
        if preset == "standard":
            # These supersets start with a meaning, so a random decoder would only be noise to unlearn.
            nn.init.zeros_(self.sets_again.weight)
        if preset == "paper":
            self.sets.scale.fill_(1)
            for layer, width in zip(self.layers, (len(wiring.genes), n_sets, supersets, n_sets), strict=True):
                nn.init.uniform_(layer.weight, -((6 / width) ** 0.5), (6 / width) ** 0.5)
                nn.init.zeros_(layer.bias)

    @property
    def layers(self) -> tuple[_Masked | DenseLayer | GroupedLayer, ...]:
        return self.sets, self.supersets, self.sets_again, self.genes

    def forward(self, by_gene: Tensor) -> Tensor:
        return self.genes(self.sets_again(self.supersets(self.sets(by_gene))), by_gene)
