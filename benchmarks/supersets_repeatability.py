"""Whether supersets read as a few sets, and recur in other fits. Names of cohorts may follow DATA_DIR."""

import sys
from dataclasses import replace

import numpy as np
from common import report, run, timed
from scipy.optimize import linear_sum_assignment
from supersets_common import fit, tumours

from exprism.analysis.core import Array, Cohort
from exprism.analysis.core.specimens import patient_codes
from exprism.analysis.stats.correlation import unit_rows
from exprism.analysis.stats.splitting import draw_patients
from exprism.analysis.supersets import SupersetResult

COHORTS = ("colon", "tcga_lusc", "glioma_phillips")
SAME, RELATED = 0.8, 0.6
SEEDS = 3


def sets_for_half(model: SupersetResult, cohort: Cohort) -> Array:
    """How many sets carry half of each superset's absolute weight, once every set has an SD of 1."""
    weights = np.abs(model.encoder.set_weights[model.alive]) * model.set_scores(model.levels(cohort)).std(
        axis=1
    )
    carried = np.cumsum(-np.sort(-weights, axis=1), axis=1)
    return (carried < carried[:, -1:] / 2).sum(axis=1) + 1


def fidelity(model: SupersetResult, cohort: Cohort) -> Array:
    """Each superset's r with what its name says: the signed sum of its leading sets' plain gene means."""
    means = unit_rows(model.wiring.matrix().T @ model.levels(cohort))
    signs = np.sign(np.take_along_axis(model.encoder.set_weights, model.leading, axis=1))
    named = np.einsum("kl,kln->kn", signs, means[model.leading])
    return (unit_rows(named) * unit_rows(model.scores)).sum(axis=1)[model.alive]


def recurring(first: Array, second: Array, copy: float = SAME) -> int:
    """One-to-one matches at |r| > 0.8, less those that correlate beyond `copy` with a better match."""
    first, second = unit_rows(first), unit_rows(second)
    r = np.abs(first @ second.T)
    rows, columns = linear_sum_assignment(r, maximize=True)
    matched = r[rows, columns]
    alike = np.maximum(*(np.abs(each @ each.T) for each in (first[rows], second[columns])))
    kept: list[int] = []
    for pair in np.argsort(-matched):
        if matched[pair] > SAME and (alike[pair, kept] <= copy).all():
            kept.append(pair)
    return len(kept)


def scores_of(model: SupersetResult, cohort: Cohort) -> Array:
    """Of every sample, even one that `apply` would withhold."""
    levels = replace(model, samples=cohort.samples.rename_axis("sample").reset_index()).levels(cohort)
    return model.encoder.superset_scores(model.set_scores(levels))[model.alive]


def report_recurrence(what: str, pairs: list[tuple[Array, Array]], judged: bool = True) -> None:
    distinct, unrelated = ([recurring(*pair, copy) for pair in pairs] for copy in (SAME, RELATED))
    report(
        f"  Distinct supersets that recur {what}",
        f"{distinct}; under r {RELATED}: {unrelated}",
        "15" * judged,
        min(distinct) >= 15,
    )


def measure(cohort: Cohort, preset: str) -> None:
    models, seconds = zip(
        *(timed(lambda s=s: fit(cohort, preset=preset, seed=s)) for s in range(SEEDS)), strict=True
    )
    half, named = (np.concatenate([each(m, cohort) for m in models]) for each in (sets_for_half, fidelity))
    report(
        "  Sets that carry half: median, most", f"{np.median(half):.0f}, {half.max()}", "10", half.max() <= 10
    )
    report("  r with its leading sets: median, least", f"{np.median(named):.2f}, {named.min():.2f}")
    ratios = [m.error("supersets") / m.error("pca") for m in models]
    report(
        "  Held-out error over PCA 10's",
        " ".join(f"{each:.3f}" for each in ratios),
        "under 1",
        max(ratios) < 1,
    )
    dead = max(m.dead.mean() for m in models)
    report("  Dead, at most", f"{dead:.1%}", "5%", dead <= 0.05)
    report("  A fit, median", f"{np.median(seconds):.1f} s")
    first, *others = (m.scores[m.alive] for m in models)
    report_recurrence("in another seed", [(first, other) for other in others])
    side = draw_patients(patient_codes(cohort.samples), 0.5, np.random.default_rng(0))
    halves = [fit(cohort.select(np.flatnonzero(side == s)), preset=preset, seed=s) for s in (0, 1)]
    report_recurrence("in disjoint halves", [tuple(scores_of(m, cohort) for m in halves)])


def on_noise(cohort: Cohort) -> None:
    """Sets that share genes correlate even here, so this much recurrence says nothing of biology."""
    noise = replace(cohort, values=np.random.default_rng(0).permuted(cohort.values, axis=1))
    side = np.arange(cohort.n_samples) % 2
    seeds = [fit(noise, seed=s) for s in (0, 1)]
    halves = [fit(noise.select(np.flatnonzero(side == s)), seed=s) for s in (0, 1)]
    for what, models in (("in another seed", seeds), ("in disjoint halves", halves)):
        report_recurrence(what, [tuple(scores_of(m, noise) for m in models)], judged=False)


def main() -> None:
    for name in sys.argv[2:] or COHORTS:
        cohort = tumours(name)
        for preset in ("standard", "dense"):
            report(f"{name}, {preset}", f"{cohort.n_samples} samples")
            measure(cohort, preset)
        report(f"{name}, standard", "each gene shuffled over the samples")
        on_noise(cohort)


if __name__ == "__main__":
    run(main)
