"""Analysing everything, and making a figure's table again from its recipe."""

import sys
from pathlib import Path
from typing import cast

import click

from exprism.analysis.errors import NotFound, Refusal
from exprism.analysis.summary.findings import findings
from exprism.analysis.workspace import recipes
from exprism.analysis.workspace.analysing import Analysis
from exprism.analysis.workspace.running import run_everything
from exprism.analysis.workspace.storage.cohorts import provenance
from exprism.analysis.workspace.tasks import AnyRequest
from exprism.dashboard.commands.common import FILE, open_cohort, out_option, run, write_output


@click.command()
@click.argument("name")
@click.option(
    "--all-methods", is_flag=True, help="On a small experiment, also run the methods that need a cohort."
)
def analyse(name: str, all_methods: bool) -> None:
    """Run every method that fits the cohort NAME, quickest first, and print the main findings.

    Exits 2 if nothing could be run, and 1 if a step that fits the cohort did not finish.
    """
    store, record = open_cohort(name)
    failures = run_everything(
        store, record.id, lambda done, step: click.echo(f"{done:4.0%} {step}", err=True), all_methods
    )
    analysis = Analysis(store, record, all_methods=all_methods)
    for _, finding in findings(analysis.results()):
        verdict = f" {finding.verdict}." if finding.verdict else ""
        click.echo(f"{finding.topic}: {finding.statement} {finding.control}{verdict}")
    left = [step for step in analysis.planned if not step.done]
    for step in left:
        reason = failures.get(step.name) or step.obstacle or "It needs a step that did not finish."
        click.echo(f"Not run: {step.title}. {reason}")
    if analysis.omission:
        click.echo(f"{analysis.omission} Add --all-methods to run them too.")
    if not analysis.finished:
        raise Refusal(f"Nothing could be run on {record.name}.")
    if any(s.name in failures and not (s.job and store.jobs.was_refused(s.job)) for s in left):
        sys.exit(1)


@click.command()
@click.argument("name")
@click.argument("recipe", type=FILE)
@click.argument("files", nargs=-1, type=FILE)
@out_option
def figure(name: str, recipe: Path, files: tuple[Path, ...], out: Path) -> None:
    """Make the table of an exported figure again, on the cohort NAME.

    RECIPE is the recipe.json of its bundle, which holds the sample table to use. FILES are any new samples
    or gene sets that it read.
    """
    from exprism.dashboard.components.drawing import FIGURES
    from exprism.dashboard.exports.bundle import table_digest
    from exprism.dashboard.framework.view import Pending, View
    from exprism.dashboard.pages.registry import pages

    (store, record), wanted = open_cohort(name), recipes.Recipe.read(recipe)
    pages()
    if wanted.figure not in FIGURES:
        raise NotFound("This version of Exprism has no such figure. versions.json names the one that has.")
    with recipes.with_its_tables(store, record, wanted) as (copy, cohort):
        address = recipes.replay(copy, cohort, wanted, files, lambda request: run(copy, request))
        while True:
            try:
                made = FIGURES[wanted.figure](view := View(copy, address))
                break
            except Pending as pending:
                run(copy, cast(AnyRequest, pending.job.request))
        same = table_digest(made) == wanted.table_sha256
        about = {"figure": made.title, "same_table": same, "remarks": list(filter(None, [view.caution()]))}
        write_output(out, {"table": made.table}, about | provenance(cohort))
    if not same:
        raise Refusal(
            "The table was written, but it is not byte for byte the exported one. Compare the two: another "
            "machine can round differently, and another version can change more."
        )
    click.echo("The table is the same as the exported one.")
