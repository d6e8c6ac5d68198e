"""What is remembered is given again only to those who would have been given the same."""

import gc
import threading
import time
import weakref
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest

from exprism.analysis.core import Cohort
from exprism.analysis.errors import NotFound, Refusal
from exprism.analysis.methods import METHODS
from exprism.analysis.readers.receipt import Question
from exprism.analysis.util.cache import remembered
from exprism.analysis.workspace.analysing import analysis_of
from exprism.analysis.workspace.sample_tables import Editor
from exprism.analysis.workspace.storage import cohorts
from exprism.analysis.workspace.tasks import Fit
from exprism.dashboard.components.card import FIGURES
from exprism.dashboard.components.runs import current_run, finished_results, run_result
from exprism.dashboard.framework.view import View

OVERVIEW = METHODS["overview"]


@pytest.fixture
def record(store, study, add_cohort):
    counts, samples = study(12)
    return add_cohort(store, "mine", counts.iloc[:300], samples)


def links(store, address=""):
    return FIGURES["overview-variable_links"](View(store, address))


def test_a_figure_is_kept_until_its_cohort_is_edited(store, record):
    before = links(store)
    assert links(store, f"?cohort={record.id}&other=1").table is before.table
    Editor(store.cohorts, record.id).edit(lambda old: old.assign(new=["x", "y", "z"] * 4), lambda *_: "")
    assert "new" in links(store).table.to_numpy() and "new" not in before.table.to_numpy()


def test_another_user_gets_nothing_of_it(store, record):
    for address in ("", f"?cohort={record.id}"):
        links(store, address)
        with pytest.raises(NotFound):
            links(store.workspace.store("stranger"), address)


def test_a_deleted_result_is_let_go(store, record, finish):
    size, key = remembered(lambda result: len(result.samples)), finish(store, Fit.of(OVERVIEW, record))
    assert size(run_result(View(store, ""), OVERVIEW)) == 12
    loaded = weakref.ref(store.jobs.result(key, OVERVIEW.result))
    store.delete_job(key)
    gc.collect()
    assert loaded() is None


def test_an_analysis_is_planned_again_only_when_its_cohort_or_jobs_change(store, record, finish):
    question = Question(id="units", text="Which?", options={"a": "A", "b": "B"}, answer="a", open=False)
    asked = record.model_copy(
        update={"receipt": record.receipt.model_copy(update={"questions": (question,)})}
    )
    planned = analysis_of(store, asked)
    assert analysis_of(store, asked.model_copy(deep=True), ("another cohort's run",)) is planned
    assert analysis_of(store, asked.model_copy(update={"name": "renamed"})) is not planned
    key = finish(store, Fit.of(OVERVIEW, record))
    assert (planned.finished, analysis_of(store, asked).finished) == ({}, {"overview": key})


def test_a_drawing_sees_the_job_that_it_starts(store, record):
    view = View(store, "", records={})
    assert current_run(view, OVERVIEW) is None
    started = view.ensure(Fit.of(OVERVIEW, record))
    assert current_run(view, OVERVIEW) == started


def test_choices_count_by_value_and_data_by_identity():
    made, values = remembered(lambda *args, **named: object()), np.arange(3)

    def ask(data=values, name="a", seed=1):
        return made({"data": (data, [name, np.int64(2)])}, settings=METHODS["som"].settings(seed=seed))

    assert ask() is ask()
    assert len({ask(), ask(values.copy()), ask(name="b"), ask(seed=2)}) == 4


def test_a_cohorts_results_count_by_the_cohort_and_each_result(store, record, finish):
    finish(store, Fit.of(OVERVIEW, record))
    made, results = remembered(lambda results: object()), finished_results(View(store, ""))
    assert made(finished_results(View(store, ""))) is made(results)
    others = replace(results, by_step={}), replace(results, cohort=replace(results.cohort))
    assert made(results) not in map(made, others)


def test_an_object_at_the_address_of_a_deleted_one_is_not_taken_for_it():
    total = remembered(np.sum)
    assert [total(np.full(1, i)) for i in range(50)] == list(range(50))


def test_the_least_recently_used_makes_room():
    made = []
    note = remembered(made.append, most=2)
    for letter in "abacab":
        note(letter)
    assert made == list("abcb")


def test_a_refusal_is_not_kept():
    reasons = iter(["first", "second"])

    @remembered
    def refuse():
        raise Refusal(next(reasons))

    for reason in ("first", "second"):
        with pytest.raises(Refusal, match=reason):
            refuse()


def test_threads_that_ask_at_once_share_one_answer():
    together = threading.Barrier(4)
    slow = remembered(lambda: [threading.Event().wait(0.05)])

    def ask(_):
        together.wait()
        return slow()

    with ThreadPoolExecutor(4) as pool:
        answers = list(pool.map(ask, range(4)))
    assert all(answer is answers[0] for answer in answers)


def test_sections_that_load_at_once_get_one_cohort_and_one_result(
    store, study, add_cohort, finish, monkeypatch
):
    record = add_cohort(store, "once", *study())
    key = finish(store, Fit.of(OVERVIEW, record))
    cohorts._load.cache_clear()
    cohorts._as_imported.cache_clear()
    for kind in (Cohort, OVERVIEW.result):
        monkeypatch.setattr(kind, "load", lambda folder, load=kind.load: time.sleep(0.1) or load(folder))
    for load in (lambda _: store.cohorts.load(record.id), lambda _: store.jobs.result(key, OVERVIEW.result)):
        with ThreadPoolExecutor(2) as pool:
            first, second = pool.map(load, range(2))
        assert first is second
