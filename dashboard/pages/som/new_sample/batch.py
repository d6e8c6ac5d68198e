"""Several projected samples: their verdicts, and the portraits of their own groups."""

from typing import Any

import pandas as pd

from exprism.analysis import som
from exprism.analysis.core import variables
from exprism.analysis.core.verdict import NOT_COMPARABLE
from exprism.analysis.errors import Refusal
from exprism.analysis.genes.identify import short_names
from exprism.analysis.util.wording import counted
from exprism.analysis.workspace.tasks import Read
from exprism.dashboard.components.card import card
from exprism.dashboard.components.compared_groups import case_selects, case_vs_rest
from exprism.dashboard.components.controls import label_select, required_grouping
from exprism.dashboard.components.new_samples import reading_job
from exprism.dashboard.components.table import data_table
from exprism.dashboard.components.text import notice, side_by_side
from exprism.dashboard.figures.figure import Figure
from exprism.dashboard.figures.grouping import Grouping
from exprism.dashboard.framework.sections import section
from exprism.dashboard.framework.view import View
from exprism.dashboard.pages.som.figures import portraits
from exprism.dashboard.pages.som.figures import projection as figures
from exprism.dashboard.pages.som.new_sample import choices, identity
from exprism.dashboard.pages.som.portraits.choices import scale_select, shares_scale, trained_map


def _rows(view: View, figure: Figure) -> Any:
    table = figure.table.assign(genes_measured=100 * figure.table["genes_measured"])
    headers = {
        "sample": "Sample",
        "verdict": "Verdict",
        "atlas_match": "Resembles",
        "predicted": "Predicted",
        "probability": "Probability",
    }
    headers |= {"genes_measured": "Genes (%)", "active_spot_names": "Active spots"}
    if table["agreement"].notna().any():
        headers["agreement"] = "r with exSOM"
    return data_table(
        table, headers, [{"new": position} for position in range(len(table))], wide=("active_spot_names",)
    )


@card("new_sample-batch-verdicts", body=_rows)
def verdicts(view: View) -> Figure:
    table = trained_map(view).spots().with_names(choices.projection(view).samples).copy()
    table["atlas_match"] = short_names(identity.table(view)).to_numpy()
    caption = "Click a sample to see its portrait and the reason for its verdict."
    return Figure("New samples", _tally(table), caption, table)


def _tally(table: pd.DataFrame) -> str:
    return ", ".join(f"{count:,} {verdict}" for verdict, count in table["verdict"].value_counts().items())


def _grouping(view: View) -> Grouping:
    """Samples that are not comparable are in no group."""
    projection = choices.projection(view)
    names = variables.groupings(projection.variables)
    if not names:
        raise Refusal("Add a sample table with groups to compare these samples with each other.")
    files = reading_job(view).request_as(Read).file_names(view.store.context)
    view.subject = f"{files}: {_tally(projection.samples)}"
    name = view.label("new_by", names, names[0])
    groups = variables.groups(projection.variables, name)
    groups[(projection.samples["verdict"] == NOT_COMPARABLE).to_numpy()] = None
    known = Grouping.of(view.cohort, name).colours if name in view.cohort.groupings else {}
    return view.editable(Grouping(name, groups.remove_unused_categories(), known))


def _usable(view: View, fewest: int) -> Grouping:
    if len((grouping := _grouping(view)).groups.categories) < fewest:
        raise Refusal(f"This needs comparable samples in at least {counted(fewest, 'group')}.")
    return grouping


@section
def groups(view: View) -> list[Any]:
    left_out = int((choices.projection(view).samples["verdict"] == NOT_COMPARABLE).sum())
    present = len(_grouping(view).groups.categories)
    return [
        notice(f"The groups below leave out {counted(left_out, 'sample')} judged not comparable.")
        if left_out
        else None,
        group_portraits(view),
        side_by_side(difference(view), match(view)) if present > 1 else match(view) if present else None,
    ]


def _group_controls(view: View) -> list[Any]:
    names = variables.groupings(choices.projection(view).variables)
    return [label_select("Group new samples by", "new_by", names, _grouping(view).name), scale_select(view)]


@card("new_sample-batch-group_portraits", _group_controls)
def group_portraits(view: View) -> Figure:
    grouping, metagenes = _usable(view, 1), choices.projection(view).metagenes
    return portraits.group_portraits(
        metagenes, grouping, shares_scale(view), view.columns(5), "New samples’ group"
    )


@card("new_sample-batch-difference", lambda view: case_selects(view, _usable(view, 2)))
def difference(view: View) -> Figure:
    projection, grouping = choices.projection(view), _usable(view, 2)
    case, control = case_vs_rest(view, grouping)
    return portraits.difference(projection.metagenes, grouping, case, control, projection.variables)


@card("new_sample-batch-match")
def match(view: View) -> Figure:
    known = required_grouping(view)
    new = som.group_portraits(choices.projection(view).metagenes, _usable(view, 1).groups)
    return figures.group_match(
        new, som.group_portraits(trained_map(view).metagenes, known.groups), _grouping(view).name, known.name
    )
