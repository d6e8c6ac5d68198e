"""Gene sets that gather at either end of a comparison's ranking."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from pydantic import Field
from scipy import sparse

from exprism.analysis.core import Array, Cohort
from exprism.analysis.core.verdict import LEVEL
from exprism.analysis.differential.moderated import moderated_t
from exprism.analysis.differential.result import DifferentialResult
from exprism.analysis.errors import Refusal
from exprism.analysis.genes.identifiers import identities, labels
from exprism.analysis.genes.sets import Collection, collection, collection_title
from exprism.analysis.method import FollowUp, Progress, Result, Settings, silent
from exprism.analysis.preprocess.expression import log_expression
from exprism.analysis.stats.correlation import unit_rows
from exprism.analysis.stats.p_values import adjusted_p
from exprism.analysis.util.wording import counted

SMALLEST_SET = 15
LARGEST_SET = 500
FEWEST_GENES, FEWEST_SETS = 100, 3
PERMUTATIONS = 1000
SMALLEST_P = 1e-10
_SETS_IN_BATCH = 250
"""gseapy keeps a whole running sum for each set, which for thousands at once takes gigabytes."""


class PrerankedSettings(Settings):
    sets: str = Field("hallmark", title="Collection", description="The gene sets to test.")


@dataclass(frozen=True, eq=False)
class Preranked(Result):
    collection: str
    n_genes: int
    """How many genes were ranked."""
    table: pd.DataFrame
    """set, size, nes (positive: higher in the cases), p_value, fdr, gsea_p_value, leading_edge. Best first.

    The score and the p-values are NaN where the ranking is so lopsided that next to no random set leans that
    way. The p-values are NaN throughout for groups that were found in the expression data.
    """

    @property
    def tested(self) -> bool:
        return bool(self.table["p_value"].notna().any())

    def tables(self) -> dict[str, pd.DataFrame]:
        return {"enrichment": self.table}

    def summary(self) -> dict[str, Any]:
        return {
            "collection": self.collection,
            "genes": self.n_genes,
            "sets": len(self.table),
            "unscored": int(self.table["nes"].isna().sum()),
            "enriched": int((self.table["fdr"] < LEVEL).sum()),
        }

    def methods_paragraph(self) -> str:
        if not self.tested:
            return (
                f"{self.n_genes:,} genes were ranked by their test statistic, and {len(self.table):,} sets "
                f"of the collection “{collection_title(self.collection)}” were given enrichment scores by "
                "GSEApy, without p-values."
            )
        unscored = int(self.table["p_value"].isna().sum())
        gaps = f" {counted(unscored, 'set')} could not be scored: too few random sets leant the same way."
        return (
            f"{self.n_genes:,} genes were ranked by their test statistic. The {len(self.table):,} sets of "
            f"the collection “{collection_title(self.collection)}” with {SMALLEST_SET} to {LARGEST_SET} "
            "of these "
            "genes were tested by preranked gene set enrichment analysis in GSEApy, with multilevel p-values "
            f"down to {SMALLEST_P:g}, and by a moderated t test of each sample's mean standardised "
            "expression of the set, less that of all genes. The larger p-value of the two was adjusted by "
            "the Benjamini-Hochberg method."
            f"{gaps if unscored else ''}"
        )


def preranked(
    result: DifferentialResult,
    cohort: Cohort,
    collection_name: str,
    progress: Progress = silent,
    collections: Callable[[str], Collection] = collection,
) -> Preranked:
    """`cohort` is the one that was compared."""
    progress(0.02, "Reading the gene sets")
    known = collections(collection_name)
    known.require_overlap(compared := identities(cohort.genes, result.genes))
    keyed = result.genes.assign(key=known.symbols_of(compared).to_numpy())
    genes = _ranked_genes(keyed, result.settings.seed)
    ranking = genes["statistic"]
    ranked = known.symbols.isin(ranking.index)
    sizes = pd.Series(known.membership @ ranked.astype(np.int32), known.names)
    names = sizes.index[sizes.between(SMALLEST_SET, min(LARGEST_SET, len(ranking) - 1))]
    if len(ranking) < FEWEST_GENES or len(names) < FEWEST_SETS:
        raise Refusal(
            f"Enrichment needs {FEWEST_GENES} tested genes that the sets know, and {FEWEST_SETS} sets "
            f"with {SMALLEST_SET} of them. This comparison has {counted(len(ranking), 'such gene')}, and "
            f"{counted(len(names), 'such set')} in “{collection_title(collection_name)}”."
        )
    parts = []
    for start in range(0, len(names), _SETS_IN_BATCH):
        progress(0.05 + 0.95 * start / len(names), "Testing gene sets")
        sets = {name: known.members(name) for name in names[start : start + _SETS_IN_BATCH]}
        parts.append(_enrich(ranking, sets, result.settings.seed))
    found = pd.concat(parts, ignore_index=True)
    by_gsea = np.clip(found["NOM p-val"].to_numpy(float), SMALLEST_P, 1)
    plan = result.plan(cohort)
    rows = pd.Index(cohort.genes["gene"]).get_indexer(genes["gene"])
    membership = known.over(genes.index)[known.names.get_indexer(found["Term"])]
    logs = plan.units.means(log_expression(cohort, rows))
    between = moderated_t(set_scores(logs, membership), plan.design, False)
    agrees = between["statistic"].to_numpy() * found["NES"].to_numpy(float) > 0
    p_values = np.maximum(by_gsea, np.where(agrees, between["p_value"], 1))
    own_names = labels(genes)
    table = pd.DataFrame(
        {
            "set": found["Term"],
            "size": sizes[found["Term"]].to_numpy(),
            "nes": found["NES"].to_numpy(float),
            "p_value": p_values,
            # An unscored set was still looked at, so it counts as a test.
            "fdr": np.where(np.isnan(p_values), np.nan, adjusted_p(np.nan_to_num(p_values, nan=1))),
            "gsea_p_value": by_gsea,
            "leading_edge": [
                " ".join(own_names[edge.split(";")]) if edge else "" for edge in found["Lead_genes"]
            ],
        }
    )
    if result.settings.circular:
        table[["p_value", "fdr", "gsea_p_value"]] = np.nan
    best_first = np.lexsort((table["set"], -table["nes"].abs(), table["p_value"]))
    return Preranked(collection_name, len(ranking), table.iloc[best_first].reset_index(drop=True))


def set_scores(logs: Array, membership: sparse.csr_array) -> Array:
    """Sets x samples: the mean of a set's standardised genes, less that of all genes."""
    genes = unit_rows(np.where(np.isnan(logs), np.nanmean(logs, axis=1, keepdims=True), logs))
    return np.asarray(membership @ genes / membership.sum(axis=1)[:, None] - genes.mean(axis=0))


