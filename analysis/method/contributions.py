"""The forms in which a result gives what it found to the Summary page and to search."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse

from exprism.analysis.core import Array
from exprism.analysis.core.strata import Adjustment
from exprism.analysis.core.variables import CIRCULAR
from exprism.analysis.core.verdict import Verdict

MOST_LEADING_GENES = 200
RANKED_TOP = 100
"""How much of a ranking counts as its gene list."""


class Finding(NamedTuple):
    """A sentence, beside its control."""

    topic: str
    statement: str
    control: str
    verdict: Verdict | None = None
    """None where it only describes: a verdict always rests on a test."""
    about: str = ""
    """The id of the spot or the like that it names, to which a click leads."""
    diagnostic: bool = False
    """It is about how well a model fits, and so comes after what is about the samples."""


def score_name(identifier: str, name: str) -> str:
    """A column of `sample_scores` that has both. An address holds the identifier, which outlasts a name."""
    return f"{identifier}: {name}"


def score_id(column: str) -> str:
    return column.partition(": ")[0]


def with_conditions(control: str, adjustment: Adjustment, circular: bool = False) -> str:
    return " ".join(filter(None, [control, *([CIRCULAR] if circular else adjustment.sentences)]))


class GeneLists(NamedTuple):
    """Search tests a gene set against each, and names the richest."""

    name_of: Callable[[int], str]
    """From its position."""
    ids: Array
    flags: Array | sparse.csr_array
    """Lists x genes."""
    genes: pd.DataFrame
    """Their `IDENTITY`. These are the background of the test."""
    tested: bool = True
    """False where the lists would be rich in gene sets even on noise."""
    noise: Array | None = None
    """A value per gene. With it, a list is set against genes as noisy as its own."""


@dataclass(frozen=True, eq=False)
class Components:
    """Spots, latent features or the like in the one form in which methods are matched with each other."""

    title: str
    names: list[str]
    ids: Array
    genes: pd.DataFrame
    scores: Array
    """Components x samples."""
    weights: Array
    """Components x genes."""
    signed: bool = True
    """False for clusters of genes, which have no low side and no weight outside themselves."""

    @property
    def list_size(self) -> int:
        return min(MOST_LEADING_GENES, len(self.genes) // 10)

    def leading(self, sign: int = 1) -> Array:
        """Components x genes: flags those of most weight on one side, or all of a cluster's."""
        weights, size = sign * self.weights, self.list_size if self.signed else len(self.genes)
        limits = np.partition(weights, -size, axis=1)[:, -size, None]
        return np.asarray((weights >= limits) & (weights > 0))
