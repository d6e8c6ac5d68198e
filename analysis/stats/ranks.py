"""Ranks, and what two groups' ranks give: the rank-sum test and the AUROC."""

import numpy as np
from scipy.special import ndtr

from exprism.analysis.core import Array
from exprism.analysis.core.strata import members
from exprism.analysis.stats.p_values import ORDINARY_CRITICAL
from exprism.analysis.util.blocks import by_rows
from exprism.analysis.util.deferred import stats

_STEPS = 2001


def average_ranks(values: Array) -> Array:
    """Along the last axis, from 0. Ties share their mean: breaking them would invent signal among zeros.

    SciPy's `rankdata` less one, without the stable sort that would slow every quantile normalisation.
    """
    order = np.argsort(values)
    ascending = np.take_along_axis(values, order, axis=-1)
    begins = np.ones(values.shape, bool)
    begins[..., 1:] = ascending[..., 1:] != ascending[..., :-1]
    edges, length = np.flatnonzero(np.append(begins, True)), max(values.shape[-1], 1)
    ties = np.diff(edges)
    ranks = np.empty(values.shape)
    in_order = np.repeat(edges[:-1] % length + (ties - 1) / 2, ties).reshape(values.shape)
    np.put_along_axis(ranks, order, in_order, -1)
    return ranks


def row_medians(values: Array) -> Array:
    """Of a matrix with none missing. A sort is vectorised, and so is quicker than `np.median`'s selection."""
    n = values.shape[1]
    return by_rows(lambda rows: np.sort(rows)[:, (n - 1) // 2 : n // 2 + 1].mean(axis=1), values)


def rank_sum_p(values: Array, is_case: Array, blocks: Array) -> Array:
    """For each row, the one-sided p of the cases lying higher: asymptotic, with a continuity correction.

    This is van Elteren's test: Mann and Whitney's within each block, and so the sign test of pairs.
    """
    excess, variance, step = np.zeros(len(values)), np.zeros(len(values)), 1.0
    for own in members(blocks):
        n, cases = len(own), int(is_case[own].sum())
        if 0 < cases < n:
            ranks = (average_ranks(values[:, own]) - (n - 1) / 2) / (n + 1)
            excess += ranks @ is_case[own]
            variance += cases * (n - cases) / (n * (n - 1)) * np.square(ranks).sum(axis=1)
            step = min(step, 1 / (n + 1))
    return np.where(variance > 0, ndtr((step / 2 - excess) / np.sqrt(np.maximum(variance, 1e-300))), 1)


def auroc(scores: Array, is_case: Array, strata: Array | None = None) -> Array:
    """Along the last axis, the probability that a case scores above a control of its own stratum."""
    wins, pairs = np.zeros(scores.shape[:-1]), 0
    for own in members(np.zeros(len(is_case)) if strata is None else strata):
        cases, controls = (scores[..., own[side]].astype(float) for side in (is_case[own], ~is_case[own]))
        if count := cases.shape[-1] * controls.shape[-1]:
            wins += stats.mannwhitneyu(cases, controls, axis=-1, method="asymptotic").statistic
            pairs += count
    return np.asarray(wins / (pairs or np.nan))


def auroc_test(
    area: float, is_case: Array, strata: Array, inflation: float = 1
) -> tuple[float, float, float]:
    """Its 95% interval, and the p of its lying above 0.5, doubled so that the two agree.

    This is the score interval of Newcombe (2006, method 5), which stays wide at an area of 1.
    `inflation` multiplies the variance.
    """
    cases, controls = np.bincount(strata, is_case), np.bincount(strata, ~is_case)
    pairs, true = cases * controls, np.linspace(0, 1, _STEPS)
    overlap = pairs @ ((cases + controls) / 2 - 1) / pairs.sum()
    shared = overlap * ((1 - true) / (2 - true) + true / (1 + true))
    errors = np.sqrt(inflation * true * (1 - true) * (1 + shared) / pairs.sum())
    plausible = np.append(true[np.abs(area - true) <= ORDINARY_CRITICAL * errors], area)
    p_value = min(2 * ndtr((0.5 - area) / errors[_STEPS // 2]), 1)
    return float(plausible.min()), float(plausible.max()), float(p_value)


def pooled_strata(scores: Array, is_case: Array, strata: Array) -> tuple[Array, Array]:
    """Scores and weights whose ROC curve is the mean of the strata's own, each weighed by its pairs.

    A score becomes the share of its stratum's controls that lie below it. Each group keeps its total weight.
    """
    if not np.ptp(strata):
        return scores, np.ones(len(scores))
    placed, weights = np.zeros((2, len(scores)))
    for own in members(strata):
        controls = np.sort(scores[own][~is_case[own]])
        below = np.searchsorted(controls, scores[own]) + np.searchsorted(controls, scores[own], "right")
        placed[own] = below / max(2 * len(controls), 1)
        weights[own] = np.where(is_case[own], len(controls), is_case[own].sum())
    return placed, weights * (np.bincount(is_case) / np.bincount(is_case, weights))[is_case.astype(int)]
