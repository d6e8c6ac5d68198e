"""The default caller: planted outliers, null counts, frozen scoring and speed."""

from dataclasses import replace

import numpy as np
from common import report, run, timed
from outliers_common import auprc, cohort, draws, expressed, fitted, svd_scores, table

from exprism.analysis.method import silent
from exprism.analysis.outliers import OUTLIERS, OutlierSettings
from exprism.analysis.outliers.new import score_new
from exprism.analysis.preprocess.normalisation import size_factors

TARGETS = {
    "Kremer": {119: 0.60, 60: 0.48, 30: 0.32, 20: 0.16},
    "skin": {100: 0.70, 60: 0.61, 30: 0.42, 20: 0.21},
}
CELLS = 4000


def planted():
    for name, targets in TARGETS.items():
        for n, target in targets.items():
            drawn = list(draws(name, n, CELLS))
            ridge = auprc(drawn, [fitted(counts).cells.statistic for counts, _ in drawn])
            svd = auprc(drawn, [svd_scores(counts) for counts, _ in drawn])
            lead = 0.05 if name == "skin" else -1
            goal = f"{target}{' and SVD + 0.05' if lead > 0 else ''}"
            met = ridge >= max(target, svd + lead)
            report(f"AUPRC, {name}, n = {n}", f"{ridge:.3f} (SVD {svd:.3f})", goal, met)


def frozen():
    for name, targets in TARGETS.items():
        drawn, inside, outside = list(draws(name, max(targets), 400)), [], []
        for counts, _ in drawn:
            inside.append(fitted(counts).cells.statistic)
            outside.append(np.empty(counts.shape))
            for fold in np.array_split(np.arange(counts.shape[1]), 20):
                caller = fitted(np.delete(counts, fold, axis=1))
                outside[-1][:, fold] = score_new(caller, counts[:, fold])[0].statistic
        own, new = auprc(drawn, inside), auprc(drawn, outside)
        withheld = np.mean([np.isnan(scores[0]) for scores in outside])
        measured = f"{new:.3f} against {own:.3f}; {withheld:.1%} withheld"
        report(f"AUPRC frozen against in the cohort, {name}", measured, "within 0.03", abs(own - new) <= 0.03)


def null_counts(n, dispersion, family, rng):
    """Means with the five leading patterns of n real samples, and no outliers added.

    Among few samples such a pattern can be one sample's own, and so holds real outliers. The family
    `normal scores` is negative binomial with each sample's place along the patterns drawn afresh.
    """
    real = expressed(table("GTEx example"))[:3000, rng.choice(128, n, replace=False)]
    sizes = size_factors(real)
    logs = np.log(real / sizes + 1)
    u, singular, vt = np.linalg.svd(logs - logs.mean(axis=1, keepdims=True), full_matrices=False)
    if family == "normal scores":
        vt = rng.normal(0, n**-0.5, vt.shape)
    mean = sizes * np.exp(logs.mean(axis=1, keepdims=True) + (u[:, :5] * singular[:5]) @ vt[:5])
    spread = rng.lognormal(np.log(dispersion), 0.6, (len(real), 1))
    if family != "log-normal":
        return expressed(rng.poisson(mean * rng.gamma(1 / spread, spread, mean.shape)))
    return expressed(rng.poisson(mean * rng.lognormal(0, np.sqrt(spread), mean.shape)))


def null():
    rng = np.random.default_rng(0)
    for family, dispersion in (
        ("negative binomial", 0.02),
        ("negative binomial", 0.1),
        ("log-normal", 0.05),
        ("normal scores", 0.1),
    ):
        for n in (119, 60, 30, 20):
            callers = [fitted(null_counts(n, dispersion, family, rng)) for _ in range(600 // n)]
            rate = (
                np.mean([(c.cells.p_values(slice(None), slice(None)) < 1e-3).mean() for c in callers]) / 1e-3
            )
            with_call = np.mean([caller.calls().any(axis=0) for caller in callers])
            report(
                f"Null, {family} {dispersion}, n = {n}",
                f"{rate:.2f} × nominal; {with_call:.1%} with a call",
                "0.7 to 1.4; 5%",
                0.7 <= rate <= 1.4 and with_call <= 0.05,
            )


def speed():
    real = cohort("GTEx example")
    rng = np.random.default_rng(0)
    # Only a third of its genes are expressed, so it is also timed with those repeated to fill the table.
    full = rng.poisson(np.resize(expressed(real.values), real.values.shape) + 1).astype(np.float32)
    for whole in (real, replace(real, values=full)):
        result, seconds = timed(lambda whole=whole: OUTLIERS.fit(whole, OutlierSettings(), silent), 3)
        what = f"14,000 × 128, {len(result.tested):,} genes tested"
        report(f"Fit, {what}", f"{seconds:.2f} s", "3 s", seconds <= 3)
        frozen = OUTLIERS.fit(whole.select(range(1, 128)), OutlierSettings(), silent)
        new = whole.select([0])
        kept = rng.permutation(new.n_genes)[: new.n_genes * 9 // 10]
        partial = replace(new, values=new.values[kept], genes=new.genes.iloc[kept])
        for order, sample in (("", new), (" that lacks a tenth of the genes", partial)):
            seconds = timed(lambda frozen=frozen, sample=sample: frozen.apply(sample), 9)[1]
            report(f"A new sample{order}", f"{1000 * seconds:.0f} ms", "50 ms", seconds <= 0.05)


def main():
    for part in (planted, frozen, null, speed):
        part()


if __name__ == "__main__":
    run(main)
