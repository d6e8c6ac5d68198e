"""The worked example of docs/adding-a-method.md, added to a copy of the source."""

import json
import os
import re
import shutil
import subprocess
import sys
import tomllib

import pandas as pd
import pytest

from exprism.analysis.methods import METHODS
from exprism.analysis.reference import SampleReport
from exprism.analysis.reference.scorers import SCORERS
from exprism.analysis.shipped import ROOT

pytestmark = pytest.mark.slow

USE = """
import json
from pathlib import Path

from plotly.io.json import to_json_plotly

from exprism.analysis.api import add_study, import_reference
from exprism.dashboard import shell
from exprism.dashboard.cli import main
from exprism.dashboard.components.card import FIGURES
from exprism.dashboard.exports.cohort_report import cohort_report
from exprism.dashboard.framework.view import View
from exprism.dashboard.pages import summary

PAGES = "spread", "gene", "jobs"
study = add_study("study", "counts.tsv", "samples.tsv")
main(["spread", "study", "--top", "60", "--out", "out"], standalone_mode=False)
study.fit("som", grid=10)
study.freeze("frozen").export("frozen.exprism")
report = import_reference("frozen.exprism", "again").report("new.tsv")
gene = study.fits.spread.genes["gene"].iloc[0]


def view(address):
    return View(study.store, f"{address}&cohort={study.id}")


found = {
    "sidebar": to_json_plotly(shell.sidebar(view("summary?"))),
    "summary": to_json_plotly(summary.found(view("summary?"))),
    **{name: to_json_plotly(shell.page(view(f"{name}?gene={gene}"))) for name in PAGES},
    "survival": to_json_plotly(shell.page(view("survival?tab=score"))),
    "gene card": FIGURES["lookup-gene-spread"](view(f"gene?gene={gene}")).table["sd"].tolist(),
    "gene table": study.gene(gene)["spread"]["sd"].tolist(),
    "gene set": study.gene_set("HALLMARK_E2F_TARGETS").set_index("method").loc["spread"].to_dict(),
    "cohort report": cohort_report(study.store, study.store.cohorts.record(study.id)).partition("<body>")[2],
    "sample report": report.html(),
    "distances": report.tables()["samples"]["distance"].tolist(),
    "h5ad": list(study.to_anndata().obsm["spread"]),
}
Path("found.json").write_text(json.dumps(found))
"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory, study, follow_up):
    folder = tmp_path_factory.mktemp("plugin")
    for name in ("analysis", "dashboard"):
        shutil.copytree(ROOT / name, folder / "exprism" / name)
    for name in ("assets", "precomputed"):
        (folder / "exprism" / name).symlink_to(ROOT / name)
    manual = (ROOT / "docs" / "adding-a-method.md").read_text()
    *files, (listing, line) = re.findall(r"^`(\S+)`.*?```\w+\n(.*?)```", manual, re.DOTALL | re.MULTILINE)
    assert {name.rpartition("/")[0] for name, _ in files} == {"analysis/spread", "dashboard/pages"}
    for name, text in files:
        (folder / "exprism" / name).parent.mkdir(exist_ok=True)
        (folder / "exprism" / name).write_text(text)
    methods = folder / "exprism" / listing
    methods.write_text(methods.read_text().replace("_LISTED = (\n", f"_LISTED = (\n{line}"))

    counts, samples = study(40)
    counts.to_csv(folder / "counts.tsv", sep="\t")
    samples.assign(**follow_up(samples)).to_csv(folder / "samples.tsv", sep="\t")
    study(2, seed=5, prefix="N")[0].to_csv(folder / "new.tsv", sep="\t")
    env = os.environ | {"PYTHONPATH": str(folder), "EXPRISM_HOME": str(folder / "home")}
    subprocess.run([sys.executable, "-c", USE], cwd=folder, env=env, check=True)
    return folder


@pytest.fixture(scope="module")
def found(folder):
    return json.loads((folder / "found.json").read_text())


def test_it_has_a_page_and_a_finding(found):
    assert "spread?cohort=" in found["sidebar"] and "Distance from the mean" in found["spread"]
    assert "varies most." in found["summary"]
    assert all("spread?" in found[page] for page in ("summary", "jobs"))
    assert "Spread" in found["survival"]


def test_search_finds_it(found):
    assert "lookup-gene-spread" in found["gene"]
    assert found["gene card"] == found["gene table"] and len(found["gene card"]) == 1
    assert found["gene set"]["best"] == "Most variable genes" and found["gene set"]["overlap"] >= 55


def test_it_is_in_both_reports(found):
    assert all(
        text in found["cohort report"] for text in ("varies most.", "<h3>Distance from", "absolute z-score")
    )
    for distance in found["distances"]:
        assert distance == pytest.approx(0.8, abs=0.1)  # The mean of |z| is sqrt(2 / pi).
        assert f"<p>{round(distance, 2)}; usually 0.8" in found["sample report"]


def test_it_is_in_the_exports(folder, found):
    assert found["h5ad"] == ["Distance from the mean"]
    assert len(pd.read_csv(folder / "out" / "genes.tsv", sep="\t")) == 600
    assert json.loads((folder / "out" / "summary.json").read_text())["settings"] == {"top": 60}


def test_the_import_contract_names_every_method():
    contracts = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["importlinter"]["contracts"]
    (spanning,) = (each for each in contracts if each["name"].startswith("What spans"))
    packages = {".".join(method.result.__module__.split(".")[:3]) for method in METHODS.values()}
    assert set(spanning["forbidden_modules"]) == packages


def test_no_two_parts_of_a_report_share_a_field():
    parts = [SampleReport, *filter(None, (scorer.section for scorer in SCORERS))]
    names = [name for part in parts for name in part.field_types()]
    assert len(names) == len(set(names))
