"""Any mixture of replicates, pairs, batches and gaps gives an answer or a refusal, and no false finding."""

import warnings
from contextlib import suppress
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from exprism.analysis.core import Cohort, Units
from exprism.analysis.core.contrast import Contrast
from exprism.analysis.differential import DIFFERENTIAL
from exprism.analysis.errors import Refusal
from exprism.analysis.genes.annotation import annotate
from exprism.analysis.ranking import RankingSettings
from exprism.analysis.ranking.design import make_design
from exprism.analysis.readers.examples import read_example
from exprism.analysis.stats.max_t import max_t_p_values
from exprism.analysis.supersets import compare_scores
from exprism.analysis.supersets.contrast import between_groups
from exprism.analysis.survival import (
    OutcomeSettings,
    adjust,
    compare_score,
    compare_variable,
    select_patients,
)

SIDES = {"by": "group", "case": "b", "control": "a"}


def messy(seed):
    rng = np.random.default_rng(seed)
    people = int(rng.choice([2, 3, 5, 8, 20, 60]))
    patient = np.repeat(np.arange(people), rng.integers(1, rng.integers(2, 6), people))

    def variable(labels):
        per_patient = rng.choice(np.array(labels, object), people)[patient]
        return np.where(
            rng.random(len(patient)) < rng.choice([0, 0.3, 1]), rng.choice(labels, len(patient)), per_patient
        )

    samples = pd.DataFrame(
        {
            "group": variable(["a", "a", "b", "b", "c", None]),
            "patient": [f"p{i}" for i in patient],
            "batch": variable([None, *"uvwxyz"[: rng.integers(1, 7)]]),
            "cancer_type": variable(["lung", "brain"]),
            "os_days": rng.integers(1, 40, people)[patient] * 30.0,
            "os_event": 1.0 * (rng.random(people) < 0.7)[patient],
            "age": rng.uniform(30, 80, people)[patient],
        }
    ).rename(str)
    values = 8 + rng.normal(size=(60, people))[:, patient] + rng.normal(0, 0.3, (60, len(patient)))
    return Cohort(values, annotate([f"g{i}" for i in range(60)]), samples, Units.LOG)


def compared(cohort):
    result = DIFFERENTIAL.fit(cohort, DIFFERENTIAL.settings(**SIDES))
    return np.nan if result.adjustment.by_sample else result.genes["fdr"].min()


def searched(cohort):
    sides = between_groups(cohort.samples, "group", "b", "a")
    assert compare_scores(cohort.values, sides)["auc"].between(0, 1).all()
    return np.nan if sides.design.by_sample else max_t_p_values(cohort.values, sides).min()


def survived(cohort):
    patients = select_patients(cohort.samples, OutcomeSettings())
    with suppress(Refusal):
        adjust(cohort.samples, compare_score(cohort.samples, patients, cohort.values[0], "tertile"), ["age"])
    return compare_variable(cohort.samples, patients, "group").p_value


@pytest.mark.slow
@pytest.mark.parametrize("test", [compared, searched, survived])
def test_null_designs_of_every_shape_keep_the_error_rate(test):
    p_values = []
    for seed in range(200):
        with suppress(Refusal), warnings.catch_warnings():
            warnings.simplefilter("error", RuntimeWarning)
            p_values.append(test(messy(seed)))
    tested = pd.Series(p_values).dropna()
    assert len(tested) > 40 and (tested <= 0.05).mean() <= 0.1


@pytest.mark.slow
def test_matched_rows_are_a_case_and_a_control_of_one_stratum_and_training_is_never_validated():
    for seed in range(100):
        samples = messy(seed).samples
        with suppress(Refusal):
            design = make_design(samples, RankingSettings(**SIDES))
            contrast = Contrast.of(samples, *(samples["group"].eq(name).to_numpy() for name in "ba"), "group")
            pairs = contrast.matched(np.random.default_rng(0))
            assert contrast.is_case[pairs].tolist() == [[True, False]] * len(np.unique(pairs[:, 1]))
            assert not np.ptp(contrast.stratum[pairs], axis=1).any() and len(pairs) == contrast.matches
            if design.held_out:
                trained, judged = (
                    samples["patient"].iloc[each] for each in (design.training, design.validation.positions)
                )
                assert not set(trained) & set(judged)


def test_real_samples_in_replicate_and_in_lopsided_batches_give_no_genes():
    real, rng = read_example("geuvadis").cohort, np.random.default_rng(0)
    rows, patient = np.arange(0, real.n_genes, 5), np.repeat(np.arange(20), 3)
    second = np.isin(patient, [0, 1, *range(12, 20)])
    found = []
    for _ in range(10):
        counts = real.values[np.ix_(rows, rng.permutation(real.n_samples)[patient])]
        shift = np.where(second, rng.lognormal(0, 0.4, (len(rows), 1)), 1)
        counts = rng.poisson(counts * shift * rng.uniform(0.25, 1, len(patient))).astype(float)
        samples = pd.DataFrame(
            {
                "group": np.where(patient < 10, "a", "b"),
                "patient": [f"p{i}" for i in patient],
                "batch": np.where(second, "y", "x"),
            }
        ).rename(str)
        cohort = Cohort(counts, real.genes.iloc[rows].reset_index(drop=True), samples, real.units)
        found.append(
            [compared(each) < 0.05 for each in (cohort, replace(cohort, samples=samples[["group"]]))]
        )
    declared, ignored = np.sum(found, axis=0)
    assert declared <= 1 and ignored == 10
