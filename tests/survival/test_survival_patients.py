import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

from exprism.analysis.errors import Refusal
from exprism.analysis.survival import OutcomeSettings, endpoints, outcome_variables, select_patients

TIMES = [10.0, 20.0, 30.0, 40.0]


def table(index="abcd", **columns):
    return pd.DataFrame(columns, list(index))


def select(samples, **settings):
    return select_patients(samples, OutcomeSettings(**settings))


@pytest.mark.parametrize(
    ("time", "event", "codes", "unit", "value"),
    [
        ("os_days", "os_event", [0.0, 1.0], "days", "1"),
        ("OS.time", "OS", [0.0, 1.0], "", "1"),
        ("OS_MONTHS", "OS_STATUS", ["0:LIVING", "1:DECEASED"], "months", "1:DECEASED"),
        ("DFS_MONTHS", "DFS_STATUS", ["0:DiseaseFree", "1:Recurred"], "months", "1:Recurred"),
        ("survival_years", "vital_status", ["Alive", "Dead"], "years", "Dead"),
        ("time", "status", [0.0, 1.0], "", "1"),
        ("time", "status", [1.0, 2.0], "", ""),
        ("time", "status", [1.0, 1.0], "", ""),
        ("time", "censored", [0.0, 1.0], "", ""),
        ("os_days", "os_censor", [0.0, 1.0], "days", ""),
        ("os_days", "vital_status", [0.0, 1.0], "days", ""),
        ("os_days", "os_status", ["0:DECEASED", "1:LIVING"], "days", ""),
        ("os_days", "os_event", ["no", "yes"], "days", ""),
    ],
)
def test_unit_and_coding_are_taken_only_when_certain(time, event, codes, unit, value):
    (found,) = endpoints(table(**{time: TIMES, event: codes * 2}))
    assert (found.time, found.event, found.unit, ",".join(found.event_values)) == (time, event, unit, value)


def test_overall_survival_comes_first_and_either_column_picks_another():
    samples = table(pfi_days=TIMES, pfi_event=[1, 1, 1, 0], os_days=TIMES, os_event=[0, 1, 0, 0])
    assert [found.time for found in endpoints(samples)] == ["os_days", "pfi_days"]
    assert [select(samples, **s).events for s in ({}, {"time": "pfi_days"}, {"event": "pfi_event"})] == [
        1,
        3,
        3,
    ]


def test_a_bare_os_of_many_values_is_the_time():
    (found,) = endpoints(pd.DataFrame({"_OS": np.arange(8.0), "_OS_IND": [0, 1] * 4}))
    assert (found.time, found.event) == ("_OS", "_OS_IND")


def test_survivors_are_not_lost_to_a_column_of_days_to_death():
    death, follow_up = [365.25] * 6 + [np.nan] * 6, [1.0] * 6 + [730.5] * 6
    samples = table(range(12), vital_status=["Dead"] * 6 + ["Alive"] * 6, days_to_death=death)
    with pytest.raises(Refusal, match="missing for 6 of the 6 samples without"):
        select(samples, time="days_to_death", event="vital_status")
    assert select(samples.assign(days_to_last_follow_up=follow_up)).time.tolist() == [1] * 6 + [2] * 6


@pytest.mark.parametrize(
    ("columns", "settings", "message"),
    [
        ({"age": TIMES}, {}, "os_days or os_months"),
        ({"os_days": TIMES, "os_event": [1, 2, 2, 2]}, {}, r"“1” \(1\), “2” \(3\). Set Event value"),
        ({"os_days": TIMES, "os_event": [1, 2, 2, 2]}, {"event_value": "dead"}, "never “dead”"),
        ({"OS.time": TIMES, "OS": [0, 1, 1, 1]}, {}, "from 10 to 40.*Set Time unit"),
        ({"OS.time": [1, 2, 3, 900], "OS": [0, 1, 1, 1]}, {"unit": "years"}, "cannot be in years"),
        ({"os_days": ["1", "2", "3", ">60"], "os_event": [0, 1, 1, 1]}, {}, ">60"),
        ({"os_days": TIMES, "os_event": [0, 1, 1, 1], "patient": list("xxyz")}, {}, r"disagree.*\(a, b\)"),
        ({"os_days": TIMES, "os_event": [0, 1, 1, 1], "group": ["normal"] * 4}, {}, "None of the 4"),
        ({"os_days": TIMES, "os_event": [0, 1, 1, 1]}, {"time": "nope"}, "no variable “nope”"),
    ],
)
def test_doubt_is_refused_with_a_remedy(columns, settings, message):
    with pytest.raises(Refusal, match=message):
        select(table(**columns), **settings)


def test_settings_settle_coding_unit_and_horizon():
    samples = table(t=[6.0, 12.0, 24.0, 9.0], s=["Ill", "Ill", "Ill", "Not reported"])
    patients = select(samples, time="t", event="s", event_value="ill", unit="months", horizon=1)
    assert (patients.time.tolist(), patients.event.tolist()) == ([0.5, 1, 1], [True, True, False])


@pytest.mark.parametrize("in_column", [False, True])
def test_each_patient_gives_its_first_primary_tumour(in_column):
    codes = ["0001-06A", "0001-01B", "0001-11A", "0001-01A", "0002-02A", "0002-03A", "0003-06A"]
    codes = [f"TCGA-AA-{code}" for code in codes]
    samples = table(codes, os_days=[5] * 4 + [0] * 3, os_event=[1] * 4 + [0] * 3, age=1.5)
    if in_column:
        samples = samples.reset_index(names="Sample.ID").rename(index="file{}".format)
    patients = select(samples)
    assert patients.positions.tolist() == [3, 5, 6]
    assert all(part in patients.accounting for part in ("tissue: 1", "tumour: 3", "recurrence: 1"))
    read = outcome_variables(samples, OutcomeSettings())
    assert "age" not in read
    assert select(samples[read]).accounting == patients.accounting


def test_a_choice_of_samples_comes_before_the_choice_of_tumour():
    samples = table(patient=list("xxyz"), os_days=[5, 5, 7, 9], os_event=[1, 1, 0, 1])
    patients = select_patients(samples, OutcomeSettings(), np.array([0, 1, 1, 1], bool), "used for training")
    assert patients.names == ("b", "c", "d")
    fewer = patients.where(np.array([True, False, True]), "no stage")
    assert "training: 1 (a). Set aside, no stage: 1 (c). That leaves 2 patients and 2" in fewer.accounting


def test_importing_loads_no_heavy_library():
    code = "import sys, exprism.analysis.survival; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert not {"lifelines", "numba", "sklearn", "scipy.stats"} & set(loaded.split())
