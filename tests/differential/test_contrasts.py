"""Several contrasts of the mouse experiment: their overlap, their tab and their workbook."""

import io
import json
from collections import Counter
from dataclasses import replace
from types import SimpleNamespace
from urllib.parse import urlencode

import numpy as np
import openpyxl
import pandas as pd
import pytest
from click.testing import CliRunner
from plotly.io.json import to_json_plotly

from exprism.analysis.differential import DIFFERENTIAL, ENRICHMENT, workbook
from exprism.analysis.differential.cutoffs import Cutoffs
from exprism.analysis.differential.overlap import Overlap, noise_correlation, share_noise
from exprism.analysis.errors import Refusal
from exprism.analysis.genes.sets import collection
from exprism.analysis.method import silent
from exprism.analysis.preprocess.expression import log_expression
from exprism.analysis.workspace import workbooks
from exprism.analysis.workspace.store import Store, Workspace
from exprism.analysis.workspace.tasks import Fit, Follow
from exprism.dashboard.app import create_app
from exprism.dashboard.cli import main
from exprism.dashboard.commands import common
from exprism.dashboard.components.card import FIGURES, save_genes
from exprism.dashboard.figures.printing import print_layout
from exprism.dashboard.framework.view import View
from exprism.dashboard.pages.differential import contrasts
from exprism.dashboard.pages.differential.choices import contrast_names
from exprism.dashboard.server.access import csrf_cookie_name
from exprism.dashboard.server.sign_in import LaunchToken

DRUG = {"by": "treatment", "case": "drug", "control": "vehicle"}
ASKED = {
    "in WT": DRUG | {"within": "genotype=WT"},
    "in KO": DRUG | {"within": "genotype=KO"},
    "interaction": DRUG | {"interaction": "genotype"},
    "any": {"by": "group"},
    "slope": {"by": "weight"},
    "null": {"by": "weight", "within": "genotype=WT"},
}


@pytest.fixture(scope="module")
def lab(tmp_path_factory, mouse_study, add_cohort, finish):
    counts, samples = mouse_study
    store = Workspace(tmp_path_factory.mktemp("home")).store()
    samples = samples.assign(group=samples["genotype"] + " " + samples["treatment"], note="=1+1")
    record = add_cohort(store, "mouse", counts[::3], samples)
    keys = {
        name: finish(store, Fit.of(DIFFERENTIAL, record, DIFFERENTIAL.settings(**settings)))
        for name, settings in ASKED.items()
    }

    def view(*names, **params):
        return View(
            store, f"differential?{urlencode(params | {'contrasts': ' '.join(map(keys.get, names))})}"
        )

    results = {name: store.jobs.result(key, DIFFERENTIAL.result) for name, key in keys.items()}
    cohort = store.cohorts.load(record.id)
    return SimpleNamespace(store=store, record=record, cohort=cohort, keys=keys, results=results, view=view)


def test_regions_are_those_of_a_loop_and_an_untested_gene_is_not_unchanged(lab):
    results = {name: lab.results[name] for name in ("in WT", "in KO", "any")}
    genes = results["in WT"].genes
    results["in WT"] = replace(results["in WT"], genes=genes.assign(fdr=genes["fdr"].mask(genes.index < 7)))
    expected = dict.fromkeys(genes["gene"], "")
    for result in results.values():
        for gene, change, fdr in result.genes[["gene", "log2_fold_change", "fdr"]].to_numpy():
            called = "c" if not result.directional else "u" if change > 0 else "d"
            expected[gene] += "x" if np.isnan(fdr) else called if fdr < 0.01 and abs(change) >= 1 else "n"
    found = Overlap.of(results, Cutoffs(0.01, 2), by_direction=True)
    assert found.sizes.to_dict() == Counter(each for each in expected.values() if set(each) & set("udc"))
    assert set(found.genes_in("xuc")["gene"]) == set(genes["gene"][:7])
    assert found.described("xuc") == "Up in in KO; changed in any; not tested in in WT"


