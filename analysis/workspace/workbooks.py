"""One Excel workbook of a method's runs on a cohort, for a page's button and for its command."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from exprism.analysis.method import Method
from exprism.analysis.method.workbook import Run, Workbook
from exprism.analysis.methods import FOLLOW_UPS
from exprism.analysis.summary.methods_text import citations
from exprism.analysis.util.output import versions
from exprism.analysis.util.spreadsheet import Sheet, sheet_name, write_workbook
from exprism.analysis.util.wording import counted, listed
from exprism.analysis.workspace import staleness
from exprism.analysis.workspace.jobs.record import State
from exprism.analysis.workspace.storage.cohorts import CohortRecord
from exprism.analysis.workspace.store import Store
from exprism.analysis.workspace.tasks import Follow, Job

FILE_NAME = "results.xlsx"
MOST_RUNS = 12
"""Each takes a second or two, and a download must not time out."""


def needed(store: Store, record: CohortRecord, method: Method[Any, Any], fits: Sequence[Job]) -> list[Follow]:
    """To be run first. One that is refused is no obstacle: the workbook gives its reason."""
    hook = _hook(method)
    return [
        Follow.of(FOLLOW_UPS[hook.follow_up], record, fit.key)
        for fit in fits[-MOST_RUNS:]
        if hook.applies(store.jobs.result(fit.key, method.result))
    ]


def writer(
    store: Store,
    record: CohortRecord,
    method: Method[Any, Any],
    fits: Sequence[Job],
    titles: Mapping[str, str] | None = None,
) -> Callable[[Path], None]:
    """Of finished `fits`, the oldest first, which are called by these `titles` for their keys."""
    hook, cohort, titles = _hook(method), method.given(store.cohorts.load(record.id)), titles or {}
    usual = {request.fit: store.key(request) for request in needed(store, record, method, fits)}

    def title(fit: Job) -> str:
        return titles.get(fit.key) or hook.title(store.jobs.result(fit.key, method.result))

    runs = [
        Run(
            title(fit),
            store.jobs.result(fit.key, method.result),
            *_follow_ups(store, hook, fit, usual.get(fit.key)),
        )
        for fit in fits[-MOST_RUNS:]
    ]
    samples = cohort.samples.rename_axis("sample").reset_index(allow_duplicates=True)
    sheets = [
        *hook.sheets(cohort, runs),
        Sheet("Samples", samples, "The sample table."),
        Sheet("Methods", _methods(record, runs), "What was done, the literature, and versions.", prose=True),
    ]
    contents = [(sheet_name(sheet.name), sheet.about) for sheet in sheets]
    if earlier := fits[:-MOST_RUNS]:
        why = f"A workbook takes the newest {MOST_RUNS}. Left out: {listed(map(title, earlier), 100)}."
        contents.append(("(left out)", why))
    first = Sheet("Contents", pd.DataFrame(contents, columns=["Sheet", "What it holds"]), prose=True)
    return lambda path: write_workbook(path, [first, *sheets])


def _hook(method: Method[Any, Any]) -> Workbook[Any]:
    assert method.workbook
    return method.workbook


def _follow_ups(
    store: Store, hook: Workbook[Any], fit: Job, usual: str | None
) -> tuple[dict[str, Any], list[str]]:
    """The results by collection, and why the `usual` one is missing."""
    work, gaps, collections = FOLLOW_UPS[hook.follow_up], [], store.collections.titles()
    found: dict[str, Any] = {}
    for job in sorted(store.jobs.all(), key=lambda job: (job.key != usual, job.title)):
        if not (
            isinstance(asked := job.request, Follow) and (asked.fit, asked.follow_up) == (fit.key, work.name)
        ):
            continue
        title = collections.get(asked.settings.get("sets", ""), job.title)
        if job.state is State.DONE and not staleness.causes(store.context, job):
            found.setdefault(title, store.jobs.result(job.key, work.result))
        elif job.key == usual:
            gaps.append(f"{title} was not tested. {job.error}".strip())
    return found, gaps


def _methods(record: CohortRecord, runs: Sequence[Run[Any]]) -> pd.DataFrame:
    size = f"{counted(record.genes, 'gene')} in {counted(record.samples, 'sample')}"
    rows = [("Data", " ".join([f"{record.name}: {size}, as {record.units.label}.", *record.changes]))]
    for number, run in enumerate(runs, 1):
        rows.append((f"{number} {run.title}", run.result.methods_paragraph()))
        rows += [(f"{number} {title}", each.methods_paragraph()) for title, each in run.follow_ups.items()]
    rows += [("Reference", citation) for citation in citations(text for _, text in rows)]
    rows += [("Version", f"{name} {version}") for name, version in versions().items()]
    return pd.DataFrame([*rows, ("Input hash", record.expression_hash)], columns=["Part", "Text"])
