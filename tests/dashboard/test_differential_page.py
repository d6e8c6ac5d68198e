"""The Differential expression page, drawn without a browser on a mouse experiment."""

import json

import numpy as np
import pytest
from numpy.testing import assert_allclose
from plotly.io.json import to_json_plotly

from exprism.analysis.differential import DIFFERENTIAL, DifferentialResult, DifferentialSettings
from exprism.analysis.errors import Refusal
from exprism.analysis.workspace.sample_tables import Editor
from exprism.analysis.workspace.tasks import Fit
from exprism.dashboard.components.card import FIGURES
from exprism.dashboard.figures.printing import print_layout
from exprism.dashboard.framework.view import View
from exprism.dashboard.pages import differential
from exprism.dashboard.pages.differential.address import decoded, encoded
from exprism.dashboard.pages.differential.choices import contrast_names

MARKUP = '<a href="x">'
DRUG = {"by": "treatment", "case": "drug", "control": "vehicle"}
DESIGNS = [
    DRUG | {"covariates": ("genotype",)},
    DRUG | {"within": f"genotype={MARKUP}"},
    DRUG | {"interaction": "genotype", "test": "deseq2"},
    DRUG | {"interaction": "weight"},
    {"by": "arm"},
    {"by": "weight", "interaction": "treatment"},
]
CARDS = ["ranking-comparison-volcano", "ranking-comparison-genes", "lookup-gene-comparison"]
CARDS += [f"differential-{name}" for name in ("ma", "p_values", "gene", "heatmap")]


@pytest.fixture
def record(store, add_cohort, mouse_study):
    counts, samples = mouse_study
    samples = samples.replace({"KO": MARKUP}).assign(arm=np.repeat(list("abcd"), 3))
    return add_cohort(store, "mice", counts.iloc[::4], samples)


@pytest.fixture
def tested(store, record, finish):
    return lambda **settings: finish(
        store, Fit.of(DIFFERENTIAL, store.cohorts.record(record.id), DifferentialSettings(**settings))
    )


def test_every_design_draws_every_figure_and_keeps_markup_as_text(store, tested, mouse_study):
    some = "+".join(mouse_study[0].index[:12:4])
    for settings in DESIGNS:
        key = tested(**settings)
        view = View(store, f"?compare={key}&fold=2&gene={some[:18]}&genes={some}&labels={some}")
        for name in CARDS:
            figure = FIGURES[name](view)
            assert len(figure.table) and "\x01" not in figure.caption + "".join(figure.table.columns), name
            assert not figure.plot or "<a" not in str(json.loads(print_layout(figure, 89).to_json())), name
    assert len(figure := FIGURES["lookup-gene-comparison"](view).table) == len(DESIGNS), figure


def test_a_design_survives_the_address_and_no_name_is_in_it(store, record):
    cohort = store.cohorts.load(record.id)
    for settings in map(DifferentialSettings.parse, DESIGNS):
        assert decoded(cohort.samples, cohort.groupings, text := encoded(settings)) == settings
        assert "drug" not in text and "genotype" not in text
    assert decoded(cohort.samples, cohort.groupings, "nothing.at.all") is None


def test_the_page_says_what_is_tested_or_why_it_cannot_be(store, record):
    def page(**settings):
        drawn = differential.page(View(store, f"?design={encoded(DifferentialSettings(**settings))}"))
        return str(json.loads(to_json_plotly(drawn)))

    drawn = page(**DRUG, covariates=("weight",))
    assert "Tests whether expression differs between drug and vehicle (treatment)." in drawn
    assert "Adjusted for weight, batch." in drawn and "Test this contrast" in drawn
    drawn = page(**DRUG, covariates=("arm",))
    assert "confounded with “arm”" in drawn and "Test this contrast" not in drawn


def test_cut_offs_choose_the_same_genes_in_the_volcano_the_table_and_the_heatmap(store, tested):
    key = tested(**DRUG, covariates=("genotype",))
    genes = store.jobs.result(key, DifferentialResult).genes
    up = genes[(genes["fdr"] < 0.01) & (genes["log2_fold_change"] >= 2)]
    view = View(store, f"?compare={key}&fdr=0.01&fold=4&show=up")
    assert list(FIGURES["ranking-comparison-genes"](view).table["gene"]) == list(up["gene"]) and len(up) > 10
    assert FIGURES["ranking-comparison-volcano"](view).plot.data[2]["name"] == f"up ({len(up)})"
    heatmap = FIGURES["differential-heatmap"](view).table.set_index("gene").drop(columns="symbol")
    assert set(heatmap.index) == set(up["gene"])
    assert (heatmap.iloc[:, 6:].mean(axis=1) - heatmap.iloc[:, :6].mean(axis=1)).min() > 1
    with pytest.raises(Refusal, match="would show only noise"):
        FIGURES["differential-heatmap"](View(store, f"?compare={tested(by='weight')}"))


def test_the_users_labels_replace_the_leading_genes(store, tested):
    key = tested(**DRUG)
    last = store.jobs.result(key, DifferentialResult).genes.dropna()["symbol"].tail(3).tolist()
    figure = FIGURES["ranking-comparison-volcano"](
        View(store, f"?compare={key}&labels={'+'.join(last)}+Nothing")
    )
    assert figure.plot.layout["meta"]["names"]["text"] == last


def test_renaming_the_second_variables_groups_keeps_the_result_and_a_new_reference_turns_it(
    store, record, tested
):
    keys = tested(**DRUG, within=f"genotype={MARKUP}"), tested(**DRUG, interaction="genotype")
    editor = Editor(store.cohorts, record.id)
    editor.merge("genotype", [MARKUP], "null allele")
    editor.merge("batch", ["b2"], "b3")
    assert all(store.is_current(store.jobs.get(key)) for key in keys)
    within, interaction = (store.jobs.result(key, DifferentialResult) for key in keys)
    assert (within.title, within.settings.within) == (
        "drug vs vehicle in null allele",
        "genotype=null allele",
    )
    assert (
        "mean in drug, null allele" in interaction.full_table
        and MARKUP not in interaction.methods_paragraph()
    )
    assert "batch=b3 vs batch=b1" in interaction.tables()["coefficients"]
    assert len(FIGURES["differential-gene"](View(store, f"?compare={keys[0]}")).table) == 12

    editor.set_reference("genotype", "null allele")
    assert [store.is_current(store.jobs.get(key)) for key in keys] == [True, False]
    turned = store.jobs.result(tested(**DRUG, interaction="genotype"), DifferentialResult)
    changes = [
        each.genes.set_index("gene")["log2_fold_change"].sort_index() for each in (turned, interaction)
    ]
    assert_allclose(changes[0], -changes[1], atol=1e-6)


def test_runs_of_one_contrast_are_named_by_how_they_differ(store, tested):
    keys = [tested(**DRUG), tested(**DRUG, covariates=("genotype",)), tested(by="weight")]
    names = ["drug vs vehicle", "drug vs vehicle (adjusted for genotype)", "Slope on weight"]
    assert contrast_names(View(store, "")) == dict(zip(keys, names, strict=True))
