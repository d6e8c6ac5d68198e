import numpy as np
import pandas as pd
import pytest

from exprism.analysis.core import Cohort, Normalisation, Units
from exprism.analysis.differential import DIFFERENTIAL, DifferentialSettings
from exprism.analysis.genes.annotation import annotate
from exprism.analysis.method import silent


@pytest.fixture(scope="session")
def cohort_of():
    def make(values, units=Units.COUNTS, normalisation=Normalisation.MEDIAN_RATIO, **variables):
        genes = annotate([f"g{i}" for i in range(len(values))])
        samples = pd.DataFrame(variables, [f"s{i}" for i in range(values.shape[1])])
        return Cohort(np.asarray(values, float), genes, samples, units, normalisation)

    return make


@pytest.fixture(scope="session")
def compare():
    """Group b against group a. Gives the result, and its genes in the cohort's order."""

    def run(cohort, *covariates, test="moderated"):
        settings = DifferentialSettings(by="group", case="b", control="a", covariates=covariates, test=test)
        result = DIFFERENTIAL.fit(cohort, settings, silent)
        return result, result.genes.set_index("gene").loc[cohort.genes["gene"]].reset_index()

    return run


@pytest.fixture(scope="session")
def simulate():
    """Counts for n of group a, then n of group b, in which the first genes are four times as high."""

    def make(n=8, planted=40, genes=500):
        rng = np.random.default_rng(0)
        means = 2 ** rng.uniform(5, 11, (genes, 1)) * rng.uniform(0.5, 2, 2 * n)
        means[:planted, n:] *= 4
        shape = rng.uniform(5, 20, (genes, 1))
        return rng.negative_binomial(shape, shape / (shape + means)).astype(float), ["a"] * n + ["b"] * n

    return make
