"""A cohort's programmes, found or known, as a result."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy import sparse

from exprism.analysis.core import Array, Cohort
from exprism.analysis.genes.identifiers import IDENTITY, labels
from exprism.analysis.method import Components, Finding, GeneLists, Result, Results, score_name
from exprism.analysis.programmes import traits
from exprism.analysis.programmes.findings import findings
from exprism.analysis.programmes.scoring import Weights
from exprism.analysis.stats.extremes import percentiles
from exprism.analysis.util.output import to_gmt

LEAST_R = 0.4
"""With its score, for a gene to be exported as a member of a programme."""


@dataclass(frozen=True, eq=False)
class Programmes(Weights, Result):
    programmes: pd.DataFrame
    """programme, name, given_name (before renaming), kind, evidence, stability, coherence, variance, spread.

    `variance` is the share of all the searched genes' that its score explains, and `spread` the cohort's
    standard deviation of its mean z-score. Known programmes have no stability.
    """
    samples: tuple[str, ...]
    scores: Array
    """Programmes x samples, in the cohort's standard deviations."""
    background: pd.DataFrame
    """The `IDENTITY` of the genes that were searched."""
    known: str
    """Where they come from, unless they were found in the cohort."""
    methods: str

    def score_samples(self, genes: pd.DataFrame, logs: Array) -> Array:
        """As `scores`, of any genes x samples that are normalised as the cohort was. Each is scored alone."""
        return np.asarray(self.mean_z(genes, logs) / self.programmes[["spread"]].to_numpy())

    @property
    def names(self) -> list[str]:
        return list(self.programmes["name"])

    @cached_property
    def gene_table(self) -> pd.DataFrame:
        """programme, rank, `IDENTITY`, weight and r, which is a gene's correlation with the score."""
        position = self.members["position"]
        own = {
            "programme": self.programmes["programme"].to_numpy()[position],
            "rank": position.groupby(position).cumcount() + 1,
        }
        genes = self.genes.iloc[self.members["row"]][IDENTITY].reset_index(drop=True)
        return pd.DataFrame(own).join(genes).join(self.members[["weight", "r"]])

    def genes_of(self, position: int) -> pd.DataFrame:
        return self.gene_table[self.members["position"] == position].reset_index(drop=True)

    def top_genes(self, count: int) -> list[str]:
        top = self.gene_table[self.gene_table["rank"] <= count]
        return list(labels(top).groupby(top["programme"], sort=False).agg(", ".join))

    def gmt(self) -> str:
        """A line for each programme, without the genes that hardly follow a score that was found."""
        genes = self.gene_table if self.known else self.gene_table.query(f"r >= {LEAST_R}")
        lines = (
            [row.name, row.programme, *labels(genes[genes["programme"] == row.programme])]
            for row in self.programmes.itertuples()
        )
        return to_gmt(lines)

    def renamed(self, names: Mapping[str, str]) -> Self:
        given = self.programmes["given_name"]
        return replace(
            self, programmes=self.programmes.assign(name=[names.get(each, each) for each in given])
        )

    def tables(self) -> dict[str, pd.DataFrame]:
        about = self.programmes.assign(top_genes=self.top_genes(10))
        scores = pd.DataFrame(self.scores.T, columns=list(about["programme"]))
        scores.insert(0, "sample", self.samples)
        return {
            "programmes": about[
                ["programme", "name", "stability", "coherence", "variance", "kind", "evidence", "top_genes"]
            ],
            "genes": self.gene_table[["programme", "rank", "gene", "symbol", "weight", "r"]],
            "scores": scores if len(about) else scores[:0],
        }

    def follows(self, cohort: Cohort) -> list[str]:
        return traits.followed(self.scores, cohort)

    def trait_tables(self, cohort: Cohort) -> dict[str, pd.DataFrame]:
        """What depends on today's sample table: `programmes` with what each `follows`, and `associations`."""
        return {
            "programmes": self.tables()["programmes"].assign(follows=self.follows(cohort)),
            "associations": self.labelled(traits.associations(self.scores, cohort)),
        }

    def labelled(self, associations: pd.DataFrame) -> pd.DataFrame:
        """For export: with each programme's id and name in place of its position."""
        own = self.programmes[["programme", "name"]].iloc[associations["position"]].reset_index(drop=True)
        rest = associations.drop(columns="position").astype({"verdict": str, "adjustment": str})
        return own.join(rest.reset_index(drop=True))

    def summary(self) -> dict[str, Any]:
        named = int((self.programmes["kind"] != "").sum())
        return {"programmes": len(self.programmes), "named": named, "discovered": not self.known}

    def methods_paragraph(self) -> str:
        return f"{self.preprocessing} {self.methods}".lstrip()

    def findings(self, results: Results) -> Iterator[Finding]:
        return findings(self.programmes, self.scores, self.known, results.cohort)

    def sample_scores(self) -> pd.DataFrame:
        columns = list(map(score_name, self.programmes["programme"], self.names))
        return pd.DataFrame(self.scores.T, columns=columns)

    def obsm(self) -> dict[str, pd.DataFrame | Array]:
        """HDF5 would read a slash in a name as a path."""
        return {"programmes": self.sample_scores().rename(columns=lambda name: name.replace("/", "∕"))}

    def _over_background(self) -> sparse.csr_array:
        columns = pd.Index(self.background["gene"]).get_indexer(self.gene_table["gene"])
        entries = self.members["weight"].to_numpy(np.float32), (self.members["position"], columns)
        return sparse.csr_array(entries, (len(self.programmes), len(self.background)))

    def gene_lists(self, cohort: Cohort) -> GeneLists | None:
        """Known programmes are gene sets to begin with."""
        ids, flags = self.programmes["programme"].to_numpy(), self._over_background() > 0
        return None if self.known else GeneLists(self.names.__getitem__, ids, flags, self.background)

    def as_components(self, results: Results | None = None) -> Components:
        names, ids = list(self.programmes["given_name"]), self.programmes["programme"].to_numpy()
        weights = self._over_background().toarray()
        return Components("Programmes", names, ids, self.background, self.scores, weights, signed=False)

    def about_gene(self, cohort: Cohort, row: int) -> dict[str, pd.DataFrame]:
        own = self.gene_table[self.gene_table["gene"] == cohort.genes["gene"].iloc[row]]
        return {"programmes": self.programmes[["programme", "name"]].merge(own[["programme", "rank", "r"]])}

    def about_sample(self, results: Results, position: int) -> dict[str, pd.DataFrame]:
        return {"programmes": self.placed(self.scores[:, position])}

    def placed(self, scores: Array) -> pd.DataFrame:
        """One sample's programme, name, score and percentile of the cohort, the most extreme first."""
        table = self.programmes[["programme", "name"]]
        table = table.assign(score=scores, percentile=percentiles(scores, self.scores))
        return table.dropna().sort_values("score", key=np.abs, ascending=False, ignore_index=True)
