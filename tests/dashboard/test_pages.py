"""Every page and figure, drawn without a browser on cohorts that are small, bare or oddly named."""

import json
import re

import numpy as np
import pytest
from plotly.io.json import to_json_plotly

from exprism.analysis.errors import Refusal
from exprism.analysis.methods import METHODS
from exprism.analysis.sweep import PREDICTION, SWEEP
from exprism.analysis.util.output import to_tsv
from exprism.analysis.workspace.store import Store, Workspace
from exprism.analysis.workspace.tasks import Fit, Follow, Read
from exprism.dashboard import shell
from exprism.dashboard.components import card
from exprism.dashboard.components.card import FIGURES
from exprism.dashboard.components.outcome import OTHER_COLUMNS
from exprism.dashboard.figures.printing import print_layout
from exprism.dashboard.framework import sections
from exprism.dashboard.framework.naming import registered_name
from exprism.dashboard.framework.view import Pending, View, opaque
from exprism.dashboard.pages import differential, programmes, ranking, subtypes, survival, sweep, validation
from exprism.dashboard.pages.overview import tabs as overview
from exprism.dashboard.pages.registry import pages
from exprism.dashboard.pages.som import portraits
from exprism.dashboard.pages.sweep import coverage

MARKUP = '<a href="x">'
SUBJECTS = "gene=AK2&genes=AK2+ANP32E&find=e2f+targets&top=forest-3&model=ica-2-0&sample=1"
ADDRESSES = [
    *(f"{page}?" for page in pages()),
    *(f"overview?tab={tab}" for tab in overview.TABS),
    *(f"portraits?tab={tab}&sample=1" for tab in portraits.TABS),
    *(f"portraits?spots={kind}" for kind in ("underexpression", "group", "kmeans", "correlation", "dmap")),
    "portraits?at=5&only=node",
    "portraits?at=-1&spots=x&by=y&sets=z&tab=gallery&sheet=99&sample=99999&sort=alike&scale=own",
    "portraits?tab=locate&find=e2f+targets",
    "overview?x=PC2&y=PC2",
    f"overview?tab=batch&batch={{batch}}&keep={opaque('age')}&names=names&by={opaque('age')}",
    *(f"subtypes?tab={tab}&k=3&of=9" for tab in subtypes.TABS),
    "subtypes?k=1&x=PC2",
    *(f"ranking?tab={tab}&published=1" for tab in ranking.TABS),
    "differential?tab=pathways&analysis=lists&redundant=listed&set=nothing",
    *(f"differential?tab={tab}&fold=2&labels=AK2+nothing&show=up" for tab in differential.TABS),
    *(f"survival?tab={tab}&{SUBJECTS}" for tab in survival.kinds()),
    *(f"survival?tab={tab}" for tab in survival.kinds()),
    f"survival?by={opaque('age')}&split=quartile&horizon=1&unit=days&adjust={opaque('group')}",
    *(f"sweep?tab={tab}" for tab in sweep.TABS),
    "sweep?tab=features&find=AK2+e2f&feature=7&side=low&sets=reactome",
    "sweep?tab=transfer&model=nmf-4-1&scaling=standard&measure=cross_entropy",
    *(f"coverage?tab={tab}&only=nmf" for tab in coverage.TABS),
    f"trait?by={opaque('age')}",
    "trait?tab=predict",
    "trait?tab=predict&source=all&among=held+out",
    *(f"programmes?tab={tab}&sort=survival" for tab in programmes.TABS),
    *(f"programmes?tab={tab}&source=sets&programme=P2" for tab in ("all", "programme")),
    *(f"validate?in={{other}}&tab={tab}&genes=AK2+ANP32E" for tab in validation.TABS),
    "validate?in={other}&tab=links&kind=spot&link=99&trait=x",
    "validate?in={other}&tab=signature&genes=AK2+nothing&weights=mean",
    "gene?gene=AK2",
    f"gene?gene=AK2&versus=ANP32E&correlation=spearman&sign=negative&pairs=none&by={opaque('age')}",
    "heatmap?genes=AK2+ANP32E+nothing&order=mean&columns=together&gene_order=clustered&bars=-",
    f"heatmap?genes_from=variable&order={opaque('age')}&bars={opaque('age')}+x&trees=hidden",
    "heatmap?genes_from=set&find=e2f+targets&order=table",
    "heatmap?genes_from=programme&programme=P1",
    "gene-set?find=e2f+targets",
    "sample?sample=1",
    "new-sample?reading={reading}&method=supsom&centre=batch",
]
REFUSED = {
    "account?": "no accounts",
    "gene?": "Type a gene",
    "heatmap?genes_from=list": "Paste genes",
    "gene-set?": "Type words",
    "sample?": "Type a sample",
    "report?": "Drop a sample",
    "overview?tab=quality": "sex check needs",
    "overview?tab=genes&genes=nothing": "None of these is a gene",
    "portraits?tab=locate&set=nothing": "no gene set",
    "survival?tab=gene": "Type one gene",
    "survival?tab=signature": "Paste genes",
    "survival?tab=set": "Type words",
    f"survival?endpoint={opaque(OTHER_COLUMNS)}&time={opaque('age')}&event={opaque('group')}": (
        "which value of|needs two sample variables"
    ),
    "sweep?tab=features&find=nothing&feature=99999&model=x": "No feature here",
    "coverage?tab=sets&only=nmf": "No set is captured",
    "coverage?null=published&tab=set&find=nothing": "No set that can be tested",
    "references?reference={reading}": "does not point at a reference",
}
"""These must refuse, in these words. No other address may, but for what its cohort lacks."""
LACKS = {
    "three samples": "takes 10|This cohort has 3|at least 30 patients|needs a variable that groups"
    "|at least 4 patients|into batches|value of “os_event”|ranking has not been run",
    "no sample table": "need a sample table|no variable|needs? a variable|needs two sample variables"
    "|ranking has not been run|Add a sample table|needs groups or survival|has no classifier",
    "unknown genes": "No feature captures|of the feature’s top|None of the 200 genes|that the sets know|AK2"
    "|None of these gene|No contrast has tested this set",
}
WITHOUT_FIGURES = {
    *(f"{page}?" for page in ("cohorts", "new-sample", "supersets", "outliers", "references", "jobs")),
    "gene-lists?",
    "panels?",
    "validate?",
    "overview?tab=batch",
    "sweep?tab=samples",
    "trait?tab=predict&source=all&among=held+out",
}
"""Lists, and offers to run something."""


