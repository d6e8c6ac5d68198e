import numpy as np
import pandas as pd
import pytest

from exprism.analysis.core import Cohort, Units
from exprism.analysis.genes.annotation import annotate
from exprism.analysis.genes.sets import collection
from exprism.analysis.supersets import SUPERSETS, Impact, SupersetSettings
from exprism.analysis.supersets.contrast import between_groups


@pytest.fixture(scope="session")
def make_tumours():
    """Each of 30 Hallmark sets varies on its own. Hypoxia is also raised in group b, which dies sooner."""
    sets, fixed = collection("hallmark"), np.random.default_rng(0)
    symbols = list(dict.fromkeys(gene for name in sets.names[:30] for gene in sets.members(name)[:40]))
    membership = sets.membership[:30][:, sets.symbols.get_indexer(symbols)].toarray().T
    hypoxia, means = np.isin(symbols, sets.members("HALLMARK_HYPOXIA")), fixed.uniform(5, 11, len(symbols))

    def make(n=160, seed=1):
        rng, raised = np.random.default_rng(seed), np.arange(n) % 2
        logs = (
            means[:, None] + membership @ rng.normal(0, 0.35, (30, n)) + rng.normal(0, 0.25, (len(means), n))
        )
        logs += 1.5 * np.outer(hypoxia, raised)
        days = rng.exponential(np.where(raised, 300, 1500)).round() + 1
        samples = {
            "group": np.where(raised, "b", "a"),
            "coin": rng.choice(["heads", "tails"], n),
            "os_days": days.clip(max=2000),
            "os_event": (days < 2000).astype(float),
        }
        table = pd.DataFrame(samples, [f"T{seed}-{i}" for i in range(n)])
        return Cohort(rng.poisson(2**logs).astype(np.float32), annotate(symbols), table, Units.COUNTS)

    return make


@pytest.fixture(scope="session")
def tumours(make_tumours):
    return make_tumours()


@pytest.fixture(scope="session")
def train():
    def fit(cohort, **settings):
        return SUPERSETS.fit(cohort, SupersetSettings(**{"sets": "hallmark", "supersets": 40} | settings))

    return fit


@pytest.fixture(scope="session")
def model(train, tumours):
    return train(tumours)


@pytest.fixture(scope="session")
def impact(model, tumours):
    levels = model.levels(tumours)
    return Impact(model, levels, model.set_scores(levels), between_groups(tumours.samples, "group", "b", "a"))
