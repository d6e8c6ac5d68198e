import json
import subprocess
import sys
from functools import partial

import numpy as np
import pandas as pd
import pytest

from exprism.analysis.core import Cohort, Units
from exprism.analysis.differential import two_group_test
from exprism.analysis.errors import Refusal
from exprism.analysis.genes.annotation import annotate
from exprism.analysis.method import silent
from exprism.analysis.ranking import METHOD_TITLES, RANKING, RankingResult, RankingSettings
from exprism.analysis.ranking.scores import Training, best_first
from exprism.analysis.survival import judge_ranking

SETTINGS = RankingSettings(by="group", case="tumour", control="normal", trees=1000, subsamples=2)
PLANTED = {f"G{i}" for i in range(30, 50)}


def cohort_of(samples, units, n_genes=200, hazard=0.0):
    """The first 30 genes are never seen. The next 20 are up in tumours, and may also go with early death."""
    rng = np.random.default_rng(0)
    logs = rng.uniform(10, 14, (n_genes, 1)) + rng.normal(0, 0.4, (n_genes, len(samples)))
    # From a low start, so that they do not take over the library.
    logs[30:50] += 5 * (samples["group"] == "tumour").to_numpy() - 6
    if hazard:
        logs[30:50] -= hazard * (np.log(samples["os_days"].to_numpy()) - 6)
    values = rng.poisson(2**logs * rng.uniform(0.5, 2, len(samples))) if units is Units.COUNTS else logs
    values[:30] = 0
    genes = annotate([f"G{i}" for i in range(n_genes)])
    return Cohort(values.astype(np.float32), genes, samples, units)


@pytest.fixture(scope="module")
def cohort(clinic):
    return cohort_of(clinic(70, 10), Units.COUNTS, hazard=0.3)


@pytest.fixture(scope="module")
def result(cohort):
    told = []
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("exprism.analysis.ranking.fit.judge_ranking", partial(judge_ranking, permutations=99))
        result = RANKING.fit(cohort, SETTINGS, lambda done, step: told.append(done))
    assert told == sorted(told)
    assert told[-1] <= 1
    return result


@pytest.fixture(scope="module")
def three_pairs(clinic):
    cohort = cohort_of(clinic(3, 3)[["group", "patient"]], Units.LOG)
    cohort.values[60, :2] = np.nan
    return RANKING.fit(cohort, SETTINGS, silent)


def test_every_method_finds_the_planted_genes(result):
    assert result.methods == ("forest", "eps", "deseq2", "fold_change")
    assert (result.n_case, result.n_control, result.n_genes, result.out_of_bag_error) == (10, 10, 170, 0)
    for method in result.methods:
        assert method in METHOD_TITLES
        assert set(result.top(method)["gene"]) == PLANTED
        everything = result.top(method, 170)
        assert everything["score"].is_monotonic_decreasing
        assert list(everything["rank"]) == list(range(1, len(everything) + 1))
    assert set(result.ranking.query("separates")["gene"]) == PLANTED
    assert result.perfect_separators == 20


def test_the_test_and_the_fold_change_are_those_of_the_training_samples(cohort, result):
    group = result.latent.set_index("sample")["group"].reindex(cohort.samples.index).to_numpy()
    expected = two_group_test(cohort, group == "tumour", group == "normal").set_axis(cohort.genes["gene"])
    ranked = result.top("deseq2", 170).set_index("gene")
    expected = expected.loc[ranked.index]
    assert ranked["score"].to_numpy() == pytest.approx(expected["statistic"].abs(), rel=1e-3)
    assert ranked["log2_fold_change"].to_numpy() == pytest.approx(expected["log2_fold_change"], rel=1e-3)


def test_signatures_are_the_leading_genes_on_other_patients(cohort, result):
    patient = cohort.samples["patient"]
    assert result.held_out
    assert not set(patient[result.latent["sample"]]) & set(patient[list(result.judged.patients.names)])
    for row in result.judged.signatures.query("size == 5").itertuples():
        assert row.genes.split() == list(result.top(row.method, 5)["gene"])
        assert row.p_value < 0.05


