"""New samples with no reference, from a stored cohort, and in exported figures."""

from dataclasses import replace

import pytest
from plotly.io.json import to_json_plotly

from exprism.analysis.errors import Refusal
from exprism.analysis.outliers import OUTLIERS
from exprism.analysis.readers import Reading
from exprism.analysis.som import SOM
from exprism.analysis.workspace import recipes, staleness
from exprism.analysis.workspace.store import Store, Workspace
from exprism.analysis.workspace.tasks import Fit, Read, ReadStored
from exprism.dashboard import shell
from exprism.dashboard.components import new_samples
from exprism.dashboard.components.card import FIGURES
from exprism.dashboard.figures.printing import print_layout
from exprism.dashboard.framework.naming import registered_name
from exprism.dashboard.framework.sections import draw_section
from exprism.dashboard.framework.view import View


@pytest.fixture(autouse=True)
def at_once(monkeypatch, ensure_at_once):
    def run(store, request):
        if not store.jobs.find(store.key(request)):
            request.check(store.context)
        return ensure_at_once(store, request)

    monkeypatch.setattr(Store, "ensure", run)
    monkeypatch.delenv("EXPRISM_DOWNLOADS", raising=False)


@pytest.fixture
def drawn(still_wanted, caplog):
    def draw(store, address):
        text, wanted = "", [registered_name(shell.page)]
        while wanted:
            text += (part := to_json_plotly(draw_section(wanted.pop(), store, address)[0]))
            wanted += still_wanted(part)
        assert not caplog.records
        return text

    return draw


def opened(store, action, address, **fields):
    """The address that an action of the page leads to."""
    params = action.run(View(store, address), {"then": {}, **fields}).params
    return View(store, "").link(address.partition("?")[0], **params)


@pytest.fixture
def liver(store, like, add_cohort):
    counts = like(*["LIHC"] * 24)
    samples = counts.T[[]].assign(group=["a", "b"] * 12).rename_axis("sample")
    record = add_cohort(store, "liver", counts, samples)
    store.ensure(Fit.of(SOM, record, SOM.settings(grid=10)))
    return record


def test_with_no_cohort_an_upload_is_named_and_stays_new_samples(store, like, upload, drawn, monkeypatch):
    assert "What is this sample?" in drawn(store, "new-sample")
    file = upload(store, like("LUAD", *["heart_muscle"] * 5), "new.tsv")
    address = opened(store, new_samples.place, "new-sample", expression=[file])
    page = drawn(store, address)
    assert "S0 resembles lung adenocarcinoma" in page
    assert "Make TCGA-LUAD a reference" in page
    assert "a reference" not in drawn(store, f"{address}&new=1")
    monkeypatch.setenv("EXPRISM_DOWNLOADS", "off")
    assert "a reference" not in drawn(store, address)
    (job,) = store.readings("")
    assert (job.request.expires, store.readings(None)) == (True, [])
    record = store.accept(store.ensure(Read(expression=[file])).key, "kept")
    assert store.readings(record.id) == [job]
    assert "S0 resembles lung adenocarcinoma" in (page := drawn(store, address))
    assert "has no map yet" in page


def test_a_refusal_says_what_the_sample_is(store, liver, like, upload, drawn, study, add_cohort):
    lung = [upload(store, like("lung"), "lung.tsv")]
    page = drawn(store, opened(store, new_samples.place, "new-sample", expression=lung))
    assert "Not comparable with liver; it resembles normal lung" in page
    counts = study()[0]
    worm = add_cohort(store, "worm", counts.set_axis([f"WBGene{i:08}" for i in range(len(counts))]))
    store.ensure(Fit.of(SOM, worm, SOM.settings(grid=10)))
    page = drawn(store, opened(store, new_samples.place, "new-sample", expression=lung))
    assert "Retry" in page
    assert "S0 resembles normal lung" in page


