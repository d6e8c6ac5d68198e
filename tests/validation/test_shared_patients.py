from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from exprism.analysis.errors import Refusal
from exprism.analysis.genes.annotation import annotate


def numbered(cohort, patients=None):
    table = pd.DataFrame(
        {"patient": patients} if patients else {}, [f"S{i}" for i in range(cohort.n_samples)]
    )
    return replace(cohort, samples=table)


@pytest.mark.parametrize("with_cohort", [True, False])
def test_renamed_samples_are_found_and_left_out_with_their_patients_other_samples(
    validate, discovery, colon, with_cohort
):
    new = numbered(colon.select(range(190, 300)), ["P0", *(f"P{i}" for i in range(1, 109)), "P0"])
    (found,) = validate(replace(discovery, cohort=discovery.cohort if with_cohort else None), new=new).cohorts
    evidence = found.left_out.set_index("sample")["evidence"]
    assert evidence.to_dict() == {f"S{i}": "same expression" for i in range(10)} | {"S109": "same patient"}
    assert found.cohort.n_samples == 99 and "11 samples" in found.accounting


def test_they_are_found_on_another_platform(validate, colon, on_arrays):
    (found,) = validate(new=on_arrays(numbered(colon.select(range(190, 300))))).cohorts
    assert found.left_out["sample"].tolist() == [f"S{i}" for i in range(10)]


def test_a_barcode_is_the_same_patient_but_a_number_is_not(validate, discovery, colon):
    new = colon.select(range(200, 260))
    relapse = discovery.cohort.samples.index[0][:12] + "-02"
    samples = pd.DataFrame(index=[relapse, *new.samples.index[1:]])
    assert validate(new=replace(new, samples=samples)).left_out["sample"].tolist() == [relapse]
    assert validate(replace(discovery, cohort=numbered(discovery.cohort)), new=numbered(new)).left_out.empty


def test_numbers_count_once_most_namesakes_prove_to_be_the_same_people(validate, discovery, colon):
    """Samples S0 to S7 are the discovery's. S8 and S9 are other biopsies of its patients, and unlike them."""
    new = colon.select([*range(8), *range(200, 242)])
    names = [f"S{i}" if i < 10 else f"New{i}" for i in range(50)]
    found = validate(
        replace(discovery, cohort=numbered(discovery.cohort)),
        new=replace(new, samples=pd.DataFrame(index=names)),
    )
    assert found.left_out["sample"].tolist() == names[:10]


def test_a_patient_of_two_new_cohorts_counts_in_the_first_and_a_cohort_of_repeats_is_refused(validate, colon):
    parts = {"a": range(200, 260), "b": range(250, 300), "c": range(40)}
    validation = validate(**{name: colon.select(own) for name, own in parts.items()})
    assert validation.left_out.groupby(["cohort", "also_in"]).size().to_dict() == {("b", "a"): 10}
    assert "0 patients who are not also in first" in validation.usable.refused["c"]
    with pytest.raises(Refusal, match="It has 6 patients, and a validation takes 10"):
        validate(few=colon.select(np.arange(300, 306)))
    with pytest.raises(Refusal, match="none of the discovery’s genes"):
        validate(probes=replace(colon, genes=annotate([f"probe{i}" for i in range(colon.n_genes)])))
