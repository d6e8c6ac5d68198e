"""From some genes and a way to arrange the samples, to their heatmap."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from dash import html

from exprism.analysis.core import Array, Cohort
from exprism.analysis.errors import Refusal
from exprism.analysis.genes.resolver import find, names_of
from exprism.analysis.overview.heatmap import Ordering, gene_heatmap
from exprism.analysis.util.wording import listed
from exprism.dashboard.components.controls import go_button, link, toolbar
from exprism.dashboard.components.gene_lists import asked_genes
from exprism.dashboard.components.room import room
from exprism.dashboard.figures.figure import NO_GROUP, Figure
from exprism.dashboard.figures.grouping import Colouring, Grouping
from exprism.dashboard.figures.heatmap_layout import Looks
from exprism.dashboard.figures.heatmaps import heatmap_figure
from exprism.dashboard.figures.samples import with_unlabelled
from exprism.dashboard.framework.view import View

_LINKED = 30


class Genes(NamedTuple):
    title: str
    rows: Array
    about: str = ""
    """For the caption."""
    slices: pd.Categorical | None = None
    among: Array | None = None
    """The positions of the samples that they are about, unless that is all."""


class Arrangement(NamedTuple):
    grouping: Grouping | None
    """The first bar. Its hidden groups are left out."""
    split: bool = False
    bars: Sequence[Colouring] = ()
    sample_keys: Array | None = None
    """What all the cohort's samples are sorted by. Without them they are clustered."""
    genes_in_order: bool = False
    dendrograms: bool = True


def heatmap_button(source: str, **params: Any) -> html.Button:
    return go_button("Arrange and annotate on the Heatmap page", page="heatmap", genes_from=source, **params)


def heatmap_link(view: View, ids: Iterable[str]) -> html.Div | None:
    """From a table of the cohort's genes, the best first."""
    genes = view.cohort.genes
    rows = pd.Index(genes["gene"]).get_indexer(list(dict.fromkeys(ids))[:_LINKED])
    names = names_of(genes, rows[rows >= 0].tolist())
    address = view.link("heatmap", genes=", ".join(names), by=view.get("by"))
    return (
        toolbar(link(f"Heatmap of the top {len(names)}", address, "button quiet")) if len(names) > 1 else None
    )


def listed_genes(view: View, most: int) -> Genes | None:
    """Those that are typed or saved, in their order."""
    names, saved, remark = asked_genes(view, "genes").first(most)
    rows, unknown = find(view.cohort.genes, names)
    if names and not rows:
        raise Refusal(f"None of these is a gene of this cohort: {listed(unknown)}.")
    lacking = f"Not in this cohort: {listed(unknown, 15)}." * bool(unknown)
    title = saved.name if saved else "Your genes"
    return Genes(title, np.array(rows), f"{lacking} {remark}".strip()) if names else None


def heatmap_of(view: View, genes: Genes, how: Arrangement, cohort: Cohort | None = None) -> Figure:
    """Of the view's cohort, unless another is given."""
    cohort, grouping, split = cohort or view.cohort, how.grouping, how.split and how.grouping
    among = np.arange(cohort.n_samples) if genes.among is None else genes.among
    codes, titles, entries = None, [], []
    if grouping:
        whole = (grouping if split else with_unlabelled(grouping)).among(among)
        among, entries = among[whole.shown()[0]], whole.entries()
        titles = [*grouping.groups.categories, NO_GROUP] if split else []
        codes = grouping.groups.codes[among].astype(int) % len(titles) if split else None
    rows = Ordering(
        None if genes.slices is None else genes.slices.codes,
        np.arange(len(genes.rows)) if how.genes_in_order else None,
    )
    columns = Ordering(codes, None if how.sample_keys is None else how.sample_keys[among])
    drawn = gene_heatmap(cohort, genes.rows, among, rows, columns)
    row_titles = [] if genes.slices is None else list(genes.slices.categories)
    bars = [*filter(None, [grouping]), *how.bars]
    looks = Looks([_renamed(view, bar) for bar in bars], titles, row_titles, how.dendrograms)
    figure = heatmap_figure(cohort, drawn, genes.title, genes.about, looks, room(view))
    assert figure.plot
    figure.plot.entries, figure.plot.variables = entries, [str(bar.name) for bar in bars]
    return figure


def _renamed(view: View, bar: Colouring) -> Colouring:
    name = view.edits.name_of(str(bar.name))
    return replace(bar, name=name) if isinstance(bar, Grouping) else bar.rename(name)
