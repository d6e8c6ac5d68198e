"""Makes the examples' archives that are missing, removes the stale ones, and notes the doctor's answers."""

import json
import shutil
import tempfile
from pathlib import Path

from exprism.analysis.readers.examples import record_reading
from exprism.analysis.sweep import SweepResult
from exprism.analysis.workspace import examples
from exprism.analysis.workspace.admin import health
from exprism.analysis.workspace.store import Workspace
from exprism.analysis.workspace.workers.worker import run_now


def main(home: Path) -> None:
    for example in examples.EXAMPLES:
        record_reading(example)
    examples.install(store := Workspace(home).store())
    wanted = {
        archive: request
        for record in store.cohorts.own()
        for run, request, archive in examples.requests(store, record)
        if run.shipped
    }
    for archive, request in wanted.items():
        if not archive.exists():
            print(archive.stem, flush=True)
            result = store.jobs.result(run_now(store, request), request.work.result)
            (result.compacted() if isinstance(result, SweepResult) else result).save(home / archive.stem)
            shutil.make_archive(str(archive.with_suffix("")), "zip", home / archive.stem)
    for stale in set(examples.RESULTS.iterdir()) - set(wanted):
        stale.unlink()
    health.KNOWN_ANSWERS.write_text(json.dumps(health.example_answers()) + "\n", encoding="ascii")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
