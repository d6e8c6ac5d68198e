"""The upload route. Dash's own upload component would hold five times the file in memory."""

from urllib.parse import unquote

from flask import Blueprint, Response, jsonify, request
from werkzeug.exceptions import RequestEntityTooLarge

from exprism.analysis.errors import Refusal
from exprism.analysis.workspace.uploads import LARGEST_UPLOAD, TOO_LARGE
from exprism.dashboard.server.access import current_store

routes = Blueprint("uploads", __name__)
_LONGEST_FILE_NAME = 255


@routes.put("/uploads")
def upload() -> tuple[Response, int]:
    request.max_content_length = LARGEST_UPLOAD
    # In a header, not the address: file names often name patients, and addresses get logged.
    name = unquote(request.headers.get("X-File-Name", ""))
    try:
        return jsonify(
            id=current_store().uploads.add(request.stream, name[-_LONGEST_FILE_NAME:] or "upload")
        ), 201
    except RequestEntityTooLarge:
        return jsonify(error=TOO_LARGE), 413
    except Refusal as refusal:
        return jsonify(error=str(refusal)), 400
    except OSError as error:
        return jsonify(error=f"The server could not store the file: {error.strerror}."), 507
