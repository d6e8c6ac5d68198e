"""The programmes that several methods found on their own."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from exprism.analysis.core import Array
from exprism.analysis.core.verdict import Verdict
from exprism.analysis.errors import Refusal
from exprism.analysis.genes.enrichment import over_representation
from exprism.analysis.genes.identifiers import IDENTITY, labels
from exprism.analysis.genes.sets import collection
from exprism.analysis.method import Components, Finding, Progress, Result, Results, silent
from exprism.analysis.stats.correlation import unit_rows
from exprism.analysis.util.wording import counted

LEAST_R = 0.6
LEAST_SHARED, FEWEST_SHARED = 0.25, 5
"""Of the shorter list of genes."""
MIXTURES = 39
_COLUMNS = ["first_method", "first", "second_method", "second", "r", "shared", "share"]


@dataclass(frozen=True, eq=False)
class Agreement(Result):
    pairs: pd.DataFrame
    """Each match: its two sides' methods, ids and names, `r`, the genes `shared`, and its `programme`."""
    programmes: pd.DataFrame
    """programme, methods, genes, gene_set, weakest_r, and each method's member with its id."""
    chance: pd.DataFrame
    """methods, matches, by_chance, most_by_chance, p_value: for each pair of methods, and last for all."""

    def tables(self) -> dict[str, pd.DataFrame]:
        return {"programmes": self.programmes, "matches": self.pairs, "agreement": self.chance}

    def summary(self) -> dict[str, Any]:
        return {
            "programmes": len(self.programmes),
            **self.chance.drop(columns="methods").to_dict("records")[-1],
        }

    def findings(self, results: Results) -> Iterator[Finding]:
        overall = self.chance.iloc[-1]
        pairs, p_value = counted(int(overall["matches"]), "pair"), overall["p_value"]
        yield Finding(
            "Agreement",
            f"Different methods found the same programme in {pairs}.",
            f"Random mixtures of the same features make {overall['by_chance']:.1f} (p = {p_value:.2g}).",
            Verdict.of(p_value),
        )

    def methods_paragraph(self) -> str:
        return (
            "Overexpression spots, the NMF features of the suggested size and supersets were matched if "
            f"their sample scores had |r| of {LEAST_R} or more, they shared {LEAST_SHARED:.0%} of their "
            "leading genes, and each was the other’s best such match. The count of matches was compared "
            f"with that after each of {MIXTURES} random rotations of the features and of the supersets."
        )


class _Side:
    """One method's components, with their gene lists among the genes of all."""

    def __init__(self, method: str, components: Components, columns: Array, genes: int) -> None:
        self.method, self.units = method, unit_rows(components.scores)
        self.lists = {}
        for sign in (1, -1):
            rows, own = components.leading(sign).nonzero()
            ones = np.ones(len(rows), np.int32)
            self.lists[sign] = sparse.csr_array((ones, (rows, columns[own])), (len(self.units), genes))
        self.measured = np.bincount(columns, minlength=genes).clip(max=1)


def _matches(a: _Side, b: _Side) -> list[tuple[Any, ...]]:
    """The first one's high genes are set against the second's on the side that the scores' sign tells."""
    r, high = a.units @ b.units.T, a.lists[1]
    shared = np.where(r > 0, *((high @ b.lists[sign].T).toarray() for sign in (1, -1)))
    theirs = np.where(r > 0, *(b.lists[sign] @ a.measured for sign in (1, -1)))
    share = shared / np.maximum(np.minimum((high @ b.measured)[:, None], theirs), 1)
    fit = np.where((np.abs(r) >= LEAST_R) & (share >= LEAST_SHARED) & (shared >= FEWEST_SHARED), np.abs(r), 0)
    best = [(i, j) for i, j in enumerate(fit.argmax(axis=1)) if fit[i, j] and fit[:, j].argmax() == i]
    return [(a.method, i, b.method, j, r[i, j], shared[i, j], share[i, j]) for i, j in best]


def mixed(components: Components, rng: np.random.Generator) -> Components:
    """Random mixtures, which span the same space and so hold as much of the data."""
    rotation = np.linalg.qr(rng.standard_normal((len(components.names),) * 2)).Q.astype(np.float32)
    rotation /= np.maximum(components.scores.std(axis=1), 1e-12)
    return replace(components, scores=rotation @ components.scores, weights=rotation @ components.weights)


