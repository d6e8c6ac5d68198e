"""What a sample table's variables mean: guessed once, declared, and kept true through edits."""

import io

import numpy as np
import pandas as pd
import pytest

from exprism.analysis.core import editing, variables
from exprism.analysis.core.contrast import usual_contrast
from exprism.analysis.core.declaring import design_of, with_design
from exprism.analysis.core.design import StudyDesign, declare
from exprism.analysis.core.group_names import in_order, substages
from exprism.analysis.core.outcomes import event_values, restating
from exprism.analysis.core.roles import holds_codes
from exprism.analysis.core.specimens import patient_codes, specimens
from exprism.analysis.core.strata import crossed
from exprism.analysis.errors import Refusal
from exprism.analysis.survival import OutcomeSettings, compare_variable, select_patients

PAIRS = np.tile(np.arange(1.0, 9), 2)


def table(**columns):
    return with_design(pd.DataFrame(columns).rename(index="s{}".format))


@pytest.mark.parametrize(
    ("name", "values", "role"),
    [
        ("case", ["yes", "no"] * 8, None),
        ("case", [1.0, 2.0] * 8, None),
        ("patient", ["Y", "N"] * 8, None),
        ("mouse", ["WT", "KO", "het", "WT"] * 4, None),
        ("case", [f"C{i}" for i in PAIRS], "patient"),
        ("mouse", PAIRS, "patient"),
        ("animal_id", list("abcdefgh") * 2, "patient"),
        ("pair", PAIRS, "patient"),
        ("Donor", ["Ann", "Bo"] * 8, "patient"),
        ("family_id", ["F1", "F1", *[None] * 14], "family"),
        ("Seq batch", [1.0, 2.0] * 8, "batch"),
        ("run", [f"SRR{i}" for i in range(16)], None),
        ("cancer type", ["LUAD", "LUSC"] * 8, "stratum"),
        ("project", ["LUAD"] * 16, None),
    ],
)
def test_roles_are_guessed_from_names_and_values(name, values, role):
    assert design_of(table(**{name: values})).roles == ({role: name} if role else {})


def test_a_role_can_be_set_and_stays_cleared_through_saving_and_editing():
    samples = table(pair=PAIRS, litter_mate=np.repeat(np.arange(8.0), 2))
    assert len(set(patient_codes(samples))) == 8
    cleared = editing.assign_group(editing.set_role(samples, "patient", ""), "new", [0], "x")
    assert len(set(patient_codes(pd.read_parquet(io.BytesIO(cleared.to_parquet())).iloc[:12]))) == 12
    assert patient_codes(editing.set_role(cleared, "patient", "litter_mate"))[:4].tolist() == [0, 0, 1, 1]


@pytest.mark.parametrize(
    ("name", "values", "codes"),
    [
        ("replicate", PAIRS, True),
        ("anything", PAIRS, True),
        ("when", 20230101 + PAIRS, True),
        ("run date", 45000 + PAIRS, True),
        ("day", PAIRS, False),
        ("dose", PAIRS, False),
        ("age", 40 + PAIRS, False),
        ("nodes", [*PAIRS, 1, 1], False),
    ],
)
def test_numbers_that_are_labels(name, values, codes):
    assert holds_codes(pd.Series(values, name=name)) is codes


@pytest.mark.parametrize(
    "order",
    [
        "Ctrl Treated",
        "DMSO drug",
        "wildtype KO",
        "WT het KO",
        "+/+ +/- -/-",
        "siCtrl shMYC",
        "untreated IFN",
        "low medium high",
        "mild moderate severe",
        "pre post",
        "no yes",
        "Non-responder Responder",
        "normal primary metastasis",
        "0 0.25 0.5 2 10",
        "30min 2h 24h 3d",
        "500nM 1uM 10uM",
        "WT_ctrl WT_LPS KO_ctrl KO_LPS",
        "I IA IB IIA IIIB IV Unknown",
        "T1 T2 T10",
    ],
)
def test_groups_are_ordered_as_a_person_would(order):
    labels = order.split()
    assert in_order(labels[::-1]) == in_order(sorted(labels)) == labels


def test_the_reference_is_the_control_or_the_first_group_of_some_size():
    stages = ["Stage I"] * 3 + ["Stage IA"] * 40 + ["Stage IB"] * 30 + ["Stage IIA"] * 20 + ["Stage IV"] * 7
    samples = table(stage=stages, arm=["drug"] * 60 + ["Vehicle"] * 4 + ["combination"] * 36)
    assert variables.reference(samples, "stage") == "Stage IA"
    assert usual_contrast(samples, "arm") == ("drug", "Vehicle")
    assert usual_contrast(editing.set_reference(samples, "arm", "combination"), "arm")[1] == "combination"
    treated = variables.groups(samples, "arm").remove_categories("Vehicle")
    declared = editing.set_reference(samples, "arm", "drug")
    assert usual_contrast(declared, "arm", among=treated) == ("combination", "drug")
    merged = editing.merge_substages(samples, "stage")
    assert variables.groups(merged, "stage").value_counts().to_dict() == {
        "Stage I": 73,
        "Stage II": 20,
        "Stage IV": 7,
    }
    assert not substages(["Stage I", "Stage II"]) and not substages(["1a", "1b", "2a"])


