"""From an empty folder to a lab behind nginx under a prefix, and on to a restored backup."""

import re
import shlex
import shutil
from pathlib import Path
from types import SimpleNamespace

import pandas as pd
import pytest
import requests
from click.testing import CliRunner
from playwright.sync_api import expect

from exprism.analysis.shipped import PRECOMPUTED
from exprism.analysis.workspace import references
from exprism.analysis.workspace.store import Workspace
from exprism.analysis.workspace.tasks import Read, Report
from exprism.dashboard.cli import main
from exprism.dashboard.framework.view import View
from exprism.dashboard.pages.addresses import address_of

EXAMPLE = Path(__file__).parents[2] / "docs" / "hosting" / "nginx.conf"
PASSWORD = "a long password"
ODD = "=1+<img src=x onerror=fail()>/../{{7*7}}"


def cell_lines(lines, prefix):
    """Some of the shipped GEUVADIS samples, renamed."""
    folder = PRECOMPUTED / "examples" / "geuvadis"
    counts = pd.read_csv(folder / "expression.tsv.gz", sep="\t", index_col=0).iloc[2000:4000, lines]
    samples = pd.read_csv(folder / "samples.tsv", sep="\t", index_col=0).loc[counts.columns]
    names = pd.Index([f"{prefix}{i + 1}" for i in range(len(samples))], name="sample")
    return counts.set_axis(names, axis=1), samples.set_axis(names)


def nginx(folder, port, upstream, example):
    temporary = " ".join(
        f"{kind}_temp_path {folder};" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    )
    location = example.replace("8050", str(upstream))
    (folder / "nginx.conf").write_text(
        f"daemon off; master_process off; pid {folder}/nginx.pid; events {{}}\n"
        f"http {{ access_log off; {temporary} server {{ listen 127.0.0.1:{port};\n{location} }} }}"
    )
    return ["nginx", "-e", folder / "nginx.log", "-c", folder / "nginx.conf"]


def status(address, **options):
    try:
        return requests.get(address, timeout=30, proxies={"http": ""}, **options).status_code
    except requests.ConnectionError:
        return None


def exprism(home, line, user=""):
    env = {"EXPRISM_HOME": str(home), "EXPRISM_USER": user}
    done = CliRunner().invoke(main, shlex.split(line), f"{PASSWORD}\n", env=env, catch_exceptions=False)
    assert done.exit_code == 0, done.output


@pytest.fixture(scope="module")
def prepared(tmp_path_factory, install_examples, finish):
    """Two accounts and a published reference, made by the admin's commands. Ada has a report on it."""
    folder = tmp_path_factory.mktemp("lab")
    home = folder / "home"
    for name in (ODD, "ben"):
        exprism(home, f"user add '{name}' --password-stdin")
    counts, samples = cell_lines(slice(40), "Reference")
    counts.to_csv(folder / "counts.csv")
    samples.to_csv(folder / "samples.csv")
    exprism(home, f"import '{ODD}' {folder}/counts.csv --samples {folder}/samples.csv")
    exprism(home, f"som '{ODD}' --grid 10 --out {folder}/map")
    exprism(home, f"outliers '{ODD}' --out {folder}/outliers")
    exprism(home, f"reference freeze '{ODD}'")
    exprism(home, f"reference publish '{ODD}'")

    counts, samples = cell_lines(slice(40, 52), ODD)
    counts.to_csv(table := folder / "=1+<img src=x onerror=fail()>.csv")
    samples.replace({"female": ODD}).rename(columns={"sex": ODD}).to_csv(folder / "own.csv")
    workspace = Workspace(home)
    ada = install_examples(workspace.store(workspace.accounts.named(ODD).id))
    key = references.named(ada, ODD, None).key
    reading = finish(ada, Read(reference=key, expression=[ada.uploads.add_file(table)]))
    report = ada.jobs.get(finish(ada, Report(reference=key, reading=reading)))
    return SimpleNamespace(folder=folder, table=table, report=address_of(View(ada, ""), report))


