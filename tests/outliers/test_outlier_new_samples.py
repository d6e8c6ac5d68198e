"""New samples on a frozen reference, and the answers for their candidate genes."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from exprism.analysis.core import Units
from exprism.analysis.errors import Refusal
from exprism.analysis.method import silent
from exprism.analysis.outliers import CANDIDATES, NewOutliers, answer


@pytest.fixture
def patients(simulate):
    """The first has gene 2 cut to a fifth."""
    patients = simulate(6, seed=2)
    patients.values[2, 0] //= 5
    return patients


def answers(result, new, names):
    listed = CANDIDATES.run(result, None, CANDIDATES.settings(names=tuple(names)), silent)
    return answer(result, new, 0, new.counts[:, 0], listed).set_index("name")


def test_a_gene_cut_to_a_fifth_heads_its_list(result, patients, tmp_path):
    before = result.scores()
    result.apply(patients).save(tmp_path)
    new = NewOutliers.load(tmp_path)
    assert new.calls.index[0] == (2, 0)
    assert set(new.samples["verdict"]) == {"comparable"}
    assert list(new.tables()["outliers"]) == list(before)
    pd.testing.assert_frame_equal(result.scores(), before)


def test_a_sample_scores_the_same_alone_and_with_its_genes_reordered(result, patients):
    alone = patients.select([0])
    alone = replace(
        alone, values=alone.values[::-1], genes=alone.genes[::-1].assign(gene=lambda g: g["gene"].str.lower())
    )
    pd.testing.assert_frame_equal(result.apply(alone).of_sample(0), result.apply(patients).of_sample(0))


def test_new_null_samples_give_honest_p_values(simulate, fit):
    new = fit(simulate(30, 2000)).apply(simulate(100, 2000, seed=3))
    assert 0.7 < (new.cells.p_values(slice(None), slice(None)) < 1e-3).mean() / 1e-3 < 1.4
    assert (new.samples["calls"] > 0).mean() <= 0.05


def test_missing_genes_are_neither_called_nor_in_the_way(result, patients):
    new = result.apply(replace(patients, values=patients.values[:400], genes=patients.genes[:400]))
    whole = result.apply(patients).cells.expected[:400, 0]
    assert new.calls.index[0] == (2, 0)
    assert len(new.of_sample(0)) == 400
    assert np.median(np.abs(new.cells.expected[:400, 0] / whole - 1)) < 0.03


def test_a_patient_who_is_in_the_reference_keeps_their_outlier(result, cohort):
    new = result.apply(cohort.select([3]))
    assert new.calls.index[0] == (0, 0)
    assert "as a replicate would" in new.samples["reason"][0]


def test_calls_are_withheld_where_a_sample_is_not_comparable(result, patients, simulate):
    values, rng = patients.values.copy(), np.random.default_rng(0)
    values[:, 1] = simulate(1, tissue=9).values[:, 0]
    values[:, 2] = rng.binomial(values[:, 2].astype(int), 0.02)
    values[:, 3] = 0
    values[200:, 4] = np.nan
    values[:, 5] = np.nan
    new = result.apply(replace(patients, values=values))
    assert new.samples["verdict"].tolist() == ["comparable", *["not comparable"] * 5]
    for reason, cause in zip(
        new.samples["reason"][1:], ("variance", "usual reads", "no reads", "34%", "0%"), strict=True
    ):
        assert cause in reason
    withheld = new.scores().query("sample != 'S2-0'")
    assert not withheld["aberrant"].any()
    assert withheld[["score", "p_value", "expected"]].isna().all(axis=None)
    with pytest.raises(Refusal, match="not comparable"):
        answer(result, new, 1, new.counts[:, 1], None)


def test_new_samples_must_be_counts(ridge, patients):
    with pytest.raises(Refusal, match=r"TPM.* is \d+\.\d+ in S2-0"):
        ridge.apply(replace(patients, values=patients.values / 7, units=Units.TPM))


def test_each_candidate_gets_one_of_four_answers(result, patients):
    patients.values[4] = np.nan
    cut, steady, lacking, weak = patients.genes["symbol"].iloc[[2, 3, 4, -1]]
    table = answers(
        result, result.apply(patients), ["nosuch", weak, steady.lower(), "ZYX", lacking, cut, steady]
    )
    assert list(table["answer"].items()) == [
        (cut, "aberrant"),
        (steady.lower(), "within range"),
        (weak, "too weakly expressed to tell"),
        ("nosuch", "absent"),
        ("ZYX", "absent"),
        (lacking, "absent"),
    ]
    assert table["reason"].iloc[-3:].nunique() == 3
    assert table["count"][weak] == patients.values[-1, 0]


def test_a_gene_whose_loss_would_be_missed_is_not_cleared(ridge, patients):
    shallow = replace(
        patients, values=np.random.default_rng(0).binomial(patients.values.astype(int), 0.2) * 1.0
    )
    new = ridge.apply(shallow)
    row = np.argmin(new.cells.expected[:, 0])
    assert (
        answers(ridge, new, [ridge.tested["gene"].iloc[row]])["answer"].item()
        == "too weakly expressed to tell"
    )


def test_the_detectable_fall_and_rise_are_where_calls_begin(result, patients):
    name, patient = patients.genes["gene"][3], patients.select([0])
    gene = answers(result, result.apply(patient), [name]).iloc[0]
    for fold, called in (
        (0.93 * gene.fall, True),
        (1.07 * gene.fall, False),
        (0.93 * gene.rise, False),
        (1.07 * gene.rise, True),
    ):
        patient.values[3] = round(fold * gene.expected)
        assert result.apply(patient).aberrant(3, 0) == called
