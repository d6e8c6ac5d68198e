"""One sample across the genes. `genes` is its table from `Scored.of_sample`, indexed by row in the cohort."""

import numpy as np
import pandas as pd

from exprism.analysis.genes.identifiers import labels
from exprism.analysis.outliers import OutlierSettings
from exprism.analysis.outliers.abeille.divergence import log_ratios
from exprism.analysis.outliers.candidates import ANSWERS, SIDES
from exprism.analysis.util.wording import counted
from exprism.dashboard.figures import draw
from exprism.dashboard.figures.crowds import genes_to_draw
from exprism.dashboard.figures.figure import NEUTRAL, Figure, plain_all, plot
from exprism.dashboard.figures.labels import name_points
from exprism.dashboard.figures.samples import LEGEND_ABOVE
from exprism.dashboard.pages.outliers.figures.genes import HIGHER, LOWER

RUNNERS_UP = 8


def _ranked(genes: pd.DataFrame, called: bool) -> pd.DataFrame:
    return genes[genes["aberrant"] == called].sort_values("score", ascending=False, kind="stable")


def calls(genes: pd.DataFrame, settings: OutlierSettings) -> Figure:
    table = _ranked(genes, True)
    how = (
        f"Called at {100 * settings.fdr:g}% FDR within this sample; the score is |t|."
        if settings.method == "ridge"
        else "Called by ABEILLE’s tree, with no p-value or error control; the score is |divergence| "
        "relative to this sample’s noise."
    )
    caption = f"{how} Healthy people have a few such genes too, so confirm a finding independently."
    return Figure("Aberrant genes", f"{len(table):,} of {len(genes):,} tested", caption, table)


def runners_up(genes: pd.DataFrame) -> Figure:
    caption = (
        "Every sample has such a list, so these are not significant. To check a gene that you suspect, use "
        "Candidate genes."
    )
    return Figure("Highest scores not called", "", caption, _ranked(genes, False).head(RUNNERS_UP))


def volcano(genes: pd.DataFrame) -> Figure:
    genes, tested = genes.sort_values("score", ascending=False, kind="stable"), genes["p_value"].notna().any()
    x = log_ratios(genes["count"].to_numpy(), genes["expected"].to_numpy())
    y = -np.log10(genes["p_value"].to_numpy()) if tested else genes["score"].to_numpy()
    called, names = genes["aberrant"].to_numpy(), np.array(plain_all(labels(genes)))
    drawn = genes_to_draw(x, y, called)
    kinds = (
        (drawn & ~called, "not called", {"color": NEUTRAL, "size": 4}),
        (called & (x < 0), "called low", {"color": LOWER, "size": 8}),
        (called & (x >= 0), "called high", {"color": HIGHER, "size": 8}),
    )
    figure = plot(
        draw.points_by_kind(x, y, kinds, names, genes.index.astype(str)),
        click={"tab": "gene", "row": None},
        xaxis={"title": "log2(observed / expected)", "zeroline": True},
        yaxis={"title": "−log10 p" if tested else "Score", "rangemode": "tozero"},
        legend=LEGEND_ABOVE,
    )
    name_points(figure, x[called], y[called], names[called], where="far")
    caption = (
        "A large change scores low in a gene that has few reads or varies widely. Click a gene to see it."
    )
    return Figure("Volcano plot", counted(len(genes), "gene"), caption, genes, figure, 340, 0.9)


def _naming(sample: str, answers: pd.DataFrame) -> pd.DataFrame:
    """An exported table must say whose it is."""
    return answers.assign(sample=sample)[["sample", *answers.columns]]


def candidates(sample: str, answers: pd.DataFrame) -> Figure:
    tally = answers["answer"].value_counts()
    caption = (
        "The detectable decrease and increase are the smallest fold changes at which the gene would have "
        "been called in this sample. A gene within range may still be mis-spliced or expressed from one "
        "allele, which is not tested. A true change of just that size is called about half the time."
    )
    n = ", ".join(f"{tally[name]} {name}" for name in ANSWERS if name in tally)
    return Figure("Candidate genes", n, caption, _naming(sample, answers))


def both_tools(sample: str, answers: pd.DataFrame) -> Figure:
    tally = answers["called_by"].value_counts()
    caption = (
        "Disagreements come first, and the numbers are Exprism’s. Tools differ most near the threshold and "
        "in genes with few reads. Click a gene to see its counts across the cohort."
    )
    n = ", ".join(f"{tally.get(side, 0)} by {side}" for side in SIDES)
    return Figure("Calls of both tools", n, caption, _naming(sample, answers))
