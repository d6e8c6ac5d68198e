import json
import os
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from lifelines.statistics import multivariate_logrank_test
from sklearn.metrics import silhouette_score

from exprism.dashboard.cli import main


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("commands")


@pytest.fixture(scope="module")
def exprism(folder, study):
    """Runs a command in a workspace that has the cohort `study`. `@name` is a path in the folder."""

    def run(line, status=0):
        arguments = [str(folder / word[1:]) if word[0] == "@" else word for word in line.split()]
        done = CliRunner().invoke(
            main, arguments, env={"EXPRISM_HOME": str(folder / "home")}, catch_exceptions=False
        )
        assert done.exit_code == status, done.output
        return done.stderr if status else done.stdout

    counts, samples = study(prefix="Reference")
    counts.iloc[0, 0] = 2**24 + 1
    counts.to_csv(folder / "counts.csv")
    samples.assign(note="=1+1", os_event=np.arange(24) % 3 // 2, os_days=100).to_csv(folder / "samples.csv")
    run.receipt = json.loads(run("import study @counts.csv --samples @samples.csv --json"))
    return run


def table(path):
    return pd.read_csv(path, sep="\t", index_col=0, keep_default_na=False, float_precision="round_trip")


@pytest.mark.slow
def test_umap_keeps_planted_groups_apart(exprism, folder, monkeypatch):
    monkeypatch.setenv(
        "NUMBA_DISABLE_JIT", "1"
    )  # Compiling UMAP takes minutes, and these few samples seconds.
    exprism("umap study --out @umap")
    assert silhouette_score(table(folder / "umap" / "umap.tsv"), np.arange(24) % 2) > 0.7


def test_import_prints_its_receipt(exprism):
    shown = {name: exprism.receipt[name] for name in ("genes", "samples", "units", "patients", "events")}
    assert shown == {"genes": 600, "samples": 24, "units": "counts", "patients": 24, "events": 8}
    assert "study\t600\t24\tcounts" in exprism("list")


def test_export_gives_back_the_counts_and_defuses_formulas(exprism, folder):
    exprism("export study --out @export")
    assert table(folder / "export/expression.tsv").equals(pd.read_csv(folder / "counts.csv", index_col=0))
    assert set(table(folder / "export/samples.tsv")["note"]) == {"'=1+1"}


@pytest.mark.slow
def test_export_gives_back_every_digit(exprism, folder, study):
    logs = np.log2(study(4)[0] + 1.5)
    logs.to_csv(folder / "logs.csv")
    exprism("import logs @logs.csv")
    exprism("export logs --out @logs")
    assert table(folder / "logs/expression.tsv").equals(logs)


@pytest.mark.slow
def test_som_then_project(exprism, folder, study):
    exprism("som study --grid 12 --out @som")
    metagenes, summary = (
        table(folder / "som/metagenes.tsv"),
        json.loads((folder / "som/summary.json").read_text()),
    )
    assert metagenes.shape == (144, 24)
    assert {"quantisation_error", "topographic_error", "seed", "versions", "input_hash"} <= set(summary)
    assert summary["settings"]["grid"] == 12
    assert len(table(folder / "som/genes.tsv")) == 600
    assert len(table(folder / "som/spots.tsv"))

    new = study(4, seed=7, prefix="<b>New")[0].assign(again=study(prefix="Reference")[0]["Reference2"])
    new["scrambled"] = np.random.default_rng(0).permutation(new["again"])
    new.to_csv(folder / "new.csv")
    exprism("project study @new.csv --predict group --out @projected")
    samples = table(folder / "projected/samples.tsv")
    assert samples["predicted"].tolist() == ["control", "treated", "control", "treated", "treated", ""]
    assert samples["verdict"]["scrambled"] == "not comparable"
    np.testing.assert_allclose(
        table(folder / "projected/metagenes.tsv")["again"], metagenes["Reference2"], atol=1e-5
    )
    report = (folder / "projected/report.html").read_text()
    assert "&lt;b&gt;New1" in report
    assert "<b>" not in report
    assert "Reference2" not in report


@pytest.mark.slow
def test_survival_by_a_variable_and_by_genes(exprism, folder, study, follow_up):
    counts, samples = study(80)
    samples = samples.assign(**follow_up(samples))
    counts.to_csv(folder / "followed.csv")
    samples.to_csv(folder / "follow-up.csv")
    exprism("import followed @followed.csv --samples @follow-up.csv")
    exprism("survival followed --by group --adjust age --out @by")
    summary = json.loads((folder / "by/summary.json").read_text())
    expected = multivariate_logrank_test(samples["os_days"], samples["group"], samples["os_event"])
    assert summary["p_value"] == pytest.approx(expected.p_value)
    assert (summary["patients"], summary["events"]) == (80, samples["os_event"].sum())
    assert 3 < summary["hazard_ratio"] < 9
    assert set(table(folder / "by/curves.tsv").index) == {"control", "treated"}
    assert len(table(folder / "by/adjusted.tsv")) == 2

    assert "NOSUCH" in exprism(f"survival followed --genes {','.join(counts.index[:3])},NOSUCH --out @genes")
    assert json.loads((folder / "genes/summary.json").read_text())["p_value"] == 1 / 1000


@pytest.mark.slow
def test_rank_puts_the_planted_genes_first(exprism, folder, study):
    exprism("rank study --by group --case treated --control control --trees 1000 --subsamples 0 --out @rank")
    ranking = table(folder / "rank/ranking.tsv")
    assert list(ranking.index.unique()) == ["forest", "eps", "deseq2", "fold_change"]
    assert ranking["gene"][ranking["rank"] <= 20].isin(study()[0].index[:60]).all()


@pytest.mark.slow
def test_an_open_question_needs_an_answer(exprism, folder):
    (folder / "vague.csv").write_text("id,a,b,c\nx,1,200,3\ny,400,5,6\n")
    assert "--answer orientation=rows" in exprism("import vague @vague.csv", status=2)
    assert json.loads(exprism("import vague @vague.csv --answer orientation=columns --json"))["genes"] == 3
    assert json.loads(exprism("import likely @vague.csv --yes --json"))["genes"] == 2


@pytest.mark.slow
@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("som nothing --out @x", "no cohort named “nothing”"),
        ("som study --grid 2 --out @x", "Grid size: input should be greater than or equal to 10"),
        ("import study @counts.csv", "already a cohort"),
        ("project study @counts.csv --predict colour --out @x", "no variable “colour”"),
        ("survival study --out @x", "either --by"),
        ("rank study --by group --case treated --control nobody --out @x", "nobody"),
        ("export study --out @counts.csv/x", "a file, not a folder"),
        ("serve --host 0.0.0.0 --no-browser", "will not listen on 0.0.0.0"),
    ],
)
def test_a_refusal_is_one_message_and_status_2(exprism, folder, line, cause):
    message = exprism(line, status=2)
    assert cause in message
    assert message.count("\n") == 1
    assert not (folder / "x").exists()


