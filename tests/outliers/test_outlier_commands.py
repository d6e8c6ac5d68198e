import json
import subprocess
import sys

import pandas as pd
from click.testing import CliRunner

from exprism.dashboard.cli import main
from exprism.dashboard.commands import common

COLUMNS = {
    "sample",
    "gene",
    "symbol",
    "count",
    "expected",
    "divergence",
    "delta",
    "score",
    "p_value",
    "aberrant",
}


def test_outliers_then_project(cohort, simulate, finish, tmp_path, monkeypatch):
    def exprism(line, status=0):
        done = CliRunner().invoke(main, line.split(), env={"EXPRISM_HOME": "home"}, catch_exceptions=False)
        assert done.exit_code == status, done.output
        return done.output

    def run_here(store, request, progress):
        return store.key(request) if store.jobs.find(store.key(request)) else finish(store, request)

    monkeypatch.setattr(common, "run_now", run_here)
    monkeypatch.chdir(tmp_path)
    patients = simulate(2, seed=2)
    patients.values[2, 0] //= 5
    patients.values[:, 1] = simulate(1, tissue=9).values[:, 0]
    for name, each in (("cohort.csv", cohort), ("new.csv", patients)):
        pd.DataFrame(each.values, each.genes["gene"], each.samples.index).to_csv(name)
    exprism("import study cohort.csv")
    assert "Caller" in exprism("outliers study --method pca --out no", status=2)
    exprism("outliers study --out own")
    scores, calls = (pd.read_csv(f"own/{name}.tsv", sep="\t") for name in ("scores", "calls"))
    assert set(scores) >= COLUMNS
    assert (
        scores["aberrant"].sum()
        == len(calls)
        == json.loads((tmp_path / "own/summary.json").read_text())["calls"]
    )
    assert set(calls["sample"][:2]) == {"S1-3", "S1-4"}

    exprism("som study --grid 10 --out map")
    assert "Calls are withheld for 1 sample" in exprism("project study new.csv --out new")
    new = pd.read_csv("new/outliers.tsv", sep="\t")
    assert list(new) == list(scores)
    assert new.loc[new["score"].idxmax(), ["gene", "aberrant"]].tolist() == [patients.genes["gene"][2], True]


def test_a_saved_abeille_scores_with_numpy_alone(abeille, cohort, tmp_path):
    abeille.save(tmp_path / "fit")
    cohort.select([0]).save(tmp_path / "new")
    code = (
        "import sys; from pathlib import Path; from exprism.analysis import outliers;"
        "from exprism.analysis.core import cohort;"
        "outliers.OutlierResult.load(Path('fit')).apply(cohort.Cohort.load(Path('new'))).tables();"
        "print(*sys.modules)"
    )
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True, cwd=tmp_path).split()
    assert {"numpy", "torch", "sklearn", "numba"}.intersection(loaded) == {"numpy"}
