"""Accounts that the admin makes with `exprism user add`."""

import threading
import time
from collections import deque

from flask import Flask, request
from flask_login import login_user
from werkzeug.wrappers import Response

from exprism.analysis.errors import Refusal
from exprism.analysis.workspace.store import Workspace
from exprism.analysis.workspace.users.accounts import Account, folded
from exprism.dashboard.server.sign_in.way import SignIn, csrf_token, same

WINDOW_MINUTES = 15
MOST_FAILURES = {"pair": 5, "name": 30, "address": 100}
"""A guesser at one address cannot lock a user out, nor can a class behind one address lock itself out."""


class Throttled(Refusal):
    pass


class Passwords(SignIn):
    title = "passwords"
    open_routes = ("sign_in",)

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self._failures: deque[tuple[float, dict[str, int]]] = deque()
        self._lock = threading.Lock()

    def add_routes(self, server: Flask) -> None:
        server.add_url_rule("/sign-in", "sign_in", self._form, methods=["GET", "POST"])

    def change(self, owner: str, old: str, new: str) -> None:
        """This browser stays signed in, and no other."""
        self._verified(self.workspace.accounts.name_of(owner), old, "The current password is wrong.")
        login_user(self.user_of(self.workspace.accounts.set_password(owner, new)))

    def _form(self) -> Response:
        if request.method != "POST":
            return self.page(form=True)
        request.max_content_length = 2**14
        name = request.form.get("name", "")
        if not same(request.form.get("csrf", ""), csrf_token()):
            problem = "The form had expired, or this browser keeps no cookies for this address. Try again."
            return self.page(problem, 403, form=True, name=name)
        try:
            account = self._verified(
                name, request.form.get("password", ""), "The name or the password is wrong."
            )
        except Refusal as refusal:
            return self.page(
                str(refusal), 429 if isinstance(refusal, Throttled) else 401, form=True, name=name
            )
        user = self.user_of(account)
        return self.welcome(user) if user else self.page("This account is disabled.", 403, form=True)

    def _verified(self, name: str, password: str, otherwise: str) -> Account:
        """An attempt counts as failed until it succeeds, so that many at once gain nothing."""
        address = request.access_route[-1] if self.comes_from_proxy() else request.remote_addr
        marks = {"pair": hash((folded(name), address)), "name": hash(folded(name)), "address": hash(address)}
        with self._lock:
            while self._failures and self._failures[0][0] < time.monotonic() - 60 * WINDOW_MINUTES:
                self._failures.popleft()
            for kind, most in MOST_FAILURES.items():
                if sum(old[kind] == marks[kind] for _, old in self._failures) >= most:
                    raise Throttled(f"Too many failed attempts. Try again in {WINDOW_MINUTES} minutes.")
            self._failures.append((time.monotonic(), marks))
        if not (account := self.workspace.accounts.verify(name, password)):
            raise Refusal(otherwise)
        with self._lock:
            self._failures = deque(each for each in self._failures if each[1]["pair"] != marks["pair"])
        return account
