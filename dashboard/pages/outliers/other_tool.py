"""The Another tool tab: OUTRIDER's or any other caller's table, beside the calls of the sample in view."""

from typing import Any

from exprism.analysis.errors import Refusal
from exprism.analysis.outliers.candidates import OTHER_CALLS, OtherCalls, beside
from exprism.analysis.readers import read_calls
from exprism.analysis.util.wording import listed
from exprism.dashboard.components.card import card
from exprism.dashboard.components.controls import drop_zone, toolbar
from exprism.dashboard.components.table import data_table
from exprism.dashboard.components.text import hint, notice
from exprism.dashboard.figures.figure import Figure
from exprism.dashboard.framework.actions import Action, Fields, Outcome
from exprism.dashboard.framework.sections import section
from exprism.dashboard.framework.view import View
from exprism.dashboard.pages.outliers import by_sample, choices
from exprism.dashboard.pages.outliers.figures import samples as figures


@Action
def take(view: View, fields: Fields) -> Outcome:
    try:
        calls = read_calls(view.store.uploads.source(fields["file"][0]))
    finally:
        view.store.remove_unused(set(fields["file"]))
    return choices.keep_named(view, "other", OTHER_CALLS, calls=tuple(calls))


@Action
def forget(view: View, fields: Fields) -> Outcome:
    return choices.delete_named(view, "other", OTHER_CALLS, "The table is deleted.")


def _other_calls(view: View) -> OtherCalls:
    if not (job := choices.named_job(view, "other", OTHER_CALLS)):
        raise Refusal("Upload the other tool’s calls.")
    return view.result(job, OtherCalls)


@section
def tab(view: View) -> list[Any]:
    if (shown := choices.subject(view)).withheld:
        return [by_sample.verdict(shown)]
    if not choices.named_job(view, "other", OTHER_CALLS):
        advice = (
            "The results table of OUTRIDER or DROP, or any table of calls with a sample and a gene column."
        )
        return [take.form(drop_zone("file", "Drop the other tool’s calls", advice, at_once=True), "stacked")]
    other, sample = _other_calls(view), shown.about["sample"]
    unnamed = (
        f"The table does not name {sample}: the other tool called nothing in it, or did not see it under "
        f"that name. It names {listed(other.calls['sample'].unique())}."
    )
    return [
        notice(unnamed, "doubt") if other.of(sample).empty else None,
        both_tools(view),
        toolbar(forget.button("Delete the table", "danger")),
    ]


def _rows(view: View, figure: Figure) -> Any:
    if (table := figure.table).empty:
        return hint("Neither tool calls a gene in this sample.")
    leads_to: list[dict[str, object]] = [
        {"tab": "gene", "row": int(at)} if at >= 0 else {} for at in table.index
    ]
    headers = {"symbol": "Gene", "called_by": "Called by", "count": "Observed", "expected": "Expected"}
    headers |= {"fdr": "FDR"} if table["fdr"].notna().any() else {}
    shown = table.assign(symbol=table["symbol"].where(table["symbol"] != "", table["name"]))
    return data_table(shown, headers | {"reason": "Exprism’s reason"}, leads_to, wide=("reason",))


@card("outliers-other_tool-both_tools", body=_rows)
def both_tools(view: View) -> Figure:
    shown = choices.subject(view)
    table = beside(shown.result, shown.scored, shown.column, shown.counts, _other_calls(view))
    return figures.both_tools(shown.about["sample"], table)
