"""Survival curves, the adjusted model's forest plot, and a signature beside random ones."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from plotly.colors import hex_to_rgb

from exprism.analysis.core import Array
from exprism.analysis.errors import Refusal
from exprism.analysis.signature import SignatureResult
from exprism.analysis.survival import Adjusted, Comparison, Patients
from exprism.analysis.util.wording import counted
from exprism.dashboard.figures import draw
from exprism.dashboard.figures.crowds import thinned
from exprism.dashboard.figures.figure import DOTTED, NEUTRAL, PALETTE, Figure, log_axis, plot, shortened
from exprism.dashboard.figures.samples import LEGEND_ABOVE

PER_YEAR = {"years": 1.0, "months": 12.0, "days": 365.25}
_LOW_TO_HIGH = {2: (0, 5), 3: (0, 2, 5), 4: (0, 2, 1, 5)}
MOST_BANDS = 4


def tally(patients: Patients) -> str:
    return f"{counted(patients.n, 'patient')}, {counted(patients.events, 'event')}"


def number(value: float, absent: str) -> str:
    if not np.isfinite(value):
        return absent
    return f"{value:,.0f}" if value >= 100 else f"{value:.2f}"


def _ticks(longest: float, unit: str) -> Array:
    rough = max(longest, 1e-9) / 7
    steps = np.array([1, 2, 5, 10]) * 10 ** np.floor(np.log10(rough))
    if unit == "months" and 2 < rough < 120:
        steps = np.array([3, 6, 12, 24, 36, 60, 120])
    return np.arange(0, longest + 1e-9, steps[steps >= rough][0])


def _curve(points: pd.DataFrame, name: str, colour: str, banded: bool) -> list[draw.Trace]:
    quiet = {"legendgroup": name, "showlegend": False, "hoverinfo": "skip"}
    time, censored = points["time"], points[points["censored"] > 0]
    edge = {"mode": "lines", "line": {"shape": "hv", "width": 0}, **quiet}
    band = [
        draw.scatter(x=time, y=points["upper"], **edge),
        draw.scatter(
            x=time, y=points["lower"], fill="tonexty", fillcolor=f"rgba{(*hex_to_rgb(colour), 0.14)}", **edge
        ),
    ]
    line = {"shape": "hv", "color": colour, "width": 2}
    mark = {"symbol": "line-ns", "size": 6, "line": {"color": colour, "width": 1}}
    return [
        *(band if banded else []),
        draw.lines(time, points["survival"], line, name=name, legendgroup=name, hoverinfo="x+y"),
        draw.points(censored["time"], censored["survival"], mark, **quiet),
    ]


def curves(comparison: Comparison, title: str, unit: str, colours: Mapping[str, str], remark: str) -> Figure:
    """`colours` are those that groups have elsewhere. Groups made by a split run from blue to orange."""
    names, patients = list(comparison.groups["group"]), comparison.patients
    table = comparison.curves.assign(time=comparison.curves["time"] * PER_YEAR[unit])
    longest = float(table["time"].max())
    ticks = _ticks(longest, unit)
    at_risk, traces = comparison.at_risk(ticks / PER_YEAR[unit]).to_numpy(), []
    for i, name in enumerate(names):
        colour = colours.get(name) or PALETTE[_LOW_TO_HIGH.get(len(names), range(len(PALETTE)))[i]]
        traces += _curve(table[table["group"] == name], shortened(name), colour, len(names) <= MOST_BANDS)
        numbers = {"text": at_risk[i].astype(int).astype(str), "mode": "text", "textfont": {"color": colour}}
        traces.append(
            draw.scatter(
                x=ticks, y=[i] * len(ticks), yaxis="y2", showlegend=False, hoverinfo="skip", **numbers
            )
        )
    height = 400 + 18 * len(names)
    rows = 18 * len(names) / height
    rows_axis = draw.labelled_axis([shortened(name, 14) for name in names], showline=False, ticks="")
    paper = {"xref": "paper", "yref": "paper", "xanchor": "left", "yanchor": "bottom", "align": "left"}
    figure = plot(
        traces,
        xaxis={
            "title": f"Time ({unit})",
            "tickvals": ticks,
            "range": [-0.06 * longest, 1.04 * longest],
            "tickformat": "~g",
        },
        yaxis={"title": shortened(patients.title, 40), "range": [0, 1.02], "domain": [rows + 0.19, 1]},
        yaxis2={"domain": [0, rows], "range": [len(names) - 0.5, -0.5], **rows_axis},
        legend={**LEGEND_ABOVE, "title": shortened(title, 44)},
        annotations=[
            {"text": "Number at risk", "x": 0, "y": rows, **paper},
            {"text": _test_line(comparison), "x": 0.02, "y": rows + 0.2, **paper},
        ],
    )
    caption = (
        "Each curve is the share of a group still free of the event. A tick is a patient whose follow-up "
        f"ended{', and the band is a 95% interval' if len(names) <= MOST_BANDS else ''}. {remark} "
        f"{patients.stratification}"
    ).strip()
    n = tally(patients)
    return Figure(
        title,
        n,
        caption,
        table.rename(columns={"time": unit}),
        thinned(figure, patients.n, "Of the ticks that would cover each other, one is drawn."),
        height,
        0.85 + 0.04 * len(names),
        methods=comparison.methods_paragraph(),
    )


def _test_line(comparison: Comparison) -> str:
    if np.isnan(comparison.p_value):
        return "Too few events to test"
    return "<br>".join(f"{label} = {value:.2g}" for label, value in comparison.p_values.items())


def forest(adjusted: Adjusted) -> Figure:
    terms = adjusted.terms
    rows = np.arange(len(terms))
    points = draw.intervals(
        terms[["hazard_ratio", "lower", "upper"]], rows, {"color": PALETTE[0]}, hoverinfo="x"
    )
    figure = plot(
        [points],
        xaxis=log_axis("Hazard ratio, with its 95% interval", [1, *terms["lower"], *terms["upper"]]),
        yaxis={
            "tickvals": rows,
            "ticktext": [shortened(term, 36) for term in terms["term"]],
            "range": [len(rows) - 0.5, -0.5],
        },
    )
    figure.add_rule(x=1, line=DOTTED)
    caption = " ".join(
        [
            f"One Cox model of the groups{''.join(f', {name}' for name in adjusted.covariates)}. To the "
            "right of 1 the event comes sooner, the other terms being equal.",
            *filter(None, [adjusted.patients.stratification]),
            *adjusted.remarks,
        ]
    )
    n = tally(adjusted.patients)
    return Figure(
        "Adjusted hazard ratios",
        n,
        caption,
        terms,
        figure,
        90 + 28 * len(rows),
        0.22 + 0.06 * len(rows),
    )


def among_random(result: SignatureResult) -> Figure:
    caption = (
        f"Your genes do better than {result.percentile:.1f}% of random lists of "
        f"{counted(len(result.genes), 'gene')}, scored in the same way. In many cancers random genes are "
        "prognostic too, so a small p alone does not single a list out."
    )
    return beside_random(result.statistic, result.random, ("z", "Held-out log-rank z"), caption)


def beside_random(own: float, random: Array, measure: tuple[str, str], caption: str) -> Figure:
    """`measure` names the table's column and the axis."""
    if not len(random):
        raise Refusal("The cohort has too few expressed genes to draw random signatures from.")
    figure = plot(
        [draw.histogram(x=random, marker={"color": NEUTRAL}, nbinsx=40, hoverinfo="skip")],
        xaxis={"title": measure[1]},
        yaxis={"title": "Random signatures"},
    )
    figure.add_rule(x=own, line={"color": PALETTE[5], "width": 2})
    figure.annotate(text="your genes", x=own, xanchor="left", y=1, yref="y domain", yanchor="top")
    table = pd.DataFrame({"signature": ["yours"] + ["random"] * len(random), measure[0]: np.r_[own, random]})
    return Figure(
        "Among random signatures", counted(len(random), "random list"), caption, table, figure, 300, 0.6
    )