def test_every_figure_of_a_new_sample_carries_its_name_and_verdict(store, liver, like, upload):
    store.ensure(Fit.of(OUTLIERS, liver))
    file = upload(store, like("LIHC", "lung", seed=1, prefix="<b>P"), "new.tsv")
    address = opened(store, new_samples.place, "new-sample", expression=[file])
    of_one = [name for name in FIGURES if name.startswith("new_sample-one_sample")]
    assert len(of_one) >= 3
    for name in of_one:
        figure = FIGURES[name](View(store, f"{address}&new=1"))
        assert print_layout(figure, 89).layout.title.text == "&lt;b&gt;P1: not comparable"
        assert figure.legend.startswith("<b>P1: not comparable. ")
    view = View(store, address)
    assert FIGURES["outliers-by_sample-volcano"](view).subject.startswith("<b>P0: ")
    assert FIGURES["outliers-cohort-calls_per_sample"](view).subject == ""


@pytest.fixture
def other(store, liver, like, add_cohort):
    counts = like(*["LIHC"] * 6, seed=2, prefix="N")
    return add_cohort(store, "other", counts, counts.T[[]].assign(arm=list("xxxyyy")).rename_axis("sample"))


def taken(store, source, target, page="new-sample"):
    return opened(store, new_samples.take, f"{page}?cohort={target.id}", source=source.id)


@pytest.mark.slow
def test_a_stored_cohort_is_scored_as_its_files_would_be(store, liver, other, drawn):
    assert "other (6 samples)" in drawn(store, f"new-sample?cohort={liver.id}")
    store.ensure(Fit.of(OUTLIERS, liver))
    files = opened(store, new_samples.place, f"new-sample?cohort={liver.id}", expression=other.uploads[:1])
    address = taken(store, other, liver)
    for name in ("new_sample-batch-verdicts", "outliers-by_sample-volcano"):
        assert FIGURES[name](View(store, address)).table.equals(FIGURES[name](View(store, files)).table)
    groups = FIGURES["new_sample-batch-group_portraits"](View(store, address))
    assert ({"x", "y"} <= set(groups.table), groups.subject[:7]) == (True, "other: ")
    assert "N0 (" in drawn(store, taken(store, other, liver, "outliers"))
    assert "itself holds" not in drawn(store, address)
    part = store.cohorts.derive(liver.id, "part", [0, 1, 2], keep=True)
    assert "liver itself holds 3 of these samples" in drawn(store, taken(store, part, liver))


def test_an_edit_of_the_source_outdates_it_and_a_deletion_leaves_no_copy(store, liver, other, drawn):
    before = {job.key for job in store.jobs.own()}
    assert "Outdated" not in drawn(store, address := taken(store, other, liver))
    (old,) = store.readings(liver.id)
    store.cohorts.edit(other.id, lambda c, r: (replace(c, samples=c.samples.assign(dose="low")), r, "Dose."))
    assert "Run it again" in drawn(store, address)
    renewed = staleness.run_again(store.context, [old], store.submit)[old.key]
    assert "dose" in store.jobs.result(renewed, Reading).cohort.samples
    store.delete_cohort(other.id)
    assert [job.request.kind for job in store.jobs.own() if job.key not in before] == ["follow"]


def test_a_figure_of_a_stored_cohort_is_made_again_from_its_recipe(store, liver, other, tmp_path):
    store.cohorts.edit(
        other.id, lambda c, r: (replace(c, samples=c.samples.assign(arm=list("xy") * 3)), r, "")
    )
    view, name = View(store, taken(store, other, liver)), "new_sample-batch-group_portraits"
    figure, jobs = FIGURES[name](view), recipes.with_needs(store, map(store.jobs.get, view.used))
    recipe = recipes.recipe(store, liver, name, view.address, jobs, "")
    elsewhere = Workspace(tmp_path / "elsewhere").store()
    for each in (other, liver):
        record = elsewhere.cohorts.add(each.name, store.cohorts.load_revision(each.id, None), each.receipt)
    with recipes.with_its_tables(elsewhere, record, recipe) as (copy, cohort):
        address = recipes.replay(copy, cohort, recipe, [], lambda request: copy.ensure(request).key)
        assert FIGURES[name](View(copy, address)).table.equals(figure.table)


def test_a_guest_cannot_copy_a_shared_cohort_as_new_samples(store, liver, other, drawn):
    guest = store.workspace.store("guest")
    for record in (liver, other):
        store.share(record.id, lab=True)
    assert "Drop expression files" in (page := drawn(guest, f"new-sample?cohort={liver.id}"))
    assert "other (6 samples)" not in page
    with pytest.raises(Refusal, match="Only the owner of other"):
        guest.submit(ReadStored.of(guest.cohorts.record(other.id), liver.id))
