import re

from playwright.sync_api import expect
from pypdf import PdfReader

from exprism.analysis.workspace.store import Workspace


def test_a_cohorts_findings_are_validated_in_another(user, study, follow_up, add_cohort):
    store, (counts, samples) = Workspace(user.server.home).store(), study(110)
    samples = samples.assign(**follow_up(samples))
    parts = {"Discovered": slice(60), "<i>Later": slice(56, None)}
    records = [add_cohort(store, name, counts.iloc[:, own], samples.iloc[own]) for name, own in parts.items()]
    user.page.goto(f"{user.server.address}validate?cohort={records[0].id}")
    user.press("<i>Later")
    user.sees("Left out: 4 samples of patients who are also in Discovered")
    assert (
        "<i>Later: 1 of 1 preserved" in PdfReader(user.export("^Preservation", "PDF")).pages[0].extract_text()
    )
    user.press("Associations")
    expect(user.card("^All associations").get_by_role("row", name=re.compile("P1.*Holds"))).to_be_visible()
    user.press("Signature")
    user.page.get_by_label("Paste symbols or ids").fill("AK2, ANP32E, ASF1A")
    user.press("Test")
    user.sees("The signature holds in 50 new patients")
    user.page.go_back()
    user.sees("The discovery’s newest signature: AK2, ANP32E, ASF1A")
    for record in records:
        store.delete_cohort(record.id)
