import json

import pandas as pd
import pytest
from click.testing import CliRunner

from exprism.analysis.genes.sets import collection
from exprism.analysis.sweep import SWEEP
from exprism.analysis.workspace.tasks import Fit
from exprism.dashboard.cli import main


def test_checkpoints_are_shared_by_grids_and_go_with_the_last_of_them(
    store, study, add_cohort, finish, brief_sweep
):
    record = add_cohort(store, "study", *study())
    preview, full, other = (
        Fit.of(SWEEP, record, SWEEP.settings(**each)) for each in ({}, {"preset": "full"}, {"genes": 99})
    )
    assert (
        preview.checkpoints(store.context).folder
        == full.checkpoints(store.context).folder
        != other.checkpoints(store.context).folder
    )
    with brief_sweep():
        key = finish(store, preview)
    store.ensure(full)
    store.delete_job(key)
    assert len(list(full.checkpoints(store.context).folder.glob("[!.]*"))) == 20
    store.delete_cohort(record.id)
    assert not any(store.checkpoints.iterdir())


@pytest.mark.slow
def test_the_commands_label_a_sweep_with_a_file_of_gene_sets(
    store, study, add_cohort, finish, brief_sweep, tmp_path
):
    record = add_cohort(store, "study", *study())
    with brief_sweep():
        finish(store, Fit.of(SWEEP, record))
    (tmp_path / "mine.gmt").write_text(
        "\t".join(["=planted", "", *collection("hallmark").members("HALLMARK_E2F_TARGETS")])
    )

    def exprism(*words):
        arguments = [*words, "study", "--out", str(tmp_path / "out")]
        return CliRunner().invoke(main, arguments, env={"EXPRISM_HOME": str(store.workspace.home)})

    def table(name):
        return pd.read_csv(tmp_path / "out" / f"{name}.tsv", sep="\t")

    assert (
        exprism("sweep").exit_code == exprism("coverage", "--sets", str(tmp_path / "mine.gmt")).exit_code == 0
    )
    assert list(table("reconstruction")[:0])[:5] == ["algorithm", "k", "seed", "data", "r2"]
    assert table("stability").query("algorithm == 'pca' and other_algorithm == 'ica'")["svcca"].min() > 0.999
    pooled = table("coverage").query("algorithm == 'all'").groupby("data")["coverage"].max()
    assert pooled.to_dict() == {"permuted": 0, "real": 1, "rotated": 0}
    assert set(table("features")["high_set"].dropna()) == {"'=planted"}
    assert table("sets")["high_in"].tolist() == ["treated"]
    assert json.loads((tmp_path / "out" / "summary.json").read_text())["sets"] == 1
    refused = exprism("coverage", "--sets", "nothing")
    assert refused.exit_code == 2 and "hallmark" in refused.stderr
    store.delete_collection(list(store.collections.titles())[-1])
    assert [job.request.kind for job in store.jobs.all()] == ["fit"]
