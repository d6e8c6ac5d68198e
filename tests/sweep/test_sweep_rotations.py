"""The default labels: top genes, beside random rotations of the principal components."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from exprism.analysis.core.variables import derived_name
from exprism.analysis.genes.sets import collection
from exprism.analysis.sweep import COVERAGE, Spec, labelling
from exprism.analysis.sweep.projection import Network
from exprism.analysis.sweep.set_scores import distinct_sets, where_high
from exprism.analysis.sweep.top_genes import TopGenes


@pytest.fixture(scope="module")
def network(sweep):
    return Network.of(collection("hallmark"), sweep.design)


@pytest.fixture(scope="module")
def coverage(sweep, cohort, checkpoints, tmp_path_factory):
    folder = tmp_path_factory.mktemp("coverage")
    COVERAGE.run(sweep, cohort, COVERAGE.settings(), checkpoints=checkpoints).save(folder)
    return COVERAGE.result.load(folder)


def top_genes(sweep, weights, sign):
    weights = pd.Series(weights.astype(float), sweep.design.genes["symbol"])
    top = weights[weights.abs().nlargest(50).index]
    return top[top * sign > 0] / np.linalg.norm(weights)


def test_the_sets_among_top_genes_are_those_of_a_plain_loop_of_fishers_tests(sweep, training, network):
    weights = np.random.default_rng(0).normal(size=(20, 8)).astype(np.float32) @ training.axes[:8]
    members = [
        set(collection("hallmark").members(name)) & set(sweep.design.genes["symbol"])
        for name in network.names
    ]
    known, wanted = set().union(*members), []
    for sign in (1, -1):
        for feature, own in enumerate(weights):
            top = top_genes(sweep, own, sign)
            drawn = set(top.index) & known
            for row, genes in enumerate(members):
                if len(hits := drawn & genes) >= 5:
                    counts = [
                        [len(hits), len(drawn - genes)],
                        [len(genes - drawn), len(known - genes - drawn)],
                    ]
                    z = sign * max(stats.norm.isf(stats.fisher_exact(counts, "greater").pvalue), 0)
                    wanted.append((feature, row, len(hits), z, np.square(top[list(hits)]).sum()))
    found = TopGenes.of(weights, network.background).sets().to_numpy().tolist()
    assert len(wanted) > 10
    np.testing.assert_allclose(sorted(found), sorted(wanted), atol=1e-4)


@pytest.mark.parametrize("k", [2, 8])
def test_rotations_that_hold_the_planted_sets_are_seldom_labelled(coverage, training, network, k):
    rotations = np.vstack(stats.ortho_group.rvs(k, 1000 // k, 1)).astype(np.float32)

    def labelled(share, scale=1):
        z = labelling.by_top_genes(network, share)(rotations * scale @ training.axes[:k], "pca")
        return np.mean(np.abs(z).max(axis=0) > coverage.threshold(k, k))

    assert labelled(0) > 0.5, "Fisher's test alone would not do"
    share = coverage.critical_shares[k]
    assert 0.01 < max(labelled(share), labelled(share, np.sqrt(training.variances[:k]))) <= 0.05


def test_a_label_names_a_planted_set_and_counts_its_top_genes(coverage, sweep, models, simulate):
    rows = coverage.labels.iloc[sweep.rows(spec := Spec("ica", 8))]
    assert set(rows["high_set"]) == {"", *simulate.programmes}
    for weights, row in zip(models.get(spec).weights[:3], rows.itertuples(), strict=False):
        top = top_genes(sweep, weights, 1).index
        assert row.high_overlap == top.isin(collection("hallmark").members(row.high_set)).sum()


def test_the_curves_name_the_sets_and_stand_above_both_controls(coverage):
    models = coverage.curves.query("scope == 'model' and k == 8")
    means = models.groupby("data")["captured"].mean()
    ica = models.query("algorithm == 'ica' and data == 'real'").iloc[0]
    assert ica["captured"] == 3 > 4 * means["rotated"] and means["permuted"] == 0
    assert set(ica["sets"].split(", ")) == {"E2F TARGETS", "MYOGENESIS", "INTERFERON GAMMA RESPONSE"}
    assert coverage.pooled["rotated"] >= coverage.captured["by_rotations"].sum()


def test_a_captured_set_is_high_where_it_was_planted(coverage, cohort, simulate):
    table, _ = coverage.with_samples(cohort.samples, "group")
    table = table.reset_index().set_index("set").loc[list(simulate.programmes)]
    assert table["high_in"].tolist() == ["high", "", ""]
    muscle = table.loc["HALLMARK_MYOGENESIS"]
    assert set(muscle["genes"].split(", ")) <= set(collection("hallmark").members("HALLMARK_MYOGENESIS"))
    assert np.corrcoef(coverage.set_scores[muscle["index"]], cohort.samples["muscle"])[0, 1] > 0.95
    assert cohort.samples["muscle"][muscle["highest_samples"].split(", ")].min() > 3.5


def test_sets_are_seldom_high_in_random_groups_and_not_tested_in_groups_found_from_expression():
    rng = np.random.default_rng(0)
    samples = pd.DataFrame({"group": list("abc") * 12}, [f"S{i}" for i in range(36)])
    false = [where_high(rng.normal(size=(10, 36)), samples, "group")[0]["high_in"].any() for _ in range(40)]
    assert sum(false) <= 4
    scores = np.array([samples["group"] == "b"], float)
    table, remark = where_high(scores, samples.rename(columns=derived_name), derived_name("group"))
    assert table["high_in"].tolist() == ["b"] and "no p" in remark


def test_sets_of_mostly_the_same_leading_genes_are_drawn_once():
    assert distinct_sets(pd.Series(["A, B, C", "A, B, D", "A, E, F", "G, H"]), 2) == [0, 2]
