"""A command for each method, with an option for each of its settings."""

from pathlib import Path
from typing import Any

import click

from exprism.analysis.method import Method
from exprism.analysis.output import write_folder
from exprism.analysis.workspace.requests import Fit
from exprism.dashboard.commands.common import open_cohort, out_option, provenance, run


def command_for(method: Method[Any, Any]) -> click.Command:
    @click.command(method.name, help=f"{method.title} of the cohort NAME.")
    @click.argument("name")
    @out_option
    def fit(name: str, out: Path, **options: Any) -> None:
        settings = method.settings.parse(options)
        store, record = open_cohort(name)
        result = store.jobs.result(run(store, Fit.of(method, record.id, settings)), method.result)
        about = {
            "settings": settings.model_dump(),
            "seed": settings.seed,
            "methods": result.methods_paragraph(),
        }
        write_folder(out, result.tables(), result.summary() | about | provenance(record))

    fit.params += [
        click.Option(
            [f"--{name.replace('_', '-')}"], default=info.default, show_default=True, help=info.description
        )
        for name, info in method.settings.model_fields.items()
    ]
    return fit
