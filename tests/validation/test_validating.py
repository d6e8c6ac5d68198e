"""The command and the page, on stored cohorts."""

import io
import json
import zipfile
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

from exprism.analysis.errors import Refusal
from exprism.analysis.util.output import to_tsv
from exprism.analysis.workspace import recipes, references
from exprism.analysis.workspace.sample_tables import Editor
from exprism.analysis.workspace.store import Store
from exprism.analysis.workspace.tasks import ProjectCohort
from exprism.dashboard.cli import main
from exprism.dashboard.commands import common
from exprism.dashboard.components.card import FIGURES
from exprism.dashboard.exports.bundle import bundle
from exprism.dashboard.framework.view import View
from exprism.dashboard.pages.addresses import address_of

GENES = "AK2,ANP32E,ASF1A"


@pytest.fixture
def cohort(study, follow_up, add_cohort):
    def add(store, name, seed, scrambled=False):
        counts, samples = study(60, seed)
        counts.index = np.random.default_rng(0).permutation(counts.index) if scrambled else counts.index
        return add_cohort(store, name, counts.rename_axis("gene"), samples.assign(**follow_up(samples)))

    return add


@pytest.fixture
def exprism(store, cohort, ensure_at_once, monkeypatch, tmp_path):
    """Runs a command, and any job at once. Gives its summary, or its refusal."""

    def run_now(store, request, progress):
        if (job := ensure_at_once(store, request)).error:
            raise Refusal(job.error)
        return job.key

    def run(line, status=0):
        words = line.split() + ["--out", str(tmp_path / "out")] * line.startswith(("validate", "survival"))
        done = CliRunner().invoke(
            main, words, env={"EXPRISM_HOME": str(store.workspace.home)}, catch_exceptions=False
        )
        assert done.exit_code == status, done.output
        return done.stderr if status else json.loads((tmp_path / "out" / "summary.json").read_text())

    monkeypatch.setattr(Store, "ensure", ensure_at_once)
    monkeypatch.setattr(common, "run_now", run_now)
    run.table = lambda name: pd.read_csv(tmp_path / "out" / f"{name}.tsv", sep="\t")
    run.first, run.second = cohort(store, "first", 1), cohort(store, "second", 2)
    return run


def test_the_command_and_the_page_give_one_answer_which_follows_edits_and_replays(
    exprism, store, cohort, finish
):
    summary = exprism(f"validate first --in second --genes {GENES} --predict group")
    assert summary["accuracy"] == 1 and summary["hazard_ratio"] > 2 and summary["p_value"] < 0.001
    assert exprism.table("programmes")["preserved"].tolist() == [True]
    assert exprism.table("samples")["risk"].value_counts().to_dict() == {"high": 30, "low": 30}

    address = f"validate?cohort={exprism.first.id}&in={exprism.second.id}&genes={GENES}"
    figure = FIGURES["validate-hazard_ratios"](view := View(store, address))
    assert figure.table["hazard_ratio"].iloc[-1] == summary["hazard_ratio"]
    files = zipfile.ZipFile(
        io.BytesIO(bundle(view, "validate-hazard_ratios", replace(figure, plot=None), b""))
    )
    assert "Nothing from first was refitted" in files.read("methods.txt").decode()
    elsewhere = store.workspace.store("elsewhere")
    first, _ = cohort(elsewhere, "one", 1), cohort(elsewhere, "two", 2)
    recipe = recipes.Recipe.model_validate_json(files.read("recipe.json"))
    moved = recipes.replay(elsewhere, first, recipe, [], lambda request: elsewhere.ensure(request).key)
    again = FIGURES[recipe.figure](View(elsewhere, moved)).table
    assert to_tsv(again.drop(columns="cohort")) == to_tsv(figure.table.drop(columns="cohort"))

    jobs = {job.key for job in store.jobs.own()}
    Editor(store.cohorts, exprism.second.id).assign("group", list(range(0, 60, 2))[:6], "treated")
    view = View(store, address)
    assert FIGURES["validate-accuracy"](view).table["accuracy"].tolist() == [0.9]
    assert jobs == {job.key for job in store.jobs.own()} and not view.caution()


def test_scrambled_names_preserve_nothing_and_a_cohort_cannot_validate_itself(exprism, store, cohort):
    cohort(store, "scrambled", 3, scrambled=True)
    summary = exprism("validate first --in scrambled")
    assert (
        not exprism.table("programmes")["preserved"].any()
        and exprism.table("samples")["predicted"].isna().all()
    )
    assert "accuracy" not in summary and "cannot be placed on the map" in summary["notes"][0]
    assert "0 patients who are not also in first" in exprism("validate first --in first", 2)
    assert "None of these genes" in exprism("validate first --in second --genes nothing --weights mean", 2)


def test_a_reference_validates_with_its_own_signature_after_its_cohort_is_gone(exprism, store):
    exprism(f"survival first --genes {GENES}")
    before = exprism("validate first --in second")
    exprism("reference freeze first --name frozen")
    (job,) = (job for job in store.jobs.own() if isinstance(job.request, ProjectCohort))
    assert address_of(View(store, ""), job) == f"validate?cohort={exprism.first.id}&in={exprism.second.id}"
    store.delete_cohort(exprism.first.id)
    assert not store.jobs.find(job.key)

    after = exprism("validate frozen --in second")
    assert [after[name] for name in ("accuracy", "hazard_ratio")] == [
        before["accuracy"],
        before["hazard_ratio"],
    ]
    assert set(exprism.table("links")["role"]) == {"validation", "pooled"}
    assert "never refitted" in exprism("validate frozen --in second --predict age", 2)
    assert "no survival to fit" in exprism(f"validate frozen --in second --genes {GENES} --weights fitted", 2)
    store.delete_cohort(exprism.second.id)
    assert [job.key for job in store.jobs.own()] == [references.named(store, "frozen").key]


def test_a_published_reference_validates_for_another_user_and_names_none_of_its_samples(
    exprism, store, cohort
):
    exprism("validate first --in second")
    exprism("reference freeze first --name frozen")
    references.publish(store, key := references.named(store, "frozen").key)
    guest = store.workspace.store("guest")
    address = f"validate?reference={key}&in={cohort(guest, 'mine', 4).id}"
    figure = FIGURES["validate-accuracy"](view := View(guest, address))
    assert figure.table["accuracy"].tolist() == [1]
    files = zipfile.ZipFile(io.BytesIO(bundle(view, "validate-accuracy", figure, b"")))
    assert not any(exprism.first.id.encode() in files.read(name) for name in files.namelist())
    references.publish(store, key, False)
    with pytest.raises(Refusal):
        FIGURES["validate-accuracy"](View(guest, address))
