"""Estimates across cohorts: one in full, or many links at once."""

import pandas as pd

from exprism.analysis.stats.meta_analysis import INTERVAL
from exprism.analysis.validation.links import DISCOVERY, POOLED, VALIDATION
from exprism.dashboard.figures import draw
from exprism.dashboard.figures.draw import Plot
from exprism.dashboard.figures.figure import DOTTED, INK, NEUTRAL, group_colour, log_axis, plot, shortened
from exprism.dashboard.figures.samples import LEGEND_ABOVE

HOW_TO_READ = "Bars are 95% CIs; the discovery cohort, in grey, is not part of the pooled estimate."


def _marker(role: str, cohort: str, cohorts: list[str]) -> dict[str, object]:
    if role == POOLED:
        return {"color": INK, "symbol": "diamond", "size": 10}
    return {"color": NEUTRAL if role == DISCOVERY else group_colour(cohorts.index(cohort))}


def _label(role: str, cohort: str) -> str:
    return shortened(cohort) + (" (discovery)" if role == DISCOVERY else "")


def _texts(table: pd.DataFrame) -> list[str]:
    return [f"{row.effect:.2f} ({row.lower:.2f} to {row.upper:.2f})" for row in table.itertuples()]


def _without_idle_pool(table: pd.DataFrame) -> pd.DataFrame:
    """Of one cohort, the pooled estimate is its own."""
    several = table["cohort"][table["role"] == VALIDATION].nunique() > 1
    return table[several | (table["role"] != POOLED)].dropna(subset=INTERVAL)


def _drawn(traces: list[draw.Trace], table: pd.DataFrame, axis: str, ratios: bool, **layout: object) -> Plot:
    x_axis = log_axis(axis, [1, *table["lower"], *table["upper"]]) if ratios else {"title": axis}
    drawn = plot(traces, xaxis=x_axis, **layout)  # type: ignore[arg-type]
    drawn.add_rule(x=int(ratios), line=DOTTED)
    return drawn


def one(table: pd.DataFrame, cohorts: list[str], axis: str, ratios: bool) -> tuple[Plot, int, float]:
    """A row for each of the table's, with its figures. Then its height and aspect."""
    table = _without_idle_pool(table)
    traces = [
        draw.intervals(
            table[INTERVAL][i : i + 1],
            [i],
            _marker(row.role, row.cohort, cohorts),
            hoverinfo="x",
        )
        for i, row in enumerate(table.itertuples())
    ]
    names = [
        f"{_label(row.role, row.cohort)}, n = {int(row.n):,}<br>{text}"
        for row, text in zip(table.itertuples(), _texts(table), strict=True)
    ]
    rows = draw.labelled_axis(names, range=[len(table) - 0.5, -0.5])
    return (
        _drawn(traces, table, axis, ratios, yaxis=rows, showlegend=False),
        70 + 44 * len(table),
        0.16 + 0.13 * len(table),
    )


def many(
    table: pd.DataFrame, order: pd.DataFrame, cohorts: list[str], axis: str, ratios: bool
) -> tuple[Plot, int]:
    """A row for each module of `order`, in which each cohort has a bar. Then its height."""
    table = _without_idle_pool(table[table["position"].isin(order["position"])])
    sources = sorted(
        table.groupby(["role", "cohort"], sort=False),
        key=lambda each: [DISCOVERY, VALIDATION, POOLED].index(each[0][0]),
    )
    traces = [
        draw.intervals(
            own[INTERVAL],
            pd.Index(order["position"]).get_indexer(own["position"]) + 0.7 * ((i + 0.5) / len(sources) - 0.5),
            _marker(role, cohort, cohorts),
            _texts(own),
            name=_label(role, cohort),
            customdata=own["position"].astype(str),
        )
        for i, ((role, cohort), own) in enumerate(sources)
    ]
    names = [f"{shortened(row.title, 38)}<br><i>{row.verdict}</i>" for row in order.itertuples()]
    rows = draw.labelled_axis(names, range=[len(order) - 0.5, -0.5])
    drawn = _drawn(
        traces, table, axis, ratios, click={"link": None}, yaxis=rows, legend=LEGEND_ABOVE, showlegend=True
    )
    return drawn, 110 + max(12 * len(sources), 34) * len(order)
