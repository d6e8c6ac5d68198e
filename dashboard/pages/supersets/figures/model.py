"""Figures of a superset model's fit, and of new samples scored on it."""

import numpy as np
import pandas as pd

from exprism.analysis.core import Array
from exprism.analysis.errors import Refusal
from exprism.analysis.supersets import Scored, SupersetResult
from exprism.analysis.util.wording import counted
from exprism.dashboard.figures import draw
from exprism.dashboard.figures.figure import DOTTED, NEUTRAL, PALETTE, Figure, plot, shortened
from exprism.dashboard.figures.grouping import Grouping
from exprism.dashboard.figures.samples import LEGEND_ABOVE

COLOURS = {"superset": PALETTE[6], "set": PALETTE[9]}
ERROR = "Mean squared error"
SHOWN_SUPERSETS, NEIGHBOURS = 15, 10


def training_curve(model: SupersetResult) -> Figure:
    history = model.history
    lines = {
        "training": ("training samples", NEUTRAL),
        "stopping": ("validation samples", COLOURS["superset"]),
    }
    traces = [
        draw.scatter(
            x=history["epoch"],
            y=history[f"{role}_mse"],
            name=f"{name} ({model.count(role):,})",
            mode="lines+markers",
            line={"color": colour, "width": 2},
            marker={"size": 3},
        )
        for role, (name, colour) in lines.items()
    ]
    y_axis = {"title": ERROR, "rangemode": "tozero", "hoverformat": ".3f"}
    figure = plot(traces, xaxis={"title": "Epoch"}, yaxis=y_axis, legend=LEGEND_ABOVE)
    figure.add_rule(x=model.best_epoch, line=DOTTED)
    caption = (
        "The error in reconstructing each sample’s genes from its supersets. The validation samples choose "
        f"the epoch that is kept, {model.best_epoch} (dotted), and are never trained on."
    )
    if len(history) == model.settings.epochs:
        caption += " Training reached the limit on epochs, so more might help."
    return Figure("Training", counted(len(history), "epoch"), caption, history, figure, 300, 0.7)


def held_out_error(model: SupersetResult) -> Figure:
    errors, own = model.errors, model.error("supersets")
    titles = {"gene_means": "Gene means", "pca": "PCA, {} components", "supersets": "{} supersets"}
    names = [titles[row.model].format(row.dimensions) for row in errors.itertuples()]
    bars = draw.horizontal_bars(
        errors["heldout_mse"],
        names,
        np.where(errors["model"] == "supersets", COLOURS["superset"], NEUTRAL),
        texttemplate="%{x:.3g}",
        hoverinfo="skip",
    )
    figure = plot([bars], xaxis={"title": ERROR}, yaxis={"autorange": "reversed", "ticks": ""})
    better = errors["dimensions"][(errors["model"] == "pca") & (errors["heldout_mse"] < own)]
    if own >= model.error("gene_means"):
        verdict = "The supersets do no better than each gene’s mean."
    else:
        verdict = f"The supersets explain {1 - own / model.error('gene_means'):.0%} of the variance."
        verdict += f" PCA explains more with {better.min()} components." if len(better) else ""
    caption = f"{verdict} These samples were used for neither training nor early stopping."
    return Figure(
        "Held-out error", counted(model.count("held out"), "sample"), caption, errors, figure, 300, 0.6
    )


def _scores_of(scored: Scored, sample: int) -> Array:
    if np.isnan(scores := scored.scores[:, sample]).any():
        raise Refusal("A sample that is not comparable gets no scores.")
    return scores


def new_sample(model: SupersetResult, scored: Scored, sample: int) -> Figure:
    name, own, cohort = (
        scored.samples["sample"][sample],
        _scores_of(scored, sample),
        model.scores[model.alive],
    )
    mean, spread = cohort.mean(axis=1), cohort.std(axis=1)
    lower, upper = np.quantile(cohort, [0.025, 0.975], axis=1)
    table = pd.DataFrame({"superset": model.alive + 1, "score": own[model.alive]})
    table = table.assign(
        z=(table["score"] - mean) / spread,
        cohort_lower=(lower - mean) / spread,
        cohort_upper=(upper - mean) / spread,
    )
    table["title"] = list(map(model.title, model.alive))
    table = table.sort_values("z", key=abs, ascending=False, ignore_index=True)
    top = table.head(SHOWN_SUPERSETS)
    names = [shortened(model.title(number - 1, sets=1)) for number in top["superset"]]
    usual = draw.bar(
        base=top["cohort_lower"],
        x=top["cohort_upper"] - top["cohort_lower"],
        y=names,
        orientation="h",
        marker={"color": NEUTRAL, "opacity": 0.4},
        name="95% of the cohort",
        hoverinfo="skip",
    )
    marker = {"color": COLOURS["superset"], "size": 9}
    points = draw.points(top["z"], names, marker, name=shortened(name), customdata=top["superset"])
    figure = plot(
        [usual, points],
        {"tab": "one", "node": None, "of": "halves"},
        xaxis={"title": "z-score in the cohort", "zeroline": True, "hoverformat": ".1f"},
        yaxis={"autorange": "reversed", "ticks": ""},
        legend=LEGEND_ABOVE,
    )
    outside = int((~table["z"].between(table["cohort_lower"], table["cohort_upper"])).sum())
    caption = (
        f"The supersets in which this sample is most extreme. It is outside the grey range in {outside} of "
        f"{len(table)}, vs {0.05 * len(table):.0f} expected. Click a point to open that superset."
    )
    return Figure(f"Supersets of {name}", "1 sample", caption, table, figure, 420, 1.0)


def neighbours(model: SupersetResult, scored: Scored, sample: int, grouping: Grouping | None) -> Figure:
    distance = np.linalg.norm(model.scores - _scores_of(scored, sample)[:, None], axis=0)
    table = pd.DataFrame({"sample": model.samples["sample"], "distance": distance})
    if grouping:
        table["group"] = np.asarray(grouping.groups)
    caption = "By Euclidean distance over the supersets. Some sample is always nearest, however far away."
    nearest = table.nsmallest(NEIGHBOURS, "distance")
    return Figure("Its nearest samples in the cohort", f"{len(nearest)} of {len(table):,}", caption, nearest)
