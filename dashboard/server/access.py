"""Who may talk to the server. Every request is refused unless it passes here."""

import hashlib
import secrets
from datetime import timedelta
from urllib.parse import quote, urlencode

from flask import Flask, Response, g, redirect, request, session
from werkzeug.exceptions import SecurityError
from werkzeug.wrappers import Response as AnyResponse

from exprism.analysis.workspace.store import LOCAL_OWNER, Store, Workspace

LOOPBACK_HOSTS = ("127.0.0.1", "localhost", "[::1]")
_LARGEST_REQUEST = 64 * 2**20
_SIGN_IN = "To use Exprism, open the address that “exprism serve” printed, with its token."


class LaunchTokens:
    """Exchanged for a cookie. Other users of the machine can reach loopback too; these keep them out."""

    def __init__(self) -> None:
        self.printed = secrets.token_urlsafe(24)
        self.for_browser = secrets.token_urlsafe(24)
        """Others can read a browser's command line, so this one works once."""

    def redeem(self, token: str) -> bool:
        if _same(token, self.for_browser):
            self.for_browser = secrets.token_urlsafe(24)
            return True
        return _same(token, self.printed)


def current_store() -> Store:
    store: Store = g.store
    return store


def csrf_cookie_name(workspace: Workspace) -> str:
    return f"{_cookie_name(workspace)}_csrf"


def _cookie_name(workspace: Workspace) -> str:
    # Ports share cookies, so two workspaces on one machine need names of their own.
    return f"exprism_{hashlib.sha256(workspace.secret.encode()).hexdigest()[:8]}"


def _same(given: str, expected: str) -> bool:
    return secrets.compare_digest(given.encode(), expected.encode())


def guard(server: Flask, workspace: Workspace, tokens: LaunchTokens) -> None:
    server.config.update(
        SECRET_KEY=workspace.secret,
        TRUSTED_HOSTS=list(LOOPBACK_HOSTS),
        SESSION_COOKIE_NAME=_cookie_name(workspace),
        SESSION_COOKIE_SAMESITE="Lax",
        PERMANENT_SESSION_LIFETIME=timedelta(days=30),
        MAX_CONTENT_LENGTH=_LARGEST_REQUEST,
    )

    @server.before_request
    def admit() -> AnyResponse | None:
        if isinstance(request.routing_exception, SecurityError):
            raise request.routing_exception
        if request.method == "GET" and "token" in request.args:
            if tokens.redeem(request.args["token"]) and "owner" not in session:
                session.update(owner=LOCAL_OWNER, csrf=secrets.token_urlsafe(24))
                session.permanent = True
            rest = urlencode([pair for pair in request.args.items() if pair[0] != "token"])
            return redirect(f"./{quote(request.path.rpartition('/')[2])}?{rest}".rstrip("?"))
        if "owner" not in session:
            return Response(_SIGN_IN, 401, mimetype="text/plain")
        reads_only = request.method in ("GET", "HEAD")
        if not (reads_only or _same(request.headers.get("X-CSRFToken", ""), session["csrf"])):
            return Response("This request did not come from the dashboard.", 403, mimetype="text/plain")
        g.store = workspace.store(session["owner"])
        return None

    @server.after_request
    def hand_out_csrf_token(response: Response) -> Response:
        name = csrf_cookie_name(workspace)
        if "csrf" in session and request.cookies.get(name) != session["csrf"]:
            response.set_cookie(name, session["csrf"], samesite="Strict")
        return response


def add_security_headers(server: Flask, script_hashes: list[str]) -> None:
    policy = [
        "default-src 'self'",
        f"script-src 'self' {' '.join(script_hashes)}",
        "style-src 'self' 'unsafe-inline'",
        "img-src 'self' data: blob:",
        "font-src 'self' data:",
        "object-src 'none'",
        "base-uri 'none'",
        "form-action 'none'",
        "frame-ancestors 'none'",
    ]

    @server.after_request
    def secure(response: Response) -> Response:
        response.headers["Content-Security-Policy"] = "; ".join(policy)
        response.headers["X-Content-Type-Options"] = "nosniff"
        response.headers["Referrer-Policy"] = "no-referrer"
        response.headers["Cross-Origin-Resource-Policy"] = "same-origin"
        response.headers.setdefault("Cache-Control", "no-store")
        return response
