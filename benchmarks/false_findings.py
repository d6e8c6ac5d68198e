"""False findings between random groups of real tumours, and the power that guarding against them costs.

    python benchmarks/false_findings.py DATA_DIR [groups replicates batch models strata stages forest]

"Ignored" is the same analysis with the patient, batch or stratum column taken out of the sample table.
"""

import sys
from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd
from common import fit, load, report, run

from exprism.analysis.core import Cohort
from exprism.analysis.core.contrast import Contrast
from exprism.analysis.core.group_names import substages
from exprism.analysis.core.strata import shuffles
from exprism.analysis.core.verdict import Verdict
from exprism.analysis.differential import DIFFERENTIAL
from exprism.analysis.preprocess.expression import log_expression
from exprism.analysis.ranking.forest import out_of_bag
from exprism.analysis.ranking.scores import Training
from exprism.analysis.signature import SIGNATURE
from exprism.analysis.som import fit_classifier
from exprism.analysis.survival import OutcomeSettings, compare_score, compare_variable, select_patients
from exprism.analysis.survival.expression import gene_flags, split_p_values
from exprism.analysis.survival.small_groups import small_group_test, small_groups
from exprism.analysis.sweep import PREDICTION, SWEEP, TRAIT

DRAWS, PLANTED = 40, 1000


@cache
def tumours(name):
    cohort = load(name)
    return cohort.select(np.flatnonzero(cohort.samples["group"] == "tumour"))


def drawn(n, rng):
    """Tumours of tcga_lusc, each thinned to between a quarter and all of its depth."""
    real = tumours("tcga_lusc")
    counts = real.values[:, rng.choice(real.n_samples, n, replace=False)].round().astype(int)
    return rng.binomial(counts, rng.uniform(0.25, 1, n))


def cohort_of(counts, **variables):
    samples = pd.DataFrame(variables, [f"s{i}" for i in range(counts.shape[1])])
    return replace(load("tcga_lusc"), values=counts.astype(np.float32), samples=samples)


def planted(counts, case, rng):
    """Halves some well-expressed genes in one group or the other."""
    rows = rng.choice(np.flatnonzero(np.median(counts, axis=1) >= 20), PLANTED, replace=False)
    counts = counts.copy()
    counts[rows] = rng.binomial(
        counts[rows], np.where((np.arange(PLANTED) % 2 == 0)[:, None] == case, 0.5, 1)
    )
    return counts, rows


def hits(counts, case, **variables):
    cohort = cohort_of(counts, group=np.where(case, "b", "a"), **variables)
    genes = DIFFERENTIAL.fit(cohort, DIFFERENTIAL.settings(by="group", case="b", control="a")).genes
    return pd.Index(cohort.genes["gene"]).get_indexer(genes["gene"][genes["fdr"] < 0.05])


def errors_and_power(title, draws, make, ignored=False):
    """`make` gives counts, the cases' flags and further variables."""
    rng, rows = np.random.default_rng(0), []
    for _ in range(draws):
        counts, case, variables = make(rng)
        variables = {} if ignored else variables
        changed, truth = planted(counts, case, rng)
        found = hits(changed, case, **variables)
        true = np.isin(found, truth).sum()
        rows.append(
            (len(hits(counts, case, **variables)), true / PLANTED, (len(found) - true) / max(len(found), 1))
        )
    false, power, fdr = np.array(rows).T
    measured = f"hits in {(false > 0).sum()} of {draws}, median {np.median(false):g}; "
    measured += f"power {power.mean():.0%}, FDR {fdr.mean():.1%}"
    report(
        title + ", ignored" * ignored, measured, "" if ignored else "10% of draws", (false > 0).mean() <= 0.1
    )


def groups():
    # The smallest groups lie near the target, which 40 draws cannot resolve.
    for n, draws in {3: 10 * DRAWS, 5: 10 * DRAWS, 10: DRAWS, 30: DRAWS, 100: DRAWS}.items():
        errors_and_power(f"{n} a side", draws, lambda rng, n=n: (drawn(2 * n, rng), np.arange(2 * n) < n, {}))


def resampled(counts, patient, rng):
    return rng.poisson(counts[:, patient] * rng.lognormal(0, 0.15, (len(counts), len(patient))))


