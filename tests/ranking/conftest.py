import numpy as np
import pandas as pd
import pytest


@pytest.fixture(scope="session")
def clinic():
    """Makes a sample table: a tumour for each patient, and normal tissue for the first few."""

    def make(tumours=120, matched=15, unmatched=0, seed=0):
        rng = np.random.default_rng(seed)
        n = tumours + unmatched
        people = pd.DataFrame(
            {
                "patient": [f"P{i}" for i in range(n)],
                "subtype": np.array(["A", "B", "C"])[np.arange(n) % 3],
                "os_days": rng.exponential(900, n).round() + 1,
                "os_event": (rng.random(n) < 0.7).astype(float),
            }
        )
        normals = people.iloc[[*range(matched), *range(tumours, n)]].assign(group="normal", subtype=None)
        samples = pd.concat([people[:tumours].assign(group="tumour"), normals])
        return samples.set_axis([f"S{i}" for i in range(len(samples))])

    return make
