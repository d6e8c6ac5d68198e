"""A batch from another platform: its reports keep their options, and each its address."""

import re

import numpy as np
import pandas as pd
from playwright.sync_api import expect

from exprism.analysis.shipped import PRECOMPUTED


def test_a_report_keeps_its_options_its_address_and_the_way_back(user, tmp_path):
    logs = pd.read_csv(PRECOMPUTED / "examples" / "colon" / "expression.tsv.gz", sep="\t", index_col=0)
    logs = logs.iloc[:, :14].set_axis([f"New{i}" for i in range(14)], axis=1)
    (logs + np.random.default_rng(0).normal(3, 0.8, (len(logs), 1))).round(2).to_csv(tmp_path / "batch.csv")
    pd.DataFrame({"sample": logs.columns, "sex": "female"}).to_csv(tmp_path / "sheet.csv", index=False)
    user.choose("Cohort", "example-colon")
    user.visit("Project")
    user.drop("Drop expression files", tmp_path / "batch.csv")
    user.press("Centre this batch on its own mean")
    user.press("New3")
    expect(user.page.get_by_role("heading", name="New3")).to_be_visible()
    user.sees(re.compile("New3 resembles .*adenocarcinoma"))
    assert re.search("New3: (comparable|unusual)", user.export("^Nearest", "SVG").read_text())
    user.press("Full report")
    sheet = user.page.frame_locator("iframe")
    centred = sheet.get_by_text(re.compile("The batch was centred"))
    expect(centred).to_be_visible()
    bookmark, verdict = user.page.url, sheet.locator(".verdict").inner_text()

    user.page.get_by_text("Import summary and sample table").click()
    user.drop("Add a sample table", tmp_path / "sheet.csv")
    expect(sheet.get_by_text("No sex is recorded")).to_have_count(0)
    expect(sheet.locator(".verdict")).to_have_text(verdict)
    expect(centred).to_be_visible()

    user.page.goto(bookmark)
    user.page.get_by_role("link", name="Back").click()
    expect(user.page.get_by_role("heading", name="New3")).to_be_visible()
    expect(user.page.get_by_role("combobox", name="Centre on")).to_have_value("batch")
    user.choose("Centre on", "The reference’s mean")
    user.press("Full report")
    expect(sheet.locator(".verdict")).to_contain_text("Not comparable")
    user.page.goto(bookmark)
    expect(sheet.locator(".verdict")).to_have_text(verdict)


def test_the_groups_tab_shows_how_well_they_are_predicted(user):
    user.choose("Cohort", "example-colon")
    user.visit("SOM portraits")
    user.page.get_by_role("button", name="Groups", exact=True).click()
    user.press("How well do the genes predict these groups?")
    expect(user.card("Predicting subtype")).to_contain_text("Predicted MSI")
