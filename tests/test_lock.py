import tomllib
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

ROOT = Path(__file__).parent.parent


@pytest.mark.parametrize(
    "system, machine", [("linux", "x86_64"), ("darwin", "arm64"), ("darwin", "x86_64"), ("win32", "AMD64")]
)
def test_the_lock_file_pins_every_dependency_within_its_range(system, machine):
    """If this fails, run `make lock`."""

    def applying(lines):
        there = {"sys_platform": system, "platform_machine": machine}
        return [each for each in map(Requirement, lines) if not each.marker or each.marker.evaluate(there)]

    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    lines = [line for line in (ROOT / "requirements.lock").read_text().splitlines() if line[0] != "#"]
    pins = applying(lines)
    assert all(pin.url is None and str(pin.specifier).startswith("==") for pin in pins)
    for group in (project["dependencies"], *project["optional-dependencies"].values()):
        for wanted in applying(group):
            versions = [str(pin.specifier)[2:] for pin in pins if pin.name == canonicalize_name(wanted.name)]
            assert versions or wanted.name == project["name"], wanted
            assert all(version in wanted.specifier for version in versions), wanted
