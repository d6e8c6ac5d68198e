"""How well the models of a sweep reconstruct, and how far they agree."""

import numpy as np
import pandas as pd

from exprism.analysis.errors import Refusal
from exprism.analysis.sweep import ALGORITHMS, SweepResult
from exprism.analysis.sweep.settings import REAL
from exprism.analysis.sweep.stability import SAME_FEATURE
from exprism.analysis.util.colours import DIVERGING
from exprism.analysis.util.wording import counted
from exprism.dashboard.figures import draw
from exprism.dashboard.figures.figure import SEQUENTIAL, Figure, plot, shortened
from exprism.dashboard.figures.grouping import Grouping
from exprism.dashboard.pages.sweep.figures.sizes import size_labels, size_plot, with_models

MEASURES = {"r2": "R²", "cross_entropy": "Cross-entropy (as BioBombe)", "sample_r": "Correlation per sample"}
TO_FEATURES = {"page": "sweep", "tab": "features", "model": None, "feature": "", "find": "", "scope": ""}
_READINGS = {
    "r2": (
        "Held-out R²",
        "The variance of held-out samples explained by k latent features; 0 is no better than each gene’s "
        "mean.",
    ),
    "cross_entropy": (
        "Held-out cross-entropy per sample",
        "Lower is better, but PCA and ICA are penalised for each value outside [0, 1].",
    ),
    "sample_r": (
        "Held-out correlation with the reconstruction",
        "Gene means alone give a high correlation, so compare with the dotted lines.",
    ),
}


def reconstruction(models: pd.DataFrame, measure: str, n: str, clickable: bool = True) -> Figure:
    title, reading = _READINGS[measure]
    figure = size_plot(with_models(models), measure, {"title": title}, TO_FEATURES if clickable else None)
    caption = (
        f"{reading} Dotted lines are the same models on permuted data. PCA and ICA "
        f"coincide.{' Click a point for its features.' * clickable}"
    )
    return Figure("Reconstruction of held-out samples", n, caption, models, figure, height=420)


def _by_group(sweep: SweepResult, algorithm: str, grouping: Grouping | None, held_out: bool) -> pd.DataFrame:
    """Groups x sizes, with the size of each group in the index."""
    chosen = sweep.design.held_out == held_out
    groups = grouping.groups[chosen] if grouping else pd.Categorical(["all samples"] * chosen.sum())
    r = pd.DataFrame(sweep.correlations[list(ALGORITHMS).index(algorithm)].T[chosen], columns=sweep.sizes)
    grouped = r.astype(float).groupby(groups, observed=True)
    if not grouped.ngroups:
        raise Refusal("None of these samples has a group.")
    return (
        grouped.mean()
        .set_index(grouped.size().rename("samples"), append=True)
        .rename_axis(["group", "samples"])
    )


def group_correlation(
    sweep: SweepResult, algorithm: str, grouping: Grouping | None, held_out: bool, gain: bool
) -> Figure:
    means = _by_group(sweep, algorithm, grouping, held_out)
    if gain:
        if len(sweep.sizes) < 2:
            raise Refusal("This cohort is large enough for only one size.")
        means = means.diff(axis=1).iloc[:, 1:]
    colours = {"colorscale": DIVERGING, "zmid": 0} if gain else {"colorscale": SEQUENTIAL}
    names = [f"{shortened(name, 20)} ({count})" for name, count in means.index]
    heatmap = draw.heatmap(
        z=means.to_numpy(),
        colorbar={"title": "Gain in mean r" if gain else "Mean Pearson r"},
        hovertext=[
            [f"{name}, k = {k}: {r:.3f}" for k, r in row.items()]
            for name, (_, row) in zip(names, means.iterrows(), strict=True)
        ],
        hoverinfo="text",
        **colours,
    )
    y_axis = draw.labelled_axis(names, autorange="reversed", ticks="")
    figure = plot([heatmap], xaxis=size_labels(list(means.columns)), yaxis=y_axis)
    title, caption = (
        (
            "gain over the previous size",
            "A red cell is a size at which that group’s reconstruction improved.",
        )
        if gain
        else (
            "correlation by group",
            "Correlation of each sample with its reconstruction. A dark row is a poorly reconstructed group.",
        )
    )
    n = counted(sum(count for _, count in means.index), "held-out sample" if held_out else "training sample")
    table = means.rename(columns=lambda k: f"k={k}").reset_index()
    return Figure(
        f"{ALGORITHMS[algorithm]}: {title}", n, caption, table, figure, max(140 + 18 * len(names), 240)
    )


