import numpy as np
import pandas as pd
import pytest

from exprism.analysis.overview import OVERVIEW
from exprism.analysis.shipped import PRECOMPUTED
from exprism.analysis.som import SOM
from exprism.analysis.workspace import examples
from exprism.analysis.workspace.jobs.record import State
from exprism.analysis.workspace.store import Workspace


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    store = Workspace(tmp_path_factory.mktemp("home")).store()
    examples.install(store)
    return store


def shipped(store, example, method):
    (job,) = store.fits(store.cohorts.named(f"example-{example}").id, method)
    assert job.state is State.DONE
    return store.jobs.result(job.key, method.result)


def test_each_example_opens_on_its_results(installed):
    """If this fails, run `make precomputed`."""
    wanted = dict(examples.shipped_requests(installed))
    assert set(examples.RESULTS.iterdir()) == set(wanted)
    for request in wanted.values():
        result = installed.jobs.result(installed.key(request), request.work.result)
        assert all(len(table) for table in result.tables().values())


def test_the_shipped_results_are_what_the_code_gives(installed):
    cohort = installed.cohorts.load(installed.cohorts.named("example-geuvadis").id)
    fresh, old = OVERVIEW.fit(cohort, OVERVIEW.settings()), shipped(installed, "geuvadis", OVERVIEW)
    pd.testing.assert_frame_equal(fresh.samples, old.samples, rtol=1e-4)
    fresh, old = SOM.fit(cohort, SOM.settings()), shipped(installed, "geuvadis", SOM)
    assert fresh.quantisation_error == pytest.approx(old.quantisation_error, rel=0.005)
    assert np.corrcoef(fresh.metagenes.ravel(), old.metagenes.ravel())[0, 1] > 0.95


def test_the_files_to_try_are_not_in_the_cohort(installed):
    cohort = installed.cohorts.load(installed.cohorts.named("example-colon").id)
    tried = pd.read_csv(PRECOMPUTED / "try" / "colon_six_tumours_samples.tsv", sep="\t")
    assert (len(tried), cohort.n_samples) == (6, 430)
    assert not tried["patient"].isin(cohort.samples["patient"]).any()


def test_the_shipped_data_stays_small():
    assert sum(path.stat().st_size for path in PRECOMPUTED.rglob("*") if path.is_file()) < 50e6


def test_a_deleted_example_stays_deleted(store, monkeypatch):
    monkeypatch.delitem(examples.EXAMPLES, "colon")
    examples.install(store)
    store.delete_cohort(store.cohorts.named("example-geuvadis").id)
    examples.install(store)
    assert store.cohorts.all() == store.jobs.all() == []
