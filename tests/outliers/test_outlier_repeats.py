"""A sample that was measured twice must not vouch for itself. The cohort is a real one."""

from dataclasses import replace

import numpy as np
import pytest

from exprism.analysis.readers.examples import read_example
from exprism.analysis.som import SOM, SomSettings


@pytest.fixture(scope="module")
def lines():
    cohort = read_example("geuvadis").cohort
    return replace(cohort, values=cohort.values[::10], genes=cohort.genes[::10].reset_index(drop=True))


def again(cohort, depth=1.0):
    return replace(cohort, values=np.random.default_rng(0).poisson(depth * cohort.values).astype("f4"))


@pytest.mark.parametrize("depth", [1, 0.3])
def test_every_repeat_is_recognised_and_no_other_sample(lines, fit, depth):
    result = fit(reference := lines.select(range(70)))
    repeats = result.apply(again(reference, depth)).samples
    assert repeats["reason"].str.contains("a repeat").all() and "comparable" not in set(repeats["verdict"])
    assert (repeats["calls"] - result.samples["calls"]).max() <= 1
    assert not result.apply(lines.select(range(70, 85))).samples["reason"].str.contains("a repeat").any()


def test_the_noisiest_samples_repeat_is_found_within_the_cohort(lines, fit):
    noisiest = int(fit(lines).samples["noise"].argmax())
    twice = lines.select([*range(85), noisiest])
    twice.values[:, -1] = again(lines.select([noisiest])).values[:, 0]
    families = fit(replace(twice, samples=twice.samples.reset_index(drop=True))).samples["family"]
    assert np.flatnonzero(families == families[85]).tolist() == [noisiest, 85]


def test_the_map_recognises_a_repeat_too(lines):
    som = SOM.fit(reference := lines.select(range(70)), SomSettings(grid=12))
    assert som.apply(again(reference)).samples["reason"].str.contains("a repeat").mean() > 0.95
    assert not som.apply(lines.select(range(70, 85))).samples["reason"].str.contains("a repeat").any()
