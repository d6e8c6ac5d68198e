"""Two users at one browser, an address without its slash, outdated results and moving a reference."""

from types import SimpleNamespace

import pytest
import requests
from playwright.sync_api import expect

from exprism.analysis.signature import SIGNATURE
from exprism.analysis.som import SOM
from exprism.analysis.workspace import references
from exprism.analysis.workspace.analysing import Analysis
from exprism.analysis.workspace.sample_tables import Editor
from exprism.analysis.workspace.tasks import Fit

PASSWORD = "a long password"


@pytest.fixture
def lab(store, start, free_port, until, browse, add_cohort, study, follow_up, install_examples):
    """Under a prefix, with Bob signed in on the Cohorts page."""
    workspace, address = store.workspace, f"http://localhost:{(port := free_port())}/exprism/"
    ada, bob = (workspace.store(workspace.accounts.add(name, PASSWORD).id) for name in ("ada", "bob"))
    install_examples(ada)
    start(
        "exprism", "serve", "--no-browser", "--port", port, EXPRISM_HOME=workspace.home, EXPRISM_URL=address
    )
    counts, samples = study(40)
    record = add_cohort(bob, "Bob’s patients", counts, samples.assign(**follow_up(samples)))

    def answers():
        try:
            return requests.get(f"{address}health", timeout=30, proxies={"http": ""}).ok
        except requests.ConnectionError:
            return False

    until(answers)
    user = browse(SimpleNamespace(address=address.rstrip("/"), first_address=f"{address}cohorts"))
    user.sign_in("bob", PASSWORD)
    yield SimpleNamespace(ada=ada, bob=bob, record=record, counts=counts, user=user, address=address)
    user.context.close()


def test_a_tab_stays_with_its_user(lab, tmp_path):
    user, first = lab.user, lab.user.page
    user.open(lab.address.rstrip("/"))
    expect(user.page.get_by_role("navigation").get_by_role("link", name="bob")).to_be_visible()
    expect(user.page.locator("[data-job]")).to_have_count(0)  # A tab that follows a job is not idle.
    user.visit("Cohorts")
    idle = user.page
    first.route("**/signed-in", lambda route: route.fulfill(status=204))  # So that its upload comes first.
    user.open(f"{lab.address}sign-in")
    user.sign_in("ada", PASSWORD)

    lab.counts.to_csv(table := tmp_path / "counts.csv")
    user.page = first
    user.drop("Expression table", table)
    for page in (first, idle):
        expect(page.get_by_text("Another user has signed in")).to_be_visible()
        assert "Bob’s patients" not in page.content()
    assert lab.ada.uploads.ids() == []
    assert ["409" in fault for fault in user.faults] == [True]
    user.faults.clear()


def test_an_outdated_result_is_run_again_and_the_chosen_map_is_frozen_and_imported(lab, finish, tmp_path):
    user, bob, record = lab.user, lab.bob, lab.record
    key = finish(bob, Fit.of(SIGNATURE, record, SIGNATURE.settings(genes=tuple(lab.counts.index[:3]))))
    for grid in (10, 12):
        finish(bob, Fit.of(SOM, record, SOM.settings(grid=grid)))
    Editor(bob.cohorts, record.id).set_cell("os_days", 0, "5")
    user.visit("Jobs")
    row = user.page.get_by_role("row").filter(has_text="Outdated")
    row.get_by_role("link").click()
    expect(user.page.locator("figure .tag", has_text="Outdated").first).to_be_visible()
    expect(user.page.locator("[data-outdated]:visible")).to_have_count(1)
    user.press("Run it again")
    expect(user.card("^The signature")).to_be_visible()
    expect(user.page.get_by_text("Outdated")).to_have_count(0)
    assert key not in user.page.url

    user.visit("References")
    user.choose(SOM.title, "Grid size 10")
    user.press("Freeze")
    user.sees("For another installation")
    (frozen,) = references.references(bob)
    assert bob.for_scoring(frozen.key)[1].gate.grid == 10 != Analysis(bob, record).results()["som"].grid

    references.export_file(bob, frozen.key, file := tmp_path / "moved.exprism", False)
    user.visit("References")
    user.drop("Drop a reference", file)
    user.sees("Import this one under another name")
    user.page.get_by_placeholder("As in the file").fill("Moved")
    user.page.keyboard.press("Enter")
    user.sees("Moved, version 1")
