"""The controls on a caller: planted outliers, and samples held out."""

import numpy as np
from scipy.special import betaincinv

from exprism.analysis.outliers import HeldOut, Planted
from exprism.analysis.util.wording import counted
from exprism.dashboard.figures import draw
from exprism.dashboard.figures.figure import PALETTE, RULE, Figure, plot
from exprism.dashboard.figures.samples import LEGEND_ABOVE
from exprism.dashboard.pages.outliers.figures.genes import guide

_HEIGHT = 300


def recall(planted: Planted) -> Figure:
    table = planted.recall
    found, missed = table["called"].to_numpy(), (table["planted"] - table["called"]).to_numpy()
    low, high = (betaincinv(found + 0.5, missed + 0.5, share) for share in (0.025, 0.975))
    table = table.assign(low=np.where(found, low, 0), high=np.where(missed, high, 1))
    errors = {
        "array": 100 * (table["high"] - table["recall"]),
        "arrayminus": 100 * (table["recall"] - table["low"]),
    }
    bars = draw.horizontal_bars(
        100 * table["recall"],
        table["kind"],
        PALETTE[4],
        error_x={**errors, "thickness": 1, "color": RULE},
        hovertemplate="%{y}: %{x:.0f}%<extra></extra>",
    )
    figure = plot(
        [bars],
        xaxis={"title": "Recall (%)", "range": [0, 102]},
        yaxis={"title": "Injected change", "autorange": "reversed"},
    )
    caption = (
        "The share of injected outliers that the refitted caller finds, with 95% intervals. “3 SD” sets a "
        "count to three standard deviations from its gene’s mean."
    )
    n = f"{table['planted'].sum():,} injected"
    return Figure("Recall of injected outliers", n, caption, table, figure, _HEIGHT)


def precision(planted: Planted) -> Figure:
    curve, summary = 100 * planted.curve, planted.summary()
    traces = [draw.lines(curve["recall"], curve["precision"], {"color": PALETTE[0]}, name="by score")]
    at_calls = "Nothing was called."
    if planted.calls:
        point = {"x": [100 * summary["recall"]], "y": [100 * summary["precision"]]}
        traces.append(
            draw.scatter(**point, name="the calls", mode="markers", marker={"color": PALETTE[5], "size": 9})
        )
        at_calls = (
            f"The calls have a recall of {summary['recall']:.0%} and a precision of "
            f"{summary['precision']:.0%}."
        )
    axes = [
        {"title": f"{name} (%)", "range": [-2, 102], "hoverformat": ".0f"} for name in ("Recall", "Precision")
    ]
    caption = (
        f"{at_calls} The area under the curve is {planted.auprc:.2f}, vs 0.001 at random. The cohort’s real "
        "outliers count as false positives, so precision is underestimated."
    )
    figure = plot(traces, xaxis=axes[0], yaxis=axes[1], legend=LEGEND_ABOVE)
    return Figure(
        "Precision and recall", f"{summary['planted']:,} injected", caption, planted.curve, figure, _HEIGHT
    )


def held_out(check: HeldOut) -> Figure:
    table = check.quantiles
    ends = [0, table["in_cohort"].max()]
    points = draw.points(
        table["in_cohort"],
        table["held_out"],
        {"color": PALETTE[0]},
        [f"the top 1 in {1 / tail:,.0f}" for tail in table["tail"]],
    )
    figure = plot(
        [guide(ends, ends), points],
        xaxis={"title": "Quantile of the scores within the cohort"},
        yaxis={"title": "Quantile of the held-out scores"},
        showlegend=False,
    )
    caption = (
        f"Each sample was scored as a new one, on a reference fitted without it ({check.folds} folds). "
        "Points above the line would mean that new samples get more false calls than the cohort’s own."
    )
    if check.excess:
        caption += " Real outliers raise the rate of small p-values, so compare the two columns."
    return Figure("Held-out samples", counted(len(check.samples), "sample"), caption, table, figure, _HEIGHT)
