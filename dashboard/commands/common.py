"""What the commands share: their options, finding a cohort, reading files and running jobs."""

import shlex
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, TypeVar

import click

from exprism.analysis.errors import Refusal
from exprism.analysis.readers import Reading, Receipt
from exprism.analysis.units import Units
from exprism.analysis.wording import counted
from exprism.analysis.workspace import examples
from exprism.analysis.workspace.cohorts import CohortRecord
from exprism.analysis.workspace.requests import AnyRequest, Read
from exprism.analysis.workspace.store import Store, Workspace
from exprism.analysis.workspace.worker import run_now

F = TypeVar("F", bound=Callable[..., Any])
_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)

out_option = click.option(
    "--out", required=True, type=click.Path(file_okay=False, path_type=Path), help="The folder to write to."
)


def file_options(command: F) -> F:
    """The arguments of `read_files`."""
    for option in (
        click.option("--yes", is_flag=True, help="Take the likeliest answer to each question."),
        click.option(
            "--answer", "answers", multiple=True, metavar="QUESTION=ANSWER", help="Answer a question."
        ),
        click.option(
            "--units", type=click.Choice([unit.value for unit in Units]), help="What the values are."
        ),
        click.option("--samples", type=_FILE, help="A table with a row per sample."),
        click.argument("files", nargs=-1, required=True, type=_FILE),
    ):
        command = option(command)
    return command


def open_cohort(name: str) -> tuple[Store, CohortRecord]:
    store = Workspace().store()
    if name.lower().startswith(examples.NAME_PREFIX):
        examples.install(store)
    return store, store.cohorts.named(name)


def run(store: Store, request: AnyRequest) -> str:
    """Run a job, naming its steps on a terminal, and give its key."""
    last = ""

    def progress(done: float, step: str) -> None:
        nonlocal last
        if step != last and sys.stderr.isatty():
            click.echo(f"{done:4.0%} {step}", err=True)
        last = step

    return run_now(store, request, progress)


def read_files(
    store: Store,
    cohort: str | None,
    files: Sequence[Path],
    samples: Path | None,
    units: str | None,
    answers: Sequence[str],
    yes: bool,
) -> tuple[str, Reading]:
    """The key and result of reading the files. A refused reading leaves nothing in the workspace."""
    if malformed := [answer for answer in answers if "=" not in answer]:
        raise Refusal(f"Write --answer as QUESTION=ANSWER, not “{malformed[0]}”.")
    request = Read(
        cohort=cohort,
        expression=tuple(map(store.uploads.add_file, files)),
        samples=store.uploads.add_file(samples) if samples else None,
        answers=dict(answer.split("=", 1) for answer in answers) | ({"units": units} if units else {}),
    )
    is_new = store.jobs.find(store.key(request)) is None
    try:
        key = run(store, request)
        reading = store.jobs.result(key, Reading)
        if reading.receipt.open_questions and not yes:
            raise Refusal(_questions(reading.receipt))
    except Refusal:
        if is_new:
            store.delete_job(store.key(request))
        raise
    return key, reading


def _questions(receipt: Receipt) -> str:
    lines = []
    for question in receipt.open_questions:
        lines.append(question.text)
        for value, label in question.options.items():
            likeliest = " (likeliest)" if value == question.answer else ""
            lines.append(f"  --answer {shlex.quote(f'{question.id}={value}')}  {label}{likeliest}")
    return "\n".join([*lines, "Answer, or add --yes to take the likeliest."])


def receipt_lines(receipt: Receipt) -> list[str]:
    size = f"{counted(receipt.genes, 'gene')} × {counted(receipt.samples, 'sample')}"
    return [
        *(f"Read {file.name} ({file.format})." for file in receipt.files),
        f"{size}, as {receipt.units.label}.",
        f"Identifiers: {receipt.id_type}; {receipt.recognised_genes:,} have a known symbol.",
        *([f"Sample variables: {', '.join(receipt.variables)}."] if receipt.variables else []),
        *receipt.notes,
        *(
            f"{question.text} Assumed: {question.options[question.answer]}."
            for question in receipt.open_questions
        ),
    ]


def provenance(record: CohortRecord) -> dict[str, Any]:
    """What `summary.json` says of the cohort."""
    return {
        "cohort": record.name,
        "input_hash": record.expression_hash,
        "receipt": record.receipt.model_dump(mode="json"),
        "changes": [*record.lineage, *(edit.description for edit in record.edits)],
    }
