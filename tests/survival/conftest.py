from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from exprism.analysis.core import Cohort, Units
from exprism.analysis.genes.annotation import annotate


@pytest.fixture(scope="session")
def trial():
    """90 simulated patients with many tied times, some of them zero. The stored R answers are of these."""
    return pd.read_csv(Path(__file__).with_name("trial.csv")).rename(index="P{}".format)


@pytest.fixture(scope="session")
def simulate():
    """Makes a cohort of noise in which genes G0 and G1 raise and lower the hazard by `effect`."""

    def make(effect=0.0, n=120, genes=60, seed=0):
        rng = np.random.default_rng(seed)
        values = rng.normal(size=(genes, n))
        death, leaving = rng.exponential(np.exp(effect * (values[1] - values[0]))), rng.uniform(0, 3, n)
        outcome = {"os_days": np.ceil(365 * np.minimum(death, leaving)), "os_event": 1.0 * (death <= leaving)}
        samples = pd.DataFrame(outcome, [f"S{i}" for i in range(n)])
        return Cohort(values + 8, annotate([f"G{i}" for i in range(genes)]), samples, Units.LOG)

    return make