@pytest.mark.parametrize(
    ("title", "values", "events"),
    [
        ("Overall survival", "Alive,Dead,Deceased", "Dead,Deceased"),
        ("Overall survival", "AWD,DOC,DOD,NED", "DOC,DOD"),
        (
            "Overall survival",
            "Died of Disease,Died of Other Causes,Living",
            "Died of Disease,Died of Other Causes",
        ),
        ("Disease-specific survival", "Died of Disease,Died of Other Causes,Living", "Died of Disease"),
        ("Disease-free survival", "DiseaseFree,Recurred/Progressed", "Recurred/Progressed"),
        ("Disease-free survival", "AWD,NED,DOD", ""),
        ("Overall survival", "Alive,Dead,Transferred", ""),
    ],
)
def test_plain_words_say_which_values_are_the_event(title, values, events):
    assert ",".join(event_values(pd.Series(values.split(","), name="status"), title)) == events


@pytest.fixture
def trial():
    months = np.random.default_rng(0).exponential(20, 60).round(1)
    status = ["Dead", "Gone", "Alive"] * 20
    return table(os_months=months, os_status=status, group=["normal", *["tumour"] * 59], arm=["a", "b"] * 30)


def deaths(samples, **settings):
    return select_patients(samples, OutcomeSettings(**settings)).events


def test_several_values_are_the_event_by_a_setting_a_declaration_or_a_merge(trial):
    with pytest.raises(Refusal, match="not certain"):
        deaths(trial)
    assert deaths(trial, event_value="dead, Gone") == 39
    assert deaths(editing.merge_groups(trial, "os_status", ["Gone"], "dead")) == 39
    only_dead = editing.set_outcome(trial, "os_months", "os_status", ["Dead"], "")
    assert deaths(only_dead) == 19
    assert deaths(editing.merge_groups(only_dead, "os_status", ["Dead", "Gone"], "Died")) == 39
    assert deaths(editing.set_cell(only_dead, "os_status", 2, "Deceased")) == 20


def test_a_renamed_group_keeps_its_meaning_and_its_place(trial):
    samples = editing.set_outcome(trial, "os_months", "os_status", ["Dead"], "")
    for name, old, new in (("os_status", "Dead", "X"), ("group", "normal", "N"), ("arm", "a", "z")):
        samples = editing.merge_groups(samples, name, [old], new)
    assert (deaths(samples), specimens(samples)["normal"].sum()) == (19, 1)
    assert list(variables.groups(samples, "arm").categories) == ["z", "b"]


def test_an_outcome_is_not_its_own_predictor_under_another_name(trial):
    died = trial["os_status"] == "Dead"
    samples = table(
        os_months=trial["os_months"].to_numpy(),
        os_event=died.to_numpy(float),
        state=np.where(died, "deceased", "living"),
        duration=trial["os_months"].to_numpy() * 30.4,
        er_status=np.where(died, "negative", "positive"),
    )
    patients = select_patients(samples, OutcomeSettings())
    assert restating(samples, patients.endpoint) == ["os_months", "os_event", "state", "duration"]
    with pytest.raises(Refusal, match="outcome itself"):
        compare_variable(samples, patients, "state")


def test_cells_take_the_spelling_and_the_type_of_their_column(trial):
    assert editing.set_cell(trial, "group", 1, " Normal ")["group"].nunique() == 2
    assert editing.assign_group(trial, "GROUP", [1], "NORMAL")["group"].iloc[1] == "normal"
    assert editing.merge_groups(trial, "group", ["normal"], "Normal")["group"].iloc[0] == "Normal"
    assert editing.set_cell(table(snp=["AA", "Aa"]), "snp", 0, "aa")["snp"].tolist() == ["aa", "Aa"]
    edited = editing.set_cell(editing.set_cell(trial, "os_months", 0, "12.345"), "os_months", 1, "")
    np.testing.assert_array_equal(edited["os_months"][:2], [12.345, np.nan])
    with pytest.raises(Refusal, match="“12,5” is not one"):
        editing.set_cell(trial, "os_months", 0, "12,5")


def test_patients_follow_each_change_to_a_table_that_has_been_seen():
    samples = with_design(pd.DataFrame({"patient": list("aabb"), "group": ["tumour", "normal"] * 2}))
    given = specimens(samples)
    given.loc[0, "patient"] = "spoilt"
    assert patient_codes(samples).tolist() == [0, 0, 1, 1]
    assert patient_codes(samples.assign(patient=list("abab"))).tolist() == [0, 1, 0, 1]
    assert len(set(patient_codes(declare(samples, StudyDesign())))) == 4
    assert not specimens(samples.assign(group="tumour"))["normal"].any()
    assert specimens(declare(samples, StudyDesign(tissues={"group": {"tumour": "normal"}})))["normal"].all()


def test_crossed_codes_number_each_combination_as_it_first_appears():
    codes = crossed(np.array([5, 5, -1, 5, -1]), np.array([np.nan, 0.5, 0.5, np.nan, 2]))
    assert codes.tolist() == [0, 1, 2, 0, 3]
