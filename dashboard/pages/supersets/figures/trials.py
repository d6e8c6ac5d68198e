"""Supersets put to the test: against survival, in a second set of patients, and as a classifier."""

import numpy as np
import pandas as pd

from exprism.analysis.core import variables
from exprism.analysis.core.verdict import LEVEL
from exprism.analysis.stats.cross_validation import ACCURACY_LEVEL
from exprism.analysis.supersets import Classification, Prognosis, Reproducibility
from exprism.analysis.supersets.classifier import MODELS
from exprism.analysis.util.wording import counted, listed
from exprism.dashboard.figures import draw
from exprism.dashboard.figures.confusion import confusion_plot
from exprism.dashboard.figures.figure import DOTTED, NEUTRAL, RULE, Figure, plain_all, plot
from exprism.dashboard.figures.samples import LEGEND_ABOVE
from exprism.dashboard.figures.survival import tally
from exprism.dashboard.pages.supersets.figures.model import COLOURS

TITLES = {"superset": "Supersets", "set": "Gene sets"}


def survival_screen(found: Prognosis) -> Figure:
    table, rng = found.table, np.random.default_rng(0)
    passed = table["p_value"] <= LEVEL
    traces, ticks = [], []
    for place, (level, title) in enumerate(TITLES.items()):
        rows = table[table["level"] == level]
        hit = passed[rows.index]
        ticks.append(f"{title}<br>{hit.sum():,} of {len(rows):,} pass")
        for part, marker in (
            (rows[~hit], {"color": NEUTRAL, "size": 4, "opacity": 0.6}),
            (rows[hit], {"color": COLOURS[level]}),
        ):
            traces.append(
                draw.points(
                    place + rng.uniform(-0.38, 0.38, len(part)),
                    part["z"],
                    marker,
                    plain_all(part["title"]),
                    customdata=part.index,
                )
            )
    figure = plot(
        traces,
        {"pick": None},
        xaxis={"tickvals": [0, 1], "ticktext": ticks, "ticks": "", "range": [-0.5, 1.5]},
        yaxis={"title": "z (above 0: high score, worse survival)", "zeroline": True},
        showlegend=False,
    )
    for side in (-1, 1):
        figure.add_rule(y=side * found.threshold, line=DOTTED)
    caption = (
        f"Dotted lines are the permutation threshold, at a {LEVEL:.0%} family-wise error rate. "
        + ("" if passed.any() else "No point passes it: not significant. ")
        + "Click a point for its curves."
    )
    exported = table.drop(columns="position").rename(columns={"p_value": "corrected_p_value"})
    return Figure("Survival screen", tally(found.patients), caption, exported, figure, 436)


def reproducibility(found: Reproducibility) -> Figure:
    table = found.table
    jaccard = table.pivot(index="split", columns="level", values="jaccard")[list(TITLES)]
    means, chance = (np.array(list(found.means(column).values())) for column in ("jaccard", "chance_jaccard"))
    titles = list(TITLES.values())
    traces = [
        draw.bar(x=titles, y=means, marker={"color": list(COLOURS.values())}, showlegend=False, width=0.5)
    ]
    traces += [
        draw.scatter(
            x=titles,
            y=row,
            mode="lines+markers",
            line={"color": RULE},
            name="one split",
            showlegend=split == 1,
            hoverinfo="y",
        )
        for split, row in jaccard.iterrows()
    ]
    dash = {"symbol": "line-ew", "size": 60, "line": {"color": "#D55E00", "width": 2.5}}
    traces.append(draw.points(titles, chance, dash, name="survival permuted"))
    y_axis = {
        "title": "Jaccard index, training vs test patients",
        "rangemode": "tozero",
        "hoverformat": ".3f",
    }
    figure = plot(traces, yaxis=y_axis, legend=LEGEND_ABOVE)
    caption = (
        f"Overlap between the supersets or sets with log-rank p < {LEVEL} in the 60% training patients and "
        f"in the other 40%. The mean Jaccard index is {means[0]:.3f} for supersets and {means[1]:.3f} for "
        f"gene sets (bars), vs {chance[0]:.3f} and {chance[1]:.3f} with survival permuted. Supersets are "
        f"ahead in {(jaccard['superset'] > jaccard['set']).sum()} of {counted(len(jaccard), 'split')}."
    )
    return Figure("Replication in held-out patients", tally(found.patients), caption, table, figure, 380)


def accuracy(found: Classification) -> Figure:
    table = found.accuracies()
    share = 100 * table[["accuracy", "lower", "upper"]]
    errors = {"array": share["upper"] - share["accuracy"], "arrayminus": share["accuracy"] - share["lower"]}
    points = draw.points(
        share["accuracy"],
        [f"{MODELS[row.model]}<br><b>{row.accuracy:.1%}</b>" for row in table.itertuples()],
        {"color": [*COLOURS.values(), NEUTRAL, NEUTRAL, NEUTRAL], "size": 10},
        error_x={**errors, "color": RULE, "thickness": 1.5, "width": 0},
        customdata=table["model"],
        hoverinfo="y",
    )
    figure = plot(
        [points],
        {"model": None},
        xaxis={
            "title": "Cross-validated accuracy (%)",
            "range": [max(100 * min(found.chance, table["lower"].min()) - 8, 0), 101],
        },
        yaxis={"autorange": "reversed", "ticks": ""},
    )
    figure.add_rule(x=100 * found.chance, line=DOTTED)
    caption = (
        f"Accuracy with 95% CI, cross-validated by patient; the dotted line, {found.chance:.0%}, is the "
        f"baseline of always {found.guess}."
    )
    if variables.from_expression(found.variable):
        caption += (
            " Circular: these groups were derived from the same data, so a high accuracy is no "
            "evidence for them."
        )
    elif np.isfinite(found.p_value):
        test = f"p = {found.p_value:.2g}, where {ACCURACY_LEVEL:g} is needed"
        caption += f" Supersets vs baseline: {found.verdict.lower()} ({test})."
    caption = " ".join([caption, *found.adjustment.doubts])
    if found.left_out:
        caption += f" Too small to train on: {listed(found.left_out)}."
    n = counted(len(found.predictions), "sample")
    return Figure(f"Predicting {found.variable}", n, caption, table, figure, 380, 0.6)


def confusion(found: Classification, model: str) -> Figure:
    counts = found.confusion(model)
    figure = confusion_plot(counts, found.classes, found.classes)
    pairs = pd.MultiIndex.from_product([found.classes] * 2, names=["group", "predicted"]).to_frame(
        index=False
    )
    balanced = found.accuracies().set_index("model")["balanced_accuracy"][model]
    caption = f"Correct predictions lie on the diagonal. The balanced accuracy is {balanced:.0%}."
    n, height = counted(int(counts.sum()), "sample"), max(320, 100 + 22 * len(counts))
    right, others = np.diag(counts), counts.sum() - counts.sum(axis=1)
    table = pairs.assign(
        samples=counts.ravel(),
        group_sensitivity=np.repeat(right / counts.sum(axis=1), len(counts)),
        group_specificity=np.repeat(1 - (counts.sum(axis=0) - right) / others, len(counts)),
    )
    return Figure("Confusion matrix", n, caption, table, figure, height)
