"""Tests of gene sets on real samples: false sets, true sets, agreement with GSEApy, and time.

    python benchmarks/pathways.py DATA_DIR [null alone lists planted real gseapy speed]

"Unweighted" is a moderated t test of mean z-scores. camera follows Wu and Smyth (2012), with the correlation
estimated or fixed at limma's 0.01. "Rotation" is the default test without its shrinking of set variances.
"""

import sys
from contextlib import suppress
from dataclasses import replace
from functools import cache
from unittest.mock import patch

import numpy as np
import pandas as pd
from common import load, report, run, timed

from exprism.analysis.core import Units
from exprism.analysis.differential import DIFFERENTIAL, preranked, set_scores
from exprism.analysis.differential.cutoffs import Cutoffs
from exprism.analysis.differential.gsea import gsea
from exprism.analysis.differential.linear import Design
from exprism.analysis.differential.moderated import moderated_t
from exprism.analysis.differential.over_represented import over_represented
from exprism.analysis.differential.preranked import ranked_genes, testable_sets
from exprism.analysis.errors import Refusal
from exprism.analysis.genes.sets import collection
from exprism.analysis.preprocess.expression import log_expression
from exprism.analysis.stats.correlation import unit_rows
from exprism.analysis.stats.p_values import adjusted_p, two_sided_p

COHORTS = {
    "tcga_lusc": "group == 'tumour'",
    "colon": "sex == sex",
    "glioma_phillips": "histology == histology",
    "multitissue": "tissue == 'kidney' and study != 'GTEx'",
    "geuvadis": "sex == sex",
}
REAL = [
    ("tcga_lusc", "group", "tumour", "normal"),
    ("colon", "subtype", "MSI", "CIN"),
    ("multitissue", "tissue", "kidney", "lung"),
    ("glioma_phillips", "subtype", "Mesenchymal", "Proneural"),
]
SETTINGS = DIFFERENTIAL.settings(by="group", case="b", control="a")
GATED = ("default", "unweighted", "rotation")
"""These take the larger of their own p and GSEA's."""


@cache
def named(name):
    """With one row for each symbol, and only genes that every draw will test."""
    cohort = load(name)
    symbols = cohort.genes["human_symbol"]
    kept = ((symbols != "") & ~symbols.duplicated()).to_numpy()
    if cohort.units is Units.COUNTS:
        kept &= np.median(cohort.values, axis=1) >= 10
    return replace(cohort, values=cohort.values[kept], genes=cohort.genes[kept].reset_index(drop=True))


@cache
def sets_of(name, sets):
    return testable_sets(collection(sets), pd.Index(named(name).genes["human_symbol"]))


def drawn(name, n, rng, change=0, batch=False, columns=None):
    """n a side, with a log2 `change` of each gene. Counts keep a quarter to all of their depth.

    A batch shifts every gene, and holds three quarters of one group and a quarter of the other.
    """
    real = named(name)
    if columns is None:
        columns = rng.choice(np.flatnonzero(real.samples.eval(COHORTS[name])), 2 * n, replace=False)
    case = np.arange(2 * n) < n
    second = (np.arange(2 * n) % 4 == 0) ^ case
    shifts = np.outer(np.ones(real.n_genes) * change, case) + np.outer(
        rng.normal(0, 0.5 * batch, real.n_genes), second
    )
    values = real.values[:, columns] + shifts
    if real.units is Units.COUNTS:
        kept = 2 ** (shifts - shifts.max(axis=1, keepdims=True)) * rng.uniform(0.25, 1, 2 * n)
        values = rng.binomial(real.values[:, columns].astype(int), kept)
    variables = {"group": np.where(case, "b", "a")} | ({"batch": np.where(second, "y", "x")} if batch else {})
    samples = pd.DataFrame(variables, [f"s{i}" for i in range(2 * n)])
    design = Design(second * batch * 1, case[:, None] * 1.0)
    return replace(real, values=values.astype(np.float32), samples=samples), design


def between_samples(logs, design, membership):
    """Each test's statistic and p for each set, before GSEA has a say."""
    sizes, df = membership.sum(axis=1), design.residual_df
    genes = unit_rows(logs)
    unweighted = moderated_t(membership @ genes / sizes[:, None] - genes.mean(axis=0), design, False)
    with patch.object(set_scores, "FEW_SETS", np.inf):
        rotation = set_scores.set_test(logs, design, membership, True)
    return {
        "default": set_scores.set_test(logs, design, membership, True),
        "unweighted": (unweighted["statistic"].to_numpy(), unweighted["p_value"].to_numpy()),
        "rotation": rotation,
    } | cameras(logs, design, membership, sizes, df)


