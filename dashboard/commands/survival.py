"""Survival curves by a sample variable, or by a signature of genes."""

from pathlib import Path
from typing import Any

import click

from exprism.analysis.errors import Refusal
from exprism.analysis.method import Result
from exprism.analysis.signature import SIGNATURE
from exprism.analysis.survival import SPLITS, OutcomeSettings, adjust, compare_variable, select_patients
from exprism.analysis.survival.adjustment import WithAdjusted
from exprism.analysis.workspace.tasks import Fit
from exprism.dashboard.commands.common import open_cohort, out_option, run
from exprism.dashboard.commands.fitting import comma_separated, options_for, write_result


class _ByVariable(OutcomeSettings):
    by: str
    split: str


@click.command()
@click.argument("name")
@click.option("--by", metavar="VARIABLE", help="Compare the groups of a variable, or split a measurement.")
@click.option(
    "--split", type=click.Choice(list(SPLITS)), default="median", help="How a measurement is split."
)
@click.option(
    "--adjust",
    "covariates",
    default="",
    callback=comma_separated,
    metavar="A,B,...",
    help="Variables for a Cox model.",
)
@out_option
def survival(name: str, by: str | None, split: str, covariates: list[str], out: Path, **options: Any) -> None:
    """Survival in the cohort NAME, by a variable or by a Cox signature of --genes."""
    if bool(by) == bool(options["genes"]):
        raise Refusal("Give either --by VARIABLE or --genes A,B,...")
    store, record = open_cohort(name)
    samples = store.cohorts.load(record.id).samples
    settings: OutcomeSettings
    result: Result
    if by:
        settings = _ByVariable.parse(
            {key: options[key] for key in OutcomeSettings.model_fields} | {"by": by, "split": split}
        )
        result = comparison = compare_variable(samples, select_patients(samples, settings), by, split)
    else:
        settings = SIGNATURE.settings.parse(options)
        result = store.jobs.result(run(store, Fit.of(SIGNATURE, record, settings)), SIGNATURE.result)
        comparison = result.comparison
        if result.unknown:
            click.echo(f"Not in this cohort: {', '.join(result.unknown)}.")
    if covariates:
        result = WithAdjusted(result, adjust(samples, comparison, covariates))
    click.echo(result.summary()["accounting"])
    write_result(out, result, settings, record)


survival.params += options_for(SIGNATURE.settings)
