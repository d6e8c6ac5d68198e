from axe_playwright_python.sync_playwright import Axe

from exprism.dashboard.pages.registry import pages

SUBJECTS = "gene=MKI67&find=hypoxia&sample=3"

# axe does not judge the text of plots.
UNLIKE_THE_PAGES_TEXT = """[...document.querySelectorAll(".main-svg :is([class$=tick], .textpoint) text")]
  .filter((text) => !text.closest(".trace")?.querySelector(".point"))
  .filter((text) => getComputedStyle(text).fill !== getComputedStyle(document.body).color)
  .map((text) => text.textContent)"""


SWITCH_THEME = "document.querySelector('[data-theme-switch]').click()"
# Only colours differ in the dark.
RULES = {"light": {}, "dark": {"runOnly": ["color-contrast", "link-in-text-block"]}}


def test_no_page_has_a_serious_axe_finding_in_either_theme_or_runs_off_the_window(user):
    user.page.emulate_media(color_scheme="dark")
    user.page.reload()
    user.settle()
    assert user.page.evaluate("document.documentElement.dataset.bsTheme") == "dark"
    user.page.evaluate(SWITCH_THEME)
    faults = []
    for path in pages():
        if path in ("cohorts", "outliers", "ranking"):
            user.choose("Cohort", "example-geuvadis" if path == "outliers" else "example-colon")
        cohort = user.page.get_by_role("combobox", name="Cohort").first.input_value()
        user.page.goto(f"{user.server.address}{path}?cohort={cohort}&{SUBJECTS}")
        user.settle()
        user.page.add_style_tag(content="* { transition: none !important; }")
        assert user.page.evaluate("document.documentElement.scrollWidth") <= 1280, path
        for theme, rules in RULES.items():
            assert user.page.evaluate("document.documentElement.dataset.bsTheme") == theme
            faults += [(path, theme, text) for text in user.page.evaluate(UNLIKE_THE_PAGES_TEXT)]
            options = {"resultTypes": ["violations"], "iframes": False, **rules}
            faults += [
                (path, theme, each["id"], each["nodes"][0]["html"][:200])
                for each in Axe().run(user.page, options=options).response["violations"]
                if each["impact"] in ("serious", "critical")
            ]
            user.page.evaluate(SWITCH_THEME)
    assert faults == []