def test_the_noise_correlation_is_that_of_fold_changes_in_pure_noise(lab):
    rng = np.random.default_rng(0)
    cohort = replace(lab.cohort, values=rng.poisson(5000, lab.cohort.values.shape).astype(float))
    pairs = [("KO drug", "WT vehicle"), ("WT drug", "WT vehicle"), ("WT vehicle", "KO vehicle")]
    asked = [*({"by": "group", "case": a, "control": b} for a, b in pairs), *ASKED.values()]
    results = [DIFFERENTIAL.fit(cohort, DIFFERENTIAL.settings(**each), silent) for each in asked]
    results = [each for each in results if each.directional]
    seen = pd.concat([each.genes.set_index("gene")["log2_fold_change"] for each in results], axis=1).corr()
    said = np.array([[noise_correlation(cohort, a, b) for a in results] for b in results])
    assert np.abs(said - seen.to_numpy()).max() < 0.06
    assert said[0, 1] > 0.4 and said[0, 2] < -0.4
    assert share_noise(lab.cohort, lab.results["in KO"], lab.results["interaction"])
    assert not share_noise(lab.cohort, lab.results["in KO"], lab.results["in WT"])


def test_a_region_holds_the_planted_genes_and_is_saved_as_shown(lab):
    view = lab.view("in WT", "in KO", region="nu")
    table = FIGURES["differential-contrasts-region"](view).table
    human = lab.cohort.genes.set_index("gene")["human_symbol"][table["gene"]]
    assert (
        len(table) > 10
        and human.isin(collection("hallmark").members("HALLMARK_CHOLESTEROL_HOMEOSTASIS")).mean() > 0.7
    )
    fields = {"figure": "differential-contrasts-region", "list_name": "KO only"}
    save_genes.run(view, fields | {"shown_genes": list(table["gene"][::-2])})
    save_genes.run(view, fields | {"shown_genes": None, "first": "5"})
    assert lab.store.gene_lists.named("KO only").ids == tuple(table["gene"][::-2])
    assert lab.store.gene_lists.named("KO only (2)").genes == tuple(table["symbol"][:5])
    for wrong in ({"shown_genes": []}, {"shown_genes": None, "first": "0"}):
        with pytest.raises(Refusal):
            save_genes.run(view, fields | wrong)


def test_the_tab_draws_every_kind_of_contrast_and_says_what_it_lacks(lab, caplog):
    for name in ("upset", "fold_changes"):
        figure = FIGURES[f"differential-contrasts-{name}"](lab.view(y_contrast=lab.keys["slope"]))
        assert json.loads(print_layout(figure, 183).to_json())["data"]
    assert "dotted" not in figure.caption and "per unit" in figure.plot.layout["yaxis"]["title"]
    drawn = to_json_plotly(contrasts.tab(lab.view()))
    assert "shared noise" in drawn and "Compared as E" in drawn and not caplog.records
    assert "Choose two or more" in to_json_plotly(contrasts.tab(lab.view("any")))
    with pytest.raises(Refusal, match="with a direction"):
        FIGURES["differential-contrasts-fold_changes"](lab.view("any", "slope"))
    with pytest.raises(Refusal, match="No gene passes"):
        FIGURES["differential-contrasts-upset"](lab.view("slope", "null"))


def test_namesakes_are_told_apart_and_one_is_deleted(store, study, add_cohort, finish):
    record, sides = (
        add_cohort(store, "study", *study()),
        {"by": "group", "case": "treated", "control": "control"},
    )
    keys = [
        finish(store, Fit.of(DIFFERENTIAL, record, DIFFERENTIAL.settings(**sides, **more)))
        for more in ({}, {"covariates": ("age",)}, {"seed": 7})
    ]
    names = contrast_names(View(store, "differential"))
    assert len(set(names.values())) == 3 and "age" in names[keys[1]]
    for key in keys[1:]:
        outcome = contrasts.delete.run(View(store, f"differential?compare={key}"), {"key": key})
    assert outcome.params["compare"] == ""
    assert "Comparing contrasts needs" in to_json_plotly(contrasts.tab(View(store, "differential")))


