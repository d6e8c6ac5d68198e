from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.spatial.distance import cdist

from exprism.analysis.core import Units, variables
from exprism.analysis.errors import Refusal
from exprism.analysis.som import SOM, SPOT_KINDS, SUPPORTING_MAPS, SomResult
from exprism.analysis.som.lattice import coordinates
from exprism.analysis.som.spots import spot_name
from exprism.analysis.som.training import map_errors


def plain_update(values, nodes, grid, sigma):
    weights = np.exp(-cdist(coordinates(grid), coordinates(grid)[nodes], "sqeuclidean") / (2 * sigma**2))
    return weights @ values / weights.sum(axis=1, keepdims=True)


def test_metagenes_are_the_neighbourhood_means_of_their_genes(som, reference):
    expected = plain_update(som.centred_values(reference), som.genes["node"], som.grid, som.settings.sigma)
    np.testing.assert_allclose(som.metagenes, expected, atol=1e-5)


def test_errors_match_their_definitions(som, reference):
    distances = cdist(som.centred_values(reference), som.metagenes)
    first, second = coordinates(som.grid)[distances.argsort(axis=1)[:, :2].T]
    assert som.quantisation_error == pytest.approx(distances.min(axis=1).mean(), rel=1e-5)
    assert som.topographic_error == pytest.approx((abs(first - second).max(axis=1) > 1).mean(), abs=0.002)


def test_the_fast_schedule_is_as_good_as_a_plain_batch_som(som, reference):
    values = som.centred_values(reference)
    weights = values[np.random.default_rng(0).permutation(len(values))[: som.grid**2]]
    for sigma in [*np.geomspace(8, som.settings.sigma, 25), *[som.settings.sigma] * 10]:
        weights = plain_update(values, cdist(values, weights).argmin(axis=1), som.grid, sigma)
    quantisation, topographic = map_errors(values, weights.astype(np.float32), som.grid)
    assert som.quantisation_error < 1.01 * quantisation
    assert som.topographic_error < topographic + 0.02


def test_the_map_is_repeatable_and_ignores_sample_variables(som, reference, fit):
    again = fit(replace(reference, samples=reference.samples[[]]))
    np.testing.assert_array_equal(again.metagenes, som.metagenes)
    pd.testing.assert_frame_equal(again.spot_labels, som.spot_labels)


@pytest.mark.parametrize("kind", ["overexpression", "group", "kmeans", "correlation", "dmap"])
def test_each_planted_module_has_a_spot_that_is_active_in_its_group(som, reference, kind):
    groups = variables.groups(reference.samples, "group")
    spots = som.spots(kind, groups)
    module = som.genes["gene"].str[1:].astype(int) // 100
    of_gene = spots.labels[som.genes["node"]]
    own = [np.bincount(of_gene[(module == number) & (of_gene >= 0)]).argmax() for number in range(3)]
    # A single D-map spot falls below 90% on a third of all seeds.
    assert (
        module[np.isin(of_gene, own)].map(dict(enumerate(own))) == of_gene[np.isin(of_gene, own)]
    ).mean() > 0.9
    for spot, group in zip(own, "abc", strict=True):
        active = som.spot_expression(spots)[spot] > som.activity_threshold(spots)
        assert (active == (groups == group)).mean() > 0.9


def test_underexpression_spots_are_the_lowest_nodes(som):
    node = som.metagenes.min(axis=1).argmin()
    assert som.spots("underexpression").labels[node] >= 0


def test_spot_expression_is_the_mean_of_its_genes(som, reference):
    spots = som.spots()
    inside = spots.labels[som.genes["node"]] == 1
    expected = som.centred_values(reference)[inside].mean(axis=0)
    np.testing.assert_allclose(som.spot_expression(spots)[1], expected, atol=1e-5)
    assert np.isnan(som.node_expression(np.flatnonzero(som.population == 0))).all()


def test_spot_names_run_past_z():
    assert [spot_name(number) for number in (0, 25, 26, 27, 52)] == ["A", "Z", "AA", "AB", "BA"]


