"""Printing lists. Nothing here imports a numerical library, so `exprism list` answers at once."""

import sys
from collections.abc import Sequence

import click

from exprism.analysis.workspace.home import Home


def echo_rows(rows: Sequence[Sequence[object]], if_none: str) -> None:
    """With tabs between the cells. Scripts read them, so that there are none is said only to a terminal."""
    for row in rows:
        click.echo("\t".join(map(str, row)))
    if not rows and sys.stdout.isatty():
        click.echo(if_none)


@click.command("list")
def list_() -> None:
    """List the cohorts: name, genes, samples and units."""
    rows = [(each.name, each.genes, each.samples, each.units) for each in Home().listed_cohorts()]
    echo_rows(rows, "No cohorts. Add one with exprism import.")
