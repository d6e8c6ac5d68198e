"""One gene across the samples."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import betaincinv, ndtri, stdtrit

from exprism.analysis.core import Array
from exprism.analysis.genes.identifiers import labels
from exprism.analysis.outliers import OutlierResult, Scored
from exprism.analysis.outliers.abeille.divergence import regression
from exprism.analysis.util.wording import counted
from exprism.dashboard.figures import draw
from exprism.dashboard.figures.crowds import thinned
from exprism.dashboard.figures.figure import NEUTRAL, PALETTE, RULE, Figure, log_axis, plain, plot, shortened
from exprism.dashboard.figures.samples import LEGEND_ABOVE

LOWER, HIGHER, CHOSEN = PALETTE[0], PALETTE[5], PALETTE[2]
_DIAGNOSTICS = ("hat", "type_error", "cooks_distance", "dfbetas")
_HEIGHT = 330


@dataclass(frozen=True)
class Gene:
    name: str
    samples: pd.DataFrame
    """The cohort's samples and, last, the new one if there is one. `chosen` marks the sample in view."""
    n: str
    line: tuple[float, float]
    """NaN for a gene that is too weak to be predicted."""
    df: float
    """NaN for a caller without p-values."""


def gene_across(result: OutlierResult, row: int, scored: Scored, column: int) -> Gene:
    table, cells = result.of_gene(row), result.cells
    fitted = regression(cells.divergence[[row]], cells.delta[[row]])
    table = table.assign(
        statistic=cells.statistic[row],
        **{name: getattr(fitted, name)[0] for name in _DIAGNOSTICS},
        chosen=(table.index == column) & (scored is result),
    )
    n = counted(len(table), "sample")
    if scored is not result and not np.isnan(statistic := scored.cells.statistic[row, column]):
        new = scored.of_gene(row).iloc[[column]].assign(statistic=statistic, chosen=True)
        table, n = pd.concat([table, new.dropna(axis=1)], ignore_index=True), f"{len(table)} + 1 new"
    line = float(fitted.intercept[0]), float(fitted.slope[0])
    return Gene(labels(result.tested).iloc[row], table, n, line, float(np.median(cells.df)))


def weak_gene(
    result: OutlierResult, row: int, counts: Array, own: float, scored: Scored, column: int
) -> Gene:
    """One that the caller keeps no counts of, given the cohort's and the chosen sample's `own`."""

    def rows_of(source: Scored, count: Array | float) -> pd.DataFrame:
        table = source.samples[["sample", "size_factor"]].assign(count=count, statistic=1.0)
        return table.assign(
            aberrant=table.index.isin(source.switched_on["column"][source.switched_on["row"] == row]),
            chosen=(table.index == column) & (source is scored),
        )

    table, n = rows_of(result, counts), counted(len(counts), "sample")
    if scored is not result:
        table, n = pd.concat([table, rows_of(scored, own).query("chosen")]), f"{len(table)} + 1 new"
    table = table.query("size_factor > 0").dropna(subset="count").reset_index(drop=True)
    off = table[~table["aberrant"]]
    table["expected"] = (off["count"] / off["size_factor"]).mean() * table["size_factor"]
    return Gene(labels(result.genes).iloc[row], table, n, (np.nan, np.nan), np.nan)


def guide(x: Any, y: Any, **style: Any) -> draw.Trace:
    line = {"color": RULE, "dash": "dot"}
    return draw.scatter(
        x=x, y=y, mode="lines", hoverinfo="skip", **{"line": line, "showlegend": False, **style}
    )


def _points(gene: Gene, x: Any, y: Any) -> list[draw.Trace]:
    table = gene.samples
    called, fell = table["aberrant"].to_numpy(), (table["statistic"] < 0).to_numpy()
    texts = [
        f"{plain(name)}<br>{count:,.0f} reads, {expected:,.0f} expected"
        for name, count, expected in zip(table["sample"], table["count"], table["expected"], strict=True)
    ]
    chosen = table["chosen"].to_numpy()
    ring = {"color": CHOSEN, "symbol": "circle-open", "size": 15, "line": {"width": 2}}
    kinds = (
        (~called, "not called", {"color": NEUTRAL, "opacity": 0.75}),
        (called & fell, "called low", {"color": LOWER, "size": 8.5}),
        (called & ~fell, "called high", {"color": HIGHER, "size": 8.5}),
        (chosen, "".join(shortened(name, 16) for name in table["sample"][chosen]), ring),
    )
    return [trace for trace in draw.points_by_kind(x, y, kinds, texts) if len(trace["x"])]


