import socket
from dataclasses import replace
from importlib import import_module

import numpy as np
import pandas as pd
import pytest
from scipy import sparse, stats

from exprism.analysis.core import Cohort, Units
from exprism.analysis.differential import DIFFERENTIAL, DifferentialSettings, Preranked, preranked
from exprism.analysis.differential.preranked import set_scores
from exprism.analysis.errors import Refusal
from exprism.analysis.genes.annotation import annotate
from exprism.analysis.genes.sets import collection
from exprism.analysis.method import silent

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


def test_sets_taken_in_batches_are_corrected_together(result, cohort, found, monkeypatch):
    monkeypatch.setattr(import_module(preranked.__module__), "_SETS_IN_BATCH", 10)
    table = preranked(result, cohort, "hallmark").table
    assert len(table) > 10 and set(table["set"]) == set(found.table["set"])
    assert table["fdr"][0] == pytest.approx(found.table["fdr"][0], rel=1e-6, abs=0)


def test_nothing_is_fetched_or_written(result, cohort, monkeypatch, tmp_path):
    attempts = []
    monkeypatch.setattr(socket, "getaddrinfo", lambda *address, **_: attempts.append(address))
    monkeypatch.setattr(socket.socket, "connect", lambda _, address: attempts.append(address))
    monkeypatch.chdir(tmp_path)
    preranked(result, cohort, "hallmark")
    assert not attempts and not list(tmp_path.iterdir())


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


def test_set_scores_equal_a_loop():
    rng = np.random.default_rng(0)
    logs, sets = rng.normal(5, 2, (30, 9)), rng.random((4, 30)) < 0.3
    genes = stats.zscore(logs, axis=1) / 3
    expected = [genes[members].mean(axis=0) - genes.mean(axis=0) for members in sets]
    np.testing.assert_allclose(set_scores(logs, sparse.csr_array(sets * 1)), expected)
