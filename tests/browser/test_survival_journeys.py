import re

from playwright.sync_api import expect
from pypdf import PdfReader


def test_curves_for_a_variable_a_spot_and_a_gene_list(user):
    user.choose("Cohort", "example-colon")
    user.visit("Survival")
    user.choose("Variable", "stage")
    numbers = user.table("The numbers")
    assert numbers["group"].tolist() == ["I", "II", "III", "IV"]
    assert numbers["p_value"][0] < 1e-10
    assert "Number at risk" in PdfReader(user.export("survival by stage$", "PDF")).pages[0].extract_text()
    user.press("age")
    expect(user.card("Adjusted").get_by_role("row", name=re.compile("^age"))).to_be_visible()

    user.visit("Summary")
    spot = re.search(r"Spot \w+", user.page.get_by_role("row", name="SOM portraits").inner_text())[0]
    user.page.locator(".findings").get_by_role("link", name="SOM portraits").click()
    expect(user.card(f"^{spot}, .*: expression")).to_be_visible()
    shown = user.table("^Spots:")["spot"].nunique()
    user.page.get_by_role("link", name="Survival by this spot").click()
    user.sees(f"The p is corrected for the {shown} scores")
    expect(user.page.get_by_role("combobox", name="Score").locator("option:enabled")).to_have_count(shown)
    numbers = user.table("The numbers")
    assert numbers["uncorrected_p"][0] < numbers["p_value"][0]

    user.press("Gene list")
    user.page.get_by_label("Paste symbols").fill("CDKN2A\nTIMP1\nNAT1\nnot-a-gene")
    user.press("Fit")
    expect(user.card("Among random signatures")).to_be_visible()
    expect(user.page.get_by_label("Paste symbols")).to_have_value(re.compile("TIMP1"))
    user.sees("Not in this cohort: not-a-gene")
    assert "Permutation p" in PdfReader(user.export("by Signature of 3", "PDF")).pages[0].extract_text()


def test_the_example_ranking_leads_to_curves_and_to_gene_sets(user):
    user.choose("Cohort", "example-colon")
    user.visit("Gene ranking")
    expect(user.card("The top 20").get_by_role("button", name="PLAGL2 ↓").first).to_be_visible()
    user.press("Survival signatures")
    expect(user.page.get_by_role("heading", name="Procedure of Wenric")).to_have_count(0)
    user.card("Prognostic value").get_by_role("button", name="Fold change, top 20").first.click()
    user.sees("Number at risk")
    user.page.get_by_role("link", name="Back to the ranking").click()
    user.page.goto(user.page.url.replace("tab=signatures", "tab=compare"))  # As it was released.
    expect(user.card("Volcano")).to_be_visible()
    user.press("Pathways")
    expect(user.card("All gene sets")).to_contain_text("Interferon gamma response")
