"""Takes the tutorial's steps in Chromium, in an empty workspace, and saves its pictures beside this file."""

import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from playwright.sync_api import Page, sync_playwright

from exprism.analysis.shipped import PRECOMPUTED

OWN = PRECOMPUTED / "examples" / "geuvadis"
PANELS = {"SOM portraits": "Group portraits", "Heatmap": "Main programmes", "Survival": "survival by"}


def settle(page: Page) -> None:
    page.wait_for_function("() => !document.querySelector('[aria-busy], [data-job]')")
    page.wait_for_timeout(1500)


def save(page: Page, name: str, shows: str) -> None:
    page.get_by_text(shows).first.wait_for()
    settle(page)
    page.screenshot(path=Path(__file__).with_name(f"{name}.png"))


def press(page: Page, name: str) -> None:
    page.get_by_role("button", name=name).first.click()


def visit(page: Page, name: str) -> None:
    page.get_by_role("navigation").get_by_role("link", name=name).click()


def drop(page: Page, zone: str, file: Path) -> None:
    with page.expect_file_chooser() as chooser:
        press(page, zone)
    chooser.value.set_files(file)


def enter(page: Page, field: str, text: str) -> None:
    page.get_by_label(field).fill(text)
    page.keyboard.press("Enter")
    settle(page)


def pin(page: Page, title: str) -> None:
    card = page.locator("figure", has=page.get_by_role("heading", name=title))
    card.locator("summary", has_text="Pin").click()
    card.get_by_role("button", name="Figure 1").click()
    page.get_by_text("Pinned as panel").first.wait_for()
    settle(page)


def make_figure(page: Page) -> None:
    enter(page, "Search", "MLH1")
    press(page, "Edit")
    page.get_by_label("Colour of MSI").fill("#e7298a")
    press(page, "Apply")
    save(page, "editor", "Title in the figure")
    for name, title in PANELS.items():
        visit(page, name)
        pin(page, title)
    enter(page, "Search", "MLH1")
    pin(page, "Expression of MLH1")
    visit(page, "Figure panels")
    enter(page, "Height of A", "52")
    for letter, width in zip("ABCD", ("Whole", "7/12", "5/12", "5/12"), strict=True):
        page.get_by_label(f"Width of {letter}").select_option(label=width)
        settle(page)
    page.set_viewport_size({"width": 1280, "height": 1330})
    page.evaluate("scrollTo(0, 0)")
    save(page, "panels", "Legend")
    page.set_viewport_size({"width": 1280, "height": 860})


def take_steps(page: Page) -> None:
    save(page, "summary", "Main findings")
    visit(page, "SOM portraits")
    page.get_by_role("button", name="Spots", exact=True).click()
    save(page, "portraits", "Top genes")
    enter(page, "Search", "MLH1")
    save(page, "gene", "Latent features with this gene")
    visit(page, "Project")
    press(page, "Try one tumour")
    save(page, "new-sample", "Predicted subtype")
    make_figure(page)
    visit(page, "Summary")
    drop(page, "Try your own", OWN / "expression.tsv.gz")
    drop(page, "Add a sample table", OWN / "samples.tsv")
    save(page, "receipt", "samples.tsv")


def main() -> None:
    command = [str(Path(sys.executable).with_name("exprism")), "serve", "--no-browser", "--port", "0"]
    with tempfile.TemporaryDirectory() as home, sync_playwright() as playwright:
        env = os.environ | {"EXPRISM_HOME": home}
        with subprocess.Popen(command, env=env, stdout=subprocess.PIPE, text=True) as server:
            try:
                assert server.stdout
                browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
                page = browser.new_page(viewport={"width": 1280, "height": 860})
                page.set_default_timeout(120_000)
                page.goto(re.findall(r"http\S+", server.stdout.readline())[0])
                take_steps(page)
            finally:
                server.terminate()


if __name__ == "__main__":
    main()
