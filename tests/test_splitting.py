import numpy as np
import pytest

from exprism.analysis.stats.splitting import assign_folds, draw_patients, splits


def test_folds_keep_patients_together_and_spread_each_class():
    labels, patients = np.r_[np.zeros(100, int), np.ones(10, int)], np.r_[np.arange(100), np.arange(10)]
    folds = assign_folds(patients, 10, np.random.default_rng(0), labels)
    np.testing.assert_array_equal(folds[100:], folds[:10])
    assert sorted(folds[100:]) == list(range(10))
    assert np.bincount(folds).tolist() == [11] * 10


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(("classes", "each", "count"), [(2, 4, 5), (2, 3, 10), (12, 9, 10), (40, 1, 5)])
def test_classes_smaller_than_the_folds_are_still_spread_evenly(classes, each, count):
    labels = np.tile(np.arange(classes), each)
    folds = assign_folds(np.arange(len(labels)), count, np.random.default_rng(0), labels)
    sizes = np.bincount(folds)
    assert len(sizes) == len(splits(folds)) == min(count, len(labels)) and np.ptp(sizes) <= 1
    assert len(set(zip(labels, folds, strict=True))) == len(labels)


def test_a_draw_takes_whole_patients_and_the_same_share_of_each_stratum():
    patients = np.repeat(np.arange(50), 2)
    drawn = draw_patients(patients, 0.6, np.random.default_rng(0), strata=patients < 10)
    assert (drawn[::2] == drawn[1::2]).all() and (drawn[:20].sum(), drawn[20:].sum()) == (12, 48)
