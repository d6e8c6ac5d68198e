import numpy as np
import pandas as pd
import pytest

from exprism.analysis.core import Cohort, Units
from exprism.analysis.core.checkpoints import Checkpoints
from exprism.analysis.genes.annotation import annotate
from exprism.analysis.genes.sets import collection
from exprism.analysis.sweep import SWEEP
from exprism.analysis.sweep.model import Models
from exprism.analysis.sweep.settings import REAL

PROGRAMMES = ("HALLMARK_E2F_TARGETS", "HALLMARK_MYOGENESIS", "HALLMARK_INTERFERON_GAMMA_RESPONSE")


@pytest.fixture(scope="session")
def simulate():
    """Logs of 1,200 genes. Three Hallmark sets each follow a hidden factor; the first is the group."""
    hallmark = collection("hallmark")
    symbols = list(np.random.default_rng(0).permutation(hallmark.symbols)[:1200])
    loadings = np.array([np.isin(symbols, hallmark.members(name)) for name in PROGRAMMES], float).T
    levels = np.random.default_rng(1).uniform(4, 10, (len(symbols), 1))

    def make(n=120, seed=2):
        rng = np.random.default_rng(seed)
        high = np.arange(n) % 3 == 0
        factors = np.vstack([3 * high + rng.normal(0, 0.3, n), rng.uniform(0, 4, (2, n))])
        values = levels + loadings @ factors + rng.normal(0, 0.4, (len(symbols), n))
        variables = {"group": np.where(high, "high", "low"), "muscle": factors[1]}
        samples = pd.DataFrame(variables, [f"S{i}" for i in range(n)])
        return Cohort(values.astype(np.float32), annotate(symbols), samples, Units.LOG)

    make.programmes = PROGRAMMES
    return make


@pytest.fixture(scope="session")
def cohort(simulate):
    return simulate()


@pytest.fixture(scope="session")
def checkpoints(tmp_path_factory):
    return Checkpoints(tmp_path_factory.mktemp("checkpoints"))


@pytest.fixture(scope="session")
def sweep(cohort, checkpoints, brief_sweep, tmp_path_factory):
    folder = tmp_path_factory.mktemp("sweep")
    with brief_sweep(), pytest.MonkeyPatch.context() as patch:
        patch.setattr("exprism.analysis.sweep.algorithms.networks.STEPS", 80)
        SWEEP.fit(cohort, SWEEP.settings(preset="full"), checkpoints=checkpoints).save(folder)
    return SWEEP.result.load(folder)


@pytest.fixture(autouse=True)
def _brief(brief_sweep):
    with brief_sweep():
        yield


@pytest.fixture(scope="session")
def models(cohort, sweep, checkpoints):
    return Models(cohort, sweep.settings, sweep.design, checkpoints)


@pytest.fixture(scope="session")
def training(models):
    return models.training(REAL)
