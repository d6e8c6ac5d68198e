"""Full sweeps with BioBombe's ICA. A second argument names a folder in which their models are kept."""

import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from common import load

from exprism.analysis.core.checkpoints import Checkpoints
from exprism.analysis.sweep import SweepResult, SweepSettings, fit
from exprism.analysis.sweep.model import Models


@contextmanager
def full_sweep(name: str) -> Iterator[tuple[SweepResult, Models]]:
    with tempfile.TemporaryDirectory() as scratch:
        checkpoints = Checkpoints(Path(sys.argv[2] if sys.argv[2:] else scratch) / name)
        sweep = fit(load(name), SweepSettings(preset="full", ica="samples"), checkpoints=checkpoints)
        yield sweep, Models(load(name), sweep.settings, sweep.design, checkpoints)
