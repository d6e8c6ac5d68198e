"""From uploaded files to a cohort with its import summary, and from a cohort back to tables."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from exprism.analysis.core import Cohort, Normalisation, Units
from exprism.analysis.core.declaring import carried_over, with_design
from exprism.analysis.core.describing import design_lines
from exprism.analysis.core.outcomes import endpoints
from exprism.analysis.errors import Refusal
from exprism.analysis.genes.identifiers import IdType, id_type, species_of
from exprism.analysis.method import Progress, Result, silent
from exprism.analysis.preprocess.describing import described
from exprism.analysis.preprocess.flaws import flawed_samples
from exprism.analysis.readers.expression.genes import (
    merge_repeats,
    name_by_gene,
    restore_dates,
    without_controls,
)
from exprism.analysis.readers.expression.lanes import merge_lanes
from exprism.analysis.readers.expression.matrix import Features, narrowed, side_by_side, without_empty
from exprism.analysis.readers.expression.symbols import gene_table
from exprism.analysis.readers.expression.units import (
    choose_normalisation,
    choose_units,
    restore_counts,
    to_log2,
)
from exprism.analysis.readers.receipt import FileRecord, Log, Question, Receipt, with_likeliest_answers
from exprism.analysis.readers.samples.alignments import with_short_names
from exprism.analysis.readers.samples.joining import join_tables
from exprism.analysis.readers.samples.survival import count_survival, settle_survival
from exprism.analysis.readers.samples.variables import read_variables
from exprism.analysis.readers.tables.files import Source
from exprism.analysis.readers.upload import open_sample_tables, read_upload
from exprism.analysis.util.wording import counted

_MOST_FLAWS = 20
Tables = Source | Sequence[Source] | None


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
    files: tuple[FileRecord, ...] = ()
    warnings: tuple[str, ...] = ()

    @property
    def open_questions(self) -> tuple[Question, ...]:
        return tuple(question for question in self.questions if question.open)


def read_cohort(
    expression: Sequence[Source],
    samples: Tables = None,
    answers: Mapping[str, str] = {},
    progress: Progress = silent,
    like: Units | None = None,
) -> Reading:
    """Read expression files, side by side, and their sample tables.

    Archives, and tables of transcripts, probes, orthologues or samples, may be among `expression`. `like` is
    the units of a cohort that the samples will be compared with; it picks the column of a file with several.

    Where two readings would differ, it goes on with the one in `answers` or else the likeliest, and lists
    the question in the import summary. Bad input raises a `Refusal`.
    """
    if not expression:
        raise Refusal("Choose an expression table.")
    return with_likeliest_answers(
        lambda log: _read_cohort(expression, _several(samples), like, log, progress), answers
    )


def read_samples(
    tables: Tables, samples: Sequence[str] | pd.DataFrame, answers: Mapping[str, str] = {}
) -> SampleTable:
    """Join sample tables to the samples of these names, or add them to the variables that they have."""
    is_table = isinstance(samples, pd.DataFrame)
    known = samples if is_table else pd.DataFrame(index=pd.Index(list(samples), name="sample", dtype=object))

    def read(log: Log) -> SampleTable:
        side_tables, files = open_sample_tables(_several(tables), log)
        joined = carried_over(known, join_tables(known, side_tables, False, log))
        table = settle_survival(
            joined, log, [each for each in endpoints(known) if each.event_values and each.unit]
        )
        count_survival(table, log)
        log.check_answers()
        return SampleTable(table, log.notes, tuple(log.questions.values()), tuple(files), log.warnings)

    return with_likeliest_answers(read, answers)


def cohort_tables(cohort: Cohort) -> dict[str, pd.DataFrame]:
    """The expression and sample tables. Written out in full precision, they read back as this cohort."""
    # A float32 would be written with too few digits to come back the same.
    whole = (cohort.values % 1 == 0).all() and np.abs(cohort.values).max() < 2**53
    values = cohort.values.astype(np.int64 if whole else np.float64)
    expression = pd.DataFrame(values, columns=list(cohort.samples.index))
    expression.insert(0, "gene", cohort.genes["gene"].to_numpy(), allow_duplicates=True)
    return {"expression": expression, "samples": cohort.samples.rename_axis("sample").reset_index()}


def _several(tables: Tables) -> Sequence[Source]:
    return [tables] if isinstance(tables, Source) else tables or []


def _read_cohort(
    expression: Sequence[Source], samples: Sequence[Source], like: Units | None, log: Log, progress: Progress
) -> Reading:
    upload = read_upload(expression, like, log, progress)
    log.settle("strand", "unstranded")  # Only STAR's files have strands to choose from.
    progress(0.8, "Checking genes and units")
    matrix = without_empty(restore_dates(side_by_side(upload.matrices), log), log)
    # New samples keep their controls, which count only if the reference has them.
    matrix = restore_counts(matrix if like else without_controls(matrix, log), log)
    units = choose_units(matrix, upload.matrices, log)
    upload.matrices.clear()
    matrix, converter = name_by_gene(to_log2(matrix, units, log), upload.side_tables, log)
    matrix = with_short_names(merge_lanes(merge_repeats(matrix, units, log), units, log), log)
    normalisation = Normalisation.MEDIAN_RATIO if like else choose_normalisation(matrix, units, log)
    side_tables = [table for table in upload.side_tables if table is not converter]
    genes, about_genes = gene_table(matrix, side_tables, log)
    for name, sets in upload.gene_sets.items():
        log.note(f"{name}: {sets.overlap(genes)} Gene sets are not kept with a cohort.")

    progress(0.9, "Joining the samples")
    values = narrowed(matrix.values)
    bare = Cohort(values, genes, pd.DataFrame(index=matrix.samples), units, normalisation)
    for position, flaw in list(flawed_samples(bare).items())[:_MOST_FLAWS]:
        log.note(f"Sample {matrix.samples[position]}: {flaw}.", warn=True)
    of_expression = set(log.notes)
    tables, files = open_sample_tables(samples, log)
    tables += [table for table in side_tables if table not in about_genes]
    own = read_variables(matrix.variables, matrix.samples, log)
    table = settle_survival(with_design(join_tables(own, tables, matrix.named_after_file, log)), log)
    cohort = replace(bare, samples=table)
    patients, events = count_survival(table, log)
    log.check_answers()
    of_samples = {each.name for each in tables}
    read = [file.model_copy(update={"describes_samples": file.name in of_samples}) for file in upload.files]
    species = species_of(genes)
    receipt = Receipt(
        files=(*read, *files),
        genes=cohort.n_genes,
        samples=cohort.n_samples,
        id_type=IdType.PROBE if matrix.features is Features.PROBES else id_type(matrix.ids, species),
        recognised_genes=int((genes["symbol"] != "").sum()),
        units=units,
        variables=tuple(table.columns),
        patients=patients,
        events=events,
        notes=log.notes,
        questions=tuple(log.questions.values()),
        species=species,
        preprocessing="" if like else described(cohort),
        design=tuple(design_lines(table)),
        warnings=log.warnings,
        sample_notes=tuple(note for note in log.notes if note not in of_expression),
    )
    return Reading(cohort, receipt)
