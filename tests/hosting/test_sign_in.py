import pytest

from exprism.analysis.errors import Refusal
from exprism.analysis.workspace.housekeeping import remove_user
from exprism.analysis.workspace.store import Workspace
from exprism.dashboard.server import launch
from exprism.dashboard.server.sign_in import passwords

PAGE = {"Accept": "text/html"}
PROXY = {"EXPRISM_USER_HEADER": "X-Remote-User", "EXPRISM_PROXY_SECRET": "s" * 16}


@pytest.fixture
def workspace_with(tmp_path, monkeypatch):
    def make(**settings):
        for name, value in {"EXPRISM_HOME": str(tmp_path / "home"), **settings}.items():
            monkeypatch.setenv(name, value)
        return Workspace()

    return make


@pytest.fixture
def workspace(workspace_with):
    workspace = workspace_with()
    workspace.accounts.add("Ada", "a long password")
    return workspace


def inside(client, **options):
    return client.http.get("/signed-in", **options).status_code == 204


def test_a_password_leads_on_to_the_page_that_was_asked_for(workspace, visit, is_private):
    client = visit(workspace)
    assert (
        client.http.get("http://localhost//evil.example/portraits?tab=x", headers=PAGE).location == "/sign-in"
    )
    wrong, unknown = client.sign_in("ada", "another password"), client.sign_in('"><i>', "a long password")
    assert wrong.status_code == unknown.status_code == 401
    assert "The name or the password is wrong" in unknown.text and "<i>" not in unknown.text
    assert not inside(client)
    assert client.sign_in(" ADA ").location == "/portraits?tab=x"
    assert inside(client)
    stored = workspace.home / "accounts.json"
    assert "scrypt" in stored.read_text() and "long password" not in stored.read_text()
    assert is_private(stored)


def test_a_form_from_another_site_signs_nobody_in(workspace, visit):
    client = visit(workspace)
    assert (
        client.http.post("/sign-in", data={"name": "ada", "password": "a long password"}).status_code == 403
    )
    assert not inside(client)


def test_guesses_are_throttled_without_locking_the_user_out_elsewhere(workspace, visit, monkeypatch):
    def attempt(password, address, forwarded="10.0.0.9"):
        options = {"environ_base": {"REMOTE_ADDR": address}, "headers": {"X-Forwarded-For": forwarded}}
        return visit(workspace).sign_in("ada", password, **options).status_code

    assert [attempt("a guess", "10.0.0.1", f"10.1.0.{i}") for i in range(6)] == [401] * 5 + [429]
    assert attempt("a long password", "10.0.0.1") == 429
    assert attempt("a long password", "127.0.0.1", "10.0.0.2, 10.0.0.1") == 429
    assert attempt("a long password", "10.0.0.2") == 303
    monkeypatch.setattr(passwords, "WINDOW_MINUTES", 0)
    assert attempt("a long password", "10.0.0.1") == 303


def test_a_new_password_disabling_and_signing_out_end_the_other_sessions(workspace, visit):
    here, there = visit(workspace, "ada"), visit(workspace, "ada")
    change = {"new": "a newer password", "again": "a newer password"}
    assert "wrong" in here.act("account-change_password", old="a guess", **change)["error"]
    assert "error" not in here.act("account-change_password", old="a long password", **change)
    assert (inside(here), inside(there)) == (True, False)
    there.sign_in("ada", "a newer password")
    here.act("account-sign_out")
    assert (inside(here), inside(there)) == (False, False)
    here.sign_in("ada", "a newer password")
    workspace.accounts.change(workspace.accounts.named("ada").id, disabled=True)
    assert not inside(here)
    assert here.sign_in("ada", "a newer password").status_code == 403


def test_a_name_given_out_again_opens_nothing_of_the_old_users(workspace, visit):
    old, client = workspace.accounts.named("ada"), visit(workspace, "ada")
    remove_user(workspace, old.id)
    assert workspace.accounts.add("Ada", "a long password").id != old.id
    assert not inside(client)
    assert not (workspace.owners / old.id).exists()


def test_the_laptops_cookie_stops_working_once_there_are_accounts(workspace_with, visit):
    laptop = visit(workspace_with())
    laptop.http.get(f"/?token={laptop.app.server.extensions['sign_in'].printed}")
    assert inside(laptop)
    (workspace := workspace_with()).accounts.add("ada", "a long password", "local")
    hosted = visit(workspace)
    hosted.http.set_cookie(name := f"exprism_{workspace.tag}", laptop.http.get_cookie(name).value)
    assert not inside(hosted)


def test_a_user_header_counts_only_from_the_proxy_with_its_secret(workspace_with, visit):
    workspace = workspace_with(**PROXY)
    client, vouched = visit(workspace), {"X-Remote-User": "ada", "X-Exprism-Proxy-Secret": "s" * 16}
    assert not inside(client, headers={"X-Remote-User": "ada"})
    assert not inside(client, headers=vouched | {"X-Exprism-Proxy-Secret": "t" * 16})
    assert not inside(client, headers=vouched | {"X-Remote-User": ""})
    assert not inside(
        client, headers=vouched | {"X-Forwarded-For": "127.0.0.1"}, environ_base={"REMOTE_ADDR": "10.0.0.1"}
    )
    assert workspace.accounts.all() == []
    assert inside(client, headers=vouched) and inside(client, headers=vouched | {"X-Remote-User": "../Ada"})
    assert [account.name for account in workspace.accounts.all()] == ["../Ada", "ada"]
    assert not inside(client)


def test_an_https_address_makes_the_cookies_secure_and_names_the_only_other_host(
    workspace, workspace_with, visit
):
    client = visit(workspace_with(EXPRISM_URL="https://lab.example.org/exprism"))
    cookie = client.http.get("/sign-in", base_url="https://lab.example.org").headers["Set-Cookie"]
    assert {"Secure", "HttpOnly", "Path=/exprism/"} <= set(cookie.split("; "))
    assert client.http.get("/sign-in", base_url="https://other.example.org").status_code == 400


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({}, "Without a sign-in"),
        ({"EXPRISM_URL": "https://lab.example.org"}, "Without a sign-in"),
        (PROXY, "set EXPRISM_URL"),
        ({"EXPRISM_USER_HEADER": "X-Remote-User"}, "needs EXPRISM_PROXY_SECRET"),
        ({"EXPRISM_OIDC_ISSUER": "https://id.example.org"}, "needs EXPRISM_OIDC_CLIENT_ID"),
        ({"EXPRISM_JOBS": "many"}, "EXPRISM_JOBS: .* integer"),
        ({"EXPRISM_DOWNLOADS": "never"}, "EXPRISM_DOWNLOADS"),
    ],
)
def test_the_server_does_not_start_beyond_loopback_with(workspace_with, monkeypatch, settings, cause):
    monkeypatch.setattr("waitress.create_server", pytest.fail)
    with pytest.raises(Refusal, match=cause):
        workspace_with(**settings)
        launch.serve("0.0.0.0", 0, open_browser=False)
