"""Pages agree with each other, and show the very map, cohort and report that their address names."""

import pytest
from plotly.io.json import to_json_plotly
from scipy import stats

from exprism.analysis.genes.annotation import annotate
from exprism.analysis.genes.enrichment import over_representation
from exprism.analysis.genes.sets import Collection
from exprism.analysis.genes.species import human_genes
from exprism.analysis.method import Results
from exprism.analysis.outliers import OUTLIERS
from exprism.analysis.readers import Source
from exprism.analysis.som import SOM
from exprism.analysis.summary.finders import finders_of_set
from exprism.analysis.sweep import COVERAGE, SWEEP, Coverage
from exprism.analysis.workspace import examples, references
from exprism.analysis.workspace.analysing import Analysis
from exprism.analysis.workspace.store import Store, Workspace
from exprism.analysis.workspace.tasks import Fit, Follow, Read, Report
from exprism.dashboard import shell
from exprism.dashboard.components.card import FIGURES
from exprism.dashboard.framework.view import View
from exprism.dashboard.pages import lookup, report

pytestmark = pytest.mark.slow


def drawn(store, address):
    return to_json_plotly(shell.page(View(store, address)))


@pytest.fixture(scope="module")
def shipped(tmp_path_factory, install_examples):
    store = install_examples(Workspace(tmp_path_factory.mktemp("home")).store())
    return Analysis(store, examples.named(store, "example-colon"))


@pytest.fixture
def at_once(monkeypatch, finish):
    def ensure(store, request):
        return store.jobs.find(store.key(request)) or store.jobs.get(finish(store, request))

    monkeypatch.setattr(Store, "ensure", ensure)


@pytest.mark.parametrize("name", ["HALLMARK_E2F_TARGETS", "HALLMARK_HYPOXIA", "REACTOME_CELL_CYCLE_MITOTIC"])
def test_a_set_has_the_same_p_and_fdr_on_its_own_page_as_on_each_methods(shipped, name):
    fits = Results(shipped.cohort, {"som": shipped.results()["som"], "rank": shipped.results()["rank"]})
    found, sets = finders_of_set(fits, name).set_index("method"), name.partition("_")[0].lower()
    for method, figure, param in (
        ("som", "portraits-spots-gene_sets", "at"),
        ("rank", "ranking-lists-gene_sets", "of"),
    ):
        row = found.loc[method]
        view = View(shipped.store, f"?cohort={shipped.record.id}&sets={sets}&{param}={row['id']}")
        there = FIGURES[figure](view).table.set_index("set").loc[name]
        assert (there["overlap"], there["p_value"], there["fdr"]) == (
            row["overlap"],
            row["list_p_value"],
            row["fdr"],
        )


def test_coverage_counts_the_sets_that_it_lists_and_no_part_exceeds_the_whole(shipped):
    store, sweep = shipped.store, shipped.steps["sweep"].job.key
    coverage = store.jobs.result(store.key(Follow.of(COVERAGE, shipped.record, sweep)), Coverage)
    pooled = coverage.curves.query("scope == 'all' and data == 'real'").pivot(index="k", columns="algorithm")
    counts = pooled["captured"].ffill()
    assert counts["all"].iloc[-1] == len(coverage.captured) > 10
    assert (counts.max(axis=1) == counts["all"]).all() and (counts.diff().iloc[1:] >= 0).all(axis=None)
    assert coverage.captured["found_by"].str.contains("dae").sum() == counts["dae"].iloc[-1]


def test_one_uploaded_set_is_tested_among_the_coding_genes():
    table = human_genes().table
    coding, other = (
        list(table.index[table["type"] == kind][:n]) for kind, n in (("protein-coding", 900), ("ncRNA", 600))
    )
    coding = list(filter(human_genes().is_coding, coding))
    genes, sets = annotate([*coding, *other]), Collection.from_sets({"mine": coding[:100]})
    symbols = sets.symbols_of(genes)
    (p_value,) = over_representation(symbols[80:200], symbols, sets)["p_value"]
    assert p_value == pytest.approx(stats.hypergeom.sf(19, len(coding), 100, 120))


def test_uploads_of_one_name_differ_and_their_untested_sets_are_named(shipped, tmp_path):
    store, genes = shipped.store, list(shipped.results()["som"].genes["symbol"])
    ids = []
    for start in (0, 50):
        lines = ["\t".join(["big", "", *genes[start : start + 40]]), "tiny\t\tTP53\tMYC", "hollow\tnothing"]
        (tmp_path / "sets").write_text("\n".join(lines))
        ids.append(store.collections.add(Source(tmp_path / "sets", "mine.gmt")))
    titles = store.collections.titles()
    assert len(set(titles.values())) == len(titles) and all(
        titles[each].startswith("mine.gmt (") for each in ids
    )
    assert "genes analysed: tiny, hollow." in drawn(
        store, f"portraits?cohort={shipped.record.id}&sets={ids[0]}"
    )


def test_search_and_the_pages_that_it_leads_to_keep_the_chosen_map(store, study, add_cohort, finish):
    record = add_cohort(store, "study", *study())
    older, _ = (finish(store, Fit.of(SOM, record, SOM.settings(grid=grid))) for grid in (10, 12))
    for text, figure in (("AK2", "gene-place"), ("e2f targets", "gene_set-place"), ("S3", "sample-portrait")):
        address = lookup.find.run(View(store, f"portraits?som={older}"), {"text": text}).address
        assert len(FIGURES[f"lookup-{figure}"](View(store, address)).table) == 100


def test_a_deleted_cohort_is_not_replaced_by_another(store, study, add_cohort, finish, brief_sweep, at_once):
    own, gone, _ = (
        add_cohort(store, name, *study(40, seed)) for seed, name in enumerate(["own", "gone", "rest"])
    )
    store.delete_cohort(gone.id)
    with brief_sweep():
        finish(store, Fit.of(SWEEP, own))
        address = f"sweep?cohort={own.id}&tab=transfer"
        assert "Scores in rest" in drawn(store, address)
        page = drawn(store, f"{address}&other={gone.id}")
    assert "was deleted" in page and "Scores in" not in page


def test_a_sample_table_keeps_a_reports_candidates(store, study, add_cohort, upload, finish, at_once):
    record = add_cohort(store, "study", *study())
    for method in (SOM, OUTLIERS):
        finish(store, Fit.of(method, record))
    key = finish(store, references.next_version(Analysis(store, record), "ward"))
    counts, samples = study(2, seed=5)
    read = Read(reference=key, expression=[upload(store, counts, "new.tsv")])
    first = finish(store, Report(reference=key, reading=(reading := finish(store, read))))
    named = report.name_candidates.run(
        View(store, f"report?reference={key}&reading={reading}"), {"names": "AK2"}
    )
    again = finish(store, read.with_sample_tables([upload(store, samples, "sheet.tsv")]))
    assert "Within range" in drawn(
        store, f"report?reference={key}&reading={again}&report={named.params['report']}"
    )
    assert "Within range" in drawn(store, f"report?reference={key}&reading={reading}&report={first}")
