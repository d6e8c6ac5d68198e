"""Saved lists: in other species, in boxes and commands, and never tested where they were picked."""

import io
import json
import zipfile
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from plotly.io.json import to_json_plotly

from exprism.analysis.errors import NotFound, Refusal
from exprism.analysis.genes.identifiers import IDENTITY
from exprism.analysis.genes.lists import SavedList
from exprism.analysis.genes.species import Species, catalogue
from exprism.analysis.readers.examples import read_example
from exprism.analysis.signature import SIGNATURE
from exprism.analysis.validation.overlap import picked_among
from exprism.analysis.workspace.store import Store
from exprism.dashboard.cli import main
from exprism.dashboard.commands import common
from exprism.dashboard.components.card import FIGURES, save_genes
from exprism.dashboard.components.gene_lists import chosen_genes, gene_box, list_id
from exprism.dashboard.exports.bundle import bundle
from exprism.dashboard.framework.view import View
from exprism.dashboard.pages import gene_lists as home


def table_of(species, symbols, by_id=False):
    own = catalogue(species).table.loc[symbols]
    ids = own["ensembl"].str.split("|").str[0] if by_id else symbols
    return pd.DataFrame(
        dict(zip(IDENTITY, (list(ids), symbols, list(own["human_symbol"]), species), strict=True))
    )


MOUSE = table_of(Species.MOUSE, ["Trp53", "Myc", "Car9"], by_id=True)
HUMAN = table_of(Species.HUMAN, ["CA9", "CAT", "TP53", "PTGS2"])


@pytest.mark.parametrize(
    "saved",
    [
        SavedList.of_table("m", MOUSE, "", []),
        SavedList.typed("m", ["Trp53", "myc", "Car9"], Species.MOUSE),
        SavedList.typed("m", list(MOUSE["gene"]), Species.HUMAN),
    ],
)
def test_a_mouse_list_serves_mouse_and_human(saved):
    assert saved.placed_in(MOUSE[::-1]) == (list(MOUSE["gene"]), "")
    assert saved.placed_in(table_of(Species.MOUSE, ["Car9", "Trp53"])).names == ["Trp53", "Car9"]
    names, remark = saved.placed_in(HUMAN)
    assert names == ["TP53", "CA9"] and "orthologues" in remark and "1 name of 3" in remark
    assert saved.named_for(Species.HUMAN).names == ["TP53", "MYC", "CA9"]


def test_a_name_is_not_taken_for_another_species_gene_or_one_of_several():
    zebrafish = SavedList.typed("z", ["her2", "tp53"], Species.ZEBRAFISH)
    assert zebrafish.placed_in(table_of(Species.HUMAN, ["ERBB2", "TP53"])).names == ["TP53"]
    names, remark = SavedList.typed("h", ["COX2", "p53", "TP53"], Species.HUMAN).placed_in(HUMAN)
    assert names == ["TP53"] and "COX2" in remark
    assert SavedList.of_table("h", HUMAN, "", []).placed_in(MOUSE).names == list(MOUSE["gene"][[2, 0]])


def test_thousands_of_mouse_genes_find_the_human_genes_that_they_were_made_from(
    store, mouse_study, add_cohort
):
    mouse = store.cohorts.load(add_cohort(store, "mouse", *mouse_study).id).genes
    human = read_example("geuvadis").cohort.genes
    store.gene_lists.add(SavedList.of_table("All", mouse, "", []))
    rows = store.gene_lists.named("all").rows_in(human)
    assert (rows >= 0).mean() > 0.99
    assert list(human["symbol"].iloc[rows[rows >= 0]]) == list(mouse["human_symbol"][rows >= 0])
    with pytest.raises(Refusal, match="Up to 500"):
        chosen_genes(View(store, ""), {"saved": "All"}, Species.MOUSE)
    heatmap = FIGURES["overview-heatmap"](View(store, f"?genes={list_id(store.gene_lists.named('all'))}"))
    assert set(heatmap.table["gene"]) == set(mouse["gene"][:150]) and "first 150 of" in heatmap.caption


def test_a_part_or_a_corrected_copy_has_the_same_patients_and_the_other_half_has_not():
    colon = read_example("colon").cohort
    first, second = colon.select(range(150)), colon.select(range(150, 300))
    numbered = [
        replace(each, samples=each.samples.set_axis([f"S{i}" for i in range(150)]))
        for each in (first, second)
    ]
    shifts = np.random.default_rng(0).normal(0, 0.3, (colon.n_genes, 1)) * (np.arange(150) % 2)
    assert picked_among([second, numbered[0]], replace(first, values=first.values + shifts))
    assert picked_among(numbered[:1], colon.select(range(140, 200)))
    assert not picked_among(numbered[:1], numbered[1])


