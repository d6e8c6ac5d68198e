from playwright.sync_api import expect

from exprism.analysis.subtypes import SUBTYPES
from exprism.analysis.workspace.tasks import Fit


def test_choosing_k_and_saving_the_subtypes_as_a_variable(alone_at, store, study, add_cohort, finish):
    finish(store, Fit.of(SUBTYPES, add_cohort(store, "trial", *study(24))))
    for example in ("colon", "geuvadis"):  # As if deleted, so that the server does not analyse them.
        (store.folder / f".example-{example}").touch()
    user = alone_at(store.workspace.home)
    user.visit("Subtypes")
    user.sees("subtypes, of 12 and 12 samples")
    expect(user.card("Cross-table")).to_contain_text("share 100%")

    user.press("How many?")
    user.press("k = 3")
    user.sees("3 clusters, as chosen (2 suggested)")
    user.press("Save the subtypes")
    user.sees("Saved 3 subtypes")
    user.visit("Samples")
    expect(user.page.get_by_role("gridcell", name="Subtype 1").first).to_be_visible()
    saved = store.cohorts.load(store.cohorts.named("trial").id).samples["Consensus cluster (from expression)"]
    assert (saved.nunique(), saved.count()) == (3, 24)