def test_supporting_maps_match_one_node_worked_by_hand(som, reference):
    node = next(n for n in range(17, 31) if som.population[n] > 1)
    genes, metagene = som.centred_values(reference)[som.genes["node"] == node], som.metagenes[node]
    beside = som.metagenes[[node - 1, node + 1, node - 16, node + 16]]
    states = np.digitize(metagene, np.quantile(som.metagenes, [0.25, 0.75]))
    expected = {
        "population": len(genes),
        "variance": np.log10(metagene.var(ddof=1)),
        "distance": np.sqrt(((beside - metagene) ** 2).mean(axis=1)).mean(),
        "correlation": np.corrcoef(metagene, genes)[0, 1:].mean(),
        "deviation": np.sqrt(((genes - metagene) ** 2).mean()),
        "entropy": stats.entropy(np.bincount(states), base=2),
    }
    assert {name: som.supporting_map(name)[node] for name in SUPPORTING_MAPS} == pytest.approx(expected, 1e-4)


def test_genes_that_are_left_out_are_counted_and_one_with_a_gap_is_not(reference, fit):
    values = reference.values.copy()
    values[:3, :20], values[3:5], values[5], values[6, 0] = np.nan, 700, np.arange(60) % 3, np.nan
    som = fit(replace(reference, values=values), max_genes=1500)
    assert som.genes["gene"][0] == "g6"
    assert (som.left_out["incomplete"], som.left_out["constant"]) == (3, 2)
    assert len(som.genes) + sum(som.left_out.values()) == 1500
    assert "2 with one value throughout and 3 missing in over 20%" in som.methods_paragraph()


def test_log_ratios_keep_their_amplitude(reference, fit):
    change = np.random.default_rng(0).normal(size=(1500, 1)) * np.array([-1, -0.1, 0, 0.1, 1])
    som = fit(replace(reference.select(range(5)), values=change, units=Units.LOG_RATIO))
    assert som.metagenes[:, 4].std() == pytest.approx(10 * som.metagenes[:, 3].std(), rel=0.01)


@pytest.mark.parametrize(("n_samples", "grid"), [(3, 10), (4, 40), (6, 11)])
def test_a_tiny_cohort_gives_a_whole_result(reference, fit, n_samples, grid):
    cohort = reference.select(range(n_samples))
    som = fit(replace(cohort, values=cohort.values[:300], genes=cohort.genes[:300]), grid=grid)
    assert som.metagenes.shape == (grid**2, n_samples)
    assert np.isfinite(som.metagenes).all()
    assert set(som.tables()["spots"]["kind"]) >= {"overexpression", "kmeans"}


def test_cohorts_that_cannot_be_mapped_are_refused(reference, fit):
    with pytest.raises(Refusal, match="at least 3 samples"):
        SOM.check(reference.select([0, 1]))
    with pytest.raises(Refusal, match="at least 100 genes"):
        SOM.check(replace(reference, values=reference.values[:99], genes=reference.genes[:99]))
    with pytest.raises(Refusal, match="all the same"):
        fit(replace(reference, values=reference.values[:, :1] * np.arange(1, 61)))


def test_a_saved_map_gives_the_same_tables_and_projections(som, batch, tmp_path):
    som.save(tmp_path)
    loaded = SomResult.load(tmp_path)
    for name, table in som.tables().items():
        pd.testing.assert_frame_equal(loaded.tables()[name], table)
    pd.testing.assert_frame_equal(loaded.apply(batch).samples, som.apply(batch).samples)
    assert set(loaded.tables()["spots"]["kind"]) == set(SPOT_KINDS) - {"group"}


def test_tables_place_nodes_and_survive_a_sample_named_node(som):
    tables = replace(som, samples=("node", *som.samples[1:])).tables()
    assert list(tables["metagenes"])[:2] == ["node_", "node"]
    np.testing.assert_array_equal(tables["metagenes"]["node"], som.metagenes[:, 0])
    assert tables["genes"].eval("node == x + 16 * y").all()
