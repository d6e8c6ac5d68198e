"""Who may talk to the server. Every request is refused unless it passes here."""

import mimetypes
from datetime import timedelta

from flask import Flask, Response, g, redirect, request, session
from flask_login import LoginManager, current_user
from werkzeug.exceptions import SecurityError
from werkzeug.wrappers import Response as AnyResponse

from exprism.analysis.util.files import digest
from exprism.analysis.workspace.store import Store, Workspace
from exprism.dashboard.server.sign_in.way import SignIn, csrf_token, plain, same

LOOPBACK_HOSTS = ("127.0.0.1", "localhost", "[::1]")
LARGEST_REQUEST = 64 * 2**20
_ASSETS = "_dash_assets.static"
_MEDIA_TYPES = {".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}
_PAGE_USER, _NOW_SIGNED_IN = "X-Exprism-Page-User", "X-Exprism-Signed-In"


def current_store() -> Store:
    store: Store = g.store
    return store


def user_mark() -> str:
    """Who is signed in. A page sends back that of the user for whom it was drawn."""
    return digest(current_user.owner) if current_user.is_authenticated else ""


def csrf_cookie_name(workspace: Workspace) -> str:
    return f"exprism_{workspace.tag}_csrf"


def guard(server: Flask, workspace: Workspace, way: SignIn) -> None:
    url, csrf_cookie = workspace.config.url, csrf_cookie_name(workspace)
    secure = bool(url and url.scheme == "https")
    server.config.update(
        SECRET_KEY=workspace.secret,
        TRUSTED_HOSTS=[*LOOPBACK_HOSTS, *([url.host] if url else [])],
        # Ports share cookies, so two workspaces on one machine need names of their own.
        SESSION_COOKIE_NAME=f"exprism_{workspace.tag}",
        SESSION_COOKIE_SAMESITE="Lax",
        SESSION_COOKIE_PATH=way.prefix,
        SESSION_COOKIE_SECURE=secure,
        # A slow answer would otherwise bring back the cookie from before a sign-in or a new password.
        SESSION_REFRESH_EACH_REQUEST=False,
        PERMANENT_SESSION_LIFETIME=timedelta(days=30),
        MAX_CONTENT_LENGTH=LARGEST_REQUEST,
    )
    server.extensions["sign_in"] = way
    way.add_routes(server)
    logins = LoginManager(server)
    logins.session_protection = None
    logins.user_loader(way.user_of_cookie)
    logins.request_loader(lambda _: way.user_of_request())
    # The sign-in page needs the style sheet.
    open_routes = {"health.check", *way.open_routes, *([_ASSETS] if way.open_routes else [])}

    @server.before_request
    def admit() -> AnyResponse | None:
        if isinstance(request.routing_exception, SecurityError):
            raise request.routing_exception
        if request.script_root and not request.environ["PATH_INFO"]:
            # Without its last slash, the address lies outside the cookie's path.
            return redirect(f"{way.prefix}?{request.query_string.decode('latin-1')}".rstrip("?"), 308)
        if request.endpoint in open_routes:
            return None
        if answer := way.intercept():
            return answer
        reads_only = request.method in ("GET", "HEAD")
        if request.headers.get(_PAGE_USER) not in (None, user_mark()):
            # A browser's tabs share its cookie. An idle one only asks, which is no error.
            gone = {_NOW_SIGNED_IN: "another" if current_user.is_authenticated else "nobody"}
            return Response(status=204 if reads_only else 409, headers=gone)
        if not current_user.is_authenticated:
            return way.turn_away()
        if not (same(request.headers.get("X-CSRFToken", ""), csrf_token()) or reads_only):
            return plain("This request did not come from the dashboard.", 403)
        g.store = workspace.store(current_user.owner)
        return None

    @server.after_request
    def hand_out_csrf_token(response: Response) -> Response:
        if "store" in g and "csrf" in session and request.cookies.get(csrf_cookie) != session["csrf"]:
            response.set_cookie(
                csrf_cookie, session["csrf"], path=way.prefix, secure=secure, samesite="Strict"
            )
        return response


def add_security_headers(server: Flask, script_hashes: list[str]) -> None:
    # Windows takes these from its registry, where other programs change them. `nosniff` then blanks the page.
    for extension, media_type in _MEDIA_TYPES.items():
        mimetypes.add_type(media_type, extension)
    policy = [
        "default-src 'self'",
        f"script-src 'self' {' '.join(script_hashes)}",
        "style-src 'self' 'unsafe-inline'",
        "img-src 'self' data: blob:",
        "font-src 'self' data:",
        "object-src 'none'",
        "base-uri 'none'",
        "form-action 'self'",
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
