"""The Contrasts tab: the kept contrasts side by side, their overlap, and each region's genes."""

from itertools import combinations
from typing import Any

from dash import html

from exprism.analysis.differential import DIFFERENTIAL, DifferentialResult
from exprism.analysis.differential.overlap import Overlap, noise_correlation, share_noise
from exprism.analysis.errors import Refusal
from exprism.analysis.genes.identifiers import labels
from exprism.analysis.util.cache import remembered
from exprism.analysis.util.wording import counted
from exprism.analysis.workspace.tasks import Job
from exprism.dashboard.components.card import card
from exprism.dashboard.components.controls import download_button, go_button, select, toolbar
from exprism.dashboard.components.table import data_table
from exprism.dashboard.components.text import empty_state, panel, small_table
from exprism.dashboard.figures.figure import Figure
from exprism.dashboard.framework.actions import Action, Fields, Outcome
from exprism.dashboard.framework.sections import later, section
from exprism.dashboard.framework.view import View
from exprism.dashboard.pages.differential.choices import (
    contrast_names,
    cutoff_selects,
    cutoffs,
    kept_contrasts,
)
from exprism.dashboard.pages.differential.figures import contrasts as figures
from exprism.dashboard.pages.differential.figures.contrasts import LETTERS

MOST_CHOSEN = len(LETTERS)
_DIRECTIONS = {"apart": "Up and down apart", "together": "Up and down together"}
_overlap_of = remembered(Overlap.of, most=4)
_noise, _share_noise = remembered(noise_correlation), remembered(share_noise)


def workbook_button(view: View) -> html.Button:
    file = f"{view.record.name[:60]} results.xlsx"
    return download_button("Excel workbook", "workbook", file)


def _result(view: View, key: str) -> DifferentialResult:
    return view.result(view.job(key), DifferentialResult)


def _tested(view: View) -> list[str]:
    """Groups that were found in the expression data have no FDR to cut at."""
    return [job.key for job in kept_contrasts(view) if not _result(view, job.key).settings.circular]


def _chosen(view: View) -> list[str]:
    """By default the newest, so that one that has just been tested joins them."""
    tested, named = _tested(view), view.get("contrasts").split()
    keys = ([key for key in tested if key in named] if named else tested)[-MOST_CHOSEN:]
    if view.get("export_width"):  # A recipe must not depend on what else its workspace holds.
        view.pin("contrasts", " ".join(keys))
    return keys


def _overlap(view: View, keys: list[str], by_direction: bool) -> Overlap:
    if len(keys) < 2:
        raise Refusal("Choose at least two contrasts to compare.")
    names, results = contrast_names(view), dict[str, DifferentialResult]()
    for letter, key in zip(LETTERS, keys, strict=False):
        results[f"{names[key]} ({letter})" if names[key] in results else names[key]] = _result(view, key)
    return _overlap_of(results, cutoffs(view), by_direction)


def _regions(view: View) -> tuple[Overlap, str]:
    """With the one that is chosen."""
    found = _overlap(view, _chosen(view), view.choice("directions", _DIRECTIONS) == "apart")
    if found.sizes.empty:
        raise Refusal(f"No gene passes {cutoffs(view)} in any of these contrasts.")
    return found, view.choice("region", found.sizes.index)


@Action
def delete(view: View, fields: Fields) -> Outcome:
    view.store.delete_job(key := fields["key"])
    left = " ".join(each for each in view.get("contrasts").split() if each != key)
    opened = {DIFFERENTIAL.name: "", "design": ""} if view.get(DIFFERENTIAL.name) == key else {}
    return Outcome("Deleted.", params={"contrasts": left, "region": "", **opened})


@section
def tab(view: View) -> list[Any]:
    if len(_tested(view)) < 2:
        advice = (
            "Every contrast that you test is saved. Test another, such as the same treatment in another "
            "genotype, to see here which genes they share."
        )
        return [kept(view), empty_state("Comparing contrasts needs two or more", advice)]
    if len(_chosen(view)) < 2:
        return [kept(view), empty_state("Choose two or more", "Press Compare beside each.")]
    return [kept(view), upset(view), later(region), later(fold_changes)]


