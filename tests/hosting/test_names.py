"""Markup, a formula and path characters in every name that a user can give. Pages have a browser test too."""

import io
import json
import re
import shlex
import zipfile

import anndata
import pytest

from exprism.analysis.errors import Refusal
from exprism.analysis.overview import OVERVIEW
from exprism.analysis.reference import SampleReport
from exprism.analysis.som import SOM
from exprism.analysis.util.output import to_tsv
from exprism.analysis.workspace import references
from exprism.analysis.workspace.analysing import Analysis
from exprism.analysis.workspace.tasks import Fit, Read, Report
from exprism.dashboard.components.card import FIGURES
from exprism.dashboard.figures.printing import print_layout
from exprism.dashboard.framework.view import Pending, View

ODD = "=A1<a href=x>/../$(id)'\\"


@pytest.mark.slow
def test_odd_names_stay_text(store, visit, study, finish, tmp_path):
    def put(table):
        return store.uploads.add(io.BytesIO(table.to_csv().encode()), f"{ODD}.csv")

    store = store.workspace.store(store.workspace.accounts.add(ODD, "a long password").id)
    client, (counts, samples) = visit(store.workspace, ODD), study(40, prefix=ODD)
    counts = counts.rename(index={counts.index[0]: ODD})
    samples = samples.replace({"treated": ODD}).rename(columns={"group": ODD, "age": ODD.replace("/", "_")})
    record = store.accept(finish(store, Read(expression=[put(counts)], samples=put(samples))), ODD)
    store.add_collection(
        store.uploads.add(io.BytesIO("\t".join([ODD, "", *counts.index[:30]]).encode()), f"{ODD}.gmt")
    )
    finish(store, Fit.of(OVERVIEW, record))
    finish(store, Fit.of(SOM, record, SOM.settings(grid=10)))
    for step in ("classifier", "outliers", "compare"):
        finish(store, Analysis(store, record).steps[step].request)
    reference = finish(store, references.next_version(Analysis(store, record), ODD))
    reading = finish(store, Read(reference=reference, expression=[put(counts.iloc[:, :2])]))
    report = finish(store, Report(reference=reference, reading=reading, candidates=[ODD]))

    for route in ("report", "cohort-report"):
        page = client.post(f"/download/{route}", {"key": report, "cohort": record.id}).text
        assert "&lt;a href=x&gt;" in page and "<a href=x" not in page

    tables, plots = list(store.jobs.result(report, SampleReport).tables().values()), []
    for draw in FIGURES.values():
        try:
            tables.append((figure := draw(View(store, f"?cohort={record.id}&sample=1&gene={ODD}"))).table)
        except (Refusal, Pending):
            continue
        plots += [json.dumps(json.loads(print_layout(figure, 89).to_json()))] if figure.plot else []
    cells = [cell.lstrip('"') for table in tables for cell in re.split("[\t\n]", to_tsv(table))]
    assert f"'{ODD}" in cells and not any(cell.startswith("=") for cell in cells)
    assert len(plots) > 20 and not any("<a" in plot for plot in plots)

    bundle = client.post(
        "/export/bundle", {"figure": "samples-sample_table", "address": f"?cohort={record.id}"}
    )
    with zipfile.ZipFile(io.BytesIO(bundle.data)) as archive:
        assert all(re.fullmatch(r"[a-z]+\.[a-z]+", name) for name in archive.namelist())
        assert f"./{ODD}.csv" in shlex.split(archive.read("reproduce.sh").decode(), comments=True)
    (tmp_path / "cohort.h5ad").write_bytes(client.post("/download/h5ad", {"cohort": record.id}).data)
    exported = anndata.read_h5ad(tmp_path / "cohort.h5ad")
    assert (exported.obs_names[0], exported.var_names[0]) == (f"{ODD}1", ODD)
    assert sum("href" in name for name in exported.obs) == 2
    assert not [path for path in tmp_path.rglob("*") if re.search(r"href|\$|A1", path.name)]