def _between_seeds(sweep: SweepResult) -> pd.DataFrame:
    if sweep.seeds == 1:
        raise Refusal("Seeds can be compared only in the full sweep, which has five.")
    return sweep.stability.dropna(subset="recurrence").drop(columns=["other_algorithm", "other_k"])


def seed_svcca(sweep: SweepResult) -> Figure:
    table = _between_seeds(sweep).drop(columns="recurrence")
    figure = size_plot(with_models(table), "svcca", {"title": "SVCCA", "range": [0, 1.03]}, TO_FEATURES)
    caption = (
        "At 1, two seeds span the same gene space, though their features may differ. Dotted lines are "
        "permuted data, where agreement shows only that the algorithm is deterministic. PCA has no random "
        "step."
    )
    return Figure(
        "Stability of the latent space across seeds", counted(sweep.seeds, "seed"), caption, table, figure
    )


def recurrence(sweep: SweepResult) -> Figure:
    table = _between_seeds(sweep).drop(columns="svcca")
    axis = {
        "title": "Share of features that recur",
        "range": [-0.02, 1.03],
        "tickformat": ".0%",
        "hoverformat": ".0%",
    }
    figure = size_plot(with_models(table), "recurrence", axis, TO_FEATURES)
    caption = (
        f"The share of a model’s features that another seed also finds, matched one to one at |r| > "
        f"{SAME_FEATURE}. This is the stricter test. NMF’s seeds start from nearly the same point."
    )
    return Figure("Stability of features across seeds", counted(sweep.seeds, "seed"), caption, table, figure)


def _similarities(square: pd.DataFrame, axis: dict[str, object], **text: object) -> draw.Plot:
    values = square.combine_first(square.T).loc[square.index, square.index].to_numpy(float)
    heatmap = draw.heatmap(
        z=values.round(3),
        zmin=0,
        zmax=1,
        colorscale=SEQUENTIAL,
        colorbar={"title": "SVCCA"},
        hovertemplate="%{z:.2f}<extra></extra>",
        hoverongaps=False,
        **text,
    )
    return plot([heatmap], xaxis=axis, yaxis={**axis, "autorange": "reversed"})


def between_algorithms(sweep: SweepResult, k: int) -> Figure:
    table = sweep.stability.query(
        "data == @REAL and k == @k and other_k == @k", local_dict={"k": k, "REAL": REAL}
    )
    names = list(ALGORITHMS)
    square = table.pivot(index="algorithm", columns="other_algorithm", values="svcca").reindex(
        index=names, columns=names
    )
    figure = _similarities(square, draw.labelled_axis(list(ALGORITHMS.values())), texttemplate="%{z:.2f}")
    caption = "SVCCA between algorithms, averaged over seeds. The diagonal compares an algorithm’s own seeds."
    return Figure(
        "Agreement between algorithms", f"k = {k}", caption, table.drop(columns="recurrence"), figure
    )


def across_sizes(sweep: SweepResult, algorithm: str) -> Figure:
    pairs = sweep.stability
    table = pairs[(pairs["algorithm"] == algorithm) & (pairs["k"] != pairs["other_k"])].drop(
        columns="recurrence"
    )
    if table.empty:
        raise Refusal("This cohort is large enough for only one size.")
    square = table.pivot(index="k", columns="other_k", values="svcca").reindex(
        index=sweep.sizes, columns=sweep.sizes
    )
    figure = _similarities(square.mask(np.eye(len(square), dtype=bool), 1), size_labels(sweep.sizes))
    caption = "SVCCA between sizes. At 1, the larger model holds all of the smaller one’s space."
    if algorithm == "ica" and sweep.settings.ica == "samples":
        caption += (
            " In large ICA models it is too low, as SVCCA drops their smallest weights, which are the "
            "strongest trends."
        )
    return Figure(f"{ALGORITHMS[algorithm]}: agreement between sizes", "seed 0", caption, table, figure)