def sheets(file):
    return pd.read_excel(file, None, engine="calamine")


@pytest.mark.slow
def test_the_button_gives_every_contrast_with_its_pathways(lab, ensure_at_once, finish, monkeypatch):
    monkeypatch.setattr(Store, "ensure", ensure_at_once)
    monkeypatch.setattr(workbooks, "MOST_RUNS", 5)
    store, tokens = lab.store, LaunchToken(lab.store.workspace)
    gmt = store.folder / "mine.gmt"
    gmt.write_text(
        "".join(f"set{i}\t\t" + "\t".join(lab.cohort.genes["symbol"][i:400:10]) + "\n" for i in range(5))
    )
    mine = ENRICHMENT.settings(sets=store.add_collection(store.uploads.add_file(gmt)))
    finish(store, Follow.of(ENRICHMENT, lab.record, lab.keys["in KO"], mine))
    (client := create_app(store.workspace, tokens).server.test_client()).get(f"/?token={tokens.printed}")
    csrf = {"X-CSRFToken": client.get("/") and client.get_cookie(csrf_cookie_name(store.workspace)).value}
    book = sheets(io.BytesIO(client.post("/download/workbook", json={"address": ""}, headers=csrf).data))
    contents = book.pop("Contents").set_index("Sheet")["What it holds"]
    assert [*book, "(left out)"] == list(contents.index) and "in WT" in contents["(left out)"]
    assert [name for name in book if "Pathways" in name] == [
        "1 Pathways",
        "2 Pathways",
        "4 Pathways",
        "5 Pathways",
    ]
    assert "no direction" in contents["3 Any difference by group"]
    pd.testing.assert_frame_equal(
        book["1 drug vs vehicle in KO"].select_dtypes("number"),
        lab.results["in KO"].full_table.select_dtypes("number"),
        check_dtype=False,
        atol=0,
    )
    assert list(book["1 Pathways"]["collection"].unique()) == ["Hallmark", "mine.gmt"]
    assert book["2 Pathways"]["set"][0] == "HALLMARK_CHOLESTEROL_HOMEOSTASIS"
    assert np.abs(book["Normalised values"].iloc[:, 2:].to_numpy() - log_expression(lab.cohort)).max() < 6e-4
    assert set(book["Samples"]["note"]) == {"=1+1"}
    assert book["Methods"]["Text"].str.contains("^numpy |^Smyth").sum() == 2
    order = {"figure": "differential-contrasts-upset", "address": "", "kind": "xlsx"}
    (table,) = sheets(io.BytesIO(client.post("/export/table", json=order, headers=csrf).data)).values()
    assert table.equals(FIGURES[order["figure"]](lab.view()).table)


def test_the_command_writes_it_for_unknown_genes_and_says_what_is_left_out(
    store, study, add_cohort, ensure_at_once, monkeypatch, tmp_path
):
    def run_now(store, request, progress):
        if (job := ensure_at_once(store, request)).error:
            raise Refusal(job.error)
        return job.key

    monkeypatch.setattr(common, "run_now", run_now)
    monkeypatch.setattr(workbook, "MOST_VALUES", 2400)
    counts, samples = study()
    add_cohort(
        store, "odd", counts.set_axis(pd.Index([f"gene{i}" for i in range(600)], name="gene")), samples
    )
    words = ["compare", "odd", "--by", "group", "--out", str(tmp_path / "out")]
    assert CliRunner().invoke(main, words, env={"EXPRISM_HOME": str(store.workspace.home)}).exit_code == 0
    book = openpyxl.load_workbook(tmp_path / "out" / "results.xlsx")
    about = " ".join(cell.value for cell in book["Contents"]["B"])
    assert "Hallmark was not tested" in about and "other 500 are left out" in about
    best = pd.read_csv(tmp_path / "out" / "comparison.tsv", sep="\t", dtype=str)["gene"][:100]
    assert [cell.value for cell in book["Normalised values"]["A"]] == ["gene", *best]
