import re

from playwright.sync_api import expect
from pypdf import PdfReader


def test_from_the_summary_to_a_programme_renamed_and_exported(user):
    user.choose("Cohort", "example-colon")
    user.visit("Summary")
    assert "Goblet cells" in PdfReader(user.export("^SOM overview", "PDF")).pages[0].extract_text()
    user.card("Main programmes").get_by_role("link", name="All programmes").click()
    user.card("^Programmes$").get_by_role("link", name="Proliferation", exact=True).click()
    user.sees("of its top")
    assert "FOXM1" in set(user.table("Proliferation: genes")["symbol"])
    user.page.get_by_text("Rename this programme").click()
    user.page.get_by_label("Name", exact=True).fill("<i>Cycling")
    user.press("Rename")
    expect(user.card("^<i>Cycling by group")).to_be_visible()
    user.page.go_back()
    expect(user.card("^Programmes$").get_by_role("row", name=re.compile("<i>Cycling.*MSI"))).to_be_visible()
    with user.page.expect_download() as download:
        user.press("Genes (GMT)")
    assert "\n<i>Cycling\t" in "\n" + download.value.path().read_text()
    user.press("Survival")
    assert "<i>Cycling" in PdfReader(user.export("overall survival", "PDF")).pages[0].extract_text()
