"""Whole fits: planted subtypes are found, and what only looks like subtypes is not, or is named."""

import numpy as np
import pytest
from sklearn.metrics import adjusted_rand_score

from exprism.analysis.core import Units
from exprism.analysis.core.verdict import Verdict
from exprism.analysis.errors import Refusal
from exprism.analysis.genes.annotation import annotate
from exprism.analysis.method import Results
from exprism.analysis.subtypes import Subtypes

THREE = np.repeat([0, 1, 2], [18, 12, 8])


def test_planted_subtypes_are_found_among_outliers_and_gaps(planted, as_cohort, fit, tmp_path):
    rng = np.random.default_rng(0)
    values = planted([*THREE, 0, 0, 0])
    values[:, 38:40] += rng.normal(0, 4, (300, 1))
    values[rng.random(values.shape) < np.r_[[0.02] * 40, 0.7]] = np.nan
    cohort = as_cohort(values, kind=[*"a" * 18, *"b" * 12, *"c" * 8, *"aaa"], coin=rng.choice([*"xy"], 41))
    fit(cohort).save(tmp_path)
    found = Subtypes.load(tmp_path)
    table = found.tables()["samples"]
    assert (found.k, found.verdict) == (3, Verdict.SIGNIFICANT)
    assert table["subtype"][:38].tolist() == [f"Subtype {group + 1}" for group in THREE]
    assert table["confidence"].tolist() == [1] * 38 + [0] * 3
    assert table["role"][38:].tolist() == ["outlier", "outlier", "empty or incomplete"]
    assert table["subtype"].notna().all()
    assert set(found.markers.query("subtype == 'Subtype 2' and rank <= 15").index) <= set(range(20, 40))
    (finding,) = found.findings(Results(cohort, {}))
    assert "3 subtypes" in finding.statement and "“kind”" in finding.statement


def test_one_cloud_has_no_subtypes_but_can_be_divided(cloud, as_cohort, fit):
    found = fit(as_cohort(cloud(60)), k=2)
    assert (found.k, found.suggested, found.verdict) == (2, 1, Verdict.NOT_SIGNIFICANT)
    assert "as chosen" in found.statement
    none = found.with_k(0)
    assert (none.summary()["k"], none.statement) == (1, "No distinct subtypes.")
    assert set(none.assignments["subtype"]) == {"Subtype 1"}
    assert none.markers.empty


def test_an_even_gradient_is_no_subtypes(cloud, as_cohort, fit):
    values = 0.3 * cloud(150)
    values[:100] += np.linspace(-4, 4, 150)
    found = fit(as_cohort(values))
    assert (found.k, found.by_k["objection"][2]) == (1, "no gap between the clusters")


def test_a_patients_biopsies_make_no_subtypes_once_the_patient_is_declared(cloud, as_cohort, fit):
    values = np.repeat(cloud(6), 6, axis=1) + np.random.default_rng(0).normal(0, 0.5, (300, 36))
    undeclared = fit(as_cohort(values))
    assert undeclared.k > 2
    assert "declare the patient" in undeclared.remarks[-1]
    found = fit(as_cohort(values, patient=np.repeat([f"P{i}" for i in range(6)], 6)))
    assert (found.k, found.independent) == (1, 6)


def test_a_patients_two_tissues_can_be_in_two_subtypes(planted, cloud, as_cohort, fit):
    tissue = np.arange(24) % 2
    values = planted(tissue) + 0.5 * np.repeat(cloud(12, seed=1), 2, axis=1)
    found = fit(as_cohort(values, patient=[f"P{i // 2}" for i in range(24)]))
    assert adjusted_rand_score(tissue, found.groups.codes) == 1


def test_replicates_that_nobody_declared_count_once(cloud, as_cohort, fit):
    rng = np.random.default_rng(0)
    triplicates = np.repeat(cloud(10), 3, axis=1) + rng.normal(0, 0.3, (300, 30))
    lanes = rng.poisson(np.repeat(2 ** (5 + cloud(7)), 6, axis=1) * rng.uniform(0.5, 2, 42))
    for cohort, sets in ((as_cohort(triplicates), 10), (as_cohort(lanes, Units.COUNTS), 7)):
        found = fit(cohort)
        assert (found.k, found.independent) == (1, sets)


def test_six_samples(planted, cloud, as_cohort, fit):
    halves = np.repeat([0, 1], 3)
    assert fit(as_cohort(0.5 * cloud(6) + 6 * (np.arange(300)[:, None] < 100) * halves)).k == 2
    twice_three = as_cohort(np.repeat(cloud(2), 3, axis=1) + 0.05 * cloud(6, seed=1))
    found = fit(twice_three)
    assert (found.k, found.verdict) == (1, None)
    assert found.statement.startswith("Cannot tell")
    assert adjusted_rand_score(halves, found.with_k(2).groups.codes) == 1
    with pytest.raises(Refusal, match="Choose 3 or fewer"):
        fit(twice_three, k=4)


def test_subtypes_that_follow_batch_depth_and_sex_say_so(planted, as_cohort, fit):
    side = np.repeat([0, 1], [16, 12])
    counts = np.random.default_rng(0).poisson(2 ** (8 + planted(side)) * np.where(side, 0.1, 1))
    told = {"plate": np.where(side, "p1", "p2"), "sex": np.where(side, "F", "M")}
    found = fit(as_cohort(counts, Units.COUNTS, **told))
    assert found.verdict is Verdict.CONFOUNDED
    assert list(found.confounders) == ["the batch (“plate”)", "sequencing depth", "sex"]
    assert "100% of Subtype 1 is male, vs 0% of the rest" in found.confounders["sex"]
    assert (
        f"{np.median(counts[:, :16].sum(axis=0)) / 1e6:.3g} million" in found.confounders["sequencing depth"]
    )
    assert set(found.confounders.values()) <= set(found.summary()["remarks"])
    crossed = {name: values[np.arange(28) * 13 % 28] for name, values in told.items()}
    assert fit(as_cohort(planted(side), **crossed)).confounders == {}


def test_the_sex_of_mice_is_no_subtype(study, cloud, as_cohort, fit):
    names = ["Xist", "Ddx3y", "Eif2s3y", "Kdm5d", "Uty", *study()[0].index[:295].str.capitalize()]
    values = 0.2 * cloud(24)
    values[:5] += np.outer([-5, 5, 5, 5, 5], np.arange(24) % 2 * 2 - 1)
    assert fit(as_cohort(values)).k == 2
    assert fit(as_cohort(values, genes=annotate(names))).k == 1


def test_a_large_cohort_is_clustered_in_part_and_assigned_in_full(planted, as_cohort, fit, monkeypatch):
    monkeypatch.setattr("exprism.analysis.subtypes.fit.MOST_CLUSTERED", 50)
    found = fit(as_cohort(planted(groups := np.repeat(THREE, 5))))
    assert found.samples["role"].value_counts().to_dict() == {"assigned only": 140, "clustered": 50}
    assert adjusted_rand_score(groups, found.groups.codes) == 1
