"""Setting new samples against a reference. What cannot be trusted is withheld, with the reason."""

from collections.abc import Sequence
from dataclasses import replace
from importlib.metadata import version

import numpy as np
import pandas as pd

from exprism.analysis.core import Units
from exprism.analysis.genes import sex
from exprism.analysis.method import Progress, Result, silent
from exprism.analysis.method.scorer import Batch, Gate, Section
from exprism.analysis.methods import SCORERS
from exprism.analysis.readers import Reading
from exprism.analysis.reference.frozen import Reference
from exprism.analysis.reference.report import SampleReport


def report(
    reference: Reference,
    reading: Reading,
    candidates: Sequence[str] = (),
    applied: Result | None = None,
    progress: Progress = silent,
) -> SampleReport:
    """`applied` is the projection of these samples on the reference's map, if one was made with options."""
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
    )
    sections, notes, methods = dict[str, Section](), list[str](), [reference.methods_paragraph()]
    for done, kind in enumerate(SCORERS):
        progress(done / len(SCORERS), "Scoring the samples")
        scorer = reference.scorers.get(kind.folder)
        scores = scorer.score(batch) if scorer else kind.absent(batch)
        checks = {"sex": _sex(reference, batch)} if isinstance(scorer, Gate) else {}
        batch = replace(batch, samples=batch.samples.assign(**scores.columns, **checks))
        sections |= {kind.folder: scores.section} if scores.section else {}
        notes += scores.notes
        methods += scores.methods
    return SampleReport(
        reference=reference.label,
        receipt=reading.receipt,
        samples=batch.samples.drop(columns="classifiable"),
        notes=tuple(notes),
        methods=tuple(methods),
        software=f"Exprism {version('exprism')}",
        sections=sections,
    )


def _sex(reference: Reference, batch: Batch) -> list[str]:
    cohort, counts = batch.cohort, batch.cohort.units is Units.COUNTS
    limits = None if counts else reference.levels.sex_limits
    markers = sex.sex_markers(cohort.genes, batch.logs, cohort.units, limits)
    if not counts:
        markers.loc[~batch.on_scale, ["xist_on", "y_genes_on"]] = np.nan
    return sex.in_words(markers.assign(sample=cohort.samples.index), cohort.samples)
