"""Texts that overlap, cover points or leave the picture, in every plot on screen and in exports.

    python benchmarks/labels.py HOME COHORT...

HOME is a workspace with those cohorts analysed. `--unfitted` draws without `exprism.fitLabels`.
"""

import argparse
import re
import shutil
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from common import report
from pages import SETTLED, SUBJECTS, addresses, served
from playwright.sync_api import Page, sync_playwright

from exprism.analysis.workspace import examples
from exprism.analysis.workspace.store import Workspace

AUDIT = Path(__file__).parents[1] / "tests" / "browser" / "text_faults.js"
KINDS = ("overlap", "on a point", "outside", "cut", "failed")
FURTHER = ("overview?tab=batch&names=names", "survival?tab=variable&bands=on")
TIMED = """(unfitted) => {
  const fit = exprism.fitLabels;
  exprism.fitLabels = async (plot) => {
    const [start, before] = [performance.now(), plot._fullLayout];
    if (!unfitted) await fit(plot);
    plot.fitting = { milliseconds: performance.now() - start, changed: plot._fullLayout !== before };
  };
}"""
ON_SCREEN = """() => [...document.querySelectorAll("figure:has([data-figure]) .js-plotly-plot")].map(
  (plot) => {
    const name = plot.closest("figure").querySelector("[data-figure]").dataset.figure;
    return { name, faults: textFaults(plot), ...plot.fitting };
  })"""
EXPORTED = """async ([figure, width]) => {
  const body = JSON.stringify({ figure, width, address: exprism.address() });
  const answer = await fetch("export/layout", { method: "POST", headers: exprism.csrfHeader(), body });
  const made = await answer.json();
  document.querySelectorAll(".audited").forEach((old) => (Plotly.purge(old), old.remove()));
  const plot = document.body.appendChild(document.createElement("div"));
  Object.assign(plot, { className: "audited", style: `width: ${made.layout.width}px` });
  try {
    await exprism.render(plot, made, made.layout.width, made.layout.height);
  } catch (error) {
    return [["failed", error.message]];
  }
  return textFaults(plot);
}"""


def plots(page: Page, cohort: str, only: str) -> Iterator[dict]:
    """Each card's plot once, while its page is open."""
    seen = set()
    for address in [*(address for address, _ in addresses()), *FURTHER]:
        if re.search(only, address):
            page.evaluate(SETTLED, f"{address}&cohort={cohort}&{SUBJECTS.get(address.partition('?')[0], '')}")
            for plot in page.evaluate(ON_SCREEN):
                if plot["name"] not in seen or address in FURTHER:
                    seen.add(plot["name"])
                    yield plot


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("home", type=Path)
    parser.add_argument("cohorts", nargs="+")
    parser.add_argument("--only", default="", help="a pattern for the addresses to visit")
    parser.add_argument("--widths", type=int, nargs="*", default=[40, 89, 183], help="of exports, in mm")
    parser.add_argument("--unfitted", action="store_true")
    parser.add_argument("--pictures", type=Path, help="a folder for the exports, as PNG")
    options = parser.parse_args()
    counts = {size: Counter[str]() for size in ["screen", *(f"{width} mm" for width in options.widths)]}
    times: dict[bool, list[float]] = {False: [], True: []}

    def note(size: str, name: str, faults: list[list[str]]) -> None:
        counts[size].update([*(kind for kind, _ in faults), "plots", *["faulty"] * bool(faults)])
        if faults:
            print(f"{name}, {size}: {len(faults)}, such as {faults[:2]}", flush=True)

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=["--disable-gpu"])
        with served(options.home, browser) as (page, _, _):
            page.on("pageerror", lambda error: print("Script error:", error.stack))
            page.evaluate(f"() => {{ window.textFaults = {AUDIT.read_text()} }}")
            page.evaluate(TIMED, options.unfitted)
            for cohort in options.cohorts:
                for plot in plots(
                    page, examples.named(Workspace(options.home).store(), cohort).id, options.only
                ):
                    name = f"{cohort} {plot['name']}"
                    note("screen", name, plot["faults"])
                    times[plot["changed"]].append(plot["milliseconds"])
                    for width in options.widths:
                        note(f"{width} mm", name, page.evaluate(EXPORTED, [plot["name"], width]))
                        if options.pictures:
                            page.locator(".audited").screenshot(path=options.pictures / f"{name} {width}.png")
    for size, count in counts.items():
        found = ", ".join(f"{count[kind]} {kind}" for kind in KINDS)
        report(f"{size}: {count['faulty']} of {count['plots']} plots", found, "none", not count["faulty"])
    for changed, own in times.items():
        if own:
            what = f"Fitting on screen, {len(own)} plots {'that it changed' if changed else 'where all fits'}"
            report(what, f"median {np.median(own):.1f} ms, most {max(own):.0f}")


if __name__ == "__main__":
    main()
