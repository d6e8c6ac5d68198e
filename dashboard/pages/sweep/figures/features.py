"""One latent feature: its genes, its gene sets and its scores, here and in another cohort."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from exprism.analysis.core import Array
from exprism.analysis.core.verdict import LEVEL
from exprism.analysis.genes.identifiers import labels
from exprism.analysis.sweep import Coverage, SweepResult
from exprism.analysis.sweep.projection import Network, bonferroni_p
from exprism.analysis.util.colours import DIVERGING
from exprism.analysis.util.wording import counted
from exprism.dashboard.figures import draw
from exprism.dashboard.figures.figure import Figure, plot, shortened
from exprism.dashboard.figures.samples import Grouping, boxes, with_group


def listing(sweep: SweepResult, coverage: Coverage | None, rows: Array, found: str) -> Figure:
    table = sweep.feature_table.iloc[rows][["algorithm", "k", "seed", "unit", "recurs"]]
    table = table.rename(columns={"unit": "feature"}).assign(top_genes=sweep.leading_genes(rows, 8))
    table["recurs"] = table["recurs"].where((table["algorithm"] != "pca") & (sweep.seeds > 1))
    if coverage:
        table = table.join(coverage.labels.drop(columns=["algorithm", "k", "seed", "feature"]))
    caption = (
        "↓ marks a gene of negative weight. “Recurs” counts the other seeds that find the feature. A set "
        "is named if it passes the correction for the model’s features and all sets. That describes the "
        "feature; it does not show that a pathway is active, since genes of a set rise and fall together "
        "in any data. Click a feature to open it."
    )
    return Figure("Features", found, caption, table)


def top_genes(sweep: SweepResult, feature: int) -> Figure:
    genes = sweep.design.genes.iloc[sweep.top_genes[feature]][["gene", "symbol"]]
    table = genes.assign(weight=np.asarray(sweep.top_weights[feature], float).round(2))
    bars = draw.horizontal_bars(
        table["weight"],
        list(range(len(table))),
        np.where(table["weight"] > 0, DIVERGING[-3], DIVERGING[2]),
        customdata=labels(table),
        hoverinfo="x",
    )
    figure = plot(
        [bars],
        {"page": "survival", "tab": "gene", "gene": None},
        xaxis={"title": "Weight, over the feature’s typical weight", "zeroline": True},
        yaxis=draw.labelled_axis([shortened(name) for name in labels(table)], autorange="reversed", ticks=""),
    )
    caption = (
        "Among 8,000 weights of pure noise the largest is about 4. A few long bars mean a feature of few "
        "genes."
    )
    return Figure("Top genes", sweep.feature_title(feature), caption, table, figure)


def scores(
    feature: str, values: Array, names: Sequence[str], grouping: Grouping | None, caption: str
) -> Figure:
    table = with_group(pd.DataFrame({"sample": names, "score": values}), grouping)
    figure = boxes(values, names, grouping, f"Score on {feature}")
    return Figure("Scores", counted(len(table), "sample"), caption, table, figure)


def projected_sets(network: Network, algorithm: str, weights: Array, features_in_model: int) -> Figure:
    z = network.feature_z(weights, algorithm)
    p_value = bonferroni_p(z, features_in_model * len(z))
    table = pd.DataFrame({"set": network.names, "size": network.sizes, "z": z, "p_value": p_value})
    caption = (
        "Network projection uses every gene’s weight: z is how far the set stands from rewired sets. The p "
        "is corrected for all sets and all the model’s features."
    )
    n = f"{(p_value < LEVEL).sum():,} of {len(z):,} pass"
    return Figure("Sets by projection", n, caption, table.sort_values("z", key=np.abs, ascending=False))
