"""The sweep's real-data models beside scikit-learn and the published networks, on tcga_lusc."""

import resource
import tempfile
import warnings
from functools import partial
from pathlib import Path

import numpy as np
from common import load, report, run, timed
from scipy.special import expit
from sklearn.decomposition import NMF, PCA, FastICA

from exprism.analysis.core.checkpoints import Checkpoints
from exprism.analysis.sweep import ALGORITHMS, Spec, SweepSettings
from exprism.analysis.sweep.design import plan
from exprism.analysis.sweep.model import Models
from exprism.analysis.sweep.settings import NETWORKS, PERMUTED, REAL, SEEDS, SIZES, grid

TIMED_SIZES = (2, 10, 50, 200)


def baseline(models: Models, algorithm: str, k: int) -> tuple[float, float]:
    """The seconds of the fit alone, and its held-out error."""
    training, unseen = models.training(REAL), models.values[models.design.held_out].astype(float)
    if algorithm in NETWORKS:
        from exprism.analysis.sweep.algorithms import published

        factors, seconds = timed(partial(getattr(published, algorithm), training, k, 0))
        codes = np.maximum((unseen - training.means) @ factors.encoder.T + factors.offset, 0)
        rebuilt = expit(codes @ factors.decoder + factors.bias)
    else:
        kind = {"pca": PCA, "ica": FastICA, "nmf": partial(NMF, init="nndsvdar", tol=5e-3)}[algorithm]
        model, seconds = timed(partial(kind(k, random_state=0).fit, training.values.astype(float)))
        rebuilt = model.inverse_transform(model.transform(unseen))
    return seconds, float(np.square(rebuilt - unseen).mean())


def main() -> None:
    import torch

    torch.set_num_threads(1)
    warnings.simplefilter("ignore")
    cohort, settings = load("tcga_lusc"), SweepSettings()
    with tempfile.TemporaryDirectory() as folder:
        design, planning = timed(lambda: plan(cohort, settings))
        models = Models(cohort, settings, design, Checkpoints(Path(folder)))

        def fit(preset: str, data: str) -> float:
            return timed(lambda: [models.get(spec).r2 for spec in grid(preset, 200) if spec.data == data])[1]

        preview, permuted = planning + fit("preview", REAL), fit("preview", PERMUTED)
        report("preview, real data", f"{preview:.1f} s", "45 s", preview <= 45)
        report("preview, permuted data", f"{permuted:.1f} s", "45 s", permuted <= 45)
        ours, peak = preview + fit("full", REAL), resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
        report("Peak memory", f"{peak:.2f} GB", "4 GB", peak < 4)
        theirs = 0.0
        for algorithm in ALGORITHMS:
            seconds = []
            for k in TIMED_SIZES:
                took, error = baseline(models, algorithm, k)
                seconds.append(took)
                own = models.get(Spec(algorithm, k)).mse
                measured = f"{own / error:.3f} times {1000 * error:.2f}e-3 ({took:.1f} s)"
                report(f"Held-out error, {algorithm} k = {k}", measured, "1.01", own <= 1.01 * error)
            # On log scales: a straight line would overstate a cost that grows faster than k.
            each = np.exp(np.interp(np.log(SIZES["full"]), np.log(TIMED_SIZES), np.log(seconds)))
            theirs += SEEDS["full"] * each.sum()
    measured = f"{ours:.0f} s against {theirs:.0f} s: {theirs / ours:.1f} times"
    report("The real-data grid", measured, "25 times", theirs >= 25 * ours)


if __name__ == "__main__":
    run(main)
