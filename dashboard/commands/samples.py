"""Editing a cohort's sample table and its design."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, cast

import click
import pandas as pd
from pydantic import ValidationError

from exprism.analysis.core import Normalisation
from exprism.analysis.core.describing import design_lines
from exprism.analysis.core.design import ROLES, Role, StudyDesign
from exprism.analysis.core.outcomes import PER_YEAR, named_values
from exprism.analysis.core.variables import groups
from exprism.analysis.errors import NotFound, Refusal
from exprism.analysis.readers import sources
from exprism.analysis.util.wording import listed
from exprism.analysis.workspace.sample_tables import Editor, joined_to
from exprism.dashboard.commands.common import (
    FILE,
    answer_options,
    check_answered,
    open_cohort,
    parsed_answers,
    warning_lines,
)


@click.command()
@click.argument("name")
@click.argument("files", nargs=-1, type=FILE)
@click.option("--add", is_flag=True, help="Keep the cohort's variables, and add those of FILES.")
@click.option("--groups", multiple=True, metavar="VARIABLE", help="Read this variable as groups.")
@click.option("--quantity", multiple=True, metavar="VARIABLE", help="Read this variable as a quantity.")
@click.option("--set", "cells", multiple=True, nargs=3, metavar="SAMPLE VARIABLE VALUE", help="Edit a cell.")
@click.option(
    "--merge", multiple=True, nargs=2, metavar="VARIABLE=A,B NAME", help="Merge groups, or rename one."
)
@click.option("--merge-substages", multiple=True, metavar="VARIABLE", help="IIA and IIB become II.")
@click.option(
    "--role",
    multiple=True,
    metavar="ROLE=VARIABLE",
    help=f"One of: {', '.join(ROLES)}. No variable clears it.",
)
@click.option("--order", multiple=True, metavar="VARIABLE=A,B", help="The order of its groups.")
@click.option(
    "--reference", multiple=True, metavar="VARIABLE=GROUP", help="What its groups are compared with."
)
@click.option("--outcome", nargs=2, metavar="TIME EVENT", help="Declare an outcome, or correct one.")
@click.option("--event-value", default="", metavar="A,B", help="The values of EVENT that mean it happened.")
@click.option("--unit", type=click.Choice(list(PER_YEAR)), help="The unit of TIME.")
@click.option("--design", type=FILE, help="A design.json that `export` wrote.")
@click.option(
    "--normalise", type=click.Choice([each.value for each in Normalisation]), help="Between samples."
)
@click.option("--undo", is_flag=True, help="Take back the last edit.")
@click.option("--redo", is_flag=True, help="Make the last undone edit again.")
@answer_options
def samples(
    name: str, files: tuple[Path, ...], add: bool, answers: tuple[str, ...], yes: bool, **edits: Any
) -> None:
    """Edit the sample table of the cohort NAME, and print its design. FILES replace or add to it."""
    if (edits["event_value"] or edits["unit"]) and not edits["outcome"]:
        raise Refusal("--event-value and --unit go with --outcome TIME EVENT.")
    if (answers or add) and not files:
        raise Refusal("--add and --answer go with a sample table.")
    store, record = open_cohort(name)
    editor = Editor(store.cohorts, record.id)
    if files:
        tables, given = sources(files), parsed_answers(answers)
        read = joined_to(_table(editor), tables, given, add)
        check_answered(read.open_questions, yes)
        click.echo(
            "\n".join([editor.take(tables, given, add), *warning_lines(read.warnings, read.questions)])
        )
    for done in _edited(editor, **edits):
        click.echo(done)
    click.echo("\n".join(["Design:", *(f"  {line}" for line in design_lines(_table(editor)) or ["None."])]))


def _edited(editor: Editor, **edits: Any) -> Iterator[str]:
    """Makes each edit, and says what it did."""
    if edits["undo"]:
        yield f"Undone: {editor.cohorts.undo_edit(editor.cohort_id).description}"
    if edits["redo"]:
        yield f"Redone: {editor.cohorts.redo_edit(editor.cohort_id).description}"
    for variable in (*edits["groups"], *edits["quantity"]):
        yield editor.retype(variable, variable in edits["quantity"])
    for sample, variable, value in edits["cells"]:
        if sample not in (names := _table(editor).index):
            raise NotFound(f"There is no sample “{sample}”. There are: {listed(names)}.")
        yield editor.set_cell(variable, names.get_loc(sample), value)
    for merged, label in edits["merge"]:
        variable, text = _pair("merge", merged)
        yield editor.merge(variable, _groups(editor, variable, text), label)
    for variable in edits["merge_substages"]:
        yield editor.merge_substages(variable)
    if path := edits["design"]:
        try:
            yield editor.declare(StudyDesign.model_validate_json(path.read_bytes()), path.name)
        except ValidationError:
            raise Refusal(f"{path.name} is not a design that Exprism exported.") from None
    for role, variable in (_pair("role", each) for each in edits["role"]):
        yield editor.set_role(cast(Role, role), variable)
    for variable, text in (_pair("order", each) for each in edits["order"]):
        yield editor.order(variable, _groups(editor, variable, text))
    for variable, label in (_pair("reference", each) for each in edits["reference"]):
        yield editor.set_reference(variable, label)
    if edits["outcome"]:
        time, event = edits["outcome"]
        values = _groups(editor, event, edits["event_value"]) if edits["event_value"] else ()
        yield editor.set_outcome(time, event, values, edits["unit"] or "")
    if edits["normalise"]:
        yield editor.normalise(Normalisation(edits["normalise"]))


def _table(editor: Editor) -> pd.DataFrame:
    return editor.cohorts.load(editor.cohort_id).samples


def _pair(option: str, text: str) -> tuple[str, str]:
    if "=" not in text:
        raise Refusal(f"--{option} takes two parts with = between them, not “{text}”. See --help.")
    name, _, value = text.partition("=")
    return name.strip(), value.strip()


def _groups(editor: Editor, variable: str, text: str) -> Sequence[str]:
    known = groups(_table(editor), variable).categories
    if not (named := named_values(text, known)):
        raise NotFound(f"“{text}” does not name groups of “{variable}”. Its groups are: {listed(known, 20)}.")
    return named
