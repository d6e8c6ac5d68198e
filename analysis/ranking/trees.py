"""The compiled part of the forest: growing Gini trees and shuffling their genes out of bag.

Importing this module imports numba. Each gene is sorted once for the whole forest, so no node sorts.
Loops stand where NumPy has a function, as those would treble the first ranking's wait for the compiler.
"""

import numpy as np
from numba import njit
from numba.cpython.unsafe.numbers import trailing_zeros

from exprism.analysis.core import Array

LEAF = -1
_SMALL_NODE = 4
"""A node with less than one in so many of the samples picks them out of a gene's order before the scan."""
Sorting = tuple[Array, Array]
"""Genes x samples each: the samples in a gene's order, and each sample's place in that order."""
compiled = njit(cache=True, nogil=True, error_model="numpy")


@compiled
def grow_trees(
    values: Array, sorting: Sorting, is_case: Array, patient: Array, n_trees: int, rng: np.random.Generator
) -> tuple[Array, Array]:
    """Each gene's falls in out-of-bag accuracy, summed and summed as squares.

    `values` is genes x samples. `patient` numbers the samples' patients from 0.
    """
    n_genes = len(values)
    falls, squares = np.zeros(n_genes), np.zeros(n_genes)
    pool = np.arange(n_genes)
    for _ in range(n_trees):
        weight = _bootstrap(patient, rng)
        out = _where(weight, False)
        if len(out) == 0:
            continue
        tree = grow_tree(values, sorting, is_case, weight, pool, int(np.sqrt(n_genes)), rng)
        right = 0
        for sample in out:
            right += predict(tree, values, sample, LEAF, sample) == is_case[sample]
        genes, donors = tree[0], _where(weight, False)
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
    return falls, squares


@compiled
def out_of_bag_votes(
    values: Array, sorting: Sorting, is_case: Array, bags: Array, rng: np.random.Generator
) -> Array:
    """Samples x (control, case), from a tree for each row of trees x samples' weights."""
    votes, pool = np.zeros((values.shape[1], 2), np.int64), np.arange(len(values))
    for bag in range(len(bags)):
        tree = grow_tree(values, sorting, is_case, bags[bag], pool, int(np.sqrt(len(values))), rng)
        for sample in _where(bags[bag], False):
            votes[sample, predict(tree, values, sample, LEAF, sample)] += 1
    return votes


@compiled
def grow_tree(
    values: Array,
    sorting: Sorting,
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
    # A node's members are a run of `held`, from its start to its end.
    held, starts, ends = _where(weight, True), np.empty(2 * n, np.int64), np.empty(2 * n, np.int64)
    starts[0], ends[0], node, nodes = 0, len(held), 0, 1
    while node < nodes:
        members = held[starts[node] : ends[node]]
        total, cases = _tally(weight, is_case, members)
        gene, threshold = LEAF, 0.0
        if 0 < cases < total:
            gene, threshold = _best_split(values, sorting, is_case, weight, members, pool, tries, rng)
        genes[node], thresholds[node] = gene, threshold
        if gene == LEAF:
            links[node] = rng.random() < 0.5 if 2 * cases == total else 2 * cases > total
        else:
            below = 0
            for i in range(len(members)):
                if values[gene, members[i]] <= threshold:
                    members[below], members[i] = members[i], members[below]
                    below += 1
            starts[nodes], ends[nodes + 1] = starts[node], ends[node]
            starts[nodes + 1] = ends[nodes] = starts[node] + below
            links[node] = nodes
            nodes += 2
        node += 1
    return genes[:node], thresholds[:node], links[:node]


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
    sorting: Sorting,
    is_case: Array,
    drawn: Array,
    members: Array,
    pool: Array,
    tries: int,
    rng: np.random.Generator,
) -> tuple[int, float]:
    """The gene and threshold that lower Gini impurity most, among `tries` random genes.

    With `left` of the node's weight below a cut, the fall is proportional to
    excess² / (left x (total - left)), where excess = total x (cases on the left) - cases x left.
    Of equally good genes the first drawn wins, so a gene's place in the file gives it no advantage.
    """
    n, (order, places), (total, cases) = len(drawn), sorting, _tally(drawn, is_case, members)
    weight, pull, scale = np.zeros(n, np.int64), np.zeros(n, np.int64), np.zeros(total + 1)
    for sample in members:
        weight[sample] = drawn[sample]
        pull[sample] = weight[sample] * (total * is_case[sample] - cases)
    for left in range(1, total):
        scale[left] = 1 / (left * (total - left))
    small = len(members) * _SMALL_NODE < n
    picked, marks = np.empty((1, len(members)), order.dtype), np.zeros(n // 64 + 1, np.uint64)
    rows = picked if small else order
    best, best_gene, best_sample, best_excess = 0.0, LEAF, 0, 0
    for attempt in range(tries):
        gene = _draw(pool, attempt, rng)
        if small:
            _pick_out(order, places, gene, members, marks, picked)
        row, left, excess = np.uint64(0 if small else gene), 0, 0
        for place in range(rows.shape[1] - 1):
            # Unsigned indices skip the check for negative ones.
            sample = rows[row, np.uint64(place)]
            left += weight[sample]
            excess += pull[sample]
            gain = excess * excess * scale[np.uint64(left)]
            if gain > best and values[gene, sample] < values[gene, rows[row, place + 1]]:
                best, best_gene, best_sample, best_excess = gain, gene, sample, abs(excess)
        if best_excess == cases * (total - cases):
            break  # Both sides are pure, which no other gene can beat.
    if best_gene == LEAF:
        return LEAF, 0.0
    cut, below, above = values[best_gene, best_sample], -np.inf, np.inf
    for sample in members:
        value = values[best_gene, sample]
        below, above = (max(below, value), above) if value <= cut else (below, min(above, value))
    return best_gene, (below + above) / 2


@njit(inline="always")
def _pick_out(order: Array, places: Array, gene: int, members: Array, marks: Array, picked: Array) -> None:
    """Puts the members in the gene's order, by marking their places in a bit set, which it leaves empty."""
    for i in range(len(members)):
        place = np.uint64(places[gene, members[i]])
        marks[place >> np.uint64(6)] |= np.uint64(1) << (place & np.uint64(63))
    found = 0
    for word in range(len(marks)):
        bits, marks[word] = marks[word], 0
        while bits:
            lowest = int(np.int64(trailing_zeros(bits)))  # type: ignore[call-arg]
            picked[0, found] = order[gene, 64 * word + lowest]
            bits &= bits - np.uint64(1)
            found += 1


@compiled
def _bootstrap(patient: Array, rng: np.random.Generator) -> Array:
    """How often each sample is drawn. A patient's samples are in or out of the bag together."""
    n_patients = 0
    for own in patient:
        n_patients = max(n_patients, own + 1)
    draws, weight = np.zeros(n_patients, np.int64), np.zeros(len(patient), np.int64)
    for _ in range(len(draws)):
        draws[int(rng.random() * len(draws))] += 1
    for sample in range(len(patient)):
        weight[sample] = draws[patient[sample]]
    return weight


@compiled
def _where(weight: Array, in_bag: bool) -> Array:
    samples, found = np.empty(len(weight), np.int64), 0
    for sample in range(len(weight)):
        samples[found] = sample
        found += (weight[sample] > 0) == in_bag
    return samples[:found]


@compiled
def _tally(weight: Array, is_case: Array, members: Array) -> tuple[int, int]:
    """The members' weight, and that of the cases among them."""
    total = cases = 0
    for sample in members:
        total += weight[sample]
        cases += weight[sample] * is_case[sample]
    return total, cases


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
