"""Find a trait's classifier tab, and other views, on a cohort with 1,990 sample variables.

    python benchmarks/many_variables.py DATA_DIR [HOME]

Wall time in Chromium until all that is in the window is drawn. Name a HOME to keep the cohort and its sweep.
"""

import subprocess
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from common import EXPRISM, child_environment, report
from pages import chromium, served, visit
from resampled import resampled, write

from exprism.analysis.workspace.store import Workspace
from exprism.dashboard.framework.naming import opaque

VARIABLES, SAMPLES, GENES = 1_990, 200, 1_000
OTHERS = ("trait?tab=feature", "overview?tab=structure", "survival?", "differential?", "samples?")


def make_cohort(home: Path, scratch: Path) -> None:
    """Its real variables, and then mutations."""
    cohort, rng = resampled(SAMPLES), np.random.default_rng(0)
    more = {
        f"gene {i}": rng.choice(["mutant", "wild"], SAMPLES)
        for i in range(VARIABLES - cohort.samples.shape[1])
    }
    samples = cohort.samples.join(pd.DataFrame(more, cohort.samples.index))
    write(replace(cohort, values=cohort.values[:GENES], genes=cohort.genes[:GENES], samples=samples), scratch)
    for line in ("import wide counts.tsv --samples samples.tsv --yes", "sweep wide --out sweep"):
        subprocess.check_output([*EXPRISM, *line.split()], cwd=scratch, env=child_environment(home))


def main(home: Path, scratch: Path) -> None:
    if not home.exists():
        make_cohort(home, scratch)
    cohort = f"cohort={Workspace(home).store().cohorts.named('wide').id}"
    classifier = f"trait?tab=predict&by={opaque('project')}&{cohort}"
    with chromium() as browser:
        with served(home, browser) as (page, server, _):
            visit(page, server, "", "", classifier)
            if (train := page.get_by_role("button", name="Train")).count():
                train.click(timeout=0)
            page.locator(".notice", has_text="AUROC").first.wait_for(timeout=0)
            for address in OTHERS:
                visit(page, server, "", "", f"{address}&{cohort}")
                page.wait_for_function("() => !document.querySelector('[data-job]')", timeout=0)
        with served(home, browser) as (page, server, _):
            for when in ("first", "again"):
                steps = {address: f"{address}&{cohort}" for address in OTHERS[::-1]}
                steps |= {"Classifier": classifier, "Classifier, a covariate": {"adjust": opaque("sex")}}
                for name, change in steps.items():
                    made = visit(page, server, name, "", change)
                    measured = f"{made.in_sight:.0f} ms; server {made.cpu:.0f}, browser {made.browser:.0f}"
                    target = "500 ms" if name.startswith("Classifier") else ""
                    report(f"{name}, {when}", measured, target, made.in_sight <= 500)


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as folder:
        main(Path(sys.argv[2] if len(sys.argv) > 2 else f"{folder}/home").absolute(), Path(folder))
