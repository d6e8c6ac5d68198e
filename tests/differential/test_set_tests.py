"""GSEA, the test between samples and the folding of sets, on bare arrays."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from formulaic import model_matrix
from scipy import sparse, stats

from exprism.analysis.differential.gsea import gsea, running_score
from exprism.analysis.differential.linear import Design
from exprism.analysis.differential.redundancy import folded_into
from exprism.analysis.differential.set_scores import set_test

ANSWERS = Path(__file__).parent / "answers"
DESIGNS = {
    "three a side": ("three_each", "group"),
    "pairs": ("pairs", "patient + group"),
    "batch": ("batch_and_age", "batch + age + group"),
    "slope": ("batch_and_age", "batch + group + age"),
    "interaction": ("batch_and_age", "batch * group"),
}


def blocks_of(size, count):
    return sparse.csr_array(np.repeat(np.eye(count, dtype=int), size, axis=1))


@pytest.mark.parametrize("name", DESIGNS)
def test_a_few_sets_get_the_p_of_limmas_fry(name):
    data, formula = DESIGNS[name]
    samples = pd.read_csv(ANSWERS / f"{data}.samples.csv")
    logs = np.log2(pd.read_csv(ANSWERS / f"{data}.csv.gz").filter(regex=r"^s\d").to_numpy(float) + 1)
    design = Design(np.zeros(len(samples), int), model_matrix(formula, samples).to_numpy(float)[:, 1:])
    statistic, p_values = set_test(logs[logs.mean(axis=1) > 3][:300], design, blocks_of(25, 12), True)
    limma = pd.read_csv(ANSWERS / "sets.csv").query("design == @name")
    np.testing.assert_allclose(p_values, limma["p_value"], rtol=1e-4)
    assert ((statistic > 0) == limma["up"]).all()


def coregulated(rng, n, sets=40, size=25):
    """Genes of unequal noise, in sets that each follow a factor of their own, more or less closely."""
    shared = np.repeat(rng.normal(0, 1, (sets, n)) * rng.uniform(0, 0.8, (sets, 1)), size, axis=0)
    noise = rng.lognormal(-1, 0.4, (sets * size, 1)) * (shared + rng.normal(0, 1, shared.shape))
    return rng.uniform(3, 10, (sets * size, 1)) + noise


def test_coregulated_sets_are_not_found_by_chance_and_a_changed_one_is():
    rng, design, sets = np.random.default_rng(0), Design.two_groups(np.arange(6) < 3), blocks_of(25, 40)
    null, true = [], []
    for _ in range(200):
        logs = coregulated(rng, 6)
        null.extend(set_test(logs, design, sets, True)[1])
        logs[:25, :3] += 1.5
        true.append(stats.false_discovery_control(set_test(logs, design, sets, True)[1])[0] < 0.05)
    assert 0.03 < np.mean(np.less(null, 0.05)) < 0.06 and np.mean(np.less(null, 0.005)) < 0.007
    assert np.mean(true) > 0.85


def test_neither_the_order_of_the_samples_nor_their_depth_matters():
    rng, case, sets = np.random.default_rng(0), np.arange(8) < 4, blocks_of(25, 40)
    logs, order = coregulated(rng, 8), rng.permutation(8)
    first = set_test(logs, Design.two_groups(case), sets, True)[0]
    np.testing.assert_allclose(set_test(logs[:, order], Design.two_groups(case[order]), sets, True)[0], first)
    deeper = set_test(logs + 0.1 * case, Design.two_groups(case), sets, True)[0]
    np.testing.assert_allclose(deeper, first, atol=0.1)


def test_gaps_in_one_group_of_a_shifted_batch_make_no_difference_between_the_groups():
    rng, case, batch = np.random.default_rng(0), np.arange(16) % 2 == 1, np.arange(16) // 8
    logs, design = coregulated(rng, 16) + 6 * batch, Design(batch, case[:, None] * 1.0)
    whole = set_test(logs, design, blocks_of(25, 40), True)[0]
    logs[:25, case & (batch == 1)] = np.where(
        rng.random((25, 4)) < 0.5, np.nan, logs[:25, case & (batch == 1)]
    )
    np.testing.assert_allclose(set_test(logs, design, blocks_of(25, 40), True)[0], whole, atol=0.5)


@pytest.fixture(scope="module")
def ranking():
    """A statistic, and sets of many sizes that lean either way, from not at all to strongly."""
    rng = np.random.default_rng(0)
    statistic, flags = np.sort(rng.standard_t(5, 4000))[::-1], np.zeros((40, 4000), int)
    for row, lean in zip(flags, np.linspace(-0.55, 0.55, 40), strict=True):
        odds = np.exp(lean * statistic.clip(-3, 3))
        row[rng.choice(4000, rng.integers(15, 200), replace=False, p=odds / odds.sum())] = 1
    return statistic, sparse.csr_array(flags)


def test_the_running_score_equals_a_loop(ranking):
    statistic, sets = ranking
    inside = sets.toarray()[0] > 0
    steps = np.where(inside, np.abs(statistic) / np.abs(statistic[inside]).sum(), -1 / (~inside).sum())
    before, after, leading = running_score(statistic, np.flatnonzero(inside))
    np.testing.assert_allclose(after, steps.cumsum()[inside], atol=1e-12)
    assert before.min() == pytest.approx(steps.cumsum().min())
    assert (leading == (np.flatnonzero(inside) > steps.cumsum().argmin())).all()


@pytest.mark.slow
def test_gsea_agrees_with_gseapy(ranking):
    import gseapy

    statistic, sets = ranking
    genes = np.array([f"G{i}" for i in range(len(statistic))])
    named = {f"{i:02}": list(genes[row > 0]) for i, row in enumerate(sets.toarray())}
    options = {"outdir": None, "no_plot": True, "method": "multilevel", "eps": 1e-10, "threads": 1}
    theirs = gseapy.prerank(pd.Series(statistic, genes), named, **options).res2d.sort_values("Term")
    ours, leading = gsea(statistic, sets)
    np.testing.assert_allclose(ours["es"], theirs["ES"].astype(float), atol=1e-9)
    np.testing.assert_allclose(ours["nes"], theirs["NES"].astype(float), rtol=0.04)
    for row, edge in enumerate(theirs["Lead_genes"]):
        own = slice(*sets.indptr[row : row + 2])
        assert set(genes[sets.indices[own][leading[own]]]) == set(edge.split(";"))
    # Both are estimates, whose error grows with the depth of the tail.
    here, there = np.log10(ours["p_value"]), np.log10(theirs["NOM p-val"].to_numpy(float).clip(1e-10))
    assert ((there < -5) & (there > -10)).sum() >= 3
    np.testing.assert_allclose(here, there, rtol=0.1, atol=0.2)


def test_a_set_is_folded_into_the_best_that_has_half_its_genes_and_takes_in_no_others():
    members = {"a": range(10), "b": range(5, 15), "c": range(10, 16), "d": range(7, 12), "e": []}
    genes = sparse.csr_array(np.array([np.isin(np.arange(16), each) for each in members.values()]))
    assert list(folded_into(pd.Series(list(members)), genes)) == ["", "a", "", "a", ""]
