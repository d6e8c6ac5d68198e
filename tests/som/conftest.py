"""A simulated cohort whose answer is known: three groups, each with its own module of raised genes."""

import numpy as np
import pandas as pd
import pytest

from exprism.analysis.core import Cohort, Units
from exprism.analysis.genes.annotation import annotate
from exprism.analysis.method import silent
from exprism.analysis.som import SOM, SomSettings, fit_classifier

N_GENES, MODULE = 1500, 100


def _simulate(groups, seed, organ=0, effect=2.0):
    """Counts. Genes 0-99 rise in group a, 100-199 in b, 200-299 in c. Another organ has other patterns."""
    fixed, rng = np.random.default_rng(100), np.random.default_rng(seed)
    levels = fixed.normal(7, 2, (N_GENES, 1))
    patterns = np.random.default_rng(200 + organ).normal(0, 0.2, (N_GENES, 4))
    logs = levels + patterns @ rng.normal(size=(4, len(groups))) + rng.normal(0, 0.3, (N_GENES, len(groups)))
    for sample, group in enumerate(groups):
        start = MODULE * ("abc".index(group) + 3 * organ)
        logs[start : start + MODULE, sample] += effect
    counts = rng.poisson(2**logs * rng.uniform(0.5, 2, len(groups))).astype(np.float32)
    genes = annotate([f"g{row}" for row in range(N_GENES)])
    samples = pd.DataFrame({"group": list(groups)}, index=[f"s{seed}_{i}" for i in range(len(groups))])
    return Cohort(counts, genes, samples, Units.COUNTS)


def _fit(cohort, **settings):
    return SOM.fit(cohort, SomSettings(**{"grid": 16, "max_genes": 1200} | settings), silent)


@pytest.fixture(scope="session")
def simulate():
    return _simulate


@pytest.fixture(scope="session")
def fit():
    return _fit


@pytest.fixture(scope="session")
def reference():
    return _simulate("abc" * 20, seed=1)


@pytest.fixture(scope="session")
def batch():
    return _simulate("abc" * 8, seed=2)


@pytest.fixture(scope="session")
def som(reference):
    return _fit(reference)


@pytest.fixture(scope="session")
def classifier(som, reference):
    return fit_classifier(som, reference, "group")
