"""Sets up .venv if need be, and opens the dashboard. Other arguments go to the `exprism` command."""

import argparse
import hashlib
import os
import platform
import re
import signal
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
VENV, LOCK = ROOT / ".venv", ROOT / "requirements.lock"
CPU_BUILDS = "https://download.pytorch.org/whl/cpu"


def program(name: str) -> str:
    return str(VENV / "Scripts" / f"{name}.exe" if sys.platform == "win32" else VENV / "bin" / name)


def pip(*words: str, quiet: bool = False) -> bool:
    done = subprocess.run([program("python"), "-m", "pip", *words], cwd=ROOT, capture_output=quiet)
    return done.returncode == 0


def check_python() -> None:
    if sys.version_info[:2] < (3, 11):  # noqa: UP036 (any Python may start this)
        sys.exit(f"Exprism needs Python 3.11 or later, and this is {platform.python_version()}.")
    if sys.platform == "darwin" and platform.machine() == "x86_64" and sys.version_info[:2] > (3, 12):
        sys.exit("On an Intel Mac, PyTorch needs Python 3.11 or 3.12. Start Exprism with one of those.")


def choose_linux_torch(gpu: bool) -> None:
    """PyPI's build brings gigabytes of GPU libraries. Whoever has it already keeps it."""
    installed = [path.name for path in VENV.glob("lib/*/site-packages/torch-*.dist-info")]
    has_cpu_build = any("+cpu" in name for name in installed)
    if gpu and has_cpu_build:
        pip("uninstall", "--yes", "torch")
    if gpu or (installed and not has_cpu_build):
        return
    *_, pin = re.findall(r"^torch==\S+", LOCK.read_text("utf-8"), re.MULTILINE)  # An Intel Mac's is first.
    install = ("install", "--no-deps", f"{pin}+cpu")
    # Where pip has been given a mirror, that comes first.
    if not (pip(*install, quiet=True) or pip(*install, "--index-url", CPU_BUILDS)):
        sys.exit(
            f"PyTorch could not be fetched from {CPU_BUILDS}. Try again, or take PyPI’s build, which has "
            "3 GB of GPU libraries: python3 start.py --gpu"
        )


def constraints() -> str:
    """The locked PyTorch needs macOS 14, so an older one takes the last that it can, and its setuptools."""
    lines = LOCK.read_text("utf-8").splitlines()
    if sys.platform == "darwin" and int(platform.mac_ver()[0].partition(".")[0]) < 14:
        lines = [line for line in lines if not line.startswith(("torch==", "setuptools=="))]
    (path := VENV / "constraints.txt").write_text("\n".join(lines), "utf-8")
    return str(path)


def set_up(dev: bool, gpu: bool) -> None:
    """Nothing is done, and no network is needed, unless the dependencies have changed or the folder moved."""
    inputs = hashlib.sha256((ROOT / "pyproject.toml").read_bytes() + LOCK.read_bytes() + bytes(ROOT))
    stamps = [VENV / ".installed", *([VENV / ".installed-dev"] if dev else [])]
    if not gpu and all(stamp.exists() and stamp.read_bytes() == inputs.digest() for stamp in stamps):
        return
    check_python()
    print("Setting up .venv. The first time, this takes some minutes.", flush=True)
    if not (Path(program("python")).exists() and pip("--version", quiet=True)):
        venv.create(VENV, with_pip=True, symlinks=sys.platform != "win32")
    if sys.platform == "linux":
        choose_linux_torch(gpu)
    if not pip("install", "--constraint", constraints(), "--editable", ".[dev]" if dev else "."):
        sys.exit("Exprism could not be installed: see above. If it is running, stop it and try again.")
    for stamp in stamps:
        stamp.write_bytes(inputs.digest())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--setup", action="store_true", help="only set up")
    parser.add_argument("--dev", action="store_true", help="also install the tools for tests")
    parser.add_argument("--gpu", action="store_true", help="on Linux, install PyTorch for NVIDIA GPUs")
    parser.add_argument("command", nargs=argparse.REMAINDER, help="such as: serve --port 8060")
    options = parser.parse_args()
    set_up(options.dev, options.gpu)
    if options.setup:
        return
    command = [program("exprism"), *options.command]
    if sys.platform != "win32":
        os.execv(command[0], command)
    signal.signal(signal.SIGINT, lambda *_: None)  # Exprism gets Ctrl-C too, and must have time to stop.
    sys.exit(subprocess.call(command))


if __name__ == "__main__":
    main()
