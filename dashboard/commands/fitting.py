"""A command for each method, with an option for each of its settings."""

from contextlib import suppress
from pathlib import Path
from typing import Any

import click

from exprism.analysis.errors import Refusal
from exprism.analysis.method import Method, Result, Settings
from exprism.analysis.method.settings import INTERNAL
from exprism.analysis.util.output import Files
from exprism.analysis.workspace import workbooks
from exprism.analysis.workspace.storage.cohorts import CohortRecord, provenance
from exprism.analysis.workspace.store import Store
from exprism.analysis.workspace.tasks import Fit
from exprism.dashboard.commands.common import open_cohort, out_option, run, write_output


def command_for(method: Method[Any, Any]) -> click.Command:
    @click.command(method.name, help=f"{method.title} of the cohort NAME.")
    @click.argument("name")
    @out_option
    def fit(name: str, out: Path, **options: Any) -> None:
        settings = method.settings.parse(options)
        store, record = open_cohort(name)
        key = run(store, Fit.of(method, record, settings))
        files = _workbook(store, record, method, key) if method.workbook else None
        write_result(out, store.jobs.result(key, method.result), settings, record, key, files)

    fit.params += options_for(method.settings)
    return fit


def _workbook(store: Store, record: CohortRecord, method: Method[Any, Any], key: str) -> Files:
    fits = [store.jobs.get(key)]
    for request in workbooks.needed(store, record, method, fits):
        with suppress(Refusal):
            run(store, request)
    return {workbooks.FILE_NAME: workbooks.writer(store, record, method, fits)}


def comma_separated(context: click.Context, option: click.Parameter, text: str) -> list[str]:
    return [name.strip() for name in text.split(",") if name.strip()]


def options_for(settings: type[Settings]) -> list[click.Parameter]:
    options: list[click.Parameter] = []
    for name, info in settings.model_fields.items():
        if info.json_schema_extra == INTERNAL:
            continue
        several = isinstance(info.default, tuple)
        how: dict[str, Any] = {"default": "", "callback": comma_separated, "metavar": "A,B,..."}
        if not several:
            how = {"default": info.default, "show_default": info.default != ""}
            how |= {"type": float} if info.annotation is float else {}
        options.append(click.Option([f"--{name.replace('_', '-')}"], help=info.description, **how))
    return options


def write_result(
    out: Path,
    result: Result,
    settings: Settings,
    record: CohortRecord,
    key: str = "",
    files: Files | None = None,
) -> None:
    chosen = settings.model_dump()
    about = {"settings": chosen, "seed": chosen.get("seed"), "methods": result.methods_paragraph()}
    about |= {"run": key} if key else {}
    write_output(out, result.tables_to_write(), result.summary() | about | provenance(record), files)
