"""Every gene of a contrast: the volcano plot, the MA plot and the histogram of p-values."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from exprism.analysis.core import Array
from exprism.analysis.core.variables import CIRCULAR
from exprism.analysis.differential import DifferentialResult
from exprism.analysis.differential.cutoffs import Cutoffs
from exprism.analysis.genes.identifiers import labels
from exprism.analysis.preprocess.expression import log_label
from exprism.dashboard.figures import draw
from exprism.dashboard.figures.crowds import genes_to_draw
from exprism.dashboard.figures.figure import (
    DOTTED,
    INK,
    NEUTRAL,
    PALETTE,
    Figure,
    plain,
    plain_all,
    plot,
)
from exprism.dashboard.figures.labels import name_points
from exprism.dashboard.figures.samples import LEGEND_ABOVE

UP, DOWN = PALETTE[5], PALETTE[0]
_SMALLEST_P = 1e-300
_BINS, _MOST_LABELS = 20, 20


def compared(result: DifferentialResult) -> str:
    unit = "patients" if result.adjustment.replicated else "samples"
    sizes = f"{result.n_case:,} vs {result.n_control:,}" if result.n_case else f"{result.n_compared:,}"
    return f"{sizes} {unit}"


def volcano(result: DifferentialResult, cutoffs: Cutoffs, own: Sequence[str] = ()) -> Figure:
    """`own` are the genes to label, in place of the leading ones."""
    if result.settings.circular:
        return ma_plot(result, cutoffs, own)
    genes = result.genes.dropna(subset="p_value")
    x, y = genes["log2_fold_change"].to_numpy(), -np.log10(genes["p_value"].to_numpy(float).clip(_SMALLEST_P))
    x_axis = {"title": plain(result.question.measure), "zeroline": True}
    figure = _scatter(result, genes, x, y, cutoffs, own, x_axis, {"title": "−log10 p", "rangemode": "tozero"})
    if (passing := (genes["fdr"] < cutoffs.fdr).to_numpy()).any():
        figure.add_rule(DOTTED, y=float(y[passing].min()))
    for limit in _fold_limits(result, cutoffs):
        figure.add_rule(DOTTED, x=limit)
    caption = (
        f"{result.test_title}: {np.count_nonzero(cutoffs.calls(genes)):,} of {len(genes):,} genes pass "
        f"{cutoffs}."
    )
    if result.shuffled_hits >= 0:
        caption += f" With permuted labels, {result.shuffled_hits:,} pass {Cutoffs()}."
    caption = f"{caption} {result.accounting} {result.model}".strip()
    return Figure(f"Volcano plot: {result.title}", compared(result), caption, result.genes, figure, 420, 0.9)


def ma_plot(result: DifferentialResult, cutoffs: Cutoffs, own: Sequence[str] = ()) -> Figure:
    genes = result.genes.dropna(subset="log2_fold_change")
    x, y, counts = genes["mean"].to_numpy(), genes["log2_fold_change"].to_numpy(), result.test == "deseq2"
    x_axis = {"title": "log2(mean normalised count + 1)" if counts else f"Mean {log_label(result.units)}"}
    y_axis = {"title": plain(result.question.measure), "zeroline": True}
    figure = _scatter(result, genes, np.log2(x + 1) if counts else x, y, cutoffs, own, x_axis, y_axis)
    for limit in _fold_limits(result, cutoffs):
        figure.add_rule(DOTTED, y=limit)
    coloured = CIRCULAR if result.settings.circular else f"The coloured ones pass {cutoffs}."
    caption = f"Each point is a gene. {coloured} {result.accounting} {result.model}".strip()
    return Figure(f"MA plot: {result.title}", compared(result), caption, result.genes, figure, 420, 0.9)


def _fold_limits(result: DifferentialResult, cutoffs: Cutoffs) -> list[float]:
    return [side * np.log2(cutoffs.fold) for side in (1, -1)[: 1 + result.directional] if cutoffs.fold > 1]


def _scatter(
    result: DifferentialResult,
    genes: pd.DataFrame,
    x: Array,
    y: Array,
    cutoffs: Cutoffs,
    own: Sequence[str],
    x_axis: dict[str, Any],
    y_axis: dict[str, Any],
) -> draw.Plot:
    """`genes` are the best first."""
    calls, names, ids = cutoffs.calls(genes), np.array(plain_all(labels(genes))), genes["gene"].to_numpy()
    chosen = genes["gene"].isin(own).to_numpy()
    drawn = genes_to_draw(x, y, calls) | chosen
    sides = [(1, "up", UP), (-1, "down", DOWN)] if result.directional else [(1, "changed", UP)]
    kinds = [(drawn & (calls == 0), "other genes", {"color": NEUTRAL, "size": 4})]
    if not result.settings.circular:
        kinds += [
            (drawn & (calls == side), f"{name} ({(calls == side).sum():,})", {"color": colour, "size": 5})
            for side, name, colour in sides[::-1]
        ]
    traces = draw.points_by_kind(x, y, kinds, names, ids)
    traces[0]["showlegend"] = False
    if chosen.any():
        ring = {"color": INK, "symbol": "circle-open", "size": 8}
        traces.append(
            draw.points(x[chosen], y[chosen], ring, names[chosen], customdata=ids[chosen], showlegend=False)
        )
    leading = np.arange(len(genes)) if result.settings.circular else np.flatnonzero(calls)
    figure = plot(traces, {"gene": None}, xaxis=x_axis, yaxis=y_axis, legend=LEGEND_ABOVE)
    if own:
        name_points(figure, x[chosen], y[chosen], names[chosen][:_MOST_LABELS], _MOST_LABELS, "far")
    else:
        name_points(figure, x[leading], y[leading], names[leading])
    if chosen.sum() > _MOST_LABELS:
        figure.remark = (
            f"Of the {chosen.sum():,} ringed genes, the {_MOST_LABELS} with the smallest p are named."
        )
    return figure


def p_values(result: DifferentialResult) -> Figure:
    counts, edges = np.histogram(result.genes["p_value"].dropna(), _BINS, (0, 1))
    bars = draw.bar(x=edges[:-1] + 0.5 / _BINS, y=counts, width=0.95 / _BINS, marker={"color": PALETTE[0]})
    figure = plot([bars], xaxis={"title": "p"}, yaxis={"title": "Genes"})
    figure.add_rule(DOTTED, y=float(counts.mean()))
    caption = (
        "With no differential expression, the bars would be level with the dotted line; changed genes pile "
        "up on the left. Bars that rise to the right suggest unmodelled variation."
    )
    table = pd.DataFrame({"from": edges[:-1], "to": edges[1:], "genes": counts})
    return Figure("P-values", f"{counts.sum():,} genes", caption, table, figure, 420, 0.7)
