"""The one table of all programmes, and its head on the Summary page."""

from typing import Any

import numpy as np
import pandas as pd
from dash import html

from exprism.analysis.core.verdict import LEVEL, Verdict
from exprism.analysis.programmes import PROGRAMMES, traits
from exprism.analysis.util.wording import counted
from exprism.dashboard.components.card import card
from exprism.dashboard.components.controls import download_button, link, select
from exprism.dashboard.components.runs import required_run
from exprism.dashboard.components.text import badge, small_table
from exprism.dashboard.figures.figure import Figure
from exprism.dashboard.framework.view import View
from exprism.dashboard.pages.programmes import choices

SORTS = {
    "size": "Main ones first",
    "stability": "Stability",
    "groups": "Group difference",
    "survival": "Survival",
}
MOST_GROUPS, ON_SUMMARY = 2, 8
_SEPARATOR = "; "


def group_text(row: Any) -> str:
    test = "circular" if row.verdict == Verdict.CIRCULAR else f"FDR {row.fdr:.1g}"
    doubt = ", confounded" if row.verdict == Verdict.CONFOUNDED else ""
    return f"{row.variable} {row.level} ({row.effect:+.1f} SD, {test}{doubt})"


def _everything(view: View, groups: pd.DataFrame) -> pd.DataFrame:
    """A row per programme, given the tests of the groups that it may be high in."""
    found, high, hazards = choices.programmes(view), traits.high_in(groups), choices.any_survival(view)
    table = found.programmes.assign(top_genes=found.top_genes(6), follows=choices.follows(view))
    texts = pd.Series(
        [group_text(row) for row in high.itertuples()], high["position"].to_numpy(), dtype=object
    )
    names = {"effect": "hazard_ratio", "lower": "lower", "upper": "upper", "fdr": "hazard_fdr"}
    table = table.assign(
        high_in=texts.groupby(level=0)
        .agg(tuple)
        .reindex(table.index)
        .map(lambda own: own if own == own else ()),
        largest_difference=high.groupby("position")["effect"].max(),
    ).join(hazards.set_index("position")[list(names)].rename(columns=names))
    kept = ["programme", "name", "kind", "evidence", "follows", "top_genes", "stability", "coherence"]
    return table[[*kept, "variance", "high_in", "largest_difference", *names.values()]]


def _sorted(view: View) -> pd.DataFrame:
    table = _everything(view, choices.with_traits(view))
    keys = {
        "size": table.index.to_series(),
        "stability": -table["stability"],
        "groups": -table["largest_difference"],
        "survival": table["hazard_fdr"] - 1e-9 * np.abs(np.log(table["hazard_ratio"].astype(float))),
    }
    return table.loc[keys[view.choice("sort", SORTS)].sort_values(kind="stable").index]


def follows_badge(follows: str) -> html.Span | None:
    return badge(f"Tracks {follows}", "doubt") if follows else None


def _name(view: View, row: Any) -> list[Any]:
    kept = {name: view.get(name) for name in ("programmes", "source", "sets", "by", "endpoint", "horizon")}
    address = view.link("programmes", **kept, **choices.opening(row.programme))
    return [link(row.name, address), " ", follows_badge(row.follows)]


def _hazard(row: Any) -> list[Any]:
    if np.isnan(row.hazard_ratio):
        return []
    ratio = f"{row.hazard_ratio:.2f} ({row.lower:.2f}–{row.upper:.2f})"
    return [html.Strong(ratio) if row.hazard_fdr <= LEVEL else ratio, html.Small(f"FDR {row.hazard_fdr:.2g}")]


def _rows(view: View, figure: Figure) -> html.Div:
    table, known = _sorted(view), choices.programmes(view).known
    outcome = bool(table["hazard_ratio"].notna().any())
    rows = [
        [
            [*_name(view, row), html.Small(row.top_genes if row.kind else f"Unnamed: {row.top_genes}")],
            f"{row.coherence if known else row.stability:.2f}",
            [html.Div(text) for text in row.high_in[:MOST_GROUPS]]
            + [html.Small(f"and {len(row.high_in) - MOST_GROUPS} more")] * (len(row.high_in) > MOST_GROUPS),
            *[_hazard(row)] * outcome,
        ]
        for row in table.itertuples()
    ]
    header = ["Programme, with its top genes", "Coherence" if known else "Stability", "High in"]
    return small_table(header + ["Hazard ratio per SD"] * outcome, rows)


def _controls(view: View) -> list[Any]:
    gmt = download_button("Genes (GMT)", "programmes", "programmes.gmt")
    return [select("Sort by", "sort", SORTS, view.choice("sort", SORTS)), gmt]


def _figure(view: View, title: str, table: pd.DataFrame, caption: str) -> Figure:
    n = counted(len(choices.programmes(view).programmes), "programme")
    exported = table.assign(high_in=table["high_in"].map(_SEPARATOR.join))
    return Figure(title, n, caption, exported, methods=traits.METHODS)


@card("programmes-table", _controls, _rows)
def everything(view: View) -> Figure:
    hazards = choices.any_survival(view)
    caption = (
        "Known gene sets, scored in each sample. Coherence is the mean correlation between a set’s genes: "
        "near 0, its score says little."
        if choices.programmes(view).known
        else "Named programmes come first, ordered by the variance that each adds. Stability is 1 if "
        "every resample of the patients gives the same genes."
    )
    caption += f" A group is compared with all others, in standard deviations (SD), at {LEVEL:.0%} FDR."
    if len(hazards):
        caption += f" Hazard ratios are for {hazards['variable'].iloc[0].lower()}, and are bold at that FDR."
    return _figure(view, "Programmes", _sorted(view), f"{caption} Click a name for its evidence.")


def _with_grouping(view: View) -> pd.DataFrame:
    grouping = view.grouping()
    return choices.with_variable(view, grouping.name) if grouping else traits.stacked([])


def _main_rows(view: View, figure: Figure) -> list[Any]:
    grouping, high = view.grouping(), traits.high_in(_with_grouping(view))
    rows = [
        [
            [
                *_name(view, row),
                html.Small(", ".join(row.top_genes.split(", ")[:3]) if row.kind else "Unnamed"),
            ],
            *[", ".join(high["level"][high["position"] == row.Index][:3])] * bool(grouping),
        ]
        for row in figure.table.itertuples()
    ]
    whole = view.link("programmes", programmes=required_run(view, PROGRAMMES).key)
    header = ["Programme", *([f"High in {grouping.name}"] if grouping else [])]
    return [html.Div(small_table(header, rows), className="compact"), link("All programmes", whole)]


@card("programmes-main", body=_main_rows)
def main(view: View) -> Figure:
    known = choices.programmes(view).known
    caption = (
        "The known gene sets that are most co-expressed here."
        if known
        else "Named programmes come first, ordered by the variance that each adds."
    )
    return _figure(view, "Main programmes", _everything(view, _with_grouping(view)).head(ON_SUMMARY), caption)
