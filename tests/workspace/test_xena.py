"""Downloads, from a local server that holds files in the hub's format."""

import gzip
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

from exprism.analysis.core import Units
from exprism.analysis.errors import Refusal
from exprism.analysis.workspace import references, studies
from exprism.analysis.workspace.jobs.record import State
from exprism.analysis.workspace.tasks import Download
from exprism.dashboard.cli import main

SAMPLES = ["TCGA-18-3406-01A", "TCGA-18-3406-11A", "TCGA-18-3407-01A", "TCGA-18-3408-01B"]
COUNTS = np.random.default_rng(0).lognormal(4, 3, (30, 4)).round()


@pytest.fixture
def hub(tmp_path, monkeypatch):
    """The server, with the `folder` that it serves."""
    (folder := tmp_path / "hub").mkdir()
    genes = pd.Index([f"ENSG{i:011}.5" for i in range(30)], name="Ensembl_ID")
    samples = pd.Index(SAMPLES, name="sample")
    tables = {
        "star_counts": pd.DataFrame(np.log2(COUNTS + 1), genes, SAMPLES),
        "survival": pd.DataFrame(
            {"OS.time": [371, 371, 136], "OS": [1, 1, 0], "_PATIENT": samples.str[:12][:3]}, samples[:3]
        ),
        "clinical": pd.DataFrame(
            {"submitter_id": samples.str[:12], "gender.demographic": list("mmff")}, samples
        ),
    }
    for name, table in tables.items():
        table.to_csv(folder / f"TCGA-LUSC.{name}.tsv.gz", sep="\t")
    with HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=folder)) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        monkeypatch.setenv("EXPRISM_XENA_URL", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.delenv("EXPRISM_DOWNLOADS", raising=False)
        server.folder = folder
        yield server
        server.shutdown()


def read(store, progress=lambda *_: None):
    return Download.of("lusc").run(store.context, progress)


def test_a_study_arrives_as_counts_with_survival_and_then_comes_from_the_cache(store, hub, finish):
    steps = []
    reading = read(store, lambda done, step: steps.append((done, step)))
    assert (reading.cohort.values.tolist(), reading.cohort.units) == (COUNTS.tolist(), Units.COUNTS)
    assert (reading.receipt.patients, reading.receipt.events, reading.receipt.open_questions) == (2, 1, ())
    assert reading.cohort.samples["gender.demographic"].tolist() == list("mmff")
    assert steps == sorted(steps, key=lambda step: step[0])
    assert (0.64, "Downloading TCGA-LUSC.star_counts.tsv.gz") in steps
    for file in hub.folder.iterdir():
        file.unlink()
    record = store.accept(finish(store, Download.of("TCGA-LUSC")), "lung")
    assert (record.expression_hash, store.jobs.all()) == (reading.cohort.expression_hash, [])


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (None, "error 404"),
        (b"<html>Sign in</html>", "not that file"),
        (gzip.compress(b"a" * 99, mtime=0)[:-9], "broke off"),
    ],
)
def test_a_failed_download_is_explained_and_not_cached(store, hub, content, cause):
    file = hub.folder / "TCGA-LUSC.star_counts.tsv.gz"
    whole = file.read_bytes()
    file.write_bytes(content) if content else file.unlink()
    with pytest.raises(Refusal, match=cause):
        read(store)
    file.write_bytes(whole)
    assert read(store).cohort.n_samples == 4


def test_offline(store, hub):
    hub.shutdown()
    hub.server_close()
    with pytest.raises(Refusal, match="may be offline"):
        read(store)


def test_an_admin_can_switch_it_off_even_for_a_queued_job(store, hub, monkeypatch):
    queued = Download.of("lusc")
    with pytest.raises(Refusal, match="no study"):
        Download.of("../lusc")
    monkeypatch.setenv("EXPRISM_DOWNLOADS", "off")
    with pytest.raises(Refusal, match="switched off"):
        queued.run(store.context, lambda *_: None)


