"""What is remembered is given again only to those who would have been given the same."""

import gc
import weakref

import pytest

from exprism.analysis.core import editing
from exprism.analysis.errors import NotFound
from exprism.analysis.methods import METHODS
from exprism.analysis.workspace.sample_tables import Editor
from exprism.analysis.workspace.tasks.fitting import Fit
from exprism.dashboard.components.runs import current_run, run_result
from exprism.dashboard.framework.cache import Memories
from exprism.dashboard.framework.view import View

OVERVIEW = METHODS["overview"]


@pytest.fixture
def record(store, study, add_cohort):
    counts, samples = study(12)
    return add_cohort(store, "mine", counts.iloc[:300], samples)


def columns(view):
    return [view.get("tab"), *view.cohort.samples.columns]


def run_key(view):
    return [(job := current_run(view, OVERVIEW)) and job.key]


def test_only_what_was_read_counts(store, record):
    first = View(store, "?tab=a").remembered(columns)
    again = View(store, f"?tab=a&cohort={record.id}&other=1")
    assert again.remembered(columns) is first
    assert again.reads == {"tab": "a", "cohort": record.id}
    assert View(store, "?tab=b").remembered(columns)[0] == "b"
    unpinned = View(store, "?tab=a")
    assert unpinned.remembered(columns) is first
    assert unpinned.pins == {"cohort": record.id}


def test_an_edit_reaches_what_was_built_on_a_memory(store, record):
    def outer(view):
        return view.remembered(columns)[1:]

    View(store, "").remembered(columns)
    before = View(store, "").remembered(outer)
    Editor(store.cohorts, record.id).edit(
        lambda old: editing.assign_group(old, "new", [0], "x"), lambda *_: ""
    )
    assert View(store, "").remembered(outer) == [*before, "new"]


def test_a_job_that_comes_or_goes_is_noticed(store, record, finish):
    assert View(store, "").remembered(run_key) == [None]
    key = finish(store, Fit.of(OVERVIEW, record))
    assert View(store, "").remembered(run_key) == [key]
    store.delete_job(key)
    assert View(store, "").remembered(run_key) == [None]


def test_a_memory_keeps_its_recipe_and_lets_a_deleted_result_go(store, record, finish):
    def size(view):
        return len(run_result(view, OVERVIEW).samples)

    key, views = finish(store, Fit.of(OVERVIEW, record)), [View(store, ""), View(store, "")]
    assert [view.remembered(size) for view in views] == [12, 12]
    assert views[1].used == {key: OVERVIEW.result}
    loaded = weakref.ref(store.jobs.result(key, OVERVIEW.result))
    store.delete_job(key)
    gc.collect()
    assert loaded() is None


def test_another_user_gets_nothing_of_it(store, record):
    for address in ("", f"?cohort={record.id}"):
        View(store, address).remembered(columns)
        with pytest.raises(NotFound):
            View(store.workspace.store("stranger"), address).remembered(columns)


def test_what_reads_the_store_unasked_is_made_afresh(store, record):
    def names(view):
        return view.remembered(lambda inner: [each.name for each in inner.store.cohorts.all()])

    assert View(store, "").remembered(names) == ["mine"]
    store.cohorts.rename(record.id, "renamed")
    assert View(store, "").remembered(names) == ["renamed"]


def test_the_least_recently_used_makes_room(store):
    made, among = [], Memories(most_bytes=250_000)

    def text(view, letter):
        made.append(letter)
        return letter * 100_000

    for letter in "abacab":
        View(store, "").remembered(text, letter, among=among)
    assert made == list("abcb")
