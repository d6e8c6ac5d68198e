"""Released addresses whose page has moved."""

from urllib.parse import urlencode

from flask import Blueprint, redirect, request
from werkzeug import Response

_MOVED = {("/ranking", "compare"): "differential"}
"""By path and tab."""
routes = Blueprint("moved", __name__)


@routes.before_app_request
def lead_on() -> Response | None:
    if not (page := _MOVED.get((request.path, request.args.get("tab", "")))):
        return None
    return redirect(
        f"{page}?{urlencode({name: value for name, value in request.args.items() if name != 'tab'})}"
    )
