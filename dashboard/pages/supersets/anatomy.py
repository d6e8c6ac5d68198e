"""The One superset tab."""

from typing import Any

from exprism.analysis.core.contrast import Contrast
from exprism.analysis.genes.phrases import set_title
from exprism.analysis.supersets import Impact, SupersetResult, superset_name
from exprism.analysis.supersets.contrast import USUAL_SHIFT, between_halves
from exprism.analysis.supersets.impact import HIGH_IMPACT_SDS
from exprism.analysis.util.cache import remembered
from exprism.analysis.util.wording import counted
from exprism.dashboard.components.card import card
from exprism.dashboard.components.controls import go_button, select, toolbar
from exprism.dashboard.components.gene_sets import set_pages
from exprism.dashboard.components.outcome import known_endpoints
from exprism.dashboard.components.table import data_table
from exprism.dashboard.components.text import side_by_side
from exprism.dashboard.figures.figure import Figure
from exprism.dashboard.framework.sections import later, section
from exprism.dashboard.framework.view import View, opaque
from exprism.dashboard.pages.supersets import choices
from exprism.dashboard.pages.supersets.figures import anatomy as superset_anatomy
from exprism.dashboard.pages.supersets.figures import groups as superset_groups

CONTRASTS = {"groups": "Two groups of samples", "halves": "Its own high and low halves"}
_impact_of = remembered(Impact, most=3)


def _contrast(view: View) -> str:
    return view.choice("of", CONTRASTS) if view.grouping() else "halves"


def _named(view: View) -> int | None:
    model = choices.living_model(view)
    number = view.position("node", len(model.scores) + 1)
    return number - 1 if number and not model.dead[number - 1] else None


@remembered
def _halves(model: SupersetResult, superset: int) -> Contrast:
    return between_halves(model.scores[superset])


def _impact(view: View) -> Impact:
    model = choices.living_model(view)
    between = choices.sides(view) if _contrast(view) == "groups" else _halves(model, _superset(view))
    return _impact_of(model, *choices.layers(view), between)


def _superset(view: View) -> int:
    """The one in the address; otherwise the one that differs most between the groups, or the first."""
    if (named := _named(view)) is not None:
        return named
    if _contrast(view) == "groups":
        return int(_impact(view).strongest[0])
    return int(choices.model(view).alive[0])


def _opened(view: View) -> tuple[Impact, int]:
    return _impact(view), _superset(view)


@section
def tab(view: View) -> list[Any]:
    choices.living_model(view)
    compare = [select("Between", "of", CONTRASTS, _contrast(view))] if view.grouping() else []
    compare += choices.side_selects(view) if _contrast(view) == "groups" else []
    return [toolbar(*compare), opened(view)]


@section
def opened(view: View) -> list[Any]:
    impact, superset = _opened(view)
    model = impact.model
    if _contrast(view) == "groups":
        names = {str(i + 1): f"{impact.effects[i]:+.2f} SD, {model.title(i)}" for i in impact.strongest}
    else:
        names = {str(i + 1): model.title(i) for i in model.alive}
    to_survival = go_button(
        "Survival by this superset", page="survival", tab="score", score=opaque(superset_name(superset))
    )
    return [
        toolbar(
            select("Superset", "node", names, str(superset + 1)),
            to_survival if known_endpoints(view) else None,
        ),
        tree(view),
        later(heatmap),
        later(sets),
        # Sparse supersets take their sets from different clusters, so seldom share one.
        side_by_side(later(similar if model.sparse else overlap), later(cross_check)),
    ]


@card("supersets-anatomy-tree")
def tree(view: View) -> Figure:
    return superset_anatomy.tree(*_opened(view))


@card("supersets-anatomy-heatmap")
def heatmap(view: View) -> Figure:
    return superset_anatomy.heatmap(*_opened(view))


def _set_rows(view: View, figure: Figure) -> Any:
    headers = {"set": "Gene set", "genes": "Genes", "gs_score": "gsScore", "weight": "Weight", "effect": "SD"}
    headers |= {"fdr": "FDR"} if "fdr" in figure.table else {}
    leads_to = set_pages(figure.table["set"], choices.living_model(view).settings.sets)
    return data_table(
        figure.table.assign(set=figure.table["set"].map(set_title)), headers, leads_to, wide=("set",)
    )


@card("supersets-anatomy-sets", body=_set_rows)
def sets(view: View) -> Figure:
    impact, superset = _opened(view)
    table = (
        superset_anatomy.high_impact_sets(impact, superset).drop(columns="high_impact").join(impact.set_tests)
    )
    caption = (
        "Sets whose gsScore (difference in mean score times weight) is an outlier by over "
        f"{HIGH_IMPACT_SDS} standard deviations; SD is the set’s own difference. "
    )
    if impact.between.circular:
        caption += "Circular: these groups were derived from the expression data, so there is no p-value."
    else:
        caption += f"The FDR, over all sets, is from a Mann-Whitney test for a shift beyond {USUAL_SHIFT} SD."
    return Figure("High-impact gene sets", counted(len(table), "set"), caption, table)


@card("supersets-anatomy-overlap")
def overlap(view: View) -> Figure:
    return superset_groups.overlap(*_opened(view))


def _similar_rows(view: View, figure: Figure) -> Any:
    leads_to = [choices.opening(number, _contrast(view)) for number in figure.table["superset"]]
    return data_table(figure.table, {"title": "Superset", "r": "r"}, leads_to, wide=("title",))


@card("supersets-anatomy-similar", body=_similar_rows)
def similar(view: View) -> Figure:
    return superset_groups.similar(choices.living_model(view), _superset(view))


@card("supersets-anatomy-cross_check")
def cross_check(view: View) -> Figure:
    return superset_groups.cross_check(*_opened(view))
