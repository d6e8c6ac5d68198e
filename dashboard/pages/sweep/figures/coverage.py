"""Which gene sets a sweep captures, and with which algorithm and size."""

import numpy as np
import pandas as pd

from exprism.analysis.core.verdict import LEVEL
from exprism.analysis.errors import Refusal
from exprism.analysis.genes.sets import readable
from exprism.analysis.sweep import ALGORITHMS, Coverage, Spec, SweepResult
from exprism.analysis.util.wording import counted
from exprism.dashboard.figures import draw
from exprism.dashboard.figures.figure import NEUTRAL, PALETTE, Figure, plain, plot, shortened
from exprism.dashboard.figures.samples import LEGEND_ABOVE
from exprism.dashboard.pages.sweep.figures.models import TO_FEATURES
from exprism.dashboard.pages.sweep.figures.sizes import COLOURS, dashed, size_labels, size_plot, with_models

_SCOPES = {
    "model": (
        "One model",
        "The share of sets that are the highest or lowest of some feature, averaged over seeds.",
    ),
    "ensemble": (
        "All seeds of a size",
        "The same for the seeds pooled. It rises most where seeds differ most.",
    ),
    "all": (
        "All sizes up to k",
        "The same for every model up to that size, corrected for all the features of the sweep.",
    ),
}


def curves(coverage: Coverage, scope: str) -> Figure:
    table, (title, caption) = coverage.curves[coverage.curves["scope"] == scope], _SCOPES[scope]
    axis = {"title": "Sets captured", "tickformat": "~%", "hoverformat": ".1%", "rangemode": "tozero"}
    click = None if scope == "all" else TO_FEATURES
    figure = size_plot(with_models(table), "coverage", axis, click)
    return Figure(
        title, counted(len(coverage.sets), "set"), f"{caption} Dotted: permuted data.", table, figure
    )


def _captured(coverage: Coverage) -> pd.DataFrame:
    if coverage.captured.empty:
        raise Refusal("No feature captures a set of this collection.")
    return coverage.captured


def best_sizes(coverage: Coverage, sizes: list[int]) -> Figure:
    captured = _captured(coverage)
    counts = pd.crosstab(captured["k"], captured["algorithm"]).reindex(
        sizes, columns=ALGORITHMS, fill_value=0
    )
    bars = [
        draw.bar(y=counts[name], name=title, marker={"color": COLOURS[name]}, hoverinfo="y+name")
        for name, title in ALGORITHMS.items()
    ]
    legend = {**LEGEND_ABOVE, "traceorder": "normal"}
    figure = plot(bars, barmode="stack", xaxis=size_labels(sizes), yaxis={"title": "Sets"}, legend=legend)
    caption = "Each set counts once, where its |z| is largest. No one size is best for all of them."
    return Figure(
        "Where sets are best captured", counted(len(captured), "set"), caption, counts.reset_index(), figure
    )


def captured_sets(coverage: Coverage, only: str) -> Figure:
    table = _captured(coverage)
    table = table[table["found_by"] == only] if only else table
    if table.empty:
        raise Refusal(f"No set is captured by {ALGORITHMS[only]} alone.")
    caption = (
        "The feature that captures each set best, and every algorithm that captures it at all. One that "
        "does not may still score it highly, behind a similar set. Click a set to follow it through the "
        "sizes."
    )
    title = f"Sets that only {ALGORITHMS[only]} captures" if only else "Captured sets"
    shown = table.drop(columns="feature").rename(columns={"unit": "feature"})
    return Figure(title, f"{len(table):,} of {len(coverage.sets):,}", caption, shown)


def one_set(coverage: Coverage, sweep: SweepResult, row: int) -> Figure:
    z, units = np.asarray(coverage.set_z[:, row], float).round(2), np.asarray(coverage.set_units[:, row], int)
    table = coverage.models.assign(feature=units, z=z)[units > 0]
    first = np.searchsorted(sweep.features["model"], table.index)
    best = table.assign(size=table["z"].abs(), target=first + table["feature"] - 1)
    best = best.sort_values("size", ascending=False).drop_duplicates(["algorithm", "k"])
    click = {"page": "sweep", "tab": "features", "feature": None, "model": "", "find": ""}
    figure = size_plot(best, "size", {"title": "|z| of the best feature", "rangemode": "tozero"}, click)
    limits = [coverage.threshold(k * sweep.seeds, k) for k in sweep.sizes]
    figure.data.append(draw.lines(sweep.sizes, limits, dashed(), name=f"p = {LEVEL}"))
    name, size = coverage.sets.iloc[row]
    caption = (
        "How strongly any feature of that algorithm and size weighs the set. Above the dashed line it "
        "passes "
        f"{'the threshold of Way et al.' if coverage.published else 'the correction for features and sets'}. "
        "Click a point to open the feature."
    )
    return Figure(readable(name), counted(size, "gene"), caption, table, figure, height=420)


def two_models(coverage: Coverage, sweep: SweepResult, first: Spec, second: Spec) -> Figure:
    x, y = (
        np.abs(np.asarray(coverage.set_z[sweep.specs.index(spec)], float)).round(2)
        for spec in (first, second)
    )
    x_limit, y_limit = (coverage.threshold(len(sweep.rows(spec)), spec.k) for spec in (first, second))
    table = coverage.sets.assign(first=x, second=y).sort_values("first", key=lambda _: -np.abs(x - y))
    in_first, in_second = table["first"] > x_limit, table["second"] > y_limit
    kinds = [
        (rows, f"{name} ({rows.sum():,})", {"color": colour, "opacity": 0.75})
        for rows, name, colour in (
            (~in_first & ~in_second, "neither passes", NEUTRAL),
            (in_first & in_second, "both", PALETTE[0]),
            (in_first & ~in_second, "only the first", PALETTE[1]),
            (~in_first & in_second, "only the second", PALETTE[3]),
        )
    ]
    top, names = max(x.max(), y.max()) * 1.05, [shortened(readable(name), 70) for name in table["set"]]
    traces = [draw.lines([0, top], [0, top], dashed(), showlegend=False, hoverinfo="skip")]
    traces += draw.points_by_kind(table["first"], table["second"], kinds, names, table.index)
    axes = {
        f"{side}axis": {"title": f"|z| in {plain(spec.title)}", "range": [0, top]}
        for side, spec in (("x", first), ("y", second))
    }
    figure = plot(traces, {"tab": "set", "row": None, "find": ""}, legend=LEGEND_ABOVE, **axes)
    caption = (
        "Each point is a set, at its best feature’s |z| in each model. Those far from the diagonal set the "
        "models apart."
    )
    return Figure("Two models’ gene sets", counted(len(table), "set"), caption, table, figure, height=460)
