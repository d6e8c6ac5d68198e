from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from exprism.analysis.core import Cohort, Units
from exprism.analysis.differential import DIFFERENTIAL, DifferentialSettings, Preranked, preranked
from exprism.analysis.differential.cutoffs import Cutoffs
from exprism.analysis.differential.over_represented import over_represented
from exprism.analysis.errors import Refusal
from exprism.analysis.genes.annotation import annotate
from exprism.analysis.genes.sets import Collection, collection
from exprism.analysis.method import Results, silent

PLANTED = "HALLMARK_E2F_TARGETS"


@pytest.fixture(scope="module")
def cohort(study):
    counts, samples = study()
    return Cohort(counts.to_numpy(float), annotate(list(counts.index)), samples, Units.COUNTS)


@pytest.fixture(scope="module")
def result(cohort):
    return DIFFERENTIAL.fit(
        cohort, DifferentialSettings(by="group", case="treated", control="control"), silent
    )


@pytest.fixture(scope="module")
def found(result, cohort):
    return preranked(result, cohort, "hallmark")


def test_the_planted_set_comes_first(result, found, tmp_path):
    found.save(tmp_path)
    table = Preranked.load(tmp_path).table
    best, members = table.iloc[0], set(collection("hallmark").members(PLANTED))
    assert (best["set"], best["size"]) == (PLANTED, result.genes["symbol"].isin(members).sum())
    assert best["nes"] > 1 and best["fdr"] < 1e-6
    assert len(best["leading_edge"].split()) >= 60 and set(best["leading_edge"].split()) <= members
    p_values = table["p_value"].dropna()
    assert (p_values > 0).all() and p_values.is_monotonic_increasing


def test_sets_that_a_lopsided_ranking_cannot_score_come_last_and_count_as_tests(found):
    table, unscored = found.table, found.summary()["unscored"]
    assert unscored > 0 and table.tail(unscored)[["nes", "p_value", "fdr"]].isna().all(axis=None)
    assert table["fdr"][0] == pytest.approx(table["p_value"][0] * len(table), rel=1e-6, abs=0)
    by_gsea = stats.false_discovery_control(table["gsea_p_value"].fillna(1))
    np.testing.assert_allclose(table["gsea_fdr"][:-unscored], by_gsea[:-unscored])
    assert "could not be scored" in found.methods_paragraph()


def test_a_set_that_falls_has_a_negative_score(cohort):
    settings = DifferentialSettings(by="group", case="control", control="treated")
    best = preranked(DIFFERENTIAL.fit(cohort, settings, silent), cohort, "hallmark").table.iloc[0]
    assert best["set"] == PLANTED and best["nes"] < -1


def test_shuffled_symbols_give_nothing(result, cohort):
    genes = cohort.genes.assign(human_symbol=np.random.default_rng(0).permutation(cohort.genes["symbol"]))
    assert preranked(result, replace(cohort, genes=genes), "hallmark").table["fdr"].min() > 0.05


def test_weaker_duplicates_and_unknown_genes_change_nothing(result, cohort, found):
    extra = result.genes.head(50).assign(statistic=-99.0, mean=0.1)
    genes = pd.concat([extra, extra.assign(symbol=""), result.genes], ignore_index=True)
    pd.testing.assert_frame_equal(
        preranked(replace(result, genes=genes), cohort, "hallmark").table, found.table
    )


def test_too_few_known_genes_are_refused(result, cohort):
    with pytest.raises(Refusal, match="Only 0 of these 600 genes"):
        preranked(result, replace(cohort, genes=cohort.genes.assign(human_symbol="")), "hallmark")
    with pytest.raises(Refusal, match="no collection"):
        preranked(result, cohort, "kegg")


@pytest.mark.slow
def test_a_set_that_varies_together_is_not_found_between_random_groups(result, cohort):
    rng, runs = np.random.default_rng(0), []
    for _ in range(10):
        mixed = replace(cohort, samples=cohort.samples.assign(group=rng.permutation(cohort.samples["group"])))
        table = preranked(DIFFERENTIAL.fit(mixed, result.settings, silent), mixed, "hallmark").table
        runs.append(table.set_index("set").loc[PLANTED])
    passed = (pd.DataFrame(runs)[["p_value", "gsea_p_value"]] < 0.05).sum()
    assert passed["p_value"] <= 1 and passed["gsea_p_value"] >= 4