def agree(offered: Mapping[str, Components | None], seed: int = 0, progress: Progress = silent) -> Agreement:
    """`offered` has every method that can take part, with None for one that has not been run."""
    if len(found := {method: own for method, own in offered.items() if own and own.names}) < 2:
        raise Refusal("Agreement takes at least two of: a map with spots, a latent sweep, and supersets.")
    genes = pd.concat([own.genes[IDENTITY] for own in found.values()]).drop_duplicates("gene")
    columns = {
        method: pd.Index(genes["gene"]).get_indexer(own.genes["gene"]) for method, own in found.items()
    }
    rng, counts = np.random.default_rng(seed), []
    for draw in range(MIXTURES + 1):
        progress(draw / MIXTURES, "Matching random mixtures")
        drawn = {method: mixed(own, rng) if draw and own.signed else own for method, own in found.items()}
        sides = [_Side(method, own, columns[method], len(genes)) for method, own in drawn.items()]
        matched = [_matches(a, b) for a, b in combinations(sides, 2)]
        counts.append([*map(len, matched), sum(map(len, matched))])
        if not draw:
            real, pairs = sides, pd.DataFrame([row for rows in matched for row in rows], columns=_COLUMNS)
    every = np.array(counts)
    chance = {
        "methods": [*(f"{a.title} and {b.title.lower()}" for a, b in combinations(found.values(), 2)), "All"],
        "matches": every[0],
        "by_chance": every[1:].mean(axis=0),
        "most_by_chance": every[1:].max(axis=0),
        "p_value": (every >= every[0]).mean(axis=0),
    }
    pairs, programmes = _programmes(pairs, found, real, genes, list(offered))
    return Agreement(pairs, programmes, pd.DataFrame(chance))


def _programmes(
    pairs: pd.DataFrame,
    of: Mapping[str, Components],
    sides: list[_Side],
    genes: pd.DataFrame,
    methods: list[str],
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """From the closest match down, a match starts a programme or brings a further method into one."""
    side_of = {side.method: side for side in sides}
    pairs = pairs.sort_values("r", key=np.abs, ascending=False, ignore_index=True)
    groups: list[dict[str, int]] = []
    numbers, lists = [], []
    for row in pairs.itertuples():
        ends = {row.first_method: row.first, row.second_method: row.second}
        fitting = (
            g for g in groups if ends.items() & g.items() and all(g.get(m, i) == i for m, i in ends.items())
        )
        if (group := next(fitting, None)) is None:
            groups.append(group := {})
            high = side_of[row.first_method].lists[1][[row.first]]
            shared = high.multiply(
                side_of[row.second_method].lists[int(np.sign(row.r))][[row.second]]
            ).nonzero()[1]
            weight = pd.Series(of[row.first_method].weights[row.first], of[row.first_method].genes["gene"])
            lists.append(
                genes.iloc[shared].sort_values("gene", key=lambda names, weight=weight: -names.map(weight))
            )
        group |= ends
        numbers.append(next(i for i, each in enumerate(groups) if each is group) + 1)
    pairs = pairs.assign(programme=np.array(numbers, int))
    rows = []
    for number, (group, shared_genes) in enumerate(zip(groups, lists, strict=True), 1):
        sets = over_representation(
            shared_genes["human_symbol"], genes["human_symbol"], collection("hallmark")
        ).query("fdr < 0.001")
        row = {"programme": number, "methods": len(group), "genes": ", ".join(labels(shared_genes.head(8)))}
        row |= {
            "gene_set": next(iter(sets["set"]), ""),
            "weakest_r": pairs["r"][pairs["programme"] == number].abs().min(),
        }
        row |= {method: of[method].names[i] for method, i in group.items()}
        rows.append(row | {f"{method}_id": str(of[method].ids[i]) for method, i in group.items()})
    members = [f"{method}{suffix}" for suffix in ("", "_id") for method in methods]
    table = pd.DataFrame(rows, columns=["programme", "methods", "genes", "gene_set", "weakest_r", *members])
    table[members] = table[members].astype(object).where(table[members].notna(), "")
    for end in ("first", "second"):
        pairs[end] = [
            of[method].names[i] for method, i in zip(pairs[f"{end}_method"], pairs[end], strict=True)
        ]
    return pairs, table.sort_values("methods", ascending=False, kind="stable", ignore_index=True)
