"""The pages of a cohort whose methods have failed, or cannot run."""

import pytest
from plotly.io.json import to_json_plotly

from exprism.analysis.workspace import references
from exprism.analysis.workspace.analysing import Analysis
from exprism.analysis.workspace.jobs.record import State
from exprism.analysis.workspace.store import Workspace
from exprism.analysis.workspace.tasks import Fit
from exprism.dashboard import shell
from exprism.dashboard.framework.view import View
from exprism.dashboard.pages import summary
from exprism.dashboard.pages.overview.tabs import first_look

CAUSE = "It ran out of memory."


@pytest.fixture(scope="module")
def drawn(tmp_path_factory, study, follow_up, add_cohort):
    store = Workspace(tmp_path_factory.mktemp("home")).store()
    counts, samples = study(60)
    record = add_cohort(store, "failed", counts, samples.assign(**follow_up(samples)))
    for step in Analysis(store, record).steps.values():
        if isinstance(step.request, Fit):
            store.jobs.conclude(store.submit(step.request).key, State.FAILED, CAUSE)
    return lambda address, part=shell.page: to_json_plotly(part(View(store, f"{address}&cohort={record.id}")))


@pytest.mark.parametrize(
    "address",
    [
        *(f"{page}?" for page in ("overview", "portraits", "new-sample", "sweep", "trait", "coverage")),
        *("supersets?", "outliers?", "ranking?", "survival?tab=feature", "survival?tab=score"),
    ],
)
def test_a_page_gives_the_cause_once_with_a_retry(drawn, address):
    assert (drawn(address).count(CAUSE), drawn(address).count('"Retry"')) == (1, 1)


def test_the_summary_offers_to_retry_each_method(drawn):
    assert drawn("summary?", summary.found).count('"Retry"') == 9
    assert drawn("summary?", first_look).count(CAUSE) == 1


def test_a_cohort_that_is_too_small_keeps_its_tabs_and_starts_no_job(store, study, follow_up, add_cohort):
    counts, samples = study(5)
    record = add_cohort(store, "few", counts, samples.assign(**follow_up(samples)))
    page = to_json_plotly(shell.page(View(store, "survival?tab=feature")))
    assert "A sweep needs" in page and "Sample variable" in page
    assert "needs at least" in Analysis(store, record).steps["rank"].obstacle


def test_freezing_names_the_models_that_would_be_missing(drawn):
    assert "would lack" in drawn("references?") and "SOM portraits" in drawn("references?")


def test_a_reference_whose_job_starts_while_its_page_is_drawn_shows_its_progress(
    store, install_examples, monkeypatch
):
    record = install_examples(store).cohorts.named("example-colon")
    key = store.submit(references.next_version(Analysis(store, record), "Mine")).key
    listing = references.references
    monkeypatch.setattr(references, "references", lambda store: store.jobs.start(key) and listing(store))
    monkeypatch.setattr("exprism.dashboard.framework.view.PATIENCE_SECONDS", 0)
    assert "data-job" in to_json_plotly(shell.page(View(store, f"references?reference={key}")))
