"""Routes that give a whole file: a report, a reference, a cohort, a workbook or a list of genes."""

import shutil
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import IO, Literal, TypeAlias

import pandas as pd
from flask import Blueprint, Response, jsonify, request, send_file
from pydantic import BaseModel, ValidationError

from exprism.analysis.differential import DIFFERENTIAL
from exprism.analysis.errors import NotFound, Refusal
from exprism.analysis.reference import SampleReport
from exprism.analysis.summary.annotated import to_anndata
from exprism.analysis.util import files
from exprism.analysis.util.output import to_tsv
from exprism.analysis.util.spreadsheet import Sheet, write_workbook
from exprism.analysis.workspace import references, staleness, workbooks
from exprism.analysis.workspace.analysing import Analysis
from exprism.analysis.workspace.tasks import Report
from exprism.dashboard.components.drawing import drawing
from exprism.dashboard.components.runs import chosen_runs
from exprism.dashboard.exports.cohort_report import cohort_report
from exprism.dashboard.figures.boxes import BoxFigure
from exprism.dashboard.framework.view import Pending, View
from exprism.dashboard.pages.differential.choices import contrast_names, kept_contrasts
from exprism.dashboard.pages.programmes import choices
from exprism.dashboard.server.access import current_store
from exprism.dashboard.server.refusals import answer_errors

routes = Blueprint("downloads", __name__, url_prefix="/download")
answer_errors(routes)
_BYTES = "application/octet-stream"
_PATIENCE_SECONDS = 30
TableKind: TypeAlias = Literal["tsv", "xlsx"]


class _Order(BaseModel):
    cohort: str = ""
    key: str = ""
    position: int = 0
    clinical: bool = False
    name: str = ""
    kind: TableKind = "tsv"
    address: str = ""
    """Of the page, which names the runs that were chosen."""

    @property
    def chosen(self) -> tuple[str, ...]:
        return chosen_runs(View(current_store(), self.address))


def _order() -> _Order:
    return _Order.model_validate_json(request.get_data())


def _written(name: str, write: Callable[[Path], object]) -> Response:
    def copy(target: IO[bytes]) -> None:
        with files.scratch_folder(current_store().folder / "export") as folder:
            write(folder / name)
            with (folder / name).open("rb") as source:
                shutil.copyfileobj(source, target)

    return _sent(copy)


def _sent(write: Callable[[IO[bytes]], object]) -> Response:
    """From a file that goes when the response closes it, as not every disk lets it go sooner."""
    file = tempfile.TemporaryFile(dir=current_store().folder)  # noqa: SIM115
    write(file)
    file.seek(0)
    return send_file(file, _BYTES)


def table_file(title: str, table: pd.DataFrame, kind: TableKind) -> Response:
    if kind == "tsv":
        return Response(to_tsv(table), mimetype="text/tab-separated-values")
    return _written("table.xlsx", partial(write_workbook, sheets=[Sheet(title, table)]))


@routes.post("/tests")
def tests() -> Response:
    """The p-values of a box plot."""
    order = _order()
    figure = drawing(View(current_store(), order.address), order.name).figure
    if not isinstance(figure, BoxFigure) or figure.tests is None:
        raise NotFound("That figure has no tests.")
    return table_file("Tests", figure.tests, order.kind)


@routes.post("/gene-list")
def gene_list() -> Response:
    order = _order()
    saved = current_store().gene_lists.named(order.name)
    return table_file(saved.name, saved.table(), order.kind)


@routes.post("/workbook")
def workbook() -> Response:
    view = View(store := current_store(), _order().address)
    if not (fits := kept_contrasts(view)):
        raise Refusal("Test a contrast first, or run an outdated one again.")
    deadline = time.monotonic() + _PATIENCE_SECONDS
    for job in list(map(store.submit, workbooks.needed(store, view.record, DIFFERENTIAL, fits))):
        if store.jobs.wait(job.key, deadline - time.monotonic()).state.unfinished:
            raise Refusal(
                "Its pathways are still being tested. Ask again once Jobs shows that they are done."
            )
    write = workbooks.writer(store, view.record, DIFFERENTIAL, fits, contrast_names(view))
    return _written(workbooks.FILE_NAME, write)


@routes.post("/report")
def report() -> Response:
    store, order = current_store(), _order()
    (job := store.jobs.get(order.key)).request_as(Report)
    made = store.jobs.result(order.key, SampleReport)
    if not 0 <= order.position < len(made.samples):
        raise NotFound("That report has no such sample.")
    return Response(
        made.html(order.position, staleness.caution(staleness.causes(store.context, job))), mimetype=_BYTES
    )


@routes.post("/cohort-report")
def whole_cohort() -> Response:
    store, order = current_store(), _order()
    return Response(cohort_report(store, store.cohorts.record(order.cohort), order.chosen), mimetype=_BYTES)


@routes.post("/reference")
def reference() -> Response:
    store, order = current_store(), _order()
    return _sent(partial(references.export, store, order.key, keep_clinical=order.clinical))


@routes.post("/programmes")
def programmes() -> Response:
    try:
        return Response(choices.programmes(View(current_store(), _order().address)).gmt(), mimetype=_BYTES)
    except Pending:
        raise Refusal("The programmes are not ready yet.") from None


@routes.post("/h5ad")
def h5ad() -> Response:
    store, order = current_store(), _order()
    results = Analysis(store, store.cohorts.record(order.cohort), order.chosen).results()
    return _written("cohort.h5ad", to_anndata(results).write_h5ad)


@routes.errorhandler(ValidationError)
def malformed(_: ValidationError) -> tuple[Response, int]:
    return jsonify(error="That is not a download."), 400
