"""How strongly two sample variables go together, on one scale for groups and for measurements."""

from collections.abc import Hashable
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import chdtrc

from exprism.analysis.core import Array
from exprism.analysis.core.strata import crossed, level_codes
from exprism.analysis.core.variables import from_expression, is_measurement
from exprism.analysis.stats.p_values import adjusted_p, permutation_p
from exprism.analysis.util.deferred import stats

PERMUTATIONS = 1999
_FEWEST_EXPECTED = 5


@dataclass(frozen=True)
class Association:
    strength: float
    """0 is independence and 1 is complete. NaN where it cannot be judged."""
    p_value: float
    samples: int


def association(
    first: pd.Series, second: pd.Series, seed: int = 0, seen: dict[Hashable, tuple[Array, bool]] | None = None
) -> Association:
    """Over the samples that have both values. `seen` keeps, by name, what other pairs can use again.

    Groups enter as indicator columns and measurements as ranks. The sum of the squared canonical correlations
    then gives Cramér's V², rank eta² or Spearman's r², as the pair requires. Its mean under shuffling is
    taken off, so that a variable with many groups gains nothing by them. The test is chi-square
    (Kruskal-Wallis, for groups against a measurement), or by shuffling where a table of counts is sparse.
    """
    both = (first.notna() & second.notna()).to_numpy()
    n = int(both.sum())
    seen = {} if seen is None else seen
    keys = [(side, values.name, both.tobytes()) for side, values in enumerate((first, second))]
    for key, values in zip(keys, (first, second), strict=True):
        if key not in seen:
            seen[key] = _basis(values[both], measured := is_measurement(values)), measured
    (a, a_measured), (b, b_measured) = (seen[key] for key in keys)
    df, most = a.shape[1] * b.shape[1], min(a.shape[1], b.shape[1])
    if most == 0 or max(a.shape[1], b.shape[1]) >= n - 1:
        return Association(np.nan, np.nan, n)
    shared, expected_shared = float(np.square(a.T @ b).sum()), df / (n - 1)
    p_value = float(chdtrc(df, (n - 1) * shared))
    if not (a_measured or b_measured):
        rows, columns = (pd.factorize(each[both])[0] for each in (first, second))
        counts = np.zeros((rows.max() + 1, columns.max() + 1), int)
        np.add.at(counts, (rows, columns), 1)
        expected = np.outer(counts.sum(axis=1), counts.sum(axis=0)) / n
        if expected.min() < _FEWEST_EXPECTED:
            p_value = _shuffled_p(counts, expected, seed)
    strength = (shared - expected_shared) / (most - expected_shared)
    return Association(float(np.clip(strength, 0, 1)), p_value, n)


def association_table(
    pairs: list[tuple[pd.Series, pd.Series]], patients: Array | None = None
) -> pd.DataFrame:
    """Columns: first, second, strength, p_value, samples, and the FDR over the pairs that have a p.

    Two variables that both come from expression have none. `patients` has a code for each sample.
    """
    seen: dict[Hashable, tuple[Array, bool]] = {}
    rows = []
    for a, b in pairs:
        merged = _by_patient(a, b, patients)
        found = association(*merged) if merged else association(a, b, seen=seen)
        rows.append({"first": a.name, "second": b.name, **vars(found)})
    table = pd.DataFrame(rows, columns=["first", "second", "strength", "p_value", "samples"])
    circular = [from_expression(str(a.name)) and from_expression(str(b.name)) for a, b in pairs]
    table.loc[circular, "p_value"] = np.nan
    return table.assign(fdr=adjusted_p(table["p_value"].to_numpy(float)))


def _by_patient(
    first: pd.Series, second: pd.Series, patients: Array | None
) -> tuple[pd.Series, pd.Series] | None:
    """A patient's samples as one where their recorded values agree, with the mean of any expression score.

    None where that merges none, or where one of the variables is the patient, whose link is what is asked.
    """
    if patients is None or len(np.unique(patients)) == len(patients):
        return None
    scores = [is_measurement(each) and from_expression(str(each.name)) for each in (first, second)]
    recorded = [level_codes(each) for each, score in zip((first, second), scores, strict=True) if not score]
    if any(np.array_equal(codes, crossed(patients)) for codes in recorded):
        return None
    units = crossed(patients, *recorded)
    a, b = (
        each.groupby(units).agg("mean" if score else "first")
        for each, score in zip((first, second), scores, strict=True)
    )
    return a, b


def _basis(values: pd.Series, measurement: bool) -> Array:
    """Orthonormal columns that span the centred variable."""
    if values.nunique() < 2:
        return np.empty((len(values), 0))
    codes = pd.factorize(values)[0]
    design = values.rank().to_numpy()[:, None] if measurement else np.eye(codes.max() + 1)[codes, 1:]
    return np.linalg.qr(design - design.mean(axis=0))[0]


def _shuffled_p(counts: Array, expected: Array, seed: int) -> float:
    shuffled = stats.random_table(counts.sum(axis=1), counts.sum(axis=0), seed=seed).rvs(PERMUTATIONS)
    observed, null = ((table**2 / expected).sum(axis=(-2, -1)) for table in (counts, shuffled))
    return float(permutation_p(observed, null))