def variant(kind, study, follow_up, seed=1):
    counts, samples = study(
        3 if kind == "three samples" else 60, prefix=MARKUP if kind == "markup" else "S", seed=seed
    )
    if kind == "markup":
        samples = samples.replace({"treated": MARKUP}).rename(columns=lambda name: f"{name}.{MARKUP}")
    samples = samples.assign(**follow_up(samples))
    if kind == "gaps":
        counts = counts.mask(np.random.default_rng(0).random(counts.shape) < 0.005)
        samples.iloc[:5] = None
    if kind == "unknown genes":
        counts.index = [f"WBGene{i:08}" for i in range(len(counts))]
    return counts, None if kind == "no sample table" else samples


ODD_COHORTS = ["three samples", "no sample table", "markup", "gaps", "unknown genes"]


@pytest.fixture(
    scope="module", params=["plain", *(pytest.param(kind, marks=pytest.mark.slow) for kind in ODD_COHORTS)]
)
def view_of(
    request, tmp_path_factory, study, follow_up, add_cohort, upload, finish, brief_sweep, ensure_at_once
):
    store = Workspace(tmp_path_factory.mktemp("home")).store()
    counts, samples = variant(request.param, study, follow_up)
    others = variant(request.param, study, follow_up, seed=2)[0].iloc[:500]
    others.iloc[:, :2] = counts.iloc[:500, :2]
    other = add_cohort(store, f"other {MARKUP}", others, samples).id
    record = add_cohort(store, MARKUP, counts, samples)
    finish(store, Fit.of(METHODS["overview"], record))
    finish(store, Fit.of(METHODS["som"], record, METHODS["som"].settings(grid=10)))
    if samples is not None and len(samples) > 3:
        sides = dict(zip(("by", "case", "control"), (samples.columns[0], *samples.iloc[-2:, 0]), strict=True))
        finish(
            store,
            Fit.of(METHODS["rank"], record, METHODS["rank"].settings(**sides, trees=1000, subsamples=2)),
        )
        for test in ({"seed": 1}, {}):
            finish(store, Fit.of(METHODS["compare"], record, METHODS["compare"].settings(**sides, **test)))
    if counts.shape[1] > 3:
        finish(store, Fit.of(METHODS["subtypes"], record))
        with brief_sweep():
            swept = finish(store, Fit.of(SWEEP, record, SWEEP.settings(preset="full")))
        if samples is not None:
            control, case = samples.iloc[-2:, 0]
            settings = PREDICTION.settings(by=sides["by"], case=case, control=control, k=2)
            finish(store, Follow.of(PREDICTION, record, swept, settings))
    table = None if samples is None else upload(store, samples, "new samples.tsv")
    reading = finish(
        store, Read(cohort=record.id, expression=[upload(store, counts, "new.tsv")], samples=table)
    )

    batch = "" if samples is None else opaque(samples.columns[0])

    def view(address):
        return View(store, address.format(reading=reading, other=other, batch=batch))

    view.kind = request.param
    with pytest.MonkeyPatch.context() as patch, brief_sweep():
        patch.setattr(Store, "ensure", ensure_at_once)
        yield view


