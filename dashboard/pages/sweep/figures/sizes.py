"""Curves against the latent size, a colour for each algorithm."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from exprism.analysis.sweep import ALGORITHMS
from exprism.analysis.sweep.coverage import EVERY_ALGORITHM
from exprism.analysis.sweep.settings import PERMUTED, REAL, ROTATED
from exprism.dashboard.figures import draw
from exprism.dashboard.figures.figure import NEUTRAL, PALETTE, RULE, plot
from exprism.dashboard.figures.samples import LEGEND_ABOVE

TITLES = ALGORITHMS | {EVERY_ALGORITHM: "All five"}
COLOURS = dict(zip(TITLES, (PALETTE[0], PALETTE[4], PALETTE[2], PALETTE[1], PALETTE[3], RULE), strict=True))
_SYMBOLS = dict(
    zip(TITLES, ("square-open", "circle", "diamond", "triangle-up", "cross", "star"), strict=True)
)
"""PCA's is open, as ICA's often lies on it."""
_TICKS = [2, 5, 10, 20, 50, 100, 200]
K_AXIS = {"title": "Latent size k", "type": "log", "tickvals": _TICKS}


def size_plot(
    table: pd.DataFrame, y: str, y_axis: dict[str, Any], click: dict[str, Any] | None = None
) -> draw.Plot:
    """The mean `y` by `algorithm` and `k`, dotted for permuted `data`. A click sends the row's `target`.

    Hovering shows its `note`. Rotations belong to no algorithm, so theirs are averaged.
    """
    table = table.assign(**{name: table.get(name, "") for name in ("target", "note")})
    table = table.assign(data=table.get("data", REAL))
    traces = list(_rotation_curves(table[table["data"] == ROTATED], y))
    for data in (PERMUTED, REAL):
        for algorithm, title in TITLES.items():
            own = table[(table["algorithm"] == algorithm) & (table["data"] == data)].groupby("k")
            if not own.ngroups:
                continue
            means, real = own[y].mean(), data == REAL
            trace = draw.scatter(
                x=means.index,
                y=means,
                name=title,
                legendgroup=algorithm,
                showlegend=real,
                mode="lines+markers" if real else "lines",
                line={"color": COLOURS[algorithm], "dash": "solid" if real else "dot", "width": 1.4},
                marker={"symbol": _SYMBOLS[algorithm], "size": 8 if algorithm == "pca" else 5.5},
                customdata=own["target"].first().tolist() if real else None,
                text=own["note"].first().tolist(),
                hovertemplate=f"{title}, {data} data<br>k = %{{x}}: %{{y}}%{{text}}<extra></extra>",
            )
            traces.append(trace)
    if (table["data"] == PERMUTED).any():
        traces.append(draw.lines([None], [None], dashed("dot"), name="permuted"))
    return plot(traces, click, xaxis=K_AXIS, yaxis={"hoverformat": ".3g", **y_axis}, legend=LEGEND_ABOVE)


def _rotation_curves(table: pd.DataFrame, y: str) -> Iterator[draw.Trace]:
    """Beside one algorithm, and beside all five. PCA’s are left out, as it has only one seed."""
    every, single = table["algorithm"] == EVERY_ALGORITHM, ~table["algorithm"].isin(["pca", EVERY_ALGORITHM])
    for rows, name, dash in (
        (single, "rotations", "solid"),
        (every, "rotations, as many as all five", "dash"),
    ):
        if rows.any():
            means = table[rows].groupby("k")[y].mean()
            hover = f"Random {name}<br>k = %{{x}}: %{{y}}<extra></extra>"
            line = {"color": NEUTRAL, "width": 3, "dash": dash}
            yield draw.lines(means.index, means, line, name=name, hovertemplate=hover)


def dashed(dash: str = "dash") -> dict[str, Any]:
    return {"color": RULE, "dash": dash, "width": 1.2}


def model_id(algorithm: str, k: int, seed: int = 0) -> str:
    """As an address holds it."""
    return f"{algorithm}-{k}-{seed}"


def with_models(table: pd.DataFrame) -> pd.DataFrame:
    return table.assign(target=[model_id(*row) for row in zip(table["algorithm"], table["k"], strict=True)])


def size_labels(sizes: list[int]) -> dict[str, Any]:
    """An axis with a size at each whole number."""
    shown = [i for i, k in enumerate(sizes) if len(sizes) < 13 or k in _TICKS]
    return {"title": K_AXIS["title"], "tickvals": shown, "ticktext": [sizes[i] for i in shown]}
