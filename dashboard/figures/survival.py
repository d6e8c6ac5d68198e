"""The adjusted model's forest plot, and a signature beside random ones."""

import numpy as np
import pandas as pd

from exprism.analysis.core import Array
from exprism.analysis.errors import Refusal
from exprism.analysis.signature import SignatureResult
from exprism.analysis.survival import Adjusted, Patients
from exprism.analysis.util.wording import counted
from exprism.dashboard.figures import draw
from exprism.dashboard.figures.figure import DOTTED, NEUTRAL, PALETTE, Figure, log_axis, plot, shortened

PER_YEAR = {"years": 1.0, "months": 12.0, "days": 365.25}


def tally(patients: Patients) -> str:
    return f"{counted(patients.n, 'patient')}, {counted(patients.events, 'event')}"


def number(value: float, absent: str) -> str:
    if not np.isfinite(value):
        return absent
    return f"{value:,.0f}" if value >= 100 else f"{value:.2f}"


def forest(adjusted: Adjusted) -> Figure:
    terms = adjusted.terms
    rows = np.arange(len(terms))
    points = draw.intervals(
        terms[["hazard_ratio", "lower", "upper"]], rows, {"color": PALETTE[0]}, hoverinfo="x"
    )
    figure = plot(
        [points],
        xaxis=log_axis("Hazard ratio (95% CI)", [1, *terms["lower"], *terms["upper"]]),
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