def _row(view: View, job: Job, name: str) -> list[Any]:
    result, chosen = _result(view, job.key), _chosen(view)
    calls = cutoffs(view).calls(result.genes)
    counts: list[Any] = [f"{(calls > 0).sum():,}", f"{(calls < 0).sum():,}"]
    if result.settings.circular:
        counts = ["not tested", ""]
    elif not result.directional:
        counts = [f"{(calls != 0).sum():,} significant", ""]
    others = [key for key in chosen if key != job.key]
    toggled = others if job.key in chosen else [*others[1 - MOST_CHOSEN :], job.key]
    label = f"Compared as {LETTERS[chosen.index(job.key)]}" if job.key in chosen else "Compare"
    choosing = go_button(label, "button", job.key in chosen, contrasts=" ".join(toggled) or "-", region="")
    meaning = html.Small(f"Up: {result.directions[0]}" if result.directional else "No direction")
    warning = "Delete this contrast and its pathways? Gene lists saved from it stay."
    return [
        [
            go_button(name, "cell-link", False, tab="genes", design="", **{DIFFERENTIAL.name: job.key}),
            meaning,
        ],
        *map(html.Data, counts),
        html.Small(result.model or "None"),
        toolbar(
            choosing if job.key in _tested(view) and len(_tested(view)) > 1 else None,
            delete.button("Delete", "danger", warning, key=job.key)
            if job.owner == view.store.owner
            else None,
        ),
    ]


@section
def kept(view: View) -> html.Section | None:
    names = contrast_names(view)
    if not (rows := [_row(view, job, names[job.key]) for job in kept_contrasts(view)]):
        return None
    table = small_table(["Contrast", "Up", "Down", "Adjustment", ""], rows)
    return panel("Saved contrasts", toolbar(*cutoff_selects(view)), table)


def _direction_select(view: View) -> list[Any]:
    return [select("Direction", "directions", _DIRECTIONS, view.choice("directions", _DIRECTIONS), "region")]


def _directional(view: View) -> list[str]:
    return [key for key in _chosen(view) if _result(view, key).directional]


@card("differential-contrasts-upset", _direction_select)
def upset(view: View) -> Figure:
    found, chosen = _regions(view)
    pairs = combinations((_result(view, key) for key in _chosen(view)), 2)
    shared = any(_share_noise(view.cohort, *pair) for pair in pairs)
    return figures.upset(found, cutoffs(view), chosen, shared)


def _region_select(view: View) -> list[Any]:
    try:
        found, chosen = _regions(view)
    except Refusal:
        return []
    options = {each: f"{found.described(each, LETTERS)} ({size:,})" for each, size in found.sizes.items()}
    return [select("Region", "region", options, chosen)]


def _region_rows(view: View, figure: Figure) -> Any:
    table = figure.table.assign(label=labels(figure.table))
    short = (f"{what} {letter}" for letter in LETTERS for what in ("log2 FC", "FDR"))
    headers = dict(zip(figure.table.columns[2:], short, strict=False))
    leads_to: list[dict[str, object]] = [{"page": "gene", "gene": gene} for gene in table["gene"]]
    return data_table(table, {"label": "Gene", **headers}, leads_to, filters=True)


@card("differential-contrasts-region", _region_select, _region_rows)
def region(view: View) -> Figure:
    found, chosen = _regions(view)
    table = found.genes_in(chosen)
    key = "; ".join(map("{}: {}".format, LETTERS, found.names))
    caption = f"Genes at {cutoffs(view)}; one with no FDR was not tested. {key}. Click a gene to open it."
    return Figure(found.described(chosen), counted(len(table), "gene"), caption, table)


def _axes(view: View) -> list[str]:
    if len(keys := _directional(view)) < 2:
        raise Refusal("This needs two contrasts with a direction, which a test among several groups lacks.")
    x = view.choice("x_contrast", keys)
    return [x, view.choice("y_contrast", [key for key in keys if key != x])]


def _axis_selects(view: View) -> list[Any]:
    if len(keys := _directional(view)) < 2:
        return []
    names, (x, y) = contrast_names(view), _axes(view)
    return [
        select("X axis", "x_contrast", {key: names[key] for key in keys}, x),
        select("Y axis", "y_contrast", {key: names[key] for key in keys if key != x}, y),
    ]


@card("differential-contrasts-fold_changes", _axis_selects)
def fold_changes(view: View) -> Figure:
    keys = _axes(view)
    first, second = (_result(view, key) for key in keys)
    pair, noise = _overlap(view, keys, False), _noise(view.cohort, first, second)
    return figures.fold_changes(pair, [first.question, second.question], cutoffs(view), noise)
