"""The training loop."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor, nn
from torch.optim.adam import adam

from exprism.analysis.core import Array

FUSED = torch.__version__ >= "2.4"
"""Whether Adam can take a step in one pass over the weights. An older PyTorch can only on a GPU."""
_ADAM: dict[str, Any] = {
    "beta1": 0.9, "beta2": 0.999, "eps": 1e-8, "weight_decay": 0, "amsgrad": False, "maximize": False,
}  # fmt: skip


def train(
    model: nn.Module,
    loss: Callable[[Tensor], Tensor],
    data: Tensor,
    steps: int,
    batch_size: int,
    rate: float,
    watch: Callable[[float], None] = lambda done: None,
) -> None:
    """`descend` a loss, by automatic differentiation."""
    weights = list(model.train().parameters())
    descend(
        weights, lambda batch: torch.autograd.grad(loss(batch), weights), data, steps, batch_size, rate, watch
    )
    model.eval()


def descend(
    weights: Sequence[Tensor],
    gradients: Callable[[Tensor], Sequence[Tensor]],
    data: Tensor,
    steps: int,
    batch_size: int,
    rate: float,
    watch: Callable[[float], None] = lambda done: None,
) -> None:
    """Adam on random batches of the rows of `data`, at a rate that falls to zero along a cosine.

    This is Adam's function: its class takes seconds to import torch's compiler, and slows each small step.
    """
    weights = [each.detach() for each in weights]
    means, squares = ([torch.zeros_like(each) for each in weights] for _ in range(2))
    counts = [each.new_zeros(()) if FUSED else torch.zeros(()) for each in weights]
    for step in range(steps):
        slopes = [each.contiguous() for each in gradients(data[torch.randperm(len(data))[:batch_size]])]
        now = rate * (1 + math.cos(math.pi * step / steps)) / 2
        adam(weights, slopes, means, squares, [], counts, fused=FUSED, lr=now, **_ADAM)
        if step % 20 == 0:
            watch(step / steps)
    if not all(each.isfinite().all() for each in weights):
        raise FloatingPointError("training diverged")


def epoch_batches(n: int, size: int) -> tuple[Tensor, ...]:
    """Positions in random batches of even size, as batch normalisation fails on a last one of one sample."""
    return torch.randperm(n).tensor_split(math.ceil(n / size))


def as_array(values: Tensor) -> Array:
    return values.detach().cpu().contiguous().numpy()
