"""The programmes' cards on the pages of a gene and a sample."""

from typing import Any

from exprism.analysis.errors import Refusal
from exprism.analysis.programmes import PROGRAMMES
from exprism.analysis.util.wording import counted
from exprism.dashboard.components.controls import link
from exprism.dashboard.components.text import small_table
from exprism.dashboard.figures.figure import Figure
from exprism.dashboard.framework.view import View
from exprism.dashboard.pages.lookup import parts
from exprism.dashboard.pages.programmes.choices import opening

MOST_SHOWN = 8


def _link(view: View, row: Any) -> Any:
    return link(
        row.name, view.link("programmes", programmes=view.get("programmes"), **opening(row.programme))
    )


def _gene_rows(view: View, figure: Figure) -> Any:
    rows = [[_link(view, row), row.rank, f"{row.r:.2f}"] for row in figure.table.itertuples()]
    return small_table(["Programme", "Rank", "r"], rows)


@parts.method_card("lookup-gene-programmes", PROGRAMMES, "Its programmes", _gene_rows)
def gene(view: View) -> Figure:
    if (table := parts.about_gene(view, PROGRAMMES)).empty:
        raise Refusal(f"{parts.gene_name(view)} is among the top genes of no programme.")
    caption = "Its rank among each programme’s genes, and its correlation with the score."
    return Figure("Its programmes", counted(len(table), "programme"), caption, table.sort_values("rank"))


def _sample_rows(view: View, figure: Figure) -> Any:
    top = figure.table.head(MOST_SHOWN).itertuples()
    rows = [[_link(view, row), f"{row.score:+.1f}", f"{row.percentile:.0f}"] for row in top]
    return small_table(["Programme", "z", "Percentile"], rows)


@parts.method_card("lookup-sample-programmes", PROGRAMMES, "Its programmes", _sample_rows)
def sample(view: View) -> Figure:
    if (table := parts.about_sample(view, PROGRAMMES)).empty:
        raise Refusal("No programme was found in this cohort.")
    caption = "Its most extreme scores, each with its percentile of the cohort. The export has them all."
    return Figure("Its programmes", counted(len(table), "programme"), caption, table)
