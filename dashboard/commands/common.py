"""What the commands share: their options, finding a cohort, reading files, running jobs and output."""

import shlex
import sys
import tempfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, TypeVar

import click

from exprism.analysis.core import Units
from exprism.analysis.errors import Refusal
from exprism.analysis.genes.sets import COLLECTIONS
from exprism.analysis.method import Progress
from exprism.analysis.readers import Question, Reading, Receipt, sources
from exprism.analysis.util.os_errors import cause, writing
from exprism.analysis.util.output import Files, write_folder
from exprism.analysis.util.tsv import Table
from exprism.analysis.util.wording import counted, listed
from exprism.analysis.workspace import examples
from exprism.analysis.workspace.storage.cohorts import CohortRecord
from exprism.analysis.workspace.store import Store, Workspace
from exprism.analysis.workspace.tasks import AnyRequest, Read
from exprism.analysis.workspace.workers.worker import run_now

F = TypeVar("F", bound=Callable[..., Any])
FILE = click.Path(exists=True, dir_okay=False, path_type=Path)


def _writable(context: click.Context, option: click.Parameter, out: Path) -> Path:
    """Tried before the work, which can take an hour."""
    try:
        nearest = next(folder for folder in (out, *out.parents) if folder.exists())
        tempfile.TemporaryFile(dir=nearest).close()
    except OSError as error:
        raise Refusal(f"Cannot write to {out}: {cause(error)}.") from None
    return out


out_option = click.option(
    "--out",
    required=True,
    type=click.Path(file_okay=False, path_type=Path),
    callback=_writable,
    help="The folder to write to.",
)


def answer_options(command: F) -> F:
    yes = click.option("--yes", is_flag=True, help="Take the likeliest answer to each question.")
    answer = click.option(
        "--answer", "answers", multiple=True, metavar="QUESTION=ANSWER", help="Answer a question."
    )
    return answer(yes(command))


def file_options(command: F) -> F:
    """The arguments of `read_files`."""
    for option in (
        answer_options,
        click.option(
            "--units", type=click.Choice([unit.value for unit in Units]), help="What the values are."
        ),
        click.option(
            "--samples",
            type=FILE,
            multiple=True,
            help="A table with a row per sample or patient. May be repeated.",
        ),
        click.argument("files", nargs=-1, required=True, type=FILE),
    ):
        command = option(command)
    return command


def open_cohort(name: str) -> tuple[Store, CohortRecord]:
    store = Workspace().store()
    return store, examples.named(store, name, _terminal_progress())


def run(store: Store, request: AnyRequest) -> str:
    """Run a job, naming its steps on a terminal, and give its key."""
    return run_now(store, request, _terminal_progress())


def _terminal_progress() -> Progress:
    last = ""

    def progress(done: float, step: str) -> None:
        nonlocal last
        if step != last and sys.stderr.isatty():
            click.echo(f"{done:4.0%} {step}", err=True)
        last = step

    return progress


def named_collection(store: Store, sets: str) -> str:
    """The id of a shipped collection, or of a GMT file, which is added to the workspace."""
    if sets.lower() in COLLECTIONS:
        return sets.lower()
    if not Path(sets).is_file():
        raise Refusal(f"“{sets}” is neither a GMT file nor one of: {', '.join(COLLECTIONS)}.")
    return store.add_collection(store.uploads.add_file(Path(sets)))


def write_output(
    out: Path, tables: Mapping[str, Table], summary: Mapping[str, Any], files: Files | None = None
) -> None:
    """Write a command's folder, and print its summary's remarks and what was written."""
    context = click.get_current_context(silent=True)
    with writing(out):
        write_folder(out, tables, {"command": context and context.command.name, **summary}, files)
    for remark in dict.fromkeys(_remarks(summary)):
        click.echo(remark)
    names = [*(f"{stem}.tsv" for stem in tables), *(files or ()), "summary.json"]
    click.echo(f"Wrote {listed(names, 8)} to {out}.")


def _remarks(summary: Mapping[str, Any]) -> Iterator[str]:
    """Not those of the receipt, which were printed when the files were read."""
    for name, value in summary.items():
        if name in ("remarks", "notes"):
            yield from value
        elif name != "receipt" and isinstance(value, Mapping):
            yield from _remarks(value)


def read_files(
    store: Store,
    cohort: str | None,
    files: Sequence[Path],
    samples: Sequence[Path],
    units: str | None,
    answers: Sequence[str],
    yes: bool,
    reference: str | None = None,
) -> tuple[str, Reading]:
    """The key and result of reading the files. A refused reading leaves nothing in the workspace."""
    given = parsed_answers(answers) | ({"units": units} if units else {})
    expression, tables = (
        tuple(store.uploads.add_file(source.path, source.name) for source in sources(paths))
        for paths in (files, samples)
    )
    return run_reading(
        store,
        Read(
            cohort=cohort, expression=expression, samples=tables or None, answers=given, reference=reference
        ),
        yes,
    )


def run_reading(store: Store, request: Read, yes: bool) -> tuple[str, Reading]:
    is_new = store.jobs.find(store.key(request)) is None
    try:
        key = run(store, request)
        reading = store.jobs.result(key, Reading)
        check_answered(reading.receipt.open_questions, yes)
    except Refusal:
        if is_new:
            store.delete_job(store.key(request))
        raise
    return key, reading


def parsed_answers(answers: Sequence[str]) -> dict[str, str]:
    if malformed := [answer for answer in answers if "=" not in answer]:
        raise Refusal(f"Write --answer as QUESTION=ANSWER, not “{malformed[0]}”.")
    return dict(answer.split("=", 1) for answer in answers)


def check_answered(questions: Sequence[Question], yes: bool) -> None:
    lines = []
    for question in questions:
        lines.append(question.text)
        for value, label in question.options.items():
            likeliest = " (likeliest)" if value in question.chosen else ""
            lines.append(f"  --answer {shlex.quote(f'{question.id}={value}')}  {label}{likeliest}")
        lines += ["  Several values can be given, with commas between."] if question.several else []
    if lines and not yes:
        raise Refusal("\n".join([*lines, "Answer, or add --yes to take the likeliest."]))


def receipt_lines(receipt: Receipt) -> list[str]:
    size = f"{counted(receipt.genes, 'gene')} × {counted(receipt.samples, 'sample')}"
    return [
        *(f"Read {files}." for files in receipt.files_read),
        f"{size}, as {receipt.units.label}.",
        f"Species: {receipt.species.label}.",
        f"Identifiers: {receipt.id_type}; {receipt.recognised_genes:,} have a known symbol.",
        *([f"Sample variables: {listed(receipt.variables, 30)}."] if receipt.variables else []),
        *filter(None, [receipt.preprocessing]),
        *receipt.design,
        *(note for note in receipt.notes if note not in receipt.warnings),
        *warning_lines(receipt.warnings, receipt.questions),
        *(f"{question.text} Assumed: {question.answer_label}." for question in receipt.open_questions),
    ]


def warning_lines(warnings: Sequence[str], questions: Sequence[Question]) -> list[str]:
    offers = [
        f"{question.text} If it is {question.suggested}, add --answer "
        + shlex.quote(f"{question.id}={question.suggested}")
        for question in questions
        if question.offered
    ]
    return [*(f"Warning: {warning}" for warning in warnings), *offers]
