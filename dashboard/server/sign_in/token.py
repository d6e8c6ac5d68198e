"""The laptop's way in: the token in the printed address is exchanged for a cookie."""

import secrets

from flask import redirect, request, session
from flask_login import current_user
from werkzeug.wrappers import Response

from exprism.analysis.workspace.store import Workspace
from exprism.analysis.workspace.users.accounts import LOCAL_OWNER
from exprism.dashboard.server.sign_in.way import SignIn, User, plain, same


class LaunchToken(SignIn):
    """Other users of the machine can reach loopback too. This keeps them out."""

    title = "the token in the printed address"

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self.printed = secrets.token_urlsafe(24)
        self.for_browser = secrets.token_urlsafe(24)
        """Others can read a browser's command line, so this one works once."""

    def intercept(self) -> Response | None:
        if request.method != "GET" or "token" not in request.args:
            return None
        if self._redeem(request.args["token"]) and not current_user.is_authenticated:
            if (address := self.asked_address()) != self.prefix:
                session["wanted"] = address
            return self.welcome(User(LOCAL_OWNER, self.workspace.local_owner))
        return redirect(self.asked_address())

    def user_of_cookie(self, text: str) -> User | None:
        return User(text, self.workspace.local_owner) if text == LOCAL_OWNER else None

    def turn_away(self) -> Response:
        self.remember_page()
        return plain("To use Exprism, open the address that “exprism serve” printed, with its token.", 401)

    def _redeem(self, token: str) -> bool:
        if same(token, self.for_browser):
            self.for_browser = secrets.token_urlsafe(24)
            return True
        return same(token, self.printed)
