"""Which spots, latent features and supersets match each programme."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy import sparse

from exprism.analysis.core import Array
from exprism.analysis.core.verdict import Verdict
from exprism.analysis.errors import Refusal
from exprism.analysis.genes.enrichment import Background
from exprism.analysis.genes.identifiers import labels
from exprism.analysis.genes.sets import collection
from exprism.analysis.method import Components, Finding, Progress, Result, Results, silent
from exprism.analysis.stats.correlation import unit_rows
from exprism.analysis.stats.p_values import permutation_p

LEAST_R = 0.6
LEAST_SHARED, FEWEST_SHARED = 0.25, 5
"""Of the shorter list of genes."""
MIXTURES = 39
NEEDS = "This matches programmes with spots, latent features and supersets. Analyse everything first."


@dataclass(frozen=True, eq=False)
class Agreement(Result):
    pairs: pd.DataFrame
    """Each match: its two sides' methods and names, `r`, the genes `shared`, their `share`, `programme`."""
    programmes: pd.DataFrame
    """programme, name, methods, genes, gene_set, weakest_r, and each method's match with its id."""
    chance: pd.DataFrame
    """methods, matches, by_chance, most_by_chance, p_value: for each method, and last for all."""

    def tables(self) -> dict[str, pd.DataFrame]:
        return {"programmes": self.programmes, "matches": self.pairs, "agreement": self.chance}

    def summary(self) -> dict[str, Any]:
        return {
            "programmes": len(self.programmes),
            **self.chance.drop(columns="methods").to_dict("records")[-1],
        }

    def renamed(self, names: Mapping[str, str]) -> Self:
        return replace(
            self,
            pairs=self.pairs.replace({"first": names}),
            programmes=self.programmes.replace({"name": names}),
        )

    def findings(self, results: Results) -> Iterator[Finding]:
        overall, matched = self.chance.iloc[-1], int((self.programmes["methods"] > 0).sum())
        yield Finding(
            "Agreement",
            f"Other methods found {matched} of the {len(self.programmes)} programmes too "
            f"(matches: {overall['matches']}).",
            f"Random rotations of their features give {overall['by_chance']:.1f} matches "
            f"(p = {overall['p_value']:.2g}).",
            Verdict.of(overall["p_value"]),
            diagnostic=True,
        )

    def methods_paragraph(self) -> str:
        return (
            "An overexpression spot, a latent feature or a superset matched a programme if their sample "
            f"scores had |r| of {LEAST_R} or more, they shared {LEAST_SHARED:.0%} of the shorter list of "
            "leading genes, and each was the other’s best such match. The count of matches was compared "
            f"with that after each of {MIXTURES} random rotations of each method’s own."
        )


def _matches(programmes: Components, theirs: Components) -> pd.DataFrame:
    """A programme's genes are set against the other's on the side that the scores' sign tells."""
    r = unit_rows(programmes.scores) @ unit_rows(theirs.scores).T
    columns = pd.Index(theirs.genes["gene"]).get_indexer(programmes.genes["gene"])
    own, columns = sparse.csr_array(programmes.weights[:, columns >= 0] > 0, dtype=int), columns[columns >= 0]
    sides = [theirs.leading(sign)[:, columns] for sign in (1, -1)]
    shared = np.where(r > 0, *(own @ side.T for side in sides))
    shorter = np.minimum(own.sum(axis=1)[:, None], np.where(r > 0, *(side.sum(axis=1) for side in sides)))
    share = shared / np.maximum(shorter, 1)
    fit = np.where((np.abs(r) >= LEAST_R) & (share >= LEAST_SHARED) & (shared >= FEWEST_SHARED), np.abs(r), 0)
    i, j = np.nonzero(
        (fit > 0) & (fit == fit.max(axis=0)) & (np.arange(len(r.T)) == fit.argmax(axis=1)[:, None])
    )
    return pd.DataFrame({"i": i, "j": j, "r": r[i, j], "shared": shared[i, j], "share": share[i, j]})


def mixed(components: Components, rng: np.random.Generator) -> Components:
    """Random mixtures, which span the same space and so hold as much of the data."""
    rotation = np.linalg.qr(rng.standard_normal((len(components.names),) * 2)).Q.astype(np.float32)
    rotation /= np.maximum(components.scores.std(axis=1), 1e-12)
    scores, weights = rotation @ components.scores, rotation @ components.weights
    return replace(components, scores=scores, weights=weights, signed=True)


def agree(offered: Mapping[str, Components | None], seed: int = 0, progress: Progress = silent) -> Agreement:
    """`offered` has the programmes first, then every method that can take part, as None if it was not run."""
    (anchor, programmes), *others = offered.items()
    found = {method: own for method, own in others if own and own.names}
    if not (programmes and programmes.names and found):
        raise Refusal(NEEDS if not programmes or programmes.names else "There are no programmes to match.")
    real = {method: _matches(programmes, own) for method, own in found.items()}
    rng, counts = np.random.default_rng(seed), [list(map(len, real.values()))]
    for draw in range(MIXTURES):
        progress(draw / MIXTURES, "Matching random rotations")
        counts.append([len(_matches(programmes, mixed(own, rng))) for own in found.values()])
    every = np.column_stack([counts, np.sum(counts, axis=1)])
    chance = {
        "methods": [*(own.title for own in found.values()), "All"],
        "matches": every[0],
        "by_chance": every[1:].mean(axis=0),
        "most_by_chance": every[1:].max(axis=0),
        "p_value": [float(permutation_p(column[0], column[1:])) for column in every.T],
    }
    table, pairs = _described(programmes), []
    for method, _ in others:
        table[[method, f"{method}_id"]] = ""
    for method, matches in real.items():
        names, ids = (
            np.asarray(each, str)[matches["j"]] for each in (found[method].names, found[method].ids)
        )
        table.loc[matches["i"], method], table.loc[matches["i"], f"{method}_id"] = names, ids
        own = table.iloc[matches["i"]].reset_index()
        ends = {"first_method": anchor, "first": own["name"], "second_method": method, "second": names}
        pairs.append(pd.DataFrame(ends).join(matches.iloc[:, 2:]).assign(programme=own["programme"]))
    matched = pd.concat([each for each in pairs if len(each)] or pairs, ignore_index=True)
    strengths = matched["r"].abs().groupby(matched["programme"])
    table.insert(2, "methods", strengths.size().reindex(table["programme"], fill_value=0).to_numpy())
    table.insert(5, "weakest_r", strengths.min().reindex(table["programme"]).to_numpy())
    return Agreement(matched, table, pd.DataFrame(chance))


def _described(programmes: Components) -> pd.DataFrame:
    hallmarks = Background.of(programmes.genes["human_symbol"], collection("hallmark"))
    written = labels(programmes.genes).to_numpy()

    def best_set(weights: Array) -> str:
        return str(next(iter(hallmarks.test(weights > 0).query("fdr < 0.001")["set"]), ""))

    columns = {
        "programme": programmes.ids,
        "name": programmes.names,
        "genes": [", ".join(written[np.argsort(-row, kind="stable")[:8]]) for row in programmes.weights],
        "gene_set": list(map(best_set, programmes.weights)),
    }
    return pd.DataFrame(columns)
