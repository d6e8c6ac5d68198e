"""A cohort's outliers. The result is also the frozen reference on which new samples are scored."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd

from exprism.analysis.core import Cohort
from exprism.analysis.core.verdict import COMPARABLE, NOT_COMPARABLE
from exprism.analysis.genes.identifiers import match, species_remark
from exprism.analysis.genes.resolver import Resolver
from exprism.analysis.method import Finding, Results
from exprism.analysis.outliers import describing
from exprism.analysis.outliers.abeille.caller import Abeille
from exprism.analysis.outliers.abeille.deciding import rules
from exprism.analysis.outliers.cells import Cells
from exprism.analysis.outliers.counts import require_counts
from exprism.analysis.outliers.new import Caller, NewOutliers, score_new
from exprism.analysis.outliers.planting import Planted
from exprism.analysis.outliers.ridge.caller import Ridge
from exprism.analysis.outliers.scored import Scored
from exprism.analysis.outliers.settings import CALLERS
from exprism.analysis.outliers.switched_on import Background, no_calls
from exprism.analysis.util.wording import counted

MOST_RECOMPUTED_CELLS = 4_000_000
"""The cells follow from the caller, but more would keep a page waiting, and so are saved beside it."""


@dataclass(frozen=True, eq=False)
class OutlierResult(Scored):
    ridge: Ridge | None
    abeille: Abeille | None
    background: Background | None = None
    """Of the weak genes, where those are searched for one that is switched on."""

    @property
    def caller(self) -> Caller:
        caller = self.ridge or self.abeille
        assert caller
        return caller

    @cached_property
    def cells(self) -> Cells:
        return self.caller.cells

    @cached_property
    def resolver(self) -> Resolver:
        return Resolver(self.genes)

    def save(self, folder: Path) -> None:
        """A copy whose cells nobody has asked for, such as a reference's, is saved without them."""
        super().save(folder)
        if "cells" in vars(self) and self.cells.counts.size > MOST_RECOMPUTED_CELLS:
            self.cells.save(folder / "cells")

    @classmethod
    def load(cls, folder: Path) -> Self:
        result = super().load(folder)
        if (folder / "cells").exists():
            vars(result.caller)["cells"] = Cells.load(folder / "cells")
        return result

    @property
    def notes(self) -> list[str]:
        """What this cohort or this caller cannot support."""
        return describing.cautions(self.settings, self.caller, self.genes)

    def apply(self, samples: Cohort, /) -> NewOutliers:
        require_counts(samples)
        rows = match(self.genes, samples.genes)
        counts = np.where(rows[:, None] >= 0, samples.values[rows], np.nan)
        tested, on = counts[self.tested.index], no_calls()
        if self.background:
            sizes = np.array(list(map(self.caller.reference.size_of, tested.T)))
            on = self.background.calls(counts, sizes, self.settings)
        switched_on = np.bincount(on["column"], minlength=samples.n_samples)
        cells, aberrant, table = score_new(self.caller, tested, switched_on)
        if remark := species_remark(self.genes, samples.genes):
            table["reason"] += f" {remark}"
        table.insert(0, "sample", samples.samples.index.to_numpy())
        return NewOutliers(
            settings=self.settings,
            genes=self.genes,
            samples=table,
            called=np.array(aberrant.nonzero()),
            switched_on=on[(table["verdict"] != NOT_COMPARABLE).to_numpy()[on["column"]]],
            forest=self.forest,
            scored=cells,
            counts=counts,
            notes=tuple(self.notes),
            reference_methods=self.methods_paragraph(),
        )

    def latent(self) -> pd.DataFrame:
        """A row per sample and a column per dimension of ABEILLE's latent space. Empty for the ridge."""
        if not self.abeille:
            return pd.DataFrame()
        names = [f"z{i + 1}" for i in range(self.abeille.latent.shape[1])]
        return pd.DataFrame(self.abeille.latent, pd.Index(self.samples["sample"]), names)

    def findings(self, results: Results) -> Iterator[Finding]:
        calls = self.samples["calls"]
        statement = (
            f"{counted(int(calls.sum()), 'aberrant gene')} in {(calls > 0).sum():,} of {len(calls):,} "
            f"samples; the median sample has {calls.median():g}."
        )
        control = f"The FDR is {self.settings.fdr:.0%} within each sample."
        if planted := results.find(Planted):
            recall = planted.recall.set_index("kind")["recall"]
            control += f" Recall of injected five-fold decreases is {recall['cut to a fifth']:.0%}."
        yield Finding("Outliers", statement, control)

    def about_gene(self, cohort: Cohort, row: int) -> dict[str, pd.DataFrame]:
        """Its calls, indexed by their samples' positions."""
        return {"outliers": self.calls[self.calls["gene"] == self.genes["gene"].iloc[row]].droplevel("row")}

    def about_sample(self, results: Results, position: int) -> dict[str, pd.DataFrame]:
        """Its calls, indexed by their genes' rows in the cohort."""
        return {"outliers": self.calls.query("column == @position").droplevel("column")}

    def _small_tables(self) -> dict[str, pd.DataFrame]:
        genes = self.genes.drop(columns=["human_symbol", "species"])
        tables = {"calls": self.calls, "samples": self.samples, "genes": genes}
        return tables | ({"latent": self.latent().reset_index()} if self.abeille else {})

    def summary(self) -> dict[str, Any]:
        return {
            "method": self.settings.caller,
            "samples": len(self.samples),
            "genes_tested": len(self.tested),
            "genes_left_out": len(self.genes) - len(self.tested),
            "calls": self.n_calls,
            "median_calls_per_sample": float(self.samples["calls"].median()),
            "unusual_samples": int((self.samples["verdict"] != COMPARABLE).sum()),
            **({"tree": rules(self.abeille.tree)} if self.abeille else {}),
            "notes": self.notes,
        }

    def methods_paragraph(self) -> str:
        return describing.methods(self.settings, self.caller) + describing.of_weak_genes(self.background)

    def sample_scores(self) -> pd.DataFrame:
        caller = CALLERS[self.settings.caller]
        columns = {"calls": f"Aberrant genes ({caller})", "noise": f"Sample noise ({caller})"}
        return self.samples.set_index("sample")[list(columns)].rename(columns=columns).astype(float)
