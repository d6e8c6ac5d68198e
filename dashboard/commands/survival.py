"""Survival curves by a sample variable, or by a signature of genes."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import click
import numpy as np

from exprism.analysis.errors import Refusal
from exprism.analysis.genes.resolver import find
from exprism.analysis.method import Result
from exprism.analysis.signature import SIGNATURE
from exprism.analysis.signature.fit import AS_A_MEAN, MOST_GENES, PICKED_HERE
from exprism.analysis.survival import (
    SPLITS,
    OutcomeSettings,
    adjust,
    compare_score,
    compare_variable,
    select_patients,
)
from exprism.analysis.survival.adjustment import WithAdjusted
from exprism.analysis.survival.expression import gene_score
from exprism.analysis.validation.overlap import picked_among
from exprism.analysis.workspace.tasks import Fit
from exprism.analysis.workspace.validating import cohorts_with
from exprism.dashboard.commands.common import open_cohort, out_option, run
from exprism.dashboard.commands.fitting import comma_separated, options_for, write_result
from exprism.dashboard.commands.gene_lists import gene_list_option, given_genes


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
@gene_list_option
@out_option
def survival(
    name: str,
    by: str | None,
    split: str,
    covariates: list[str],
    gene_list: str | None,
    out: Path,
    **options: Any,
) -> None:
    """Survival in the cohort NAME, by a variable or by a Cox signature of --genes or --gene-list."""
    if bool(by) == bool(options["genes"] or gene_list):
        raise Refusal("Give either --by VARIABLE or --genes A,B,...")
    store, record = open_cohort(name)
    samples = (cohort := store.cohorts.load(record.id)).samples
    genes, picked_from = given_genes(
        store, options["genes"], gene_list, lambda saved: saved.placed_in(cohort.genes)
    )
    if picked_among(cohorts_with(store, picked_from), cohort):
        raise Refusal(PICKED_HERE)
    settings: OutcomeSettings
    result: Result
    if by:
        settings = _ByVariable.parse(
            {key: options[key] for key in OutcomeSettings.model_fields} | {"by": by, "split": split}
        )
        result = comparison = compare_variable(samples, select_patients(samples, settings), by, split)
    else:
        settings = SIGNATURE.settings.parse(options | {"genes": genes, "picked_from": picked_from})
        rows, unknown = find(cohort.genes, genes)
        if len(rows) > MOST_GENES:
            patients = select_patients(samples, settings)
            comparison = compare_score(samples, patients, gene_score(cohort, np.array(rows), patients), split)
            result = comparison = replace(comparison, remarks=(AS_A_MEAN, *comparison.remarks))
        else:
            result = store.jobs.result(run(store, Fit.of(SIGNATURE, record, settings)), SIGNATURE.result)
            comparison = result.comparison
        if unknown:
            click.echo(f"Not in this cohort: {', '.join(unknown)}.")
    if covariates:
        result = WithAdjusted(result, adjust(samples, comparison, covariates))
    click.echo(result.summary()["accounting"])
    write_result(out, result, settings, record)


survival.params += options_for(SIGNATURE.settings)
