"""The numbers of a report's first page, against other answers and planted truths."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from scipy import stats

from exprism.analysis.core import Cohort, Units
from exprism.analysis.errors import NotFound, Refusal
from exprism.analysis.genes.annotation import annotate
from exprism.analysis.genes.species import Species, human_genes
from exprism.analysis.method import Results, silent
from exprism.analysis.outliers import OUTLIERS
from exprism.analysis.outliers.genome import Genome
from exprism.analysis.preprocess.expression import log_expression
from exprism.analysis.programmes import PROGRAMMES
from exprism.analysis.readers import Reading
from exprism.analysis.readers.examples import read_example
from exprism.analysis.reference import Label, SampleReport, freeze, report
from exprism.analysis.signature import SIGNATURE
from exprism.analysis.som import SOM
from exprism.analysis.som.outlines import outline
from exprism.analysis.stats.extremes import unusual
from exprism.analysis.workspace.admin import backup
from exprism.dashboard.cli import main

LABEL = Label(name="ward", version=1, fingerprint="0" * 12)


@pytest.fixture(scope="module")
def geuvadis():
    return read_example("geuvadis")


@pytest.fixture(scope="module")
def lines(geuvadis):
    known = geuvadis.cohort.select(range(60))
    fits = {"som": SOM.fit(known, SOM.settings(grid=10), silent)}
    return freeze(
        LABEL, Results(known, fits | {"outliers": OUTLIERS.fit(known, OUTLIERS.settings(), silent)})
    )


@pytest.fixture(scope="module")
def ward(study, follow_up, geuvadis):
    """A reference with a signature, its cohort, a maker of new ones, and a maker of reports."""

    def cohort(*options):
        counts, samples = study(*options)
        samples = samples.assign(**follow_up(samples))
        return Cohort(counts.to_numpy(np.float32), annotate(list(counts.index)), samples, Units.COUNTS)

    known = cohort(120)
    fits = {"som": SOM.fit(known, SOM.settings(grid=10), silent)}
    fits["programmes"] = PROGRAMMES.fit(known, PROGRAMMES.settings(), silent)
    genes = tuple(known.genes["gene"][:6])
    settings = SIGNATURE.settings(genes=genes, time="os_days", event="os_event", permutations=99)
    reference = freeze(LABEL, Results(known, fits, others=(SIGNATURE.fit(known, settings, silent),)))

    def made(new, *genes, on=reference, **options):
        return report(on, Reading(new, geuvadis.receipt), genes, **options)

    return reference, known, cohort, made


@pytest.mark.parametrize("n", [25, 60, 250])
def test_about_one_ordinary_real_sample_in_a_hundred_has_an_unusual_score(n):
    logs, rng = log_expression(read_example("colon").cohort), np.random.default_rng(0)
    draws = (logs[rng.choice(len(logs), 10)][:, rng.permutation(430)[: n + 1]] for _ in range(600))
    assert np.mean([unusual(each[:, 0], each[:, 1:]).any() for each in draws]) <= 0.025


def test_what_is_unusual_alone_is_not_among_many():
    known, own = np.random.default_rng(0).normal(size=(200, 1000)), np.r_[3.3, 6, np.nan, np.zeros(197)]
    assert unusual(own[:1], known[:1]).tolist() == [True]
    assert np.flatnonzero(unusual(own, known)).tolist() == [1]


def test_a_genes_percentile_is_its_rank_in_the_reference(ward):
    reference, known, cohort, made = ward
    new, names = cohort(8, 3), known.genes["gene"][50:70].tolist()
    table = made(new, *names).sections["genes"].genes_of_interest
    logs, own = log_expression(known)[50:70], reference.scale.factors(new).logs(new.values)[50:70]
    expected = [stats.percentileofscore(logs[g], own[g, i], "mean") for i in range(8) for g in range(20)]
    np.testing.assert_allclose(table["percentile"], expected, atol=2)


def test_each_gene_of_interest_is_answered_for_and_only_a_planted_one_is_unusual(ward):
    _, known, cohort, made = ward
    new, (lost, plain, gone) = cohort(1, 3), known.genes["gene"][[200, 201, 202]]
    new.values[200], new.values[202] = 0, np.nan
    whole = made(new, lost, plain, gone, "XIST", "<b>x")
    table = whole.sections["genes"].genes_of_interest
    assert table["unusual"].tolist() == [True, False, False, False, False] and table["percentile"][0] == 0
    assert table["note"][2:].tolist() == [
        "Not measured here.",
        "Absent from the reference.",
        "No gene of this name is known.",
    ]
    assert whole.html().count("unusually low") == 1 and "<b>" not in whole.html()


@pytest.mark.slow
def test_cell_lines_get_a_proliferation_score_and_none_for_cells_that_they_lack(geuvadis, lines):
    new = geuvadis.cohort.select(range(60, 80))
    whole = report(lines, replace(geuvadis, cohort=new))
    table = whole.sections["core"].core_programmes
    assert set(table["name"]) == {"Proliferation"}
    outside = log_expression(new)[new.genes["symbol"] == "CCNA2"][0]
    assert stats.spearmanr(table["percentile"], outside[table["position"]]).statistic > 0.6
    assert all(f"{name}: not scored" in whole.html(0) for name in ("Immune", "Stromal"))


def test_a_centred_batch_of_another_platform_is_placed_by_its_own_z_scores(ward, tmp_path):
    _, known, cohort, made = ward
    new, rng, gene = cohort(30, 3), np.random.default_rng(0), known.genes["gene"][0]
    bent = 0.8 * np.log2(new.values + 1) + rng.normal(3, 0.7, (new.n_genes, 1))
    arrays, treated = replace(new, values=bent.astype(np.float32), units=Units.LOG), np.arange(30) % 2 == 1
    assert (made(arrays).samples["risk"] == "").all()
    made(arrays, gene, centre=True).save(tmp_path)
    centred = SampleReport.load(tmp_path)
    assert np.mean((centred.samples["risk"] == "high") == treated) > 0.9
    for table in (
        centred.tables()["genes_of_interest"],
        centred.tables()["programmes"].query("programme == 'P1'"),
    ):
        assert np.mean((table["percentile"] > 50) == treated) > 0.9
    assert "z-scores within the batch" in centred.html(0)


def test_a_signature_does_without_a_gene_but_not_without_most(ward):
    _, _, cohort, made = ward
    new = cohort(10, 3)
    whole = made(new).samples
    new.values[0], new.values[:5, 9] = np.nan, np.nan
    fewer = made(new)
    assert fewer.samples["risk"].tolist() == [*whole["risk"][:9], ""]
    assert "weight were not measured" in fewer.html(0) and "most of the signature" in fewer.html(9)


def test_an_earlier_reference_and_report_say_what_they_lack(ward):
    reference, known, cohort, made = ward
    kept = {name: each for name, each in reference.scorers.items() if name not in ("core", "genes")}
    whole = made(cohort(1, 3), known.genes["gene"][0], on=replace(reference, scorers=kept))
    assert whole.html().count("Freeze its cohort again") == 2
    assert "An earlier Exprism" in replace(whole, samples=whole.samples.drop(columns="depth")).html()


@pytest.fixture(scope="module")
def genome():
    table = human_genes().table
    return Genome.of(annotate(table.index[table["type"] == "protein-coding"].tolist()))


def test_bands_run_from_the_tip_of_p_to_the_tip_of_q(genome):
    wanted = ["1p36.33", "1p36.11", "1p11.2", "1q21.1", "1q44", "2p25.3", "10q26.3", "Xp22.33", "Yq11.221"]
    assert genome.bands["band"][genome.bands["band"].isin(wanted)].tolist() == wanted
    assert Genome.of(annotate(["Actb", "Mlh1", "Alb"], species=Species.MOUSE)).bands.empty


def test_a_run_has_the_binomial_p_and_scattered_calls_have_none(genome):
    rng, sizes = np.random.default_rng(0), genome.bands["genes"].to_numpy()
    false = [genome.runs(rng.choice(genome.places, 40), rng.random(40) < 0.7, sizes) for _ in range(300)]
    assert sum(map(bool, false)) <= 3
    at = genome.bands["band"].tolist().index("7q22.1")
    elsewhere = genome.bands.index[genome.bands["chromosome"] != "7"][::50][:15]
    (run,) = genome.runs(np.r_[[at] * 25, elsewhere, at], np.arange(41) < 40, sizes)
    assert (genome.title(run), run.members.tolist()) == ("7q22.1", list(range(25)))
    stretches = sum(n * (n + 1) for n in genome.bands["chromosome"].value_counts())
    expected = stretches * stats.binomtest(25, 40, sizes[at] / sizes.sum(), "greater").pvalue
    assert np.log(run.p_value) == pytest.approx(np.log(expected))


@pytest.mark.slow
def test_a_planted_gain_is_one_finding(geuvadis, lines):
    new = geuvadis.cohort.select([70])
    bands = human_genes().table["band"].reindex(new.genes["human_symbol"]).to_numpy()
    new = replace(new, values=new.values * np.where(bands == "7q22.1", 4, 1)[:, None])
    made = report(lines, replace(geuvadis, cohort=new))
    section = made.sections["outliers"]
    assert section.runs[["run", "direction"]].to_numpy().tolist() == [["7q22.1", "higher"]]
    assert section.runs["genes"][0] == (section.calls["band"] == "7q22.1").sum() > 20
    changes = pd.Series(section.band_changes[:, 0], section.bands["band"])
    assert changes["7q22.1"] == pytest.approx(2, abs=0.3)
    assert "7q22.1: " in made.html().partition('class="details"')[0]


def test_an_outline_follows_the_image_whose_first_row_is_at_the_bottom():
    path, x, y = outline(np.arange(100) == 12)
    assert (set(path.split("M")[1:]), x, y) == ({"2 8h1", "2 9h1", "2 8v1", "3 8v1"}, 2.5, 8.5)


def test_a_saved_list_is_its_owners_and_outlasts_a_restore(store, tmp_path):
    lists = store.gene_lists
    assert lists.save("Board", ["MLH1"]).startswith("Saved")
    assert lists.save(" board ", ["MSH2", "her2"]).startswith("Replaced")
    for name, genes in (("", ["MLH1"]), ("Empty", []), ("Long", ["A" * 501])):
        with pytest.raises(Refusal):
            lists.save(name, genes)
    assert store.workspace.store("another").gene_lists.all() == []
    backup.back_up(store.workspace, tmp_path / "backup.zip")
    lists.remove("BOARD")
    with pytest.raises(NotFound):
        lists.named("board")
    restored = backup.restore(tmp_path / "backup.zip", tmp_path / "new").store()
    assert restored.gene_lists.named("Board").genes == ("MSH2", "her2")


def test_the_commands_keep_lists_and_refuse_an_unknown_one(tmp_path):
    def exprism(*words):
        return CliRunner().invoke(main, words, env={"EXPRISM_HOME": str(tmp_path / "home")})

    exprism("gene-list", "save", "Board", "MLH1,MSH2", "her2")
    assert exprism("gene-list", "list").output == "Board\tMLH1, MSH2, her2\n"
    refused = exprism("gene-list", "delete", "Other")
    assert refused.exit_code == 2 and "There are: Board." in refused.output
    exprism("gene-list", "delete", "board")
    assert exprism("gene-list", "list").output == ""
