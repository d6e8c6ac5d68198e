"""Finding programmes: the tails of independent gene weights that recur when the patients are resampled."""

from typing import NamedTuple

import numpy as np
from scipy import linalg, sparse
from scipy.special import ndtri

from exprism.analysis.core import Array
from exprism.analysis.core.strata import members
from exprism.analysis.method import Progress, silent
from exprism.analysis.stats.correlation import unit_rows
from exprism.analysis.stats.pca import principal_components

TOP = 50
"""The genes that stand for a programme."""
SIZES = (5, 10, 20, 40, 70)
DRAWN = 0.7
"""The share of the patients in each resample."""
MOST_DRAWN = 600
SAMPLES_PER_COMPONENT = 2.3
LEAST_STABILITY = 0.7
LEAST_COHERENCE = 0.1
CLIP = 4
_TAIL_FROM, _LONGEST_TAIL = 2.5, 1000
_ALIKE = 0.5
_MOST_SHARED, _MOST_R = 15, 0.9
_MOST_HELD_OUT = 400
_MOST_STEPS, _TOLERANCE = 30, 1e-3


class Found(NamedTuple):
    """The most stable first."""

    weights: Array
    """Programmes x genes."""
    stability: Array
    coherence: Array


def resample_count(patients: int) -> int:
    """Small cohorts need more, and can afford them."""
    return int(np.clip(3000 // patients, 8, 24))


def discover(logs: Array, patients: Array, seed: int, progress: Progress = silent) -> Found:
    """The programmes of genes x samples, given a code for each sample's patient.

    In each resample, ICA at each of `SIZES` seeks independent gene weights (Cantini et al. 2019), and each
    heavy tail of a component is a candidate. Alike candidates are averaged. A programme's stability is the
    mean, over the resamples, of the cosine between its tail and the nearest candidate's. Its coherence is the
    mean correlation of its candidates' genes among the patients whom their resample left out.
    """
    values, rng, own = _scaled(logs), np.random.default_rng(seed), members(patients)
    weights, coherence, count = [], [], resample_count(len(own))
    for done in range(count):
        progress(done / count, f"Resample {done + 1} of {count}")
        # One sample stands for a patient, or replicates would make a programme of one person.
        order = rng.permutation([rng.choice(samples) for samples in own])
        drawn, held_out = np.split(order, [min(int(DRAWN * len(order)), MOST_DRAWN)])
        weights.append(_candidates(values[:, drawn], rng))
        coherence.append(mean_correlation(_tails(weights[-1], TOP), values[:, held_out[:_MOST_HELD_OUT]]))
    resample = np.repeat(np.arange(count), list(map(len, weights)))
    found = _merged(np.vstack(weights), np.concatenate(coherence), resample, count)
    return _distinct(found._replace(weights=_typical(found.weights, values)), values)


def methods(genes: int, patients: int) -> str:
    return (
        f"The {genes:,} most variable genes were centred, clipped at {CLIP} standard deviations and divided "
        f"by the square root of theirs. In each of {resample_count(patients)} resamples of "
        f"{min(int(DRAWN * patients), MOST_DRAWN)} patients, ICA sought independent gene weights (Cantini "
        f"et al. 2019) at up to {len(SIZES)} sizes, of at most {SIZES[-1]} components. Similar tails of "
        "these were averaged. One was kept as a programme if its mean cosine with the nearest tail of each "
        f"resample (its stability) was at least {LEAST_STABILITY}, and its genes had a mean correlation of "
        f"at least {LEAST_COHERENCE} among the patients left out."
    )


def _excess(weights: Array) -> Array:
    """What each weight has beyond the bulk, in robust standard deviations."""
    return np.maximum(weights - _TAIL_FROM, 0)


def leading(weights: Array) -> Array:
    """Rows x `TOP`: the positions of the genes of most weight, in order."""
    return np.argsort(-weights, axis=1, kind="stable")[:, :TOP]


def mean_correlation(weights: sparse.csr_array, values: Array) -> Array:
    """Σ wᵢwⱼrᵢⱼ / Σ wᵢwⱼ over pairs of different genes, for each row of weights. 0 without a pair."""
    units = unit_rows(values)
    squares = weights.multiply(weights)
    pairs = weights.sum(axis=1) ** 2 - squares.sum(axis=1)
    between = np.square(weights @ units).sum(axis=1) - squares @ units.any(axis=1)
    return np.asarray(np.divide(between, pairs, out=np.zeros(len(pairs)), where=pairs > 1e-6))


def _scaled(logs: Array) -> Array:
    """Halfway to equal variances: at full variance a few genes decide, and at equal the noisy ones."""
    spread = logs.std(axis=1, keepdims=True)
    values = (logs - logs.mean(axis=1, keepdims=True)).clip(-CLIP * spread, CLIP * spread) / np.sqrt(spread)
    return np.asarray(values - values.mean(axis=0), np.float32)


def independent_weights(white: Array, start: Array) -> Array:
    """Components x genes, by symmetric FastICA of genes x whitened loadings from a square `start`.

    The contrast is G(u) = (u − 1)₊² / 2, which looks at one tail, as a programme is one. scikit-learn's
    FastICA gives the same, but overflows in single precision, which is twice as fast.
    """
    unmixing = linalg.polar(start)[0]
    for _ in range(_MOST_STEPS):
        raised = np.maximum(unmixing @ white.T - 1, 0)
        slope = np.count_nonzero(raised, axis=1, keepdims=True).astype(white.dtype)
        before, unmixing = unmixing, linalg.polar(raised @ white - slope * unmixing)[0]
        # Directions that hold only noise never converge, and do not recur either.
        if np.abs((before * unmixing).sum(axis=1)).min() > 1 - _TOLERANCE:
            break
    return np.asarray(unmixing @ white.T)


def _candidates(values: Array, rng: np.random.Generator) -> Array:
    most = min(int(values.shape[1] / SAMPLES_PER_COMPONENT), len(values) // 10, SIZES[-1])
    loadings = principal_components(values - values.mean(axis=1, keepdims=True), most, 0)[0]
    white, found = loadings * np.float32(np.sqrt(len(values))), [np.empty((0, len(values)), np.float32)]
    for size in sorted({min(size, white.shape[1]) for size in SIZES} - {0}):
        start = rng.standard_normal((size, size), np.float32)
        sources = independent_weights(np.ascontiguousarray(white[:, :size]), start)
        found += [sources, -sources]
    both = np.vstack(found)
    normal = np.square(ndtri((np.arange(TOP) + 0.5) / len(values))).sum()
    heavy = both[np.square(np.partition(both, -TOP)[:, -TOP:]).sum(axis=1) > normal]
    low, middle, high = np.quantile(heavy[:, :: len(values) // 2000 + 1], [0.25, 0.5, 0.75], axis=1)[
        ..., None
    ]
    return np.asarray((heavy - middle) * 1.349 / np.maximum(high - low, 1e-3), np.float32)


def _tails(weights: Array, most: int = _LONGEST_TAIL) -> sparse.csr_array:
    """The `_excess` of each row's `most` weights, at length 1, so that products are cosines."""
    last = np.partition(weights, -(most := min(most, weights.shape[1])))[:, -most, None]
    tails = _excess(weights) * (weights >= last)
    return sparse.csr_array(tails / np.maximum(np.linalg.norm(tails, axis=1, keepdims=True), 1e-9))


def _merged(weights: Array, coherence: Array, resample: Array, count: int) -> Found:
    """From the best supported candidate down, each gathers those that are alike and not yet taken."""
    tails = _tails(weights)
    cosines, free = (tails @ tails.T).toarray(), np.ones(len(weights), bool)

    def support(to_candidates: Array) -> Array:
        return np.mean([to_candidates[..., resample == each].max(-1, initial=0) for each in range(count)], 0)

    merged = []
    for seed in np.argsort(-(own := support(cosines)), kind="stable"):
        if free[seed] and own[seed] > LEAST_STABILITY / 2:
            gathered = free & (cosines[seed] >= _ALIKE)
            mean = weights[gathered].mean(axis=0)
            to_mean = tails @ _tails(mean[None]).toarray()[0]
            free &= ~gathered & (to_mean < _ALIKE)
            merged.append((mean, float(support(to_mean)), float(np.median(coherence[gathered]))))
    kept = [each for each in merged if each[1] >= LEAST_STABILITY and each[2] >= LEAST_COHERENCE]
    kept.sort(key=lambda each: -each[1])
    means, stability, coherent = (np.array([each[part] for each in kept]) for part in range(3))
    return Found(means.reshape(len(kept), weights.shape[1]), stability, coherent)


def _typical(weights: Array, values: Array) -> Array:
    """Each gene's `_excess` times its correlation with the score, for the `TOP` genes, and otherwise 0.

    A gene that varies widely can have much weight on a component and hardly follow it.
    """
    r = unit_rows(_tails(weights, TOP) @ values) @ unit_rows(values).T
    typical = (_excess(weights) + 1e-3) * np.maximum(r, 1e-3)
    np.put_along_axis(kept := np.zeros_like(typical), leading(typical), 1, axis=1)
    return np.asarray(typical * kept)


def _distinct(found: Found, values: Array) -> Found:
    """Without those that repeat a more stable one, in their genes or in their scores."""
    tops, kept = leading(found.weights), list[int]()
    scores = unit_rows(values[tops].mean(axis=1))
    for i, genes in enumerate(tops):
        shared = np.isin(tops[kept], genes).sum(axis=1)
        if (shared < _MOST_SHARED).all() and (scores[kept] @ scores[i] < _MOST_R).all():
            kept.append(i)
    return Found(*(part[kept] for part in found))
