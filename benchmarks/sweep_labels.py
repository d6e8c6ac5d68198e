"""The speed and the false labels of network projection, on the full sweep of tcga_lusc."""

import numpy as np
from common import load, report, run, timed
from sweep_common import full_sweep

from exprism.analysis.genes.sets import Collection, collection
from exprism.analysis.sweep import ALGORITHMS, CoverageSettings, Spec, label
from exprism.analysis.sweep.kernels import normal_scores
from exprism.analysis.sweep.labelling import by_rewiring, closed_form, extremes
from exprism.analysis.sweep.projection import Network, critical_z
from exprism.analysis.sweep.settings import REAL

SETS, NULL_DRAWS = 700, 4


def main() -> None:
    rng, go = np.random.default_rng(0), collection("go_process")
    with full_sweep("tcga_lusc") as (sweep, models):
        testable = Network.of(go, sweep.design).names
        sets = Collection.from_sets(
            {name: go.members(name) for name in rng.choice(testable, SETS, replace=False)}
        )
        network = Network.of(sets, sweep.design)
        score, real = closed_form(network), [spec for spec in sweep.specs if spec.data == REAL]
        score(models.get(real[0]).weights, "pca")  # Compiles.

        # PCA five times over, as in the paper's count of features.
        every = [*real, *[spec for spec in real if spec.algorithm == "pca"] * 4]
        labelled, seconds = timed(
            lambda: [extremes(score(models.get(s).weights, s.algorithm)) for s in every]
        )
        features = sum(len(each["high"]) for each in labelled)
        report(f"Labels for {features:,} features x {SETS} sets", f"{seconds:.1f} s", "8 s", seconds <= 8)

        weights = np.vstack([models.get(Spec(name, 50)).weights for name in ALGORITHMS])
        ranked = np.zeros(weights.shape, np.float32)
        ranked[:, network.genes] = normal_scores(weights, network.genes).T
        swapped = by_rewiring(network, 300, 0)(ranked, "")
        r = np.corrcoef(network.z(ranked[:, network.genes].T).ravel(), swapped.ravel())[0, 1]
        report("Closed form against 300 rewirings", f"r = {r:.4f}", "0.995", r >= 0.995)

        for name in ALGORITHMS:
            own = [spec for spec in real if spec.algorithm == name]
            false = []
            for spec in own * (NULL_DRAWS * (5 if name == "pca" else 1)):
                null = models.get(spec).weights[:, rng.permutation(len(sweep.design.genes))]
                false.append(np.abs(score(null, name)).max() > critical_z(len(null) * SETS))
            rate = float(np.mean(false))
            report(
                f"A false label, {name} with genes shuffled",
                f"{rate:.1%} of {len(false)} models",
                "7%",
                rate <= 0.07,
            )

        for title, each in (
            (f"{SETS} GO sets", sets),
            *((n, collection(n)) for n in ("hallmark", "reactome")),
        ):
            coverage, seconds = timed(
                lambda each=each: label(
                    sweep,
                    load("tcga_lusc"),
                    CoverageSettings(null="closed_form"),
                    checkpoints=models.checkpoints,
                    collections=lambda _: each,
                )
            )
            permuted = coverage.curves.query("data != @REAL and scope == 'model'").groupby("algorithm")[
                "coverage"
            ]
            means = permuted.mean()
            measured = (
                f"{means.min():.2%} to {means.max():.2%} ({means.idxmax()}); most {permuted.max().max():.1%}"
            )
            report(f"Mean coverage of a permuted model, {title}", measured, "0.5%", means.max() <= 0.005)
            labelled_share = np.mean([(own > 0).mean() for _, own in permuted])
            report("  permuted models with any label", f"{labelled_share:.0%}")
            report("  all pooled, permuted", f"{coverage.summary()['permuted_coverage']:.2%}")
            report("  the whole job, real and permuted, with Fisher's tests", f"{seconds:.0f} s")

        for name, own in sweep.models.query("data == @REAL").groupby("algorithm"):
            dead = own["dead"].sum() / own["k"].sum()
            report(f"Dead units, {name}", f"{dead:.2%}", "2%", dead <= 0.02)


if __name__ == "__main__":
    run(main)
