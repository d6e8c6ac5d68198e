"""How often random rotations of the principal components get a label, beside the sweep's own features."""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from common import load, report, run
from scipy import stats

from exprism.analysis.core.checkpoints import Checkpoints
from exprism.analysis.genes.sets import collection
from exprism.analysis.sweep import Coverage, CoverageSettings, SweepResult, SweepSettings, fit, label
from exprism.analysis.sweep.labelling import by_top_genes, closed_form
from exprism.analysis.sweep.model import Models
from exprism.analysis.sweep.projection import Network
from exprism.analysis.sweep.settings import REAL

COHORTS = ("colon", "tcga_lusc", "multitissue", "glioma_phillips")
FEATURES = 2000


def labelled_rotations(coverage: Coverage, models: Models, network: Network) -> pd.DataFrame:
    """By size. They are drawn by SciPy, and so apart from those that set the test's bar."""
    training, rng, rows = models.training(REAL), np.random.default_rng(99), {}
    for k, share in coverage.critical_shares.items():
        rotations = np.vstack(stats.ortho_group.rvs(k, FEATURES // k, rng)).astype(np.float32)
        plain, scaled = (
            rotations @ training.axes[:k],
            rotations * training.variances[:k] ** 0.5 @ training.axes[:k],
        )
        scores = {
            "rotations": by_top_genes(network, share)(plain, "pca"),
            "scaled rotations": by_top_genes(network, share)(scaled, "pca"),
            "rotations, closed_form": closed_form(network)(plain, "pca"),
        }
        rows[k] = {
            name: (np.abs(z).max(axis=0) > coverage.threshold(k, k)).mean() for name, z in scores.items()
        }
    return pd.DataFrame(rows)


def labelled_features(coverage: Coverage, sweep: SweepResult) -> pd.DataFrame:
    """By algorithm: the share with a label, and of those the share that show one of a label's genes."""
    sets = collection(coverage.settings.sets)
    shown = sets.symbols_of(sweep.design.genes).to_numpy()[sweep.top_genes]
    names = coverage.labels[["high_set", "low_set"]].to_numpy()
    visible = [
        any(np.isin(genes, sets.members(name)).any() for name in own if name) if any(own) else np.nan
        for genes, own in zip(shown, names, strict=True)
    ]
    table = pd.DataFrame({"labelled": (names != "").any(axis=1), "visible": np.array(visible, float)})
    return table.groupby(coverage.labels["algorithm"].to_numpy(), sort=False).mean().T


def main() -> None:
    for name in COHORTS:
        with tempfile.TemporaryDirectory() as scratch:
            cohort, checkpoints = load(name), Checkpoints(Path(scratch))
            sweep = fit(cohort, SweepSettings(), checkpoints=checkpoints)
            models = Models(cohort, sweep.settings, sweep.design, checkpoints)
            for sets in ("hallmark", "reactome"):
                coverage = label(sweep, cohort, CoverageSettings(sets=sets), checkpoints=checkpoints)
                rates = labelled_rotations(coverage, models, Network.of(collection(sets), sweep.design))
                worst = rates.iloc[:2].max(axis=None)
                report(f"\n{name}, {sets}: rotations labelled, at most", f"{worst:.1%}", "5%", worst <= 0.05)
                print(rates.round(3).to_string())
                print(labelled_features(coverage, sweep).round(3).to_string())
                print(f"Sets captured, of {len(coverage.sets)}: {coverage.pooled}")


if __name__ == "__main__":
    run(main)
