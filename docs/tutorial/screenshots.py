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


def save(page: Page, name: str, shows: str) -> None:
    page.get_by_text(shows).first.wait_for()
    page.wait_for_function("() => !document.querySelector('[aria-busy], [data-job]')")
    page.wait_for_timeout(1500)
    page.screenshot(path=Path(__file__).with_name(f"{name}.png"))


def press(page: Page, name: str) -> None:
    page.get_by_role("button", name=name).first.click()


def visit(page: Page, name: str) -> None:
    page.get_by_role("navigation").get_by_role("link", name=name).click()


def drop(page: Page, zone: str, file: Path) -> None:
    with page.expect_file_chooser() as chooser:
        press(page, zone)
    chooser.value.set_files(file)


def take_steps(page: Page) -> None:
    save(page, "summary", "Main findings")
    visit(page, "SOM portraits")
    page.get_by_role("button", name="Spots", exact=True).click()
    save(page, "portraits", "Top genes")
    page.get_by_label("Search").fill("MLH1")
    page.keyboard.press("Enter")
    save(page, "gene", "Latent features with this gene")
    visit(page, "Project")
    press(page, "Try one tumour")
    save(page, "new-sample", "Predicted subtype")
    visit(page, "Summary")
    drop(page, "Try your own", OWN / "expression.tsv.gz")
    drop(page, "Add a sample table", OWN / "samples.tsv")
    save(page, "receipt", "samples.tsv")
    press(page, "Keep this cohort")
    page.locator("figure", has_text="Principal components").get_by_text("Export").first.click()
    save(page, "export", "For a paper")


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
