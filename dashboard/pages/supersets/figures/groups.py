"""Supersets between two groups, and the checks on a superset's high-impact sets."""

import numpy as np
import pandas as pd

from exprism.analysis.core.contrast import Contrast
from exprism.analysis.core.variables import CIRCULAR
from exprism.analysis.core.verdict import LEVEL
from exprism.analysis.genes.phrases import set_title
from exprism.analysis.stats.correlation import unit_rows
from exprism.analysis.supersets import Impact, SupersetResult, compare_scores
from exprism.analysis.supersets.impact import CHANGED_SHARE
from exprism.analysis.util.wording import counted
from exprism.dashboard.figures import draw
from exprism.dashboard.figures.figure import (
    DOTTED,
    NEUTRAL,
    PALETTE,
    RULE,
    Figure,
    plain_all,
    plot,
    shortened,
)
from exprism.dashboard.figures.samples import LEGEND_ABOVE

COMPARED_SUPERSETS = 10
DIRECTIONS = {"": ("neither", NEUTRAL), "up": ("up", PALETTE[5]), "down": ("down", PALETTE[0])}


def compared(between: Contrast) -> str:
    return "{:,} vs {:,} samples".format(*map(len, between.samples))


def difference_title(between: Contrast) -> str:
    return f"{shortened(between.names[0], 18)} − {shortened(between.names[1], 18)} (SD)"


def differences(model: SupersetResult, between: Contrast, shift: float) -> Figure:
    scores = model.scores[model.alive]
    table = compare_scores(scores, between, shift)
    table.insert(0, "superset", model.alive + 1)
    table["title"] = list(map(model.title, model.alive))
    table = table.sort_values("effect", ascending=False, ignore_index=True)
    control = compare_scores(scores, between.shuffled(model.settings.seed), shift)
    traces = [
        draw.points(
            rows.index + 1,
            rows["effect"],
            {"color": colour},
            name=f"{name} ({len(rows)})",
            customdata=rows["superset"],
            hovertext=plain_all(rows["title"]),
            hovertemplate="%{hovertext}<br>%{y:.2f} SD<extra></extra>",
        )
        for direction, (name, colour) in DIRECTIONS.items()
        for rows in [table[table["direction"] == direction]]
    ]
    by_chance = control["effect"].sort_values(ascending=False)
    line = {"color": RULE, "dash": "dot"}
    traces.append(draw.lines(table.index + 1, by_chance, line, name="shuffled", hoverinfo="skip"))
    figure = plot(
        traces,
        {"tab": "one", "node": None, "of": "groups"},
        xaxis={"title": "Supersets, ranked by difference"},
        yaxis={"title": difference_title(between), "zeroline": True},
        legend=LEGEND_ABOVE,
    )
    if between.circular:
        caption = f"Coloured supersets differ by more than {shift:g} SD. {CIRCULAR}"
    else:
        caption = (
            f"Coloured supersets are shifted by more than {shift:g} SD (Mann-Whitney test, {LEVEL:.0%} "
            f"FDR). With permuted labels, {(control['direction'] != '').sum()} are."
        )
    caption = " ".join([caption, *between.adjustment.sentences])
    caption += " Click a point to open its superset."
    return Figure("Supersets that differ between groups", compared(between), caption, table, figure, 320)


def overlap(impact: Impact, superset: int) -> Figure:
    others = impact.strongest[impact.strongest != superset][: COMPARED_SUPERSETS - 1]
    chosen = np.r_[superset, others]
    shared, numbers = impact.overlap(chosen), [str(position + 1) for position in chosen]
    names = [shortened(impact.model.title(position, 1).removeprefix("Superset "), 36) for position in chosen]
    heatmap = draw.count_heatmap(z=shared, x=numbers, y=names, hoverinfo="skip")
    axis = {"type": "category", "title": "Superset"}
    table = pd.DataFrame(shared, columns=[f"superset_{number}" for number in numbers])
    table.insert(0, "superset", chosen + 1)
    by_chance = shared.diagonal().mean() ** 2 / len(impact.model.wiring.sets)
    caption = (
        "High-impact sets shared by the supersets that differ most between these groups; the diagonal is "
        f"each one’s own count. Two random lists would share {by_chance:.1f}, but some excess is expected, "
        "as every gsScore starts from the same differences."
    )
    figure = plot([heatmap], **draw.matrix_axes(axis, axis))
    return Figure(
        "Overlap between supersets", counted(len(chosen), "superset"), caption, table, figure, 380, 0.95
    )


def similar(model: SupersetResult, superset: int) -> Figure:
    others = model.alive[model.alive != superset]
    r = unit_rows(model.scores[others]) @ unit_rows(model.scores[superset])
    table = pd.DataFrame({"superset": others + 1, "title": list(map(model.title, others)), "r": r})
    caption = (
        f"Pearson’s r with {model.title(superset, 1)}, over all samples. Highly correlated supersets are "
        "one signal, not separate findings."
    )
    closest = table.sort_values("r", key=abs, ascending=False).head(COMPARED_SUPERSETS)
    return Figure("Most correlated supersets", f"{len(closest)} of {len(others)}", caption, closest)


def cross_check(impact: Impact, superset: int) -> Figure:
    table = impact.sets(superset)[["set", "gs_score", "high_impact"]].join(impact.enrichment, on="set")
    high = table["high_impact"]
    kinds = (
        (~high, "other sets", {"color": NEUTRAL, "size": 3.5, "opacity": 0.5}),
        (high, "high-impact sets", {"color": PALETTE[5]}),
    )
    figure = plot(
        draw.points_by_kind(table["gs_score"], table["fold"], kinds, plain_all(table["set"].map(set_title))),
        xaxis={"title": "gsScore", "zeroline": True},
        yaxis={"title": "Fold enrichment", "rangemode": "tozero"},
        legend=LEGEND_ABOVE,
    )
    figure.add_rule(y=1, line=DOTTED)
    if impact.between.circular:
        found, what = table["rank"] <= len(table) / 10, "are in the most enriched tenth"
    else:
        found, what = table["fdr"] < LEVEL, f"are enriched at {LEVEL:.0%} FDR"
    caption = (
        f"Each set’s over-representation among the {CHANGED_SHARE:.0%} of genes that differ most. Of the "
        f"{high.sum()} high-impact sets, {found[high].sum()} {what}, vs {found.mean() * high.sum():.1f} "
        "expected of random sets."
    )
    return Figure("gsScore vs over-representation", counted(len(table), "set"), caption, table, figure, 380)
