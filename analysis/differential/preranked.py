"""Gene sets that gather at either end of a contrast's ranking."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from pydantic import Field
from scipy import sparse

from exprism.analysis.core import Array, Cohort
from exprism.analysis.core.variables import CIRCULAR
from exprism.analysis.core.verdict import LEVEL, Verdict
from exprism.analysis.differential.gsea import PERMUTATIONS, SMALLEST_P, gsea, running_score
from exprism.analysis.differential.hypothesis import hypothesis_of
from exprism.analysis.differential.redundancy import entries, folded_into
from exprism.analysis.differential.result import DifferentialResult
from exprism.analysis.differential.set_scores import set_test
from exprism.analysis.differential.settings import DifferentialSettings
from exprism.analysis.differential.testing import has_trend
from exprism.analysis.errors import Refusal
from exprism.analysis.genes.identifiers import identities, labels
from exprism.analysis.genes.phrases import in_words
from exprism.analysis.genes.sets import Collection, collection, collection_title
from exprism.analysis.method import Finding, FollowUp, Progress, Result, Results, Settings, silent
from exprism.analysis.preprocess.expression import log_expression
from exprism.analysis.stats.p_values import adjusted_p
from exprism.analysis.util.wording import counted

SMALLEST_SET = 15
LARGEST_SET = 500
FEWEST_GENES = 100
NO_DIRECTION = (
    "A test of any difference among several groups has no up or down to rank the genes by. Compare two of "
    "the groups, or see the over-representation of its significant genes."
)
_NAMED = 3


class PrerankedSettings(Settings):
    sets: str = Field("hallmark", title="Collection", description="The gene sets to test.")


@dataclass(frozen=True, eq=False)
class Preranked(Result):
    collection: str
    n_genes: int
    """How many genes were ranked."""
    table: pd.DataFrame
    """set, size, nes, p_value, fdr, gsea_p_value, leading_edge, gsea_fdr, folded_into. Best first.

    A positive score is up in the contrast. It and the p-values are NaN where the ranking is so lopsided that
    next to no random set leans that way. The p-values are NaN throughout for groups that were found in the
    expression data.
    """
    scoring: str = "in GSEApy"
    testing: str = "a moderated t test of each sample's mean standardised expression of the set"
    """How GSEA and the test between samples were done. The defaults are for results that did not say."""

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

    def findings(self, results: Results) -> Iterator[Finding]:
        if not (contrast := results.find(DifferentialResult)) or self.table["nes"].isna().all():
            return
        table, sets = self.table, f"{collection_title(self.collection)} sets"
        found = table[table["fdr"] < LEVEL] if self.tested else table
        leaders = "".join(
            f" {way[0].upper()}{way[1:]}: {', '.join(in_words(name, self.collection) for name in names)}."
            for way, sign in zip(contrast.directions, (1, -1), strict=True)
            if len(names := found["set"][sign * found["nes"] > 0].head(_NAMED))
        )
        if self.tested:
            statement = f"{contrast.title}, at {LEVEL:.0%} FDR: {len(found):,} of {len(table):,} {sets}."
            control = (
                "A set must also change by more than it varies between replicates. GSEA alone, which finds "
                f"sets between random groups too, passes {(_fdr(table['gsea_p_value']) < LEVEL).sum():,}."
            )
        else:
            statement, control = f"{contrast.title}: the {sets} that differ most.", CIRCULAR
        verdict = Verdict.of(table["fdr"].min(), contrast.adjustment, contrast.settings.circular)
        yield Finding("Pathways", statement + leaders, control, verdict)

    def methods_paragraph(self) -> str:
        scored = (
            f"{self.n_genes:,} genes were ranked by their test statistic. The {len(self.table):,} sets of "
            f"the collection “{collection_title(self.collection)}” with {SMALLEST_SET} to {LARGEST_SET} of "
            "these genes were scored by preranked gene set enrichment analysis (Subramanian et al. 2005) "
            f"{self.scoring}."
        )
        if not self.tested:
            return f"{scored} They were given no p-values."
        unscored = int(self.table["p_value"].isna().sum())
        gaps = f" {counted(unscored, 'set')} could not be scored: too few random sets had the same sign."
        return (
            f"{scored} To account for correlation between genes, each set was also tested by "
            f"{self.testing}. The larger p-value of the two was adjusted by the Benjamini-Hochberg "
            f"method.{gaps if unscored else ''}"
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
    known, cohort = collections(collection_name), cohort.uncorrected
    genes = ranked_genes(result, cohort, known)
    names, membership = testable_sets(known, genes.index)
    progress(0.3, "Testing gene sets")
    scored, leading = gsea(genes["statistic"].to_numpy(), membership, result.settings.seed)
    nes, by_gsea = scored["nes"].to_numpy(), scored["p_value"].to_numpy()
    plan = result.plan(cohort)
    rows = pd.Index(cohort.genes["gene"]).get_indexer(genes["gene"])
    logs = plan.units.means(log_expression(cohort, rows))
    statistic, between = set_test(logs, plan.design, membership, has_trend(cohort.units))
    p_values = np.maximum(by_gsea, np.where(statistic * nes > 0, between, 1))
    edges = sparse.csr_array((leading, membership.indices, membership.indptr), membership.shape, copy=True)
    edges.eliminate_zeros()
    own_names, parts = labels(genes).to_numpy(), entries(edges)
    table = pd.DataFrame(
        {
            "set": names,
            "size": np.diff(membership.indptr).astype(int),
            "nes": nes,
            "p_value": p_values,
            "fdr": _fdr(p_values),
            "gsea_p_value": by_gsea,
            "leading_edge": [
                " ".join(own_names[part if score > 0 else part[::-1]])
                for part, score in zip(parts, scored["es"], strict=True)
            ],
            "gsea_fdr": _fdr(by_gsea),
        }
    )
    if result.settings.circular:
        table[["p_value", "fdr", "gsea_p_value", "gsea_fdr"]] = np.nan
    best_first = np.lexsort((table["set"], -table["nes"].abs(), table["p_value"]))
    table = table.iloc[best_first].reset_index(drop=True)
    return Preranked(
        collection_name,
        len(genes),
        table.assign(folded_into=folded_into(table["set"], edges[best_first])),
        scoring=f"against {PERMUTATIONS:,} random sets, with p-values extrapolated down to {SMALLEST_P:g}",
        testing="a moderated t test of each sample's precision-weighted mean of the set, less that of all "
        "genes, in the contrast's own linear model",
    )


def named_genes(result: DifferentialResult, cohort: Cohort, sets: Collection) -> pd.DataFrame:
    """The tested genes by `key`, the name that the sets have for each."""
    sets.require_overlap(compared := identities(cohort.genes, result.genes))
    genes = result.genes.assign(key=sets.symbols_of(compared).to_numpy())
    genes = genes[(genes["key"] != "") & genes["statistic"].notna()]
    # Of a symbol's rows, the best expressed: the most significant would favour genes with many probes.
    return genes.sort_values(["mean", "gene"], ascending=False).drop_duplicates("key").set_index("key")


def ranked_genes(result: DifferentialResult, cohort: Cohort, sets: Collection) -> pd.DataFrame:
    """`named_genes`, the highest statistic first. The seed breaks ties."""
    if not result.directional:
        raise Refusal(NO_DIRECTION)
    genes = named_genes(result, cohort, sets)
    tie_breaks = np.random.default_rng(result.settings.seed).random(len(genes))
    return genes.iloc[np.lexsort((tie_breaks, -genes["statistic"]))]


def testable_sets(sets: Collection, ranked: pd.Index) -> tuple[pd.Index, sparse.csr_array]:
    """The names of those with neither too few nor too many ranked genes, and those sets x the genes."""
    membership = sets.over(ranked)
    membership.eliminate_zeros()
    sizes = np.diff(membership.indptr)
    rows = np.flatnonzero((sizes >= SMALLEST_SET) & (sizes <= min(LARGEST_SET, len(ranked) - 1)))
    if len(ranked) < FEWEST_GENES or not len(rows):
        raise Refusal(
            f"Enrichment needs {FEWEST_GENES} tested genes that the sets know, and a set with {SMALLEST_SET} "
            f"to {LARGEST_SET} of them. This contrast has {counted(len(ranked), 'such gene')}, and "
            f"{counted(len(rows), 'such set')}."
        )
    return sets.names[rows], membership[rows].sorted_indices()


def along_ranking(ranked: pd.DataFrame, members: list[str]) -> pd.DataFrame:
    """A set's rows of `ranked_genes`, with rank, the running score before and after each, and leading."""
    positions = np.flatnonzero(ranked.index.isin(members))
    before, after, leading = running_score(ranked["statistic"].to_numpy(), positions)
    own = ranked.iloc[positions].reset_index(drop=True)
    return own.assign(rank=positions + 1, score_before=before, score_after=after, leading=leading)


def _fdr(p_values: Array | pd.Series) -> Array:
    """An unscored set was still looked at, so it counts as a test."""
    return np.where(np.isnan(p_values), np.nan, adjusted_p(np.nan_to_num(p_values, nan=1)))


def _usual(cohort: Cohort) -> dict[str, Any]:
    hallmark = collection("hallmark")
    testable_sets(hallmark, pd.Index(hallmark.symbols_of(cohort.genes).unique()))
    return {}


def _is_directional(samples: pd.DataFrame, settings: DifferentialSettings) -> bool:
    return hypothesis_of(samples, settings).question(np.arange(len(samples))).directional


ENRICHMENT: FollowUp[DifferentialResult, PrerankedSettings, Preranked] = FollowUp(
    name="enrichment",
    title="Enrichment",
    version=5,
    settings=PrerankedSettings,
    result=Preranked,
    run=lambda result, cohort, settings, *rest, **given: preranked(
        result, cohort, settings.sets, *rest, **given
    ),
    sees_fits_variables=True,
    quick=True,
    uses=("collections",),
    usual=_usual,
    follows=_is_directional,
    job_title=lambda settings: f"Enrichment: {collection_title(settings.sets)}",
)
