"""The Heatmap page, and the tests on box plots."""

import io
import json
import zipfile
from dataclasses import replace
from itertools import combinations
from urllib.parse import quote

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.cluster import hierarchy

from exprism.analysis.core.variables import derived_name
from exprism.analysis.differential import DIFFERENTIAL, DifferentialResult
from exprism.analysis.workspace.store import Workspace
from exprism.analysis.workspace.tasks import Fit
from exprism.dashboard.components.drawing import FIGURES, edits_param
from exprism.dashboard.exports.bundle import bundle
from exprism.dashboard.figures.brackets import Band, Bracket, p_text
from exprism.dashboard.figures.printing import print_layout
from exprism.dashboard.framework.view import View, opaque
from exprism.dashboard.pages.registry import pages

BOXES, GENES = "lookup-gene-expression", ["ASF1A", "AK2", "ANP32E"]
CLUSTER = derived_name("cluster")


@pytest.fixture(scope="module")
def cohort(tmp_path_factory, study, add_cohort):
    pages()
    store, (counts, samples) = Workspace(tmp_path_factory.mktemp("home")).store(), study(36)
    more = {"arm": ["x", "y", "z"] * 11 + [None] * 3, "site": [f"site {i % 12}" for i in range(36)]}
    samples = samples.assign(**more, **{CLUSTER: samples["group"]})
    return store, add_cohort(store, "study", counts, samples), samples


@pytest.fixture
def drawn(cohort):
    def draw(card, address="", by="arm", hidden=()):
        edits = quote(json.dumps({"toggled": list(map(opaque, hidden))}))
        return FIGURES[card](View(cohort[0], f"?{address}&by={opaque(by)}&{edits_param(card)}={edits}"))

    return draw


def texts(figure):
    return [each["text"] for each in figure.plot.layout.get("annotations", [])]


def test_the_tests_are_of_the_groups_shown_and_the_brackets_give_their_p(drawn):
    figure = drawn(BOXES, "gene=AK2")
    values = figure.table.groupby("group")["expression"].apply(list)
    assert len(figure.table) == 33 and figure.tests["p_value"][0] == pytest.approx(
        stats.kruskal(*values).pvalue
    )
    assert sorted(texts(figure)[1:]) == sorted(p_text(p, True) for p in figure.tests["adjusted_p"][1:])
    assert "Holm-corrected for 3 pairs" in figure.caption and "n = 33 patients" in figure.methods
    two = drawn(BOXES, "gene=AK2", hidden=["y", "unlabelled"])
    expected = stats.mannwhitneyu(values["x"], values["z"], method="exact").pvalue
    assert list(two.tests["p_value"]) == pytest.approx([expected]) and len(two.plot.data) == 3


def test_the_user_chooses_the_pairs_and_many_groups_stay_legible(drawn):
    counts = {
        pairs: len(drawn(BOXES, f"gene=AK2&pairs={pairs}", "site").tests) for pairs in ("all", "", "overall")
    }
    assert counts == {"all": 67, "": 12, "overall": 1}
    assert len(drawn(BOXES, "gene=AK2&pairs=all", "site").plot.layout.get("shapes", [])) <= 6
    assert not texts(drawn(BOXES, "gene=AK2&pairs=none"))


def test_brackets_of_one_row_never_overlap():
    brackets = [Bracket(*pair, "1.0×10<sup>−12</sup>") for pair in combinations(range(4), 2)]
    wide, narrow = (Band.of([], brackets, 4, width).rows for width in (400, 130))
    assert len(wide) == 4 < len(narrow)
    assert all(a.right <= b.left or b.right <= a.left for row in wide for a, b in combinations(row, 2))


def test_circular_groups_get_no_p(drawn):
    figure = drawn(BOXES, "gene=AK2", CLUSTER)
    assert figure.tests is None and not texts(figure) and "by construction" in figure.caption


def test_a_papers_zip_has_the_p_values(cohort):
    figure = FIGURES[BOXES](view := View(cohort[0], "gene?gene=AK2"))
    files = zipfile.ZipFile(io.BytesIO(bundle(view, BOXES, replace(figure, plot=None), b"")))
    saved = pd.read_csv(files.open("p_values.tsv"), sep="\t")
    assert saved["p_value"][0] == pytest.approx(figure.tests["p_value"][0], rel=1e-3)


