import numpy as np
import pandas as pd
import pytest

from exprism.analysis.core import Cohort, Units
from exprism.analysis.genes.annotation import annotate
from exprism.analysis.genes.species import human_genes
from exprism.analysis.outliers import OUTLIERS, OutlierSettings

SYMBOLS = list(human_genes().table.query("type == 'protein-coding'").index[:3000])


@pytest.fixture(scope="session")
def simulate():
    """Negative binomial counts with three shared patterns and unequal depths, but no outliers.

    The first ten genes are high and steady, and the last ten have next to no reads.
    """

    def make(n=40, genes=600, seed=1, dispersion=0.02, tissue=0):
        design, rng = np.random.default_rng(tissue), np.random.default_rng(seed)
        levels = np.r_[np.full(10, 7.0), design.uniform(3.5, 8, genes - 20), np.full(10, -1.0)]
        patterns = design.normal(0, 0.25, (genes, 3)) @ rng.normal(size=(3, n))
        mean = np.exp(levels[:, None] + patterns + rng.normal(0, 0.3, n))
        spread = dispersion * np.r_[np.full(10, 0.5), design.lognormal(0, 0.4, genes - 10)][:, None]
        counts = rng.poisson(mean * rng.gamma(1 / spread, spread, mean.shape)).astype(np.float32)
        samples = pd.DataFrame(index=[f"S{seed}-{i}" for i in range(n)])
        return Cohort(counts, annotate(SYMBOLS[:genes]), samples, Units.COUNTS)

    return make


@pytest.fixture(scope="session")
def fit():
    return lambda cohort, **settings: OUTLIERS.fit(cohort, OutlierSettings(**settings), lambda *_: None)


@pytest.fixture(scope="session")
def cohort(simulate):
    """Gene 0 is cut to a fifth in sample 3, and gene 1 is raised fivefold in sample 4."""
    cohort = simulate()
    cohort.values[0, 3] //= 5
    cohort.values[1, 4] *= 5
    return cohort


@pytest.fixture(scope="session")
def ridge(cohort, fit):
    return fit(cohort)


@pytest.fixture(scope="session")
def abeille(cohort, fit):
    return fit(cohort, method="abeille", epochs=150)


@pytest.fixture(params=["ridge", "abeille"])
def result(request):
    return request.getfixturevalue(request.param)
