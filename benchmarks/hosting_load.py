"""Thirty users browse the examples while two full sweeps run. Wall time: run it on an idle machine.

Each opens a random page every PAUSE seconds on average, with a random gene, sample, node and grouping, and
asks for its sections as a browser does. The server starts cold.
"""

import json
import random
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
from common import finish_examples, report
from hosting_common import Lab, Visitor, lab, until

from exprism.analysis.sweep import SWEEP
from exprism.analysis.workspace.jobs.record import State
from exprism.analysis.workspace.store import Store
from exprism.analysis.workspace.tasks import Fit
from exprism.dashboard.framework.view import opaque
from exprism.dashboard.pages import ranking, supersets, sweep
from exprism.dashboard.pages.overview import tabs as overview
from exprism.dashboard.pages.som import portraits
from exprism.dashboard.pages.sweep import coverage

USERS, SECONDS = 30, 120
TABS = {
    "overview": overview,
    "portraits": portraits,
    "sweep": sweep,
    "coverage": coverage,
    "ranking": ranking,
}
PAGES = [
    *(
        f"{page}?tab={tab}"
        for page, module in (TABS | {"supersets": supersets}).items()
        for tab in module.TABS
    ),
    *(
        f"{page}?"
        for page in ("summary", "samples", "trait", "survival", "gene", "sample", "cohorts", "jobs")
    ),
    *("outliers?tab=gene", "outliers?tab=sample", "outliers?tab=cohort", "references?", "new-sample?"),
]


def still_wanted(answer: str) -> list[str]:
    """The sections in it that the browser would now ask for."""
    names = []

    def note(props: dict[str, Any]) -> None:
        if "data-section" in props and json.loads(props["data-state"])["reads"] is None:
            names.append(props["data-section"])

    json.loads(answer, object_hook=note)
    return names


def random_address(store: Store, rng: random.Random) -> str:
    page = rng.choice(PAGES)
    record = store.cohorts.named("example-geuvadis" if page.startswith("outliers") else "example-colon")
    cohort = store.cohorts.load(record.id)
    by = opaque(rng.choice(cohort.groupings)) if page.startswith(("overview", "portraits")) else ""
    gene = cohort.genes["symbol"].iloc[rng.randrange(record.genes)]
    sample, node = rng.randrange(record.samples), rng.randrange(1600)
    return f"{page}&cohort={record.id}&gene={gene}&sample={sample}&at={node}&by={by}"


def browse(
    running: Lab, number: int, pause: float, times: list[tuple[float, str]], errors: list[str]
) -> None:
    rng, end = random.Random(number), time.monotonic() + SECONDS
    time.sleep(rng.uniform(0, pause))
    visitor = Visitor(running, number)

    def ask(name: str, address: str) -> list[str]:
        start = time.monotonic()
        try:
            text = visitor.section(name, address)
        except Exception as error:
            text = json.dumps(f"error code {error}")
        times.append((time.monotonic() - start, name))
        if "error code" in text:
            errors.append(f"{name} {address}")
        return still_wanted(text)

    with ThreadPoolExecutor(6) as connections:
        while time.monotonic() < end:
            wanted, address = ["shell-sidebar", "shell-page"], random_address(running.stores[0], rng)
            while wanted:
                wanted = [
                    name for more in connections.map(ask, wanted, [address] * len(wanted)) for name in more
                ]
            time.sleep(rng.uniform(0.5, 1.5) * pause)


def main(pause: float) -> None:
    times: list[tuple[float, str]] = []
    errors: list[str] = []
    with lab(USERS, broker=False) as running:
        finish_examples(running.stores[0].owner)
        running.start("server")
        until(running.health)
        store = running.stores[0]
        record = store.cohorts.named("example-colon")
        store = running.workspace.store(running.workspace.accounts.add("fitter", None).id)
        keys = [
            store.submit(Fit.of(SWEEP, record, SWEEP.settings(preset="full", seed=s))).key for s in (1, 2)
        ]

        def both_run() -> bool:
            return all(store.jobs.get(key).state is State.RUNNING for key in keys)

        until(both_run)
        users = [
            threading.Thread(target=browse, args=(running, i, pause, times, errors)) for i in range(USERS)
        ]
        for user in users:
            user.start()
        for user in users:
            user.join()
        assert both_run()
    assert any(not name.startswith("shell") for _, name in times)
    seconds = np.array([each for each, _ in times])
    within, pages = (seconds <= 1).mean(), sum(name == "shell-page" for _, name in times)
    report(
        "Callbacks",
        f"{len(times):,} for {pages:,} pages; median {np.median(seconds):.2f} s, "
        f"95% {np.quantile(seconds, 0.95):.2f} s",
    )
    report("Within 1 s", f"{within:.1%}", "95%", within >= 0.95)
    report("Errors", " ".join([str(len(errors)), *errors[:3]]), "0", not errors)
    report("Slowest", ", ".join(f"{name} {each:.1f} s" for each, name in sorted(times)[-3:]))


if __name__ == "__main__":
    main(float(sys.argv[1]) if len(sys.argv) > 1 else 10)
