"""Whether subtypes follow the batch, the depth, missing values or sex."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from exprism.analysis.core import Array, Cohort, Units
from exprism.analysis.core.roles import role
from exprism.analysis.core.variables import as_text
from exprism.analysis.genes import sex
from exprism.analysis.genes.species import human_genes
from exprism.analysis.preprocess.expression import log_expression, preprocessed
from exprism.analysis.stats.association import association
from exprism.analysis.stats.ranks import auroc
from exprism.analysis.subtypes.null import LEVEL
from exprism.analysis.util.wording import listed

SEX, DEPTH, DETECTED, MISSING = "sex", "sequencing depth", "the number of genes detected", "missing values"
_LEAST_SHARED, _NEARLY_ALL = 0.3, 0.9
"""The second stands without a test, which the smallest cohorts could never pass."""
_LEAST_AUROC = 0.75
_LEAST_RATIO = {DEPTH: 2, DETECTED: 1.25, MISSING: 2}
"""Between the medians of a subtype and the rest. Less is no likely cause, however consistent."""
_LEAST_MISSING = 0.01
_SEX_LINKED = ("XIST", "TSIX", "EIF2S3B", *sex.Y_GENES)
"""The mouse's Eif2s3y is on Y, though its human orthologue is not."""


def sex_linked(genes: pd.DataFrame) -> Array:
    """Flags XIST and the genes of Y, which would split any cohort in two."""
    symbols = genes["human_symbol"]
    bands = symbols.map(human_genes().table["band"]).fillna("").astype(str)
    return np.asarray(symbols.isin(_SEX_LINKED) | bands.str.fullmatch(r"Y\S*"))


def suspects(cohort: Cohort) -> pd.DataFrame:
    """A row per sample, and a column for each thing that should not make subtypes."""
    samples, table = cohort.samples, pd.DataFrame(index=cohort.samples.index)
    if batch := role(samples, "batch"):
        table[f"the batch (“{batch}”)"] = as_text(samples[batch]).map(str)
    if cohort.units is Units.COUNTS:
        table[DEPTH] = cohort.totals
    elif preprocessed(cohort).scale.has_zeros:
        table[DETECTED] = sum((block > 0).sum(axis=0) for block in cohort.blocks)
    gaps = np.sum([np.isnan(block).sum(axis=0) for block in cohort.blocks], axis=0) / cohort.n_genes
    table[MISSING] = np.maximum(gaps, _LEAST_MISSING / 2)
    rows = np.flatnonzero(sex_linked(cohort.genes))
    y_on = sex.sex_markers(cohort.genes.iloc[rows], log_expression(cohort, rows), cohort.units)["y_genes_on"]
    recorded = sex.recorded_sex(samples)
    table[SEX] = recorded.where(recorded.notna(), y_on.map({0: "female", 1: "male"}).to_numpy())
    return table


def followed(table: pd.DataFrame, labels: Array, k: int) -> Iterator[tuple[str, str]]:
    """Each of the `suspects` that sets some subtype apart from the rest, with a sentence that says so."""
    for name, values in table.items():
        found = [_apart(name, values, labels == cluster) for cluster in range(k)]
        if numbers := [i + 1 for i, (strength, _) in enumerate(found) if strength]:
            strongest = max(range(k), key=lambda i: found[i][0])
            who = "The subtypes follow" if len(numbers) == k else f"Subtypes {listed(numbers, k)} follow"
            who = f"Subtype {numbers[0]} follows" if len(numbers) == 1 else who
            yield name, f"{who} {name}: {found[strongest][1].format(f'Subtype {strongest + 1}')}."


def _apart(name: str, values: pd.Series, members: Array) -> tuple[float, str]:
    """How strongly, or 0; and the figures, with a place for the subtype's name."""
    if name not in _LEAST_RATIO:
        found = association(pd.Series(members, values.index).map(str), values)
        if not found.strength >= (_LEAST_SHARED if found.p_value <= LEVEL else _NEARLY_ALL):
            return 0, ""
        shares = pd.crosstab(values, members, normalize="columns")
        most = shares[True].sub(shares[False]).idxmax()
        # A batch goes unnamed, as it can be renamed without a new fit.
        what = most if name == SEX else "in one batch"
        return (
            found.strength,
            f"{shares[True][most]:.0%} of {{}} is {what}, vs {shares[False][most]:.0%} of the rest",
        )
    own, rest = values[members].median(), values[~members].median()
    area = float(auroc(values.to_numpy(float), members))
    apart = max(area, 1 - area) >= _LEAST_AUROC and max(own, rest) >= _LEAST_RATIO[name] * min(own, rest)
    shown = [_amount(name, value) for value in (own, rest)]
    return apart * max(area, 1 - area), f"the median is {shown[0]} in {{}} and {shown[1]} in the rest"


def _amount(name: str, value: float) -> str:
    if name == MISSING:
        return f"{value:.0%}" if value >= _LEAST_MISSING else f"under {_LEAST_MISSING:.0%}"
    return f"{value / 1e6:.3g} million reads" if name == DEPTH else f"{value:,.0f}"
