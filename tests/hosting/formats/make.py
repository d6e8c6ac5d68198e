"""Writes the workspace, reference and report that stand for today's formats. Never remake an old one.

Ada owns everything. Her cohort's names hold "Secret", and those of her later uploads "Private".
"""

import json
import os
import sys
import tempfile
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd

from exprism.analysis import api
from exprism.analysis.core import editing
from exprism.analysis.differential import ENRICHMENT
from exprism.analysis.genes.sets import collection
from exprism.analysis.genes.species import human_genes
from exprism.analysis.outliers import CANDIDATES, OUTLIERS
from exprism.analysis.reference import portable
from exprism.analysis.som import SUPSOM
from exprism.analysis.sweep import COVERAGE, PREDICTION, WEIGHTS
from exprism.analysis.workspace.analysing import Analysis
from exprism.analysis.workspace.home import FORMAT_VERSION
from exprism.analysis.workspace.sample_tables import Editor
from exprism.analysis.workspace.store import Workspace
from exprism.analysis.workspace.tasks import Apply, Follow, Read
from exprism.analysis.workspace.workers.worker import run_now

PASSWORD = "a long password"


def simulate(prefix, n, seed):
    planted = collection("hallmark").members("HALLMARK_E2F_TARGETS")[:60]
    others = [
        s for s in collection("hallmark").symbols[:700] if s not in planted and s in human_genes().table.index
    ]
    rng, treated = np.random.default_rng(seed), np.arange(n) % 2 == 1
    logs = np.random.default_rng(0).uniform(4, 11, (500, 1)) + rng.normal(0, 0.3, (500, n))
    logs[:60] += 2 * treated
    names = [f"{prefix}{i + 1}" for i in range(n)]
    days = rng.exponential(np.where(treated, 300, 1500)).round()
    table = {
        "arm": np.where(treated, "treated", "control"),
        "SecretWard": rng.choice(["SecretA", "SecretB"], n),
    }
    table |= {"os_days": days.clip(1, 2000), "os_event": (days < 2000).astype(int)}
    return pd.DataFrame(rng.poisson(2**logs), [*planted, *others[:440]], names), pd.DataFrame(table, names)


def fill(folder):
    study = api.add_study("Secret cohort", *simulate("SecretPatient", 60, 1))
    store = study.store
    Editor(store.cohorts, study.id).edit(
        lambda old: editing.assign_group(old, "seen", [0, 1], "yes"), lambda *_: "Edited."
    )
    record = store.cohorts.record(study.id)
    store.cohorts.derive(study.id, "Private subset", list(range(10)), keep=True)
    sides = {"by": "arm", "case": "treated", "control": "control"}
    study.fit("som", grid=10)
    study.fit("sweep", genes=60)
    study.fit("supersets", sets="hallmark", supersets=8, epochs=40)
    study.fit("rank", **sides, trees=1000, subsamples=2)
    study.fit("outliers", method="abeille")
    study.analyse()
    keys, (new, _) = Analysis(store, record).finished, simulate("PrivatePatient", 2, 2)
    new.to_csv(folder / "Private.csv", index_label="gene")
    (folder / "Private.gmt").write_text("\t".join(["PrivateSet", "", *new.index[:500:5]]))
    sets = store.add_collection(store.uploads.add_file(folder / "Private.gmt"))
    reading = run_now(
        store, Read(cohort=study.id, expression=[store.uploads.add_file(folder / "Private.csv")])
    )
    supsom = run_now(store, Follow.of(SUPSOM, record, keys["som"]))
    run_now(store, Apply(cohort=study.id, fit=keys["som"], reading=reading, follow_ups={"supsom": supsom}))
    run_now(store, Follow.of(ENRICHMENT, record, keys["compare"]))
    for method in (OUTLIERS.name, "supersets"):
        run_now(store, Apply(cohort=study.id, fit=keys[method], reading=reading))
    for follow_up, fit, settings in (
        (COVERAGE, "sweep", {"sets": sets}),
        (WEIGHTS, "sweep", {}),
        (PREDICTION, "sweep", sides | {"k": 2}),
        (CANDIDATES, "outliers", {"names": ["PrivateGene", new.index[0]]}),
    ):
        run_now(store, Follow.of(follow_up, record, keys[fit], follow_up.settings.parse(settings)))
    study.freeze("Frozen").report(folder / "Private.csv", candidates=["PrivateGene"])
    return store


def contents(store):
    """Each result's tables, as the number of rows and the sum of each column of numbers."""
    found = {}
    for job in store.jobs.own():
        tables = store.jobs.result(job.key, job.request.result_kind(store.context)).tables()
        found[job.key] = {
            name: {"rows": len(table)}
            | {f"sum {c}": float(s) for c, s in table.sum(numeric_only=True).items()}
            for name, table in tables.items()
        }
    return found


def write_reference():
    """With a new pair of samples, of which the first has lost a gene, and their report."""
    if (target := Path(__file__).with_name(f"reference-{portable.FORMAT}.zip")).exists():
        return
    (reference := api.open_reference("Frozen")).export(target, keep_clinical=True)
    counts = simulate("New", 2, 3)[0].rename_axis("gene")
    counts.loc[counts["New1"][60:].idxmax(), "New1"] //= 50
    report = reference.report(counts)
    tables = report.tables() | {
        "counts": counts.reset_index(),
        "metagenes": pd.DataFrame(report.sections["som"].metagenes),
    }
    with zipfile.ZipFile(target.with_name(f"report-{portable.FORMAT}.zip"), "w", zipfile.ZIP_LZMA) as archive:
        for name, table in tables.items():
            archive.writestr(f"{name}.tsv", table.to_csv(sep="\t", index=False))


def main():
    if (target := Path(__file__).with_name(f"workspace-{FORMAT_VERSION}.zip")).exists():
        sys.exit(f"{target.name} exists.")
    with tempfile.TemporaryDirectory() as name:
        os.environ.update(EXPRISM_HOME=str(home := Path(name, "home")), EXPRISM_USER="ada")
        accounts = Workspace().accounts
        _, _, reader = (accounts.add(user, PASSWORD) for user in ("ada", "ben", "cleo"))
        store = fill(Path(name))
        store.share(store.cohorts.named("Secret cohort").id, [reader.id])
        with zipfile.ZipFile(target, "w", zipfile.ZIP_LZMA) as archive:
            archive.writestr("contents.json", json.dumps(contents(store)))
            for path in sorted(home.rglob("*")):
                if path.is_file() and not {"cache", "shelves"} & set(path.parts) and path.suffix != ".lock":
                    archive.write(path, path.relative_to(home))
        write_reference()


if __name__ == "__main__":
    main()
