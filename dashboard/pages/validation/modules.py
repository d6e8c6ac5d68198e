"""The tabs on programmes and spots: whether they are preserved, and whether their links hold."""

from typing import Any

import pandas as pd

from exprism.analysis.errors import Inapplicable, Refusal
from exprism.analysis.method import score_name
from exprism.analysis.util.cache import remembered
from exprism.analysis.util.wording import counted
from exprism.analysis.validation import Validation, links, modules
from exprism.analysis.validation.links import Trait
from exprism.dashboard.components.card import card
from exprism.dashboard.components.controls import label_select, select, toolbar
from exprism.dashboard.components.table import data_table
from exprism.dashboard.components.text import bullets, notice, side_by_side
from exprism.dashboard.figures.figure import Figure
from exprism.dashboard.framework.sections import section
from exprism.dashboard.framework.view import View
from exprism.dashboard.pages.validation import choices
from exprism.dashboard.pages.validation.figures import forests
from exprism.dashboard.pages.validation.figures import preservation as figures

KINDS = {modules.PROGRAMME: "Programmes", modules.SPOT: "Spots"}
MOST_IN_FOREST = 16
_links = remembered(Validation.links)


def _kind(view: View) -> str:
    present = choices.validation(view).discovery.modules.about["kind"]
    return view.choice("kind", KINDS, next(iter(present), None))


def _kind_select(view: View) -> Any:
    return select("Show", "kind", KINDS, _kind(view), clears="link")


def _of_kind(view: View, table: pd.DataFrame) -> pd.DataFrame:
    own = table[table["kind"] == _kind(view)]
    return own.assign(title=list(map(score_name, own["id"], own["name"])))


@card("validate-preservation", lambda view: [_kind_select(view)])
def preservation(view: View) -> Figure:
    return choices.with_methods(
        view, figures.coherence(_of_kind(view, choices.validation(view).preservation), _kind(view))
    )


@remembered
def _testable(validation: Validation) -> dict[str, Trait]:
    """Those that some new cohort has come first."""
    traits = sorted(validation.traits, key=lambda trait: not validation.with_trait(trait).found)
    return {trait.name: trait for trait in traits}


def _trait(view: View) -> Trait:
    if not (traits := _testable(choices.validation(view))):
        raise Inapplicable(
            "This needs groups or survival in the sample tables. Add them on the Samples page."
        )
    return traits[view.label("trait", traits, next(iter(traits)))]


def _levels(view: View) -> list[str]:
    table, trait = _links(choices.validation(view), _trait(view)), _trait(view)
    tested = set(table["level"][table["role"] == links.POOLED])
    return [level for level in trait.groups or [""] if level in tested]


def _level(view: View) -> str:
    return view.label("level", levels := _levels(view), levels[0])


def _table(view: View) -> pd.DataFrame:
    table = _of_kind(view, _links(choices.validation(view), _trait(view)))
    if not ((table := table[table["level"] == _level(view)])["role"] == links.POOLED).any():
        raise Refusal(f"No {_kind(view)} can be tested in the new cohorts.")
    return table


def _pooled(view: View) -> pd.DataFrame:
    """With the discovery's effect. Its links come first, the clearest first."""
    table = _table(view)
    before = table[table["role"] == links.DISCOVERY].set_index("position")["effect"]
    pooled = table[table["role"] == links.POOLED]
    pooled = pooled.assign(
        discovery=pooled["position"].map(before), other=~pooled["verdict"].isin(links.CLAIMED)
    )
    return pooled.sort_values(["other", "p_value"])


def _wording(view: View) -> tuple[str, str, bool]:
    """What the links are with, their axis, and whether they are ratios."""
    trait = _trait(view)
    if not trait.groups:
        return trait.name.lower(), "Hazard ratio per SD", True
    others = trait.groups[0] if len(trait.groups) == 2 else "the other groups"
    return f"{trait.name}: {_level(view)} vs {others}", "Difference in SDs", False