def _ranked_genes(genes: pd.DataFrame, seed: int) -> pd.DataFrame:
    """By `key`, the name that the sets have for a gene, the highest statistic first."""
    genes = genes[(genes["key"] != "") & genes["statistic"].notna()]
    # Of a symbol's rows, the best expressed: the most significant would favour genes with many probes.
    genes = genes.sort_values(["mean", "gene"], ascending=False).drop_duplicates("key")
    tie_breaks = np.random.default_rng(seed).uniform(0, 1e-9, len(genes))
    genes = genes.assign(statistic=genes["statistic"] + tie_breaks)
    return genes.set_index("key").sort_values("statistic", ascending=False)


def _enrich(ranking: pd.Series, sets: dict[str, list[str]], seed: int) -> pd.DataFrame:
    import gseapy

    # Given its sets as a dictionary and no folder, gseapy neither downloads nor writes.
    return gseapy.prerank(
        ranking,
        sets,
        outdir=None,
        no_plot=True,
        min_size=SMALLEST_SET,
        max_size=LARGEST_SET,
        method="multilevel",
        permutation_num=PERMUTATIONS,
        eps=SMALLEST_P,
        threads=1,
        seed=seed,
    ).res2d


ENRICHMENT: FollowUp[DifferentialResult, PrerankedSettings, Preranked] = FollowUp(
    name="enrichment",
    title="Enrichment",
    version=4,
    settings=PrerankedSettings,
    result=Preranked,
    run=lambda result, cohort, settings, *rest, **given: preranked(
        result, cohort, settings.sets, *rest, **given
    ),
    sees_fits_variables=True,
    uses=("collections",),
    job_title=lambda settings: f"Enrichment: {collection_title(settings.sets)}",
)
