"""Subtype accuracy and the 60/40 reproducibility of supersets, beside their baselines."""

from common import report, run, timed
from supersets_common import fit, tumours

from exprism.analysis.method import silent
from exprism.analysis.stats.cross_validation import ClassifierSettings
from exprism.analysis.supersets import CLASSIFIER, REPRODUCIBILITY, ReproducibilitySettings, screen_nodes
from exprism.analysis.supersets.classifier import MODELS


def measure(name: str) -> None:
    cohort = tumours(name)
    model = fit(cohort)
    found, seconds = timed(lambda: CLASSIFIER.run(model, cohort, ClassifierSettings(by="subtype"), silent))
    report(
        f"{name}: largest subtype of {len(found.predictions)} samples",
        f"{found.chance:.1%} ({seconds:.0f} s)",
    )
    for row in found.accuracies().itertuples():
        interval = f"{row.lower:.1%} to {row.upper:.1%}; balanced {row.balanced_accuracy:.1%}"
        report(f"  {MODELS[row.model]}", f"{row.accuracy:.1%} ({interval})")

    again, seconds = timed(lambda: REPRODUCIBILITY.run(model, cohort, ReproducibilitySettings(), silent))
    report(f"{name}: patients, events", f"{again.patients.n}, {again.patients.events} ({seconds:.0f} s)")
    screened = screen_nodes(model, model.set_scores(model.levels(cohort)), again.patients).table
    for level, rows in again.table.groupby("level", sort=False):
        jaccard = rows["jaccard"]
        spread = f"{jaccard.min():.3f} to {jaccard.max():.3f}; chance {rows['chance_jaccard'].mean():.3f}"
        report(f"  Jaccard of {level}s", f"{jaccard.mean():.3f} ({spread})")
        report(
            f"  {level}s that pass the screen",
            str((screened["p_value"][screened["level"] == level] <= 0.05).sum()),
        )


def main() -> None:
    for name in ("tcga_luad", "tcga_gbm", "colon"):
        measure(name)


if __name__ == "__main__":
    run(main)