def test_a_single_set_of_ones_own_is_tested(result, cohort):
    own = Collection.from_sets({"mine": list(cohort.genes["gene"][:30]), "tiny": ["TP53"]})
    table = preranked(result, cohort, "own", collections=lambda name: own).table
    assert list(table["set"]) == ["mine"] and table["fdr"][0] < 0.01


def test_the_finding_names_the_set_and_an_earlier_result_still_gives_one(result, cohort, found):
    released = found.table.drop(columns=["gsea_fdr", "folded_into"])
    for each in (found, Preranked("hallmark", found.n_genes, released)):
        (finding,) = each.findings(Results(cohort, {"compare": result}))
        assert "Higher in treated: E2F targets" in finding.statement and finding.verdict == "Significant"
        assert ("GSEApy" in each.methods_paragraph()) == (each is not found)


@pytest.fixture(scope="module")
def mouse(mouse_study):
    counts, samples = mouse_study
    return Cohort(counts.to_numpy(float), annotate(list(counts.index)), samples, Units.COUNTS)


DRUG = {"by": "treatment", "case": "drug", "control": "vehicle"}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("settings", "planted", "sign"),
    [
        (DRUG | {"within": "genotype=WT"}, "INTERFERON_ALPHA_RESPONSE", 1),
        (DRUG | {"interaction": "genotype"}, "CHOLESTEROL_HOMEOSTASIS", 1),
        ({"by": "genotype", "case": "KO", "control": "WT", "test": "deseq2"}, "MYC_TARGETS_V2", -1),
        ({"by": "dose"}, "INTERFERON_ALPHA_RESPONSE", 1),
    ],
)
def test_each_design_finds_its_set_in_a_mouse(mouse, settings, planted, sign):
    dose = 10.5 * (mouse.samples["treatment"] == "drug") + mouse.samples["weight"] / 10
    mouse = replace(mouse, samples=mouse.samples.assign(dose=dose))
    result = DIFFERENTIAL.fit(mouse, DifferentialSettings(**settings), silent)
    table = preranked(result, mouse, "hallmark").table.set_index("set")
    row = table.loc[f"HALLMARK_{planted}"]
    assert row["fdr"] < 0.01 and sign * row["nes"] > 2 and table.index[0] == row.name
    assert set(row["leading_edge"].split()) <= set(mouse.genes["symbol"])
    best = over_represented(result, mouse, collection("hallmark"), Cutoffs(0.1)).iloc[0]
    assert (best["set"], best["list"]) == (row.name, "up" if sign > 0 else "down")


def test_over_representation_is_of_the_genes_at_the_cut_offs_among_those_tested(result, cohort):
    sets, genes = collection("hallmark"), result.genes.dropna(subset="fdr")
    for cutoffs in (Cutoffs(), Cutoffs(0.01, 4)):
        table = over_represented(result, cohort, sets, cutoffs).query("list == 'up'").set_index("set")
        up, inside = cutoffs.calls(genes) > 0, genes["symbol"].isin(sets.members(PLANTED))
        row = table.loc[PLANTED]
        assert (row["list_size"], set(row["genes"].split())) == (up.sum(), set(genes["symbol"][up & inside]))
        fisher = stats.fisher_exact(pd.crosstab(up, inside), "greater").pvalue
        assert np.log(row["fisher_p_value"]) == pytest.approx(np.log(fisher), rel=0.02)
    with pytest.raises(Refusal, match="no list to test"):
        over_represented(result, cohort, sets, Cutoffs(0.01, 100))


def test_a_set_is_not_over_represented_for_being_well_expressed(result, cohort):
    genes = result.genes.sort_values("mean", ascending=False, ignore_index=True)
    passes = (genes.index < 150) & (np.random.default_rng(0).random(len(genes)) < 0.6)
    biased = replace(result, genes=genes.assign(fdr=np.where(passes, 0.01, 1), log2_fold_change=1.0))
    sets = Collection.from_sets({"abundant": list(genes["gene"][:150:2])})
    row = over_represented(biased, cohort, sets, Cutoffs()).iloc[0]
    assert row["fisher_p_value"] < 1e-10 and row["p_value"] > 0.05