def replicates():
    def thrice(rng):
        patient = np.repeat(np.arange(20), 3)
        return resampled(drawn(20, rng), patient, rng), patient < 10, {"patient": [f"p{i}" for i in patient]}

    def paired(rng):
        patient = np.tile(np.arange(10), 2)
        return (
            resampled(drawn(10, rng), patient, rng),
            np.arange(20) < 10,
            {"patient": [f"p{i}" for i in patient]},
        )

    for title, make in (("10 patients a side, 3 samples each", thrice), ("10 pairs", paired)):
        errors_and_power(title, DRAWS, make)
        errors_and_power(title, 10, make, ignored=True)


def in_batches(n, rng):
    """The second half has a shift in every gene, and half the depth."""
    second, counts = np.arange(n) >= n // 2, drawn(n, rng)
    shift = np.minimum(0.5 * rng.lognormal(0, 0.3, (len(counts), 1)), 1)
    return rng.binomial(counts, np.where(second, shift, 1)), np.where(second, "second", "first")


def lopsided(n, rng, share=0.8):
    """Flags the cases: this share of the first half of the samples, and the rest of the second."""
    half = np.arange(n // 2) < share * (n // 2)
    return np.r_[rng.permutation(half), rng.permutation(~half)]


def batch():
    def make(rng):
        counts, batches = in_batches(60, rng)
        return counts, lopsided(60, rng), {"batch": batches}

    def needless(rng):
        return drawn(60, rng), lopsided(60, rng), {"batch": np.repeat(["first", "second"], 30)}

    for title, each in (("30 a side, batch 80:20", make), ("the same, a batch with no effect", needless)):
        errors_and_power(title, DRAWS, each)
        errors_and_power(title, 10, each, ignored=True)


def models():
    rng = np.random.default_rng(0)
    counts, batches = in_batches(160, rng)
    base = cohort_of(counts)
    sweep, som = SWEEP.fit(base, SWEEP.settings()), fit(base)
    sides = {"by": "group", "case": "b"}
    spec = {"algorithm": "pca", "k": max(k for k in sweep.sizes if k <= 25)}

    def verdicts(case, **variables):
        cohort = replace(base, samples=base.samples.assign(group=np.where(case, "b", "a"), **variables))
        return [
            TRAIT.run(sweep, cohort, TRAIT.settings(**sides)).verdict is Verdict.SIGNIFICANT,
            PREDICTION.run(sweep, cohort, PREDICTION.settings(**sides, **spec)).verdict
            is Verdict.SIGNIFICANT,
            fit_classifier(som, cohort, "group").verdict is Verdict.SIGNIFICANT,
        ]

    # A real programme, blurred with as much noise again, and taken within each batch.
    marker = log_expression(base, np.flatnonzero(base.genes["symbol"] == "AKR1C1"))[0].reshape(2, -1)
    marker = (marker - marker.mean(axis=1, keepdims=True)) / marker.std()

    def real(share):
        ranks = (marker + rng.normal(size=marker.shape)).argsort(axis=1).argsort(axis=1)
        return (ranks >= np.array([[1 - share], [share]]) * ranks.shape[1]).ravel()

    cases = {
        "coin-toss labels": (DRAWS, lambda: verdicts(rng.random(160) < 0.5)),
        "batch 80:20": (DRAWS, lambda: verdicts(lopsided(160, rng), batch=batches)),
        "batch 80:20, ignored": (10, lambda: verdicts(lopsided(160, rng))),
        "a weak real trait, batch 80:20": (20, lambda: verdicts(real(0.8), batch=batches)),
        "a weak real trait, batch 50:50, ignored": (20, lambda: verdicts(real(0.5))),
    }
    for title, (draws, draw) in cases.items():
        trait, prediction, classifier = np.sum([draw() for _ in range(draws)], axis=0)
        report(
            f"Significant of {draws}: {title}",
            f"trait {trait}, Predict it {prediction}, map's classifier {classifier}",
        )


def pooled():
    lung, brain = tumours("tcga_lusc"), tumours("tcga_gbm")
    _, own, other = np.intersect1d(lung.genes["gene"], brain.genes["gene"], return_indices=True)
    samples = pd.concat([lung.samples, brain.samples])[["patient", "project", "os_days", "os_event"]]
    values = np.hstack([lung.values[own], brain.values[other]])
    return Cohort(values, lung.genes.iloc[own].reset_index(drop=True), samples, lung.units)


def strata():
    cohort, rng = pooled(), np.random.default_rng(0)
    everyone = select_patients(cohort.samples, OutcomeSettings())
    cohort = cohort.select(everyone.positions)
    rows = np.flatnonzero(gene_flags(cohort, select_patients(cohort.samples, OutcomeSettings()))[1])
    for ignored in (False, True):
        shares, signatures = [], []
        for order in shuffles(cohort.n_samples, 10 if ignored else 5 * DRAWS, rng, everyone.strata):
            samples = cohort.samples.copy()
            samples[["os_days", "os_event"]] = samples[["os_days", "os_event"]].to_numpy()[order]
            each = replace(cohort, samples=samples.drop(columns=["project"] * ignored))
            patients = select_patients(each.samples, OutcomeSettings())
            shares.append(np.mean(split_p_values(each, rows[::5], patients, "median") < 0.05))
            genes = tuple(cohort.genes["gene"].iloc[rng.choice(rows, 20, replace=False)])
            signatures.append(
                SIGNATURE.fit(each, SIGNATURE.settings(genes=genes, permutations=199)).comparison.p_value
            )
        passed = np.sum(np.array(signatures) <= 0.05)
        found = f"genes {np.mean(shares):.1%}; signatures {passed} of {len(signatures)}"
        report("p < 0.05 in LUSC with GBM, survival shuffled in each" + ", ignored" * ignored, found)

    # A hazard ratio of 1.2 for each SD of a score, in strata that make no difference.
    samples = tumours("tcga_lusc").samples[["os_days", "os_event", "site"]].dropna().assign(os_event=1.0)
    found = {"no strata": [], "2 strata": [], f"{samples['site'].nunique()} hospitals": []}
    for _ in range(200):
        score, time = rng.normal(size=len(samples)), rng.exponential(900, len(samples))
        time, end = time / 1.2**score, rng.uniform(0, 1200, len(samples))
        table = samples.assign(os_days=np.minimum(time, end), os_event=1.0 * (time <= end))
        batches = ({}, {"batch": rng.choice(["x", "y"], len(table))}, {"batch": table["site"].astype(str)})
        for p_values, batch in zip(found.values(), batches, strict=True):
            each = table.assign(**batch)
            p_values.append(compare_score(each, select_patients(each, OutcomeSettings()), score).p_value)
    report(
        "Power in needless strata",
        "; ".join(f"{name} {np.mean(np.array(p) < 0.05):.0%}" for name, p in found.items()),
    )


def stages():
    samples, rng = load("tcga_luad").samples, np.random.default_rng(0)
    merged = samples.assign(stage=samples["stage"].replace(substages(samples["stage"].dropna().unique())))
    found, whole = (
        compare_variable(each, select_patients(each, OutcomeSettings()), "stage")
        for each in (samples, merged)
    )
    report(
        f"tcga_luad by stage, {len(found.groups)} groups",
        f"p = {found.p_value:.2g}; as I to IV, {whole.p_value:.2g}",
    )
    codes, null = pd.factorize(found.assignments["group"])[0], []
    for _ in range(400):
        labels = rng.permutation(codes)
        null.append(small_group_test(found.patients, labels, small_groups(found.patients, labels))[0])
    report("The same with stages shuffled, 400 times", f"p < 0.05 in {np.mean(np.array(null) <= 0.05):.1%}")


def forest():
    rng = np.random.default_rng(0)
    for cases, controls in ((3, 3), (5, 15), (10, 10)):
        case, errors = np.arange(cases + controls) < cases, []
        for seed in range(DRAWS):
            counts = drawn(len(case), rng)
            changed = counts.copy()
            changed[: len(counts) // 10] *= 1 + 7 * case
            trainings = (
                Training.of(cohort_of(each), case, np.arange(len(case))) for each in (counts, changed)
            )
            errors.append(
                [out_of_bag(each.values, Contrast.independent(case), seed)[0] for each in trainings]
            )
        null, signal = np.mean(errors, axis=0)
        report(
            f"Out-of-bag error, {cases} vs {controls}",
            f"random groups {null:.0%}; a tenth of the genes up eightfold {signal:.0%}",
        )


def main():
    parts = {part.__name__: part for part in (groups, replicates, batch, models, strata, stages, forest)}
    for name in sys.argv[2:] or parts:
        parts[name]()


if __name__ == "__main__":
    run(main)
