"""What the callers find in a cohort, and what they refuse."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from exprism.analysis.core import Units
from exprism.analysis.errors import Refusal
from exprism.analysis.method import Settings, silent
from exprism.analysis.outliers import HELD_OUT, OUTLIERS, PLANTED, OutlierResult, OutlierSettings, checks
from exprism.analysis.outliers.abeille import deciding
from exprism.analysis.outliers.checks import agreement, correlations
from exprism.analysis.outliers.ridge import taming


def test_the_planted_fall_and_rise_head_the_calls(result, cohort):
    assert set(result.calls.index[:2]) == {(0, 3), (1, 4)}
    assert result.calls["fold_change"][[(0, 3), (1, 4)]].tolist() == pytest.approx([0.2, 5], rel=0.35)
    assert len(result.calls) < 10
    assert result.calls["anomaly"].iloc[:2].min() > 0.6
    scores = result.tables()["scores"]
    np.testing.assert_array_equal(scores["count"], cohort.values[:-10].T.ravel())
    assert scores["p_value"].isna().mean() == (result.settings.method == "abeille")


@pytest.mark.slow
@pytest.mark.parametrize(("n", "dispersion"), [(20, 0.02), (100, 0.1)])
def test_null_counts_give_honest_p_values(simulate, fit, n, dispersion):
    results = [fit(simulate(n, 2000, seed, dispersion)) for seed in range(200 // n)]
    p_values = np.concatenate([each.cells.p_values(slice(None), slice(None)).ravel() for each in results])
    assert 0.7 < (p_values < 1e-3).mean() / 1e-3 < 1.4
    assert np.mean([each.samples["calls"] > 0 for each in results]) <= 0.05


def test_two_siblings_do_not_hide_each_other(simulate, fit):
    cohort = simulate(20)
    cohort.values[0, :2] //= 5
    cohort.values[1, :2] = 0
    assert fit(cohort).aberrant(np.array([[0], [1]]), np.array([0, 1])).all()


@pytest.mark.parametrize("copies", [1, 2])
def test_replicates_are_found_and_do_not_hide_their_outlier(cohort, fit, copies):
    values = cohort.values.copy()
    values[:, -copies:] = np.random.default_rng(0).poisson(values[:, [3] * copies])
    result = fit(replace(cohort, values=values))
    together = [3, *range(40 - copies, 40)]
    assert np.flatnonzero(result.samples["family"] == result.samples["family"][3]).tolist() == together
    assert result.aberrant(0, np.array(together)).all()


def test_a_cohort_clipped_in_parts_gives_honest_p_values_and_the_whole_ones_calls(simulate, fit, monkeypatch):
    cohort = simulate(160, 1500)
    cohort.values[0, 3] //= 5
    cohort.values[:, -1] = np.random.default_rng(0).poisson(cohort.values[:, 3])
    whole = fit(cohort)
    monkeypatch.setattr(taming, "MOST_TOGETHER", 40)
    parted = fit(cohort)
    assert np.flatnonzero(parted.samples["family"] == parted.samples["family"][3]).tolist() == [3, 159]
    assert set(parted.calls.index[:2]) == {(0, 3), (0, 159)}
    assert 0.7 < (parted.cells.p_values(slice(None), slice(None)) < 1e-3).mean() / 1e-3 < 1.4
    assert np.corrcoef(parted.cells.statistic.ravel(), whole.cells.statistic.ravel())[0, 1] > 0.995


def test_parts_keep_a_tissue_together_and_hold_each_sample_once(monkeypatch):
    monkeypatch.setattr(taming, "MOST_TOGETHER", 10)
    rng, tissue = np.random.default_rng(0), np.arange(40) % 2
    parts = taming.similar_parts(rng.normal(size=(100, 2))[:, tissue] + rng.normal(0, 0.3, (100, 40)))
    assert sorted(np.concatenate(parts)) == list(range(40))
    assert [(len(part), len(set(tissue[part]))) for part in parts] == [(10, 1)] * 4
    assert sorted(np.concatenate(taming.similar_parts(np.ones((100, 25))))) == list(range(25))


def test_a_recorded_family_is_kept_apart(cohort, fit):
    samples = cohort.samples.assign(family_id=["a", "a", *[None] * 38], patient=[0, *range(1, 39), 1])
    families = fit(replace(cohort, samples=samples)).samples["family"]
    assert np.flatnonzero(families == families[0]).tolist() == [0, 1, 39]


@pytest.mark.parametrize("size", [2, 3])
def test_what_a_small_batch_shares_is_not_called_but_its_patients_own_defect_is(cohort, fit, size):
    values, members = cohort.values.copy(), np.arange(3, 3 + size)
    values[20:26, members] *= 6
    values[-1, members[:2]] = 900
    shifted = replace(cohort, values=values)
    assert fit(shifted).samples["calls"][members].min() >= 5
    batch = np.where(np.isin(np.arange(40), members), "late", "main")
    calls = fit(replace(shifted, samples=cohort.samples.assign(batch=batch))).calls
    assert {cell for cell in calls.index if cell[1] in members and cell[0] < 599} == {(0, 3), (1, 4)}
    assert ((599, 3) in calls.index) == (size == 3)
    siblings = cohort.samples.assign(batch=batch, family=np.where(batch == "late", "a", None))
    assert fit(replace(shifted, samples=siblings)).samples["calls"][members].min() >= 5


def test_a_noisy_sample_is_flagged_and_not_called_throughout(cohort, fit):
    values = cohort.values.copy()
    values[:, 7] = np.round(values[:, 7] * np.random.default_rng(0).lognormal(0, 0.4, len(values)))
    samples = fit(replace(cohort, values=values)).samples
    assert np.flatnonzero(samples["verdict"] == "unusual").tolist() == [7]
    assert samples["calls"][7] < 3


def test_a_saved_result_is_the_same(result, tmp_path):
    result.save(tmp_path)
    loaded = OutlierResult.load(tmp_path)
    pd.testing.assert_frame_equal(loaded.scores(), result.scores())
    assert loaded.summary() == result.summary()


def test_many_cells_are_saved_rather_than_recomputed(result, tmp_path, monkeypatch):
    monkeypatch.setattr("exprism.analysis.outliers.result.MOST_RECOMPUTED_CELLS", 1000)
    result.save(tmp_path / "fit")
    loaded = OutlierResult.load(tmp_path / "fit")
    assert (tmp_path / "fit" / "cells").exists() and not loaded.cells.expected.flags.writeable
    replace(loaded).save(tmp_path / "copy")
    assert not (tmp_path / "copy" / "cells").exists()
    pd.testing.assert_frame_equal(loaded.scores(), OutlierResult.load(tmp_path / "copy").scores())


def test_abeille_finds_outliers_from_the_leading_components_alone(cohort, fit, monkeypatch):
    monkeypatch.setattr("exprism.analysis.outliers.abeille.network.MOST_COMPONENTS", 8)
    monkeypatch.setattr(deciding, "PLANTED", 10)
    result = fit(cohort, method="abeille", epochs=50)
    assert result.abeille.axes.shape == (40, 8)
    assert result.cells.statistic[:, 3].argmin() == 0
    assert result.apply(cohort.select([4])).cells.statistic.argmax() == 1


def test_the_seed_fixes_abeille(simulate, fit, monkeypatch):
    monkeypatch.setattr(deciding, "PLANTED", 10)
    cohort = simulate(12)
    first, again, other = (
        fit(cohort, method="abeille", epochs=3, seed=seed).cells.expected for seed in (0, 0, 1)
    )
    assert np.array_equal(first, again)
    assert not np.array_equal(first, other)


def test_the_published_preset_takes_every_gene_and_says_what_it_cannot_do(simulate, fit):
    cohort = simulate(31, 120)
    result = fit(cohort, method="abeille", preset="published", epochs=1)
    assert result.abeille.encoder.widths == (120, 2048, 1024, 512, 256, 128)
    assert "no divergence can pass 5.4" in " ".join(result.notes)
    new = result.apply(cohort.select([2]))
    np.testing.assert_allclose(new.cells.expected[:, 0], result.cells.expected[:, 2], rtol=1e-3, atol=1e-3)


def test_the_controls(ridge, cohort):
    planted, held = (control.run(ridge, cohort, Settings(), silent) for control in (PLANTED, HELD_OUT))
    recall = planted.recall.set_index("kind")["recall"]
    assert recall["2 SD"] < recall["3 SD"] < recall["6 SD"]
    assert recall["cut to a fifth"] > 0.85
    assert planted.summary()["precision"] > 0.75
    assert held.samples["calls_in_both"][[3, 4]].tolist() == [1, 1]
    assert held.excess[1] == pytest.approx(held.excess[0], abs=0.5)


def test_a_large_cohort_holds_out_only_some_folds(ridge, cohort, monkeypatch):
    every = HELD_OUT.run(ridge, cohort, Settings(), silent)
    monkeypatch.setattr(checks, "ENOUGH_HELD_OUT", 10)
    some = HELD_OUT.run(ridge, cohort, Settings(), silent)
    assert (some.folds, len(some.samples), len(every.samples)) == (3, 12, 40)
    assert some.samples.equals(every.samples.loc[some.samples.index])


def test_the_callers_agree_and_remove_the_shared_patterns(ridge, abeille):
    assert (
        agreement(ridge, abeille).loc[[(0, 3), (1, 4)], ["ridge_aberrant", "abeille_aberrant"]].all(axis=None)
    )
    for result in (ridge, abeille):
        before, after = (
            np.abs(r[np.triu_indices(40, 1)]).mean() for r in correlations(result, np.arange(40))
        )
        assert after < before / 4


def test_a_small_or_gappy_cohort_says_what_it_lacks(simulate, fit):
    cohort = simulate(10)
    cohort.values[5, :3] = np.nan
    cohort.values[6] = 500
    notes = " ".join(fit(cohort).notes)
    assert "With 10 unrelated samples" in notes
    assert "1 gene missing in many" in notes


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (
            lambda c: replace(c, values=np.log2(c.values + 1), units=Units.LOG),
            r"log2 .*: \w+ is \d+\.\d+ in S1-0",
        ),
        (lambda c: replace(c, values=np.log2(c.values + 1)), "look like logs"),
        (lambda c: replace(c, values=c.values / c.values.sum(axis=0) * 1e6), "look like TPM"),
        (lambda c: replace(c, values=c.values - 1), "below zero: .* is -1 in"),
        (lambda c: c.select(range(4)), "has 4 samples, too few"),
        (lambda c: replace(c, samples=c.samples.assign(donor=np.arange(40) // 8)), "from 5 patients"),
        (lambda c: replace(c, values=c.values * (np.arange(40) != 2)), "no reads in S1-2"),
        (lambda c: replace(c, values=c.values[:50], genes=c.genes[:50]), "This cohort has 50"),
        (lambda c: replace(c, values=c.values[:, [0] * 40]), "not copies"),
    ],
)
def test_what_cannot_give_a_right_answer_is_refused(cohort, change, cause):
    with pytest.raises(Refusal, match=cause):
        OUTLIERS.check(change(cohort))


def test_a_setting_of_the_other_caller_is_refused():
    with pytest.raises(Refusal, match="FDR: only the method ridge has this"):
        OutlierSettings.parse({"method": "abeille", "fdr": 0.1})
