"""The command, renaming, and programmes in a reference."""

import json

import pandas as pd
import pytest
from click.testing import CliRunner

from exprism.analysis.errors import Refusal
from exprism.analysis.programmes import PROGRAMMES, Programmes
from exprism.analysis.readers import Reading
from exprism.analysis.reference import report
from exprism.analysis.som import SOM, SomSettings
from exprism.analysis.summary.agreement import Agreement
from exprism.analysis.workspace import recipes, references
from exprism.analysis.workspace.analysing import Analysis
from exprism.analysis.workspace.tasks import Agree, Fit, Read
from exprism.dashboard.cli import main
from exprism.dashboard.framework.view import View
from exprism.dashboard.pages.programmes.one import rename

pytestmark = pytest.mark.slow


def counts_of(cohort):
    return pd.DataFrame(cohort.values.astype(int), pd.Index(cohort.genes["gene"]), cohort.samples.index)


@pytest.fixture
def record(store, planted, add_cohort, finish):
    cohort = planted()[0]
    record = add_cohort(store, "study", counts_of(cohort), cohort.samples.rename_axis("sample"))
    finish(store, Fit.of(PROGRAMMES, record))
    return record


def test_the_command_writes_its_tables(store, record, tmp_path):
    command = ["programmes", "study", "--out", str(out := tmp_path / "out")]
    assert CliRunner().invoke(main, command, env={"EXPRISM_HOME": str(store.workspace.home)}).exit_code == 0
    programmes, genes, scores, links = (
        pd.read_csv(out / f"{name}.tsv", sep="\t")
        for name in ("programmes", "genes", "scores", "associations")
    )
    assert programmes.columns[:3].tolist() == ["programme", "name", "stability"]
    assert programmes.set_index("name")["follows"].dropna().to_dict() == {"Y chromosome": "sex"}
    assert genes.columns[:5].tolist() == ["programme", "rank", "gene", "symbol", "weight"]
    assert genes.groupby("programme")["rank"].max().tolist() == [50] * 4
    assert scores.shape == (80, 5) and len((out / "programmes.gmt").read_text().splitlines()) == 4
    assert links.query("fdr < 0.001 and effect > 0")[["name", "level"]].to_numpy().tolist() == [
        ["Y chromosome", "male"]
    ]
    assert json.loads((out / "summary.json").read_text())["programmes"] == 4


def test_a_new_name_reaches_the_findings_the_matches_and_a_report(store, record, planted, finish, upload):
    finish(store, Fit.of(SOM, record, SomSettings(grid=10)))
    agreement = finish(store, Agree(cohort=record.id, fits=Analysis(store, record).finished))

    def analysis():
        return Analysis(store, store.cohorts.record(record.id))

    def call(given, name):
        rename.run(View(store, f"?cohort={record.id}"), {"given": given, "name": name})

    before = store.key(references.next_version(analysis(), "frozen"))
    call("Hepatocytes", " <b>Liver\t")
    with pytest.raises(Refusal, match="Another programme"):
        call("8q24", "<B>liver")
    found = analysis().results()["programmes"]
    assert found.names[0] == "<b>Liver" and found.gmt().startswith("<b>Liver\t")
    matches = store.jobs.result(agreement, Agreement).programmes
    assert matches.iloc[0]["name"] == "<b>Liver" and matches.iloc[0]["som"].endswith(": Hepatocytes")

    request = references.next_version(analysis(), "frozen")
    assert store.key(request) != before
    new, truth = planted(12, seed=3)
    reading = finish(store, Read(expression=[upload(store, counts_of(new), "new.tsv")]))
    reference = request.run(store.context, lambda *_: None)
    made = report(reference, store.jobs.result(reading, Reading))
    liver = made.sections["programmes"].programmes.query("name == '<b>Liver'").set_index("position")
    assert len(liver) >= 10 and liver["percentile"].corr(truth["Hepatocytes"], "spearman") > 0.95
    assert "&lt;b&gt;Liver" in made.html() and reference.scorers["programmes"].samples == ()

    recipe = recipes.recipe(store, analysis().record, "programmes-table", "", [], "")
    call("Hepatocytes", "")
    with recipes.with_its_tables(store, analysis().record, recipe) as (_, replayed):
        assert (
            replayed.renames == {"programmes": {"Hepatocytes": "<b>Liver"}} and not analysis().record.renames
        )
    assert store.jobs.result(analysis().finished["programmes"], Programmes).names[0] == "Hepatocytes"
    assert store.key(references.next_version(analysis(), "frozen")) == before
