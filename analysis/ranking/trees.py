"""The compiled part of the forest: growing Gini trees and shuffling their genes out of bag.

Importing this module imports numba. Each gene is sorted once for the whole forest, so no node sorts.
"""

import numpy as np
from numba import njit

from exprism.analysis.stored import Array

LEAF = -1
compiled = njit(cache=True, nogil=True, error_model="numpy")


@compiled
def grow_trees(
    values: Array, order: Array, is_case: Array, patient: Array, n_trees: int, rng: np.random.Generator
) -> tuple[Array, Array, Array]:
    """Each gene's falls in out-of-bag accuracy, summed and summed as squares, and each sample's votes.

    `values` is genes x samples and `order` sorts each row. `patient` numbers the samples' patients from 0.
    The votes are samples x (control, case).
    """
    n_genes, n = values.shape
    falls, squares, votes = np.zeros(n_genes), np.zeros(n_genes), np.zeros((n, 2), np.int64)
    pool = np.arange(n_genes)
    for _ in range(n_trees):
        weight = _bootstrap(patient, rng)
        out: Array = np.flatnonzero(weight == 0)
        if len(out) == 0:
            continue
        tree = grow_tree(values, order, is_case, weight, pool, int(np.sqrt(n_genes)), rng)
        right = 0
        for sample in out:
            called = predict(tree, values, sample, LEAF, sample)
            votes[sample, called] += 1
            right += called == is_case[sample]
        genes, donors = tree[0], out.copy()
        for node in range(len(genes)):
            gene = genes[node]
            if gene == LEAF or _holds(genes[:node], gene):
                continue
            still_right = 0
            for i in range(len(out)):
                donor = _draw(donors, i, rng)
                still_right += predict(tree, values, out[i], gene, donor) == is_case[out[i]]
            fall = (right - still_right) / len(out)
            falls[gene] += fall
            squares[gene] += fall * fall
    return falls, squares, votes


@compiled
def grow_tree(
    values: Array,
    order: Array,
    is_case: Array,
    weight: Array,
    pool: Array,
    tries: int,
    rng: np.random.Generator,
) -> tuple[Array, Array, Array]:
    """An unpruned tree as (gene, threshold, link), by node.

    A split's link is its left child, and the right one follows it. A leaf's link is its call: 1 for a case.
    """
    n = len(weight)
    genes, thresholds, links = np.empty(2 * n, np.int64), np.empty(2 * n), np.empty(2 * n, np.int64)
    node_of, here = np.zeros(n, np.int64), np.zeros(n, np.int64)
    node, n_nodes = 0, 1
    while node < n_nodes:
        total = cases = 0
        for sample in range(n):
            here[sample] = weight[sample] if node_of[sample] == node else 0
            total += here[sample]
            cases += here[sample] * is_case[sample]
        gene, threshold = LEAF, 0.0
        if 0 < cases < total:
            gene, threshold = _best_split(values, order, is_case, here, total, cases, pool, tries, rng)
        genes[node], thresholds[node] = gene, threshold
        if gene == LEAF:
            links[node] = rng.random() < 0.5 if 2 * cases == total else 2 * cases > total
        else:
            links[node] = n_nodes
            for sample in range(n):
                if here[sample]:
                    node_of[sample] = n_nodes + (values[gene, sample] > threshold)
            n_nodes += 2
        node += 1
    return genes[:n_nodes], thresholds[:n_nodes], links[:n_nodes]


@compiled
def predict(tree: tuple[Array, Array, Array], values: Array, sample: int, shuffled: int, donor: int) -> int:
    """The tree's call for a sample whose value of the gene `shuffled` is taken from `donor`."""
    genes, thresholds, links = tree
    node = 0
    while genes[node] != LEAF:
        value = values[genes[node], donor if genes[node] == shuffled else sample]
        node = links[node] + (value > thresholds[node])
    return links[node]


@compiled
def _best_split(
    values: Array,
    order: Array,
    is_case: Array,
    weight: Array,
    total: int,
    cases: int,
    pool: Array,
    tries: int,
    rng: np.random.Generator,
) -> tuple[int, float]:
    """The gene and threshold that lower Gini impurity most, among `tries` random genes.

    With `left` of the node's weight below a cut, the fall is proportional to
    excess² / (left x (total - left)), where excess = total x (cases on the left) - cases x left.
    Of equally good genes the first drawn wins, so a gene's place in the file gives it no advantage.
    """
    n = len(weight)
    pull, scale = np.empty(n, np.int64), np.zeros(total + 1)
    for sample in range(n):
        pull[sample] = weight[sample] * (total * is_case[sample] - cases)
    for left in range(1, total):
        scale[left] = 1 / (left * (total - left))
    best, best_gene, best_place, best_excess = 0.0, LEAF, 0, 0
    for attempt in range(tries):
        gene = _draw(pool, attempt, rng)
        left = excess = 0
        for place in range(n - 1):
            # Unsigned indices spare the check for negative ones.
            sample = order[np.uint64(gene), np.uint64(place)]
            left += weight[sample]
            excess += pull[sample]
            gain = excess * excess * scale[np.uint64(left)]
            if gain > best and values[gene, sample] < values[gene, order[gene, place + 1]]:
                best, best_gene, best_place, best_excess = gain, gene, place, abs(excess)
        if best_excess == cases * (total - cases):
            break  # Both sides are pure, which no other gene can beat.
    if best_gene == LEAF:
        return LEAF, 0.0
    row, below, above = order[best_gene], best_place, best_place + 1
    while weight[row[below]] == 0:
        below -= 1
    while weight[row[above]] == 0:
        above += 1
    return best_gene, (np.float64(values[best_gene, row[below]]) + values[best_gene, row[above]]) / 2


@compiled
def _bootstrap(patient: Array, rng: np.random.Generator) -> Array:
    """How often each sample is drawn. A patient's samples are in or out of the bag together."""
    draws = np.zeros(patient.max() + 1, np.int64)
    for _ in range(len(draws)):
        draws[int(rng.random() * len(draws))] += 1
    return draws[patient]


@compiled
def _draw(pool: Array, drawn: int, rng: np.random.Generator) -> int:
    """The next item without replacement: one step of a Fisher-Yates shuffle."""
    pick = drawn + int(rng.random() * (len(pool) - drawn))
    pool[drawn], pool[pick] = pool[pick], pool[drawn]
    return pool[drawn]


@compiled
def _holds(items: Array, wanted: int) -> bool:
    found = False
    for item in items:
        found |= item == wanted
    return found
