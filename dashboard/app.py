"""The app factory."""

import os
import re

from dash import Dash, dcc, html
from flask import Flask, has_request_context

from exprism.analysis.shipped import ROOT
from exprism.analysis.workspace.store import Workspace
from exprism.dashboard import shell
from exprism.dashboard.framework import actions, follower, sections
from exprism.dashboard.pages.registry import pages
from exprism.dashboard.server import access, downloads, exports, health, moved, uploads
from exprism.dashboard.server.sign_in import LaunchToken, SignIn, current_way

_GRID = re.compile(r'<script src="([^"]*/dash_ag_grid\.[^"]*)"></script>')
_GRID_FOR_LATER = r'<template id="grid-script" data-src="\1"></template>'
_STORES = ("action-request", "action-outcome", "follow-request", "follow-progress", "follow-end")


class _Dash(Dash):
    def interpolate_index(self, **parts: str) -> str:  # type: ignore[override]
        """With its user, and without the polyfill for old browsers, which slows what plots lean on."""
        parts["scripts"] = re.sub(r"<script [^>]*/polyfill@[^>]*></script>", "", parts["scripts"])
        # `assets/tables.js` fetches the grid, the largest script, when the first table is drawn.
        parts["scripts"] = _GRID.sub(_GRID_FOR_LATER, parts["scripts"])
        if has_request_context() and not isinstance(current_way(), LaunchToken):
            parts["metas"] += f'<meta name="exprism-user" content="{access.user_mark()}">'
        return super().interpolate_index(**parts)


def create_app(workspace: Workspace, way: SignIn) -> Dash:
    os.environ["DASH_DISABLE_VERSION_CHECK"] = "true"
    server = Flask(__name__, static_folder=None)
    access.guard(server, workspace, way)
    server.register_blueprint(moved.routes)
    server.register_blueprint(uploads.routes)
    server.register_blueprint(exports.routes)
    server.register_blueprint(downloads.routes)
    server.register_blueprint(health.routes(workspace))
    app = _Dash(
        __name__,
        server=server,  # type: ignore[arg-type]
        requests_pathname_prefix=workspace.config.prefix,
        routes_pathname_prefix="/",
        title="Exprism",
        update_title=None,
        assets_folder=str(ROOT / "assets"),
        assets_path_ignore=["vendor"],
        suppress_callback_exceptions=True,
        csrf_token_name=access.csrf_cookie_name(workspace),
        add_log_handler=False,
        enable_mcp=False,
        shared_storage=None,
    )
    app.index_string = app.index_string.replace("<html>", '<html lang="en">').replace(
        "{%favicon%}", '<link rel="icon" href="assets/logo.svg"><!-- {%favicon%} -->'
    )
    app.layout = html.Div([shell.layout(), *(dcc.Store(id=name) for name in _STORES)])
    pages()
    sections.register(app)
    actions.register(app)
    follower.register(app, workspace)
    access.add_security_headers(server, list(app.csp_hashes()))
    return app
