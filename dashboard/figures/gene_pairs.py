"""One gene against another."""

from typing import Any

import numpy as np
import pandas as pd

from exprism.analysis.core import Array, Cohort
from exprism.analysis.core.strata import Adjustment
from exprism.analysis.core.verdict import LEVEL
from exprism.analysis.errors import Refusal
from exprism.analysis.genes.identifiers import labels
from exprism.analysis.overview.coexpression import Design, correlations
from exprism.analysis.preprocess.expression import log_expression, log_label
from exprism.analysis.util.wording import counted
from exprism.dashboard.figures import draw
from exprism.dashboard.figures.brackets import p_text
from exprism.dashboard.figures.crowds import thinned
from exprism.dashboard.figures.figure import RULE, Figure, plot, shortened
from exprism.dashboard.figures.grouping import Grouping
from exprism.dashboard.figures.samples import grouped_points, with_group, with_unlabelled

_LINE, _ON_SCREEN = 16, 480


def r_text(r: float) -> str:
    return f"{r:.2f}".replace("-0.00", "0.00").replace("-", "−")


def methods(design: Design, ranked: bool) -> str:
    within = f", as a partial correlation given {' and '.join(design.within)}" * bool(design.within)
    weighted = " A patient’s samples shared one weight, so each patient counts once."
    return (
        f"{'Spearman' if ranked else 'Pearson'}’s correlation of log expression was tested two-sided by its "
        f"t statistic{within}, with a 95% interval by Fisher’s z."
        + weighted
        * bool(np.bincount(design.patient).max() > 1)
    )


def _explained(r: float, left: float) -> bool:
    """Whether most of a correlation that is worth the name is gone, or reversed, once adjusted."""
    return abs(r) >= 0.2 and not left / r >= 0.5


def gene_pair(
    cohort: Cohort, rows: Array, grouping: Grouping | None, ranked: bool, room: draw.Room
) -> Figure:
    """Of the samples that are shown and have both genes."""
    logs, names = log_expression(cohort, rows), list(labels(cohort.genes.iloc[rows]))
    kept = np.flatnonzero(np.isfinite(logs).all(axis=0))
    whole = grouping and with_unlabelled(grouping).among(kept)
    drawn, shown = whole.shown() if whole and len(kept) else (slice(None), None)
    kept = kept[drawn]
    x, y = logs[:, kept].astype(float)
    if len(kept) < 3 or not (np.ptp(x) and np.ptp(y)):
        raise Refusal(f"A correlation needs 3 samples in which both {names[0]} and {names[1]} vary.")
    design, symbol = Design.of(cohort.samples, kept), "ρ" if ranked else "r"
    own = correlations(x, y[None], design, ranked).iloc[0]
    within, n = (
        " and ".join(design.within),
        counted(int(own["n"]), "sample" if design.by_sample else "patient"),
    )

    kind = f"{'Spearman' if ranked else 'Pearson'} {symbol} = {r_text(own['r'])}"
    lines, first = [kind], kind
    if within and np.isfinite(own["adjusted_r"]):
        lines.append(f"adjusted {symbol} = {r_text(own['adjusted_r'])}")
        first += f", and {r_text(own['adjusted_r'])} adjusted for {within}"
    if np.isfinite(own["p_value"]):
        lines[-1] += f", p = {p_text(own['p_value'], markup=True)}"
        p = f"p = {p_text(own['p_value'])}"
        interval = f"95% CI {r_text(own['ci_lower'])} to {r_text(own['ci_upper'])}"
        sentences = [f"{first} ({interval}, n = {n}; {p}, not corrected for picking this pair among many)."]
    else:
        sentences = [f"{first} (n = {n}), with too few for a p."]
    if within and np.isfinite(own["adjusted_r"]) and _explained(own["r"], own["adjusted_r"]):
        sentences.append(f"The overall correlation comes mostly from differences in {within}.")
    elif shown and (finer := design.split(shown.name, shown.groups.codes)).within != design.within:
        inside = correlations(x, y[None], finer, ranked).iloc[0]
        if np.isfinite(inside["p_value"]):
            between = _explained(own["adjusted_r"], inside["adjusted_r"]) and own["p_value"] < LEVEL
            so = ", so the correlation comes mostly from differences between them" * bool(between)
            sentences.append(
                f"Within the groups of {shown.name}, {symbol} = {r_text(inside['adjusted_r'])}{so}."
            )
    sentences += Adjustment(by_sample=design.by_sample).doubts

    samples = list(cohort.samples.index[kept])
    traces = grouped_points(x, y, samples, shown)
    for rank, each in enumerate(traces, 1):
        each["legendrank"] = rank
    # Small groups lie over large ones.
    traces = sorted((each for each in traces if len(each["x"])), key=lambda each: -len(each["x"]))
    if not ranked:
        ends = np.quantile(x, [0, 1])
        fitted = np.polynomial.Polynomial.fit(x, y, 1, w=np.bincount(design.patient)[design.patient] ** -0.5)
        traces.append(draw.lines(ends, fitted(ends), {"color": RULE}, showlegend=False, hoverinfo="skip"))
        sentences.append("The line is the least-squares fit to all the points.")
    x_title, y_title = (f"{shortened(name, 16)}, {log_label(cohort.units)}" for name in names)
    width = room.width(89, _ON_SCREEN)
    legend: dict[str, Any] = {"title": shortened(shown.name) if shown else None}
    if narrow := width < 380 and room.legend in ("", "bottom"):
        legend = {"orientation": "h", "x": 0, "y": 0, "yref": "container", "yanchor": "bottom"}
    top = _LINE * len(lines) + 10
    figure = plot(
        traces, xaxis={"title": x_title}, yaxis={"title": y_title}, legend=legend, margin={"t": top}
    )
    place = {"x": 0, "y": 1, "xref": "paper", "yref": "paper", "xanchor": "left", "yanchor": "bottom"}
    figure.annotate(text="<br>".join(lines), align="left", xshift=-40 * narrow, **place)
    figure.entries = whole.entries() if whole else ()
    table = with_group(pd.DataFrame({"sample": samples, "x": x, "y": y}), shown)
    table.columns = ["sample", *names, *table.columns[3:]]
    return Figure(
        f"{names[1]} vs {names[0]}",
        counted(len(kept), "sample"),
        " ".join(sentences),
        table,
        thinned(figure, len(kept)),
        aspect=0.95 + 19 * np.ceil(len(traces) / max(width // 150, 1)) / width if narrow else 0.8,
        width_mm=room.width_mm or 89,
        methods=methods(design, ranked),
    )
