"""What every way to sign in has in common."""

import secrets
from dataclasses import dataclass
from ipaddress import ip_address
from pathlib import Path
from typing import Any, ClassVar
from urllib.parse import quote, urlencode

from flask import Flask, current_app, redirect, render_template_string, request, session
from flask_login import UserMixin, login_user, logout_user
from werkzeug.wrappers import Response

from exprism.analysis.workspace.store import Workspace
from exprism.analysis.workspace.users.accounts import Account


@dataclass(eq=False)
class User(UserMixin):
    id: str
    """What its cookie says."""
    owner: str


class SignIn:
    title: ClassVar[str]
    open_routes: ClassVar[tuple[str, ...]] = ()
    """The endpoints that answer those who are not signed in."""

    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace
        self.prefix = workspace.config.prefix

    def add_routes(self, server: Flask) -> None:
        """Those of `open_routes`."""

    def intercept(self) -> Response | None:
        """An answer to any request, before its user is known."""
        return None

    def user_of_cookie(self, text: str) -> User | None:
        account = self.workspace.accounts.find(stamp=text.rpartition(":")[2])
        return user if (user := self.user_of(account)) and user.id == text else None

    def user_of_request(self) -> User | None:
        return None

    def user_of(self, account: Account | None) -> User | None:
        if account and not account.disabled:
            return User(f"{self.title}:{account.stamp}", account.id)
        return None

    def turn_away(self) -> Response:
        """A browser that asks for a page is sent to sign in, and then on to that page."""
        return redirect(f"{self.prefix}sign-in") if self.remember_page() else plain("Sign in first.", 401)

    def remember_page(self) -> bool:
        """Whether a browser asked for a page. Signing in then leads to it."""
        if is_page := request.method == "GET" and "text/html" in request.headers.get("Accept", ""):
            session["wanted"] = self.asked_address()[:3000]
        return is_page

    def asked_address(self) -> str:
        """Built again from its parts, so that it cannot lead to another site."""
        query = urlencode([pair for pair in request.args.items() if pair[0] != "token"])
        return f"{self.prefix}{quote(request.path.rpartition('/')[2])}?{query}".rstrip("?")

    def welcome(self, user: User) -> Response:
        wanted = session.get("wanted", self.prefix)
        session.clear()
        session.permanent = True
        login_user(user)
        return redirect(wanted, 303)

    def sign_out(self, owner: str) -> None:
        """Everywhere, since a cookie that was only forgotten would still work."""
        self.workspace.accounts.change(owner)
        logout_user()
        session.clear()

    def page(self, problem: str = "", status: int = 200, **parts: Any) -> Response:
        template = Path(__file__).with_name("page.html").read_text(encoding="utf-8")
        text = render_template_string(
            template,
            prefix=self.prefix,
            problem=problem,
            ended="_user_id" in session and "wanted" in session,
            csrf=csrf_token(),
            **parts,
        )
        return Response(text, status, mimetype="text/html")

    def comes_from_proxy(self) -> bool:
        return ip_address(request.remote_addr or "0.0.0.0") in self.workspace.config.proxy


def current_way() -> SignIn:
    way: SignIn = current_app.extensions["sign_in"]
    return way


def csrf_token() -> str:
    return str(session.setdefault("csrf", secrets.token_urlsafe(24)))


def same(given: str, expected: str) -> bool:
    return secrets.compare_digest(given.encode(), expected.encode())


def plain(text: str, status: int) -> Response:
    return Response(text, status, mimetype="text/plain")