def _figure(gene: Gene, title: str, caption: str, traces: list[Any], x_axis: Any, y_axis: Any) -> Figure:
    # An exported figure has no title, so an axis names the gene.
    y_axis = {**y_axis, "title": f"{y_axis['title']} ({shortened(gene.name, 16)})"}
    figure = plot(traces, xaxis=x_axis, yaxis=y_axis, legend=LEGEND_ABOVE, showlegend=True)
    figure = thinned(figure, len(gene.samples))
    return Figure(f"{gene.name}: {title}", gene.n, caption, gene.samples, figure, _HEIGHT, 0.85)


def ranked_counts(gene: Gene) -> Figure:
    levels = gene.samples["count"] / gene.samples["size_factor"] + 1
    caption = "Counts are divided by each sample’s size factor. " + (
        "This gene is too weakly expressed to be predicted, so it is called only where it is switched on."
        if np.isnan(gene.line[0])
        else "A call need not be the highest or lowest count, as it is compared with the sample’s "
        "expected count."
    )
    traces, y_axis = (
        _points(gene, levels.rank(method="first"), levels),
        log_axis("Normalised count + 1", levels),
    )
    return _figure(gene, "ranked counts", caption, traces, {"title": "Samples, lowest first"}, y_axis)


def observed_and_expected(gene: Gene) -> Figure:
    x, y = gene.samples["expected"] + 1, gene.samples["count"] + 1
    traces = [guide([x.min(), x.max()], [x.min(), x.max()]), *_points(gene, x, y)]
    caption = "Raw counts. On the dotted line, observed equals expected."
    axes = log_axis("Expected count + 1", x), log_axis("Observed count + 1", y)
    return _figure(gene, "observed and expected", caption, traces, *axes)


def divergence_and_delta(gene: Gene) -> Figure:
    x, y = gene.samples["divergence"], gene.samples["delta"]
    ends = np.array([x.min(), x.max()])
    caption = (
        "Divergence is the log ratio of observed to expected count as a z-score; delta count is the log2 "
        "ratio of the expected count to the other samples’ mean. The line is the cohort’s regression."
    )
    traces = [guide(ends, gene.line[0] + gene.line[1] * ends), *_points(gene, x, y)]
    return _figure(
        gene, "delta count", caption, traces, {"title": "Divergence score"}, {"title": "Delta count"}
    )


def quantiles(gene: Gene) -> Figure:
    def quantile(share: Array) -> Array:
        return np.asarray(ndtri(share) if np.isnan(gene.df) else stdtrit(gene.df, share))

    y, n = gene.samples["statistic"], len(gene.samples)
    ranks = np.arange(1, n + 1)
    low, x, high = (quantile(betaincinv(ranks, n + 1 - ranks, share)) for share in (0.025, 0.5, 0.975))
    band = {"fill": "toself", "fillcolor": "rgba(154,161,172,0.2)", "line": {"width": 0}}
    traces = [guide(np.r_[x, x[::-1]], np.r_[low, high[::-1]], **band), guide(x[[0, -1]], x[[0, -1]])]
    traces += _points(gene, x[y.rank(method="first").to_numpy(int) - 1], y)
    caption = (
        "The band is the 95% interval under the null. If most points leave it, the model fits this gene "
        "poorly and its calls are doubtful."
    )
    y_title = "Signed score" if np.isnan(gene.df) else "t statistic"
    return _figure(gene, "Q-Q plot", caption, traces, {"title": "Expected quantile"}, {"title": y_title})


def anomaly(gene: Gene) -> Figure:
    caption = (
        "The isolation forest’s score on divergence and delta count; ordinary points lie below 0.5. It is "
        "not a p-value, and calls do not depend on it."
    )
    traces = _points(gene, gene.samples["divergence"], gene.samples["anomaly"])
    return _figure(
        gene, "anomaly score", caption, traces, {"title": "Divergence score"}, {"title": "Anomaly score"}
    )
