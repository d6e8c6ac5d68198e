import os

import pytest
import torch

from exprism.analysis.errors import Refusal
from exprism.analysis.neural import devices
from exprism.analysis.neural.devices import device, seeded

BROKEN = "raise RuntimeError('no kernel image is available for execution on the device')"


@pytest.fixture
def card(monkeypatch):
    """One that PyTorch lists, and on which the trial runs this code. Starting CUDA in here fails."""

    def start_cuda(*_):
        raise RuntimeError("The NVIDIA driver on your system is too old")

    def install(trial, setting="auto"):
        monkeypatch.setattr(devices, "_TRIAL", trial)
        monkeypatch.setenv("EXPRISM_DEVICE", setting)

    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "0")
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 1)
    monkeypatch.setattr(torch.cuda, "is_initialized", lambda: False)
    for name in ("get_rng_state", "current_device"):
        monkeypatch.setattr(torch.cuda, name, start_cuda)
    device.cache_clear()
    yield install
    device.cache_clear()


@pytest.mark.parametrize("trial, setting", [(BROKEN, "auto"), ("pass", "cpu")])
def test_a_card_that_is_broken_or_unwanted_is_hidden_and_never_started(card, trial, setting):
    card(trial, setting)
    with seeded(1):
        drawn = torch.rand(3, device=device())
    assert torch.equal(drawn, torch.rand(3, generator=torch.Generator().manual_seed(1)))
    assert os.environ["CUDA_VISIBLE_DEVICES"] == "-1"


def test_a_card_that_hangs_is_passed_over(card, monkeypatch):
    card("import time; time.sleep(60)")
    monkeypatch.setattr(devices, "_TRIAL_SECONDS", 0.1)
    assert device().type == "cpu"


def test_a_card_that_works_is_taken(card):
    card("pass")
    assert (device().type, os.environ["CUDA_VISIBLE_DEVICES"]) == ("cuda", "0")


def test_asking_for_a_broken_card_is_refused(card):
    card(BROKEN, "cuda")
    with pytest.raises(Refusal, match="EXPRISM_DEVICE"):
        device()


def test_the_trial_is_a_real_step_of_training():
    names = {}
    exec(devices._TRIAL.replace('"cuda"', '"cpu"'), names)
    assert names["layer"].weight.grad.abs().sum() > 0
