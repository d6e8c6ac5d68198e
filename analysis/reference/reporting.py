"""Setting new samples against a reference. What cannot be trusted is withheld, with the reason."""

from collections.abc import Sequence
from dataclasses import replace
from importlib.metadata import version

import pandas as pd

from exprism.analysis.method import Progress, Result, silent
from exprism.analysis.method.scorer import WITHIN_BATCH, Batch, Gate, Section
from exprism.analysis.preprocess.expression import log_expression
from exprism.analysis.readers import Reading
from exprism.analysis.reference.checks import checks
from exprism.analysis.reference.frozen import Reference
from exprism.analysis.reference.report import SampleReport
from exprism.analysis.reference.scorers import SCORERS
from exprism.analysis.stats.extremes import UNUSUAL_METHODS


def report(
    reference: Reference,
    reading: Reading,
    candidates: Sequence[str] = (),
    applied: Result | None = None,
    progress: Progress = silent,
    centre: bool = False,
) -> SampleReport:
    """`applied` is the projection of these samples on the reference's map, if one was made with options.

    Without it, `centre` says whether the batch is to be centred on its own mean.
    """
    centre = reference.gate.centres(applied) if applied else centre
    cohort, units = reading.cohort, reference.gate.units
    batch = Batch(
        cohort=cohort,
        logs=reference.scale.factors(cohort).logs(cohort.values),
        on_scale=reference.levels.fit(cohort) & (cohort.units == units),
        units=units,
        scorers=list(reference.scorers.values()),
        candidates=candidates,
        applied=applied,
        samples=pd.DataFrame({"sample": cohort.samples.index.to_numpy()}),
        own_logs=log_expression(cohort) if centre else None,
    )
    sections, notes, methods = dict[str, Section](), list[str](), [reference.methods_paragraph()]
    for done, kind in enumerate(SCORERS):
        progress(done / len(SCORERS), "Scoring the samples")
        scorer = reference.scorers.get(kind.folder)
        scores = scorer.score(batch) if scorer else kind.absent(batch)
        checked = checks(reference.levels, batch) if isinstance(scorer, Gate) else {}
        batch = replace(batch, samples=batch.samples.assign(**scores.columns, **checked))
        sections |= {kind.folder: scores.section} if scores.section else {}
        notes += scores.notes
        methods += scores.methods
    return SampleReport(
        reference=reference.label,
        receipt=reading.receipt,
        samples=batch.samples.drop(columns="classifiable"),
        notes=tuple(notes),
        methods=(*methods, UNUSUAL_METHODS, *[WITHIN_BATCH] * centre),
        software=f"Exprism {version('exprism')}",
        sections=sections,
    )