@card("validate-links")
def all_links(view: View) -> Figure:
    table, pooled, (subject, axis, ratios) = _table(view), _pooled(view), _wording(view)
    if len(shown := pooled[~pooled["other"]]):
        counts = shown["verdict"].value_counts()
        n = ", ".join(
            f"{verdict.lower()}: {counts[verdict]}" for verdict in links.CLAIMED if verdict in counts
        )
        caption = f"Each row is a {_kind(view)} that had this association in the discovery."
    else:
        shown, n = pooled, counted(len(pooled), _kind(view))
        caption = f"No {_kind(view)} is known to have this association in the discovery."
    caption += f" These are the {MOST_IN_FOREST} with the smallest pooled p." * (len(shown) > MOST_IN_FOREST)
    caption += f" {forests.HOW_TO_READ} Click a point for its figures."
    cohorts = list(choices.validation(view).usable.found)
    drawn, height = forests.many(table, shown[:MOST_IN_FOREST], cohorts, axis, ratios)
    size = height, height / 890, 183
    figure = Figure(
        f"Associations with {subject}", n, caption, table[links.EXPORTED], drawn, *size, methods=links.METHODS
    )
    return choices.with_methods(view, figure)


@card("validate-one_link")
def one_link(view: View) -> Figure:
    table, pooled, (subject, axis, ratios) = _table(view), _pooled(view), _wording(view)
    rows = pooled.set_axis(pooled["position"].astype(str))
    row = rows.loc[view.choice("link", rows.index)]
    own = table[table["position"] == row["position"]]
    caption = (
        f"Association with {subject}: p = {row['p_value']:.2g} and FDR = {row['fdr']:.2g} in the new "
        "patients."
    )
    if pd.notna(row["i_squared"]):
        caption += f" Heterogeneity between cohorts: I² = {row['i_squared']:.0%}."
    caption += "" if ratios else " n counts the group’s patients."
    drawn = forests.one(own, list(choices.validation(view).usable.found), axis, ratios)
    figure = Figure(
        row["title"],
        row["verdict"].lower(),
        f"{caption} {forests.HOW_TO_READ}",
        own[links.EXPORTED],
        *drawn,
        methods=links.METHODS,
    )
    return choices.with_methods(view, figure)


def _rows(view: View, figure: Figure) -> Any:
    pooled = _pooled(view)
    headers = {"title": _kind(view).capitalize(), "verdict": "Verdict", "discovery": "Discovery"}
    headers |= {"effect": "New", "lower": "From", "upper": "To", "fdr": "FDR"}
    return data_table(pooled, headers, [{"link": each} for each in pooled["position"]], wide=("title",))


@card("validate-link_table", body=_rows)
def link_table(view: View) -> Figure:
    caption = (
        f"{_wording(view)[1]}, in the discovery and in the new cohorts together. Click a name for its "
        "forest plot."
    )
    n = counted(len(_pooled(view)), _kind(view))
    return choices.with_methods(
        view, Figure("All associations", n, caption, _table(view)[links.EXPORTED], methods=links.METHODS)
    )


@section
def links_tab(view: View) -> list[Any]:
    validation, trait = choices.validation(view), _trait(view)
    selects = [
        _kind_select(view),
        label_select("Association with", "trait", _testable(validation), trait.name, clears="level link"),
    ]
    try:
        table = _table(view)
    except Refusal as refusal:
        return [toolbar(*selects), notice(str(refusal), "doubt")]
    if len(levels := _levels(view)) > 1:
        selects.append(label_select("Group", "level", levels, _level(view), clears="link"))
    doubts = table[table["doubts"] != ""].drop_duplicates("cohort")
    remarks = [*validation.with_trait(trait).reasons, *validation.stand_ins(trait)]
    remarks += [f"{row.cohort}: {row.doubts}" for row in doubts.itertuples()]
    if not validation.discovery.cohort:
        remarks.append(
            "A reference keeps no sample table, so its own associations are not known: these are the new "
            "cohorts’."
        )
    return [
        toolbar(*selects),
        notice(bullets(remarks)) if remarks else None,
        side_by_side(all_links(view), one_link(view), wider_first=True),
        link_table(view),
    ]
