"""Text that is fitted in the browser, judged from the SVG."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from plotly.offline import get_plotlyjs

from exprism.analysis.shipped import ROOT
from exprism.analysis.survival import OutcomeSettings, compare_variable, select_patients
from exprism.dashboard.figures import draw, kaplan_meier
from exprism.dashboard.figures.figure import PALETTE, Figure, plot, shortened
from exprism.dashboard.figures.labels import name_points
from exprism.dashboard.figures.printing import print_layout
from exprism.dashboard.pages.som.figures.mosaic import Mosaic, signed

NAMES = [f"Treated with the first-line regimen, arm {letter}" for letter in "ABC"]
DRAW = """async (text) => {
  const [figure, plot] = [JSON.parse(text), document.createElement("div")];
  document.body.replaceChildren(plot);
  await Plotly.newPlot(plot, figure.data, figure.layout, { displayModeBar: false });
  const before = textFaults(plot);
  await exprism.fitLabels(plot);
  return [before, textFaults(plot), [...plot.querySelectorAll("text")].map((each) => each.textContent)];
}"""


def figures():
    rng = np.random.default_rng(0)
    x, y = rng.normal(size=(2, 300))
    title = "log2 fold change of the treated tumours vs their matched controls"
    dots = plot([draw.points(x, y, {}, name=NAMES[0])], xaxis={"title": title}, showlegend=True)
    first = np.argsort(-np.hypot(x, y))
    name_points(dots, x[first], y[first], [f"GENE{i}" for i in range(300)])
    yield Figure("", "", "", pd.DataFrame(), dots, heading=title), ["GENE0", title, NAMES[0]]

    bars = plot([draw.bar(y=[1, 2, 3])], xaxis=draw.labelled_axis([shortened(name) for name in NAMES]))
    yield Figure("", "", "", pd.DataFrame(), bars), NAMES

    samples = pd.DataFrame({"arm": NAMES * 300, "os_days": rng.exponential(900, 900), "os_event": 1})
    samples = samples.assign(os_event=1 * (rng.random(900) < 0.7)).rename("S{}".format)
    comparison = compare_variable(samples, select_patients(samples, OutcomeSettings()), "arm")
    looks = kaplan_meier.Looks(dict(zip(NAMES, PALETTE, strict=False)))
    yield kaplan_meier.curves(comparison, "", "arm", looks, ""), [*NAMES, "Log-rank p", "300"]

    notes = ["n = 20\nB Epithelial mesenchymal transition"] * 3
    portraits = Mosaic(rng.normal(size=(400, 3)), NAMES, signed(2), 3, notes).figure("", "", "", 180)
    yield replace(portraits, aspect=1.6), [*NAMES, "Epithelial mesenchymal transition"]


def test_text_is_whole_inside_and_apart_at_any_width(chromium):
    page = chromium.new_page()
    scripts = [ROOT / "assets" / "labels.js", *sorted((ROOT / "assets" / "labels").glob("*.js"))]
    audit = (
        f"window.exprism = {{}}; window.textFaults = {Path(__file__).with_name('text_faults.js').read_text()}"
    )
    for script in (get_plotlyjs(), audit, *(each.read_text("utf-8") for each in scripts)):
        page.add_script_tag(content=script)
    unfitted = set()
    for figure, wanted in figures():
        for width in (40, 89):
            before, after, texts = page.evaluate(DRAW, print_layout(figure, width).to_json())
            assert after == [], width
            drawn = "".join("".join(texts).split())
            assert [text for text in wanted if text.replace(" ", "") not in drawn] == [], width
            unfitted |= {kind for kind, _ in before}
    assert unfitted >= {"overlap", "outside", "on a point"}
    wrapped = page.evaluate("exprism.labels.text.wrap('Freije, n = 85', 1, { size: 12, family: 'serif' })")
    assert wrapped == "Freije,<br>n = 85"
    page.close()
