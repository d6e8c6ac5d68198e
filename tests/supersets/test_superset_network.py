from dataclasses import replace

import numpy as np
import pytest
import torch
from scipy import sparse, stats
from sklearn.metrics import cohen_kappa_score

from exprism.analysis.genes.sets import members
from exprism.analysis.supersets import SupersetSettings
from exprism.analysis.supersets.autoencoder import training
from exprism.analysis.supersets.autoencoder.network import Autoencoder
from exprism.analysis.supersets.autoencoder.wiring import kappas, representatives, wire


@pytest.mark.parametrize("preset", ["standard", "dense", "paper"])
@pytest.mark.parametrize("samples", [1, 13, 32])
def test_the_error_and_gradients_are_those_of_dense_masked_layers(model, preset, samples):
    torch.manual_seed(0)
    inputs = torch.randn(len(model.wiring.genes), samples)
    network = Autoencoder(model.wiring, 7, inputs.numpy(), preset)
    with torch.no_grad():
        for values in network.parameters():
            values += 0.1 * torch.randn_like(values)
    mask = torch.tensor(model.wiring.matrix().toarray())
    edges, rest = mask.nonzero(as_tuple=True), network.genes.rest
    dense = [
        (
            torch.randn_like(mask).index_put(edges, p.detach()) if p.ndim == 1 else p.detach().clone()
        ).requires_grad_()
        for p in network.parameters()
    ]
    a, a0, b, b0, c, c0, d, d0 = dense
    full = b
    if preset == "standard":
        places = torch.nn.functional.one_hot(network.supersets.sets, len(a0)).float()
        full = torch.einsum("km,kms->ks", b * network.supersets.used, places)
    sets = ((a * mask).T @ inputs * network.sets.scale + a0).relu()
    again = (c @ ((full @ (sets - rest) + b0).relu() - rest) + c0).relu()
    expected, found = ((d * mask) @ (again - rest) + d0 - inputs).square().mean(), network(inputs)
    (3 * expected).backward()
    (3 * found).backward()
    torch.testing.assert_close(found, expected)
    for ours, theirs in zip(network.parameters(), dense, strict=True):
        assert ours.grad.abs().max() > 0
        torch.testing.assert_close(
            ours.grad, theirs.grad[edges] if ours.ndim == 1 else theirs.grad, rtol=1e-3, atol=1e-6
        )


@pytest.mark.parametrize("preset", ["standard", "dense", "paper"])
def test_the_frozen_encoder_is_the_network_of_the_best_epoch(model, impact, monkeypatch, preset):
    built = []
    monkeypatch.setattr(training, "Autoencoder", lambda *args: built.append(Autoencoder(*args)) or built[0])
    settings = model.settings.model_copy(update={"preset": preset, "epochs": 12})
    trained = training.train(model.wiring, impact.levels, np.arange(100), np.arange(100, 120), settings)
    encoder, levels = trained.encoder, impact.levels
    inputs = levels if preset == "paper" else (levels - encoder.means[:, None]) / encoder.spread
    expected = built[0].supersets(built[0].sets(torch.tensor(inputs))).detach()
    np.testing.assert_allclose(
        encoder.superset_scores(encoder.set_scores(model.wiring, levels)), expected, atol=2e-4
    )
    assert trained.error(np.arange(100, 120)) == pytest.approx(
        trained.history["stopping_mse"].min(), rel=2e-3
    )


def test_kappa_is_scikit_learns_and_its_p_the_chi_square_tests():
    rng = np.random.default_rng(0)
    first = rng.random(400) < 0.1
    others = np.where(
        rng.random((5, 400)) < np.linspace(0.1, 0.6, 5)[:, None], first, rng.random((5, 400)) < 0.2
    )
    kappa, p_value = kappas((others & first).sum(axis=1), first.sum(), others.sum(axis=1), 400)
    np.testing.assert_allclose(kappa, [cohen_kappa_score(first, other) for other in others])
    tables = [stats.contingency.crosstab(first, other).count for other in others]
    np.testing.assert_allclose(
        p_value, [stats.chi2_contingency(t, correction=False).pvalue / 2 for t in tables]
    )


def test_a_set_is_dropped_only_for_a_larger_one_that_is_kept():
    spans = [(30, 110), (0, 100), (75, 135), (500, 530), (500, 530)]
    membership = sparse.csr_array(np.array([np.isin(np.arange(2000), range(*span)) for span in spans], int))
    assert representatives(membership, 0.35).tolist() == [1, 2, 3]
    assert representatives(membership, 1).tolist() == [0, 1, 2, 3, 4]


def test_the_mask_is_the_sets_membership_among_usable_genes(tumours):
    values = tumours.values.copy()
    values[0, :50], values[1] = np.nan, 0
    genes = tumours.genes.copy()
    genes.loc[3, ["symbol", "human_symbol"]], values[3] = genes["symbol"][2], values[2] / 2
    wiring, rows = wire(replace(tumours, values=values, genes=genes), SupersetSettings(sets="hallmark"))
    assert rows[:2].tolist() == [2, 4]
    assert wiring.sizes.min() >= 15
    for name, column in zip(wiring.sets, wiring.matrix().toarray().T, strict=True):
        np.testing.assert_array_equal(column, wiring.genes["symbol"].isin(members(name)))
