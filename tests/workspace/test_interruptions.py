"""Stopping one thing stops nothing else, and leaves nothing stuck."""

import pytest
from click.testing import CliRunner

from exprism.analysis.errors import Refusal
from exprism.analysis.som import SOM
from exprism.analysis.workspace import references, running
from exprism.analysis.workspace.analysing import Analysis
from exprism.analysis.workspace.jobs.record import State
from exprism.analysis.workspace.tasks import Fit
from exprism.analysis.workspace.workers.supervising import supervise
from exprism.analysis.workspace.workers.worker import run_now
from exprism.dashboard.cli import main


@pytest.fixture
def record(store, add_cohort, study):
    return add_cohort(store, "study", *study(26))


def interrupt(*_):
    raise KeyboardInterrupt


def test_stopping_a_command_cancels_only_a_job_that_it_asked_for_first(store, record):
    running, waiting, own = (Fit.of(SOM, record, SOM.settings(grid=grid)) for grid in (10, 11, 12))
    store.submit(waiting)
    with store.jobs.running_lock(store.submit(running).key):
        store.jobs.start(store.key(running))
        for request in (running, waiting, own):
            with pytest.raises(KeyboardInterrupt):
                run_now(store, request, interrupt)
    jobs = [store.jobs.get(store.key(request)) for request in (running, waiting, own)]
    assert [job.state for job in jobs] == [State.RUNNING, State.QUEUED, State.CANCELLED]


@pytest.mark.parametrize("left", [State.CANCELLED, State.RUNNING, State.FAILED])
def test_an_interrupted_freeze_can_be_made_again(store, record, finish, left):
    finish(store, Fit.of(SOM, record, SOM.settings(grid=10)))
    key = store.submit(references.next_version(Analysis(store, record), "ref")).key
    store.jobs.conclude(key, left)
    assert store.submit(again := references.next_version(Analysis(store, record), "ref")).state.unfinished
    assert [job.request for job in references.references(store)] == [again] and again.label.version == 1


def test_what_needs_a_cancelled_job_is_cancelled_and_comes_back_with_it(store, record):
    (analysis := Analysis(store, record)).start()
    som, classifier = (store.key(analysis.steps[name].request) for name in ("som", "classifier"))
    for resume in (lambda: Analysis(store, record).start(), lambda: store.retry(classifier)):
        store.jobs.cancel(som)
        assert supervise(store, classifier, pytest.fail, pytest.fail)
        assert store.jobs.get(classifier).state is State.CANCELLED
        resume()
        assert {job.state for job in store.jobs.own()} == {State.QUEUED}
        assert not supervise(store, classifier, pytest.fail, pytest.fail)


@pytest.mark.parametrize(("runnable", "status"), [((), 2), (("overview",), 1)])
def test_analyse_fails_if_its_steps_could_not_run(store, record, finish, monkeypatch, runnable, status):
    def run(store, request, **_):
        if getattr(request, "method", "") not in runnable:
            raise Refusal("The disk is full.")
        return finish(store, request)

    monkeypatch.setattr(running, "run_now", run)
    done = CliRunner().invoke(main, ["analyse", "study"], env={"EXPRISM_HOME": str(store.workspace.home)})
    assert done.exit_code == status and "The disk is full." in done.stdout
