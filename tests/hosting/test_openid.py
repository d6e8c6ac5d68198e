"""OpenID Connect against a provider on loopback, which can also be made to lie."""

import threading
import time
from base64 import urlsafe_b64encode
from hashlib import sha256
from urllib.parse import parse_qsl, urlencode, urlsplit

import pytest
from flask import Flask, abort, request
from joserfc import jwt
from joserfc.jwk import RSAKey
from werkzeug.serving import make_server

from exprism.analysis.config import Config
from exprism.analysis.errors import Refusal
from exprism.analysis.workspace.store import Workspace

KEY, OTHER_KEY = (RSAKey.generate_key(2048, {"kid": "key"}) for _ in range(2))
ADA = {"sub": "1", "email": "Ada@lab.org", "email_verified": True}
TENANT = "0f0e0d0c-0000-4000-8000-000000000001"
ADA_AT_ENTRA = {"sub": "1", "tid": TENANT, "email": "Ada@lab.org", "xms_edov": True}


@pytest.fixture(scope="module")
def provider():
    """Its issuer has the shape of Microsoft Entra's, which it plays when the claims hold that `tid`."""
    app = Flask("provider")
    server = make_server("127.0.0.1", 0, app)
    root = f"http://127.0.0.1:{server.server_port}"
    app.issuer = f"{root}/{TENANT}/v2.0"

    @app.get(f"/{TENANT}/v2.0/.well-known/openid-configuration")
    def configuration():
        routes = {"authorization_endpoint": "authorize", "token_endpoint": "token", "jwks_uri": "keys"}
        return {"issuer": app.issuer} | {name: f"{root}/{path}" for name, path in routes.items()}

    @app.get("/keys")
    def keys():
        return {"keys": [KEY.as_dict(private=False)]}

    @app.post("/token")
    def token():
        proof = (
            urlsafe_b64encode(sha256(request.form["code_verifier"].encode()).digest()).decode().rstrip("=")
        )
        if request.authorization.password != "secret" or proof != app.asked["code_challenge"]:
            abort(400)
        now = int(time.time())
        claims = {
            "iss": app.issuer,
            "aud": "exprism",
            "iat": now,
            "exp": now + 60,
            "nonce": app.asked["nonce"],
        }
        signed = jwt.encode({"alg": "RS256", "kid": "key"}, claims | app.claims, app.key)
        return {"access_token": "token", "token_type": "Bearer", "id_token": signed}

    threading.Thread(target=server.serve_forever).start()
    yield app
    server.shutdown()


@pytest.fixture
def admitted(provider, tmp_path, monkeypatch, visit):
    settings = {
        "URL": "http://localhost/",
        "OIDC_ISSUER": provider.issuer,
        "OIDC_DOMAINS": "clinic.org, lab.org",
    }
    for name, value in (settings | {"OIDC_CLIENT_ID": "exprism", "OIDC_CLIENT_SECRET": "secret"}).items():
        monkeypatch.setenv(f"EXPRISM_{name}", value)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    workspace = Workspace(tmp_path / "home")

    def sign_in(claims, key=KEY, in_another_browser=False):
        client = visit(workspace)
        assert "sign-in/start" in client.http.get("/sign-in").text
        asked = dict(parse_qsl(urlsplit(client.http.get("/sign-in/start").location).query))
        provider.asked, provider.claims, provider.key = asked, claims, key
        client = visit(workspace) if in_another_browser else client
        query = urlencode({"code": "code", "state": asked["state"]})
        sign_in.page = client.http.get(f"{asked['redirect_uri']}?{query}").text
        return client.http.get("/signed-in").status_code == 204

    sign_in.accounts = workspace.accounts
    return sign_in


def test_those_of_the_domain_and_the_listed_get_in(admitted):
    guest = {"sub": "2", "email": "guest@else.org", "email_verified": True}
    assert admitted(ADA) and not admitted(guest)
    admitted.accounts.add("guest@else.org", None)
    assert admitted(guest)
    assert admitted(ADA | {"email": "renamed@else.org"})
    assert not admitted(ADA | {"sub": "her successor"})
    assert [account.name for account in admitted.accounts.all()] == ["Ada@lab.org", "guest@else.org"]


@pytest.mark.parametrize(
    "lie",
    [
        {"email_verified": False},
        {"email": "ada@notlab.org"},
        {"aud": "another"},
        {"iss": "http://another"},
        {"nonce": "another"},
        {"exp": 1},
    ],
)
def test_a_token_that_is_wrong_in_one_claim_admits_nobody(admitted, lie):
    assert not admitted(ADA | lie)
    assert admitted.accounts.all() == []


def test_a_forged_token_or_anothers_return_address_admits_nobody(admitted):
    assert not admitted(ADA, key=OTHER_KEY)
    assert not admitted(ADA, in_another_browser=True)


def test_entra_admits_an_address_whose_domain_it_has_verified(admitted):
    assert admitted(ADA_AT_ENTRA)
    assert admitted({"sub": "1", "tid": TENANT})
    assert admitted(ADA_AT_ENTRA | {"sub": "2", "email": "ben@lab.org", "xms_edov": "1"})
    assert not admitted(ADA_AT_ENTRA | {"sub": "3"})
    assert not admitted(ADA_AT_ENTRA | {"sub": "4", "email": "guest@else.org"})
    assert [account.name for account in admitted.accounts.all()] == ["Ada@lab.org", "ben@lab.org"]


@pytest.mark.parametrize(
    "claims",
    [
        {"email": "ada@lab.org"},
        {"email": "ada@lab.org", "xms_edov": False},
        {"email": "ada@lab.org", "xms_edov": "false"},
        {"preferred_username": "ada@lab.org", "xms_edov": True},
    ],
)
def test_an_address_that_entra_has_not_verified_opens_no_account(admitted, claims):
    admitted.accounts.add("ada@lab.org", None)
    assert not admitted({"sub": "1", "tid": TENANT} | claims)
    assert "xms_edov" in admitted.page
    assert admitted.accounts.named("ada@lab.org").subject == ""


def test_entras_claim_counts_only_from_the_tenant_that_is_set(admitted, monkeypatch):
    assert not admitted(ADA_AT_ENTRA | {"tid": "another"})
    assert not admitted(ADA_AT_ENTRA | {"tid": "another", "iss": "http://127.0.0.1/another/v2.0"})
    monkeypatch.setenv("EXPRISM_OIDC_ISSUER", "http://127.0.0.1/common/v2.0")
    with pytest.raises(Refusal, match="your own tenant"):
        Config.read()
