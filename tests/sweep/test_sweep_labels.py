import numpy as np
import pytest
from scipy import special, stats

from exprism.analysis.errors import Refusal
from exprism.analysis.genes.enrichment import over_representation
from exprism.analysis.genes.identifiers import labels
from exprism.analysis.genes.sets import Collection, collection
from exprism.analysis.readers import Source, read_gene_sets
from exprism.analysis.sweep import ALGORITHMS, COVERAGE, Spec, kernels, labelling
from exprism.analysis.sweep.model import high_weights
from exprism.analysis.sweep.projection import Network, critical_z


@pytest.fixture(scope="module")
def network(sweep):
    return Network.of(collection("hallmark"), sweep.design)


@pytest.fixture(scope="module")
def coverage(sweep, cohort, checkpoints, tmp_path_factory):
    folder = tmp_path_factory.mktemp("coverage")
    COVERAGE.run(sweep, cohort, COVERAGE.settings(null="closed_form"), checkpoints=checkpoints).save(folder)
    return COVERAGE.result.load(folder)


def test_normal_scores_match_scipy_with_ties_and_signed_zeros():
    weights = np.random.default_rng(0).normal(size=(5, 400)).round(1).astype(np.float16)
    genes = np.arange(3, 400, 2)
    wanted = special.ndtri((stats.rankdata(weights[:, genes].astype(float), axis=1) - 0.5) / len(genes))
    np.testing.assert_allclose(kernels.normal_scores(weights, genes).T, wanted, atol=1e-5)


def test_rewiring_keeps_every_degree(network):
    edges, other = network.edges.toarray(), kernels.rewired(network.edges, np.random.default_rng(0)).toarray()
    assert other.max() == 1 and (edges * other).sum() < 0.2 * edges.sum()
    assert all((edges.sum(axis) == other.sum(axis)).all() for axis in (0, 1))


def test_the_closed_form_matches_300_rewirings(network):
    # The weights follow each gene's number of sets, which a null without the degrees would call signal.
    weights = np.random.default_rng(0).normal(size=(20, 1200)).astype(np.float32)
    weights[:, network.genes] += network.edges.sum(axis=0)
    closed, swapped = (
        network.z(weights[:, network.genes].T),
        labelling.by_rewiring(network, 300, 0)(weights, ""),
    )
    assert np.corrcoef(closed.ravel(), swapped.ravel())[0, 1] > 0.995
    assert closed.std() == pytest.approx(swapped.std(), rel=0.03)


def test_null_models_of_heavy_tailed_weights_are_seldom_labelled_but_always_by_the_papers_test(network):
    nulls = np.random.default_rng(0).standard_t(2, (400, 10, 1200)).astype(np.float16)
    ours, theirs = labelling.closed_form(network), labelling.by_rewiring(network, 10, 0)
    assert (
        np.mean([np.abs(ours(each, "ica")).max() > critical_z(10 * len(network.names)) for each in nulls])
        <= 0.07
    )
    assert all(np.abs(theirs(each, "ica")).max() > critical_z(10) for each in nulls[:20])


def test_every_algorithm_captures_the_planted_sets_and_permuted_data_next_to_none(coverage, simulate):
    captured = coverage.captured.set_index("set")
    assert set(captured.index[:3]) == set(simulate.programmes)
    assert (captured.loc[list(simulate.programmes), "found_by"] == " ".join(ALGORITHMS)).all()
    assert coverage.curves.query("data == 'permuted' and scope == 'model'")["coverage"].mean() < 0.005


def test_coverage_is_what_a_plain_loop_counts(coverage, sweep, models, network):
    def covered(specs, searched=None):
        z = [network.feature_z(row, spec.algorithm) for spec in specs for row in models.get(spec).weights]
        limit = stats.norm.isf(0.025 / ((searched or len(z)) * len(network.names)))
        found = {each.argmax() for each in z if each.max() > limit} | {
            each.argmin() for each in z if each.min() < -limit
        }
        return len(found) / len(network.names)

    rows = coverage.curves.query("data == 'real' and k == 4 and algorithm in ['nmf', 'all'] and seed != 1")
    up_to_4 = [spec for spec in sweep.specs if spec.data == "real" and spec.k <= 4]
    nmf = [spec for spec in up_to_4 if spec.algorithm == "nmf"]
    assert rows["scope"].tolist() == ["model", "ensemble", "all", "all"]
    pooled = [covered(each, len(coverage.features)) for each in (nmf, up_to_4)]
    assert rows["coverage"].tolist() == [covered(nmf[2:3]), covered(nmf[2:]), *pooled]


def test_each_features_enriched_set_is_that_of_fishers_test(coverage, sweep, models):
    spec, names = Spec("ica", 4), labels(sweep.design.genes)
    rows = coverage.labels.iloc[sweep.rows(spec)].head(3)
    for weights, row in zip(models.get(spec).weights, rows.itertuples(), strict=False):
        best = over_representation(names[high_weights(weights) == 1], names, collection("hallmark")).iloc[0]
        assert (row.enriched_set, row.enriched_side) == (best["set"], "high")
        assert row.enriched_p_value == pytest.approx(
            best["p_value"] * 2 * 4 * len(coverage.sets), rel=0.02, abs=0
        )


def test_a_few_sets_are_set_against_all_genes_and_not_against_each_other(sweep, models, simulate):
    e2f, other = (
        collection("hallmark").members(name) for name in (simulate.programmes[0], "HALLMARK_PEROXISOME")
    )
    network = Network.of(Collection.from_sets({"planted": e2f, "other": other}), sweep.design)
    z = np.array([network.feature_z(row, "ica") for row in models.get(Spec("ica", 4)).weights])
    assert z[:, 0].max() > 8 and np.abs(z[:, 1]).max() < 3
    with pytest.raises(Refusal, match="cohort’s identifiers"):
        Network.of(Collection.from_sets({"worm": [f"WBGene{i}" for i in range(9)]}), sweep.design)


def gmt(tmp_path, content):
    (tmp_path / "sets").write_bytes(content)
    return read_gene_sets(Source(tmp_path / "sets", "sets.gmt")).sets


@pytest.mark.parametrize(
    "content",
    [
        "β cells\tna\tINS\tIAPP\nB, naive\t\tCD19\tMS4A1\n".encode(),
        'β cells\tNA\tINS\tIAPP\tINS\t\r\n\t\t\t\r\n"B, naive"\tNA\t CD19 \tMS4A1\t\t\r\n'.encode("utf-16"),
        "\ufeff# mine\nβ cells\tINS\tIAPP\rB, naive\tCD19\tMS4A1".encode(),
    ],
)
def test_gene_sets_are_read_however_they_were_saved(tmp_path, content):
    assert gmt(tmp_path, content) == {"β cells": ["INS", "IAPP"], "B, naive": ["CD19", "MS4A1"]}


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"INS\nIAPP", "name, description, genes"),
        (b"a\tna\tINS\na\tna\tGCG", "A2 is blank or repeats"),
        (b"\n\n", "No gene sets|empty"),
    ],
)
def test_other_files_are_refused_with_the_cause(tmp_path, content, cause):
    with pytest.raises(Refusal, match=cause):
        gmt(tmp_path, content)
