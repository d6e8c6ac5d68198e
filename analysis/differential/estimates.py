"""What a contrast estimates for each gene besides its test: the interval, group means and coefficients."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from exprism.analysis.core import Array, Stored
from exprism.analysis.differential.matrix import MOST_COLUMNS
from exprism.analysis.differential.plan import Plan
from exprism.analysis.differential.question import Question
from exprism.analysis.genes.identifiers import full_names
from exprism.analysis.util.wording import MARK, renamed_parts

Names = tuple[tuple[str, ...], ...]
"""Each is split at its groups' names."""


@dataclass(frozen=True, eq=False)
class Estimates(Stored):
    """A row for each of the result's genes."""

    gene_names: pd.DataFrame
    interval: Array
    """The lower and upper limit of the log2 fold change, at 95%."""
    means: Array
    cells: Names
    coefficients: Array
    terms: Names

    @classmethod
    def of(
        cls, genes: pd.DataFrame, plan: Plan, table: pd.DataFrame, values: pd.DataFrame, order: Array
    ) -> Self:
        """From an engine's table, and the genes x units values that it was given."""
        cells, blocks = plan.cells, plan.design.membership.shape[1]
        means = {name: values.loc[:, np.asarray(cells == name)].mean(axis=1) for name in cells.categories}
        coefficients = plan.matrix.coefficients(table[list(range(plan.design.n_parameters))].to_numpy())
        kept = np.arange(0 if blocks <= MOST_COLUMNS else blocks, plan.design.n_parameters)
        return cls(
            pd.DataFrame({"name": full_names(genes).to_numpy()[order]}),
            table[["lower", "upper"]].to_numpy(float)[order],
            pd.DataFrame(means, table.index).to_numpy(np.float32)[order],
            tuple(tuple(name.split(MARK)) for name in means),
            coefficients[np.ix_(order, kept)].astype(np.float32),
            tuple(tuple(plan.matrix.names[i].split(MARK)) for i in kept),
        )

    def group_means(self, question: Question) -> pd.DataFrame:
        names = [f"mean in {question.spoken(name)}" for name in self.cells]
        return pd.DataFrame(self.means.astype(float), columns=names)

    @property
    def named_coefficients(self) -> pd.DataFrame:
        return pd.DataFrame(self.coefficients, columns=["".join(name) for name in self.terms])

    def renamed(self, names: Mapping[str, str]) -> Self:
        cells, terms = (tuple(renamed_parts(name, names) for name in own) for own in (self.cells, self.terms))
        return replace(self, cells=cells, terms=terms)
