"""Where the heatmap's genes come from: a list, programmes, a contrast, a gene set, or their variance."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from exprism.analysis.core import Array, Cohort
from exprism.analysis.differential import DIFFERENTIAL
from exprism.analysis.errors import Refusal
from exprism.analysis.genes.phrases import set_title
from exprism.analysis.overview.components import most_variable
from exprism.analysis.overview.heatmap import MOST_GENES
from exprism.analysis.preprocess.expression import complete_logs
from exprism.analysis.preprocess.gene_filter import usable_rows
from exprism.analysis.programmes import PROGRAMMES
from exprism.analysis.util.cache import remembered
from exprism.analysis.util.wording import counted
from exprism.dashboard.components.controls import search_box, select
from exprism.dashboard.components.gene_lists import gene_box
from exprism.dashboard.components.gene_sets import chosen_set, set_select
from exprism.dashboard.components.heatmaps import Genes, listed_genes
from exprism.dashboard.components.runs import analysis_steps, start_once
from exprism.dashboard.framework.view import Pending, View
from exprism.dashboard.pages.differential import choices as contrasts
from exprism.dashboard.pages.differential.genes import top_genes
from exprism.dashboard.pages.lookup import parts
from exprism.dashboard.pages.programmes import choices as programmes

_SIZES = ("10", "20", "30", "40", "50", "100", "150", "300", str(MOST_GENES))
_USUAL_SIZE, _LEADING = "40", 5
_EVERY = "leading"


class Source(NamedTuple):
    title: str
    genes: Callable[[View], Genes]
    controls: Callable[[View], list[Any]]
    in_order: bool = False
    """Whether the genes keep their order unless the user has them clustered."""


def _size(view: View) -> int:
    return int(view.choice("top", _SIZES, _USUAL_SIZE))


def _size_select(view: View) -> Any:
    return select("Top genes", "top", {size: size for size in _SIZES}, str(_size(view)))


def _rows(view: View, ids: Any) -> Array:
    return np.asarray(pd.Index(view.cohort.genes["gene"]).get_indexer(ids))


@remembered
def _by_variance(cohort: Cohort) -> Array:
    usable = usable_rows(cohort)
    return np.asarray(usable[most_variable(complete_logs(cohort, usable), MOST_GENES)])


def _variable(view: View) -> Genes:
    about = "They were chosen by their variance over the whole cohort, without regard to any group."
    return Genes("The most variable genes", _by_variance(view.cohort)[: _size(view)], about)


def _listed(view: View) -> Genes:
    if genes := listed_genes(view, MOST_GENES):
        return genes
    raise Refusal("Paste genes, or choose a saved list.")


def _of_programmes(view: View) -> Genes:
    start_once(view, PROGRAMMES)
    found = programmes.programmes(view)
    table, members = found.programmes, found.gene_table
    if view.get("programme") in set(table["programme"]):
        own = found.genes_of(programmes.position(view))[: _size(view)]
        about = "They are the genes with the most weight in its score."
        return Genes(programmes.chosen(view)["name"], _rows(view, own["gene"]), about)
    leading = table.head(_LEADING)
    members = members[members["programme"].isin(leading["programme"])].sort_values("rank", kind="stable")
    members = members.drop_duplicates("gene").groupby("programme").head(_size(view) // len(leading))
    slices = pd.Categorical(members["programme"], leading["programme"]).rename_categories(
        list(leading["name"])
    )
    about = (
        f"They are the top genes of the {counted(len(leading), 'main programme')}, chosen without regard to "
        "any group."
    )
    return Genes("Main programmes", _rows(view, members["gene"]), about, slices)


def _programme_controls(view: View) -> list[Any]:
    options = {_EVERY: "The main programmes"}
    with suppress(Refusal, Pending):  # The card says why.
        table = programmes.programmes(view).programmes
        options |= dict(zip(table["programme"], table["name"], strict=True))
    return [select("Programme", "programme", options, view.choice("programme", options)), _size_select(view)]


def _of_contrast(view: View) -> Genes:
    if not contrasts.chosen_job(view):
        raise Refusal("No contrast has been tested yet. Test one on the Differential expression page.")
    result, (ids, about) = contrasts.chosen_result(view), top_genes(view, _size(view))
    among = None if _samples(view) == "all" else contrasts.tested_cohort(view)[1].compared_samples
    return Genes(f"Top genes: {result.title}", _rows(view, ids), about, among=among)


_SAMPLES = {"compared": "Those compared", "all": "All"}


def _samples(view: View) -> str:
    return view.choice("among", _SAMPLES)


def _contrast_controls(view: View) -> list[Any]:
    if not (job := contrasts.chosen_job(view)):
        return []
    names = contrasts.contrast_names(view)
    return [
        select("Contrast", DIFFERENTIAL.name, {job.key: "This contrast"} | names, job.key, clears="by"),
        _size_select(view),
        *contrasts.cutoff_selects(view),
        select("Samples", "among", _SAMPLES, _samples(view)),
    ]


def _of_set(view: View) -> Genes:
    if not (name := chosen_set(view)):
        raise Refusal("Type words from a gene set’s name.")
    rows = np.intersect1d(parts.set_members(view, view.cohort.genes), usable_rows(view.cohort))
    if not len(rows):
        raise Refusal("No gene of this set is expressed in this cohort.")
    top = rows[np.argsort(-complete_logs(view.cohort, rows).var(axis=1), kind="stable")[: _size(view)]]
    which = "the most variable of" if len(top) < len(rows) else "all"
    return Genes(set_title(name), top, f"They are {which} the set’s {counted(len(rows), 'expressed gene')}.")


def _set_controls(view: View) -> list[Any]:
    box = search_box("Gene set", "find", view.get("find"), "interferon alpha", clears="set")
    return [*box, set_select(view, chosen_set(view)), _size_select(view)]


SOURCES = {
    "list": Source(
        "Your list", _listed, lambda view: gene_box(view, "Paste symbols or ids", "genes", "Draw"), True
    ),
    "programme": Source("Programmes", _of_programmes, _programme_controls, True),
    "contrast": Source("A contrast", _of_contrast, _contrast_controls),
    "set": Source("A gene set", _of_set, _set_controls),
    "variable": Source("The most variable", _variable, lambda view: [_size_select(view)]),
}


def chosen(view: View) -> str:
    """That of the address, or else the most telling that there is. It is pinned, as results come and go."""
    if view.get("genes_from") not in SOURCES:
        view.pin("genes_from", "list" if view.get("genes") else _most_telling(view))
    return view.get("genes_from")


def _most_telling(view: View) -> str:
    """An experiment's contrast, or a cohort's programmes."""
    steps = analysis_steps(view)
    ready = {"programme": steps[PROGRAMMES.name], "contrast": steps[DIFFERENTIAL.name]}
    for name, step in sorted(ready.items(), key=lambda each: not each[1].leads):
        with suppress(Refusal, Pending):
            if step.shown and SOURCES[name].genes(view.nested()):
                return name
    return "variable"
