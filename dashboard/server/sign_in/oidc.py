"""Signing in at the institute's OpenID Connect provider."""

from typing import Any

from flask import Flask
from werkzeug.wrappers import Response

from exprism.analysis.errors import NotFound, Refusal
from exprism.analysis.util import faults
from exprism.analysis.workspace.users.accounts import Account
from exprism.dashboard.server.sign_in.way import SignIn


class OpenId(SignIn):
    title = "OpenID Connect"
    open_routes = ("sign_in", "to_provider", "from_provider")

    def add_routes(self, server: Flask) -> None:
        try:
            from authlib.integrations.flask_client import OAuth
        except ImportError:
            raise Refusal(
                "EXPRISM_OIDC_ISSUER needs Authlib. Install Exprism with its “lab” extra."
            ) from None
        config = self.workspace.config
        assert config.oidc_client_secret
        self._provider = OAuth(server).register(
            "provider",
            client_id=config.oidc_client_id,
            client_secret=config.oidc_client_secret.get_secret_value(),
            server_metadata_url=f"{str(config.oidc_issuer).rstrip('/')}/.well-known/openid-configuration",
            client_kwargs={"scope": "openid email", "code_challenge_method": "S256", "default_timeout": 10},
        )
        server.add_url_rule("/sign-in", "sign_in", lambda: self.page(provider=True))
        server.add_url_rule("/sign-in/start", "to_provider", self._leave)
        server.add_url_rule("/sign-in/done", "from_provider", self._return)

    def _leave(self) -> Response:
        try:
            back = f"{str(self.workspace.config.url).rstrip('/')}/sign-in/done"
            return self._provider.authorize_redirect(back)
        except Exception as error:
            return self._failed("The sign-in provider could not be reached.", 502, error)

    def _return(self) -> Response:
        try:
            token = self._provider.authorize_access_token()
            claims = dict(token["userinfo"])
            if (
                not ("email" in claims or _is_entra(claims))
                and (more := self._provider.userinfo(token=token))["sub"] == claims["sub"]
            ):
                claims = {**more, **claims}
            user = self.user_of(self._account(claims))
        except Refusal as refusal:
            return self.page(str(refusal), 403, provider=True)
        except Exception as error:
            return self._failed("The provider did not sign you in.", 401, error)
        return self.welcome(user) if user else self.page("This account is disabled.", 403, provider=True)

    def _account(self, claims: dict[str, Any]) -> Account:
        """An address only makes the first link. Then the subject counts, as addresses get reused."""
        accounts, subject = self.workspace.accounts, f"{claims['iss']} {claims['sub']}"
        if account := accounts.find(subject=subject):
            return account
        email = _verified_address(claims)
        domains = self.workspace.config.oidc_domains.lower().replace(",", " ").split()
        try:
            account = accounts.named(email)
        except NotFound:
            if email.rpartition("@")[2].lower() not in domains:
                raise Refusal(f"{email} has no account here. Ask the admin to add it.") from None
            account = accounts.add(email, None)
        if account.subject:
            raise Refusal(f"The account {email} belongs to another identity. Ask the admin.")
        return accounts.change(account.id, subject=subject)

    def _failed(self, problem: str, status: int, error: Exception) -> Response:
        return self.page(f"{problem} {faults.note('signing in', faults.where(error))}", status, provider=True)


def _is_entra(claims: dict[str, Any]) -> bool:
    """Microsoft Entra's issuer ends in the id of its tenant."""
    return "tid" in claims and claims["iss"].endswith(f"/{claims['tid']}/v2.0")


def _verified_address(claims: dict[str, Any]) -> str:
    """Entra's `email` can be anything, unless `xms_edov` says that the owner of its domain is verified."""
    if _is_entra(claims):
        verified = str(claims.get("xms_edov")).lower() in ("true", "1")
        remedy = " Ask the admin to add the optional claims email and xms_edov to the ID token in Entra."
    else:
        verified, remedy = claims.get("email_verified") is True, ""
    if not (verified and "@" in claims.get("email", "")):
        raise Refusal(f"The provider gave no verified e-mail address for you.{remedy}")
    return str(claims["email"])
