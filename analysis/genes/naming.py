"""A short plain name for a ranked list of genes, with its evidence. Programmes and spots share it."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy import sparse

from exprism.analysis.core import Array
from exprism.analysis.genes.identifiers import labels, species_of
from exprism.analysis.genes.species import Species
from exprism.analysis.genes.vocabulary import REGION, terms
from exprism.analysis.stats.p_values import overlap_p

HEADS = (10, 25, 50)
"""How many of a list's first genes are tested. A name must describe the top of the list."""
FEWEST_GENES, LEAST_SHARE, LEAST_SHARE_IN_REGION = 5, 0.2, 0.5
FEWEST_FIRST = 3
"""Of the shortest head, whichever head is the best."""
MOST_P = 1e-4
"""After Bonferroni's correction. Strict, because genes that rise together are no independent draws."""
COLUMNS = ["name", "kind", "evidence"]
METHODS = (
    f"The top {', '.join(map(str, HEADS[:-1]))} and {HEADS[-1]} genes were tested by Fisher’s exact test "
    "for markers of cell types from the Human Protein Atlas (Karlsson et al. 2021), for selected MSigDB "
    "sets, for gene families and, in human cohorts, for chromosome regions. The best term gave the name if "
    f"it held at least {FEWEST_GENES} and {LEAST_SHARE:.0%} of those genes ({LEAST_SHARE_IN_REGION:.0%} for "
    f"a region), with {FEWEST_FIRST} among the top {HEADS[0]}, at a Bonferroni-corrected p below {MOST_P:g}."
)
_UNNAMED = "No cell type, process or region describes its top genes, so it is named after them."


def names_of(lists: Sequence[Array], genes: pd.DataFrame) -> pd.DataFrame:
    """A row of `COLUMNS` for each list of positions among `genes`, the most typical first.

    `genes` are the background. An unnamed list has a blank kind, and goes by its first three genes.
    """
    about, sets = terms()
    symbols, written = pd.Index(genes["human_symbol"]), labels(genes).to_numpy()
    # Another species' genes lie elsewhere than their human orthologues.
    usable = np.flatnonzero((about["kind"] != REGION) | (species_of(genes) is Species.HUMAN))
    membership = sparse.csc_array(sets.over(symbols)[usable])
    known, about = np.asarray(symbols != ""), about.iloc[usable]
    named = [
        _best(own[known[own]], written, membership, int(known.sum()), about)
        or ("/".join(written[own[:3]]), "", _UNNAMED)
        for own in lists
    ]
    table = pd.DataFrame(named, columns=COLUMNS)
    return table.assign(name=_told_apart(table, [written[own] for own in lists]))


def _best(
    ranked: Array, written: Array, membership: sparse.csc_array, background: int, about: pd.DataFrame
) -> tuple[str, str, str] | None:
    if len(ranked) < FEWEST_GENES:
        return None
    heads, inside = np.unique(np.minimum(HEADS, len(ranked))), membership[:, ranked[: HEADS[-1]]].toarray()
    overlaps = inside.cumsum(axis=1)[:, heads - 1]
    own, tests = np.flatnonzero(overlaps[:, 0] >= FEWEST_FIRST), overlaps.size
    overlaps, sizes, about = overlaps[own], membership.sum(axis=1)[own, None], about.iloc[own]
    p_values = tests * np.maximum(overlap_p(overlaps, background, sizes, heads), 1e-300)
    is_region = (about["kind"] == REGION).to_numpy()
    least = np.outer(np.where(is_region, LEAST_SHARE_IN_REGION, LEAST_SHARE), heads).clip(FEWEST_GENES)
    if not (passed := (overlaps >= least) & (p_values < MOST_P)).any():
        return None
    # HOX genes and histones lie together, but their place is not what makes them rise together.
    leading = passed.any(axis=1) & ~is_region & (overlaps[:, 0] >= FEWEST_GENES)
    # Summed over the heads, the first genes count most.
    best = np.where(
        leading if leading.any() else passed.any(axis=1), np.log(p_values).sum(axis=1), np.inf
    ).argmin()
    head = np.where(passed[best], p_values[best], np.inf).argmin()
    (name, kind, source), top = about.iloc[best], heads[head]
    shared = written[ranked[:top]][inside[own[best], :top] > 0]
    evidence = (
        f"{len(shared)} of its top {top} genes ({', '.join(shared[:4])} …) are "
        f"{'on' if kind == REGION else 'among'} {source}, where {top * sizes[best, 0] / background:.1f} are "
        f"expected (corrected p = {p_values[best, head]:.1g})."
    )
    return name, kind, evidence


def _told_apart(table: pd.DataFrame, genes: Sequence[Array]) -> list[str]:
    """A name that several lists earn takes, in each, the first gene that no earlier one took."""
    counts, names = Counter(table["name"]), list[str]()
    for name, own in zip(table["name"], genes, strict=True):
        offered = [f"{name} ({gene})" for gene in own] if counts[name] > 1 else [name]
        names.append(next((each for each in offered if each not in names), f"{name} ({len(names) + 1})"))
    return names
