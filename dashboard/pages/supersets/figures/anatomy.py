"""One superset opened up: its high-impact gene sets and their genes."""

import numpy as np
import pandas as pd

from exprism.analysis.errors import Refusal
from exprism.analysis.genes.identifiers import labels
from exprism.analysis.genes.phrases import set_title
from exprism.analysis.stats.clustering import evenly_spaced
from exprism.analysis.supersets import Impact, superset_name
from exprism.analysis.supersets.impact import HIGH_IMPACT_SDS
from exprism.analysis.util.colours import DIVERGING
from exprism.dashboard.figures import draw
from exprism.dashboard.figures.figure import INK, PALETTE, RULE, Figure, plain, plot, shortened
from exprism.dashboard.figures.labels import name_points, within
from exprism.dashboard.figures.samples import sample_heatmap
from exprism.dashboard.pages.supersets.figures.groups import compared, difference_title

SHOWN_SETS, GENES_IN_TREE, GENES_IN_HEATMAP = 8, 6, 3
MOST_SAMPLES = 600
_SET_AT, _GENES_FROM, _GENE_STEP = 0.13, 0.55, 0.082


def high_impact_sets(impact: Impact, superset: int) -> pd.DataFrame:
    sets = impact.sets(superset)
    if not sets["high_impact"].any():
        raise Refusal(
            f"No gene set has a gsScore beyond {HIGH_IMPACT_SDS} standard deviations: no single set drives "
            "this superset’s difference."
        )
    return sets[sets["high_impact"]]


def _branch(start: float, end: float, width: float, positive: bool) -> draw.Trace:
    along = np.linspace(0, 1, 16)
    line = {"color": RULE if positive else PALETTE[1], "width": width}
    y = start + (end - start) * along**2 * (3 - 2 * along)
    return draw.lines(_SET_AT * along, y, line, hoverinfo="skip")


def tree(impact: Impact, superset: int) -> Figure:
    every = high_impact_sets(impact, superset)
    sets, name = every.head(SHOWN_SETS), superset_name(superset)
    middle, widest = (len(sets) - 1) / 2, sets["gs_score"].abs().max()
    nodes = [(0.0, middle, 26, impact.effects[superset], name)]
    notes, named = [], [(0.0, middle, name.replace(" ", "<br>"))]
    traces, parts = [], []
    for row, found in enumerate(sets.itertuples()):
        genes = impact.genes(found.Index).head(GENES_IN_TREE)
        places = _GENES_FROM + _GENE_STEP * np.arange(len(genes))
        thin = {"mode": "lines", "line": {"color": RULE, "width": 0.8}, "hoverinfo": "skip"}
        traces.append(_branch(middle, row, 1 + 5 * abs(found.gs_score) / widest, found.weight > 0))
        traces.append(draw.scatter(x=[_SET_AT, places[-1]], y=[row, row], **thin))
        nodes.append((_SET_AT, row, 17, found.effect, set_title(found.set)))
        beside = {
            "x": _SET_AT,
            "y": row,
            "xanchor": "left",
            "xshift": 10,
            "align": "left",
            "yanchor": "bottom",
        }
        notes.append(within(_GENES_FROM - _SET_AT - 0.06, 1, text=shortened(set_title(found.set)), **beside))
        for x, label, effect in zip(places, labels(genes), genes["effect"], strict=True):
            nodes.append((x, row, 12, effect, label))
            named.append((x, row, f"<i>{shortened(label)}</i>"))
        about = {
            "set": found.set,
            "gs_score": found.gs_score,
            "weight": found.weight,
            "set_effect": found.effect,
        }
        parts.append(genes.assign(**about)[[*about, *genes.columns]])
    x, y, size, effect, text = zip(*nodes, strict=True)
    limit = max(map(abs, effect))
    marker = {
        "size": size,
        "color": effect,
        "colorscale": DIVERGING,
        "cmin": -limit,
        "cmax": limit,
        "opacity": 1,
        "line": {"color": RULE, "width": 1},
        "colorbar": {"title": difference_title(impact.between)},
    }
    hover = [f"{plain(label)}: {value:+.2f}" for label, value in zip(text, effect, strict=True)]
    figure = plot(
        [*traces, draw.points(x, y, marker, hover)],
        xaxis={"visible": False, "range": [-0.1, 1.01], "fixedrange": True},
        yaxis={"visible": False, "range": [len(sets) - 0.6, -0.75], "fixedrange": True},
        annotations=notes,
        showlegend=False,
    )
    across, down, names = map(np.array, zip(*named, strict=True))
    name_points(figure, across, down, names, len(names), "above")
    caption = (
        f"The top {len(sets)} of the {len(every)} high-impact sets of {impact.model.title(superset)}, with "
        f"their leading genes. Red is higher in {impact.between.names[0]}, and a thicker branch is a larger "
        "gsScore. An amber branch has a negative weight."
    )
    table, rows = pd.concat(parts, ignore_index=True), max(len(sets), 5)
    title = f"{impact.model.title(superset, 1)}, with its sets and genes"
    return Figure(
        title, compared(impact.between), caption, table, figure, 30 + 46 * rows, 0.04 + 0.045 * rows, 183
    )


