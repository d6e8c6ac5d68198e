"""What a gene ranking yields."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from exprism.analysis.core import Cohort, Units
from exprism.analysis.core.strata import Adjustment
from exprism.analysis.core.variables import CIRCULAR
from exprism.analysis.core.verdict import LEVEL, Verdict
from exprism.analysis.differential import TEST_TITLES
from exprism.analysis.genes.identifiers import identities, labels
from exprism.analysis.method import RANKED_TOP, Finding, GeneLists, Result, Results, with_conditions
from exprism.analysis.ranking.eps import NETWORKS
from exprism.analysis.ranking.forest import JUDGING_TREES
from exprism.analysis.ranking.scores import TOP
from exprism.analysis.ranking.settings import RankingSettings
from exprism.analysis.stats.cross_validation import ACCURACY_LEVEL
from exprism.analysis.survival import Judged
from exprism.analysis.survival.expression import gene_flags
from exprism.analysis.survival.held_out import FOLDS
from exprism.analysis.survival.judging import Tried
from exprism.analysis.util.wording import renamed_parts

SURVIVAL = "Survival"
METHOD_TITLES: dict[str, str] = {
    "forest": "Random forest",
    "eps": "Extreme pseudo-samples",
    **TEST_TITLES,
    "fold_change": "Fold change",
}


@dataclass(frozen=True, eq=False)
class RankingResult(Result):
    settings: RankingSettings
    units: Units
    methods: tuple[str, ...]
    """forest, eps, deseq2 or moderated_t, fold_change."""
    design: str
    """Who was used for what, or why there are no signatures."""
    held_out: bool
    """Whether the patients of `judged` took no part in the ranking."""
    n_case: int
    n_control: int
    n_genes: int
    """Those that were ranked. The test and the fold change omit any that got no p-value."""
    ranking: pd.DataFrame
    """method, rank, gene, symbol, score, error, log2_fold_change, separates, selected."""
    perfect_separators: int
    stability: pd.DataFrame
    """method, kind (rerun or subsample), shared (of the top 20), runs."""
    out_of_bag_error: float
    """The mean of the two groups' errors."""
    latent: pd.DataFrame
    """sample, group, x (the distance from the separator, positive towards cases), y, extreme."""
    judged: Judged | None
    out_of_bag_p: float = np.nan
    """Of an error so low, were the groups unrelated to expression within strata."""
    adjustment: Adjustment = Adjustment()
    design_parts: tuple[str, ...] = ()
    """`design`, split at the groups' names."""

    @property
    def test(self) -> str:
        """The ordinary test among the methods, against which Wenric and Shemirani count wins."""
        return next(method for method in self.methods if method in TEST_TITLES)

    @property
    def doubt(self) -> str:
        """Why its top genes get no test of gene sets, or "". Even random groups differ in whole modules."""
        if self.settings.circular:
            return CIRCULAR
        if self.out_of_bag_p <= ACCURACY_LEVEL:
            return ""
        return "The forest classifies these groups no better than at random, so there is no p."

    def top(self, method: str, size: int = TOP) -> pd.DataFrame:
        return self.ranking[self.ranking["method"] == method].head(size)

    def findings(self, results: Results) -> Iterator[Finding]:
        settings, genes = self.settings, ", ".join(labels(self.top("forest", 3)))
        control = f"It misclassifies {self.out_of_bag_error:.0%} of out-of-bag samples, vs 50% at random."
        yield Finding(
            "Gene ranking",
            f"For {settings.case} vs {settings.control}, the forest ranks {genes} highest.",
            with_conditions(control, self.adjustment, settings.circular),
            Verdict.CIRCULAR if settings.circular else None,
        )
        if judged := self.judged:
            best, p_value = judged.signatures.loc[judged.signatures["z"].idxmax()], judged.overall_p
            genes = f"The top {best['size']} by {METHOD_TITLES[best['method']]}"
            genes = genes if p_value <= LEVEL else "No ranking’s top genes"
            control = f"Permutation p = {p_value:.2g}, corrected for every ranking and size tried."
            yield Finding(
                SURVIVAL,
                f"{genes} predict survival in held-out patients.",
                with_conditions(control, judged.patients.adjustment),
                Verdict.of(p_value, judged.patients.adjustment),
            )

    def gene_lists(self, cohort: Cohort) -> GeneLists:
        genes = identities(cohort.genes, self.ranking.drop_duplicates("gene"))
        flags = np.array([genes["gene"].isin(self.top(each, RANKED_TOP)["gene"]) for each in self.methods])
        names = [f"{METHOD_TITLES[method]}, top {RANKED_TOP}" for method in self.methods]
        return GeneLists(names.__getitem__, np.array(self.methods), flags, genes, tested=not self.doubt)

    def about_gene(self, cohort: Cohort, row: int) -> dict[str, pd.DataFrame]:
        table = self.ranking[self.ranking["gene"] == cohort.genes["gene"].iloc[row]]
        among = table["method"].map(self.ranking["method"].value_counts()).astype(int)
        return {"ranks": table[["method", "rank", "log2_fold_change"]].assign(among=among)}

    def tried_signatures(self, cohort: Cohort) -> Iterator[Tried]:
        """Each ranking at its best size, which its p allows for."""
        if not (judged := self.judged):
            return
        index, usable = pd.Index(cohort.genes["gene"]), gene_flags(cohort, judged.patients)[0]
        for best in judged.signatures.sort_values("z").drop_duplicates("method", keep="last").itertuples():
            rows = index.get_indexer(self.top(best.method, self.n_genes)["gene"])
            genes = rows[usable[rows]][: best.size]
            yield Tried(best.best_size_p, genes, judged.curves(best.method, best.size))

    def renamed(self, names: Mapping[str, str]) -> Self:
        parts, latent = renamed_parts(self.design_parts, names), self.latent.replace({"group": dict(names)})
        design, settings = "".join(parts) or self.design, self.settings.renamed(names)
        return replace(self, settings=settings, design=design, design_parts=parts, latent=latent)

    def tables(self) -> dict[str, pd.DataFrame]:
        tables = {"ranking": self.ranking, "stability": self.stability, "latent": self.latent}
        if self.judged is not None:
            signatures = self.judged.signatures
            wins = self.judged.wins(self.test)[["method", "wins", "losses"]]
            wins = wins.set_index("method").astype("Int64").add_suffix(f"_against_{self.test}")
            tables["signatures"] = signatures.drop(columns="published_p")
            in_sample = signatures[["method", "size", "genes", "published_p"]]
            tables["published_procedure"] = in_sample.join(wins, on="method")
        return tables

    def summary(self) -> dict[str, Any]:
        best_size_p = None
        if self.judged is not None:
            by_method = self.judged.signatures.groupby("method", sort=False)
            best_size_p = by_method["best_size_p"].first().to_dict()
        return {
            "design": self.design,
            "n_case": self.n_case,
            "n_control": self.n_control,
            "genes": self.n_genes,
            "perfect_separators": self.perfect_separators,
            "out_of_bag_error": self.out_of_bag_error,
            "top": {method: self.top(method)["gene"].tolist() for method in self.methods},
            "best_size_p": best_size_p,
            "overall_p": self.judged and self.judged.overall_p,
        }

    def methods_paragraph(self) -> str:
        settings = self.settings
        scaled = f"{self.preprocessing} ".lstrip()
        test = "Wald statistic of the DESeq2 method" if self.test == "deseq2" else "moderated t statistic"
        text = (
            f"Samples were compared by {settings.by}. {self.design} {scaled}"
            f"The {self.n_genes:,} genes that varied and were measured in enough samples were ranked in four "
            "ways, after Wenric and Shemirani (2018): by out-of-bag permutation importance in a random "
            f"forest of {settings.trees:,} trees; by their standardised difference between extreme "
            f"pseudo-samples, averaged over {NETWORKS} small variational autoencoders; by the size of the "
            f"{test}; and by the size of the log fold change."
        )
        if np.isfinite(self.out_of_bag_p):
            text += (
                f" The out-of-bag error is that of another {JUDGING_TREES:,} trees, each grown on equal "
                "numbers of the two groups."
            )
        if self.judged is None:
            return text
        among = " within the ranked groups" if self.judged.within_groups else ""
        return (
            f"{text} The leading 1 to {self.judged.signatures['size'].max()} genes of each ranking were "
            f"fitted to {self.judged.patients.title.lower()} by ridge Cox regression in {FOLDS}-fold "
            "cross-validation, and held-out patients were split at the training median. P-values come from "
            f"repeating this on {self.judged.shuffled.shape[1]:,} permutations of survival{among}; the best "
            "signature of all was compared with the best in each permutation. "
            f"{self.judged.patients.selection}"
        ).strip()
