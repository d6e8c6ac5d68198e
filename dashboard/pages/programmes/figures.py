"""Programmes by trait, by sample and by survival."""

import numpy as np
import pandas as pd

from exprism.analysis.core.verdict import LEVEL, Verdict
from exprism.analysis.errors import Inapplicable
from exprism.analysis.programmes import Programmes, traits
from exprism.analysis.stats.clustering import cluster_order, evenly_spaced
from exprism.analysis.stats.meta_analysis import INTERVAL
from exprism.analysis.summary.agreement import MIXTURES, Agreement
from exprism.analysis.survival import Patients
from exprism.analysis.util.wording import counted
from exprism.dashboard.figures import draw
from exprism.dashboard.figures.figure import (
    DOTTED,
    NEUTRAL,
    PALETTE,
    Figure,
    log_axis,
    plain,
    plot,
    shortened,
)
from exprism.dashboard.figures.grouping import Grouping
from exprism.dashboard.figures.samples import LEGEND_ABOVE, sample_heatmap
from exprism.dashboard.figures.survival import tally

MOST_SAMPLES, MOST_TRAITS = 600, 40
_OPENS = {"tab": "programme", "programme": None}
_ROW_PIXELS = 17


def _rows(found: Programmes, order: np.ndarray) -> list[str]:
    return [shortened(found.names[i], 38) for i in order]


def _ids(found: Programmes, order: np.ndarray, columns: int) -> np.ndarray:
    return np.repeat(found.programmes["programme"].to_numpy()[order, None], columns, axis=1)


def _clustered(scores: np.ndarray) -> np.ndarray:
    return cluster_order(scores) if len(scores) > 1 else np.arange(len(scores))


def _sized(rows: int, margin: int) -> tuple[int, float, int]:
    """The height on screen, and the shape and width of an export."""
    return (height := margin + _ROW_PIXELS * rows), height / 890, 183


def _short_bar(rows: int) -> dict[str, float | str]:
    return {"len": min(14 / rows, 0.9), "y": 0.95, "yanchor": "top"}


def by_trait(found: Programmes, tests: pd.DataFrame) -> Figure:
    if tests.empty:
        raise Inapplicable(
            "This needs a variable that groups or measures the samples. Add one on the Samples page."
        )
    # Of two groups, the first is the mirror image of the second.
    levels = tests.groupby("variable", sort=False)["level"]
    shown = tests[(levels.transform("nunique") != 2) | (tests["level"] == levels.transform("last"))]
    columns = shown[["variable", "level"]].drop_duplicates()
    order, kept = _clustered(found.scores), pd.MultiIndex.from_frame(columns[:MOST_TRAITS])
    r, fdr = (
        shown.pivot(index="position", columns=["variable", "level"], values=name)
        .loc[order, kept]
        .to_numpy(float)
        for name in ("r", "fdr")
    )
    heatmap = draw.diverging_heatmap(
        r,
        max(float(np.abs(r).max()), 0.5),
        "Correlation",
        text=np.where(fdr <= LEVEL, "•", ""),
        texttemplate="%{text}",
        customdata=_ids(found, order, len(kept)),
        hovertemplate="%{y}, %{x}: r = %{z:.2f}<extra></extra>",
    )
    heatmap["colorbar"] |= _short_bar(len(order))
    titles = [shortened(f"{variable}: {level}" if level else variable, 30) for variable, level in kept]
    axes = draw.labelled_axis(titles, tickangle=-45, side="top"), draw.labelled_axis(_rows(found, order))
    caption = (
        "Red is higher in the group than in the rest, or positively correlated with the measurement. A dot "
        f"marks {LEVEL:.0%} FDR within a variable. Click a cell for the programme."
    )
    if (tests["verdict"] == Verdict.CIRCULAR).any():
        caption += " Groups derived from the expression data are circular, and are not tested."
    doubts = dict.fromkeys(doubt for each in tests["adjustment"].unique() for doubt in each.doubts)
    more = [f"The table also has the {len(columns) - len(kept)} further traits."] * (len(columns) > len(kept))
    drawn = plot([heatmap], _OPENS, **draw.matrix_axes(*axes))
    return Figure(
        "Programmes by trait",
        f"{counted(len(order), 'programme')}, {counted(len(kept), 'trait')}",
        " ".join([caption, *doubts, *more]),
        found.labelled(tests),
        drawn,
        *_sized(len(order), 170),
        methods=traits.METHODS,
    )


