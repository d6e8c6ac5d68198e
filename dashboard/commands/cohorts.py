"""Importing, exporting and listing cohorts."""

import json
from pathlib import Path
from typing import Any

import click

from exprism.analysis.output import write_folder
from exprism.analysis.readers import cohort_tables
from exprism.analysis.workspace.store import Workspace
from exprism.dashboard.commands.common import (
    file_options,
    open_cohort,
    out_option,
    provenance,
    read_files,
    receipt_lines,
)


@click.command("import")
@click.argument("name")
@file_options
@click.option("--json", "as_json", is_flag=True, help="Print the receipt as JSON.")
def import_(name: str, as_json: bool, **files: Any) -> None:
    """Read expression FILES as the cohort NAME, and print the receipt."""
    store = Workspace().store()
    store.cohorts.free_name(name)
    key, reading = read_files(store, None, **files)
    record = store.accept(key, name)
    if as_json:
        click.echo(json.dumps({"name": record.name, **reading.summary()}, indent=2))
    else:
        click.echo("\n".join([*receipt_lines(reading.receipt), f"Kept as {record.name}."]))


@click.command()
@click.argument("name")
@out_option
def export(name: str, out: Path) -> None:
    """Write the cohort NAME: its values as uploaded, and its sample table."""
    store, record = open_cohort(name)
    about = {
        "genes": record.genes,
        "samples": record.samples,
        "units": record.units,
        "settings": {},
        "seed": None,
    }
    write_folder(out, cohort_tables(store.cohorts.load(record.id)), about | provenance(record))


@click.command("list")
def list_() -> None:
    """List the cohorts: name, genes, samples and units."""
    for record in Workspace().store().cohorts.all():
        click.echo(f"{record.name}\t{record.genes}\t{record.samples}\t{record.units}")
