"""Two halves of the colon example, the second as if measured on another platform."""

from dataclasses import replace

import numpy as np
import pytest

from exprism.analysis.method import Results, silent
from exprism.analysis.programmes import PROGRAMMES, ProgrammeSettings
from exprism.analysis.readers.examples import read_example
from exprism.analysis.reference import Label, freeze
from exprism.analysis.som import SOM, SomSettings, fit_classifier
from exprism.analysis.validation import Discovery, Offered, Validation


@pytest.fixture(scope="session")
def colon():
    cohort = read_example("colon").cohort
    rows = np.sort(np.argsort(-cohort.values.std(axis=1))[:6000:2])
    cohort = replace(cohort, values=cohort.values[rows], genes=cohort.genes.iloc[rows].reset_index(drop=True))
    return cohort.select(np.random.default_rng(0).permutation(cohort.n_samples))


@pytest.fixture(scope="session")
def discovery(colon):
    cohort = colon.select(range(200))
    som = SOM.fit(cohort, SomSettings(grid=20), silent)
    results = {"som": som, "classifier": fit_classifier(som, cohort, "subtype")}
    results["programmes"] = PROGRAMMES.fit(cohort, ProgrammeSettings(), silent)
    return Discovery(
        freeze(Label(name="first", version=0, fingerprint="0" * 12), Results(cohort, results)), cohort
    )


@pytest.fixture(scope="session")
def on_arrays():
    """Each gene gets its own offset and slope, and a tenth are missing."""

    def measure(cohort):
        rng = np.random.default_rng(1)
        rows = np.flatnonzero(rng.random(cohort.n_genes) > 0.1)
        slopes, offsets = rng.uniform(0.5, 1, (len(rows), 1)), rng.normal(4, 1, (len(rows), 1))
        values = cohort.values[rows] * slopes + offsets + rng.normal(0, 0.2, (len(rows), cohort.n_samples))
        return replace(cohort, values=values, genes=cohort.genes.iloc[rows].reset_index(drop=True))

    return measure


@pytest.fixture(scope="session")
def second(colon, on_arrays):
    return on_arrays(colon.select(range(200, colon.n_samples)))


@pytest.fixture(scope="session")
def validate(discovery):
    def run(of=discovery, projected=False, **cohorts):
        gate, scorers = of.reference.gate, list(of.reference.scorers.values())
        offered = [
            Offered(name, each, gate.project_cohort(each, scorers) if projected else "Not asked for.")
            for name, each in cohorts.items()
        ]
        return Validation.of(of, offered)

    return run
