"""What the parts of the Pathways tab share: the enrichment, and whether redundant sets are folded."""

from typing import Any

import pandas as pd

from exprism.analysis.differential import ENRICHMENT, Preranked
from exprism.analysis.differential.preranked import NO_DIRECTION
from exprism.analysis.errors import Refusal
from exprism.analysis.genes.phrases import in_words
from exprism.analysis.workspace.tasks import Job
from exprism.dashboard.components.collections import chosen_sets
from exprism.dashboard.components.controls import select
from exprism.dashboard.components.runs import follow_up_job
from exprism.dashboard.framework.view import View
from exprism.dashboard.pages.differential.choices import chosen_result, chosen_run

MOST_DOTS = 20
_REDUNDANT = {"folded": "Collapsed", "listed": "All listed"}


def enrichment_job(view: View) -> Job:
    if not chosen_result(view).directional:
        raise Refusal(NO_DIRECTION)
    return follow_up_job(view, ENRICHMENT, chosen_run(view), sets=chosen_sets(view))


def enrichment(view: View) -> Preranked:
    return view.result(enrichment_job(view), Preranked)


def folds(view: View) -> bool:
    return view.choice("redundant", _REDUNDANT) == "folded"


def folding_select(view: View) -> Any:
    return select("Redundant sets", "redundant", _REDUNDANT, view.choice("redundant", _REDUNDANT))


def shown_sets(view: View, table: pd.DataFrame, most: int | None = None) -> pd.DataFrame:
    """The best rows, each with its `name` in words, and `similar`: how many sets are folded into it."""
    source, similar = chosen_sets(view), table["folded_into"].value_counts()
    rows = (table[table["folded_into"] == ""] if folds(view) else table).iloc[:most]
    return rows.assign(
        name=[in_words(name, source) for name in rows["set"]],
        similar=rows["set"].map(similar),
        under=[name and in_words(name, source) for name in rows["folded_into"]],
    )


def folding_header(view: View) -> dict[str, str]:
    return {"similar": "Similar sets"} if folds(view) else {"under": "Similar to"}


def dot_names(view: View, rows: pd.DataFrame) -> list[str]:
    """Of `shown_sets`."""
    more = rows["similar"].fillna(0).astype(int) * folds(view)
    return [f"{name} (+{n})" if n else name for name, n in zip(rows["name"], more, strict=True)]
