import numpy as np
import pandas as pd
import pytest
from sklearn.tree import DecisionTreeClassifier
from threadpoolctl import threadpool_limits

from exprism.analysis.core.contrast import Contrast
from exprism.analysis.ranking.forest import grow_forest, out_of_bag
from exprism.analysis.ranking.trees import LEAF, grow_tree


def planted(n_genes=100, n=60, seed=0):
    """The first five genes are higher in cases, each by less than the one before."""
    rng = np.random.default_rng(seed)
    is_case = np.arange(n) % 2 == 0
    values = rng.normal(size=(n_genes, n))
    values[:5] += np.outer([2.6, 2.4, 2.2, 2.0, 1.8], is_case)
    return values.astype(np.float32), is_case


def impurity(is_case, weight):
    total, cases = weight.sum(), weight[is_case].sum()
    return cases * (total - cases) / total


@pytest.mark.parametrize("decimals", [0, 1, 5])
def test_every_split_is_the_best_there_is_and_every_leaf_is_pure(decimals):
    values, is_case = planted(n_genes=12)
    values = values.round(decimals)
    rng = np.random.default_rng(decimals)
    weight = rng.multinomial(60, np.full(60, 1 / 60))
    order = np.argsort(values, axis=1).astype(np.uint16)
    sorting = order, np.argsort(order, axis=1).astype(np.uint16)
    genes, thresholds, links = grow_tree(values, sorting, is_case.astype(int), weight, np.arange(12), 12, rng)

    def after(weight, left):
        return impurity(is_case, weight * left) + impurity(is_case, weight * ~left)

    def visit(node, weight):
        if genes[node] == LEAF:
            assert (is_case[weight > 0] == links[node]).all()
            return
        row = values[genes[node]]
        left = row <= thresholds[node]
        cuts = [other <= cut for other in values for cut in np.unique(other[weight > 0])[:-1]]
        assert after(weight, left) == pytest.approx(min(after(weight, cut) for cut in cuts))
        midpoint = (row[left & (weight > 0)].max() + row[~left & (weight > 0)].min()) / 2
        assert thresholds[node] == pytest.approx(midpoint, abs=1e-6)
        visit(links[node], weight * left)
        visit(links[node] + 1, weight * ~left)

    assert len(genes) > 3
    visit(0, weight)


def test_importance_and_its_error_match_a_loop_over_scikit_learn_trees():
    values, is_case = planted(n_genes=25)
    rng, trees = np.random.default_rng(1), 400
    falls = np.zeros((trees, 25))
    for i in range(trees):
        weight = rng.multinomial(60, np.full(60, 1 / 60))
        tree = DecisionTreeClassifier(max_features="sqrt", random_state=i).fit(values.T, is_case, weight)
        out, truth = values.T[weight == 0], is_case[weight == 0]
        accuracy = np.mean(tree.predict(out) == truth)
        for gene in set(tree.tree_.feature[tree.tree_.feature >= 0]):
            shuffled = out.copy()
            shuffled[:, gene] = rng.permutation(out[:, gene])
            falls[i, gene] = accuracy - np.mean(tree.predict(shuffled) == truth)
    their_error = falls.std(axis=0, ddof=1) / np.sqrt(trees)

    forest = grow_forest(values, is_case, np.arange(60), 16 * trees, seed=0)
    assert np.abs((forest.importance - falls.mean(axis=0)) / their_error).max() < 3.5
    assert 4 * forest.error[:5] == pytest.approx(their_error[:5], rel=0.2)


def test_planted_genes_come_first():
    forest = grow_forest(*planted(), np.arange(60), 4000, seed=0)
    assert set(np.argsort(-forest.importance)[:5]) == set(range(5))
    assert forest.halves.mean(axis=0) == pytest.approx(forest.importance)
    assert not np.array_equal(*forest.halves)


def test_shuffled_labels_give_no_importance():
    values, is_case = planted()
    rng = np.random.default_rng(0)
    forests = [grow_forest(values, rng.permutation(is_case), np.arange(60), 500, seed) for seed in range(20)]
    assert abs(np.mean([forest.importance.sum() for forest in forests])) < 0.02


def test_copies_of_a_gene_share_its_importance_wherever_they_stand():
    values, is_case = planted()
    values[0] = values[50] = values[99] = values[7] + 20 * is_case
    forest = grow_forest(values, is_case, np.arange(60), 20_000, seed=0)
    assert forest.importance[[50, 99]] == pytest.approx(forest.importance[0], rel=0.08)


def test_a_patients_replicates_cannot_vouch_for_each_other():
    rng = np.random.default_rng(0)
    patient = np.repeat(np.arange(30), 3)
    values = rng.normal(size=(100, 30))[:, patient] + rng.normal(0, 0.05, (100, 90))
    assert out_of_bag(values, Contrast.independent(patient < 15), 0)[0] < 0.05
    known = Contrast.of(pd.DataFrame({"patient": patient.astype(str)}), patient < 15, patient >= 15)
    assert out_of_bag(values, known, 0)[0] > 0.35


@pytest.mark.slow
@pytest.mark.parametrize(("cases", "controls"), [(3, 3), (4, 12)])
def test_the_error_of_few_samples_is_unbiased(cases, controls):
    rng, contrast = np.random.default_rng(0), Contrast.independent(np.arange(cases + controls) < cases)
    null = [out_of_bag(rng.normal(size=(300, cases + controls)), contrast, seed)[0] for seed in range(30)]
    assert np.mean(null) == pytest.approx(0.5, abs=0.08)
    values = rng.normal(size=(300, cases + controls))
    values[:30] += 6 * contrast.is_case
    assert out_of_bag(values, contrast, 0)[0] == 0


def test_a_lopsided_batch_does_not_pass_for_the_groups():
    rng = np.random.default_rng(0)
    is_case, second = np.arange(60) < 30, np.isin(np.arange(60), [*range(24), *range(54, 60)])
    *others, values = rng.normal(size=(16, 100, 60)) + rng.normal(0, 2, (100, 1)) * second
    assert out_of_bag(values, Contrast.independent(is_case), 0)[1] < 0.01
    contrast = Contrast.of(pd.DataFrame({"batch": np.where(second, "y", "x")}), is_case, ~is_case)
    errors, p_values = np.array([out_of_bag(each, contrast, 0) for each in others]).T
    assert errors.mean() == pytest.approx(0.5, abs=0.07) and (p_values <= 0.01).sum() <= 2
    values[:10] += 3 * is_case
    assert out_of_bag(values, contrast, 0)[1] < 0.01


def test_the_seed_decides_the_result_and_the_number_of_threads_does_not():
    def importance(threads, seed):
        with threadpool_limits(threads):
            return grow_forest(*planted(), np.arange(60), 5001, seed).importance

    assert np.array_equal(importance(1, 3), importance(2, 3))
    assert not np.array_equal(importance(1, 3), importance(1, 4))
