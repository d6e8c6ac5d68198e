"""Finding a trait among the features of a sweep, and predicting it from them."""

import numpy as np
import pandas as pd

from exprism.analysis.core.variables import CIRCULAR
from exprism.analysis.errors import Refusal
from exprism.analysis.sweep import Prediction, SweepResult, Trait
from exprism.analysis.sweep.prediction import HELD_OUT, INPUTS
from exprism.dashboard.figures import draw
from exprism.dashboard.figures.figure import NEUTRAL, PALETTE, Figure, plot
from exprism.dashboard.figures.samples import LEGEND_ABOVE
from exprism.dashboard.pages.sweep.figures.sizes import dashed, size_plot

_COLOURS = dict(zip(INPUTS, (PALETTE[0], PALETTE[1], NEUTRAL, PALETTE[2]), strict=True))


def sides(result: Trait | Prediction, held_out: bool = False) -> str:
    cases, controls = result.counts[2:] if held_out else result.counts[:2]
    return f"{cases:,} vs {controls:,} patients"


def search(trait: Trait, sweep: SweepResult) -> Figure:
    best = trait.best.assign(size=trait.best["t"].abs(), target=trait.best["feature"])
    axis = {"title": "|t| of the best feature", "rangemode": "tozero"}
    figure = size_plot(best, "size", axis, {"feature": None})
    caption = (
        "Each point is the feature of that algorithm and size that best separates the groups; click one to "
        "open it."
    )
    if trait.threshold is not None:
        ends = [sweep.sizes[0], sweep.sizes[-1]]
        figure.data.append(draw.lines(ends, [trait.threshold] * 2, dashed(), name="permutation threshold"))
        caption += (
            f" The dashed line is the 5% permutation threshold for the best of all {trait.searched:,} "
            "features."
        )
    caption = " ".join([caption, *([CIRCULAR] if trait.threshold is None else trait.adjustment.sentences)])
    table = trait.tables()["trait"].assign(top_genes=sweep.leading_genes(best["feature"].to_numpy(), 8))
    return Figure("The best feature at each size", sides(trait), caption, table, figure)


def _conditions(prediction: Prediction) -> str:
    """What a caption must add for its figure to be read rightly."""
    covariates = prediction.settings.covariates
    sentences = [
        *([f"Every classifier was also given {', '.join(covariates)}."] if covariates else []),
        *prediction.conditions,
    ]
    return "".join(f" {sentence}" for sentence in sentences)


def curves(prediction: Prediction, patients: str, precision: bool) -> Figure:
    areas = prediction.performance[prediction.performance["patients"] == patients].set_index("input")
    if areas.empty:
        raise Refusal(f"Too few were held out to tell: {sides(prediction, held_out=True)}.")
    tables, share, traces = (
        [prediction.curve(name, patients) for name in areas.index],
        areas["prevalence"].iloc[0],
        [],
    )
    for name, table in zip(areas.index, tables, strict=True):
        x, y = table[["recall", "precision"] if precision else ["false_positive_rate", "recall"]].to_numpy().T
        line = {"color": _COLOURS[name], "width": 1.6, "shape": "vh" if precision else "linear"}
        label = f"{INPUTS[name]} {areas.at[name, 'aupr' if precision else 'auroc']:.2f}"
        start = y[0] if precision else 0
        traces.append(draw.lines(np.r_[0, x], np.r_[start, y], line, name=label))
    chance = [share, share] if precision else [0, 1]
    traces.append(draw.lines([0, 1], chance, dashed(), showlegend=False))
    x_title, y_title = ("Recall", "Precision") if precision else ("False positive rate", "True positive rate")
    axis = {"range": [-0.01, 1.02], "hoverformat": ".2f"}
    figure = plot(
        traces, xaxis={"title": x_title, **axis}, yaxis={"title": y_title, **axis}, legend=LEGEND_ABOVE
    )
    caption = (
        f"The legend gives each area ({'AUPR' if precision else 'AUROC'}), and the dashed line is a random "
        f"classifier. Every patient was held out when scored.{_conditions(prediction)}"
    )
    title = "Precision and recall" if precision else "ROC curve"
    n = f"{sides(prediction, patients == HELD_OUT)}, {patients}"
    return Figure(title, n, caption, pd.concat(tables), figure)


def performance(prediction: Prediction) -> Figure:
    caption = (
        f"The {sides(prediction, held_out=True)} held out were not used to fit the features either, but "
        "they are few. A random classifier has an AUROC of 0.5, and an AUPR equal to the share of "
        f"cases.{_conditions(prediction)}"
    )
    return Figure(
        "Classifier performance",
        sides(prediction),
        caption,
        prediction.tested,
        methods=prediction.methods_paragraph(),
    )


def kept(prediction: Prediction, sweep: SweepResult) -> Figure:
    table = prediction.kept
    if table.empty:
        raise Refusal("The elastic net kept no feature.")
    genes = np.where(table["feature"] >= 0, sweep.leading_genes(table["feature"].to_numpy(), 6), "")
    caption = (
        f"A positive weight predicts {prediction.names[0]}. Correlated features share their weight, and "
        "some are kept even by a classifier that is no better than random."
    )
    n = f"{(table['feature'] >= 0).sum():,} of {prediction.offered:,}"
    return Figure("Selected features", n, caption, table.drop(columns="feature").assign(top_genes=genes))
