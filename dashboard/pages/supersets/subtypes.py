"""The Clusters tab: the samples in superset space, and saving their clusters as a sample variable."""

from typing import Any

import numpy as np
import pandas as pd
from dash import html

from exprism.analysis.core import variables
from exprism.analysis.core.editing import add_groups
from exprism.analysis.core.verdict import Verdict
from exprism.analysis.errors import Refusal
from exprism.analysis.supersets import EMBEDDING, Embedding
from exprism.analysis.supersets.embedding import LAYOUTS, PERCENTS, SPACES
from exprism.analysis.util.wording import counted
from exprism.analysis.workspace.sample_tables import Editor
from exprism.dashboard.components.card import card
from exprism.dashboard.components.controls import grouping_select, select, submit, text_field, toolbar
from exprism.dashboard.components.runs import follow_up_result
from exprism.dashboard.components.text import hint, methods_fold, panel, side_by_side, small_table
from exprism.dashboard.components.verdict import verdict_notice
from exprism.dashboard.figures.figure import Figure
from exprism.dashboard.framework.actions import Action, Fields, Outcome
from exprism.dashboard.framework.sections import section
from exprism.dashboard.framework.view import View, opaque
from exprism.dashboard.pages.supersets import choices
from exprism.dashboard.pages.supersets.figures import embedding as figures

SMALLEST = {str(percent): f"{percent}% of the samples" for percent in sorted(PERCENTS)}


def _embedding(view: View) -> Embedding:
    choices.living_model(view)
    return follow_up_result(view, EMBEDDING, choices.run(view), layout=view.choice("layout", LAYOUTS))


def _space(view: View) -> str:
    return view.choice("space", SPACES)


def _percent(view: View) -> int:
    return int(view.choice("smallest", SMALLEST, str(PERCENTS[0])))


def _savable(view: View) -> pd.Categorical:
    groups = _embedding(view).groups(_space(view), _percent(view))
    if _space(view) == "control":
        raise Refusal("The control’s points are not samples, so its clusters cannot be saved.")
    if len(groups.categories) < 2:
        raise Refusal("There are no clusters to save. Try a lower smallest cluster.")
    return groups


@Action
def save(view: View, fields: Fields) -> Outcome:
    groups, name = _savable(view), variables.derived_name(fields["name"])
    done = (
        f"Saved {counted(len(groups.categories), 'cluster')} as “{name}”: by HDBSCAN on the "
        f"{LAYOUTS[view.choice('layout', LAYOUTS)]} of {SPACES[_space(view)].lower()}, with none under "
        f"{_percent(view)}% of the samples."
    )
    Editor(view.store.cohorts, view.record.id).edit(
        lambda old: add_groups(old, name, groups), lambda *_: done
    )
    return Outcome(done, params={"by": opaque(name), "case": "", "control": "", "tab": "groups"})


@section
def tab(view: View) -> list[Any]:
    selects = [
        select("Embedding", "layout", LAYOUTS, view.choice("layout", LAYOUTS)),
        select("Of", "space", SPACES, _space(view)),
        select("Smallest cluster", "smallest", SMALLEST, str(_percent(view))),
        grouping_select(view, "case control"),
    ]
    return [toolbar(*selects), maps(view)]


@section
def maps(view: View) -> list[Any]:
    known = bool(view.grouping()) and _space(view) != "control"
    p_value = _embedding(view).p_value(_space(view), _percent(view))
    return [
        None if np.isnan(p_value) else verdict_notice(Verdict.of(p_value), figures.clustering_test(p_value)),
        side_by_side(clusters(view), *([by_group(view)] if known else [])),
        side_by_side(cluster_quality(view), *([group_quality(view)] if known else [])),
        saving(view),
        methods_fold(_embedding(view).methods_paragraph(), "Embedding methods"),
    ]


@card("supersets-subtypes-clusters")
def clusters(view: View) -> Figure:
    return figures.clusters(_embedding(view), _space(view), _percent(view))


@card("supersets-subtypes-by_group")
def by_group(view: View) -> Figure:
    return figures.by_group(_embedding(view), _space(view), view.grouping())


def _indices(view: View, figure: Figure) -> Any:
    rows = [
        [
            SPACES[row.space],
            row.groups,
            f"{row.samples:,}",
            *(
                "–" if np.isnan(value) else f"{value:.{digits}f}"
                for value, digits in ((row.dunn, 3), (row.silhouette, 2), (row.iid, 2))
            ),
        ]
        for row in figure.table.itertuples()
    ]
    return small_table(["Embedding of", "Groups", "Samples", "Dunn", "Silhouette", "IID"], rows)


@card("supersets-subtypes-cluster_quality", body=_indices)
def cluster_quality(view: View) -> Figure:
    return figures.quality(_embedding(view), _percent(view), None)


@card("supersets-subtypes-group_quality", body=_indices)
def group_quality(view: View) -> Figure:
    return figures.quality(_embedding(view), _percent(view), view.grouping())


@section
def saving(view: View) -> html.Section:
    _savable(view)
    explanation = (
        f"Its name will end in “{variables.FROM_EXPRESSION.strip()}”. Such groups differ in expression by "
        "construction, so pages give effect sizes between them and no p. Their survival can still be tested."
    )
    form = save.form([text_field("Name", "name", "Superset cluster"), submit("Save the clusters")])
    return panel("Keep the clusters as a sample variable", form, hint(explanation))
