import numpy as np
import pandas as pd
import pytest

from exprism.analysis.genes import atlas


@pytest.fixture(scope="session")
def like():
    """Counts of the atlas's genes: a noisy sample of each of these profiles."""

    def make(*profiles, seed=0, prefix="S"):
        rng, logs = np.random.default_rng(seed), atlas.profiles()[list(profiles)]
        counts = rng.poisson(10 * 2 ** (logs.to_numpy() + rng.normal(0, 0.8, logs.shape)))
        return pd.DataFrame(counts, logs.index.rename("gene"), [f"{prefix}{i}" for i in range(len(profiles))])

    return make
