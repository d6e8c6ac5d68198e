"""A figure for a paper: with its table, its methods, where its data came from, and how to make it again."""

import hashlib
import io
import json
import shlex
import zipfile
from collections.abc import Mapping
from typing import TypeAlias, get_args

from exprism.analysis.method import Result
from exprism.analysis.preprocess.describing import described
from exprism.analysis.preprocess.expression import log_label
from exprism.analysis.summary.methods_text import citations
from exprism.analysis.util.output import to_tsv, versions
from exprism.analysis.util.wording import counted
from exprism.analysis.workspace import recipes
from exprism.analysis.workspace.examples import NAME_PREFIX
from exprism.analysis.workspace.storage.cohorts import CohortRecord, provenance
from exprism.analysis.workspace.store import Store
from exprism.analysis.workspace.tasks import Fit, Job
from exprism.dashboard.components.gene_lists import lists_read
from exprism.dashboard.components.panels import Arranged
from exprism.dashboard.figures.figure import Figure
from exprism.dashboard.figures.printing import Picture, convert
from exprism.dashboard.framework.view import View

Members: TypeAlias = dict[str, str | bytes]
_SCRIPT = ("#!/bin/sh", "set -e", 'cd "$(dirname "$0")"')


def table_digest(figure: Figure) -> str:
    return hashlib.sha256(to_tsv(figure.table).encode()).hexdigest()


def bundle(view: View, name: str, figure: Figure, drawn: bytes) -> bytes:
    """A zip. `view` is the one that made the figure, and `drawn` the browser's SVG of its plot."""
    legend = f"{figure.title} ({figure.n}). {figure.legend}"
    members = _sources(view, name, figure) | (_pictures(drawn, figure.width_mm) if figure.plot else {})
    return _zipped(members | {"methods.txt": _methods(view.caution(), legend, _paragraphs(view, figure))})


def panels_bundle(whole: Arranged, drawn: bytes) -> bytes:
    """One picture, legend and methods, and a folder with each panel's table and recipe."""
    members, paragraphs, cautions = _pictures(drawn, whole.figure.width_mm), list[str](), []
    for each in whole.panels:
        figure = each.required_figure()
        sources = _sources(each.view, each.panel.card, figure)
        members |= {f"{each.letter}/{name}": content for name, content in sources.items()}
        paragraphs += _paragraphs(each.view, figure)
        cautions += [f"Panel {each.letter}: {caution}"] if (caution := each.view.caution()) else []
    steps = [f"sh {each.letter}/reproduce.sh" for each in whole.panels]
    return _zipped(
        members
        | {
            "legend.txt": (legend := " ".join(whole.legend)) + "\n",
            "methods.txt": _methods("\n".join(cautions), legend, list(dict.fromkeys(paragraphs))),
            "reproduce.sh": "\n".join([*_SCRIPT, *steps, ""]),
        }
    )


def _jobs(view: View) -> list[Job]:
    return recipes.with_needs(view.store, map(view.store.jobs.get, view.used))


def _sources(view: View, name: str, figure: Figure) -> Members:
    record = view.record
    recipe = recipes.recipe(view.store, record, name, view.address, _jobs(view), table_digest(figure))
    recipe.gene_lists = lists_read(view)
    used = recipe.tables[record.id][0][1].samples(view.cohort.samples.index)
    return {
        "table.tsv": to_tsv(figure.table),
        "samples.tsv": to_tsv(used.rename_axis("sample").reset_index(allow_duplicates=True)),
        "receipt.json": json.dumps(provenance(record), indent=2),
        "versions.json": json.dumps(versions(), indent=2),
        "recipe.json": recipe.model_dump_json(indent=2),
        "reproduce.sh": _commands(view.store, record, recipe),
    }


def _pictures(drawn: bytes, width_mm: float) -> Members:
    return {f"figure.{kind}": convert(drawn, kind, width_mm) for kind in get_args(Picture)}


def _zipped(members: Members) -> bytes:
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        for member, content in members.items():
            archive.writestr(member, content)
    return file.getvalue()


def _result(view: View, job: Job) -> Result | None:
    """Of a job that the figure read, or of the fit behind one."""
    kind = job.request.work.result if isinstance(job.request, Fit) else view.used.get(job.key)
    return view.store.jobs.result(job.key, kind) if kind else None


def _paragraphs(view: View, figure: Figure) -> list[str]:
    record, results = view.record, [result for job in _jobs(view) if (result := _result(view, job))]
    data = (
        f"Expression of {counted(record.genes, 'gene')} in {counted(record.samples, 'sample')}, as "
        f"{record.units.label}, was analysed with Exprism {versions()['exprism']}. Unless stated, values "
        f"were taken as {log_label(record.units)}."
    )
    about = "" if results else described(view.cohort)
    return [data, about, *(result.methods_paragraph() for result in results), figure.methods]


def _methods(caution: str, legend: str, paragraphs: list[str]) -> str:
    parts = [
        caution,
        "LEGEND",
        legend,
        "METHODS",
        *paragraphs,
        "REFERENCES",
        *citations([*paragraphs, legend]),
    ]
    return "\n\n".join(filter(None, parts)) + "\n"


def _commands(store: Store, record: CohortRecord, recipe: recipes.Recipe) -> str:
    """No user's text is put in a comment, where a line break would end it."""
    lines, name = list(_SCRIPT), '"$name"'
    if record.example:
        name = NAME_PREFIX + record.example
    elif record.correction:
        lines.append(
            "# An export lacks a corrected cohort's original values. Run this where the cohort lies."
        )
        name = shlex.quote(record.name)
    else:
        advice, words = _importing(store, record)
        lines += [
            *advice,
            'name="reproduced $(date +%s) $$"',
            f"exprism import {name} {shlex.join(words)}",
            f"trap 'exprism delete {name} --yes' EXIT",
        ]
    more = shlex.join(f"./{file}" for file in recipe.files.values())
    return "\n".join([*lines, f"exprism figure {name} recipe.json {more}".rstrip() + " --out reproduced", ""])


def _importing(store: Store, record: CohortRecord) -> tuple[list[str], list[str]]:
    """What the user must do first, and the arguments of `import`. The recipe has the sample table."""
    tables = record.sample_tables or ()
    as_it_is = {"species": record.receipt.species, "controls": "keep", "lanes": "keep"}
    as_it_is |= {"normalise": store.cohorts.load(record.id).normalisation}
    as_it_is |= {"log_base": "2"} if record.units.logged else {}
    if record.sample_tables is None or not set(record.uploads) > set(tables):
        advice = [
            "# This cohort was derived, downloaded or shared. First write it out where it lies, with",
            "# `exprism export NAME --out cohort`, and put that folder here.",
        ]
        return advice, ["cohort/expression.tsv", f"--units={record.units}", *_answers(as_it_is), "--yes"]
    paths = {upload: f"./{store.uploads.source(upload).name}" for upload in record.uploads}
    given = {question.id: question.answer for question in store.cohorts.first_receipt(record.id).questions}
    words = [f"--samples={path}" if upload in tables else path for upload, path in paths.items()]
    return ["# Put the files that the import below names in this folder."], words + _answers(as_it_is | given)


def _answers(answers: Mapping[str, str]) -> list[str]:
    return [f"--answer={question}={answer}" for question, answer in answers.items()]
