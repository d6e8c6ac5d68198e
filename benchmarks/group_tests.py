"""False positives of the box plots' tests and of gene correlations, on random groups of real samples."""

import time
from collections.abc import Callable
from itertools import combinations

import numpy as np
import pandas as pd
from common import load, report, run
from scipy import stats

from exprism.analysis.errors import Refusal
from exprism.analysis.overview.coexpression import Design, correlated_genes, correlations
from exprism.analysis.preprocess.expression import log_expression
from exprism.analysis.preprocess.gene_filter import usable_rows
from exprism.analysis.stats.group_tests import compare_groups

DRAWS = 2000
rng = np.random.default_rng(0)
Draw = Callable[[], pd.DataFrame]
"""Gives a random gene's `value` and a random `group` for some samples, with their design."""


def expression(name: str) -> tuple[np.ndarray, pd.DataFrame]:
    cohort = load(name)
    return log_expression(cohort, usable_rows(cohort)), cohort.samples.reset_index(drop=True)


def designs() -> dict[str, Draw]:
    (lung, samples), (tissues, donors) = expression("tcga_luad"), expression("multitissue")
    counts, totals = load("tcga_luad").values[usable_rows(load("tcga_luad"))], load("tcga_luad").totals
    tumours = samples.index[samples["group"] == "tumour"]
    pairs = np.array([own for own in samples.groupby("patient").indices.values() if len(own) == 2])
    kidneys = list(donors[donors["tissue"] == "kidney"].groupby("study").groups.values())

    def labels(*sizes: int) -> np.ndarray:
        return np.repeat(list("abcdefgh")[: len(sizes)], sizes)

    def independent(*sizes: int) -> Draw:
        return lambda: pd.DataFrame(
            {"value": rng.choice(lung)[rng.choice(tumours, sum(sizes), False)], "group": labels(*sizes)}
        )

    def paired(n: int, single: int = 0) -> pd.DataFrame:
        """A patient's tumour and normal tissue, labelled at random, and tumours of other patients."""
        both = rng.permuted(rng.choice(pairs, n, False), axis=1).T.ravel()
        own = np.r_[both, rng.choice(tumours.difference(pairs.ravel()), 2 * single, False)]
        group = np.r_[labels(n, n), labels(single, single)]
        return pd.DataFrame(
            {"value": rng.choice(lung)[own], "group": group, "patient": samples["patient"][own]}
        )

    def replicated(n: int) -> pd.DataFrame:
        """Each library is sequenced one to four times, at a tenth to a half of its depth."""
        times = rng.integers(1, 5, 2 * n)
        own, depth = np.repeat(rng.choice(tumours, 2 * n, False), times), rng.uniform(0.1, 0.5, times.sum())
        reads = rng.binomial(rng.choice(counts)[own].astype(int), depth)
        value = np.log2(reads / (depth * totals[own]) * 1e6 + 1)
        return pd.DataFrame(
            {
                "value": value,
                "group": np.repeat(labels(n, n), times),
                "patient": samples["patient"].to_numpy()[own],
            }
        )

    def batched(few: int, many: int) -> pd.DataFrame:
        """Kidneys of GTEx and TCGA. Each group is mostly from one."""
        own = np.concatenate([rng.choice(each, few + many, False) for each in kidneys])
        group = np.r_[labels(few, many), labels(many, few)]
        return pd.DataFrame(
            {"value": rng.choice(tissues)[own], "group": group, "batch": donors["study"][own]}
        )

    return {
        "3 vs 3": independent(3, 3),
        "3 vs 12": independent(3, 12),
        "4 groups of 3": independent(3, 3, 3, 3),
        "5 vs 100": independent(5, 100),
        "groups of 10, 20 and 60": independent(10, 20, 60),
        "3 pairs": lambda: paired(3),
        "20 pairs": lambda: paired(20),
        "10 pairs, and 15 vs 15 unpaired": lambda: paired(10, 15),
        "3 vs 3, with technical replicates": lambda: replicated(3),
        "15 vs 15, with technical replicates": lambda: replicated(15),
        "4 vs 4 in unbalanced batches": lambda: batched(1, 3),
        "25 vs 25 in unbalanced batches": lambda: batched(5, 20),
    }


def group_tests() -> None:
    for name, draw in designs().items():
        found, tests = [], set()
        for _ in range(DRAWS):
            table = draw().reset_index(drop=True)
            groups, values = pd.Categorical(table["group"]), table.pop("value").to_numpy(float)
            try:
                own = compare_groups(values, table, groups, "group", list(combinations(groups.categories, 2)))
            except Refusal:
                continue
            naive = stats.f_oneway(*(values[groups == each] for each in groups.categories)).pvalue
            found.append((own.overall.p_value, own.table["adjusted_p"].min(), naive))
            tests.add(own.overall.test)
        (overall, pair, naive), strict = (
            (np.array(found) < 0.05).mean(axis=0),
            np.mean(np.array(found)[:, 0] < 0.01),
        )
        report(
            f"{name}: {' or '.join(sorted(tests))}",
            f"p < 0.05: {overall:.1%}, any pair {pair:.1%}, without the design {naive:.1%}; "
            f"p < 0.01: {strict:.1%}",
        )


def gene_correlations() -> None:
    """A gene is shuffled among the patients of each batch, and set against all the others."""
    logs, donors = expression("multitissue")
    kidneys = list(donors[donors["tissue"] == "kidney"].groupby("study").groups.values())
    for size, times in ((6, 1), (30, 1), (15, 3)):
        for ranked in (False, True):
            rates = []
            for _ in range(200):
                own = [rng.choice(each, size, False) for each in kidneys]
                real, shuffled = (
                    np.repeat(np.concatenate(each), times) for each in (own, list(map(rng.permutation, own)))
                )
                table = pd.DataFrame(
                    {"batch": donors["study"].to_numpy()[real], "patient": [f"P{i}" for i in real]}
                )
                x, rows, everyone = (
                    rng.choice(logs)[shuffled],
                    rng.choice(logs, 500)[:, real],
                    np.arange(len(real)),
                )
                p = [
                    correlations(x, rows, Design.of(each, everyone), ranked)["p_value"].dropna()
                    for each in (table, table[[]])
                ]
                rates.append([(p[0] < 0.05).mean(), (p[0] < 0.001).mean(), (p[1] < 0.05).mean()])
            usual, strict, naive = np.nanmean(rates, axis=0)
            report(
                f"{'Spearman' if ranked else 'Pearson'}, {2 * size} patients x {times} in two batches",
                f"p < 0.05: {usual:.1%}, without the design {naive:.1%}; p < 0.001: {strict:.2%}",
            )
    cohort, start = load("tcga_luad"), time.process_time()
    genes = len(correlated_genes(cohort, int(usable_rows(cohort)[0]))[0])
    report(
        f"One gene against {genes:,} in {cohort.n_samples} samples", f"{time.process_time() - start:.2f} s"
    )


def main() -> None:
    group_tests()
    gene_correlations()


if __name__ == "__main__":
    run(main)