@pytest.fixture
def exprism(store, study, follow_up, add_cohort, ensure_at_once, monkeypatch, tmp_path):
    """With the cohorts `first` and `second`, and the list Picked from a figure of the first."""

    def run(line, status=0, **env):
        words = line.split() + ["--out", str(tmp_path / "out")] * line.startswith(
            ("validate", "survival", "figure")
        )
        env = {"EXPRISM_HOME": str(store.workspace.home)}
        done = CliRunner().invoke(main, words, env=env, catch_exceptions=False)
        assert done.exit_code == status, done.output
        return done.output

    monkeypatch.setattr(Store, "ensure", ensure_at_once)
    monkeypatch.setattr(common, "run_now", lambda store, request, _: ensure_at_once(store, request).key)
    for seed, name in enumerate(("first", "second"), 1):
        counts, samples = study(60, seed)
        setattr(run, name, add_cohort(store, name, counts, samples.assign(**follow_up(samples))).id)
    view = View(store, f"?cohort={run.first}&genes=AK2+ANP32E+ASF1A")
    save_genes.run(view, {"figure": "overview-heatmap", "list_name": "Picked"})
    run.picked, run.genes = list_id(store.gene_lists.named("Picked")), counts.index
    run.summary = lambda: json.loads((tmp_path / "out" / "summary.json").read_text())
    return run


@pytest.mark.slow
def test_a_list_gets_no_p_from_the_patients_that_it_was_picked_in(exprism, store):
    def curves(cohort, **params):
        asked = "&".join(f"{name}={value}" for name, value in (params or {"genes": exprism.picked}).items())
        return FIGURES["survival-numbers"](View(store, f"?tab=signature&cohort={cohort}&{asked}"))

    part = store.cohorts.derive(exprism.first, "part", list(range(40)), keep=True).id
    for cohort in (exprism.first, part):
        with pytest.raises(Refusal, match="circular"):
            curves(cohort)
    assert "circular" in exprism("survival first --gene-list picked", 2)
    assert curves(exprism.second).table["p_value"].iloc[0] < 0.05
    for which in ("--gene-list picked", "--gene-list picked --weights mean", ""):
        exprism(f"validate second --in first {which}")
        assert not exprism.summary().get("p_value") and "circular" in json.dumps(exprism.summary())

    exprism("validate first --in second --gene-list picked")
    assert exprism.summary()["p_value"] < 0.05
    view = View(store, f"?cohort={exprism.first}&in={exprism.second}&genes={exprism.picked}")
    assert list(FIGURES["validate-hazard_ratios"](view).table["cohort"]) == ["second"]
    (weights,) = store.fits(exprism.first, SIGNATURE)
    with pytest.raises(Refusal, match="circular"):
        curves(exprism.first, signature=weights.key)
    result = store.jobs.result(weights.key, SIGNATURE.result)
    assert not list(result.tried_signatures(store.cohorts.load(exprism.first)))


def test_a_long_list_is_scored_by_its_mean_alike_on_the_page_and_by_the_command(exprism, store):
    exprism(f"gene-list save Long {' '.join(exprism.genes[:120])} --species human")
    assert "mean z-score" in exprism("survival first --gene-list long")
    view = View(
        store, f"?tab=signature&cohort={exprism.first}&genes={list_id(store.gene_lists.named('long'))}"
    )
    assert FIGURES["survival-numbers"](view).table["p_value"].iloc[0] == exprism.summary()["p_value"] < 0.01
    assert "There are: Long, Picked." in exprism("survival first --gene-list other", 2)


def test_a_recipe_carries_its_list_and_a_list_made_from_a_list_remembers_both_cohorts(
    exprism, store, tmp_path
):
    view = View(store, f"overview?cohort={exprism.second}&genes={exprism.picked}")
    save_genes.run(view, {"figure": "overview-heatmap", "list_name": "Again"})
    assert len(store.gene_lists.named("Again").picked_from) == 2
    figure = replace(FIGURES["overview-heatmap"](view), plot=None)
    zipfile.ZipFile(io.BytesIO(bundle(view, "overview-heatmap", figure, b""))).extractall(tmp_path)
    assert "Picked (3)" in to_json_plotly(gene_box(view, "Genes", "genes", "Draw"))
    home.delete.run(view, {"name": "picked"})
    with pytest.raises(NotFound, match="deleted"):
        FIGURES["overview-heatmap"](view)
    assert "is the same" in exprism(f"figure second {tmp_path / 'recipe.json'}")
    assert [each.name for each in store.gene_lists.all()] == ["Again"]


def test_the_page_takes_a_pasted_list_without_a_cohort(store, caplog):
    view = View(store, "gene-lists")
    home.save.run(view, {"names": 'c("Trp53", "nosuch")', "list_name": "<b>Mine", "species": "mouse"})
    assert "tumor protein p53" in to_json_plotly(home.page(view)) and not caplog.records


def test_a_list_of_an_earlier_version_is_read(store):
    store.gene_lists.ledger.path.write_text('[{"name": "Board", "genes": ["p53", "CA9"]}]')
    assert store.gene_lists.named("board").placed_in(HUMAN) == (["TP53", "CA9"], "")