def test_a_clear_signal_is_stable(result):
    assert list(result.stability["kind"]) == ["rerun"] * 2 + ["subsample"] * 4
    assert result.stability["shared"].min() >= 19
    for row in result.stability.query("kind == 'subsample'").itertuples():
        assert result.top(row.method)["selected"].sum() == pytest.approx(row.shared)


def test_the_published_p_stays_in_its_own_table(result):
    tables = result.tables()
    assert [name for name, table in tables.items() if "published_p" in table] == ["published_procedure"]
    assert len(tables["signatures"]) == len(tables["published_procedure"]) == 80


def test_three_pairs_without_survival(three_pairs):
    assert three_pairs.methods[2] == "moderated_t"
    assert three_pairs.judged is None
    assert "signatures" not in three_pairs.tables()
    assert set(three_pairs.top("moderated_t")["gene"]) == PLANTED
    assert "G60" not in set(three_pairs.ranking["gene"])
    assert three_pairs.ranking["selected"].isna().all()
    # One gene in ten splits three from three by chance, and the result must show those ties.
    assert three_pairs.perfect_separators > 25
    assert list(np.sign(three_pairs.latent["x"])) == [1, 1, 1, -1, -1, -1]


@pytest.mark.parametrize("name", ["result", "three_pairs"])
def test_a_result_survives_saving(name, request, tmp_path):
    result = request.getfixturevalue(name)
    result.save(tmp_path)
    loaded = RankingResult.load(tmp_path)
    assert json.dumps(loaded.summary(), allow_nan=False) == json.dumps(result.summary())
    assert loaded.methods_paragraph() == result.methods_paragraph()
    for stem, table in result.tables().items():
        pd.testing.assert_frame_equal(loaded.tables()[stem], table)


def test_a_gap_is_filled_without_regard_to_the_group(clinic):
    cohort = cohort_of(clinic(10, 10), Units.LOG)
    cohort.values[30, 0] = cohort.values[31, :5] = np.nan
    training = Training.of(cohort, np.arange(20) < 10, np.arange(20))
    assert list(training.rows[:2]) == [30, 32]
    assert training.values[0, 0] == pytest.approx(np.median(training.values[0, 1:]))
    assert list(training.separates()[:2]) == [False, True]


def test_sequencing_depth_alone_separates_nothing(clinic):
    cohort = cohort_of(clinic(20, 0), Units.COUNTS)
    cohort.values[:, :10] *= 20
    assert not Training.of(cohort, np.arange(20) < 10, np.arange(20)).separates().any()


def test_ties_do_not_follow_the_file_and_untested_genes_are_left_out():
    order = best_first(np.r_[np.zeros(50), np.nan, 1], np.random.default_rng(0))
    assert order[0] == 51
    assert list(order[1:]) != sorted(order[1:]) == list(range(50))


def test_too_few_varying_genes_are_refused(clinic):
    with pytest.raises(Refusal, match="These samples have 30"):
        RANKING.fit(cohort_of(clinic(5, 5), Units.LOG, n_genes=60), SETTINGS, silent)


def test_importing_loads_no_heavy_library():
    code = "import sys, exprism.analysis.ranking; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"torch", "numba", "sklearn", "scipy.stats"} & set(loaded)


def test_renaming_leaves_alone_the_words_that_a_group_is_named_after(clinic):
    samples = clinic(12, 12).drop(columns=["os_days", "os_event"])
    cohort = cohort_of(samples, Units.COUNTS)
    cohort.samples["group"] = cohort.samples["group"].map({"tumour": "patients", "normal": "samples"})
    settings = SETTINGS.model_copy(update={"case": "patients", "control": "samples", "subsamples": 0})
    result = RANKING.fit(cohort, settings)
    assert "12 patients and 12 samples samples. They come from 12 patients," in result.design
    renamed = result.renamed({"patients": "ill", "samples": "well"})
    assert "12 ill and 12 well samples. They come from 12 patients," in renamed.design
    assert renamed.renamed({"ill": "patients", "well": "samples"}).design == result.design
