import io
import json
import zipfile

import pandas as pd
import pytest

from exprism.analysis.core import variables
from exprism.analysis.differential import DIFFERENTIAL
from exprism.analysis.errors import NotFound, Refusal
from exprism.analysis.overview import OVERVIEW
from exprism.analysis.workspace.sample_tables import Editor
from exprism.analysis.workspace.store import Workspace
from exprism.analysis.workspace.tasks import Fit
from exprism.dashboard.components import pinning
from exprism.dashboard.components.card import shown_rows
from exprism.dashboard.components.drawing import FIGURES, drawing, edits_param
from exprism.dashboard.components.editor import form
from exprism.dashboard.components.editor.entries import entries_of, with_entries_edited
from exprism.dashboard.components.panels import arranged
from exprism.dashboard.exports.bundle import panels_bundle
from exprism.dashboard.figures import draw
from exprism.dashboard.figures.figure import PALETTE, plot
from exprism.dashboard.figures.printing import POINTS_PER_MM, print_layout
from exprism.dashboard.framework.edits import Edits
from exprism.dashboard.framework.view import View, opaque
from exprism.dashboard.pages import panels
from exprism.dashboard.pages.registry import pages

PCA, BOXES = "overview-pca", "lookup-gene-expression"
RED = "#AA0000"


@pytest.fixture(scope="module")
def lab(tmp_path_factory, study, add_cohort, finish):
    pages()
    lab = Workspace(tmp_path_factory.mktemp("lab"))
    lab.ada, lab.ben = (lab.store(lab.accounts.add(name, "a long password").id) for name in ("ada", "ben"))
    counts, samples = study(24)
    samples["site"] = ["colon", "liver", "lung"] * 7 + [None] * 3
    lab.record = add_cohort(lab.ada, "study", counts, samples)
    finish(lab.ada, Fit.of(OVERVIEW, lab.record))
    lab.contrast = finish(lab.ada, Fit.of(DIFFERENTIAL, lab.record, DIFFERENTIAL.settings(by="group")))
    lab.ada.share(lab.record.id, lab=True)
    return lab


@pytest.fixture
def view(lab):
    yield View(lab.ada, f"gene?cohort={lab.record.id}&gene=AK2&shape=-&by={opaque('site')}")
    while lab.ada.cohorts.record(lab.record.id).edits:
        lab.ada.cohorts.undo_edit(lab.record.id)
    for figure in lab.ada.figures.all():
        lab.ada.figures.remove(figure.id)


def moved(view, **params):
    return View(view.store, view.address_with(**params))


def applied(view, card, hide=(), show=(), **typed):
    """Sends the form as a browser would, with these fields changed."""
    drawn = drawing(view, card)
    entries = entries_of(drawn.figure.plot)
    shown = [opaque(e.label) for e in entries if e.label in show or (e.shown and e.label not in hide)]
    fields = {
        "figure": card,
        "title": drawn.edits.title,
        "width": "",
        "height": "",
        "font": "",
        "shown": shown,
    }
    return moved(view, **form.apply.run(view, fields | typed).params)


def colours(view, card):
    return {entry.label: entry.colour for entry in entries_of(FIGURES[card](view).plot) if entry.shown}


def test_an_export_has_the_titles_ranges_size_and_groups_of_the_screen(view):
    typed = {"title": "<i>Sites", "xaxis": "First", "xaxis-from": "-2", "xaxis-to": "3", "place": "none"}
    figure = FIGURES[PCA](applied(view, PCA, ["liver"], width="60", height="45", font="9", **typed))
    printed = print_layout(figure, figure.width_mm)
    assert [trace.name for trace in printed.data] == ["colon", "lung", "unlabelled"]
    assert (printed.layout.title.text, printed.layout.xaxis.title.text) == ("&lt;i&gt;Sites", "First")
    assert printed.layout.xaxis.range == (-2, 3) and printed.layout.legend.visible is False
    points_per_pixel = 60 * POINTS_PER_MM / printed.layout.width
    assert printed.layout.template.layout.font.size * points_per_pixel == pytest.approx(9)
    assert printed.layout.height / printed.layout.width == pytest.approx(45 / 60)
    assert figure.legend.endswith("Not shown: liver. The axes may leave some data out.")
    assert len(print_layout(FIGURES[PCA](view), 89).data) == 4


