"""From uploaded files to a cohort with its receipt, and from a cohort back to tables."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from exprism.analysis.cohort import Cohort
from exprism.analysis.errors import Refusal
from exprism.analysis.genes.identifiers import id_type
from exprism.analysis.method import Progress, Result, silent
from exprism.analysis.readers.expression import read_matrix
from exprism.analysis.readers.files import Source, choose_sheet, open_sheets
from exprism.analysis.readers.genes import describe, merge_repeats, restore_dates
from exprism.analysis.readers.layout import find_layout
from exprism.analysis.readers.matrix import Matrix, side_by_side, without_empty
from exprism.analysis.readers.receipt import FileRecord, Log, Question, Receipt, with_likeliest_answers
from exprism.analysis.readers.samples import join_samples
from exprism.analysis.readers.scale import choose_units
from exprism.analysis.readers.survival import count_survival
from exprism.analysis.stored import Array
from exprism.analysis.wording import counted


@dataclass(frozen=True, eq=False)
class Reading(Result):
    cohort: Cohort
    receipt: Receipt

    def tables(self) -> dict[str, pd.DataFrame]:
        return cohort_tables(self.cohort)

    def summary(self) -> dict[str, Any]:
        return self.receipt.model_dump(mode="json", exclude_none=True)

    def methods_paragraph(self) -> str:
        genes, samples = counted(self.receipt.genes, "gene"), counted(self.receipt.samples, "sample")
        return f"Expression of {genes} in {samples} was read as {self.receipt.units.label}."


@dataclass(frozen=True, eq=False)
class SampleTable:
    table: pd.DataFrame
    notes: tuple[str, ...]
    questions: tuple[Question, ...]


def read_cohort(
    expression: Sequence[Source],
    samples: Source | None = None,
    answers: Mapping[str, str] = {},
    progress: Progress = silent,
) -> Reading:
    """Read expression files, side by side, and their sample table.

    Where two readings would differ, it goes on with the one in `answers` or else the likeliest, and lists
    the question on the receipt. Bad input raises a `Refusal`.
    """
    if not expression:
        raise Refusal("Choose an expression table.")
    return with_likeliest_answers(lambda log: _read_cohort(expression, samples, log, progress), answers)


def read_samples(source: Source, names: Sequence[str], answers: Mapping[str, str] = {}) -> SampleTable:
    """Read a sample table and join it to the samples of these names."""

    def read(log: Log) -> SampleTable:
        return SampleTable(_read_samples(source, names, log)[0], log.notes, tuple(log.questions.values()))

    return with_likeliest_answers(read, answers)


def cohort_tables(cohort: Cohort) -> dict[str, pd.DataFrame]:
    """The expression and sample tables. Written out in full precision, they read back as this cohort."""
    # A float32 would be written with too few digits to come back the same.
    whole = (cohort.values % 1 == 0).all() and np.abs(cohort.values).max() < 2**53
    values = cohort.values.astype(np.int64 if whole else np.float64)
    expression = pd.DataFrame(values, columns=list(cohort.samples.index))
    expression.insert(0, "gene", cohort.genes["gene"].to_numpy(), allow_duplicates=True)
    return {"expression": expression, "samples": cohort.samples.rename_axis("sample").reset_index()}


def _read_cohort(
    expression: Sequence[Source], samples: Source | None, log: Log, progress: Progress
) -> Reading:
    parts, files = [], []
    for i, source in enumerate(expression):
        progress(0.8 * i / len(expression), f"Reading {source.name}")
        part, record = _read_expression(source, i, len(expression) == 1, log)
        parts.append(part)
        files.append(record)

    progress(0.8, "Checking genes and units")
    matrix = without_empty(restore_dates(side_by_side(parts), log), log)
    units = choose_units(matrix, parts, log)
    matrix = merge_repeats(matrix, units, log)
    table = pd.DataFrame(index=pd.Index(matrix.samples, name="sample"))
    if samples:
        progress(0.9, f"Reading {samples.name}")
        table, record = _read_samples(samples, matrix.samples, log)
        files.append(record)
    cohort = Cohort(_compact(matrix.values), describe(matrix, log), table, units)
    patients, events = count_survival(table, log)
    receipt = Receipt(
        files=tuple(files),
        genes=cohort.n_genes,
        samples=cohort.n_samples,
        id_type=id_type(cohort.genes["gene"].tolist()),
        recognised_genes=int((cohort.genes["symbol"] != "").sum()),
        units=units,
        variables=tuple(table.columns),
        patients=patients,
        events=events,
        notes=log.notes,
        questions=tuple(log.questions.values()),
    )
    return Reading(cohort, receipt)


def _read_expression(source: Source, position: int, alone: bool, log: Log) -> tuple[Matrix, FileRecord]:
    with log.about(source.name):
        grids, record = open_sheets(source)
        key = "sheet" if alone else f"sheet_{position + 1}"
        layout = choose_sheet(grids, find_layout, key, f"the expression table of {source.name}", log)
        return read_matrix(layout, source.name, alone, log), record


def _read_samples(source: Source, names: Sequence[str], log: Log) -> tuple[pd.DataFrame, FileRecord]:
    with log.about(source.name):
        grids, record = open_sheets(source)
        return join_samples(grids, names, log), record


def _compact(values: Array) -> Array:
    narrow = np.ascontiguousarray(values, np.float32)
    return narrow if ((narrow == values) | np.isnan(narrow)).all() else np.ascontiguousarray(values)
