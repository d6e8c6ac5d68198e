"""Kaplan-Meier curves, with their test and the numbers at risk."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from plotly.colors import hex_to_rgb

from exprism.analysis.core import Array
from exprism.analysis.survival import Comparison
from exprism.dashboard.figures import draw
from exprism.dashboard.figures.brackets import p_text
from exprism.dashboard.figures.crowds import thinned
from exprism.dashboard.figures.figure import PALETTE, Figure, plain, plot, shortened
from exprism.dashboard.figures.labels import in_free_corner
from exprism.dashboard.figures.samples import LEGEND_ABOVE
from exprism.dashboard.figures.survival import PER_YEAR, number, tally

LOW_AND_HIGH = PALETTE[0], PALETTE[5]
MOST_BANDS = 2
"""More groups start without them, as they would hide the curves."""


@dataclass(frozen=True)
class Looks:
    colours: Mapping[str, str]
    """Of the groups, in their order."""
    unit: str = "years"
    bands: bool = True
    risk_table: bool = True
    labels: Mapping[str, str] | None = None
    """For the legend, where it says more than the groups' names."""


def curves(comparison: Comparison, title: str, legend: str, looks: Looks, remark: str) -> Figure:
    patients, unit = comparison.patients, looks.unit
    table = comparison.curves.assign(time=comparison.curves["time"] * PER_YEAR[unit])
    longest = float(table["time"].max())
    ticks, bands, lines = _ticks(longest, unit), [], []
    for name, colour in looks.colours.items():
        own, label = table[table["group"] == name], shortened((looks.labels or {}).get(name, name))
        bands += _band(own, name, colour) if looks.bands else []
        lines += _curve(own, name, label, colour)
    figure = plot(
        [*bands, *lines],
        xaxis={
            "title": f"Time ({unit})",
            "tickvals": ticks,
            "range": [-0.02 * longest, 1.03 * longest],
            "tickformat": "~g",
        },
        yaxis={"title": shortened(patients.title), "range": [0, 1.02]},
        legend={**LEGEND_ABOVE, "title": shortened(legend)},
        showlegend=True,
        annotations=[in_free_corner(_test_lines(comparison))] if len(looks.colours) > 1 else [],
    )
    rows = len(looks.colours) + 1 if looks.risk_table else 0
    if looks.risk_table:
        _add_risk_table(figure, comparison.at_risk(ticks / PER_YEAR[unit]), ticks, looks.colours)
    reading = f"Kaplan-Meier curves, with a tick for each censored patient{' and 95% bands' * looks.bands}."
    caption = " ".join(filter(None, [reading, remark, _ratio_sentence(comparison), patients.stratification]))
    return Figure(
        title,
        tally(patients),
        caption,
        table.rename(columns={"time": unit}),
        thinned(figure, patients.n, "Of the ticks that would cover each other, one is drawn."),
        382 + 18 * rows,
        0.8 + 0.04 * rows,
        methods=comparison.methods_paragraph(),
    )


def _ticks(longest: float, unit: str) -> Array:
    rough = max(longest, 1e-9) / 7
    steps = np.array([1, 2, 5, 10]) * 10 ** np.floor(np.log10(rough))
    if unit == "months" and 2 < rough < 120:
        steps = np.array([3, 6, 12, 24, 36, 60, 120])
    return np.arange(0, longest + 1e-9, steps[steps >= rough][0])


def _quiet(group: str) -> dict[str, Any]:
    return {"legendgroup": plain(group), "showlegend": False, "hoverinfo": "skip"}


def _band(points: pd.DataFrame, group: str, colour: str) -> list[draw.Trace]:
    edge = {"x": points["time"], "mode": "lines", "line": {"shape": "hv", "width": 0}, **_quiet(group)}
    fill = {"fill": "tonexty", "fillcolor": f"rgba{(*hex_to_rgb(colour), 0.14)}"}
    return [draw.scatter(y=points["upper"], **edge), draw.scatter(y=points["lower"], **fill, **edge)]


def _curve(points: pd.DataFrame, group: str, label: str, colour: str) -> list[draw.Trace]:
    line, censored = {"shape": "hv", "color": colour, "width": 2}, points[points["censored"] > 0]
    mark = {"symbol": "line-ns", "size": 6, "line": {"color": colour, "width": 1}}
    listed = {"name": label, "legendgroup": plain(group), "hoverinfo": "x+y"}
    return [
        draw.lines(points["time"], points["survival"], line, **listed),
        draw.points(censored["time"], censored["survival"], mark, **_quiet(group)),
    ]


def _add_risk_table(
    figure: draw.Plot, at_risk: pd.DataFrame, ticks: Array, colours: Mapping[str, str]
) -> None:
    """The browser gives it the height of its rows, and as many columns as the time axis keeps ticks."""
    for row, name in enumerate(colours):
        numbers = {"text": at_risk.loc[name].astype(str).tolist(), "mode": "text", "cliponaxis": False}
        figure.data.append(
            draw.scatter(
                x=ticks, y=[row] * len(ticks), yaxis="y2", showlegend=False, hoverinfo="skip", **numbers
            )
        )
    keys = [f'<span style="color:{colour}">■</span>' for colour in colours.values()]
    names = [f"{shortened(name)} {key}" for name, key in zip(colours, keys, strict=True)]
    share = len(colours) / (len(colours) + 22)
    figure.layout["yaxis"]["domain"] = [share + 0.18, 1]
    figure.layout["yaxis2"] = draw.labelled_axis(
        names,
        domain=[0, share],
        range=[len(colours) - 0.5, -0.5],
        showline=False,
        ticks="",
        ticklabelstandoff=12,
        fixedrange=True,
    )
    figure.annotate(
        text="Number at risk", x=0, xref="paper", xanchor="left", y=1, yref="y2 domain", yanchor="bottom"
    )
    figure.layout["meta"] = {"table": {"axis": "yaxis2", "keys": keys}}


def _ratio(group: Any) -> str:
    if np.isnan(group["lower"]):
        return "cannot be estimated"
    return "{} ({}–{})".format(*(number(group[name], "?") for name in ("hazard_ratio", "lower", "upper")))


def _test_lines(comparison: Comparison) -> list[str]:
    if np.isnan(comparison.p_value):
        return ["Too few events to test"]
    lines = [f"{label} = {p_text(value, markup=True)}" for label, value in comparison.p_values.items()]
    if len(comparison.groups) == 2 and np.isfinite((other := comparison.groups.iloc[1])["lower"]):
        lines += [f"HR {_ratio(other)},", f"{plain(other['group'])} vs {plain(comparison.reference)}"]
    return lines


def _ratio_sentence(comparison: Comparison) -> str:
    if np.isnan(comparison.p_value):
        return ""
    ratios = "; ".join(f"{row['group']} {_ratio(row)}" for _, row in comparison.groups.iloc[1:].iterrows())
    return f"Hazard ratio (HR, 95% CI) vs {comparison.reference}: {ratios}."
