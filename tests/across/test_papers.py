"""Pages on a fully analysed cohort, and what is exported from them."""

import io
import os
import subprocess
import sys
import zipfile
from dataclasses import replace
from pathlib import Path

import pytest
from plotly.io.json import to_json_plotly

from exprism.analysis.errors import Refusal
from exprism.analysis.util.output import to_tsv
from exprism.analysis.workspace import recipes
from exprism.dashboard import shell
from exprism.dashboard.components.card import FIGURES
from exprism.dashboard.exports.bundle import bundle
from exprism.dashboard.exports.cohort_report import cohort_report
from exprism.dashboard.framework.view import View
from exprism.dashboard.pages import summary
from exprism.dashboard.pages.registry import pages

pytestmark = pytest.mark.slow


def test_the_pages_and_their_tables_draw_with_names_as_text(analysed, caplog):
    subjects = f"gene={analysed.lost}&sample=6&set=HALLMARK_E2F_TARGETS"
    for page in ("summary?", "programmes?tab=agreement&", "gene?", "gene-set?", "sample?", "references?"):
        part = summary.found if page == "summary?" else shell.page
        drawn = to_json_plotly(part(View(analysed.store, page + subjects)))
        assert "Analyse everything" not in drawn and not caplog.records, page
    supersets = analysed.results()["supersets"].as_components()
    leading = supersets.genes["gene"].iloc[abs(supersets.weights[0]).argmax()]
    genes = dict.fromkeys(("lookup-gene-supersets", "lookup-gene-features"), leading)
    genes["lookup-gene-programmes"] = analysed.results()["programmes"].gene_table["gene"][0]
    for name, draw in FIGURES.items():
        if name.startswith(("lookup-", "agreement-")):
            about = f"gene={genes[name]}" if name in genes else subjects
            figure = draw(View(analysed.store, f"?{about}"))
            assert len(figure.table), name
            assert not figure.plot or "<i>" not in figure.plot.to_json(), name


def test_the_cohort_report_has_every_figure_and_keeps_names_as_text(analysed):
    page = cohort_report(analysed.store, analysed.record)
    assert (
        page.count("<figure>")
        == sum(len(names) for each in pages().values() for names in each.report_figures.values())
        == 18
    )
    assert "<i>Patient" not in page and "Click " not in page.partition("<body>")[2]


def bundled(store, name, address):
    view = View(store, address)
    return zipfile.ZipFile(io.BytesIO(bundle(view, name, replace(FIGURES[name](view), plot=None), b"")))


def test_the_bundles_command_makes_the_same_table_in_a_new_workspace(analysed, tmp_path):
    store, files = (
        analysed.store,
        bundled(analysed.store, "lookup-gene-outliers", f"gene?gene={analysed.lost}"),
    )
    files.extractall(tmp_path)
    assert "Benjamini Y, Yekutieli D (2001)" in (tmp_path / "methods.txt").read_text()
    for source in map(store.uploads.source, analysed.record.uploads):
        (tmp_path / source.name).write_bytes(source.path.read_bytes())
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    subprocess.run(
        ["sh", "reproduce.sh"],
        cwd=tmp_path,
        env=os.environ | {"EXPRISM_HOME": "home", "PATH": path},
        check=True,
    )
    assert (tmp_path / "reproduced" / "table.tsv").read_bytes() == files.read("table.tsv")


def test_a_recipe_of_several_jobs_replays_only_on_the_same_data(
    analysed, store, study, finish, brief_sweep, add_cohort
):
    files = bundled(analysed.store, "coverage-all_sizes", "coverage?")
    recipe, old = recipes.Recipe.model_validate_json(files.read("recipe.json")), analysed.record
    record = store.cohorts.add("copy", analysed.cohort, old.receipt)
    with brief_sweep():
        address = recipes.replay(store, record, recipe, [], lambda request: finish(store, request))
    assert to_tsv(FIGURES[recipe.figure](View(store, address)).table).encode() == files.read("table.tsv")
    with pytest.raises(Refusal, match="does not hold the expression"):
        recipes.replay(store, add_cohort(store, "other", *study()), recipe, [], None)


def test_a_genes_page_has_its_row_of_the_comparison(analysed):
    genes = analysed.results()["compare"].genes
    view = View(analysed.store, f"gene?gene={genes['gene'].iloc[3]}")
    assert "lookup-gene-comparison" in str(shell.page(view))
    table, columns = FIGURES["lookup-gene-comparison"](view).table, ["gene", "log2_fold_change", "fdr"]
    assert table[columns].to_numpy().tolist() == genes.iloc[[3]][columns].to_numpy().tolist()