def cameras(logs, design, membership, sizes, df):
    from scipy.special import ndtri

    genes = moderated_t(logs, design, True).fillna({"statistic": 0, "p_value": 1})
    z = (-np.sign(genes["statistic"]) * ndtri(genes["p_value"] / 2)).to_numpy()
    n, found = len(z), {}
    inflation = np.square(membership @ unit_rows(logs - design.fitted(logs))).sum(axis=1) / sizes
    gap = (membership @ z / sizes - z.mean()) * n / (n - sizes)
    pooled = ((n - 1) * z.var(ddof=1) - gap**2 * sizes * (n - sizes) / n) / (n - 2)
    for name, vif, own_df in (
        ("camera", np.maximum(inflation, 1), df),
        ("camera 0.01", 1 + 0.01 * (sizes - 1), n - 2),
    ):
        statistic = gap / np.sqrt(pooled * (vif / sizes + 1 / (n - sizes)))
        found[name] = statistic, two_sided_p(statistic, own_df)
    return found


def calls(name, cohort, design, sets="hallmark", result=None):
    """By test, each set's direction if it passes 5% FDR, else 0. The default is the product's own answer."""
    names, membership = sets_of(name, sets)
    tests = between_samples(log_expression(cohort).astype(float), design, membership)
    # GSEA's p can only take sets away, so most null draws need not wait for it.
    if result or any((adjusted_p(tests[test][1]) < 0.05).any() for test in GATED):
        table = preranked(result or DIFFERENTIAL.fit(cohort, SETTINGS), cohort, sets).table
        table = table.set_index("set").reindex(names)
        nes, by_gsea = table["nes"].to_numpy(), table["gsea_p_value"].to_numpy()
        for test in GATED:
            tests[test] = nes, np.where(tests[test][0] * nes > 0, np.maximum(tests[test][1], by_gsea), 1)
        tests["default"] = nes, table["p_value"].to_numpy()
        tests |= {"GSEA": (nes, by_gsea)} if result else {}
    return pd.DataFrame(
        {
            test: np.where(adjusted_p(np.nan_to_num(p, nan=1)) < 0.05, np.sign(statistic), 0)
            for test, (statistic, p) in tests.items()
        }
    )


def shares(rows):
    return "; ".join(f"{test} {share:.1%}" for test, share in pd.DataFrame(rows).mean().items())


def null():
    for n, batch, draws in ((3, False, 200), (4, True, 60), (20, False, 60)):
        rng, found = np.random.default_rng(n), {"hallmark": [], "go_process": []}
        for name in COHORTS:
            for _ in range(draws):
                cohort, design = drawn(name, n, rng, batch=batch)
                for sets, rows in found.items():
                    rows.append(calls(name, cohort, design, sets).any())
        for sets, rows in found.items():
            own = np.array([row["default"] for row in rows])
            title = f"{n} a side{', batch' * batch}, {sets}: any set in {len(rows)} draws"
            report(title, shares(rows), "7%", own.mean() <= 0.07)
            report("  the default, by cohort", str(own.reshape(len(COHORTS), -1).mean(axis=1)))


def gsea_alone(draws=6):
    rng = np.random.default_rng(0)
    for n in (3, 20):
        cohorts = (drawn(name, n, rng)[0] for name in np.repeat(list(COHORTS), draws))
        tables = (preranked(DIFFERENTIAL.fit(each, SETTINGS), each, "hallmark").table for each in cohorts)
        found = np.array([(table["gsea_fdr"] < 0.05).sum() for table in tables])
        report(
            f"{n} a side, GSEA alone",
            f"sets in {(found > 0).sum()} of {len(found)}, median {np.median(found):g}",
        )


def lists(draws=16):
    """Over-representation in GO, at the usual cut-off and at the loosest on offer."""
    rng = np.random.default_rng(0)
    for n in (3, 20):
        found = []
        for name in np.repeat(list(COHORTS), draws):
            result = DIFFERENTIAL.fit(cohort := drawn(name, n, rng)[0], SETTINGS)
            found.append({str(each): any_listed(result, cohort, each) for each in (Cutoffs(), Cutoffs(0.1))})
        report(f"{n} a side, over-representation: any set in {len(found)} draws", shares(found))


def any_listed(result, cohort, cutoffs):
    if cutoffs.calls(result.genes).any():
        with suppress(Refusal):
            return over_represented(result, cohort, collection("go_process"), cutoffs)["fdr"].min() < 0.05
    return False


def changes(kind, membership, rng):
    """Each gene's log2 change, and each set's true direction."""
    (n_sets, n_genes), strong = membership.shape, kind != "weak"
    change, truth = strong * rng.normal(0, 1, n_genes) * (rng.random(n_genes) < 0.25), np.zeros(n_sets)
    for row in rng.choice(n_sets, {"knockout": 5, "weak": 3, "scattered": 0}[kind], replace=False):
        genes = membership[[row]].indices
        genes, truth[row] = genes[rng.random(len(genes)) < (0.6 if strong else 0.8)], rng.choice([-1, 1])
        change[genes] = truth[row] * (rng.uniform(0.5, 1.5, len(genes)) if strong else 0.5)
    return change, truth