@pytest.fixture
def lab(prepared, tmp_path, start, free_port, until, browse):
    """A copy of it, behind nginx under a prefix."""
    port, upstream = free_port(), free_port()
    address, home = f"http://localhost:{port}/exprism/", tmp_path / "home"
    shutil.copytree(prepared.folder / "home", home)

    def serve(home, config, **env):
        command = "exprism", "serve", "--no-browser", "--port", upstream
        server = start(*command, EXPRISM_HOME=home, EXPRISM_URL=address, **env)
        return server, start(*nginx(tmp_path, port, upstream, config))

    def signed_in(name, page=""):
        user = browse(SimpleNamespace(address=address, first_address=address + page))
        user.sign_in(name, PASSWORD)
        users.append(user)
        return user

    users, processes = [], serve(home, EXAMPLE.read_text())
    until(lambda: status(f"{address}health") == 200)
    yield SimpleNamespace(
        address=address, home=home, upstream=upstream, processes=processes, serve=serve, signed_in=signed_in
    )
    for user in users:
        user.context.close()


def test_a_user_signs_in_and_gets_a_report_on_the_published_reference(lab, prepared):
    assert status(lab.address.rstrip("/")) == 401
    ben = lab.signed_in("ben")
    ben.sees("Main findings")
    ben.visit("References")
    ben.page.get_by_role("link", name=f"{ODD}, version 1").click()
    ben.drop("Drop expression files", prepared.table)
    expect(ben.page.frame_locator("iframe").get_by_role("heading", name=f"{ODD}1")).to_be_visible()


def test_an_oddly_named_cohort_is_shared_and_its_owners_report_is_not(lab, prepared):
    ada = lab.signed_in(ODD)
    assert prepared.table.name in ada.add_cohort(ODD, prepared.table, prepared.folder / "own.csv")
    ada.visit("QC and PCA")
    expect(ada.card("^Principal components").locator(".legend")).to_contain_text(ODD[:12])
    assert f"\n'{ODD}1\t" in ada.export("^Principal components", "Table").read_text()
    view = ada.page.url

    ben = lab.signed_in("ben", view.removeprefix(lab.address))
    ben.sees("There is no such cohort")
    ada.visit("Cohorts")
    ada.page.get_by_label("ben", exact=True).check()
    ada.press("Save")
    ada.sees("Shared with ben")
    ben.open(view)
    expect(ben.card("^Principal components")).to_be_visible()
    expect(ben.page.get_by_role("combobox", name="Cohort").locator(":checked")).to_have_text(
        f"{ODD} (from {ODD})"
    )
    ben.open(lab.address + prepared.report)
    ben.sees("There is no such job")
    ben.page.get_by_role("button", name="Sign out").click()
    expect(ben.page.get_by_label("Password", exact=True)).to_be_visible()


def test_a_backup_is_restored_behind_a_proxy_that_signs_users_in(lab, prepared, tmp_path, until, browse):
    exprism(lab.home, f"import Mine '{prepared.table}'", user=ODD)
    exprism(lab.home, "share Mine --with ben", user=ODD)
    exprism(lab.home, f"backup {tmp_path}/backup.zip")
    for process in lab.processes:
        process.terminate()
        assert process.wait(60) == 0
    exprism(restored := tmp_path / "restored", f"restore {tmp_path}/backup.zip")

    (tmp_path / "users").write_text(f"{ODD}:{{PLAIN}}{PASSWORD}\n")
    signing_in = re.sub(r"#(?=auth|proxy)", "", EXAMPLE.read_text())
    lab.serve(
        restored,
        signing_in.replace("/etc/nginx/exprism.htpasswd", f"{tmp_path}/users"),
        EXPRISM_USER_HEADER="X-Remote-User",
        EXPRISM_PROXY_SECRET="the value of EXPRISM_PROXY_SECRET",
    )
    until(lambda: status(f"{lab.address}signed-in", auth=(ODD, PASSWORD)) == 204)
    assert status(f"http://127.0.0.1:{lab.upstream}/exprism/signed-in", headers={"X-Remote-User": ODD}) == 401
    site = SimpleNamespace(address=lab.address, first_address=lab.address + prepared.report)
    ada = browse(site, http_credentials={"username": ODD, "password": PASSWORD})
    expect(ada.page.frame_locator("iframe").get_by_role("heading", name=f"{ODD}1")).to_be_visible()
    ada.visit("Cohorts")
    expect(ada.page.get_by_role("row", name="Shared with ben")).to_be_visible()