def by_sample(found: Programmes, grouping: Grouping | None) -> Figure:
    rows, samples = _clustered(found.scores), evenly_spaced(len(found.samples), MOST_SAMPLES)
    samples = samples[_clustered(found.scores[:, samples].T)]
    if grouping:
        codes = grouping.groups.codes[samples].astype(int) % (len(grouping.groups.categories) + 1)
        samples = samples[np.argsort(codes, kind="stable")]
    scores = found.scores[np.ix_(rows, samples)].astype(np.float32)
    heatmap = draw.diverging_heatmap(scores, 3, "z-score", hovertemplate="%{y}: %{z:.2f}<extra></extra>")
    heatmap["colorbar"] |= _short_bar(len(rows))
    drawn = sample_heatmap(heatmap, found.samples, samples, grouping, draw.labelled_axis(_rows(found, rows)))
    table = pd.DataFrame(scores, columns=[found.samples[i] for i in samples])
    table.insert(0, "programme", [found.names[i] for i in rows], allow_duplicates=True)
    within = f" and the samples within each {plain(grouping.name)}" if grouping else " and samples"
    caption = f"Each column is a sample. Ward’s clustering orders the programmes{within}."
    if len(samples) < len(found.samples):
        caption += f" It shows {len(samples):,} samples, evenly spaced."
    n = f"{counted(len(rows), 'programme')}, {counted(len(samples), 'sample')}"
    return Figure("Programmes by sample", n, caption, table, drawn, *_sized(len(rows), 200))


def forest(found: Programmes, tests: pd.DataFrame, patients: Patients) -> Figure:
    table = tests.dropna(subset="effect").sort_values("effect", ascending=False, ignore_index=True)
    order, passed, traces = table["position"].to_numpy(), table["fdr"] <= LEVEL, []
    for own, name, colour in (
        (table[passed], f"FDR ≤ {LEVEL:.0%}", PALETTE[5]),
        (table[~passed], "not significant", NEUTRAL),
    ):
        traces.append(
            draw.intervals(
                own[INTERVAL],
                own.index,
                {"color": colour},
                [f"HR {row.effect:.2f}, FDR {row.fdr:.2g}" for row in own.itertuples()],
                name=name,
                customdata=found.programmes["programme"].to_numpy()[own["position"]],
            )
        )
    drawn = plot(
        traces,
        _OPENS,
        xaxis=log_axis("Hazard ratio per standard deviation", [1, *table["lower"], *table["upper"]]),
        yaxis=draw.labelled_axis(_rows(found, order), range=[len(order) - 0.5, -0.5]),
        legend=LEGEND_ABOVE,
        showlegend=True,
    )
    drawn.add_rule(x=1, line=DOTTED)
    caption = (
        "Hazard ratio and 95% CI from a univariate Cox model of each programme. Above 1, a high score "
        f"means a worse outcome. {patients.stratification} Click a square for the programme."
    )
    return Figure(
        f"Programmes and {patients.title.lower()}",
        tally(patients),
        caption.strip(),
        found.labelled(table),
        drawn,
        *_sized(len(order), 110),
        methods=f"{traits.METHODS} {patients.selection}".strip(),
    )


def agreement_control(agreement: Agreement) -> Figure:
    table = agreement.chance
    names = [f"{row.methods}<br>p = {row.p_value:.2g}" for row in table.itertuples()]
    reach = {
        "array": table["most_by_chance"] - table["by_chance"],
        "arrayminus": [0] * len(table),
        "width": 0,
    }
    traces = [
        draw.horizontal_bars(table["matches"], names, PALETTE[0], name="found"),
        draw.horizontal_bars(table["by_chance"], names, NEUTRAL, name="random rotations", error_x=reach),
    ]
    figure = plot(
        traces,
        xaxis={"title": "Matches with a programme", "dtick": max(int(table["matches"].max()) // 6, 1)},
        yaxis={"autorange": "reversed"},
        legend=LEGEND_ABOVE,
    )
    caption = (
        "Grey is the number of matches after random rotation of the same spots, features and supersets, "
        f"with the maximum of {MIXTURES} rotations. Methods fitted to one cohort always overlap somewhat."
    )
    return Figure(
        "Matches vs random rotations", counted(len(agreement.pairs), "pair"), caption, table, figure, 300
    )
