import subprocess
import sys

import pytest

SCRIPT = """
import sys
from concurrent.futures import ThreadPoolExecutor
from exprism.analysis.util.deferred import hierarchy, lifelines, stats
import exprism.dashboard.app

slow = {"lifelines", "formulaic", "scipy.stats", "scipy.ndimage", "torch", "numba", "sklearn"}
assert not slow & set(sys.modules)
uses = [lambda: lifelines.CoxPHFitter, lambda: lifelines.utils.concordance_index, lambda: stats.chi2]
list(ThreadPoolExecutor(4).map(lambda use: use(), [*uses, lambda: hierarchy.linkage]))
"""


@pytest.mark.slow
def test_the_app_starts_without_the_slow_libraries_and_threads_can_then_race_for_them():
    done = subprocess.run([sys.executable, "-P", "-c", SCRIPT], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
