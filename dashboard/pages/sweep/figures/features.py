"""One latent feature: its genes, its gene sets and its scores, here and in another cohort."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from exprism.analysis.core import Array
from exprism.analysis.core.verdict import LEVEL
from exprism.analysis.errors import Refusal
from exprism.analysis.genes.identifiers import labels
from exprism.analysis.sweep import Coverage, SweepResult
from exprism.analysis.sweep.projection import Network, bonferroni_p
from exprism.analysis.sweep.recurring import ALIKE, Recurring
from exprism.analysis.sweep.top_genes import FEWEST_IN_SET, TopGenes, top_size
from exprism.analysis.util.colours import DIVERGING
from exprism.dashboard.figures import draw
from exprism.dashboard.figures.boxes import BoxFigure, box_figure
from exprism.dashboard.figures.figure import Figure, plot, shortened
from exprism.dashboard.figures.grouping import Grouping


def listing(
    sweep: SweepResult, coverage: Coverage | None, rows: Array, recurring: Recurring | None
) -> Figure:
    table = sweep.feature_table.iloc[rows][["algorithm", "k", "seed", "unit", "recurs"]]
    table = table.rename(columns={"unit": "feature"}).assign(top_genes=sweep.leading_genes(rows, 8))
    table["recurs"] = table["recurs"].where((table["algorithm"] != "pca") & (sweep.seeds > 1))
    if coverage:
        table = table.join(coverage.labels.drop(columns=["algorithm", "k", "seed", "feature"]))
    title, top = "Features", top_size(len(sweep.design.genes))
    about = "“Other seeds” counts those that find the feature. " * int(table["recurs"].notna().any())
    if recurring:
        title, table = "Recurring features", table.join(recurring.table.set_index("feature"))
        about = (
            f"Each row represents the features, at two or more sizes, that share {ALIKE:.0%} of its top "
            f"{top} genes. All models were fitted to the same samples, so recurrence is not replication. "
            f"Mean r is the correlation between those genes, vs at most {recurring.permuted_r:.2f} in "
            "permuted data. "
        )
    caption = (
        f"{about}↓ marks a negative weight. After a label is the number of the top {top} genes that are in "
        "the set. An unlabelled feature may still be real. Click a feature to open it."
    )
    return Figure(title, f"{len(rows):,} of {len(sweep.features):,}", caption, table)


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
        xaxis={"title": "Relative weight", "zeroline": True},
        yaxis=draw.labelled_axis([shortened(name) for name in labels(table)], autorange="reversed", ticks=""),
    )
    caption = (
        "The genes of largest weight, relative to the feature’s typical weight. Pure noise reaches about 4 "
        "among 8,000 genes."
    )
    return Figure("Top genes", sweep.feature_title(feature), caption, table, figure)


def scores(
    feature: str, values: Array, names: Sequence[str], grouping: Grouping | None, caption: str
) -> BoxFigure:
    scored = pd.Series(values, names, name="score")
    return box_figure(f"Scores of {feature}", scored, grouping, "Feature score", caption)


def top_gene_sets(network: Network, share: float, weights: Array, features_in_model: int) -> Figure:
    sets, top = TopGenes.of(weights[None], network.background).sets(), top_size(len(weights))
    if sets.empty:
        raise Refusal(f"No set of this collection has {FEWEST_IN_SET} of the feature’s top {top} genes.")
    p_value = bonferroni_p(sets["z"].round(2), features_in_model * len(network.names))
    enriched, beyond = p_value < LEVEL, sets["share"] > share
    table = sets.drop(columns="feature").assign(
        set=network.names[sets["set"]] + np.where(sets["z"] < 0, "↓", ""),
        p_value=p_value,
        verdict=np.where(enriched, np.where(beyond, "Significant", "Not above rotations"), "Not significant"),
    )
    caption = (
        f"Fisher’s exact test of the top {top} genes, corrected for all sets and all the model’s features. "
        f"A set must also carry over {share:.1%} of the squared weight, which few random rotations reach. "
        "The strongest of each sign that passes is the label."
    )
    n = f"{(enriched & beyond).sum():,} of {len(network.names):,} pass"
    return Figure("Sets among its top genes", n, caption, table.sort_values("z", key=np.abs, ascending=False))


def projected_sets(network: Network, algorithm: str, weights: Array, features_in_model: int) -> Figure:
    z = network.feature_z(weights, algorithm)
    p_value = bonferroni_p(z, features_in_model * len(z))
    table = pd.DataFrame({"set": network.names, "size": network.sizes, "z": z, "p_value": p_value})
    caption = (
        "Network projection uses every gene’s weight: z compares the set with permuted networks. The p is "
        "corrected for all sets and all the model’s features."
    )
    n = f"{(p_value < LEVEL).sum():,} of {len(z):,} pass"
    return Figure("Sets by projection", n, caption, table.sort_values("z", key=np.abs, ascending=False))
