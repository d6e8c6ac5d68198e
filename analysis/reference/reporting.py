"""Setting new samples against a reference. What cannot be trusted is withheld, with the reason."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from importlib.metadata import version

import pandas as pd

from exprism.analysis.method import Progress, Result, silent
from exprism.analysis.method.scorer import WITHIN_BATCH, Batch, Gate, Scores
from exprism.analysis.preprocess.expression import log_expression
from exprism.analysis.readers import Reading
from exprism.analysis.reference.checks import checks
from exprism.analysis.reference.frozen import Reference
from exprism.analysis.reference.report import SampleReport
from exprism.analysis.reference.scorers import SCORERS
from exprism.analysis.stats.extremes import IN_TAIL, UNUSUAL_METHODS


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
    scored = _scored(reference, batch, progress)
    parts = scored.values()
    columns = {name: column for each in parts for name, column in each.columns.items()}
    methods = [text for each in parts for text in each.methods]
    notes = [note for each in parts for note in each.notes]
    if (size := len(reference.gate.samples)) <= IN_TAIL:
        notes.append(f"Among {size} samples percentiles are rough, and no score can be called unusual.")
    return SampleReport(
        reference=reference.label,
        receipt=reading.receipt,
        samples=batch.samples.assign(**columns).drop(columns="classifiable"),
        notes=tuple(notes),
        methods=(reference.methods_paragraph(), *methods, UNUSUAL_METHODS, *[WITHIN_BATCH] * centre),
        software=f"Exprism {version('exprism')}",
        sections={name: each.section for name, each in scored.items() if each.section},
    )


def _scored(reference: Reference, batch: Batch, progress: Progress) -> dict[str, Scores]:
    """By folder, in the scorers' order. The gate's columns include the checks."""
    pool = ThreadPoolExecutor(1)
    begun = {
        name: pool.submit(each.score, batch) for name, each in reference.scorers.items() if each.independent
    }
    pool.shutdown(wait=False)
    scored: dict[str, Scores] = {}
    for done, kind in enumerate(sorted(SCORERS, key=lambda kind: kind.folder in begun)):
        progress(done / len(SCORERS), "Scoring the samples")
        if scorer := reference.scorers.get(kind.folder):
            scores = begun[kind.folder].result() if scorer.independent else scorer.score(batch)
        else:
            scores = kind.absent(batch)
        if isinstance(scorer, Gate):
            scores = scores._replace(columns={**scores.columns, **checks(reference.levels, batch)})
        batch = replace(batch, samples=batch.samples.assign(**scores.columns))
        scored[kind.folder] = scores
    return {kind.folder: scored[kind.folder] for kind in SCORERS}
