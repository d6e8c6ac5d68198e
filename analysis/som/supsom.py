"""supSOM: a support vector regression per node, from the genes around it to its metagene."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from threadpoolctl import threadpool_limits

from exprism.analysis.core import Array, Cohort
from exprism.analysis.method import Progress, Result, silent
from exprism.analysis.som.lattice import coordinates, sum_by
from exprism.analysis.som.trained import TrainedMap
from exprism.analysis.util.wording import counted

GAMMA, COST, EPSILON = 0.05, 30.0, 0.05
"""For standardised genes and metagenes; gamma is divided by the number of genes that a node sees."""
MOST_SAMPLES = 300


@dataclass(frozen=True, eq=False)
class SupSom(Result):
    grid: int
    nodes: Array
    """Each gene's node."""
    scales: Array
    """Each gene's standard deviation."""
    cases: Array
    """Genes x training samples, standardised."""
    coefficients: Array
    """Nodes x training samples: the dual coefficients, in the metagene's own unit."""
    intercepts: Array

    def portray(self, centred: Array) -> Array:
        """Nodes x samples, from genes x samples with no value missing."""
        n_nodes, n_genes = self.grid**2, len(self.nodes)
        cases, discs = self.cases.astype(np.float32), self._discs
        widths = (-GAMMA / (discs @ np.bincount(self.nodes, minlength=n_nodes))).astype(np.float32)[:, None]
        case_squares = sum_by(self.nodes, cases**2, n_nodes)
        portraits = np.empty((n_nodes, centred.shape[1]), np.float32)
        for sample, column in enumerate(centred.T):
            z = column / self.scales
            products = sparse.csc_array((z, self.nodes, np.arange(n_genes + 1)), (n_nodes, n_genes)) @ cases
            # Squared distances are summed once per node; each disc then only adds up its nodes.
            squares = case_squares - 2 * products + sum_by(self.nodes, z[:, None] ** 2, n_nodes)
            kernel = np.exp(widths * (discs @ squares))
            portraits[:, sample] = (kernel * self.coefficients).sum(axis=1) + self.intercepts
        return portraits

    @cached_property
    def _discs(self) -> sparse.csr_array:
        return discs(self.nodes, self.grid)

    def tables(self) -> dict[str, pd.DataFrame]:
        vectors = (self.coefficients != 0).sum(axis=1)
        return {"nodes": pd.DataFrame({"node": np.arange(len(vectors)), "support_vectors": vectors})}

    def summary(self) -> dict[str, Any]:
        return {"training_samples": self.cases.shape[1], "radius": radius(self.grid)}

    def methods_paragraph(self) -> str:
        return (
            "For supSOM, each metagene was predicted from the standardised genes within "
            f"{radius(self.grid):g} nodes of it by a support vector regression with a Gaussian kernel "
            f"(gamma = {GAMMA}/p for p genes, C = {COST:g}, ε = {EPSILON}), trained on "
            f"{counted(self.cases.shape[1], 'reference sample')}."
        )


def radius(grid: int) -> float:
    """4 nodes on the usual map. It grows with the grid as the map's own neighbourhood does."""
    return round(2 * (grid / 10) ** 0.5, 1)


def discs(nodes: Array, grid: int) -> sparse.csr_array:
    """Nodes x nodes: those whose genes each regression sees. In an empty region it reaches further."""
    x, y = coordinates(grid).T.astype(np.int16)
    squares = (x[:, None] - x) ** 2 + (y[:, None] - y) ** 2
    nearest = np.sqrt(squares[:, np.unique(nodes)].min(axis=1))
    reach = np.maximum(radius(grid), nearest + 1)
    return sparse.csr_array(squares <= reach[:, None] ** 2).astype(np.float32)


def fit_supsom(som: TrainedMap, cohort: Cohort, progress: Progress = silent) -> SupSom:
    """For each node, an SVR from the genes in its disc to its metagene (Nikoghosyan et al. 2022)."""
    from sklearn import config_context
    from sklearn.svm import SVR

    progress(0, "Normalising")
    chosen = np.sort(np.random.default_rng(som.settings.seed).permutation(cohort.n_samples)[:MOST_SAMPLES])
    scales = np.sqrt(np.maximum(som.variation.variances, 1e-6))
    stored = (som.centred_values(cohort)[:, chosen] / scales[:, None]).astype(np.float16)
    cases, nodes = stored.astype(np.float32), som.genes["node"].to_numpy()
    targets = som.metagenes[:, chosen].astype(np.float64)
    coefficients, intercepts = np.zeros(targets.shape), np.zeros(len(targets))
    with config_context(assume_finite=True, skip_parameter_validation=True), threadpool_limits(1):
        for node, disc in enumerate(discs(nodes, som.grid).astype(bool).toarray()):
            if node % som.grid == 0:
                progress(node / len(targets), "Fitting a regression for each node")
            spread = max(targets[node].std(), 1e-9)
            model = SVR(kernel="precomputed", C=COST, epsilon=EPSILON)
            model.fit(_kernel(cases[disc[nodes]]), targets[node] / spread)
            coefficients[node, model.support_] = model.dual_coef_[0] * spread
            intercepts[node] = model.intercept_[0] * spread
    return SupSom(som.grid, nodes, scales, stored, coefficients, intercepts)


def _kernel(inputs: Array) -> Array:
    """The Gaussian kernel between the columns."""
    kernel = inputs.T @ inputs
    halves = kernel.diagonal() / 2
    kernel -= halves
    kernel -= halves[:, None]
    kernel *= 2 * GAMMA / len(inputs)
    return np.exp(kernel, out=kernel)
