"""Ridge Cox regression, compiled: a permutation test fits thousands of models.

Importing this loads numba. `x` is genes x patients, in the order of the `RiskSets` whose arrays come with it.
"""

import numpy as np
from numba import njit

from exprism.analysis.core import Array

Sets = tuple[Array, Array, Array, Array, Array]
"""places, starts, at_risk, survivors and tie_share."""
_MOST_STEPS = 60
_CLOSE = 5e-3
"""A step this small, in squared standard errors, is the last: Newton's method squares the error again."""

# Sums may be reordered, which vectorises them. NaN and infinity keep their meaning.
_compiled = njit(cache=True, nogil=True, error_model="numpy", fastmath={"reassoc", "contract"})


@_compiled
def fit_nested(x: Array, sizes: Array, penalty: float, sets: Sets) -> Array:
    """A row of coefficients for each size, of the model of that many leading genes. Sizes ascend."""
    genes, n = x.shape
    fitted, beta, step = np.zeros((len(sizes), genes)), np.zeros(genes), np.zeros(genes)
    given, x = x, np.zeros((genes + -genes % 4, n))  # Genes are taken four at a time.
    for j in range(genes):
        for i in range(n):
            x[j, i] = given[j, i]
    gradient, information = np.zeros(genes), np.zeros((len(x), len(x)))
    work = np.zeros((6, n + 1)), np.zeros((n + 1, 4)), np.zeros((len(x), len(sets[0])))
    for place in sets[0]:
        work[0][-1, place] = 1  # Who had an event.
    best = -np.inf
    for row in range(len(sizes)):
        # The derivatives that end one model also give the first step of the next, which halves the work.
        size, next_size = sizes[row], sizes[min(row + 1, len(sizes) - 1)]
        for steps_left in range(_MOST_STEPS, -1, -1):
            likelihood = _derivatives(x, beta, next_size, sets, gradient, information, work)
            for j in range(next_size):
                likelihood -= penalty * beta[j] * beta[j] / 2
                gradient[j] -= penalty * beta[j]
                information[j, j] += penalty
            if steps_left and not best - 1e-9 <= likelihood < np.inf:
                for j in range(size):
                    step[j] /= 2
                    beta[j] -= step[j]
                continue
            best = likelihood
            _factorise(information, next_size)
            done = _solve(information, gradient, size, step) < _CLOSE or not steps_left
            if done:
                for j in range(size):
                    fitted[row, j] = beta[j] + step[j]
                _solve(information, gradient, next_size, step)
            for j in range(next_size):
                beta[j] += step[j]
            if done:
                break
    return fitted


@_compiled
def _derivatives(
    x: Array,
    beta: Array,
    size: int,
    sets: Sets,
    gradient: Array,
    information: Array,
    work: tuple[Array, Array, Array],
) -> float:
    """Efron's log partial likelihood. Fills in its gradient and the lower triangle of its information."""
    places, starts, at_risk, survivors, tie_share = sets
    n, events = x.shape[1], len(places)
    rows, sums, means = work
    weight, running, expected, inverse, weighted, died = rows[0], rows[1], rows[2], rows[3], rows[4], rows[5]
    for i in range(n + 1):
        weight[i] = expected[i] = 0.0
    for j in range(size):
        coefficient = beta[j]
        for i in range(n):
            weight[i] += coefficient * x[j, i]
    likelihood = 0.0
    for i in range(n):
        likelihood += died[i] * weight[i]
        weight[i] = _exp(weight[i])

    total = running[0] = 0.0
    for i in range(n):
        total += weight[i]
        running[i + 1] = total
    for k in range(events):
        share = tie_share[k]
        inverse[k] = 1 / (
            (1 - share) * running[at_risk[k]] + share * running[survivors[k]] - running[starts[k]]
        )
        likelihood += np.log(inverse[k])
        expected[at_risk[k]] += (1 - share) * inverse[k]
        expected[survivors[k]] += share * inverse[k]
        expected[starts[k]] -= inverse[k]
    # A patient's expected events are its weight times the hazard of the risk sets that hold it.
    hazard = 0.0
    for i in range(n, 0, -1):
        hazard += expected[i]
        expected[i] = hazard * weight[i - 1]

    # Four genes' sums overlap in the processor, where each step of one would wait for the last.
    for j in range(0, size, 4):
        a = b = c = d = 0.0
        for i in range(n):
            a, b = a + weight[i] * x[j, i], b + weight[i] * x[j + 1, i]
            c, d = c + weight[i] * x[j + 2, i], d + weight[i] * x[j + 3, i]
            sums[i + 1, 0], sums[i + 1, 1], sums[i + 1, 2], sums[i + 1, 3] = a, b, c, d
        for k in range(events):
            end, alive, start = np.uint64(at_risk[k]), np.uint64(survivors[k]), np.uint64(starts[k])
            share = tie_share[k]
            for lane in range(4):
                held = (1 - share) * sums[end, lane] + share * sums[alive, lane] - sums[start, lane]
                means[np.uint64(j + lane), k] = held * inverse[k]
    for j in range(size):
        slope = 0.0
        for i in range(n):
            weighted[i] = expected[i + 1] * x[j, i]
            slope += died[i] * x[j, i] - weighted[i]
        gradient[j] = slope
        for other in range(0, j + 1, 4):
            a = b = c = d = 0.0
            for i in range(n):
                a, b = a + weighted[i] * x[other, i], b + weighted[i] * x[other + 1, i]
                c, d = c + weighted[i] * x[other + 2, i], d + weighted[i] * x[other + 3, i]
            for k in range(events):
                a, b = a - means[j, k] * means[other, k], b - means[j, k] * means[other + 1, k]
                c, d = c - means[j, k] * means[other + 2, k], d - means[j, k] * means[other + 3, k]
            information[j, other], information[j, other + 1] = a, b
            information[j, other + 2], information[j, other + 3] = c, d
    return likelihood


@_compiled
def _exp(power: float) -> float:
    """To 11 digits, up to a power of 40. Unlike the C library's, it is vectorised."""
    x = max(power, -700.0) * (1 / 2048)
    value = 1 + x * (1 + x * (1 / 2 + x * (1 / 6 + x * (1 / 24 + x * (1 / 120 + x * (1 / 720))))))
    for _ in range(11):
        value *= value
    return value


@_compiled
def _factorise(matrix: Array, size: int) -> None:
    """Cholesky's method, in place. A leading block of the factor is the factor of that block."""
    for j in range(size):
        for other in range(j + 1):
            rest = matrix[j, other]
            for k in range(other):
                rest -= matrix[j, k] * matrix[other, k]
            matrix[j, other] = rest / matrix[other, other] if other < j else np.sqrt(max(rest, 1e-12))


@_compiled
def _solve(matrix: Array, gradient: Array, size: int, step: Array) -> float:
    """Fills in Newton's step from the factorised information, and gives its squared length."""
    distance = 0.0
    for j in range(size):
        rest = gradient[j]
        for k in range(j):
            rest -= matrix[j, k] * step[k]
        step[j] = rest / matrix[j, j]
        distance += step[j] * step[j]
    for j in range(size - 1, -1, -1):
        for k in range(j + 1, size):
            step[j] -= matrix[k, j] * step[k]
        step[j] /= matrix[j, j]
    return distance
