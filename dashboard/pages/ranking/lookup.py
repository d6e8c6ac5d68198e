"""The ranking’s card on a gene’s page, and its signatures on the Survival page."""

from typing import Any

from dash import html

from exprism.analysis.errors import Refusal
from exprism.analysis.ranking import METHOD_TITLES, RANKING
from exprism.analysis.survival.judging import Judged
from exprism.analysis.util.cache import remembered
from exprism.dashboard.components.controls import link
from exprism.dashboard.components.outcome import Subject, SubjectKind
from exprism.dashboard.components.runs import kept_runs, run_result
from exprism.dashboard.components.text import small_table
from exprism.dashboard.figures.figure import Figure
from exprism.dashboard.framework.view import View
from exprism.dashboard.pages.lookup import parts


def lead(method: str) -> dict[str, Any]:
    return {"page": "ranking", "tab": "rank", "of": method}


def _rank_rows(view: View, figure: Figure) -> html.Div:
    run = parts.step(view, RANKING).shown
    rows = [
        [
            link(
                METHOD_TITLES[row.method],
                view.link(**lead(row.method), rank=run and run.key, **kept_runs(view)),
            ),
            f"{row.rank:,} of {row.among:,}",
        ]
        for row in figure.table.itertuples()
    ]
    return small_table(["Ranking", "Rank"], rows)


@parts.method_card("lookup-gene-ranks", RANKING, "Its ranks", body=_rank_rows)
def gene(view: View) -> Figure:
    rank = parts.result(view, RANKING)
    if (table := parts.about_gene(view, RANKING)).empty:
        raise Refusal(f"{parts.gene_name(view)} was not ranked.")
    change = table["log2_fold_change"].iloc[0]
    caption = (
        f"Its log2 fold change in the training patients is {change:+.2f}. Beyond the first few hundred "
        "genes, a forest’s ranks are noise."
    )
    return Figure("Its ranks", f"{rank.settings.case} vs {rank.settings.control}", caption, table)


_curves = remembered(Judged.curves)


def _ranked(view: View) -> Subject:
    ranking = run_result(view, RANKING)
    judged = ranking.judged
    if judged is None:
        raise Refusal("That ranking was not tested against survival.")
    rows = {f"{row.method}-{row.size}": row for row in judged.signatures.itertuples()}
    row = rows[view.choice("top", rows)]
    remark = f"Each patient’s risk group comes from a model fitted to other patients. Genes: {row.genes}."
    comparison = _curves(judged, row.method, row.size)
    methods = f"{ranking.methods_paragraph()} {comparison.methods_paragraph()}"
    return Subject(f"{METHOD_TITLES[row.method]}, top {row.size}", comparison, remark, methods=methods)


def _way_back(view: View) -> Any:
    return link(
        "Back to the ranking", view.link("ranking", rank=view.get("rank"), tab="signatures"), "button"
    )


BY_RANKING = SubjectKind("From a ranking", lambda view: [], _ranked, way_back=_way_back)
