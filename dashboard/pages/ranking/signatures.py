"""The Against survival tab."""

from typing import Any

import pandas as pd
from dash import html

from exprism.analysis.errors import Refusal
from exprism.analysis.ranking import METHOD_TITLES
from exprism.analysis.survival import Judged
from exprism.dashboard.components.card import card, graph
from exprism.dashboard.components.controls import go_button, toolbar
from exprism.dashboard.components.text import hint, small_table
from exprism.dashboard.figures.figure import Figure
from exprism.dashboard.framework.sections import section
from exprism.dashboard.framework.view import View
from exprism.dashboard.pages.ranking import figures
from exprism.dashboard.pages.ranking.lists import ranked


def _judged(view: View) -> Judged:
    result = ranked(view)
    if result.judged is None:
        raise Refusal(result.design)
    return result.judged


@section
def tab(view: View) -> list[Any]:
    accounting, shown = _judged(view).patients.accounting, bool(view.get("published"))
    label = f"{'Hide' if shown else 'Show'} the procedure of Wenric and Shemirani (2018)"
    return [
        hint(f"{ranked(view).design} {accounting} {_judged(view).patients.stratification}"),
        honest(view),
        toolbar(go_button(label, published="" if shown else "1")),
        published(view) if shown else None,
    ]


def _with_best(view: View, figure: Figure) -> list[Any]:
    def to_curves(row: pd.Series) -> html.Button:
        label, top = f"{METHOD_TITLES[row['method']]}, top {row['size']}", f"{row['method']}-{row['size']}"
        return go_button(label, "cell-link", page="survival", tab="ranked", top=top)

    rows = []
    for _, sizes in figure.table.groupby("method", sort=False):
        whole, best = sizes.iloc[-1], sizes.loc[sizes["z"].idxmax()]
        # No percentile for the best size: picking it would flatter that figure, and nothing corrects it.
        fixed = [to_curves(whole), f"{whole['p_value']:.2g}", f"{whole['percentile']:.1f}%"]
        rows.append([*fixed, to_curves(best), f"{best['best_size_p']:.2g}"])
    header = [
        "Whole signature",
        "p",
        "Percentile among random signatures",
        "Best size",
        "p, corrected for size selection",
    ]
    caution = (
        f"For the best signature of all four rankings and every size, p is {_judged(view).overall_p:.2g}."
    )
    if _judged(view).within_groups:
        caution += (
            " The rankings used these patients’ groups, so this tests whether the genes add to the groups."
        )
    return [graph(figure), small_table(header, rows), hint(caution)]


@card("ranking-signatures-honest", body=_with_best)
def honest(view: View) -> Figure:
    return figures.signatures(_judged(view))


def _with_wins(view: View, figure: Figure) -> list[Any]:
    test = ranked(view).test
    wins = _judged(view).wins(test)
    rows = [[METHOD_TITLES[row.method], row.wins] for row in wins.itertuples()]
    caution = hint("The signatures are nested, so even two random rankings often differ by 15 wins to 5.")
    return [
        graph(figure),
        html.Div([small_table(["Ranking", f"Sizes at which it beats {METHOD_TITLES[test]}"], rows), caution]),
    ]


@card("ranking-signatures-published", body=_with_wins)
def published(view: View) -> Figure:
    return figures.published(_judged(view))
