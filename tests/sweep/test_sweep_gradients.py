import numpy as np
import pytest
import torch
from sklearn.decomposition import FastICA

from exprism.analysis.neural.training import train
from exprism.analysis.neural.vae import divergence
from exprism.analysis.sweep.algorithms import linear, networks


@pytest.mark.parametrize("kind", [networks.Denoising, networks.Variational])
def test_the_written_gradients_are_autograds(kind):
    torch.manual_seed(0)
    network = kind(9, 4, 0.2)
    rows = torch.randn(30, 9).to(network.encoder.device)
    for weights in network.weights:
        weights += torch.randn_like(weights) / 2
    written = network.gradients(rows)

    for weights in network.weights:
        weights.requires_grad_()
    sums = rows @ network.encoder
    codes = torch.nn.functional.batch_norm(sums, None, None, network.gain, network.offset, True).relu()
    missed = (codes - codes.mean(dim=0)) @ network.decoder - rows
    loss = (missed.square().sum() / 30 + network.noise(codes) @ network.decoder.square().sum(dim=1)) / 0.4
    if kind is networks.Variational:
        loss += divergence(codes, network.log_variance).mean()
    for ours, theirs in zip(written, torch.autograd.grad(loss, network.weights), strict=True):
        torch.testing.assert_close(ours, theirs, rtol=1e-4, atol=1e-4)


def test_training_takes_the_steps_of_torchs_adam_and_cosine_schedule():
    torch.manual_seed(0)
    rows, ours, theirs = torch.randn(20, 3), torch.nn.Linear(3, 3), torch.nn.Linear(3, 3)
    theirs.load_state_dict(ours.state_dict())
    train(ours, lambda batch: (ours(batch) - batch).square().mean(), rows, 15, 20, 0.05)
    optimiser = torch.optim.Adam(theirs.parameters(), lr=0.05)
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimiser, 15)
    for _ in range(15):
        optimiser.zero_grad()
        (theirs(rows) - rows).square().mean().backward()
        optimiser.step()
        schedule.step()
    torch.testing.assert_close(ours.weight, theirs.weight)


def test_the_rotation_is_that_of_scikit_learns_own_contrast():
    rng = np.random.default_rng(0)
    whitened = rng.laplace(0, 0.5**0.5, (2000, 5)) @ np.linalg.qr(rng.normal(size=(5, 5)))[0]
    theirs = FastICA(whiten=False, random_state=3).fit(whitened).components_
    np.testing.assert_allclose(linear._rotation(whitened, 3), theirs, atol=1e-9)
