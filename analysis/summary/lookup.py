"""Searching, and one gene or sample as each method sees it."""

from difflib import get_close_matches
from typing import Literal

import numpy as np
import pandas as pd

from exprism.analysis.core.cohort import Cohort
from exprism.analysis.errors import NotFound
from exprism.analysis.genes.resolver import Resolver, absence
from exprism.analysis.genes.typed import search_sets
from exprism.analysis.outliers import OutlierResult
from exprism.analysis.preprocess.expression import log_expression
from exprism.analysis.ranking import RankingResult
from exprism.analysis.stats.extremes import described_features, described_supersets, extremes
from exprism.analysis.summary.components import of_supersets
from exprism.analysis.summary.fits import Fits
from exprism.analysis.supersets import SupersetResult
from exprism.analysis.sweep import Coverage, SweepResult
from exprism.analysis.util.wording import listed


def search(cohort: Cohort, text: str) -> tuple[Literal["gene", "sample", "set"], int]:
    """What the text names: a sample's position, some gene sets, or the first gene that it can mean."""
    text, samples = text.strip(), cohort.samples.index.astype(str).str.casefold()
    if (exact := samples == text.casefold()).any():
        return "sample", int(exact.argmax())
    if meanings := Resolver(cohort.genes).meanings(text):
        if meanings[0].row >= 0:
            return "gene", meanings[0].row
        if not (text.isalpha() and text.islower() and search_sets(text)):
            raise NotFound(absence(text, meanings))
        return "set", 0
    partly = np.flatnonzero(samples.str.contains(text.casefold(), regex=False))
    if len(partly) == 1:
        return "sample", int(partly[0])
    if search_sets(text):
        return "set", 0
    if len(partly):
        raise NotFound(f"Several samples have that in their name: {listed(cohort.samples.index[partly])}.")
    alike = {name.upper(): name for name in cohort.genes["symbol"] if name[:1].upper() == text[:1].upper()}
    close = [alike[name] for name in get_close_matches(text.upper(), alike, 3, 0.75)]
    advice = f" Did you mean {' or '.join(close)}?" if close else ""
    raise NotFound(f"No gene, gene set or sample is called “{text}”.{advice}")


def features_of_gene(sweep: SweepResult, gene: str) -> pd.DataFrame:
    """Those that have it among their top genes, indexed by their rows, where it weighs most first."""
    rows, places = np.isin(sweep.top_genes, np.flatnonzero(sweep.design.genes["gene"] == gene)).nonzero()
    table = sweep.feature_table.iloc[rows][["algorithm", "k", "seed", "unit"]].rename(
        columns={"unit": "feature"}
    )
    weights = sweep.top_weights[rows, places].astype(float).round(2)
    table = table.assign(weight=weights, rank=places + 1, top_genes=sweep.leading_genes(rows, 6))
    return table.sort_values("weight", key=np.abs, ascending=False, kind="stable")


def supersets_of_gene(model: SupersetResult, gene: str) -> pd.DataFrame:
    """Those that have it among their leading genes of either sign, indexed by their numbers."""
    components = of_supersets(model)
    column = components.weights[:, (components.genes["gene"] == gene).to_numpy()].sum(axis=1)
    rank = (np.abs(components.weights) >= np.abs(column)[:, None]).sum(axis=1)
    typical = np.sqrt(np.square(components.weights).mean(axis=1))
    table = described_supersets(model).assign(weight=column / np.maximum(typical, 1e-30), rank=rank)
    return table[rank <= components.list_size].sort_values("rank", kind="stable")


def outliers_of_gene(result: OutlierResult, row: int) -> pd.DataFrame:
    """Its calls, indexed by their samples' positions."""
    calls = result.calls
    return calls[calls["gene"] == result.genes["gene"].iloc[row]].droplevel("row")


def ranks_of_gene(rank: RankingResult, gene: str) -> pd.DataFrame:
    table = rank.ranking[rank.ranking["gene"] == gene]
    among = table["method"].map(rank.ranking["method"].value_counts())
    return table[["method", "rank", "log2_fold_change"]].assign(among=among).astype({"among": int})


def features_of_sample(sweep: SweepResult, coverage: Coverage | None, position: int) -> pd.DataFrame:
    scores = sweep.model_scores(sweep.usual_model)
    return extremes(scores[:, position], scores, described_features(sweep, coverage))


def supersets_of_sample(model: SupersetResult, position: int) -> pd.DataFrame:
    scores = model.scores[model.alive]
    return extremes(scores[:, position], scores, described_supersets(model))


def outliers_of_sample(result: OutlierResult, position: int) -> pd.DataFrame:
    """Its calls, indexed by their genes' rows in the cohort."""
    return result.calls.query("column == @position").droplevel("column")


def about_gene(fits: Fits, row: int) -> dict[str, pd.DataFrame]:
    """A table from each method that has been run."""
    gene = fits.cohort.genes["gene"].iloc[row]
    tables = {
        "expression": fits.cohort.samples.assign(expression=log_expression(fits.cohort, np.array([row]))[0])
    }
    if fits.som:
        tables["map"] = fits.som.tables()["genes"].query("gene == @gene")
    if fits.sweep:
        tables["features"] = features_of_gene(fits.sweep, gene)
    if fits.supersets:
        tables["supersets"] = supersets_of_gene(fits.supersets, gene)
    if fits.outliers:
        tables["outliers"] = outliers_of_gene(fits.outliers, row)
    if fits.rank:
        tables["ranks"] = ranks_of_gene(fits.rank, gene)
    return tables


def about_sample(fits: Fits, position: int) -> dict[str, pd.DataFrame]:
    tables = {"variables": fits.cohort.samples.iloc[[position]]}
    if fits.sweep:
        tables["features"] = features_of_sample(fits.sweep, fits.coverage, position)
    if fits.supersets:
        tables["supersets"] = supersets_of_sample(fits.supersets, position)
    if fits.outliers:
        tables["outliers"] = outliers_of_sample(fits.outliers, position)
    return tables
