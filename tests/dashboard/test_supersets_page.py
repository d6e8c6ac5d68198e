"""The Supersets page on odd cohorts, its command, and what every page does with its saved clusters."""

import json

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from plotly.io.json import to_json_plotly

from exprism.analysis.differential import DIFFERENTIAL
from exprism.analysis.errors import Refusal
from exprism.analysis.overview import OVERVIEW
from exprism.analysis.ranking import RANKING
from exprism.analysis.som import CLASSIFIER as PREDICTOR
from exprism.analysis.som import SOM, Classifier
from exprism.analysis.supersets import CLASSIFIER, REPRODUCIBILITY, SUPERSETS, classifier, embedding, learners
from exprism.analysis.util.output import to_tsv
from exprism.analysis.workspace.jobs.record import State
from exprism.analysis.workspace.store import Store, Workspace
from exprism.analysis.workspace.tasks import Fit, Follow, Read
from exprism.dashboard import shell
from exprism.dashboard.cli import main
from exprism.dashboard.components.card import FIGURES
from exprism.dashboard.components.outcome import outcome
from exprism.dashboard.figures.printing import print_layout
from exprism.dashboard.framework.view import Pending, View, opaque
from exprism.dashboard.pages import supersets

MARKUP = '<a href="x">'
SETTINGS = {"sets": "hallmark", "supersets": 12, "epochs": 15}
OWN_FIGURES = {name: draw for name, draw in FIGURES.items() if name.startswith("supersets-")}
ADDRESSES = [
    *(f"tab={tab}" for tab in supersets.TABS),
    "tab=new&reading={reading}&new=1",
    "tab=one&of=halves&node=2",
    "tab=map&space=control&smallest=10",
    "tab=one&node=999&by=x&case=y&of=z",
    "tab=survival&pick=99999&horizon=1",
]
CLUSTER = "found (from expression)"


@pytest.fixture(scope="module", autouse=True)
def at_once(ensure_at_once):
    """Jobs run in this process, and the follow-ups with less work than usual."""

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Store, "ensure", ensure_at_once)
        patch.setattr(classifier, "FOLDS", 2)
        patch.setattr(learners, "FEWEST_STEPS", 10)
        patch.setattr(embedding, "COMPONENTS", 5)
        yield


@pytest.fixture(scope="module")
def build(tmp_path_factory, add_cohort, upload, finish):
    def views(counts, samples):
        store = Workspace(tmp_path_factory.mktemp("home")).store()
        record = add_cohort(store, "study", counts, samples)
        fit = store.ensure(Fit.of(SUPERSETS, record, SUPERSETS.settings(**SETTINGS)))
        reading = finish(
            store, Read(cohort=record.id, expression=[upload(store, counts.iloc[:, :3], "new.tsv")])
        )

        def view(query="", page="supersets"):
            return View(store, f"{page}?{query.format(reading=reading)}")

        if samples is not None and fit.state is State.DONE:
            by = view().grouping().name
            store.ensure(Follow.of(CLASSIFIER, record, fit.key, CLASSIFIER.settings(by=by)))
            store.ensure(
                Follow.of(
                    REPRODUCIBILITY, record, fit.key, REPRODUCIBILITY.settings(**outcome(view()).model_dump())
                )
            )
        return view

    return views


@pytest.fixture(scope="module")
def marked(build, study, follow_up):
    counts, samples = study(60, prefix=MARKUP)
    samples = samples.replace({"treated": MARKUP}).rename(columns=lambda name: f"{name}.{MARKUP}")
    return build(counts, samples.assign(**follow_up(samples)))


def refused_figures(view, caplog):
    for address in ADDRESSES:
        to_json_plotly(shell.page(view(address)))
        assert not caplog.records, address
    refused = {}
    for name, draw in OWN_FIGURES.items():
        try:
            figure = draw(view("reading={reading}"))
        except (Refusal, Pending) as why:
            refused[name.removeprefix("supersets-")] = str(why)
            continue
        assert to_tsv(figure.table).count("\n") == len(figure.table) + 1 > 1, name
        if figure.plot:
            assert "<a" not in json.dumps(json.loads(print_layout(figure, 89).to_json())), name
    return refused


@pytest.mark.slow
def test_everything_draws_and_markup_stays_text(marked, caplog):
    assert refused_figures(marked, caplog) == {}


def test_a_small_gappy_cohort_without_a_sample_table_draws_what_it_can(build, study, caplog):
    counts = study(30)[0]
    view = build(counts.mask(np.random.default_rng(0).random(counts.shape) < 0.003), None)
    assert {name.split("-")[0] for name in refused_figures(view, caplog)} == {"groups", "prognosis", "trials"}


@pytest.mark.parametrize(
    ("samples", "prefix", "cause"), [(12, "", "30 patients"), (30, "worm-", "known human genes")]
)
def test_a_cohort_that_cannot_have_supersets_is_told_why(store, add_cohort, study, samples, prefix, cause):
    add_cohort(store, "odd", study(samples)[0].rename(index=lambda gene: prefix + gene))
    assert cause in to_json_plotly(shell.page(View(store, "supersets")))


