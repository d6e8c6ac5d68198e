import numpy as np
import pandas as pd
import pytest

from exprism.analysis.errors import Refusal
from exprism.analysis.ranking import RANKING, RankingSettings
from exprism.analysis.ranking.design import make_design
from exprism.analysis.ranking.stability import subsample

TUMOUR = {"by": "group", "case": "tumour", "control": "normal"}


def design_of(samples, **values):
    """The design, which must be the same when only the declared variables are there, as in a job."""
    settings = RankingSettings(**(TUMOUR | values))
    design = make_design(samples[RANKING.variables(samples, settings)], settings)
    assert design.description == make_design(samples, settings).description
    return design


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(("matched", "unmatched"), [(15, 0), (8, 7), (0, 15)])
def test_groups_are_balanced_and_no_patient_is_on_both_sides(clinic, matched, unmatched, seed):
    samples = clinic(120, matched, unmatched)
    design = design_of(samples, seed=seed)
    training, validation = samples.iloc[design.training], samples.iloc[design.validation.positions]
    assert design.held_out
    assert training["group"].value_counts().to_dict() == {"tumour": 15, "normal": 15}
    assert list(design.is_case) == list(training["group"] == "tumour")
    assert not set(training["patient"]) & set(validation["patient"])
    assert list(validation["group"]) == ["tumour"] * 105
    assert f"from {15 + unmatched} patients" in design.description
    assert ("at random" in design.description) == bool(unmatched)


def test_a_patients_second_tumour_is_neither_trained_on_nor_validated(clinic):
    samples = clinic(120, 5, 10)
    samples = pd.concat([samples, samples[:120].rename(index=lambda name: f"{name}b")])
    design = design_of(samples)
    training, validation = samples.iloc[design.training], samples.iloc[design.validation.positions]
    assert not training.duplicated(["patient", "group"]).any()
    assert not set(training["patient"]) & set(validation["patient"])


def test_barcodes_say_who_is_who_without_a_patient_column(clinic):
    samples = clinic()
    kinds = samples["group"].map({"tumour": "01", "normal": "11"})
    samples.index = "TCGA-AA-" + samples.pop("patient").str[1:].str.zfill(4) + "-" + kinds
    design = design_of(samples)
    people = samples.index.str[:12]
    assert design.validation.n == 105
    assert not set(people[design.training]) & set(people[design.validation.positions])


def test_two_subtypes_both_keep_patients_for_validation_and_the_seed_draws_them(clinic):
    samples = clinic()
    one, other = (design_of(samples, by="subtype", case="A", control="B", seed=seed) for seed in (0, 1))
    assert (one.is_case.sum(), (~one.is_case).sum()) == (27, 27)
    held_out = samples["subtype"].iloc[one.validation.positions]
    assert held_out.value_counts().to_dict() == {"C": 40, "A": 13, "B": 13}
    assert set(one.training) != set(other.training)


@pytest.mark.parametrize(("tumours", "normals"), [(50, 15), (120, 5)])
def test_too_few_for_a_split_are_all_used_and_cross_validated(clinic, tumours, normals):
    design = design_of(clinic(tumours, normals))
    assert (len(design.training), design.validation.n, design.held_out) == (tumours + normals, tumours, False)
    assert list(design.seen_groups) == [1] * tumours + [0] * normals


def test_groups_made_of_the_outcome_are_not_judged_on_the_same_patients(clinic):
    design = design_of(clinic(50, 0), by="os_event", case="1", control="0")
    assert design.validation is None
    assert "itself an outcome" in design.description


@pytest.mark.parametrize(
    ("spoil", "reason"),
    [
        (lambda table: table.drop(columns=["os_days", "os_event"]), "No survival columns"),
        (lambda table: table.assign(os_event=table["os_event"] + 1), "Set Event value"),
        (lambda table: table.assign(os_time=table["os_days"] / 30).drop(columns="os_days"), "Set Time unit"),
        (lambda table: table.assign(os_event=(table["patient"] == "P50") * 1.0), "at least 10 events"),
    ],
)
def test_unusable_survival_leaves_the_ranking_all_samples_and_says_why(clinic, spoil, reason):
    design = design_of(spoil(clinic()))
    assert (len(design.training), design.validation) == (135, None)
    assert reason in design.description


def test_survival_under_other_names_is_used_when_named(clinic):
    samples = clinic().rename(columns={"os_days": "t", "os_event": "e"})
    assert design_of(samples, time="t", event="e", event_value="1", unit="days").held_out


def test_replicates_of_one_donor_are_ranked_with_a_warning():
    samples = pd.DataFrame({"group": ["tumour", "normal"] * 3, "donor": "D1"}, list("abcdef"))
    design = design_of(samples)
    assert len(set(design.patient)) == 6
    assert "may not hold for other people" in design.description


def test_a_group_of_two_is_refused(clinic):
    with pytest.raises(Refusal, match="“normal” has 2 samples"):
        design_of(clinic(20, 2))


def test_a_subsample_keeps_or_drops_a_patient_whole():
    patient = np.r_[0:15, 5:20]
    is_case = np.arange(30) < 15
    kept = subsample(is_case, patient, np.random.default_rng(0))
    assert (is_case[kept].sum(), (~is_case[kept]).sum()) == (12, 12)
    assert not set(patient[kept]) & set(np.delete(patient, kept))


@pytest.mark.parametrize("survival", [False, True])
def test_each_batch_gives_as_many_of_each_group(survival):
    rng = np.random.default_rng(0)
    first = np.isin(np.arange(200), [*range(80), *range(180, 200)])
    samples = pd.DataFrame({"group": np.repeat(["a", "b"], 100), "batch": np.where(first, "x", "y")}).rename(
        str
    )
    if survival:
        samples = samples.assign(os_days=rng.uniform(1, 900, 200), os_event=1.0 * (rng.random(200) < 0.6))
    design = make_design(samples, RankingSettings(by="group", case="b", control="a"))
    assert (samples.iloc[design.training].groupby(["batch", "group"]).size() == 20).all()
    assert (
        design.held_out == survival
        and "Each batch gave the two groups in the same shares" in design.description
    )
