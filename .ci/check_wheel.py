"""Build the wheel, install it outside the checkout, and see that it serves the example."""

import http.cookiejar
import json
import os
import re
import subprocess
import sys
import sysconfig
import tempfile
import time
import urllib.error
import urllib.request
import venv
import zipfile
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
FOLDERS = ("analysis", "dashboard", "assets", "precomputed")


def build(scratch: Path) -> Path:
    subprocess.run([sys.executable, "-m", "build", "-qq", "--outdir", scratch, ROOT], check=True, cwd=scratch)
    (wheel,) = scratch.glob("*.whl")
    tracked = subprocess.check_output(["git", "ls-files", *FOLDERS], cwd=ROOT, text=True).split()
    missing = {f"exprism/{name}" for name in tracked} - set(zipfile.ZipFile(wheel).namelist())
    assert not missing, f"Not in the wheel (see [tool.setuptools] in pyproject.toml): {sorted(missing)}"
    return wheel


def install(wheel: Path, folder: Path) -> Path:
    """Dependencies are borrowed as a plain path, which leaves out the editable install of the checkout."""
    venv.create(folder)
    pip = [sys.executable, "-m", "pip", "--python", folder / "bin" / "python"]
    subprocess.run([*pip, "install", "--quiet", "--no-deps", wheel], check=True)
    (site,) = folder.glob("lib/*/site-packages")
    (site / "dependencies.pth").write_text(sysconfig.get_path("purelib"))
    return folder / "bin" / "exprism"


def first_page(address: str) -> str:
    cookies = http.cookiejar.CookieJar()
    browser = urllib.request.build_opener(
        urllib.request.ProxyHandler({}), urllib.request.HTTPCookieProcessor(cookies)
    )
    browser.open(address)
    base = address.partition("?")[0]
    browser.open(f"{base}assets/vendor/bootstrap.min.css")
    order = json.dumps({"figure": "portraits-spots-gene_sets", "address": "portraits"}).encode()
    csrf = next(cookie.value for cookie in cookies if cookie.name.endswith("_csrf"))
    request = urllib.request.Request(f"{base}export/table", order, {"X-CSRFToken": csrf})
    deadline = time.monotonic() + 300
    while True:  # The example's map is trained as the server first starts.
        try:
            return browser.open(request).read().decode()
        except urllib.error.HTTPError as error:
            if error.code != 409 or time.monotonic() > deadline:
                raise
            time.sleep(1)


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        command = [install(build(scratch), scratch / "venv"), "serve", "--no-browser", "--port", "0"]
        env = {**os.environ, "EXPRISM_HOME": str(scratch / "home")}
        with subprocess.Popen(command, cwd=scratch, env=env, stdout=subprocess.PIPE, text=True) as server:
            try:
                assert "HALLMARK_" in first_page(re.search(r"http\S+", server.stdout.readline())[0])
            finally:
                server.terminate()
    print("The wheel starts outside the checkout and serves the example.")


if __name__ == "__main__":
    main()