def in_lists(result, cohort, names, found):
    """Adds the calls of over-representation: plain, matched for expression, and where the default agrees."""
    found[["Fisher", "matched"]] = 0.0
    try:
        table = over_represented(result, cohort, collection("hallmark"), Cutoffs())
    except Refusal:
        table = pd.DataFrame(columns=["list"])
    for name, part in table.groupby("list"):
        part = part.set_index("set").reindex(names)
        for test, p in (("Fisher", "fisher_p_value"), ("matched", "p_value")):
            found.loc[adjusted_p(part[p].fillna(1).to_numpy()) < 0.05, test] = 1 if name == "up" else -1
    return found.assign(agreed=found["matched"] * (found["matched"] == found["default"]))


def planted(draws=24):
    """A false set has under a tenth of its genes in the planted ones."""
    for kind in ("knockout", "weak", "scattered"):
        rng, power, false = np.random.default_rng(0), [], []
        for name in np.repeat(list(COHORTS), draws):
            names, membership = sets_of(name, "hallmark")
            change, truth = changes(kind, membership, rng)
            cohort, design = drawn(name, 3, rng, change)
            result = DIFFERENTIAL.fit(cohort, SETTINGS)
            found = in_lists(result, cohort, names, calls(name, cohort, design, result=result))
            apart = membership @ (np.abs(truth) @ membership > 0) < membership.sum(axis=1) / 10
            power.append(found.eq(truth, axis=0)[truth != 0].mean())
            false.append(found[apart].abs().sum() / found.abs().sum().clip(lower=1))
        if kind != "scattered":
            mean = pd.DataFrame(power).mean()
            report(f"{kind}: true sets found", shares(power), "more", mean["default"] > mean["unweighted"])
        report(f"{kind}: realised FDR in {len(false)} draws", shares(false))


def real(draws=25):
    """True sets are those that both the default and the unweighted test find with 20 or more a side."""
    rng = np.random.default_rng(0)
    for name, by, case, control in REAL:
        sides = [np.flatnonzero(named(name).samples[by] == group) for group in (case, control)]

        def found(n, name=name, sides=sides):
            columns = np.concatenate([rng.choice(side, n, replace=False) for side in sides])
            return calls(name, *drawn(name, n, rng, columns=columns))

        whole = found(min(40, *map(len, sides)))
        truth = whole["default"][(whole["default"] == whole["unweighted"]) & (whole["default"] != 0)]
        power = [found(3).loc[truth.index].eq(truth, axis=0).mean() for _ in range(draws)]
        report(f"{case} vs {control}, 3 a side: of {len(truth)} sets", shares(power))


def against_gseapy():
    import gseapy

    cohort, sets = load("colon"), collection("go_process")
    result = DIFFERENTIAL.fit(cohort, DIFFERENTIAL.settings(by="subtype", case="MSI", control="CIN"))
    ranking = ranked_genes(result, cohort, sets)["statistic"]
    names, membership = testable_sets(sets, ranking.index)
    (ours, _), seconds = timed(lambda: gsea(ranking.to_numpy(), membership))
    some = {name: sets.members(name) for name in names[::10]}
    options = {"outdir": None, "no_plot": True, "method": "multilevel", "eps": 1e-10, "threads": 1}
    theirs, slow = timed(lambda: gseapy.prerank(ranking, some, **options).res2d.set_index("Term"))
    ours, their_p = ours.set_axis(names).loc[theirs.index], theirs["NOM p-val"].astype(float).clip(1e-10)
    report(f"CPU seconds: {len(names):,} sets here / {len(some)} in GSEApy", f"{seconds:.1f} / {slow:.1f}")
    report("NES, largest relative gap", f"{(ours['nes'] / theirs['NES'].astype(float) - 1).abs().max():.1%}")
    ratio = np.log10(ours["p_value"] / their_p)
    for band, own in ratio.groupby(pd.cut(their_p, [0, 1e-6, 1e-3, 1]), observed=True):
        gaps = f"median {10 ** own.median():.2f}, from {10 ** own.min():.2f} to {10 ** own.max():.2f}"
        report(f"p over GSEApy's, {len(own)} sets in {band}", gaps)


def speed():
    """In a process that has not read the collection yet, as a job's has not."""
    for name, by, case, control in REAL[:2]:
        cohort = load(name)
        result = DIFFERENTIAL.fit(cohort, DIFFERENTIAL.settings(by=by, case=case, control=control))
        collection.cache_clear()
        found, seconds = timed(lambda result=result, cohort=cohort: preranked(result, cohort, "go_process"))
        report(f"GO on {name}, {len(found.table):,} sets: CPU seconds", f"{seconds:.1f}", "5 s", seconds <= 5)


def main():
    parts = {
        "null": null,
        "alone": gsea_alone,
        "lists": lists,
        "planted": planted,
        "real": real,
        "gseapy": against_gseapy,
        "speed": speed,
    }
    for name in sys.argv[2:] or parts:
        parts[name]()


if __name__ == "__main__":
    run(main)
