"""What a user is told of an error, from a page, an action or a route."""

from flask import Blueprint, Response, jsonify
from werkzeug.exceptions import HTTPException

from exprism.analysis.errors import Refusal
from exprism.analysis.util import faults
from exprism.analysis.workspace.storage.space import DISK_FULL, is_full_disk


def explained(error: Exception, doing: str) -> str:
    """A bug is logged under a code that the user is given."""
    if isinstance(error, Refusal):
        return str(error)
    if is_full_disk(error):
        return DISK_FULL
    return f"That did not work ({type(error).__name__}). {faults.note(doing, faults.where(error))}"


def answer_errors(routes: Blueprint) -> None:
    @routes.errorhandler(Exception)
    def failed(error: Exception) -> tuple[Response, int]:
        if isinstance(error, HTTPException):
            return jsonify(error=error.description), error.code or 500
        status = 400 if isinstance(error, Refusal) else 507 if is_full_disk(error) else 500
        return jsonify(error=explained(error, routes.name)), status