def test_a_title_and_a_range_do_not_pass_to_another_gene(view):
    edited = applied(
        view, BOXES, ["lung"], title="AK2", yaxis="AK2 level", **{"yaxis-from": "1", "yaxis-to": "2"}
    )
    assert FIGURES[BOXES](edited).heading == "AK2"
    other = FIGURES[BOXES](moved(edited, gene="ANP32E"))
    assert other.heading == "" and "ANP32E" in other.plot.layout["yaxis"]["title"]
    assert other.plot.layout["yaxis"].get("range") != [1, 2]
    assert "lung" in other.omission


def test_a_box_plot_leaves_out_unlabelled_samples_until_they_are_ticked(view):
    assert list(colours(view, BOXES)) == ["colon", "liver", "lung"]
    plot = FIGURES[BOXES](applied(view, BOXES, ["colon"], ["unlabelled"])).plot
    assert [len(trace["y"]) for trace in plot.data if trace["type"] == "box"] == [7, 7, 3]


def test_colours_and_order_hold_everywhere_and_outlast_a_new_name(lab, view):
    applied(view, BOXES, earlier=opaque("lung"), **{f"colour-{opaque('colon')}": RED.lower()})
    wanted = [("colon", RED), ("lung", PALETTE[4]), ("liver", PALETTE[3])]
    assert list(colours(view, PCA).items())[:3] == wanted
    assert list(colours(View(lab.ben, view.address), BOXES).items()) == wanted
    Editor(lab.ada.cohorts, lab.record.id).merge("site", ["colon"], "rectum")
    assert list(colours(view, BOXES).items()) == [("rectum", RED), *wanted[1:]]


def test_swapping_two_groups_in_a_figure_turns_no_fold_change_round(lab, view):
    applied(view := moved(view, by=opaque("group")), BOXES, earlier=opaque("treated"))
    assert list(colours(view, BOXES)) == ["treated", "control"]
    assert variables.reference(view.cohort.samples, "group") == "control"
    assert lab.ada.is_current(lab.ada.jobs.get(lab.contrast))


def test_a_guests_colours_follow_links_and_leave_the_cohort_alone(lab, view):
    guest = applied(View(lab.ben, view.address), PCA, **{f"colour-{opaque('lung')}": RED})
    assert colours(View(lab.ben, guest.link("gene", gene="AK2", by=opaque("site"))), BOXES)["lung"] == RED
    assert colours(view, BOXES)["lung"] == PALETTE[4]


def test_a_band_and_a_fitted_line_go_with_their_entry():
    blue, orange = PALETTE[:2]
    drawn = plot(
        [
            draw.lines([0], [0], {"color": blue}, name="low", legendgroup="a"),
            draw.scatter(fillcolor="rgba(0, 114, 178, 0.14)", legendgroup="a", showlegend=False),
            draw.points([0], [0], {"color": orange}, name="high"),
            draw.lines([0], [0], {"color": orange}, showlegend=False),
        ]
    )
    before = drawn.to_json()
    edits = Edits(toggled=[opaque("high")], colours={opaque("low"): RED}, order=[opaque("high")])
    edited = with_entries_edited(drawn, edits)
    assert entries_of(edited) == [("high", orange, False), ("low", RED, True)]
    assert edited.data[1]["fillcolor"] == "rgba(170,0,0,0.14)" and edited.data[3]["visible"] == "legendonly"
    assert drawn.to_json() == before


@pytest.mark.parametrize(
    ("typed", "message"),
    [
        ({"width": "10"}, "width from 40"),
        ({"font": "nan"}, "font size"),
        ({"title": "x" * 201}, "200 characters"),
        ({"xaxis-from": "1", "xaxis-to": "1"}, "different values"),
        ({"shown": []}, "at least one group"),
    ],
)
def test_what_cannot_be_drawn_is_refused(view, typed, message):
    with pytest.raises(Refusal, match=message):
        applied(view, PCA, **typed)


