"""Whether subtypes follow the batch, the depth, missing values or sex."""

from collections.abc import Iterator

import pandas as pd

from exprism.analysis.core import Array
from exprism.analysis.preprocess.nuisances import DEPTH, DETECTED, LEAST_MISSING, MISSING, SEX
from exprism.analysis.stats.association import association
from exprism.analysis.stats.ranks import auroc
from exprism.analysis.subtypes.null import LEVEL
from exprism.analysis.util.wording import listed

_LEAST_SHARED, _NEARLY_ALL = 0.3, 0.9
"""The second stands without a test, which the smallest cohorts could never pass."""
_LEAST_AUROC = 0.75
_LEAST_RATIO = {DEPTH: 2, DETECTED: 1.25, MISSING: 2}
"""Between the medians of a subtype and the rest. Less is no likely cause, however consistent."""


def followed(table: pd.DataFrame, labels: Array, k: int) -> Iterator[tuple[str, str]]:
    """Each of the `suspects` that sets some subtype apart from the rest, with a sentence that says so."""
    for name, values in table.items():
        found = [_apart(name, values, labels == cluster) for cluster in range(k)]
        if numbers := [i + 1 for i, (strength, _) in enumerate(found) if strength]:
            strongest = max(range(k), key=lambda i: found[i][0])
            who = "The subtypes track" if len(numbers) == k else f"Subtypes {listed(numbers, k)} track"
            who = f"Subtype {numbers[0]} tracks" if len(numbers) == 1 else who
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
        return f"{value:.0%}" if value >= LEAST_MISSING else f"under {LEAST_MISSING:.0%}"
    return f"{value / 1e6:.3g} million reads" if name == DEPTH else f"{value:,.0f}"
