"""Figures of a two-group comparison."""

import numpy as np

from exprism.analysis.core.variables import CIRCULAR
from exprism.analysis.core.verdict import LEVEL
from exprism.analysis.differential import TEST_TITLES, DifferentialResult
from exprism.analysis.genes.identifiers import labels
from exprism.dashboard.figures import draw
from exprism.dashboard.figures.crowds import genes_to_draw
from exprism.dashboard.figures.figure import NEUTRAL, PALETTE, Figure, plain_all, plot, shortened
from exprism.dashboard.figures.point_labels import point_labels
from exprism.dashboard.figures.samples import LEGEND_ABOVE

_SMALLEST_P = 1e-300


def compared(result: DifferentialResult) -> str:
    unit = "patients" if result.adjustment.replicated else "samples"
    return f"{result.n_case:,} against {result.n_control:,} {unit}"


def fold_changes(result: DifferentialResult) -> Figure:
    """In place of a volcano plot, where there are no p-values to draw."""
    genes = result.genes.dropna(subset="log2_fold_change")
    counts, y = result.test == "deseq2", genes["log2_fold_change"].to_numpy()
    x, names = (
        np.log2(genes["mean"].to_numpy() + 1) if counts else genes["mean"].to_numpy(),
        np.array(plain_all(labels(genes))),
    )
    drawn = genes_to_draw(x, y)
    marker = {"color": PALETTE[0], "size": 4, "opacity": 0.5}
    figure = plot(
        [draw.points(x[drawn], y[drawn], marker, names[drawn])],
        xaxis={"title": "log2(mean count + 1)" if counts else "Mean log expression"},
        yaxis={"title": _change_title(result), "zeroline": True},
        annotations=point_labels(x, y, names, np.argsort(-np.abs(y))),
    )
    caption = f"Each point is a gene. {CIRCULAR} {result.accounting} {result.model}".strip()
    return Figure("Fold changes", compared(result), caption, result.genes, figure, 420, 0.9)


def _change_title(result: DifferentialResult) -> str:
    return f"log2 fold change, {shortened(result.settings.case)} over {shortened(result.settings.control)}"


def volcano(result: DifferentialResult) -> Figure:
    if result.settings.circular:
        return fold_changes(result)
    genes = result.genes.dropna(subset="p_value")
    x, y = genes["log2_fold_change"].to_numpy(), -np.log10(genes["p_value"].to_numpy(float).clip(_SMALLEST_P))
    found, names = (genes["fdr"] < LEVEL).to_numpy(), np.array(plain_all(labels(genes)))
    drawn = genes_to_draw(x, y, found)
    lower, higher = found & (x < 0), found & (x > 0)
    kinds = (
        (drawn & ~found, f"FDR {LEVEL:.0%} or more", {"color": NEUTRAL, "size": 4}),
        (drawn & lower, f"lower ({lower.sum():,})", {"color": PALETTE[0], "size": 4}),
        (drawn & higher, f"higher ({higher.sum():,})", {"color": PALETTE[5], "size": 4}),
    )
    figure = plot(
        draw.points_by_kind(x, y, kinds, names),
        xaxis={"title": _change_title(result), "zeroline": True},
        yaxis={"title": "−log10 p", "rangemode": "tozero"},
        legend=LEGEND_ABOVE,
        annotations=point_labels(x, y, names, np.flatnonzero(found)),
    )
    caption = (
        f"{TEST_TITLES[result.test]}: {found.sum():,} of {len(genes):,} genes differ at {LEVEL:.0%} FDR."
    )
    if result.shuffled_hits >= 0:
        caption += f" With the labels shuffled, {result.shuffled_hits:,} do."
    caption = f"{caption} {result.accounting} {result.model}".strip()
    return Figure("Volcano plot", compared(result), caption, result.genes, figure, 420, 0.9)