@pytest.mark.slow
def test_the_commands_download_and_then_edit_the_sample_table(store, hub, tmp_path):
    def exprism(*words):
        return CliRunner().invoke(main, words, env={"EXPRISM_HOME": str(store.workspace.home)})

    assert "2 patients and 1 death" in exprism("download", "lusc").output
    (table := tmp_path / "more.csv").write_text("patient,dose\nTCGA-18-3406,1\nTCGA-18-3407,2\n")
    assert exprism("samples", "TCGA-LUSC", str(table), "--add", "--quantity", "dose").exit_code == 0
    samples = store.cohorts.load(store.cohorts.named("TCGA-LUSC").id).samples
    np.testing.assert_array_equal(samples[["dose", "OS"]], [[1, 1], [1, 1], [2, 0], [np.nan, np.nan]])


STUDY = "TCGA-LUSC"


@pytest.fixture
def work(store, hub, study, finish, monkeypatch):
    """Plays the worker on a study of 24 tumours and 2 normals, for this many rounds of the queue."""
    names = pd.Index([f"TCGA-18-{3400 + i}-{'01' if i < 24 else '11'}A" for i in range(26)], name="sample")
    tables = {
        "star_counts": np.log2(study(26)[0].set_axis(names, axis=1) + 1),
        "survival": pd.DataFrame({"OS.time": range(100, 126), "OS": [0, 1] * 13}, names),
        "clinical": pd.DataFrame({"gender.demographic": ["male", "female"] * 13}, names),
    }
    for name, table in tables.items():
        table.to_csv(hub.folder / f"{STUDY}.{name}.tsv.gz", sep="\t")
    monkeypatch.setattr(references, "FROZEN", ["som", "classifier", "outliers"])

    def run(rounds=3):
        for _ in range(rounds):
            for job in [job for job in reversed(store.jobs.own()) if job.state.unfinished]:
                try:
                    store.jobs.remove(job.key)
                    finish(store, job.request)
                except Refusal as refusal:
                    store.jobs.conclude(store.ensure(job.request).key, State.FAILED, str(refusal))
            studies.advance_all(store.workspace)

    return run


@pytest.mark.slow
def test_a_study_becomes_a_reference_of_its_tumours_with_no_page_open_and_only_once(store, work):
    assert studies.advance(store, STUDY) is None
    for _ in range(4):
        studies.start(store, STUDY)
        work(1)
    (reference,), (cohort,) = references.usable(store), store.cohorts.own()
    assert (reference.label.title, reference.samples) == ("TCGA-LUSC tumours, version 1", 24)
    assert cohort.lineage == ("Excluded the 2 normal samples of TCGA-LUSC.",)
    assert studies.advance(store, STUDY).key == reference.key
    assert sorted(job.request.kind for job in store.jobs.own()) == ["fit", "fit", "freeze"]


def test_offline_it_stops_with_the_cause_and_can_be_tried_again_or_given_up(store, hub, work):
    hub.shutdown()
    hub.server_close()
    studies.start(store, STUDY)
    work()
    stopped = studies.advance(store, STUDY)
    assert (stopped.state, "may be offline" in stopped.error) == (State.FAILED, True)
    studies.start(store, STUDY)
    assert studies.advance(store, STUDY).state is State.QUEUED
    studies.stop(store, STUDY)
    assert (studies.advance(store, STUDY), store.jobs.own()) == (None, [])


def test_a_cohort_deleted_on_the_way_is_not_fetched_again(store, work):
    studies.start(store, STUDY)
    work(1)
    store.delete_cohort(studies.cohort_of(store, STUDY).id)
    studies.advance_all(store.workspace)
    assert (studies.advance(store, STUDY), store.jobs.own()) == (None, [])


def test_without_its_map_nothing_is_frozen(store, work):
    studies.start(store, STUDY)
    work(1)
    for job in store.jobs.own():
        store.jobs.cancel(job.key)
    assert studies.advance(store, STUDY).state is State.CANCELLED
    assert references.references(store) == []


def test_a_cohort_of_other_files_is_not_taken_for_the_study(store, hub, study, add_cohort):
    add_cohort(store, studies.name_of(STUDY), *study())
    with pytest.raises(Refusal, match="already a cohort named"):
        studies.start(store, STUDY)
    assert studies.advance(store, STUDY) is None