def test_a_contrast_shows_the_models_fdr_and_opens_the_heatmap(cohort, drawn, finish):
    store, record, _ = cohort
    key = finish(
        store,
        Fit.of(DIFFERENTIAL, record, DIFFERENTIAL.settings(by="group", case="treated", control="control")),
    )
    genes = store.jobs.result(key, DifferentialResult).genes
    assert texts(drawn("differential-gene")) == [
        "Moderated t test",
        f"FDR = {p_text(genes['fdr'].iloc[0], True)}",
    ]
    assert not texts(drawn("differential-gene", hidden=["treated"]))
    heatmap = FIGURES["heatmap"](View(store, "heatmap?"))
    assert set(heatmap.table["gene"]) == set(genes["gene"][:40]) and texts(heatmap) == ["control", "treated"]


def test_the_heatmap_keeps_the_users_gene_order_and_sorts_within_groups(cohort, drawn):
    figure = drawn(
        "heatmap", f"genes={'+'.join(GENES)}&order={opaque('age')}&bars={opaque('age')}", hidden=["y"]
    )
    samples = cohort[2].query("arm in ['x', 'z']").sort_values(["arm", "age"], kind="stable")
    z = figure.table.set_index("gene").drop(columns="symbol")
    assert list(z.index) == GENES and list(z.columns) == list(samples.index)
    np.testing.assert_allclose([z.mean(axis=1), z.std(axis=1)], [[0] * 3, [1] * 3], atol=1e-6)
    cells = [each for each in figure.plot.data if each["type"] == "heatmap"]
    np.testing.assert_allclose(np.hstack([each["z"] for each in cells]), z, atol=1e-6)
    x = np.concatenate([each["x0"] + np.arange(each["z"].shape[1]) for each in cells])
    (ages,) = (each for each in figure.plot.data if "coloraxis" in each.get("marker", {}))
    np.testing.assert_allclose([ages["x"], ages["marker"]["color"]], [x, samples["age"]])
    (bar,) = (each for each in figure.plot.data if each.get("name") == "z")
    assert [*bar["x"], *bar["width"]] == pytest.approx([x[11:].mean(), 11])


def test_no_colour_of_the_bars_stands_for_two_groups_and_the_editor_names_them(cohort):
    edits = quote(json.dumps({"names": {opaque("group"): "Dose <b>"}}))
    address = f"?genes=AK2+ASF1A&by={opaque('arm')}&bars={opaque('group')}&{edits_param('heatmap')}={edits}"
    plot = FIGURES["heatmap"](View(cohort[0], address)).plot
    bars = [each for each in plot.data if each["type"] == "bar"]
    assert len({each["marker"]["color"] for each in bars}) == len(bars) == 5
    assert list(plot.layout["yaxis2"]["ticktext"]) == ["arm", "Dose &lt;b&gt;"]


def test_the_dendrogram_is_wards_and_its_leaves_are_the_columns(drawn):
    figure = drawn("heatmap", f"genes={'+'.join(GENES)}&columns=together")
    z = figure.table.iloc[:, 2:].to_numpy().T
    (tree,) = (each for each in figure.plot.data if each.get("yaxis") == "y3")
    x, y, ward = tree["x"].reshape(-1, 5), tree["y"].reshape(-1, 5), hierarchy.linkage(z, "ward")
    np.testing.assert_allclose(y[:, 1], ward[:, 2] / ward[-1, 2], rtol=1e-5)
    assert len(z) == 36 and sorted(x[:, 0::3][y[:, 0::3] == 0]) == list(range(36))
    assert sorted(x[0, 0::3]) == sorted(ward[0, :2])


@pytest.mark.parametrize("width", [40, 89, 400])
def test_crowded_figures_can_be_printed_at_any_width(drawn, width):
    bars = "+".join(map(opaque, ["arm", "age", "group"]))
    address = f"gene=AK2&genes_from=variable&top=300&bars={bars}&export_width={width}"
    for card in ("heatmap", BOXES, "lookup-gene-scatter"):
        layout = print_layout(drawn(card, address, "site"), width).layout
        assert layout.yaxis.domain is None or layout.yaxis.domain[1] > 0.5


def test_a_p_is_written_to_two_digits_even_if_it_has_underflowed():
    assert [p_text(p) for p in (1, 0.3, 3.14e-7, 0)] == ["1", "0.30", "3.1 × 10⁻⁷", "2.2 × 10⁻³⁰⁸"]
