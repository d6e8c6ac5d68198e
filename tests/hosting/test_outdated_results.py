"""Every kind of result knows when it is outdated, and says so wherever it is shown or exported."""

import io
import json
import os
import subprocess
import sys
import zipfile
from dataclasses import replace
from pathlib import Path

import pytest

from exprism.analysis.core import Normalisation
from exprism.analysis.differential import DIFFERENTIAL, ENRICHMENT
from exprism.analysis.reference import Reference
from exprism.analysis.signature import SIGNATURE
from exprism.analysis.som import CLASSIFIER, SOM
from exprism.analysis.workspace import references, staleness
from exprism.analysis.workspace.analysing import Analysis
from exprism.analysis.workspace.sample_tables import Editor
from exprism.analysis.workspace.tasks import Apply, Fit, Follow, Read, Report
from exprism.analysis.workspace.tasks import reports as spanning
from exprism.dashboard.commands.common import write_output
from exprism.dashboard.components.card import FIGURES
from exprism.dashboard.components.outdated import run_again
from exprism.dashboard.exports.bundle import bundle
from exprism.dashboard.framework.view import View, opaque
from exprism.dashboard.pages.addresses import address_of


@pytest.fixture
def ada(store, add_cohort, study, follow_up, finish):
    ada = store.workspace.store(store.workspace.accounts.add("ada", "a long password").id)
    counts, samples = study(40)
    samples = samples.rename(columns={"group": "arm"}).assign(dose=[1, 2, 3, 4] * 10, **follow_up(samples))
    ada.record = add_cohort(ada, "study", counts, samples)
    ada.editor, ada.genes = Editor(ada.cohorts, ada.record.id), tuple(counts.index[:3])
    ada.fit = lambda method, **settings: finish(
        ada, Fit.of(method, ada.cohorts.record(ada.record.id), method.settings(**settings))
    )
    return ada


@pytest.mark.slow
def test_an_edit_outdates_what_read_it_and_all_that_was_made_from_that(
    ada, finish, upload, study, monkeypatch
):
    cohort = ada.record.id
    keys = {"map": ada.fit(SOM, grid=10), "signature": ada.fit(SIGNATURE, genes=ada.genes)}
    keys["comparison"] = ada.fit(DIFFERENTIAL, by="arm", case="treated", control="control")
    keys["sets"] = finish(ada, Follow.of(ENRICHMENT, ada.record, keys["comparison"]))
    keys["classifier"] = finish(
        ada, Follow.of(CLASSIFIER, ada.record, keys["map"], CLASSIFIER.settings(by="arm"))
    )
    keys["reading"] = finish(ada, Read(cohort=cohort, expression=[upload(ada, study(2, 3)[0], "new.tsv")]))
    projection = Apply(
        cohort=cohort, fit=keys["map"], reading=keys["reading"], follow_ups={"classifier": keys["classifier"]}
    )
    keys["projection"], analysis = finish(ada, projection), Analysis(ada, ada.record)
    keys["models"] = finish(ada, references.as_it_stands(analysis, projection))
    keys["report"] = finish(
        ada, Report(reference=keys["models"], reading=keys["reading"], projection=keys["projection"])
    )
    keys["frozen"] = finish(ada, references.next_version(analysis, "frozen"))

    def outdated():
        return {name for name, key in keys.items() if not ada.is_current(ada.jobs.get(key))}

    of_the_groups = {"comparison", "sets", "classifier", "projection", "models", "report"}
    for edit, expected in (
        (lambda: ada.editor.set_cell("age", 0, "99.5"), set()),
        (lambda: ada.editor.set_cell("os_days", 0, "5"), {"signature", "models", "report"}),
        (
            lambda: ada.editor.set_outcome("os_days", "os_event", ["0"], "days"),
            {"signature", "models", "report"},
        ),
        (lambda: ada.editor.merge("arm", ["treated"], "dosed"), {"projection", "models", "report"}),
        (lambda: ada.editor.normalise(Normalisation.LIBRARY_SIZE), set(keys) - {"reading", "frozen"}),
        (lambda: ada.editor.set_cell("arm", 0, "treated"), of_the_groups),
    ):
        assert outdated() == set()
        edit()
        assert outdated() == expected
        ada.cohorts.undo_edit(cohort)
    ada.cohorts.redo_edit(cohort)
    renewed = staleness.run_again(ada.context, [ada.jobs.get(keys["report"])], ada.submit)
    assert {name for name, key in keys.items() if key in renewed} == of_the_groups - {"comparison", "sets"}
    assert all(ada.is_current(ada.jobs.get(key)) for key in renewed.values())
    ada.cohorts.undo_edit(cohort)
    monkeypatch.setattr(spanning, "REPORT_VERSION", spanning.REPORT_VERSION + 1)
    assert outdated() == {"report"}


