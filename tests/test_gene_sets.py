import numpy as np
import pytest
from scipy import stats

from exprism.analysis.genes.enrichment import NOISE_STRATA, matched_tails, over_representation
from exprism.analysis.genes.sets import COLLECTIONS, Collection, collection, set_names
from exprism.analysis.genes.species import human_genes
from exprism.analysis.genes.typed import search_sets, split_names


def test_enrichment_equals_a_loop_of_fisher_tests():
    sets, rng = collection("hallmark"), np.random.default_rng(0)
    universe = set(rng.choice(human_genes().table.index, 20_000, replace=False))
    hits = universe & {*sets.members("HALLMARK_HYPOXIA")[:80], *rng.choice(sorted(universe), 300)}
    table = over_representation(hits, universe, sets)
    background = universe & set(sets.symbols)
    for row in table.itertuples():
        members, chosen = background & set(sets.members(row.set)), background & hits
        cells = [
            [len(members & chosen), len(chosen - members)],
            [len(members - chosen), len(background - members - chosen)],
        ]
        assert row.p_value == pytest.approx(stats.fisher_exact(cells, alternative="greater").pvalue, rel=1e-6)
    ranks = np.arange(1, len(table) + 1)
    np.testing.assert_allclose(
        table["fdr"], np.minimum.accumulate((table["p_value"] * len(table) / ranks)[::-1])[::-1]
    )
    assert table["set"][0] == "HALLMARK_HYPOXIA"


def test_matched_tails_are_a_close_bound_on_shuffling_among_equally_noisy_genes():
    rng, noise = np.random.default_rng(0), np.arange(2000)
    hits, sets = (rng.random(shape) < 0.2 * (noise / 2000) ** 4 for shape in (2000, (8, 2000)))
    shuffled = rng.permuted(np.tile(hits.reshape(NOISE_STRATA, -1), (5000, 1, 1)), axis=2).reshape(5000, -1)
    null, overlap = shuffled @ sets.T.astype(float), (sets & hits).sum(axis=1)
    expected, tails = matched_tails(hits, sets, noise)
    np.testing.assert_allclose(expected, null.mean(axis=0), atol=0.1)
    np.testing.assert_allclose(tails, (null >= overlap).mean(axis=0), atol=0.04)
    assert stats.hypergeom.sf(overlap - 1, 2000, sets.sum(axis=1), hits.sum()).min() < 0.001 < tails.min()


def test_a_set_that_is_merely_noisy_is_not_enriched_but_a_planted_one_is():
    sets, rng = collection("hallmark"), np.random.default_rng(0)
    noisy, planted = (
        sets.symbols.isin(sets.members(f"HALLMARK_{name}")) for name in ("HYPOXIA", "APOPTOSIS")
    )
    noise = rng.normal(2 * noisy)
    hits = (rng.normal(noise) > 2.5) | (planted & (rng.random(len(noise)) < 0.3))
    table = over_representation(sets.symbols[hits], sets.symbols, sets, noise).set_index("set")
    assert table["fdr"]["HALLMARK_APOPTOSIS"] < 1e-10 and table["p_value"]["HALLMARK_HYPOXIA"] > 0.05
    assert table["fisher_p_value"]["HALLMARK_HYPOXIA"] < 1e-10


def test_random_protein_coding_genes_are_enriched_for_nothing():
    genes, rng = human_genes().table, np.random.default_rng(0)
    coding = genes.index[genes["type"] == "protein-coding"]
    lists = (rng.choice(coding, 800, replace=False) for _ in range(40))
    assert (
        sum(
            (over_representation(hits, genes.index, collection("hallmark"))["fdr"] < 0.05).any()
            for hits in lists
        )
        <= 4
    )


def test_old_symbols_are_updated_and_counted_once():
    assert Collection.from_sets({"set": ["SEPT7", "SEPTIN7", "tp53"]}).membership.sum() == 2


def test_the_collections_are_whole():
    sizes = {name: len(set_names(name)) for name in COLLECTIONS}
    assert sizes == {
        "hallmark": 50, "reactome": 1615, "go_process": 7658, "cgp": 3384, "tft": 610, "tft_gtrd": 518,
        "cancer_modules": 431, "cell_types": 700, "bands": 299, "wikipathways": 664,
    }  # fmt: skip


@pytest.mark.parametrize(
    "text", ["TP53 MYC", "TP53\r\nMYC\r\n\r\nTP53", '"TP53", "MYC"', "TP53;\u00a0MYC\t", 'c("TP53","MYC")']
)
def test_pasted_genes(text):
    assert split_names(text) == ["TP53", "MYC"]


def test_sets_are_found_by_their_words():
    assert search_sets("gamma interferon")[0] == ("hallmark", "HALLMARK_INTERFERON_GAMMA_RESPONSE")
    assert search_sets(" ") == []