@pytest.mark.slow
def test_the_web_process_loads_no_heavy_library():
    code = "import sys, exprism.dashboard.commands.registry, exprism.dashboard.app; print(*sys.modules)"
    loaded = set(subprocess.check_output([sys.executable, "-c", code], text=True).split())
    assert loaded & {"dash", "torch", "umap", "sklearn", "numba"} == {"dash"}


@pytest.mark.slow
def test_listing_the_cohorts_loads_no_numerical_library(store, add_cohort, study):
    record = add_cohort(store, "mice", *study())
    code = "import sys, exprism.dashboard.cli as c; c.main(['list'], standalone_mode=False)"
    code += "; print(*sys.modules)"
    environment = os.environ | {"EXPRISM_HOME": str(store.workspace.home)}
    row, loaded = subprocess.check_output(
        [sys.executable, "-c", code], text=True, env=environment
    ).splitlines()
    assert row == f"{record.name}\t{record.genes}\t{record.samples}\t{record.units}"
    assert set(loaded.split()) & {"click", "numpy", "pandas", "scipy", "dash"} == {"click"}


@pytest.mark.slow
def test_the_sample_table_and_design_are_edited_and_exported(exprism, folder, study):
    counts, samples = study()
    counts.to_csv(folder / "mice.csv")
    more = {"genotype": ["+/+", "-/-"] * 12, "box": np.arange(24) // 2 + 1, "followed": np.arange(24) + 5}
    samples.assign(**more, fate=["alive", "culled", "found"] * 8).to_csv(folder / "sheet.csv")
    exprism("import mice @mice.csv --samples @sheet.csv --yes")
    exprism("samples mice --set S1 group Treated --role patient=box --reference group=treated")
    design = exprism("samples mice --outcome followed fate --event-value culled,found --unit months")
    assert all(part in design for part in ("box", "culled", "found", "treated"))
    exprism("export mice --out @mice")
    exprism("import again @mice/expression.tsv --samples @mice/samples.tsv --yes")
    assert exprism("samples again --design @mice/design.json").endswith(design[design.index("Design:") :])
    exprism("export again --out @again")
    assert (folder / "again/samples.tsv").read_text() == (folder / "mice/samples.tsv").read_text()
    assert table(folder / "again/samples.tsv")["group"]["S1"] == "treated"
    assert "no sample “S99”" in exprism("samples mice --set S99 age 3", status=2)
