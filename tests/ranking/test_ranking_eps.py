import numpy as np
import pytest
import torch
from sklearn.linear_model import LogisticRegression

from exprism.analysis.neural.devices import seeded
from exprism.analysis.neural.training import train
from exprism.analysis.neural.vae import Autoencoders, divergence
from exprism.analysis.ranking.eps import extreme_pseudo_samples, standardised_difference


@pytest.fixture(scope="module")
def data():
    """Ten genes are up in cases and ten down. A hundred more follow a stronger, unrelated factor."""
    rng = np.random.default_rng(0)
    is_case = np.arange(40) % 2 == 0
    logs = rng.normal(size=(400, 40))
    logs[:20] += np.outer(np.repeat([2.5, -2.5], 10), is_case)
    logs[20:120] += 3 * rng.normal(size=40)
    return logs.astype(np.float32), is_case


@pytest.fixture(scope="module")
def found(data):
    return extreme_pseudo_samples(*data, seed=0, networks=8)


def test_planted_genes_come_first_in_either_direction(found):
    for weight in (found.weight, *found.halves):
        assert (np.argsort(-weight)[:20] < 20).sum() >= 19


def test_extremes_lie_far_out_on_their_own_side(data, found):
    _, is_case = data
    for side, outwards in ((is_case, found.distance), (~is_case, -found.distance)):
        assert (found.extreme & side).sum() == 5
        assert outwards[found.extreme & side].min() > np.median(outwards[side]) > 0


def test_shuffled_labels_lose_the_planted_genes(data):
    logs, _ = data
    unrelated = np.arange(40) % 4 < 2
    weight = extreme_pseudo_samples(logs, unrelated, seed=0, networks=4).weight
    assert (np.argsort(-weight)[:20] < 20).sum() <= 3


def test_a_seed_repeats_and_leaves_torchs_own_stream_alone(data, found):
    before = torch.get_rng_state()
    assert np.array_equal(extreme_pseudo_samples(*data, seed=0, networks=8).weight, found.weight)
    assert torch.equal(before, torch.get_rng_state())


def test_weights_are_those_of_a_penalised_regression_on_the_expanded_pseudo_samples():
    rng = np.random.default_rng(0)
    cases, controls = rng.normal(size=(2, 200, 6)) + rng.normal(size=(2, 1, 6))
    loadings = rng.normal(size=(80, 6))
    genes = np.vstack([cases, controls]) @ loadings.T
    genes = (genes - genes.mean(axis=0)) / genes.std(axis=0)
    ours = standardised_difference(cases, controls, loadings, np.zeros(80))
    assert ours == pytest.approx(genes[:200].mean(axis=0) - genes[200:].mean(axis=0))
    regression = LogisticRegression(C=1e-6, tol=1e-10).fit(genes, np.arange(400) < 200)
    assert np.corrcoef(ours, regression.coef_[0])[0, 1] > 0.9999


def test_divergence_is_torchs():
    mean, log_variance = torch.tensor([[0.0, 1.5], [-2.0, 0.3]]), torch.tensor([[0.0, -1.0], [0.7, -4.0]])
    normal = torch.distributions.Normal
    expected = torch.distributions.kl_divergence(normal(mean, (log_variance / 2).exp()), normal(0, 1))
    assert torch.allclose(divergence(mean, log_variance), expected.sum(dim=1))


def test_each_stacked_network_learns_its_own_code_for_a_plane():
    with seeded(0):
        rows = torch.randn(100, 2) @ torch.randn(2, 20)
        model = Autoencoders(3, 20, 32, 4, 32)
        train(model, model.loss, rows, steps=200, batch_size=50, rate=0.01)
    codes = model.encode(rows)[0]
    assert ((model.decoder(codes) - rows).square().mean(dim=(1, 2)) < 0.05 * rows.var()).all()
    assert not torch.allclose(codes[0], codes[1], atol=0.1)
