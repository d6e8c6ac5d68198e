"""The corrected values, and the designs that are refused."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from exprism.analysis.core import Cohort, Normalisation, Units
from exprism.analysis.core.declaring import design_of, with_design
from exprism.analysis.errors import Refusal
from exprism.analysis.genes.annotation import annotate
from exprism.analysis.overview.components import scores_and_shares
from exprism.analysis.preprocess.batch_correction import batch_share, batch_shifts, corrected
from exprism.analysis.preprocess.batch_design import BatchDesign, usual_keep
from exprism.analysis.preprocess.expression import log_expression
from exprism.analysis.preprocess.gene_filter import left_out
from exprism.analysis.readers.examples import read_example

ANSWERS = Path(__file__).parent / "answers"


def answer(name):
    return pd.read_csv(ANSWERS / f"{name}.csv", index_col=0)


def cohort_of(logs, **variables):
    columns = {name: list(values) for name, values in variables.items()}
    samples = with_design(pd.DataFrame(columns, [f"S{i}" for i in range(logs.shape[1])]))
    genes = annotate([f"G{i}" for i in range(len(logs))])
    return Cohort(np.asarray(logs, np.float32), genes, samples, Units.LOG, Normalisation.NONE)


def noise(n, genes=200):
    return np.random.default_rng(0).normal(8, 0.2, (genes, n))


def flags(labels, label):
    return np.array(list(labels)) == label


def test_each_gene_is_corrected_as_by_limma_with_or_without_the_kept_variables():
    cohort = cohort_of(answer("logs").to_numpy(), **answer("samples"))
    kept, nothing = answer("kept").to_numpy(), answer("nothing_kept").to_numpy()
    np.testing.assert_allclose(corrected(cohort, "batch").values, nothing, atol=1e-4)
    values = corrected(cohort, "batch", ["group", "age"]).values
    np.testing.assert_allclose(values[:10], kept[:10], atol=1e-4)
    assert np.isclose(values[10:], nothing[10:], atol=1e-4, equal_nan=True).all(axis=1).sum() >= 18


@pytest.mark.parametrize("replicates", [1, 3])
def test_random_groups_of_real_samples_stay_together_in_unbalanced_batches(replicates):
    real, rng, apart = read_example("geuvadis").cohort, np.random.default_rng(0), []
    logs, case = log_expression(real, slice(None, None, 8)), np.repeat(np.arange(40) % 2 == 1, replicates)
    patient = np.repeat(np.arange(40), replicates)
    second = case == (patient < 38)
    for _ in range(10):
        own = logs[:, rng.choice(real.n_samples, 40, replace=False)[patient]]
        own = own + rng.normal(0, 0.5, (len(own), 1)) * second + rng.normal(0, 0.05, own.shape)
        cohort = cohort_of(own, group=case.astype(str), batch=second.astype(str), patient=patient.astype(str))
        design = BatchDesign.of(cohort.samples, "batch", ["group"])
        everywhere = own - batch_shifts(own, design, np.ones((len(own), 1), bool))
        both = (corrected(cohort, "batch", ["group"]).values, everywhere)
        r = [np.corrcoef(case, scores_and_shares(each, 5, 0)[0].T)[0, 1:] for each in both]
        apart.append(np.abs(r).max(axis=1) > 0.45)
    here, by_limma = np.sum(apart, axis=0)
    assert here <= 1 and by_limma >= 7


def test_an_interaction_of_kept_groupings_is_kept():
    genotype, treatment, batch = "w" * 8 + "k" * 8, "vvvvdddd" * 2, "xxxy" * 3 + "xyyy"
    logs, both = noise(16), flags(genotype, "k") & flags(treatment, "d")
    logs[:20] += 3 * both
    cohort = cohort_of(logs + 2 * flags(batch, "y"), genotype=genotype, treatment=treatment, batch=batch)
    assert usual_keep(cohort.samples, "batch") == ("treatment", "genotype")
    values = corrected(cohort, "batch", ["genotype", "treatment"]).values[:20]
    assert values[:, both].mean() - values[:, ~both].mean() == pytest.approx(3, abs=0.1)


def test_a_lone_sample_stays_as_it_was_and_unlabelled_ones_are_a_batch():
    batch = [*"xxxxyyyy", None, None, None, None, "z"]
    logs = noise(13) + np.repeat([0, 1, 5, 9], [4, 4, 4, 1])
    done = corrected(
        cohort_of(logs, batch=batch, group=[*"abab", None, *"baba", *"ba", None, "a"]), "batch", ["group"]
    )
    np.testing.assert_allclose(done.values.mean(axis=0), [10] * 11 + [13, 17], atol=0.1)
    assert "3 unlabelled samples" in done.correction.methods and "2 samples alone" in done.correction.methods


def test_a_gene_whose_gaps_confound_it_keeps_its_difference():
    group, batch = "aaabaaababbbabbb", "x" * 8 + "y" * 8
    logs = noise(16) + 3 * flags(group, "b") + flags(batch, "y")
    logs[0, flags(group, "b") != flags(batch, "y")] = logs[1, 8:] = logs[2] = np.nan
    design = BatchDesign.of(cohort_of(logs, group=group, batch=batch).samples, "batch", ["group"])
    shifts = batch_shifts(logs, design, np.ones((len(logs), 1), bool))
    assert not shifts[:3].any() and np.ptp(shifts[3:], axis=1).mean() == pytest.approx(1, abs=0.05)
    done = corrected(cohort_of(logs, group=group, batch=batch), "batch", ["group"])
    assert (np.isnan(done.values) == np.isnan(logs)).all()


def test_the_batch_explains_what_was_planted_and_otherwise_what_chance_does():
    batch = "xy" * 10
    design = BatchDesign.of(cohort_of(noise(20), batch=batch).samples, "batch", [])
    assert batch_share(noise(20, 2000), design) == pytest.approx((1 / 19, 1 / 19), rel=0.1)
    assert batch_share(noise(20, 2000) + 0.4 * flags(batch, "y"), design)[0] == pytest.approx(0.54, abs=0.02)


def test_silent_genes_stay_left_out_and_subsets_keep_their_original():
    counts = np.random.default_rng(0).poisson(np.geomspace(0.3, 3000, 300)[:, None], (300, 8))
    cohort = replace(cohort_of(counts, batch="xy" * 4), units=Units.COUNTS)
    done = corrected(cohort, "batch")
    assert done.units is Units.LOG and (left_out(done) == left_out(cohort)).all() and left_out(done).any()
    assert (done.select([5, 2]).uncorrected.values == counts[:, [5, 2]]).all()
    with pytest.raises(Refusal, match="corrected already"):
        corrected(done, "batch")


@pytest.mark.parametrize(
    ("variables", "keep", "cause"),
    [
        (
            {"batch": "xxxxyyyy", "g": "aaaabbbb"},
            "g",
            "“batch” is confounded with “g”: the samples of “[ab]”",
        ),
        ({"batch": "xxxyyyzz", "g": "ababaacc"}, "g", "the samples of “c” are all in “z”, with no others"),
        ({"batch": "x" * 150 + "y" * 150, "g": "a" * 151 + "b" * 149}, "g", "nearly confounded"),
        ({"batch": "xxxxyyyy", "g": [1.5] * 4 + [2.5] * 4}, "g", "one determines the other"),
        ({"batch": "xxyyyyxx", "g": "aaaabbbb", "h": "ccddccdd"}, "gh", "“g” and “h” together"),
        ({"batch": "xxxxyyyy", "g": [*"abab", *[None] * 4]}, "g", "missing for most samples of “y”"),
        ({"batch": "xxyy", "g": "abac"}, "g", "use up all 4 samples"),
        ({"batch": "xxxxxxxy"}, "", "does not divide"),
        ({"batch": [None] * 6}, "", "does not divide"),
        ({"batch": [0.5, 0.5, 1.5, 1.5]}, "", "holds measurements"),
        ({"batch": "xxyy"}, ["batch"], "cannot also be kept"),
        ({"batch": "xxyy"}, "g", "no variable “g”"),
        ({"batch": "xxyy", "g (from expression)": "abab"}, ["g (from expression)"], "cannot be kept"),
    ],
)
def test_a_batch_that_cannot_be_removed_is_refused_with_the_cause(variables, keep, cause):
    with pytest.raises(Refusal, match=cause):
        corrected(cohort_of(noise(len(variables["batch"]), 20), **variables), "batch", list(keep))


def test_the_batch_takes_a_role_beside_those_that_are_declared():
    table = {"place": "xxyyxxyy", "batch": "xyxyxyxy", "study": "xxxxyyyy"}

    def roles(*names):
        return design_of(
            corrected(cohort_of(noise(8), **{n: table[n] for n in names}), "place").samples
        ).roles

    assert roles("place") == {"batch": "place"}
    assert roles("place", "batch") == {"batch": "batch", "stratum": "place"}
    with pytest.raises(Refusal, match="already has a batch and a stratum"):
        roles(*table)