def whole_page(view, still_wanted):
    """With the sections that the browser would go on to ask for."""
    text, wanted = "", [registered_name(shell.sidebar), registered_name(shell.page)]
    while wanted:
        text += (drawn := to_json_plotly(sections.draw_section(wanted.pop(), view.store, view.address)[0]))
        wanted += still_wanted(drawn)
    return text


def words_in(drawn):
    """The strings of a drawing that are text, and no name or JSON."""
    strings = (json.loads(each) for each in re.findall(r'"(?:[^"\\]|\\.)*"', drawn))
    return [each for each in strings if " " in each and not each.startswith("{")]


def test_every_page_draws(view_of, still_wanted, private_terms, caplog, monkeypatch):
    refusals, faults = [], {}
    for module in (sections, card):
        monkeypatch.setattr(module, "refusal_notice", lambda view, refusal: refusals.append(str(refusal)))
    monkeypatch.setattr(sections, "job_panel", lambda store, job: refusals.append(job.error or job.state))
    for address in dict.fromkeys([*ADDRESSES, *REFUSED]):
        refusals.clear()
        drawn = whole_page(view_of(address), still_wanted)
        assert not caplog.records, address
        assert private_terms("\n".join([*refusals, *words_in(drawn)])) == [], address
        assert '"type":"Graph"' not in drawn, "Dash's own graph offers to send itself to plotly's cloud"
        # The survival columns of three new samples raise a question, which comes before any figure.
        asks = view_of.kind == "three samples" and '"Confirm"' in drawn
        reasons = list(filter(None, [REFUSED.get(address), LACKS.get(view_of.kind)]))
        if unexpected := [text for text in refusals if not any(re.search(each, text) for each in reasons)]:
            faults[address] = unexpected
        elif not refusals and address in REFUSED:
            faults[address] = "It did not refuse."
        elif not (refusals or '"data-figure"' in drawn or address in WITHOUT_FIGURES or asks):
            faults[address] = "It has no figure."
    assert faults == {}


def test_every_figure_exports_and_keeps_markup_as_text(view_of):
    refused = set()
    for name, draw in FIGURES.items():
        if name.startswith("outliers-"):  # They need fits of their own: see test_outliers_page.py.
            continue
        try:
            figure = draw(
                view_of(f"?reading={{reading}}&{SUBJECTS}&in={{other}}&batch={{batch}}&export_width=89")
            )
        except (Refusal, Pending):
            refused.add(name)
            continue
        assert to_tsv(figure.table).count("\n") == len(figure.table) + 1 > 1, name
        if figure.plot:
            assert "<a" not in json.dumps(json.loads(print_layout(figure, 89).to_json())), name
    if view_of.kind in ("plain", "markup", "gaps"):
        refused = {
            name
            for name in refused
            if not name.startswith(("supersets-", "lookup-", "references-", "agreement-"))
        }
        of_the_atlas = {"overview-tissue_check", "new_sample-identity-closest"}
        assert refused == {"overview-umap", "overview-sex_check", "sweep-samples-umap", *of_the_atlas}


@pytest.mark.parametrize("view_of", ["plain"], indirect=True)
def test_the_planted_programme_is_found_on_the_treated_samples(view_of):
    places = FIGURES["portraits-locate-genes"](view_of("?find=e2f+targets")).table
    address = f"?at={places['node'].mode()[0]}&only=node"
    assert FIGURES["portraits-spots-gene_sets"](view_of(address)).table["set"][0] == "HALLMARK_E2F_TARGETS"
    means = (
        FIGURES["portraits-spots-expression"](view_of(address)).table.groupby("group")["expression"].mean()
    )
    assert means["treated"] - means["control"] > 1
