"""The sweep's peers: scikit-learn, and the networks of Way et al. in plain torch."""

from functools import partial

import numpy as np
from common import timed
from scipy.special import expit
from sklearn.decomposition import NMF, PCA, FastICA

from exprism.analysis.sweep.model import Models
from exprism.analysis.sweep.settings import NETWORKS, REAL


def baseline(models: Models, algorithm: str, k: int) -> tuple[float, float]:
    """The seconds of the fit alone, and its held-out error."""
    training, unseen = models.training(REAL), models.values[models.design.held_out].astype(float)
    if algorithm in NETWORKS:
        from exprism.analysis.sweep.algorithms import published

        factors, seconds = timed(partial(getattr(published, algorithm), training, k, 0))
        codes = np.maximum((unseen - training.means) @ factors.encoder.T + factors.offset, 0)
        rebuilt = expit(codes @ factors.decoder + factors.bias)
    elif algorithm == "ica":
        centred = (training.values - training.means).astype(float)
        sources, seconds = timed(partial(FastICA(k, random_state=0).fit_transform, centred.T))
        rebuilt = (unseen - training.means) @ np.linalg.pinv(sources).T @ sources.T + training.means
    else:
        kind = {"pca": PCA, "nmf": partial(NMF, init="nndsvdar", tol=5e-3)}[algorithm]
        model, seconds = timed(partial(kind(k, random_state=0).fit, training.values.astype(float)))
        rebuilt = model.inverse_transform(model.transform(unseen))
    return seconds, float(np.square(rebuilt - unseen).mean())