def test_the_planted_set_is_enriched_and_a_superset_reaches_the_survival_page(marked):
    checked = FIGURES["supersets-anatomy-cross_check"](marked()).table
    assert checked["set"][checked["rank"] == 1].tolist() == ["HALLMARK_E2F_TARGETS"]
    best = FIGURES["supersets-prognosis-supersets"](marked()).table["name"].iloc[0]
    curves = next(draw for name, draw in FIGURES.items() if name.startswith("survival") and "curves" in name)
    title = curves(marked(f"tab=score&score={opaque(best)}", "survival")).title
    assert title.startswith(f"Overall survival by {best}: ")


def test_a_superset_is_listed_by_its_sets_beside_those_like_it(marked):
    model = supersets.choices.model(marked())
    title = model.title(1)
    assert title.startswith("Superset 2: ")
    for address in ("tab=groups", "tab=one", "tab=survival"):
        assert title in to_json_plotly(shell.page(marked(address))), address
    survival = shell.page(marked(f"tab=score&score={opaque('Superset 1')}", "survival"))
    assert model.title(1, sets=1) in to_json_plotly(survival)
    similar = FIGURES["supersets-anatomy-similar"](marked("node=2")).table
    np.testing.assert_allclose(similar["r"], np.corrcoef(model.scores)[1, similar["superset"] - 1], atol=1e-5)


def test_the_command_writes_the_scores_and_errors(marked, tmp_path):
    options = [f"--{name}={value}" for name, value in SETTINGS.items()]
    home = {"EXPRISM_HOME": str(marked().store.workspace.home)}
    assert (
        CliRunner().invoke(main, ["supersets", "study", *options, "--out", tmp_path], env=home).exit_code == 0
    )
    scores, summary = (
        pd.read_csv(tmp_path / "scores.tsv", sep="\t"),
        json.loads((tmp_path / "summary.json").read_text()),
    )
    assert scores["sample"].tolist() == marked().cohort.samples.index.tolist()
    assert scores.shape == (60, 13)
    assert summary["heldout_mse"] < summary["gene_mean_mse"]
    assert 0 <= summary["dead_fraction"] <= 1


@pytest.mark.slow
def test_no_page_tests_expression_between_saved_clusters(marked, finish):
    store, save = marked().store, supersets.subtypes.save.run
    with pytest.raises(Refusal, match="control"):
        save(marked("space=control"), {"name": "found"})
    save(marked("smallest=10"), {"name": "found"})
    with pytest.raises(Refusal, match="already"):
        save(marked(), {"name": CLUSTER})
    record, samples = marked().record, marked().cohort.samples
    assert (pd.crosstab(samples[CLUSTER], samples.iloc[:, 0]) > 0).sum(axis=1).max() == 1

    sides = {"by": CLUSTER, "case": "cluster 1", "control": "cluster 2"}
    finish(store, Fit.of(OVERVIEW, record))
    som = finish(store, Fit.of(SOM, record, SOM.settings(grid=10)))
    compared = finish(store, Fit.of(DIFFERENTIAL, record, DIFFERENTIAL.settings(**sides)))
    finish(store, Fit.of(RANKING, record, RANKING.settings(**sides, trees=1000, subsamples=0, horizon=0.001)))
    query = "&".join(f"{side}={opaque(name)}" for side, name in sides.items())
    for name in (
        "supersets-groups-differences",
        "supersets-anatomy-sets",
        "supersets-anatomy-cross_check",
        "portraits-groups-difference",
        "ranking-comparison-volcano",
        "ranking-comparison-genes",
        "ranking-comparison-gene_sets",
        "ranking-lists-gene_sets",
    ):
        table = FIGURES[name](marked(query)).table
        assert len(table), name
        assert table.filter(regex="p_value|fdr").isna().all(axis=None), name
    genes = store.jobs.result(compared, DIFFERENTIAL.result).genes
    assert genes["log2_fold_change"][:60].abs().min() > 1

    links = FIGURES["overview-component_links"](marked(query)).table
    assert links["p_value"].isna().tolist() == (links["first"] == CLUSTER).tolist()
    assert links["strength"][links["first"] == CLUSTER].max() > 0.5
    assert FIGURES["overview-variable_links"](marked(query)).table["p_value"].notna().all()
    request = Follow.of(PREDICTOR, record, som, PREDICTOR.settings(by=CLUSTER))
    assert np.isnan(store.jobs.result(finish(store, request), Classifier).p_value)
    numbers = next(
        draw for name, draw in FIGURES.items() if name.startswith("survival") and "numbers" in name
    )
    assert numbers(marked(query, "survival")).table["p_value"][0] < 0.001
    store.cohorts.undo_edit(record.id)
