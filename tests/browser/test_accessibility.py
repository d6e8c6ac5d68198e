import pytest
from axe_playwright_python.sync_playwright import Axe

from exprism.dashboard.pages.registry import pages

SUBJECTS = "gene=MKI67&find=hypoxia&sample=3"

# axe does not judge the text of plots.
UNLIKE_THE_PAGES_TEXT = """[...document.querySelectorAll(".main-svg [class$=tick] text")]
  .filter((text) => getComputedStyle(text).fill !== getComputedStyle(document.body).color)
  .map((text) => text.textContent)"""


@pytest.mark.parametrize("theme", ["light", "dark"])
def test_no_page_has_a_serious_axe_finding_or_runs_off_the_window(user, theme):
    user.page.emulate_media(color_scheme=theme)
    faults = []
    for path in pages():
        if path in ("cohorts", "outliers", "ranking"):
            user.choose("Cohort", "example-geuvadis" if path == "outliers" else "example-colon")
        cohort = user.page.get_by_role("combobox", name="Cohort").input_value()
        user.page.goto(f"{user.server.address}{path}?cohort={cohort}&{SUBJECTS}")
        user.settle()
        assert user.page.evaluate("document.documentElement.dataset.bsTheme") == theme
        assert user.page.evaluate("document.documentElement.scrollWidth") <= 1280, path
        faults += [(path, text) for text in user.page.evaluate(UNLIKE_THE_PAGES_TEXT)]
        found = Axe().run(user.page, options={"resultTypes": ["violations"], "iframes": False}).response
        faults += [
            (path, each["id"], each["nodes"][0]["html"][:200])
            for each in found["violations"]
            if each["impact"] in ("serious", "critical")
        ]
    assert faults == []
