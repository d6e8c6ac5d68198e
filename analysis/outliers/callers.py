"""Fitting whichever caller the settings name."""

from exprism.analysis.core import Array
from exprism.analysis.method import Progress, silent
from exprism.analysis.outliers.abeille.caller import Abeille, training_steps
from exprism.analysis.outliers.abeille.trees import Trees
from exprism.analysis.outliers.counts import Reference
from exprism.analysis.outliers.new import Caller
from exprism.analysis.outliers.related import unbatched
from exprism.analysis.outliers.ridge.caller import Ridge
from exprism.analysis.outliers.settings import OutlierSettings


def fit_caller(
    counts: Array,
    families: Array,
    settings: OutlierSettings,
    progress: Progress = silent,
    tree: Trees | None = None,
    batches: Array | None = None,
) -> Caller:
    """On tested genes x samples."""
    batches = unbatched() if batches is None else batches
    if settings.method == "ridge":
        return Ridge.fit(Reference.of(counts), families, batches, settings.fdr, progress)
    return Abeille.fit(Reference.of(counts), families, batches, settings, progress, tree)


def fit_seconds(genes: int, samples: int, settings: OutlierSettings) -> float:
    """Roughly, on one core."""
    per_cell = genes * samples * 3e-7 * (1 + samples / 6000)
    if settings.method == "ridge":
        return per_cell
    if settings.published:
        return training_steps(settings, samples) * (genes * 4096 + 6e6) * 8e-9
    return 2 + per_cell + training_steps(settings, samples) * (0.004 + min(samples, 600) * 4e-5)
