import errno
import io
import shutil
import time
from types import SimpleNamespace

import pytest

from exprism.analysis.config import GB
from exprism.analysis.errors import Refusal
from exprism.analysis.som import SOM
from exprism.analysis.sweep import SWEEP
from exprism.analysis.workspace.analysing import Analysis
from exprism.analysis.workspace.housekeeping import tidy
from exprism.analysis.workspace.jobs.record import State
from exprism.analysis.workspace.storage import space
from exprism.analysis.workspace.tasks import Fit
from exprism.analysis.workspace.workers.processes import Runner
from exprism.analysis.workspace.workers.scheduling import turns
from exprism.analysis.workspace.workers.supervising import supervise
from exprism.analysis.workspace.workers.worker import Worker


def configure(lab, **settings):
    lab.config = lab.config.model_copy(update=settings)


def queue_map(lab, store, seed):
    return store.submit(Fit.of(SOM, store.cohorts.record(lab.cohort), SOM.settings(grid=10, seed=seed)))


@pytest.fixture
def checkpoints(lab):
    """Two megabytes that can be computed again."""
    folder = lab.ada.fits(lab.cohort, SWEEP)[0].request.checkpoints(lab.ada.context).folder
    folder.mkdir()
    (folder / "model").write_bytes(bytes(2**21))
    return folder


def test_one_user_cannot_fill_the_queue(lab):
    configure(lab, queue_limit=3)
    keys = [queue_map(lab, lab.ada, seed).key for seed in (1, 2, 3)]
    with pytest.raises(Refusal, match="3 jobs waiting"):
        queue_map(lab, lab.ada, 4)
    assert queue_map(lab, lab.ada, 1).key == keys[0]
    assert queue_map(lab, lab.cleo, 5).state is State.QUEUED
    lab.ada.jobs.cancel(keys[0])
    queue_map(lab, lab.ada, 4)
    with pytest.raises(Refusal, match="3 jobs waiting"):
        lab.ada.retry(keys[0])


def test_users_take_turns_however_many_each_has_queued(lab):
    lab.ada.share(lab.cohort, lab=True)
    (lab.queue.folder / "served" / lab.ada.owner).unlink()
    for seed, store in enumerate([lab.ada] * 4 + [lab.ben] * 2 + [lab.cleo], 1):
        queue_map(lab, store, seed)
    order = []
    while ready := turns(lab, quick=False)[0]:
        jobs = lab.store(ready[0].owner).jobs
        jobs.cancel(jobs.start(ready[0].key).key)
        order.append(lab.accounts.name_of(jobs.owner))
        time.sleep(0.02)
    assert order == ["ada", "ben", "cleo", "ada", "ben", "ada", "ada"]


def test_a_user_with_a_job_running_comes_after_one_without(lab):
    running, _, other = queue_map(lab, lab.ada, 1), queue_map(lab, lab.ada, 2), queue_map(lab, lab.cleo, 3)
    with lab.ada.jobs.running_lock(running.key):
        lab.ada.jobs.start(running.key)
        lab.queue.note_served(lab.cleo.owner, quick=False)
        assert turns(lab, quick=False)[0][0].key == other.key


def test_an_oversized_job_is_declined_before_it_starts(lab):
    configure(lab, memory_gb=0.05)
    with pytest.raises(Refusal, match=r"need about [\d.,]+ [MG]B of memory, and jobs may use 51 MB"):
        queue_map(lab, lab.ada, 1)
    assert lab.unfinished(quick=False) == []
    assert "memory" in Analysis(lab.ada, lab.ada.cohorts.named("Private subset")).steps["som"].obstacle


@pytest.mark.slow
def test_jobs_that_fit_only_alone_run_in_turn(lab):
    jobs = [queue_map(lab, lab.ada, seed) for seed in (1, 2)]
    configure(lab, jobs=2, memory_gb=1.9 * jobs[0].memory / GB)
    with Worker(lab, quick=False):
        first, second = sorted((lab.ada.jobs.wait(job.key, 120) for job in jobs), key=lambda job: job.started)
    assert first.state is second.state is State.DONE
    assert first.finished <= second.started


def test_a_job_that_outgrows_the_memory_is_stopped(lab):
    key = queue_map(lab, lab.ada, 1).key
    configure(lab, memory_gb=0.01)
    supervise(lab.ada, key, lambda: Runner(lab), lambda: True)
    assert "passing the 10 MB of memory" in lab.ada.jobs.get(key).error


def test_at_the_quota_only_what_can_be_recomputed_is_evicted(lab, checkpoints, tree):
    kept = {path: content for path, content in tree(lab.ada.folder).items() if "shelves" not in path.parts}
    configure(lab, quota_gb=space.used(lab.ada.folder) / GB)
    with pytest.raises(Refusal, match="quota"):
        lab.ada.uploads.add(io.BytesIO(bytes(2**22)), "large", 2**22)
    assert checkpoints.exists()
    lab.ada.uploads.add(io.BytesIO(bytes(2**20)), "small", 2**20)
    assert not checkpoints.exists()
    assert kept.items() <= tree(lab.ada.folder).items()
    lab.ben.uploads.add(io.BytesIO(bytes(2**21)), "his own quota", 2**21)


def test_checkpoints_are_not_evicted_under_anyones_unfinished_job(lab, checkpoints):
    queue_map(lab, lab.cleo, 1)
    configure(lab, quota_gb=space.used(lab.ada.folder) / GB)
    with pytest.raises(Refusal, match="quota"):
        lab.ada.make_room(2**20)
    assert checkpoints.exists()


def test_a_full_disk_is_named_everywhere_and_deleting_still_works(lab, visit, monkeypatch):
    ada, key = visit(lab, "ada"), queue_map(lab, lab.ada, 1).key
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=0))
    assert ada.http.put("/uploads", data=b"x", headers=ada.headers()).json["error"] == space.DISK_FULL
    with pytest.raises(Refusal, match=r"disk .* is full"):
        queue_map(lab, lab.ada, 2)
    supervise(lab.ada, key, lambda: Runner(lab), lambda: True)
    assert lab.ada.jobs.get(key).error == space.DISK_FULL
    assert "is full" in ada.section("shell-page", "cohorts").text
    assert (answer := ada.http.get("/health")).status_code == 503 and not answer.json["disk"]

    def no_space(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr("exprism.analysis.util.files._flush", no_space)
    subset = lab.ada.cohorts.named("Private subset").id
    assert ada.act("cohorts-rename", f"?cohort={subset}", name="other")["error"] == space.DISK_FULL
    assert lab.ada.cohorts.record(subset).name == "Private subset"
    assert not list(lab.home.rglob(".scratch-*"))
    assert ada.act("cohorts-delete", id=subset)["message"] == "Deleted."


def test_only_patients_data_expires_and_only_when_the_admin_says(lab):
    def kinds():
        return sorted(getattr(j.request, "follow_up", j.request.kind) for j in lab.ada.jobs.own())

    before, uploads = kinds(), set(lab.ada.uploads.ids())
    for days in (None, 36500):
        configure(lab, keep_days=days)
        tidy(lab.ada)
        assert kinds() == before
    configure(lab, keep_days=1e-9)
    tidy(lab.ada)
    gone = {"read", "apply", "report", "outliers-candidates"}
    assert gone <= set(before) and kinds() == [kind for kind in before if kind not in gone]
    assert set(lab.ada.uploads.ids()) == set(lab.ada.cohorts.record(lab.cohort).uploads) < uploads
