"""What start.py asks of pip."""

import importlib.util
import platform
import shutil
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

ROOT = Path(__file__).parent.parent


@pytest.fixture
def script(tmp_path):
    """In a copy whose pip only notes its orders, and cannot do those that `fails` picks."""
    for name in ("start.py", "pyproject.toml", "requirements.lock"):
        shutil.copy(ROOT / name, tmp_path)
    spec = importlib.util.spec_from_file_location("start", tmp_path / "start.py")
    spec.loader.exec_module(script := importlib.util.module_from_spec(spec))

    def pip(*words, quiet=False):
        script.orders.append(" ".join(words))
        return not script.fails(script.orders[-1])

    script.pip, script.orders, script.fails = pip, [], lambda order: False
    script.venv = SimpleNamespace(create=lambda folder, **_: folder.mkdir(exist_ok=True))
    script.sys = SimpleNamespace(platform="linux", version_info=(3, 11), exit=sys.exit)
    return script


def test_linux_gets_the_cpu_build_of_the_locked_torch_first_and_once(script):
    script.set_up(dev=False, gpu=False)
    torch, exprism = script.orders
    assert torch.endswith("+cpu") and exprism.endswith("--editable .")
    assert f"{torch.split()[-1].removesuffix('+cpu')} ; platform_machine != " in script.LOCK.read_text()
    script.set_up(dev=False, gpu=False)
    assert len(script.orders) == 2
    script.LOCK.write_text(script.LOCK.read_text() + "six==1.17.0\n")
    script.set_up(dev=False, gpu=False)
    assert len(script.orders) == 4


def test_gpu_libraries_never_stand_in_for_a_cpu_build_that_cannot_be_had(script):
    script.fails = lambda order: "+cpu" in order
    with pytest.raises(SystemExit, match="--gpu"):
        script.set_up(dev=False, gpu=False)
    assert script.orders[-1].endswith(script.CPU_BUILDS) and all("+cpu" in each for each in script.orders)


@pytest.mark.parametrize(
    "build, gpu, first", [("2.13.0+cpu", True, "uninstall"), ("2.13.0", False, "install")]
)
def test_the_gpu_build_is_installed_when_asked_for_and_then_kept(script, build, gpu, first):
    (script.VENV / f"lib/python3.11/site-packages/torch-{build}.dist-info").mkdir(parents=True)
    script.set_up(dev=False, gpu=gpu)
    assert script.orders[0].startswith(first) and not any("+cpu" in each for each in script.orders)


def test_a_failed_installation_is_tried_again(script):
    script.sys.platform, script.fails = "win32", lambda order: True
    for _ in range(2):
        with pytest.raises(SystemExit, match="could not be installed"):
            script.set_up(dev=False, gpu=False)
    assert Path(script.program("exprism")).parts[-2:] == ("Scripts", "exprism.exe")


@pytest.mark.parametrize("macos, pinned", [("13.6", False), ("14.0", True)])
def test_an_older_macos_is_not_held_to_the_locked_torch(script, monkeypatch, macos, pinned):
    script.sys.platform = "darwin"
    monkeypatch.setattr(platform, "mac_ver", lambda: (macos,))
    script.set_up(dev=False, gpu=False)
    pins = Path(script.constraints()).read_text()
    assert "\npandas==" in pins and ("\ntorch==" in pins) == pinned
