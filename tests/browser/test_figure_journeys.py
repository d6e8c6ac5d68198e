import re
from xml.etree import ElementTree

import pytest
from playwright.sync_api import expect
from pypdf import PdfReader

from exprism.dashboard.figures.printing import POINTS_PER_MM

PCA = "^Principal components"


def texts(svg):
    return ["".join(each.itertext()) for each in ElementTree.parse(svg).findall(".//{*}text")]


def ticks(card):
    return card.locator(".xtick text").all_text_contents()


def test_a_zoom_and_a_hidden_group_reach_the_export_and_outlast_a_reload(user):
    user.choose("Cohort", "example-colon")
    user.visit("QC and PCA")
    card = user.card(PCA)
    whole = ticks(card)
    card.locator(".legend .traces", has_text="MSI").locator(".legendtoggle").click()
    expect(card.locator("figcaption")).to_contain_text("Not shown: MSI.")
    user.settle()
    area = card.locator(".nsewdrag").bounding_box()
    for share, step in ((0.4, user.page.mouse.down), (0.6, user.page.mouse.up)):
        user.page.mouse.move(area["x"] + share * area["width"], area["y"] + share * area["height"], steps=4)
        step()
    expect(card.get_by_role("button", name="Reset zoom")).to_be_visible()
    user.page.reload()
    expect(card.locator(".xtick text").first).to_be_visible()
    user.settle()
    exported = texts(user.export(PCA, "SVG"))
    assert ticks(card) != whole and set(ticks(card)) & set(exported) and whole[0] not in exported
    assert "CIN" in exported and "MSI" not in exported
    user.press("Reset zoom")
    user.page.go_back()
    expect(card.get_by_role("button", name="Reset zoom")).to_be_visible()


def test_figures_are_edited_pinned_and_exported_as_one(user):
    def pin(title):
        user.card(title).locator("summary", has_text="Pin").click()
        user.card(title).get_by_role("button", name="Figure 1").click()
        user.sees("Pinned as panel")
        user.settle()

    user.choose("Cohort", "example-colon")
    user.visit("QC and PCA")
    user.card(PCA).get_by_role("button", name="Edit").click()
    user.page.get_by_label("Colour of MSI").fill("#aa0000")
    user.page.get_by_label("X to").fill("500")
    user.press("Apply")
    expect(user.card(PCA).locator(".xtick text").last).to_have_text(re.compile("[45]00"))
    pin(PCA)
    user.search("MLH1")
    pin("^Expression of MLH1")
    user.visit("Figure panels")
    user.page.get_by_role("link", name="Edit").last.click()
    user.page.get_by_label("Y axis title").fill("MLH1 <b>level")
    user.page.keyboard.press("Enter")
    expect(user.card("^Expression of MLH1").locator(".ytitle")).to_have_text("MLH1 <b>level")
    user.press("Update panel B")
    expect(user.page.locator("h1")).to_have_text("Figure panels")
    user.settle()
    (page,) = PdfReader(user.export("^Figure 1", "PDF")).pages
    assert float(page.mediabox.width) / POINTS_PER_MM == pytest.approx(183, abs=0.01)
    assert "MLH1 <b>level" in page.extract_text() and len(page.images) == 0
    svg = user.export("^Figure 1", "SVG")
    panels = ElementTree.parse(svg).findall("{*}g")
    assert [panel[-1].text for panel in panels] == ["A", "B"]
    assert all(b"rgb(170, 0, 0)" in ElementTree.tostring(panel) for panel in panels)
    user.press("Delete")
    user.sees("No panels yet")
