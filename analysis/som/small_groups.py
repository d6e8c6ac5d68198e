"""Keeping small groups nameless. A label that few patients have, or their mean portrait, can identify them.

A reference and its reports name only the classifier's classes. They apply this whenever they are made or
loaded, so it also holds for those that were frozen, exported or published before.
"""

from collections.abc import Iterable, Sequence

import pandas as pd

from exprism.analysis.som.classification.classifier import SMALLEST_CLASS
from exprism.analysis.util.wording import listed

_NAMELESS = f"groups of fewer than {SMALLEST_CLASS} patients"


def nameless(left_out: Sequence[str]) -> tuple[str, ...]:
    return (_NAMELESS,) if left_out else ()


def without_names(texts: Iterable[str], left_out: Sequence[str]) -> tuple[str, ...]:
    """Notes and methods, where they list the groups that a classifier left out."""
    named = f": {listed(left_out)}."
    return tuple(text.replace(named, f": {_NAMELESS}.") if left_out else text for text in texts)


def only_classes(groups: pd.Series, classes: Sequence[str], otherwise: str | None) -> pd.Series:
    return groups.astype(object).where(groups.isin(classes), otherwise)
