"""The training loop."""

import math
from collections.abc import Callable

import torch
from torch import Tensor, nn

from exprism.analysis.core import Array


def train(
    model: nn.Module,
    loss: Callable[[Tensor], Tensor],
    data: Tensor,
    steps: int,
    batch_size: int,
    rate: float,
    watch: Callable[[float], None] = lambda done: None,
) -> None:
    """Adam on random batches of the rows of `data`, at a rate that falls to zero along a cosine."""
    optimiser = torch.optim.Adam(model.parameters(), lr=rate, fused=True)
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimiser, steps)
    model.train()
    for step in range(steps):
        optimiser.zero_grad()
        loss(data[torch.randperm(len(data))[:batch_size]]).backward()
        optimiser.step()
        schedule.step()
        if step % 20 == 0:
            watch(step / steps)
    model.eval()
    if not all(weights.isfinite().all() for weights in model.parameters()):
        raise FloatingPointError("training diverged")


def epoch_batches(n: int, size: int) -> tuple[Tensor, ...]:
    """Positions in random batches of even size, as batch normalisation fails on a last one of one sample."""
    return torch.randperm(n).tensor_split(math.ceil(n / size))


def as_array(values: Tensor) -> Array:
    return values.detach().cpu().contiguous().numpy()
