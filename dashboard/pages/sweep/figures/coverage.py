"""Which gene sets a sweep captures, and with which algorithm and size."""

import numpy as np
import pandas as pd

from exprism.analysis.core.verdict import LEVEL
from exprism.analysis.errors import Refusal
from exprism.analysis.genes.phrases import set_title
from exprism.analysis.stats.clustering import cluster_order, evenly_spaced
from exprism.analysis.sweep import ALGORITHMS, Coverage, Spec, SweepResult
from exprism.analysis.sweep.set_scores import distinct_sets
from exprism.analysis.util.wording import counted
from exprism.dashboard.figures import draw
from exprism.dashboard.figures.figure import NEUTRAL, PALETTE, Figure, plain, plot, shortened
from exprism.dashboard.figures.grouping import Grouping
from exprism.dashboard.figures.samples import LEGEND_ABOVE, sample_heatmap
from exprism.dashboard.pages.sweep.figures.models import TO_FEATURES
from exprism.dashboard.pages.sweep.figures.sizes import COLOURS, dashed, size_labels, size_plot, with_models

MOST_ROWS, MOST_COLUMNS = 30, 1500
_ZERO = "A set scores 0 if it is no more enriched in any feature than in random rotations. "
_SCOPES = {
    "model": (
        "One model",
        "The share of sets that label a feature of one model, averaged over seeds.",
    ),
    "ensemble": (
        "All seeds of a size",
        "The share of sets that label a feature in any seed of a size, corrected for all their features.",
    ),
    "all": (
        "All sizes up to k",
        "The share of sets that label a feature of any model up to size k, corrected for all the sweep’s "
        "features.",
    ),
}


def curves(coverage: Coverage, scope: str) -> Figure:
    table, (title, caption) = coverage.curves[coverage.curves["scope"] == scope], _SCOPES[scope]
    axis = {"title": "Sets captured", "tickformat": "~%", "hoverformat": ".1%", "rangemode": "tozero"}
    click = None if scope == "all" else TO_FEATURES
    notes = ["<br>" + plain(sets).replace(", ", "<br>") if sets else "" for sets in table["sets"]]
    figure = size_plot(with_models(table).assign(note=notes), "coverage", axis, click)
    named = (
        "that are new at that size"
        if scope == "all"
        else f"of {'seed 0' if scope == 'model' else 'that size'}"
    )
    caption += (
        " Grey is the null of randomly rotated principal components, and dotted lines are permuted data. A "
        f"point’s tooltip names the sets {named}."
    )
    return Figure(title, counted(len(coverage.sets), "set"), caption, table, figure)


def _require_captured(coverage: Coverage) -> None:
    if coverage.captured.empty:
        raise Refusal("No feature captures a set of this collection.")


def in_samples(
    coverage: Coverage, captured: pd.DataFrame, test: str, names: list[str], grouping: Grouping | None
) -> Figure:
    _require_captured(coverage)
    # Large collections hold one process under many names, which would fill the figure.
    shown = distinct_sets(captured["genes"], MOST_ROWS)
    scores = np.asarray(coverage.set_scores[shown], np.float32)
    rows = cluster_order(scores)
    table, scores = captured.iloc[shown].iloc[rows], scores[rows]
    # Unsigned, the code of unlabelled samples sorts last.
    groups = grouping.groups.codes.astype(np.uint8) if grouping else np.zeros(len(names), int)
    drawn = np.argsort(groups, kind="stable")[evenly_spaced(len(names), MOST_COLUMNS)]
    order = drawn[cluster_order(scores[:, drawn].T)]
    order = order[np.argsort(groups[order], kind="stable")]
    labels = [
        shortened(set_title(name), 44) + (f" · {shortened(high, 22)}" if high else "")
        for name, high in zip(table["set"], table["high_in"], strict=True)
    ]
    heatmap = draw.z_score_heatmap(scores[:, order])
    figure = sample_heatmap(heatmap, names, order, grouping, draw.labelled_axis(labels))
    groups_named = " Each name is followed by the groups in which the set is high." if test else ""
    some = f" {len(order):,} evenly spaced samples are drawn." if len(order) < len(names) else ""
    caption = (
        f"Expression of the genes by which each set was captured.{groups_named} {test} Of sets that share "
        f"most of those genes, the strongest is shown.{some}"
    )
    exported = pd.DataFrame(scores.round(2), table.index, names)
    exported = pd.concat([table[["set", "genes", "high_in"]], exported], axis=1)
    n = f"{len(table):,} of {counted(len(captured), 'set')}"
    return Figure(
        "Captured sets by sample", n, caption, exported, figure, 200 + 17 * len(table), width_mm=183
    )


