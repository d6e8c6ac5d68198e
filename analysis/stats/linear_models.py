"""What linear models share: the design matrix, and the empirical Bayes prior of genes' variances."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from scipy.special import digamma, polygamma

from exprism.analysis.core import Array
from exprism.analysis.util.deferred import formulaic, optimize


def model_matrix(terms: Mapping[str, pd.Categorical | Array], reduced: bool = True) -> pd.DataFrame:
    """Samples x columns, labelled (term, group), with no intercept. A measurement's group is "".

    `reduced` is treatment coding: each factor's first group is its reference, and has no column.
    """
    # Users' names stay out of the formula, which is evaluated as Python.
    data = pd.DataFrame({f"x{i}": values for i, values in enumerate(terms.values())})
    formula = " + ".join(["1", *data])
    matrix = formulaic.model_matrix(formula, data, ensure_full_rank=reduced, na_action="ignore")
    labels = [
        (name, group)
        for name, values in terms.items()
        for group in (values.categories[int(reduced) :] if isinstance(values, pd.Categorical) else [""])
    ]
    return pd.DataFrame(matrix.to_numpy(float)[:, 1:], columns=labels)


def variance_prior(variance: Array, df: Array, trend: Array, most_df: float = np.inf) -> tuple[Array, float]:
    """Each gene's prior variance s0², and the degrees of freedom d0 that it is worth (Smyth 2004).

    By moments: e = log s² − ψ(d/2) + log(d/2) has mean log s0² − ψ(d0/2) + log(d0/2), which is regressed on
    `trend` (genes x terms), and variance ψ'(d/2) + ψ'(d0/2).
    """
    e = np.log(variance) - digamma(df / 2) + np.log(df / 2)
    coefficients, _, rank, _ = np.linalg.lstsq(trend, e, rcond=None)
    mean = trend @ coefficients
    excess = np.square(e - mean).sum() / (len(e) - rank) - polygamma(1, df / 2).mean()
    if excess <= 1e-8 and np.isinf(most_df):
        return np.exp(mean) if rank > 1 else np.full(len(e), variance.mean()), np.inf
    half = min(most_df / 2, 1e9)
    if excess > polygamma(1, half):
        half = optimize.brentq(lambda value: polygamma(1, value) - excess, 1e-6, half, maxiter=500)
    return np.exp(mean + digamma(half) - np.log(half)), float(2 * half)


def posterior_variance(variance: Array, df: Array | float, prior: Array, prior_df: float) -> Array:
    """s̃² = (d0 s0² + d s²) / (d0 + d), in a form that lets d0 be infinite."""
    return np.asarray(prior + (variance - prior) * df / (df + prior_df))
