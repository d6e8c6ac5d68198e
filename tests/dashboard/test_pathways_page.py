"""The Pathways tab and a gene set's page, with no map fitted."""

import json
from urllib.parse import urlencode

import pytest
from plotly.io.json import to_json_plotly

from exprism.analysis.differential import DIFFERENTIAL, ENRICHMENT
from exprism.analysis.errors import Refusal
from exprism.analysis.summary.findings import findings
from exprism.analysis.workspace.analysing import Analysis
from exprism.analysis.workspace.store import Store, Workspace
from exprism.analysis.workspace.tasks import Fit, Follow
from exprism.dashboard.components.card import FIGURES
from exprism.dashboard.components.gene_sets import set_pages
from exprism.dashboard.framework.view import View, opaque
from exprism.dashboard.pages.differential.pathways import ranked

PLANTED, OWN = "HALLMARK_E2F_TARGETS", '<a href="x">Ann’s signature'


@pytest.fixture(scope="module")
def opened(tmp_path_factory, study, add_cohort, finish, ensure_at_once):
    """Gives the view of an address. The newest contrast is of two groups, and `any` is an F test."""
    store, (counts, samples) = Workspace(tmp_path_factory.mktemp("home")).store(), study()
    samples["arm"] = samples["group"].where(samples["group"] == "control", ["low", "low", "high", "high"] * 6)
    record = add_cohort(store, "study", counts, samples)
    genes, gmt = list(counts.index), tmp_path_factory.mktemp("sets") / "own.gmt"
    sets = {OWN: genes[:50], "within it": genes[5:25], "other": genes[100:160]}
    gmt.write_text("".join("\t".join([name, "", *own]) + "\n" for name, own in sets.items()))

    def view(**params):
        return View(store, f"?{urlencode(params)}")

    view.store, view.record, view.own = store, record, store.add_collection(store.uploads.add_file(gmt))
    view.any = finish(store, Fit.of(DIFFERENTIAL, record, DIFFERENTIAL.settings(by="arm")))
    sides = DIFFERENTIAL.settings(by="group", case="treated", control="control")
    view.two = finish(store, Fit.of(DIFFERENTIAL, record, sides))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Store, "ensure", ensure_at_once)
        yield view


def figure(name, view):
    return FIGURES[f"differential-pathways-{name}"](view)


def test_a_clicked_set_opens_with_the_leading_edge_of_its_row(opened):
    table = FIGURES["ranking-comparison-gene_sets"](opened()).table
    assert table["set"][0] == PLANTED
    for row in table.head(3).itertuples():
        view = opened(set=row.set)
        assert list(figure("leading_edge", view).table["symbol"]) == row.leading_edge.split()
        assert len(figure("running_score", view).table) == row.size


def test_a_redundant_set_is_folded_and_can_still_be_reached(opened):
    assert "within it" not in set(figure("dots", opened(sets=opened.own)).table["set"])
    assert "within it" in set(figure("dots", opened(sets=opened.own, redundant="listed")).table["set"])
    assert opaque("within it") in to_json_plotly(ranked.opened(opened(sets=opened.own)))


def test_an_uploaded_set_opens_on_its_own_page_and_its_name_stays_out_of_the_address(opened):
    (address,) = set_pages([OWN], opened.own)
    assert "Ann" not in json.dumps(address)
    view = opened(**address)
    assert FIGURES["lookup-gene_set-contrasts"](view).table["change"].tolist() == ["higher in treated"]
    scores = FIGURES["lookup-gene_set-expression"](view).table["expression"]
    assert scores[1::2].min() > scores[::2].max()
    assert FIGURES["lookup-gene_set-finders"](view).table["overlap"].tolist() == [50]
    for name in ("dots", "list_dots"):
        assert "<a" not in str(json.loads(figure(name, view).plot.to_json()))


def test_over_representation_stands_beside_the_calibrated_test(opened):
    best = figure("list_sets", opened()).table.iloc[0]
    ranked = FIGURES["ranking-comparison-gene_sets"](opened()).table
    assert (best["set"], best["list"], best["calibrated_fdr"]) == (PLANTED, "up", ranked["fdr"][0])


def test_an_f_test_gets_only_over_representation(opened):
    best = figure("list_dots", opened(compare=opened.any)).table.iloc[0]
    assert (best["set"], best["list"]) == (PLANTED, "changed") and "calibrated_fdr" not in best
    with pytest.raises(Refusal, match="no up or down"):
        Follow.of(ENRICHMENT, opened.record, opened.any).run(opened.store.context, lambda *_: None)
    assert "enrichment" not in Analysis(opened.store, opened.record, (opened.any,)).steps


def test_analysing_everything_names_the_leading_pathway(opened, finish):
    finish(opened.store, Analysis(opened.store, opened.record).steps["enrichment"].request)
    found = dict(findings(Analysis(opened.store, opened.record).results()))
    assert "Higher in treated: E2F targets" in found["enrichment"].statement
