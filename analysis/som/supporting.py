"""Supporting maps: what the portraits do not show about each node."""

from typing import NamedTuple

import numpy as np

from exprism.analysis.core.stored import Array


class SupportingMap(NamedTuple):
    title: str
    unit: str
    reading: str


SUPPORTING_MAPS = {
    "population": SupportingMap(
        "Population",
        "genes",
        "How many genes each node holds. A node with none takes its colour from those around it.",
    ),
    "variance": SupportingMap(
        "Variance",
        "log10 variance",
        "How much each metagene varies between samples; spots appear where it is high.",
    ),
    "distance": SupportingMap(
        "Neighbour distance",
        "RMS log difference",
        "How far each metagene is from those beside it; ridges separate modules of genes.",
    ),
    "correlation": SupportingMap(
        "Gene–metagene correlation",
        "mean r",
        "How well a node's genes follow its metagene; where it is low, the portrait says little about them.",
    ),
    "deviation": SupportingMap(
        "Gene–metagene deviation",
        "RMS log difference",
        "How far a node's genes stray from its metagene, which is most for the genes that vary most.",
    ),
    "entropy": SupportingMap(
        "Entropy",
        "bits",
        "How evenly samples spread over low, middle and high values; 0 means that all are alike.",
    ),
}


def entropy(metagenes: Array) -> Array:
    """Per node, in bits, over three states that are cut at the quartiles of the whole map."""
    lower, upper = np.quantile(metagenes, [0.25, 0.75])
    low, high = metagenes < lower, metagenes > upper
    shares = np.stack([state.mean(axis=1) for state in (low, high, ~(low | high))])
    return (shares * np.log2(1 / np.where(shares > 0, shares, 1))).sum(axis=0)
