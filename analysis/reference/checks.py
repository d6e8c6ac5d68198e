"""What a report says of a sample before any method does: its depth, its tissue and its sex."""

from typing import Any

import numpy as np

from exprism.analysis.core import Cohort, Units
from exprism.analysis.genes import sex
from exprism.analysis.genes.identify import identify
from exprism.analysis.method.scorer import Batch
from exprism.analysis.reference.frozen import Levels


def checks(levels: Levels, batch: Batch) -> dict[str, Any]:
    """Columns of the report's table of samples."""
    cohort = batch.cohort
    identified = identify(cohort.genes, cohort.values, cohort.units)
    return {
        "sex": _sex(levels, batch),
        "depth": _depth(levels, cohort),
        "resembles": identified["resembles"],
        "resembles_remark": identified["remark"],
        "centred": batch.centred,
    }


def _depth(levels: Levels, cohort: Cohort) -> list[str]:
    if cohort.units is not Units.COUNTS:
        return ["Depth is unknown without read counts."] * cohort.n_samples
    usual = ""
    if levels.reads:
        usual = f" (90% of the reference: {_reads(levels.reads[0])} to {_reads(levels.reads[-1])})"
    return [
        f"{_reads(total)} reads{usual}, in {detected:,} genes."
        for total, detected in zip(cohort.totals, (cohort.values > 0).sum(axis=0), strict=True)
    ]


def _reads(total: float) -> str:
    return f"{total / 1e6:,.1f} million" if total >= 1e6 else f"{total:,.0f}"


def _sex(levels: Levels, batch: Batch) -> list[str]:
    cohort, counts = batch.cohort, batch.cohort.units is Units.COUNTS
    markers = sex.sex_markers(cohort.genes, batch.logs, cohort.units, None if counts else levels.sex_limits)
    if not counts:
        markers.loc[~batch.on_scale, ["xist_on", "y_genes_on"]] = np.nan
    return sex.in_words(markers.assign(sample=cohort.samples.index), cohort.samples)