def best_sizes(coverage: Coverage, sizes: list[int]) -> Figure:
    _require_captured(coverage)
    captured = coverage.captured
    counts = pd.crosstab(captured["k"], captured["algorithm"]).reindex(
        sizes, columns=ALGORITHMS, fill_value=0
    )
    bars = [
        draw.bar(y=counts[name], name=title, marker={"color": COLOURS[name]}, hoverinfo="y+name")
        for name, title in ALGORITHMS.items()
    ]
    legend = {**LEGEND_ABOVE, "traceorder": "normal"}
    figure = plot(bars, barmode="stack", xaxis=size_labels(sizes), yaxis={"title": "Sets"}, legend=legend)
    caption = "Each set counts once, at the size where its |z| is largest. No one size is best for all sets."
    return Figure(
        "Where sets are best captured", counted(len(captured), "set"), caption, counts.reset_index(), figure
    )


def captured_sets(coverage: Coverage, table: pd.DataFrame, test: str, only: str) -> Figure:
    _require_captured(coverage)
    table = table[table["found_by"] == only] if only else table
    if table.empty:
        raise Refusal(f"No set is captured by {ALGORITHMS[only]} alone.")
    caption = (
        "The feature that best captures each set, its leading genes, and every algorithm that captures the "
        f"set. A set that random rotations also capture pervades the data. {test} Click a set to follow it "
        "through the sizes."
    )
    title = f"Sets that only {ALGORITHMS[only]} captures" if only else "Captured sets"
    shown = table.drop(columns="feature").rename(columns={"unit": "feature"})
    return Figure(title, f"{len(table):,} of {len(coverage.sets):,}", caption, shown)


def one_set(coverage: Coverage, sweep: SweepResult, row: int) -> Figure:
    z, units = np.asarray(coverage.set_z[:, row], float).round(2), np.asarray(coverage.set_units[:, row], int)
    table = coverage.models.assign(feature=pd.arrays.IntegerArray(units, units == 0), z=z)
    features = np.searchsorted(sweep.features["model"], table.index) + units - 1
    best = table.assign(size=table["z"].abs(), target=np.where(units > 0, features.astype(str), ""))
    best = best.sort_values("size", ascending=False).drop_duplicates(["algorithm", "k"])
    click = {"page": "sweep", "tab": "features", "feature": None, "model": "", "find": ""}
    figure = size_plot(best, "size", {"title": "|z| of the best feature", "rangemode": "tozero"}, click)
    limits = [coverage.threshold(k * sweep.seeds, k) for k in sweep.sizes]
    figure.data.append(draw.lines(sweep.sizes, limits, dashed(), name=f"p = {LEVEL}"))
    name, size = coverage.sets.iloc[row]
    caption = (
        "The set’s strongest enrichment in any feature of each algorithm and size. Above the dashed line "
        "it passes "
        f"{'the threshold of Way et al.' if coverage.published else 'the correction for features and sets'}. "
        f"{_ZERO * bool(coverage.critical_shares)}Click a point to open the feature."
    )
    return Figure(set_title(name), counted(size, "gene"), caption, table, figure, height=420)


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
    top, names = max(x.max(), y.max()) * 1.05, [shortened(set_title(name), 70) for name in table["set"]]
    traces = [draw.lines([0, top], [0, top], dashed(), showlegend=False, hoverinfo="skip")]
    traces += draw.points_by_kind(table["first"], table["second"], kinds, names, table.index)
    axes = {
        f"{side}axis": {"title": f"|z| in {plain(spec.title)}", "range": [0, top]}
        for side, spec in (("x", first), ("y", second))
    }
    figure = plot(traces, {"tab": "set", "row": None, "find": ""}, legend=LEGEND_ABOVE, **axes)
    caption = (
        "Each point is a set, at its best feature’s |z| in each model. Those far from the diagonal are "
        f"captured by one model only. {_ZERO * bool(coverage.critical_shares)}"
    )
    return Figure(
        "Two models’ gene sets", counted(len(table), "set"), caption.strip(), table, figure, height=460
    )
