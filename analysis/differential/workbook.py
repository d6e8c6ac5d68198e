"""The sheets of the workbook of contrasts."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from exprism.analysis.core import Cohort
from exprism.analysis.differential.preranked import ENRICHMENT
from exprism.analysis.differential.result import DifferentialResult
from exprism.analysis.method.workbook import Run, Workbook
from exprism.analysis.preprocess.describing import normalising
from exprism.analysis.preprocess.expression import log_expression, log_label
from exprism.analysis.util.spreadsheet import MOST_COLUMNS, Sheet

MOST_VALUES, LEADING_GENES = 1_000_000, 200
"""A cohort with more values gives only those of its leading genes. A million take about 5 s."""
NO_DIRECTION = "Pathways are not tested, as a difference among several groups has no direction."


def sheets(cohort: Cohort, runs: Sequence[Run[DifferentialResult]]) -> Iterator[Sheet]:
    for number, run in enumerate(runs, 1):
        yield _contrast(number, run)
        if run.follow_ups:
            yield _pathways(number, run)
    yield _values(cohort, [run.result for run in runs])


def _contrast(number: int, run: Run[DifferentialResult]) -> Sheet:
    result = run.result
    reading = f"Positive: {result.directions[0]}." if result.directional else NO_DIRECTION
    about = [f"{run.title}. Its log2_fold_change is: {result.question.measure}.", reading, result.model]
    about += [*result.remarks, *run.gaps]
    return Sheet(f"{number} {result.title}", result.full_table, " ".join(filter(None, about)))


def _pathways(number: int, run: Run[DifferentialResult]) -> Sheet:
    tables = {title: found.tables()[ENRICHMENT.name] for title, found in run.follow_ups.items()}
    table = pd.concat(tables, names=["collection", None]).reset_index(level=0)
    table.insert(1, "collection", table.pop("collection"))
    about = (
        f"Pathways of {run.title}: {', '.join(tables)}. Positive NES: {run.result.directions[0]}. "
        "Each collection has its own FDR."
    )
    return Sheet(f"{number} Pathways", table, about)


def _values(cohort: Cohort, results: Sequence[DifferentialResult]) -> Sheet:
    rows, left_out = np.arange(cohort.n_genes), ""
    if cohort.values.size > MOST_VALUES:
        rows = _leading(cohort, results)[: min(LEADING_GENES, MOST_VALUES // cohort.n_samples)]
        left_out = (
            f" A sheet takes {MOST_VALUES:,} values, and the cohort has {cohort.values.size:,}. So only the "
            f"{len(rows):,} leading genes of the contrasts are here, and the other "
            f"{cohort.n_genes - len(rows):,} are left out. The h5ad file of the Summary page has them all."
        )
    genes = cohort.genes.iloc[rows][["gene", "symbol"]].reset_index(drop=True)
    values = pd.DataFrame(log_expression(cohort, rows).astype(float).round(3), columns=cohort.samples.index)
    if cohort.n_samples > (room := MOST_COLUMNS - genes.shape[1]):
        left_out += f" Excel has columns for only the first {room:,} samples."
    about = (
        f"In {log_label(cohort.units)}, with no batch or covariate taken out. {normalising(cohort)}{left_out}"
    )
    return Sheet("Normalised values", pd.concat([genes, values.iloc[:, :room]], axis=1), about)


def _leading(cohort: Cohort, results: Sequence[DifferentialResult]) -> np.ndarray:
    """The cohort's rows: each contrast's first gene, then each one's second, and so on."""
    in_turn = np.column_stack([result.genes["gene"] for result in results]).ravel()
    return pd.Index(cohort.genes["gene"]).get_indexer(pd.unique(in_turn))


WORKBOOK = Workbook[DifferentialResult](
    sheets=sheets,
    title=lambda result: result.title,
    follow_up=ENRICHMENT.name,
    applies=lambda result: result.directional,
)
