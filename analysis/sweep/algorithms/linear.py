"""PCA and ICA, both rotations of the shared principal components."""

import warnings

import numpy as np

from exprism.analysis.core import Array
from exprism.analysis.stats.products import vecdot
from exprism.analysis.sweep.algorithms.factors import Factors, Training


def pca(training: Training, k: int, seed: int) -> Factors:
    axes = training.axes[:k] * _tail_signs(training.axes[:k])
    return Factors(axes, axes, np.zeros(k, np.float32), axes, training.means)


def ica(training: Training, k: int, seed: int) -> Factors:
    """FastICA with genes as observations: the rotation of k principal axes that makes weights independent.

    The axes are not centred over the genes, since a weight of 0 means that a gene takes no part.
    """
    axes = training.axes[:k]
    rotation = _rotation(axes.T * np.float32(np.sqrt(axes.shape[1])), seed)
    return _in_order(training, rotation, np.square(rotation) @ training.variances[:k])


def ica_of_samples(training: Training, k: int, seed: int) -> Factors:
    """As Way et al. (2020), with samples as observations: it is the scores that are independent."""
    spread = np.sqrt(training.variances[:k])
    rotation = _rotation(training.scores[:, :k] / spread, seed)
    return _in_order(training, rotation / spread, np.square(rotation * spread).sum(axis=1))


def _in_order(training: Training, unmixing: Array, variances: Array) -> Factors:
    unmixing = unmixing[np.argsort(-variances)]
    return unmixed(training, unmixing * _tail_signs(unmixing @ training.axes[: len(unmixing)]))


def _rotation(whitened: Array, seed: int) -> Array:
    try:
        return _independent(whitened, seed)
    except np.linalg.LinAlgError:
        # Single precision can fail on a nearly singular step, or on the last SVD's equal singular values.
        return _independent(whitened.astype(np.float64), seed)


def _independent(whitened: Array, seed: int) -> Array:
    from sklearn.decomposition import FastICA
    from sklearn.exceptions import ConvergenceWarning

    with warnings.catch_warnings():
        # Near-Gaussian directions have no best rotation, so most large models never converge.
        warnings.simplefilter("ignore", ConvergenceWarning)
        rotation = np.asarray(
            FastICA(whiten=False, fun=_log_cosh, random_state=seed).fit(whitened).components_
        )
    if not np.allclose(rotation @ rotation.T, np.eye(len(rotation)), atol=0.05):
        raise np.linalg.LinAlgError("FastICA gave no rotation")
    return rotation


def _log_cosh(sources: Array) -> tuple[Array, Array]:
    """The slope of FastICA's usual contrast and its mean curvature, without scikit-learn's slow loop."""
    slopes = np.tanh(sources, out=sources)
    return slopes, 1 - vecdot(slopes, slopes) / slopes.shape[1]


def unmixed(training: Training, unmixing: Array) -> Factors:
    """`unmixing` takes the leading components' scores to as many features."""
    axes, unmixing = training.axes[: len(unmixing)], unmixing.astype(np.float32)
    weights, mixing = unmixing @ axes, np.linalg.inv(unmixing).T @ axes
    return Factors(weights, weights, np.zeros(len(axes), np.float32), mixing, training.means)


def _tail_signs(weights: Array) -> Array:
    """The sign of a feature is arbitrary. These make its longer tail of weights the positive one."""
    skew = (weights * weights * weights).sum(axis=1, keepdims=True)
    return np.where(skew < 0, np.float32(-1), np.float32(1))
