"""Saying what samples are, with no reference."""

from collections.abc import Sequence
from pathlib import Path

import click

from exprism.analysis.genes.identify import CELLS, NONE, identify_cohort, methods_paragraph, tally
from exprism.analysis.readers import read_cohort, sources
from exprism.dashboard.commands.common import (
    check_answered,
    file_options,
    out_option,
    parsed_answers,
    receipt_lines,
    write_output,
)

_MOST_LINES = 20


@click.command()
@file_options
@out_option
def identify(
    files: Sequence[Path],
    samples: Sequence[Path],
    units: str | None,
    answers: Sequence[str],
    yes: bool,
    out: Path,
) -> None:
    """Say which of 50 normal tissues and 33 cancers each sample of FILES resembles, if any.

    It needs no cohort, and keeps nothing in the workspace.
    """
    given = parsed_answers(answers) | ({"units": units} if units else {})
    reading = read_cohort(sources(files), sources(samples), given)
    check_answered(reading.receipt.open_questions, yes)
    table = identify_cohort(reading.cohort)
    summary = {
        "samples": len(table),
        "kinds": table["kind"].value_counts().to_dict(),
        "matches": table["match"].replace("", "none").value_counts().to_dict(),
        "methods": methods_paragraph(),
        "input_hash": reading.cohort.expression_hash,
        "receipt": reading.summary(),
    }
    click.echo("\n".join(receipt_lines(reading.receipt)))
    write_output(out, {"samples": table}, summary)
    lines = [f"{row.sample} resembles {row.resembles}. {row.remark}" for row in table.itertuples()]
    if len(lines) > _MOST_LINES:
        unnamed = table.index[table["kind"].isin([CELLS, NONE])]
        lines = [f"Closest: {tally(table)}.", *(lines[row] for row in unnamed[:1])]
    click.echo("\n".join(lines))