def heatmap(impact: Impact, superset: int) -> Figure:
    model, between = impact.model, impact.between
    sets, score = high_impact_sets(impact, superset).head(SHOWN_SETS), model.scores[superset]
    genes = pd.concat(impact.genes(position).head(GENES_IN_HEATMAP) for position in sets.index)
    genes = genes.drop_duplicates("gene").sort_values("effect", ascending=False)
    rows = pd.DataFrame(
        {
            "kind": ["superset"] + ["set"] * len(sets) + ["gene"] * len(genes),
            "name": [superset_name(superset), *sets["set"], *labels(genes)],
        }
    )
    order = np.concatenate([side[np.argsort(-score[side])] for side in between.samples])
    shown = evenly_spaced(len(order), MOST_SAMPLES)
    values = np.vstack([score, impact.set_scores[sets.index], impact.levels[genes.index]])[:, order]
    values = (values - values.mean(axis=1, keepdims=True)) / np.maximum(
        values.std(axis=1, keepdims=True), 1e-9
    )
    cells = draw.z_score_heatmap(values[:, shown])
    ticks = [
        f"<b>{shortened(model.title(superset, 1), 40)}</b>",
        *(shortened(set_title(name), 40) for name in sets["set"]),
        *(f"<i>{shortened(name)}</i>" for name in labels(genes)),
    ]
    names = model.samples["sample"].to_numpy()[order]
    figure = sample_heatmap(cells, list(names), shown, None, draw.labelled_axis(ticks))
    split = int((shown < len(between.samples[0])).sum()) - 0.5
    figure.layout["xaxis"]["title"] = "Samples, by group and superset score"
    figure.add_rule(x=split, line={"color": INK, "width": 2})
    for row in (0.5, len(sets) + 0.5):
        figure.add_rule(y=row, line={"color": INK, "width": 1})
    for group, (start, end) in zip(between.names, ((0, split), (split, len(shown))), strict=True):
        above = {"x": (start + end) / 2, "y": 1, "yref": "paper", "yanchor": "bottom"}
        figure.annotate(**within(end - start, 0, text=shortened(group), **above))
    figure.layout["margin"] = {"t": 24}
    caption = "The superset, its high-impact sets and their leading genes, as z-scores for each row."
    if len(shown) < len(order):
        caption += f" It shows {len(shown):,} of the samples, evenly spaced."
    table = pd.concat([rows, pd.DataFrame(values, columns=names)], axis=1)
    height = 90 + 15 * len(rows)
    return Figure(
        "Heatmap by group", compared(between), caption, table, figure, height, 0.1 + len(rows) / 60, 183
    )
