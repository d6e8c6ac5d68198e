import numpy as np
import pandas as pd
import pytest

from exprism.analysis.core import Cohort, Normalisation, Units
from exprism.analysis.genes.annotation import annotate
from exprism.analysis.method import silent
from exprism.analysis.subtypes import SUBTYPES, SubtypeSettings

GENES = 300


@pytest.fixture(scope="session")
def cloud():
    """Genes x samples from one normal distribution with a few strong directions, as real cohorts have."""
    loadings = np.random.default_rng(0).normal(0, 1, (GENES, 4)) * [0.8, 0.4, 0.3, 0.2]

    def draw(n, seed=0):
        rng = np.random.default_rng(seed)
        return loadings @ rng.normal(size=(4, n)) + rng.normal(0, 0.7, (GENES, n))

    return draw


@pytest.fixture(scope="session")
def planted(cloud):
    """Group g is 5 higher in genes 20 g to 20 g + 19."""

    def draw(groups, seed=0):
        return cloud(len(groups), seed) + 5 * (np.arange(GENES)[:, None] // 20 == np.asarray(groups))

    return draw


@pytest.fixture(scope="session")
def as_cohort():
    unknown = annotate([f"g{i}" for i in range(GENES)])

    def make(values, units=Units.LOG, genes=unknown, **variables):
        samples = pd.DataFrame(variables, [f"S{i}" for i in range(values.shape[1])])
        if units is Units.LOG:
            return Cohort((values + 12).astype(np.float32), genes, samples, units, Normalisation.NONE)
        return Cohort(values.astype(np.float32), genes, samples, units)

    return make


@pytest.fixture(scope="session")
def fit():
    def run(cohort, **settings):
        # Larger k only cost time here.
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr("exprism.analysis.subtypes.fit.MOST_SUBTYPES", 6)
            return SUBTYPES.fit(cohort, SubtypeSettings(**settings), silent)

    return run
