"""A cohort: an expression matrix, what is known of its genes, and its sample variables."""

import hashlib
import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from exprism.analysis.core import variables
from exprism.analysis.core.correction import Correction
from exprism.analysis.core.stored import Array, Stored
from exprism.analysis.core.units import Normalisation, Units
from exprism.analysis.errors import Refusal


@dataclass(frozen=True, eq=False)
class Cohort(Stored):
    values: Array
    """Genes x samples, exactly as uploaded: float32 where that is lossless, else float64. NaN is missing."""
    genes: pd.DataFrame
    """A row per gene, as `annotate` gives it, with `length` where the file had one."""
    samples: pd.DataFrame
    """A row per sample, indexed by name. It carries the study's design; see `variables` and `core.design`."""
    units: Units
    normalisation: Normalisation = Normalisation.MEDIAN_RATIO
    correction: Correction | None = None
    """Where `values` have been corrected for a batch."""

    def __post_init__(self) -> None:
        if self.values.shape != (len(self.genes), len(self.samples)):
            raise ValueError("values must have a row per gene and a column per sample")

    @property
    def n_genes(self) -> int:
        return len(self.genes)

    @property
    def n_samples(self) -> int:
        return len(self.samples)

    @cached_property
    def expression_hash(self) -> str:
        """Identifies the expression data, the same on every machine. Sample variables take no part."""
        labels = [self.units, self.genes["gene"].tolist(), self.samples.index.tolist()]
        if "length" in self.genes:
            labels.append(self.genes["length"].tolist())
        if self.correction:
            labels.append(self.uncorrected.expression_hash)
        digest = hashlib.sha256(json.dumps(labels).encode())
        for start in range(0, self.n_genes, 1024):
            digest.update(np.ascontiguousarray(self.values[start : start + 1024], dtype="<f8").tobytes())
        return digest.hexdigest()

    @property
    def blocks(self) -> list[Array]:
        """The values, a few genes at a time, for work that makes copies."""
        return np.array_split(self.values, self.values.size // 200_000 + 1)

    @cached_property
    def totals(self) -> Array:
        """Each sample's sum."""
        totals = np.asarray(sum(np.nansum(block, axis=0, dtype=np.float64) for block in self.blocks))
        totals.setflags(write=False)
        return totals

    @cached_property
    def groupings(self) -> list[str]:
        return variables.groupings(self.samples)

    @cached_property
    def measurements(self) -> list[str]:
        return variables.measurements(self.samples)

    @property
    def uncorrected(self) -> "Cohort":
        """With the values as they were before any batch correction, and today's sample table."""
        return self._original or self

    @cached_property
    def _original(self) -> "Cohort | None":
        if not (was := self.correction):
            return None
        return Cohort(was.values, self.genes, self.samples, was.units, was.normalisation)

    def require_uncorrected(self, work: str, reason: str = "") -> None:
        if self.correction:
            raise Refusal(
                f"{work} needs uncorrected values{f', as {reason}' if reason else ''}. Use the cohort that "
                "this one was made from."
            )

    def require_fit_for_new_samples(self) -> None:
        self.require_uncorrected("A model for new samples", "they cannot be corrected alike")

    def require(self, work: str, samples: int, genes: int) -> None:
        if self.n_samples < samples or self.n_genes < genes:
            raise Refusal(
                f"{work} needs at least {samples} samples and {genes} genes. "
                f"This cohort has {self.n_samples:,} and {self.n_genes:,}."
            )

    def rows_of(self, genes: pd.DataFrame, samples: Iterable[str]) -> Array:
        """Where a model's genes are, in the very cohort that it was trained on."""
        rows = pd.Index(self.genes["gene"]).get_indexer(genes["gene"])
        if self.samples.index.tolist() != list(samples) or (rows < 0).any():
            raise ValueError("the model was trained on another cohort")
        return rows

    def select(self, positions: Sequence[int] | Array) -> Self:
        """The cohort of the samples at these positions."""
        if len(positions) == 0:
            raise Refusal("That would leave no samples.")
        columns = np.asarray(positions)
        was = self.correction and replace(self.correction, values=self.correction.values[:, columns])
        return replace(
            self, values=self.values[:, columns], samples=self.samples.iloc[columns], correction=was
        )