def test_it_is_marked_on_its_page_in_jobs_and_in_every_export(ada, visit):
    job, client = ada.jobs.get(ada.fit(SIGNATURE, genes=ada.genes)), visit(ada.workspace, "ada")
    order = {"figure": "survival-curves", "address": address_of(View(ada, ""), job)}

    def marks():
        tables = order | {"figure": "survival-weights"}
        methods = zipfile.ZipFile(io.BytesIO(client.post("/export/bundle", tables).data)).read("methods.txt")
        shown = [client.page(order["address"]), client.section("survival-curves", order["address"]).text]
        shown += [client.post(f"/export/{route}", order).text for route in ("table", "layout")]
        return ["outdated" in text.lower() for text in (*shown, client.page("jobs?"), methods.decode())]

    assert marks() == [False] * 6
    ada.editor.set_cell("os_days", 0, "5")
    assert marks() == [True] * 6
    (new,) = client.act(run_again.name, order["address"], keys=[job.key])["params"].values()
    assert ada.is_current(ada.jobs.get(new)) and ada.jobs.get(new).request.settings == job.request.settings


def test_a_reference_takes_the_chosen_models_and_not_the_newest(ada, visit, finish):
    chosen, _ = ada.fit(SOM, grid=10), ada.fit(SOM, grid=12)
    by_group, by_dose = (
        finish(ada, Follow.of(CLASSIFIER, ada.record, chosen, CLASSIFIER.settings(by=name)))
        for name in ("arm", "dose")
    )
    client, address = visit(ada.workspace, "ada"), f"references?cohort={ada.record.id}&som={chosen}"
    assert by_group in (page := client.page(address)) and by_dose in page
    key = client.act("references-freeze", f"{address}&classifier={by_dose}", name="ref")["params"][
        "reference"
    ]
    frozen: Reference = ada.jobs.get(key).request.run(ada.context, lambda *_: None)
    assert (frozen.gate.grid, frozen.scorers["clinical"].classifier.variable) == (10, "dose")


def test_the_freeze_command_takes_the_run_that_it_is_told(ada, exprism, tmp_path):
    for grid in (10, 12):
        exprism(ada.workspace, "som", "study", "--grid", grid, "--out", tmp_path / str(grid), user="ada")
    first = json.loads((tmp_path / "10" / "summary.json").read_text())["run"]
    exprism(ada.workspace, "reference", "freeze", "study", "--run", "0" * 24, user="ada", status=2)
    exprism(ada.workspace, "reference", "freeze", "study", "--run", first, user="ada")
    assert ada.for_scoring(references.named(ada, "study").key)[1].gate.grid == 10


def test_a_command_prints_the_remarks_of_its_summary(tmp_path, capsys):
    summary = {
        "remarks": ["Few events."],
        "outliers": {"notes": ["Relatives."]},
        "receipt": {"notes": ["Read."]},
    }
    write_output(tmp_path, {}, summary)
    assert capsys.readouterr().out == f"Few events.\nRelatives.\nWrote summary.json to {tmp_path}.\n"


def unbundled(store, name, address, folder):
    view = View(store, address)
    zipfile.ZipFile(io.BytesIO(bundle(view, name, replace(FIGURES[name](view), plot=None), b""))).extractall(
        folder
    )
    return (folder / "table.tsv").read_text()


@pytest.mark.slow
def test_reproduce_sh_runs_twice_on_the_first_files_after_any_edit(ada, tmp_path, exprism):
    ada.editor.retype("dose", quantity=True)
    ada.editor.set_cell("os_days", 0, "5")
    ada.editor.set_outcome("os_days", "os_event", ["0"], "days")
    table = unbundled(ada, "survival-curves", f"survival?by={opaque('dose')}", out := tmp_path / "bundle")
    assert "\nS1\tcontrol\t" in (samples := (out / "samples.tsv").read_text()) and "\t5\t" in samples
    for source in map(ada.uploads.source, ada.record.uploads):
        (out / source.name).write_bytes(source.path.read_bytes())
    ada.editor.retype("dose", quantity=False)
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    env = os.environ | {"EXPRISM_HOME": str(ada.workspace.home), "EXPRISM_USER": "ada", "PATH": path}
    for _ in range(2):
        subprocess.run(["sh", out / "reproduce.sh"], cwd=tmp_path, env=env, check=True)
        assert (out / "reproduced" / "table.tsv").read_text() == table
    assert [record.name for record in ada.cohorts.all()] == ["study"]


def test_a_recipe_holds_the_table_that_an_outdated_figure_used(ada, tmp_path, exprism):
    job = ada.jobs.get(ada.fit(SIGNATURE, genes=ada.genes))
    days = ada.cohorts.load(ada.record.id).samples["os_days"].iloc[0]
    ada.editor.set_cell("os_days", 0, "5")
    table = unbundled(ada, "survival-weights", address_of(View(ada, ""), job), tmp_path)
    assert f"\t{days:.0f}\t" in (tmp_path / "samples.tsv").read_text().splitlines()[1]
    ada.editor.merge("arm", ["treated"], "dosed")
    before = ada.cohorts.record(ada.record.id), ada.jobs.own()
    said = exprism(
        ada.workspace, "figure", "study", tmp_path / "recipe.json", "--out", tmp_path / "out", user="ada"
    )
    assert "Outdated" in said and (tmp_path / "out" / "table.tsv").read_text() == table
    assert json.loads((tmp_path / "out" / "summary.json").read_text())["same_table"]
    assert (ada.cohorts.record(ada.record.id), ada.jobs.own()) == before
