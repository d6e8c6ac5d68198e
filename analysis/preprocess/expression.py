"""A cohort's normalised log expression, which every page and method starts from."""

import weakref
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from exprism.analysis.core import Array, Cohort, Units
from exprism.analysis.preprocess.scale import Factors, Scale

Rows = Array | slice


@dataclass
class Preprocessed:
    scale: Scale
    factors: Factors
    filters: dict[int, Array] = field(default_factory=dict)
    """What `gene_filter` has worked out."""


_KNOWN: dict[tuple[Any, ...], Preprocessed] = {}


def preprocessed(cohort: Cohort) -> Preprocessed:
    """Kept for as long as the values are, which every revision of a sample table shares."""
    key = id(cohort.values), cohort.units, cohort.normalisation
    if key not in _KNOWN:
        scale = Scale.fit(cohort)
        _KNOWN[key] = Preprocessed(scale, scale.factors(cohort))
        weakref.finalize(cohort.values, _KNOWN.pop, key, None)
    return _KNOWN[key]


def log_expression(cohort: Cohort, rows: Rows = slice(None)) -> Array:
    """Genes x samples, float32: normalised, and in the unit of `log_label`. NaN is missing."""
    return preprocessed(cohort).factors.logs(cohort.values[rows])


def complete_logs(cohort: Cohort, rows: Rows = slice(None)) -> Array:
    """`log_expression`, in which a missing value is its gene's median: that says nothing of any group."""
    logs = log_expression(cohort, rows)
    for row in np.flatnonzero(np.isnan(logs).any(axis=1)):
        if not (gaps := np.isnan(logs[row])).all():
            logs[row, gaps] = np.median(logs[row, ~gaps])
    return logs


def complete_values(cohort: Cohort, rows: Rows = slice(None)) -> Array:
    """The values as uploaded, in which a missing one is its gene's median at that sample's depth."""
    values = cohort.values[rows]
    if not len(gappy := np.flatnonzero(np.isnan(values).any(axis=1))):
        return np.asarray(values)
    logs = complete_logs(cohort, np.arange(cohort.n_genes)[rows][gappy])
    estimates = preprocessed(cohort).factors.values(logs)
    values = np.array(values)
    own = values[gappy]
    filling = estimates.round() if cohort.units is Units.COUNTS else estimates
    values[gappy] = np.where(np.isnan(own), filling, own)
    return values


def log_label(units: Units) -> str:
    """The unit of `log_expression`, for an axis or a sentence."""
    if units is Units.COUNTS:
        return "log2(CPM + 1)"
    return "log ratio" if units is Units.LOG_RATIO else "log2 expression"
