import json

import pandas as pd
import pytest
from plotly.io.json import to_json_plotly

from exprism.analysis.api import Study
from exprism.analysis.errors import NotFound
from exprism.analysis.programmes.core import NAMES
from exprism.analysis.reference import SampleReport
from exprism.analysis.shipped import PRECOMPUTED
from exprism.analysis.workspace import examples, references
from exprism.analysis.workspace.admin import health
from exprism.analysis.workspace.analysing import Analysis
from exprism.analysis.workspace.jobs.record import State
from exprism.analysis.workspace.store import Workspace
from exprism.analysis.workspace.tasks import Read, Report
from exprism.analysis.workspace.workers.supervising import is_blocked
from exprism.dashboard import shell
from exprism.dashboard.framework.view import View


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    """As on a new installation, before any job has run."""
    examples.install(store := Workspace(tmp_path_factory.mktemp("home")).store())
    return store


def wanted(store):
    return [each for record in store.cohorts.own() for each in examples.requests(store, record)]


@pytest.fixture
def two_runs(monkeypatch):
    """One example, with one result to compute and one that is shipped."""
    monkeypatch.setattr(examples, "EXAMPLES", {"geuvadis": ""})
    runs = [run for run in examples.RUNS["geuvadis"] if run.name in ("overview", "umap")]
    monkeypatch.setitem(examples.RUNS, "geuvadis", runs)


def test_the_slow_results_are_shipped_and_the_others_queued(installed):
    """If this fails, run `make precomputed`."""
    assert set(examples.RESULTS.iterdir()) == {path for run, _, path in wanted(installed) if run.shipped}
    for run, request, _ in wanted(installed):
        assert installed.jobs.get(installed.key(request)).state is (
            State.DONE if run.shipped else State.QUEUED
        )


def test_a_shipped_follow_up_comes_with_the_very_fit_that_it_was_made_from(installed):
    shipped = {installed.key(request): request for run, request, _ in wanted(installed) if run.shipped}
    needed = {key for request in shipped.values() for key in request.needs()}
    assert needed and needed <= shipped.keys()


@pytest.mark.slow
def test_each_example_opens_on_its_results(store, install_examples):
    for _, request, _ in wanted(install_examples(store)):
        result = store.jobs.result(store.key(request), request.work.result)
        assert all(len(table) for table in result.tables().values())
    for record in store.cohorts.own():
        assert all(step.done for step in Analysis(store, record).steps.values() if step.job)


@pytest.mark.slow
@pytest.mark.parametrize("in_a_lab", [False, True])
def test_a_page_shows_progress_until_asking_by_name_has_made_the_results(store, two_runs, in_a_lab):
    if in_a_lab:
        store = store.workspace.store(store.workspace.accounts.add("ada", None).id)
    examples.install(store)
    page = to_json_plotly(shell.page(View(store, "overview")))
    assert '"data-job"' in page and ('"Cancel"' in page) != in_a_lab
    record = examples.named(store, "example-geuvadis")
    assert len(Study(store, record.id).fits.overview.samples) == record.samples
    assert '"data-figure"' in to_json_plotly(shell.page(View(store, "overview")))
    assert len(store.jobs.own()) == (0 if in_a_lab else 2)


def test_a_guest_cannot_cancel_the_labs_examples(store, two_runs):
    ada = store.workspace.store(store.workspace.accounts.add("ada", None).id)
    examples.install(ada)
    (job,) = (job for job in ada.jobs.all() if job.state.unfinished)
    with pytest.raises(NotFound):
        ada.jobs.cancel(job.key)
    assert store.workspace.unfinished(quick=False) + store.workspace.unfinished(quick=True) == [job]


def test_the_doctor_faults_other_answers_than_the_known(monkeypatch):
    known = json.loads(health.KNOWN_ANSWERS.read_bytes())
    wrong = {"map": known["map"][::-1], "outliers": known["outliers"][::2]}
    for answers, sound in ((known, True), (wrong, False)):
        monkeypatch.setattr(health, "example_answers", answers.copy)
        assert [check[:2] for check in health.known_results()] == [("map", sound), ("outliers", sound)]


def test_the_files_to_try_are_not_in_the_cohort(installed):
    cohort = installed.cohorts.load(installed.cohorts.named("example-colon").id)
    tried = pd.read_csv(PRECOMPUTED / "try" / "colon_six_tumours_samples.tsv", sep="\t")
    assert (len(tried), cohort.n_samples) == (6, 430)
    assert not tried["patient"].isin(cohort.samples["patient"]).any()


def test_the_shipped_data_stays_small():
    assert sum(path.stat().st_size for path in PRECOMPUTED.rglob("*") if path.is_file()) < 60e6


def test_a_deleted_example_stays_deleted(store, monkeypatch):
    monkeypatch.setattr(examples, "EXAMPLES", {"geuvadis": ""})
    examples.install(store)
    store.delete_cohort(store.cohorts.named("example-geuvadis").id)
    examples.install(store)
    assert store.cohorts.all() == store.jobs.all() == []


def test_the_colon_reference_waits_for_the_examples_results(installed):
    (job,) = references.references(installed)
    assert set(job.request.fits) >= {"som", "classifier", "programmes", "sweep", "coverage", "supersets"}
    assert job.state is State.QUEUED and is_blocked(installed, job)


@pytest.mark.slow
def test_the_colon_reference_outlasts_its_cohort_and_once_deleted_stays_so(store, install_examples):
    install_examples(store).delete_cohort(store.cohorts.named("example-colon").id)
    assert references.named(store, examples.REFERENCE).samples == 430
    other = install_examples(store.workspace.store("local-2"))
    other.delete_job(references.named(other, examples.REFERENCE).key)
    assert references.references(install_examples(other)) == []


@pytest.mark.slow
def test_a_labs_accounts_score_on_one_colon_reference(store, install_examples, finish):
    ada = install_examples(store.workspace.store(store.workspace.accounts.add("ada", None).id))
    key = references.named(ada, examples.REFERENCE).key
    upload = ada.uploads.add_file(PRECOMPUTED / "try" / "colon_six_tumours.tsv")
    request = Report(
        reference=key, reading=finish(ada, Read(reference=key, expression=[upload])), candidates=["MLH1"]
    )
    tables = ada.jobs.result(finish(ada, request), SampleReport).tables()
    assert references.references(ada) == [] and tables["samples"]["predicted"][:2].tolist() == ["MSI", "MSI"]
    # Of the two MSI tumours, only the first has lost MLH1.
    assert (tables["genes_of_interest"]["percentile"][:2] < 15).tolist() == [True, False]
    assert tables["group_genes"].query("gene == 'MLH1'")["sample"].tolist() == ["TCGA-QG-A5Z2-01"]
    assert tables["core_programmes"].groupby("name").size().to_dict() == dict.fromkeys(NAMES, 6)
