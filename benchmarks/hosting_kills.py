"""Kills the server, a worker or Redis at random moments, while two users upload, keep and fit cohorts."""

import hashlib
import itertools
import random
import sys
import threading
import time
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import requests
from common import load, report
from hosting_common import Lab, Visitor, lab, until

from exprism.analysis.readers import cohort_tables
from exprism.analysis.som import SOM, SomResult
from exprism.analysis.workspace.admin import integrity
from exprism.analysis.workspace.jobs.record import State
from exprism.analysis.workspace.store import Store
from exprism.analysis.workspace.tasks import Fit

LONGEST_PAUSE_SECONDS = 6


@dataclass
class Promises:
    """What the server told one user that it had."""

    uploads: dict[str, bytes] = field(default_factory=dict)
    cohorts: list[str] = field(default_factory=list)
    jobs: set[str] = field(default_factory=set)
    results: dict[str, str] = field(default_factory=dict)


def fingerprint(folder: Path) -> str:
    return hashlib.sha256(b"".join(p.read_bytes() for p in sorted(folder.rglob("*.*")))).hexdigest()


def work(running: Lab, number: int, told: Promises, over: threading.Event, visitor: Visitor) -> None:
    store, rng = running.stores[number], np.random.default_rng(number)
    table = cohort_tables(load("geuvadis"))["expression"].set_index("gene").select_dtypes("number")
    texts = [table.iloc[:, rng.permutation(85)[:30]].sample(3000).to_csv().encode() for _ in range(5)]
    reading, cohorts = "", itertools.count()
    for turn in itertools.count():
        if over.wait(0.15):
            return
        with suppress(requests.RequestException):
            upload = visitor.upload(f"table {turn}.csv", text := texts[turn % 5])
            told.uploads[upload] = hashlib.sha256(text).digest()
            waiting = [job for job in store.jobs.own() if job.state.unfinished]
            if not (job := store.jobs.find(reading)) or job.state is State.FAILED:
                address = visitor.act("cohorts-read", expression=[upload], samples=[])["address"]
                reading = address.partition("=")[2]
            elif job.state is State.DONE:
                kept = visitor.act("cohorts-keep", f"?reading={reading}", name=f"cohort {next(cohorts)}")
                told.cohorts.append(kept["address"].partition("=")[2])
            if told.cohorts and len(waiting) < 3:
                fixed = {"grid": 10, "seed": turn}
                started = visitor.act(
                    "components-runs-start", f"?cohort={told.cohorts[-1]}", method="som", fixed=fixed
                )
                told.jobs.add(started["params"]["som"])
        for key in told.jobs - set(told.results):
            if store.jobs.get(key).state is State.DONE:
                told.results[key] = fingerprint(store.jobs.path(key) / "result")


def losses(store: Store, told: Promises) -> list[str]:
    lost = list(integrity.damage(store))
    present = set(store.uploads.ids())
    for upload, digest in told.uploads.items():
        if (
            upload not in present
            or hashlib.sha256(store.uploads.source(upload).path.read_bytes()).digest() != digest
        ):
            lost.append(f"upload {upload}")
    lost += [f"cohort {each}" for each in told.cohorts if not store.cohorts.find(each)]
    lost += [f"job {key}" for key in told.jobs if not store.jobs.find(key)]
    lost += [
        f"result {k}"
        for k, seen in told.results.items()
        if fingerprint(store.jobs.path(k) / "result") != seen
    ]
    for job in store.jobs.own():
        if isinstance(fit := job.request, Fit) and job.state is State.DONE:
            undisturbed = SOM.fit(fit.input(store.context), fit.parsed, lambda *_: None)
            if not np.allclose(
                store.jobs.result(job.key, SomResult).metagenes, undisturbed.metagenes, atol=1e-4
            ):
                lost.append(f"numbers of {job.key}")
    return lost


def main(kills: int) -> None:
    rng, over, told, victims = random.Random(0), threading.Event(), [Promises(), Promises()], Counter[str]()
    with lab(users=2, broker=True) as running:
        running.start(*running.commands)
        until(lambda: running.health().get("workers"))
        users = [
            threading.Thread(target=work, args=(running, i, told[i], over, Visitor(running, i)), daemon=True)
            for i in (0, 1)
        ]
        for user in users:
            user.start()
        for _ in range(kills):
            time.sleep(rng.uniform(0, LONGEST_PAUSE_SECONDS))
            victim = running.processes[name := rng.choice(list(running.commands))]
            assert victim.poll() is None and all(user.is_alive() for user in users)
            victim.kill()
            victim.wait()
            victims[name.split()[0]] += 1
            running.start(name)
            until(running.health)
        over.set()
        for user in users:
            user.join()
        with suppress(TimeoutError):
            until(
                lambda: not any(job.state.unfinished for store in running.stores for job in store.jobs.own())
            )
        jobs = [job for store in running.stores for job in store.jobs.own()]
        lost = [
            line for store, each in zip(running.stores, told, strict=True) for line in losses(store, each)
        ]
    hanging = [job for job in jobs if job.state.unfinished or (job.state is State.FAILED and not job.error)]
    report("Kills", str(dict(victims)))
    report(
        "Accepted",
        f"{sum(len(t.uploads) for t in told)} uploads, {sum(len(t.cohorts) for t in told)} cohorts",
    )
    report("Jobs", str(dict(Counter(job.error or job.state.value for job in jobs))))
    report("Jobs that were cut short and run again", str(sum(job.interruptions > 0 for job in jobs)))
    report("Lost or corrupt", " ".join([str(len(lost)), *lost[:5]]), "0", not lost)
    report("Neither done nor visibly failed", str(len(hanging)), "0", not hanging)


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 100)
