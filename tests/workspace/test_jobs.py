import time
from contextlib import suppress

import psutil
import pytest

from exprism.analysis.errors import NotFound, Refusal
from exprism.analysis.som import SOM, SomResult, SomSettings
from exprism.analysis.util.system import FORKS
from exprism.analysis.workspace.housekeeping import tidy
from exprism.analysis.workspace.jobs.record import State
from exprism.analysis.workspace.tasks import Fit, Read
from exprism.analysis.workspace.workers.processes import Runner, Spares
from exprism.analysis.workspace.workers.supervising import MOST_INTERRUPTIONS, supervise
from exprism.analysis.workspace.workers.worker import Worker, run_now


@pytest.fixture
def fit(store, add_cohort, study):
    record = add_cohort(store, "study", *study())
    return lambda **settings: Fit.of(SOM, record, SomSettings(grid=10, **settings))


def run_with(store, key, at_first_poll):
    """Supervise a job, and do something while its process is still starting."""
    runner = Runner(store.workspace)
    supervise(store, key, lambda: runner, lambda: at_first_poll(runner))
    assert runner.process.poll() is not None
    return store.jobs.get(key)


@pytest.mark.slow
def test_the_same_request_is_computed_once(store, fit):
    key = run_now(store, fit())
    done = store.jobs.get(key)
    assert store.jobs.result(key, SomResult).metagenes.shape == (100, 24)
    assert run_now(store, fit()) == key
    assert store.jobs.get(key) == done
    assert store.key(fit(seed=1)) != key


@pytest.mark.slow
def test_a_worker_takes_the_oldest_job_first(store, fit, configure):
    configure(jobs=1)
    keys = []
    for seed in (2, 0, 1):
        keys.append(store.submit(fit(seed=seed)).key)
        time.sleep(0.02)
    with Worker(store.workspace):
        jobs = [store.jobs.wait(key, 120) for key in keys]
    assert [job.state for job in jobs] == [State.DONE] * 3
    assert jobs[0].finished <= jobs[1].started < jobs[1].finished <= jobs[2].started
    assert store.workspace.queue.waiting(quick=False) == []


@pytest.mark.slow
def test_cancel_ends_the_process_and_only_a_retry_queues_it_again(store, fit):
    key = store.submit(fit()).key
    job = run_with(store, key, lambda _: store.jobs.cancel(key) or True)
    assert job.state is State.CANCELLED
    assert store.ensure(fit()).state is State.CANCELLED
    assert store.jobs.get(run_now(store, fit())).state is State.DONE


def test_a_killed_process_is_a_visible_failure(store, fit):
    job = run_with(store, store.submit(fit()).key, lambda runner: runner.process.kill() or True)
    assert job.state is State.FAILED
    assert "ended without a result" in job.error
    assert store.jobs.retry(job.key).state is State.QUEUED


def test_a_stopped_worker_puts_its_job_back(store, fit):
    job = run_with(store, store.submit(fit()).key, lambda _: False)
    assert (job.state, job.interruptions) == (State.QUEUED, 0)
    assert store.workspace.queue.waiting(quick=False) == [(store.owner, job.key)]


@pytest.mark.slow
def test_a_dead_workers_job_is_run_again_but_not_for_ever(store, fit):
    once, often = store.submit(fit()).key, store.submit(fit(seed=1)).key
    store.jobs.start(once)
    for _ in range(MOST_INTERRUPTIONS):
        store.jobs.start(often)
    with Worker(store.workspace):
        assert store.jobs.wait(once, 120).state is State.DONE
        assert "worker died" in store.jobs.wait(often, 120).error


def test_two_workers_never_share_a_job(store, fit):
    key = store.submit(fit()).key
    with store.jobs.running_lock(key):
        assert not supervise(store, key, pytest.fail, pytest.fail)


@pytest.mark.slow
def test_a_runner_ends_with_its_worker(store, fit):
    job, runner = store.submit(fit()), Runner(store.workspace)
    runner.give(job)
    runner.process.stdin.close()
    assert runner.process.wait(60) == 1
    assert not (store.jobs.path(job.key) / "result").exists()


def is_alive(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() != psutil.STATUS_ZOMBIE
    return False


@pytest.mark.slow
@pytest.mark.skipif(not FORKS, reason="Each job has a runner of its own.")
def test_a_kept_runner_gives_each_job_a_fresh_process_and_a_cancel_leaves_none(store, fit, until):
    spares, processes = Spares(1), {}

    def see_through(seed, cancel=False):
        key, runner = store.submit(fit(seed=seed)).key, spares.take(store.workspace)

        def carry_on():
            for child in psutil.Process(runner.process.pid).children():
                processes[child] = runner
                if cancel:
                    child.suspend()  # So that only a kill can end it.
                    store.jobs.cancel(key)
            return True

        supervise(store, key, lambda: runner, carry_on)
        return store.jobs.get(key).state

    assert [see_through(0), see_through(1), see_through(2, True)] == [State.DONE, State.DONE, State.CANCELLED]
    assert len(processes) == 3 and len(set(processes.values())) == 1
    until(lambda: not any(map(is_alive, processes)))
    assert see_through(3) is State.DONE
    spares.end()
    assert all(runner.process.poll() is not None for runner in processes.values())


def test_a_lost_ticket_is_restored(store, fit):
    key = store.submit(fit()).key
    next(store.workspace.queue.folder.glob(f"*/*.{key}")).unlink()
    tidy(store)
    assert store.workspace.queue.waiting(quick=False) == [(store.owner, key)]


@pytest.mark.slow
def test_a_refusal_reaches_the_user_in_its_own_words(store, upload, study):
    counts = study()[0].astype(object)
    counts.iloc[3, 1] = "oops"
    with pytest.raises(Refusal, match=r"bad\.tsv: Cell C5 .* “oops”"):
        run_now(store, Read(expression=[upload(store, counts, "bad.tsv")]))


def test_owners_share_no_cohort_job_or_cache_key(store, fit, add_cohort, upload, study):
    key, other = store.submit(fit()).key, store.workspace.store("other")
    for reach in (
        lambda: other.jobs.get(key),
        lambda: other.cohorts.load(fit().cohort),
        lambda: other.submit(fit()),
    ):
        with pytest.raises(NotFound):
            reach()
    reads = [Read(expression=[upload(each, study()[0], "same.tsv")]) for each in (store, other)]
    assert reads[0] == reads[1]
    assert store.key(reads[0]) != other.key(reads[1])


@pytest.mark.parametrize("key", ["", "..", "../jobs", "a" * 24, "/etc"])
def test_an_id_is_never_a_path(store, key):
    with pytest.raises(NotFound):
        store.jobs.get(key)
