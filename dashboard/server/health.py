"""For a monitor, and for a page that wonders whether the server is there and still knows it."""

from flask import Blueprint, Response, jsonify

from exprism.analysis.workspace.admin import health
from exprism.analysis.workspace.store import Workspace
from exprism.analysis.workspace.workers.broker import Broker


def routes(workspace: Workspace) -> Blueprint:
    blueprint, broker = Blueprint("health", __name__), Broker(workspace) if workspace.config.broker else None

    @blueprint.get("/health")
    def check() -> tuple[Response, int]:
        """Anyone may ask, so it gives no detail."""
        checks = [*health.vital_signs(workspace, broker), health.workers(workspace)]
        return jsonify({each.name: each.ok for each in checks}), 200 if all(
            each.ok for each in checks
        ) else 503

    @blueprint.get("/signed-in")
    def signed_in() -> tuple[str, int]:
        return "", 204

    return blueprint
