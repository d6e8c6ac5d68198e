"""The Outliers page and its figures, drawn without a browser on small, gappy or oddly named cohorts."""

import json

import numpy as np
import pandas as pd
import pytest
from plotly.io.json import to_json_plotly

from exprism.analysis.errors import Refusal
from exprism.analysis.outliers import HELD_OUT, OUTLIERS, PLANTED, checks
from exprism.analysis.outliers.abeille import deciding
from exprism.analysis.util.output import to_tsv
from exprism.analysis.workspace.store import Store, Workspace
from exprism.analysis.workspace.tasks import Fit, Follow, Read
from exprism.dashboard import shell
from exprism.dashboard.components.card import FIGURES
from exprism.dashboard.figures.printing import print_layout
from exprism.dashboard.framework.view import View
from exprism.dashboard.pages import outliers
from exprism.dashboard.pages.outliers import by_gene, candidates, other_tool

MARKUP = '<a href="x">'
OWN = {name: draw for name, draw in FIGURES.items() if name.startswith("outliers-")}


@pytest.fixture(scope="module", params=["markup", "small, gappy and unknown"])
def view_of(request, tmp_path_factory, study, add_cohort, upload, finish):
    """Gene 100 is cut to a tenth in sample 2, and gene 101 in new sample 0. New sample 1 is scrambled."""
    store, small = Workspace(tmp_path_factory.mktemp("home")).store(), request.param != "markup"
    counts, samples = study(10 if small else 30, prefix=MARKUP)
    new = study(2, seed=5, prefix=f"New{MARKUP}")[0]
    counts.iloc[100, 2] //= 10
    new.iloc[101, 0] //= 10
    new.iloc[:, 1] = np.random.default_rng(0).permutation(new.iloc[:, 1])
    samples = samples.replace({"treated": MARKUP}).rename(columns=lambda name: f"{name}.{MARKUP}")
    if small:
        counts.index = new.index = [f"{MARKUP}{i}" for i in range(len(counts))]
        counts, new, samples = counts.astype(float), new.iloc[:-50], None
        counts.iloc[:20, 3] = np.nan
    record = add_cohort(store, MARKUP, counts, samples)
    reading = finish(
        store,
        Read(cohort=record.id, expression=[upload(store, new, "new.tsv")], answers={"orientation": "rows"}),
    )

    def at_once(store, job_request):
        return store.jobs.find(store.key(job_request)) or store.jobs.get(finish(store, job_request))

    def view(address):
        return View(store, f"outliers?list={view.list}&other={view.other}&{address.format(reading=reading)}")

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Store, "ensure", at_once)
        patch.setattr(checks, "_WANTED", 14)
        patch.setattr(deciding, "PLANTED", 200)
        for settings in ({}, {"method": "abeille", "epochs": 30}):
            fit = finish(store, Fit.of(OUTLIERS, record, OUTLIERS.settings(**settings)))
            for control in (PLANTED, HELD_OUT):
                finish(store, Follow.of(control, record, fit))
        view.genes, view.list, view.other, view.small = counts.index, "", "", small
        pasted = f"{counts.index[101]} {counts.index[100]}, nosuch"
        view.list = candidates.look_up.run(view(""), {"names": pasted}).params["list"]
        calls = {
            "sampleID": [counts.columns[2], *[new.columns[0]] * 3],
            "aberrant": [True, True, True, False],
        }
        table = pd.DataFrame(
            calls,
            pd.Index([counts.index[100], counts.index[102], "nosuch", counts.index[101]], name="geneID"),
        )
        view.other = other_tool.take.run(view(""), {"file": [upload(store, table, "theirs.tsv")]}).params[
            "other"
        ]
        yield view


@pytest.mark.parametrize("caller", ["ridge", "abeille"])
def test_every_tab_draws(view_of, caplog, caller):
    addresses = [f"tab={tab}" for tab in outliers.TABS] + ["tab=gene&row=0&sample=99999", "caller=published"]
    addresses += [f"tab={tab}&reading={{reading}}&new=1" for tab in ("sample", "gene", "candidates")]
    for address in [*addresses, "tab=gene&reading={reading}&row=599"]:
        drawn = to_json_plotly(shell.page(view_of(f"caller={caller}&{address}")))
        assert not caplog.records, address
        assert ("calls are withheld" in drawn) == ("new=1" in address), address


@pytest.mark.parametrize("address", ["caller=ridge&reading={reading}", "caller=abeille"])
def test_every_figure_exports_and_keeps_markup_as_text(view_of, address):
    refused = set()
    for name, draw in OWN.items():
        try:
            figure = draw(view_of(address))
        except Refusal:
            refused.add(name)
            continue
        assert to_tsv(figure.table).count("\n") == len(figure.table) + 1, name
        if figure.plot:
            assert "<a" not in json.dumps(json.loads(print_layout(figure, 89).to_json())), name
    assert refused == ({"outliers-by_sample-gene_sets"} if view_of.small else set())


def test_each_sample_opens_on_its_planted_gene(view_of):
    for address, gene in (("", 100), ("reading={reading}", 101)):
        assert OWN["outliers-by_sample-calls"](view_of(address)).table["gene"].iloc[0] == view_of.genes[gene]
        across = OWN["outliers-by_gene-ranked_counts"](view_of(address)).table
        assert across.loc[across["chosen"], ["gene", "aberrant"]].to_numpy().tolist() == [
            [view_of.genes[gene], True]
        ]


@pytest.mark.parametrize("view_of", ["markup"], indirect=True)
def test_a_patients_genes_stay_out_of_the_address(view_of):
    assert by_gene.find_gene.run(view_of(""), {"name": view_of.genes[7].lower()}).params == {"row": "7"}
    assert int(view_of.list, 16)
    table = OWN["outliers-candidates-answers"](view_of("reading={reading}")).table
    assert table["answer"].tolist() == ["aberrant", "within range", "absent"]
    assert table["gene"].iloc[0] == view_of.genes[101]
    candidates.forget.run(view_of(""), {})
    assert not view_of("").store.jobs.find(view_of.list)


@pytest.mark.parametrize("view_of", ["markup"], indirect=True)
def test_another_tools_calls_stand_beside_ours_with_a_reason(view_of):
    def sides(address):
        table = OWN["outliers-other_tool-both_tools"](view_of(address)).table
        return table[["name", "called_by", "answer"]].to_numpy().tolist()

    assert sides("sample=2") == [[view_of.genes[100], "both", "aberrant"]]
    assert sides("reading={reading}") == [
        [view_of.genes[102], "the other tool only", "within range"],
        ["nosuch", "the other tool only", "absent"],
        [view_of.genes[101], "Exprism only", "aberrant"],
    ]
    assert "does not name" in to_json_plotly(shell.page(view_of("tab=other&sample=5")))
    assert not view_of("").job(view_of.other).request.shared
