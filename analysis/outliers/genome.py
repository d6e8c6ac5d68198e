"""Where genes lie along the human genome, and runs of aberrant ones. Bands are all that is known of that."""

import re
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
import pandas as pd
from scipy.special import bdtrc

from exprism.analysis.core import Array
from exprism.analysis.genes.annotation import bands

CHROMOSOMES = (*map(str, range(1, 23)), "X", "Y")
FEWEST_IN_RUN, RUN_LEVEL = 3, 0.01
METHODS = (
    f"A run was a stretch of a chromosome’s bands with at least {FEWEST_IN_RUN} aberrant genes in one "
    f"direction, and more than its share of the sample’s (binomial p ≤ {RUN_LEVEL}, Bonferroni-corrected for "
    "every stretch and both directions)."
)
_BAND = re.compile(r"(\d+|X|Y)([pq])(\d\d?)(\.\d+)?")


class Run(NamedTuple):
    first: int
    last: int
    """Rows of `Genome.bands`."""
    members: Array
    """Positions among the calls."""
    p_value: float


@dataclass(frozen=True, eq=False)
class Genome:
    bands: pd.DataFrame
    """In order, each that holds any of the genes: chromosome, band, and the number of its `genes`."""
    places: Array
    """Each gene's row of `bands`, or -1."""

    @classmethod
    def of(cls, genes: pd.DataFrame) -> Self:
        """A gene that spans two bands is put in the first."""
        codes, written = pd.factorize(bands(genes))
        found = [_BAND.match(text) for text in written]
        ordered = sorted({each[0]: each for each in found if each}.values(), key=_position)
        rows = {each[0]: row for row, each in enumerate(ordered)}
        places = np.array([rows[each[0]] if each else -1 for each in found], int)[codes]
        table = {
            "chromosome": pd.Series([each[1] for each in ordered], dtype=object),
            "band": pd.Series(list(rows), dtype=object),
            "genes": np.bincount(places[places >= 0], minlength=len(rows)),
        }
        return cls(pd.DataFrame(table), places)

    def title(self, run: Run) -> str:
        """Such as 7q22.1, or 7q21.3–q22.1."""
        first, last = self.bands["band"].iloc[[run.first, run.last]]
        return str(first if first == last else f"{first}–{last.lstrip('0123456789XY')}")

    def runs(self, places: Array, higher: Array, tested: Array) -> list[Run]:
        """Among one sample's calls, the strongest first. `tested` counts its genes in each band.

        A scan statistic: in each direction the most enriched stretch is set aside, until none is significant.
        """
        chromosomes = pd.factorize(self.bands["chromosome"])[0]
        sizes = np.bincount(chromosomes)
        stretches, before = int((sizes * (sizes + 1)).sum()), np.r_[0, tested.cumsum()]
        found = []
        for direction in (higher, ~higher):
            left = direction & (places >= 0)
            while (total := left.sum()) >= FEWEST_IN_RUN:
                at, counts = np.unique(places[left], return_counts=True)
                i, j = np.nonzero(np.triu(chromosomes[at, None] == chromosomes[at]))
                inside = counts.cumsum()[j] - (counts.cumsum() - counts)[i]
                share = (before[at[j] + 1] - before[at[i]]) / before[-1]
                p_values = np.where(inside >= FEWEST_IN_RUN, bdtrc(inside - 1, total, share), 1)
                best = np.lexsort([-inside, p_values])[0]
                if not (p_value := stretches * p_values[best]) <= RUN_LEVEL:
                    break
                members = left & (places >= at[i[best]]) & (places <= at[j[best]])
                found.append(Run(at[i[best]], at[j[best]], np.flatnonzero(members), p_value))
                left &= ~members
        return sorted(found, key=lambda run: run.p_value)


def plain_band(text: str) -> str:
    """As in `Genome.bands`, or ""."""
    return found[0] if (found := _BAND.match(text)) else ""


def _position(band: re.Match[str]) -> tuple[int, float, str]:
    """Bands are numbered outwards from the centromere, digit by digit."""
    away = float(f"0.{band[3]}{(band[4] or '.')[1:]}")
    return CHROMOSOMES.index(band[1]), away if band[2] == "q" else -away, band[0]
