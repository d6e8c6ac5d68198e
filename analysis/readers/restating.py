"""Keeping a cohort's import summary true while its sample table is edited or replaced."""

from exprism.analysis.core import Cohort
from exprism.analysis.core.describing import design_lines
from exprism.analysis.preprocess.describing import described
from exprism.analysis.readers.reading import SampleTable
from exprism.analysis.readers.receipt import Log, Receipt, is_about_samples
from exprism.analysis.readers.samples.rows import MISMATCH_NOTES
from exprism.analysis.readers.samples.survival import SURVIVAL_NOTES, count_survival


def restated(receipt: Receipt, cohort: Cohort) -> Receipt:
    """With all that can be counted afresh. A mismatch is past once every sample has its variables."""
    samples = cohort.samples
    patients, events = count_survival(samples, log := Log({}))
    outdated = {note for note in receipt.sample_notes if note.startswith(SURVIVAL_NOTES)}
    if samples.notna().any(axis=1).all():
        outdated |= {note for note in receipt.warnings if any(words in note for words in MISMATCH_NOTES)}
    return _with_notes(receipt, outdated, log.notes, ()).model_copy(
        update={
            "variables": tuple(samples.columns),
            "patients": patients,
            "events": events,
            "design": tuple(design_lines(samples)),
            "preprocessing": described(cohort),
        }
    )


def with_table(receipt: Receipt, read: SampleTable, add: bool) -> Receipt:
    """With a further sample table, or with this one in place of the others."""
    asked = {question.id for question in read.questions}
    files = [file for file in receipt.files if add or not file.describes_samples]
    questions = [q for q in receipt.questions if q.id not in asked and (add or not is_about_samples(q.id))]
    noted = _with_notes(receipt, set() if add else set(receipt.sample_notes), read.notes, read.warnings)
    return noted.model_copy(
        update={"files": (*files, *read.files), "questions": (*questions, *read.questions)}
    )


def _with_notes(
    receipt: Receipt, outdated: set[str], notes: tuple[str, ...], warnings: tuple[str, ...]
) -> Receipt:
    added = {"notes": notes, "sample_notes": notes, "warnings": warnings}
    return receipt.model_copy(
        update={
            part: (*(note for note in getattr(receipt, part) if note not in outdated), *new)
            for part, new in added.items()
        }
    )
