"""The samples laid out by genes, by gene sets and by supersets, with the clusters of each layout."""

from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

import numpy as np
import pandas as pd
from pydantic import Field

from exprism.analysis.core import Array, Cohort
from exprism.analysis.method import FollowUp, Progress, Result, Settings, silent
from exprism.analysis.stats.clustering import DRAWS, evenly_spaced, sigclust_p
from exprism.analysis.stats.embedding import umap_layout
from exprism.analysis.stats.pca import principal_components
from exprism.analysis.supersets.result import SupersetResult
from exprism.analysis.util.deferred import distance

LAYOUTS = {"tsne": "t-SNE", "umap": "UMAP"}
SPACES = {
    "supersets": "Supersets",
    "sets": "Gene sets",
    "genes": "Genes",
    "control": "Gaussian null (control)",
}
PERCENTS = (5, 2, 10)
"""The choices of smallest cluster, as a share of the samples. The first is the usual one."""
SMALLEST_CLUSTER = 5
COMPONENTS = 50
MOST_POINTS = 2000


class EmbeddingSettings(Settings):
    layout: Literal["tsne", "umap"] = Field(default="tsne", title="Embedding", description="t-SNE or UMAP.")


@dataclass(frozen=True, eq=False)
class Embedding(Result):
    settings: EmbeddingSettings
    samples: tuple[str, ...]
    points: Array
    """`SPACES` x samples x 2."""
    codes: Array
    """`SPACES` x `PERCENTS` x samples: the cluster, from 0 for the largest, or -1 for none."""
    p_values: Array = field(default_factory=lambda: np.full((len(SPACES), len(PERCENTS)), np.nan))
    """`SPACES` x `PERCENTS`: SigClust's, for that many clusters. NaN for fewer than two."""

    def p_value(self, space: str, percent: int = PERCENTS[0]) -> float:
        return float(self.p_values[list(SPACES).index(space), PERCENTS.index(percent)])

    def layout(self, space: str) -> Array:
        return self.points[list(SPACES).index(space)]

    def clusters(self, space: str, percent: int = PERCENTS[0]) -> Array:
        return self.codes[list(SPACES).index(space), PERCENTS.index(percent)].astype(int)

    def groups(self, space: str, percent: int = PERCENTS[0]) -> pd.Categorical:
        codes = self.clusters(space, percent)
        return pd.Categorical.from_codes(codes, [f"cluster {i + 1}" for i in range(codes.max() + 1)])

    def quality(self, percent: int = PERCENTS[0], codes: Array | None = None) -> pd.DataFrame:
        """A row per space, for its own clusters or for these groups, which mean nothing in the control."""
        rows = []
        for space in SPACES:
            groups = self.clusters(space, percent) if codes is None else codes
            sizes = {"groups": len(np.unique(groups[groups >= 0])), "samples": int((groups >= 0).sum())}
            rows.append({"space": space, **sizes, **separation(self.layout(space), groups)._asdict()})
        return pd.DataFrame(rows)

    def tables(self) -> dict[str, pd.DataFrame]:
        x, y = self.layout("supersets").T
        points = {"sample": self.samples, "x": x, "y": y, "cluster": np.asarray(self.groups("supersets"))}
        return {"embedding": pd.DataFrame(points), "quality": self.quality()}

    def summary(self) -> dict[str, Any]:
        return {"clusters": {space: int(self.clusters(space).max()) + 1 for space in SPACES}}

    def methods_paragraph(self) -> str:
        tested = (
            f" Clustering was tested against {DRAWS} Gaussian null samples by SigClust (Liu et al. 2008)."
        )
        return (
            f"Samples were embedded by {LAYOUTS[self.settings.layout]} from up to {COMPONENTS} principal "
            "components of their genes, gene-set scores or superset scores, and each embedding was "
            "clustered by HDBSCAN. As a control, the same was done to points drawn from one normal "
            "distribution with the supersets' "
            f"covariance.{tested if np.isfinite(self.p_values).any() else ''}"
        )


