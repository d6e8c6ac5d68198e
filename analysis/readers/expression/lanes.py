"""Columns that are lanes of one library, and so one sample: as replicates they would give false genes."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd

from exprism.analysis.core import Array, Units
from exprism.analysis.readers.expression.matrix import Matrix
from exprism.analysis.readers.receipt import Log
from exprism.analysis.util.wording import counted, listed

_LANE = re.compile(r"(?i)(?<=.)[._ -](L00[1-8]|lane[._ -]?0*[1-8])(_R1)?(_001)?(?=$|[._ -])")
_MOST_DISPERSION = 3
"""Of counts between lanes, as a multiple of Poisson's. Separate libraries have far more."""


def library_of(name: str) -> str:
    """`ctl1` of `ctl1_L002`."""
    return _LANE.sub("", name, count=1)


def merge_lanes(matrix: Matrix, units: Units, log: Log) -> Matrix:
    codes, libraries = pd.factorize(np.array(list(map(library_of, matrix.samples)), object))
    if len(libraries) == len(matrix.samples):
        return matrix
    columns = [np.flatnonzero(codes == code) for code in range(len(libraries))]
    first = next(own for own in columns if len(own) > 1)
    how = "Add them up" if units is Units.COUNTS else "Average them"
    sure = units is not Units.COUNTS or _dispersion(matrix.values[:, first]) < _MOST_DISPERSION
    text = f"{listed(np.array(matrix.samples)[first], 4)} are named as lanes of one library"
    text += "." if sure else ", but differ more than lanes do."
    if log.ask("lanes", text, {"merge": how, "keep": "Keep each as a sample"}, "merge", sure) == "keep":
        return matrix
    done = "Added up" if units is Units.COUNTS else "Averaged"
    log.note(
        f"{done} {counted(len(codes), 'lane')} to {counted(len(libraries), 'sample')}: {listed(libraries)}."
    )
    values = np.column_stack([matrix.values[:, own].sum(axis=1, dtype=float) for own in columns])
    if units is not Units.COUNTS:
        values /= np.bincount(codes)
    by_library = matrix.variables.groupby(matrix.variables.index.map(library_of))
    variables = by_library.first().where(by_library.nunique() == 1, "")
    return replace(matrix, values=values, samples=libraries.tolist(), variables=variables)


def _dispersion(counts: Array) -> float:
    counts = counts[counts.mean(axis=1) >= 20].astype(float)
    if not counts.size or not counts.any(axis=0).all():
        return 0
    expected = np.outer(counts.sum(axis=1), counts.sum(axis=0)) / counts.sum()
    return float(np.median(((counts - expected) ** 2 / expected).sum(axis=1)) / (counts.shape[1] - 1))
