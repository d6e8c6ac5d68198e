"""Groups that differ only in depth, composition or brightness must not differ in any method."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from exprism.analysis.core import Cohort, Normalisation, Units
from exprism.analysis.differential import DIFFERENTIAL
from exprism.analysis.errors import Refusal
from exprism.analysis.genes.annotation import annotate
from exprism.analysis.outliers import OUTLIERS
from exprism.analysis.overview import OVERVIEW
from exprism.analysis.preprocess.expression import complete_values, log_expression, preprocessed
from exprism.analysis.preprocess.gene_filter import left_out
from exprism.analysis.preprocess.normalisation import size_factors
from exprism.analysis.ranking.scores import Training
from exprism.analysis.readers.examples import read_example
from exprism.analysis.som import SOM
from exprism.analysis.supersets import SupersetSettings
from exprism.analysis.supersets.autoencoder.wiring import wire
from exprism.analysis.sweep import SWEEP
from exprism.analysis.sweep.design import plan

CASE = np.arange(40) >= 20
SIDES = DIFFERENTIAL.settings(by="group", case="b", control="a")


@pytest.fixture(scope="module")
def real():
    """4,000 genes of 40 real cell lines, in two random groups."""
    whole, rng = read_example("geuvadis").cohort, np.random.default_rng(0)
    rows, columns = rng.choice(whole.n_genes, 4000, replace=False), rng.choice(85, 40, replace=False)
    samples = pd.DataFrame({"group": np.where(CASE, "b", "a")}, whole.samples.index[columns])
    genes = whole.genes.iloc[rows].reset_index(drop=True)
    return Cohort(whole.values[np.ix_(rows, columns)].astype(float), genes, samples, Units.COUNTS)


def thinned(counts, rng, depth=0.2):
    return rng.binomial(counts.astype(int), np.where(CASE, depth / 4, depth)).astype(float)


def with_globins(counts, rng):
    counts[-3:] = np.where(CASE, counts.sum(axis=0) / 2, counts[-3:])
    return 1e6 * counts / counts.sum(axis=0)


def array(counts):
    return 30 + 1e7 * counts / counts.sum(axis=0)


DISTORTIONS = {
    "depth": (Units.COUNTS, thinned),
    "logs of counts": (Units.LOG, lambda c, rng: np.log2(thinned(c, rng) + 1)),
    "scaled counts": (Units.LINEAR, lambda c, rng: thinned(c, rng) * rng.lognormal(0, 0.03, c.shape)),
    "globins": (Units.TPM, with_globins),
    "logs with globins": (Units.LOG_TPM, lambda c, rng: np.log2(with_globins(c, rng) + 0.001)),
    "offset": (Units.LOG, lambda c, _: np.log2(array(c)) + 0.7 * CASE),
    "contrast": (Units.LOG, lambda c, _: np.log2(array(c)) * (1 + 0.1 * CASE)),
    "background": (Units.LINEAR, lambda c, _: array(c) + 100 * CASE),
    "negatives": (Units.LINEAR, lambda c, rng: array(c) * (1 + CASE) + rng.normal(-100, 100, c.shape)),
    "ratios": (Units.LOG_RATIO, lambda c, _: np.log2(array(c) / array(c).mean(axis=1)[:, None]) + 0.5 * CASE),
}


def hits(cohort):
    genes = DIFFERENTIAL.fit(cohort, SIDES).genes
    return pd.Index(cohort.genes["gene"]).get_indexer(genes["gene"][genes["fdr"] < 0.05])


@pytest.mark.parametrize("name", DISTORTIONS)
def test_a_technical_difference_gives_no_genes_and_hides_no_true_one(real, name):
    (units, distort), rng = DISTORTIONS[name], np.random.default_rng(1)
    null = replace(real, values=distort(real.values.copy(), rng), units=units)
    assert len(hits(null)) <= 20
    assert len(hits(replace(null, normalisation=Normalisation.NONE))) > 500
    planted = real.values.copy()
    planted[:100] *= 1 + 2 * CASE
    found = hits(replace(null, values=distort(planted, rng)))
    assert (found < 100).sum() > 75
    assert (found >= 100).sum() <= 20


def test_size_factors_are_the_planted_depths_as_deseq2s_are(real):
    rng = np.random.default_rng(0)
    depths = 2 ** rng.uniform(-2, 2, 40)
    counts = rng.poisson(real.values[:, :1] * depths * rng.gamma(20, 0.05, (4000, 40))).astype(float)
    multipliers = preprocessed(replace(real, values=counts)).factors.multipliers
    for truth in (depths, size_factors(counts)):
        assert np.ptp(np.log2(multipliers * truth)) < 0.07


@pytest.mark.parametrize("name", DISTORTIONS)
def test_a_frozen_scale_treats_a_sample_alone_as_in_its_cohort(real, name):
    units, distort = DISTORTIONS[name]
    cohort = replace(real, values=distort(real.values.copy(), np.random.default_rng(1)), units=units)
    alone = cohort.select([25])
    logs = preprocessed(cohort).scale.factors(alone).logs(alone.values)
    np.testing.assert_allclose(logs[:, 0], log_expression(cohort)[:, 25], atol=1e-4)


def test_genes_with_a_stray_read_are_on_no_map_and_in_no_ranking():
    rng = np.random.default_rng(0)
    counts = rng.poisson(2 ** rng.uniform(5, 10, (2000, 1)) * rng.lognormal(0, 0.15, (2000, 6)))
    counts[:60, 3:] *= 4
    values = np.vstack([counts, rng.poisson(0.3, (2500, 6))]).astype(float)
    cohort = Cohort(
        values, annotate([f"g{i}" for i in range(4500)]), pd.DataFrame(index=list("abcdef")), Units.COUNTS
    )
    som = SOM.fit(cohort, SOM.settings())
    assert som.genes["gene"].tolist() == cohort.genes["gene"][:2000].tolist()
    spots = som.spot_table("overexpression")
    assert all(int(gene[1:]) < 60 for gene in spots["top_genes"][spots["active_samples"].idxmax()].split())
    assert Training.of(cohort, np.arange(6) >= 3, np.arange(6)).rows.max() < 2000


def test_a_gene_that_is_on_in_one_small_group_is_tested(real):
    values = np.hstack([real.values] * 3) + np.random.default_rng(0).poisson(3, (4000, 120))
    values[0] = 500 * (np.arange(120) < 3)
    samples = pd.DataFrame({"group": ["b"] * 3 + ["a"] * 117})
    assert 0 in hits(replace(real, values=values, samples=samples))


def test_scattered_gaps_shrink_no_method(real):
    gaps = np.random.default_rng(0).random(real.values.shape) < 0.02
    gappy = replace(real, values=np.where(gaps, np.nan, real.values))
    assert (left_out(gappy) == left_out(real)).all()
    assert (
        np.corrcoef(*(np.log1p(values[gaps]) for values in (complete_values(gappy), real.values)))[0, 1]
        > 0.95
    )
    som = SOM.fit(gappy, SOM.settings(grid=10))
    assert len(som.genes) == 4000
    assert f"{gaps.sum():,} missing values took their gene’s median" in som.methods_paragraph()
    assert len(plan(gappy, SWEEP.settings(genes=5000)).genes) == 4000
    settings = SupersetSettings(sets="hallmark")
    assert len(wire(gappy, settings)[1]) > 0.99 * len(wire(real, settings)[1])
    whole, found = (OUTLIERS.fit(each, OUTLIERS.settings()) for each in (real, gappy))
    assert len(found.tested) >= len(whole.tested)
    assert not gaps[found.tested.index[found.called[0]], found.called[1]].any()
    assert len(found.scores()) == (~gaps[found.tested.index]).sum()
    assert len(set(whole.calls.index) & set(found.calls.index)) > 0.7 * len(whole.calls)


def test_an_empty_library_and_a_copy_are_named(real):
    values = real.values.copy()
    values[:, 2], values[:, 7] = 0, 2 * values[:, 5]
    cohort, names = replace(real, values=values), real.samples.index
    doubts = OVERVIEW.fit(cohort, OVERVIEW.settings()).doubts(cohort.samples)
    assert "no reads" in doubts[2]
    assert f"a copy of {names[5]}" in doubts[7]
    with pytest.raises(Refusal, match=f"no reads in {names[2]}"):
        DIFFERENTIAL.fit(cohort, SIDES)
    assert len(hits(cohort.select(np.delete(np.arange(40), 2)))) <= 20


def test_genes_that_all_rise_do_not_make_the_rest_seem_to_fall():
    rng, case = np.random.default_rng(0), np.arange(400) >= 200
    means = 2 ** rng.uniform(6, 10, (4000, 1)) * rng.lognormal(0, 0.6, (4000, 400))
    means[:600] *= 1 + 0.5 * case
    samples = pd.DataFrame({"group": np.where(case, "b", "a")})
    genes = annotate([f"g{i}" for i in range(4000)])
    found = hits(Cohort(rng.poisson(means).astype(float), genes, samples, Units.COUNTS))
    assert (found < 600).sum() > 570
    assert (found >= 600).mean() < 0.07