def embed(
    model: SupersetResult, cohort: Cohort, settings: EmbeddingSettings, progress: Progress = silent
) -> Embedding:
    seed, levels = model.settings.seed, model.levels(cohort)
    spaces = [_components(values, seed) for values in (model.scores, model.set_scores(levels), levels)]
    spaces.append(np.random.default_rng(seed).normal(0, spaces[0].std(axis=0), spaces[0].shape))
    points = []
    for done, (title, scores) in enumerate(zip(SPACES.values(), spaces, strict=True)):

        def watch(share: float, step: str, done: int = done, title: str = title) -> None:
            progress((done + share) / len(SPACES), f"{title}: {step}")

        umap = settings.layout == "umap"
        points.append(umap_layout(scores, 15, seed, watch) if umap else _tsne(scores, seed, watch))
    codes = [[find_clusters(layout, percent) for percent in PERCENTS] for layout in points]
    p_values = np.full((len(SPACES), len(PERCENTS)), np.nan)
    for row, scores, counts in zip(p_values, spaces, np.max(codes, axis=2) + 1, strict=True):
        for k in np.unique(counts[counts > 1]):
            row[counts == k] = sigclust_p(scores, k, seed)
    samples = tuple(cohort.samples.index)
    return Embedding(settings, samples, np.array(points, np.float32), np.array(codes, np.int16), p_values)


def _components(values: Array, seed: int) -> Array:
    """Samples x components, of which there are at least two."""
    _, singular, axes = principal_components(values - values.mean(axis=1, keepdims=True), COMPONENTS, seed)
    faint = np.random.default_rng(seed).normal(0, 1e-6, (values.shape[1], max(2 - len(singular), 0)))
    return np.hstack([axes.T * singular, faint])


def _tsne(scores: Array, seed: int, progress: Progress) -> Array:
    from sklearn.manifold import TSNE

    progress(0.1, "Embedding the samples")
    return TSNE(perplexity=min(30, (len(scores) - 1) / 3), random_state=seed).fit_transform(scores)


def find_clusters(points: Array, percent: int) -> Array:
    from sklearn.cluster import HDBSCAN

    smallest = max(round(len(points) * percent / 100), SMALLEST_CLUSTER)
    labels = HDBSCAN(min_cluster_size=smallest, min_samples=min(smallest, 10), copy=True).fit_predict(points)
    by_size = np.argsort(-np.bincount(labels[labels >= 0]), kind="stable")
    return np.append(np.argsort(by_size), -1)[labels]


EMBEDDING = FollowUp("superset-map", "Samples in superset space", 2, EmbeddingSettings, Embedding, embed)


class Separation(NamedTuple):
    """How well groups of points stand apart: the three indices of Chen et al. (2018)."""

    dunn: float
    """The least distance between groups over the greatest within one."""
    silhouette: float
    """The mean of the groups' mean silhouettes."""
    iid: float
    """The mean distance between group medians over the mean of the groups' distances to their median."""


def separation(points: Array, codes: Array) -> Separation:
    """Points with a negative code, or alone in their group, take no part. NaN without two groups."""
    used = np.flatnonzero(codes >= 0)
    used = used[evenly_spaced(len(used), MOST_POINTS)]
    used = used[np.bincount(codes[used])[codes[used]] > 1]
    groups, codes = np.unique(codes[used], return_inverse=True)
    if len(groups) < 2:
        return Separation(np.nan, np.nan, np.nan)
    points, members = points[used].astype(np.float64), codes[:, None] == np.arange(len(groups))
    distances, together, sizes = distance.cdist(points, points), codes[:, None] == codes, members.sum(axis=0)

    totals = distances @ members
    own = totals[members] / (sizes[codes] - 1)
    other = np.where(members, np.inf, totals / sizes).min(axis=1)
    silhouettes = (other - own) / np.maximum(np.maximum(own, other), 1e-30)

    medians = np.array([np.median(points[group], axis=0) for group in members.T])
    radii = np.linalg.norm(points - medians[codes], axis=1) @ members / sizes
    return Separation(
        float(distances[~together].min() / max(distances[together].max(), 1e-30)),
        float((silhouettes @ members / sizes).mean()),
        float(distance.pdist(medians).mean() / max(radii.mean(), 1e-30)),
    )