@pytest.mark.parametrize("text", ["{", "[]", '{"ranges": {"title": [0, 1]}}', '{"colours": {"a": "url(x)"}}'])
def test_a_damaged_address_gives_the_plain_figure(view, text):
    assert (
        FIGURES[PCA](moved(view, **{edits_param(PCA): text})).plot.to_json()
        == FIGURES[PCA](view).plot.to_json()
    )


@pytest.mark.parametrize("card", ["ranking-comparison-genes", "samples-sample_table"])
def test_a_filtered_table_exports_the_rows_that_it_shows(view, card):
    figure = FIGURES[card](view)
    assert shown_rows(view, card, figure, [5, 2]).equals(figure.table.iloc[[5, 2]].reset_index(drop=True))


def pinned(view, *cards):
    for card in cards:
        figure = next((each.id for each in view.store.figures.all()), "")
        pinning.pin.run(view, {"card": card, "figure": figure, "panel": ""})
    return view.store.figures.all()[0]


@pytest.mark.parametrize(
    ("sizes", "corners"),
    [
        ([(6, ""), (6, ""), (12, "")], [(0, 0), (1, 0), (0, 1)]),
        ([(6, "150"), (6, ""), (6, ""), (4, "")], [(0, 0), (1, 0), (1, 1), (0, 2)]),
        ([(7, "120"), (5, ""), (5, "")], [(0, 0), (1, 0), (1, 1)]),
    ],
)
def test_panels_fill_rows_or_stack_and_never_overlap(view, sizes, corners):
    figure = pinned(view, *[PCA] * len(sizes))
    for panel, (columns, height) in zip(figure.panels, sizes, strict=True):
        panels.resize.run(
            view, {"figure": figure.id, "panel": panel.id, "columns": str(columns), "height": height}
        )
    placed = arranged(view, view.store.figures.get(figure.id)).panels
    ranks = pd.DataFrame([(each.x, each.y) for each in placed]).rank(method="dense") - 1
    assert list(ranks.itertuples(index=False, name=None)) == corners
    assert max(each.x + each.width for each in placed) == pytest.approx(183)
    for i, a in enumerate(placed):
        assert all(b.x > a.x + a.width or b.y > a.y + a.height for b in placed[i + 1 :])


def test_a_bundle_has_one_legend_and_each_panels_table_and_recipe(lab, view):
    figure = pinned(applied(view, BOXES, ["lung"]), PCA, BOXES)
    panels.move_up.run(view, {"figure": figure.id, "panel": figure.panels[1].id})
    drawn = b'<svg xmlns="http://www.w3.org/2000/svg" width="10" height="5" viewBox="0 0 10 5"/>'
    files = zipfile.ZipFile(io.BytesIO(panels_bundle(arranged(view, lab.ada.figures.get(figure.id)), drawn)))
    legend = files.read("legend.txt").decode()
    assert legend.startswith("Figure 1. (A) Expression of AK2") and "lung" in legend.split("(B) Principal")[0]
    recipe = json.loads(files.read("A/recipe.json"))
    again = FIGURES[recipe["figure"]](View(lab.ada, recipe["address"])).table
    assert (
        len(pd.read_csv(files.open("A/table.tsv"), sep="\t")) == len(again)
        and "B/reproduce.sh" in files.namelist()
    )
    assert files.read("methods.txt").decode().count("was analysed with Exprism") == 1
    with pytest.raises(NotFound):
        lab.ben.figures.get(figure.id)


def test_a_panel_goes_blank_when_its_cohort_is_no_longer_shared(lab, view):
    figure = pinned(guest := View(lab.ben, view.address), BOXES)
    lab.ada.share(lab.record.id)
    try:
        whole = arranged(View(guest.store, ""), figure)
    finally:
        lab.ada.share(lab.record.id, lab=True)
    with pytest.raises(Refusal, match="Panel A cannot be drawn"):
        whole.for_browser()
