"""Whether the networks train on a GPU."""

import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache

import torch

from exprism.analysis.config import Config
from exprism.analysis.errors import Refusal

_TRIAL = """
import torch
layer = torch.nn.Linear(8, 8, device="cuda")
layer(torch.randn(8, 8, device="cuda")).sum().backward()
torch.optim.Adam(layer.parameters()).step()
assert layer.weight.isfinite().all()
"""
_TRIAL_SECONDS = 120


@cache
def device() -> torch.device:
    """As EXPRISM_DEVICE says. By default it is a GPU on which a step of training works, or else the CPU."""
    wanted = Config.read().device
    if wanted != "cpu" and torch.cuda.device_count() and _gpu_works():
        return torch.device("cuda")
    if wanted == "cuda":
        raise Refusal(
            "EXPRISM_DEVICE is cuda, but PyTorch cannot train on a GPU here. Install a build of PyTorch that "
            "suits the card and its driver, or set EXPRISM_DEVICE to auto."
        )
    # PyTorch's optimisers start CUDA wherever they see a card, even for weights that are on the CPU.
    if torch.cuda.device_count() and not torch.cuda.is_initialized():
        os.environ["CUDA_VISIBLE_DEVICES"] = "-1"
    return torch.device("cpu")


def _gpu_works() -> bool:
    """Tried in another process, as a card cannot be hidden from one that has started CUDA."""
    with suppress(subprocess.TimeoutExpired):
        trial = subprocess.run(
            [sys.executable, "-P", "-c", _TRIAL], capture_output=True, timeout=_TRIAL_SECONDS, check=False
        )
        return trial.returncode == 0
    return False


@contextmanager
def seeded(seed: int) -> Iterator[None]:
    """Fixes torch's random numbers within the block, and leaves the caller's as they were."""
    with torch.random.fork_rng([torch.cuda.current_device()] if device().type == "cuda" else []):
        torch.manual_seed(seed)
        yield
