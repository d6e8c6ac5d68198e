"""A small experiment leads with differential expression, and leaves out the methods that need a cohort."""

import pandas as pd
import pytest
from click.testing import CliRunner
from plotly.io.json import to_json_plotly

from exprism.analysis.core.declaring import with_design
from exprism.analysis.core.describing import is_small_experiment
from exprism.analysis.errors import Refusal
from exprism.analysis.som import SOM
from exprism.analysis.workspace import references, running
from exprism.analysis.workspace.analysing import Analysis
from exprism.analysis.workspace.tasks import Fit
from exprism.dashboard.cli import main
from exprism.dashboard.components.runs import analyse
from exprism.dashboard.exports.cohort_report import cohort_report
from exprism.dashboard.framework.view import View
from exprism.dashboard.pages.summary import found


@pytest.fixture
def record(store, add_cohort, study):
    return add_cohort(store, "study", *study(12))


def methods_run(store):
    return {job.request.method for job in store.jobs.own() if isinstance(job.request, Fit)}


@pytest.mark.parametrize(
    ("variables", "small"),
    [
        ({"group": list("aabb")}, True),
        ({"group": list("ab" * 12)}, True),
        ({"group": list("ab" * 12 + "a")}, False),
        ({"group": list("aaab")}, False),
        ({"batch": list("aaabbb")}, False),
        ({"cluster (from expression)": list("aaabbb")}, False),
        ({"age": [31.5, 40, 47, 52, 60, 71]}, False),
    ],
)
def test_a_small_experiment_has_few_samples_and_replicated_groups(variables, small):
    assert is_small_experiment(with_design(pd.DataFrame(variables))) is small


def test_the_command_summary_and_report_lead_with_the_comparison(store, record, finish, monkeypatch):
    monkeypatch.setattr(running, "run_now", finish)
    done = CliRunner().invoke(main, ["analyse", "study"], env={"EXPRISM_HOME": str(store.workspace.home)})
    analysis, lines = Analysis(store, record), done.stdout.splitlines()
    first = next(iter(analysis.results()["compare"].findings(analysis.results())))
    assert done.exit_code == 0 and methods_run(store) == {"overview", "compare"}
    assert first.statement in lines[0] and "Not run" not in done.stdout
    assert lines[-1].startswith(analysis.omission) and "12 samples" in analysis.omission
    assert len(analysis.left_out) == 7 and analysis.headlines == ["compare"]
    page = to_json_plotly(found(View(store, f"summary?cohort={record.id}")))
    for text in (page, cohort_report(store, record).partition("<body>")[2]):
        assert text.index(first.topic) < text.index("Sample quality") and analysis.omission in text
    assert "Analyse everything" not in page


def test_a_method_that_was_run_from_its_page_joins_the_analysis(store, record, finish):
    with pytest.raises(Refusal, match="--all-methods"):
        references.next_version(Analysis(store, record), "ref")
    finish(store, Fit.of(SOM, record, SOM.settings(grid=10)))
    analysis = Analysis(store, record)
    assert {"som", "classifier"} <= {step.name for step in analysis.planned}
    assert SOM.title not in analysis.omission and "Subtypes" in analysis.omission


def test_the_other_methods_run_when_asked_for(store, record):
    view = View(store, f"summary?cohort={record.id}")
    analyse.run(view, {})
    assert methods_run(store) == {"overview", "compare"}
    analyse.run(view, {"all_methods": True})
    assert {"som", "programmes", "sweep", "outliers"} < methods_run(store)
    assert "Run them too" not in to_json_plotly(found(view))


def test_a_larger_cohort_leaves_nothing_out_and_has_no_volcano_on_top(store, add_cohort, study, finish):
    record = add_cohort(store, "larger", *study(26))
    for name in ("overview", "compare"):
        finish(store, Analysis(store, record).steps[name].request)
    analysis = Analysis(store, record)
    assert not analysis.omission and "compare" not in analysis.headlines
    assert list(analysis.shown) == ["overview", "compare"]
