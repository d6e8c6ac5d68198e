from playwright.sync_api import expect

from exprism.analysis.subtypes import SUBTYPES
from exprism.analysis.workspace.store import Workspace
from exprism.analysis.workspace.tasks import Fit


def test_choosing_k_and_saving_the_subtypes_as_a_variable(user, study, add_cohort, finish):
    store = Workspace(user.server.home).store()
    record = add_cohort(store, "Two kinds", *study(24))
    finish(store, Fit.of(SUBTYPES, record))
    user.open(f"{user.server.address}subtypes?cohort={record.id}")
    user.sees("subtypes, of 12 and 12 samples")
    expect(user.card("Cross-table")).to_contain_text("explains 100%")

    user.press("Choice of k")
    user.press("k = 3")
    user.sees("3 clusters, as chosen (2 suggested)")
    user.press("Save the subtypes")
    user.sees("Saved 3 subtypes")
    saved = store.cohorts.load(record.id).samples["Consensus cluster (from expression)"]
    assert (saved.nunique(), saved.count()) == (3, 24)
    user.page.close()
    store.delete_cohort(record.id)
