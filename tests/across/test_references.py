import io
import json
import zipfile
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from lifelines.utils import concordance_index

from exprism.analysis.errors import Refusal
from exprism.analysis.outliers import OUTLIERS
from exprism.analysis.preprocess.expression import log_expression
from exprism.analysis.reference import Reference, SampleReport, changes, portable
from exprism.analysis.signature import SIGNATURE
from exprism.analysis.signature.risk import Risk
from exprism.analysis.workspace import references
from exprism.analysis.workspace.analysing import Analysis
from exprism.analysis.workspace.tasks import Fit, Read, Report

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def frozen(analysed, finish):
    store, record = analysed.store, analysed.record
    genes = tuple(analysed.cohort.genes["gene"][:3])
    finish(store, Fit.of(SIGNATURE, record, SIGNATURE.settings(genes=genes, permutations=299)))
    return finish(store, references.next_version(Analysis(store, record), "ward <b>"))


@pytest.fixture(scope="module")
def patients(analysed, study):
    """A control that has lost a gene, a treated one, and one of shuffled genes."""
    counts, samples = study(3, seed=7, prefix="<b>New")
    counts.loc[analysed.lost, "<b>New1"] //= 5
    counts["<b>New3"] = np.random.default_rng(0).permutation(counts["<b>New3"])
    counts.loc["RPS4Y1"], counts.loc["XIST"] = [300, 0, 0], [0, 300, 300]
    return counts, samples.assign(sex="female")


@pytest.fixture(scope="module")
def report_on(finish, upload, patients):
    def make(store, key, counts=patients[0], **options):
        tables = {
            "expression": [upload(store, counts, "new.tsv")],
            "samples": upload(store, patients[1], "sheet.tsv"),
        }
        reading = finish(store, Read(**tables, reference=key))
        return store.jobs.result(
            finish(store, Report(reference=key, reading=reading, **options)), SampleReport
        )

    return make


def test_the_report_gives_each_method_its_say_and_withholds_what_it_must(analysed, frozen, report_on):
    report = report_on(analysed.store, frozen, candidates=(analysed.lost, "ALB"))
    samples = report.samples
    assert samples["predicted"].tolist() == ["control", "treated", ""]
    assert samples["risk"].tolist() == ["low", "high", ""]
    assert "contradicts" in samples["sex"][0] and "agrees" in samples["sex"][1]
    assert report.sections["outliers"].calls.query("position == 0")["gene"].iloc[0] == analysed.lost
    assert report.sections["outliers"].candidates.query("position == 0")["answer"].tolist() == [
        "aberrant",
        "absent",
    ]
    assert samples["verdict"][2] == "not comparable" and not samples["searched"][2]
    assert all(
        2 not in table["position"].tolist()
        for table in (
            report.sections["outliers"].calls,
            report.sections["latent"].features,
            report.sections["supersets"].supersets,
        )
    )
    assert set(report.sections["som"].nearest.query("position == 1")["group"]) == {"treated"}
    page = report.html(0)
    assert "&lt;b&gt;New1" in page and "research use" in page and analysed.lost in page
    assert [text for text in ("<b>", "New2", "Patient", "://") if text in page] == []


def test_logs_on_another_level_get_a_portrait_but_no_risk_or_latent_place(
    analysed, frozen, report_on, patients
):
    report = report_on(analysed.store, frozen, np.log2(patients[0] + 1.5))
    assert report.samples["predicted"][1] == "treated"
    assert (
        report.sections["latent"].features.empty
        and report.sections["outliers"].calls.empty
        and (report.samples["risk"] == "").all()
    )


def test_only_a_signature_that_passes_gives_a_risk(analysed, frozen):
    fits = replace(analysed.results(), by_step={})
    good = analysed.store.jobs.result(
        Analysis(analysed.store, analysed.record).other_runs[0], SIGNATURE.result
    )
    risk = Risk.freeze(replace(fits, others=(good,)))
    np.testing.assert_allclose(risk.genes["coefficient"], good.genes["coefficient"])
    table = fits.cohort.samples
    assert (
        concordance_index(
            table["os_days"],
            -risk.percentiles(fits.cohort.genes, log_expression(fits.cohort)),
            table["os_event"],
        )
        > 0.6
    )
    assert Risk.freeze(replace(fits, others=(good,) * 20)) is None
    assert Risk.freeze(fits) is None


def exported(analysed, frozen, keep_clinical):
    references.export(analysed.store, frozen, file := io.BytesIO(), keep_clinical)
    return io.BytesIO(file.getvalue())


def test_an_imported_reference_gives_the_same_report(analysed, frozen, report_on, store, finish):
    file = exported(analysed, frozen, keep_clinical=True)
    key = finish(store, references.importing(store, store.uploads.add(file, "ward.exprism")))
    assert report_on(store, key).html() == report_on(analysed.store, frozen).html()
    with pytest.raises(Refusal, match="already a reference ward <b>, version 1"):
        references.importing(store, store.uploads.add(exported(analysed, frozen, False), "again"))
    store.delete_job(key)
    assert store.jobs.all() == store.uploads.ids() == []


def test_an_export_holds_no_name_no_clinical_value_and_no_pickle(analysed, frozen, report_on, store, finish):
    with zipfile.ZipFile(exported(analysed, frozen, keep_clinical=False)) as archive:
        for name in archive.namelist():
            content = archive.read(name)
            if name.endswith(".npy"):
                assert np.load(io.BytesIO(content), allow_pickle=False).dtype.kind in "biuf"
            else:
                text = (
                    pd.read_parquet(io.BytesIO(content)).to_csv()
                    if name.endswith(".parquet")
                    else json.dumps(json.loads(content))
                )
                assert not any(word in text for word in ("Patient", "treated", "North", "os_days")), name
    key = finish(
        store, references.importing(store, store.uploads.add(exported(analysed, frozen, False), "file"))
    )
    bare, whole = report_on(store, key), report_on(analysed.store, frozen)
    assert (bare.samples[["predicted", "risk"]] == "").all(axis=None)
    for part in ("calls", "features", "supersets"):
        pd.testing.assert_frame_equal(bare.tables()[part], whole.tables()[part])


def test_other_files_are_not_imported(analysed, frozen, store, finish):
    def zipped(members):
        with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
            for name, content in members.items():
                archive.writestr(name, content)
        return io.BytesIO(file.getvalue())

    label = {"name": "x", "version": 1, "fingerprint": "0" * 12}
    for file, cause in [
        (io.BytesIO(b"gene\tS1\n"), "not a reference"),
        (zipped({"reference.json": json.dumps({"format": portable.FORMAT + 1, **label})}), "newer Exprism"),
        (zipped({"reference.json": json.dumps({"format": 1, **label}), "../outside": "x"}), "damaged"),
    ]:
        with pytest.raises(Refusal, match=cause):
            finish(store, references.importing(store, store.uploads.add(file, "file")))
    assert not list(store.workspace.home.rglob("outside"))


def test_a_new_version_lists_the_calls_that_it_would_change(analysed, frozen, report_on, finish):
    store, record = analysed.store, analysed.record
    before = report_on(store, frozen).html()
    with pytest.raises(Refusal, match="already holds these very models"):
        references.next_version(Analysis(store, record), "WARD <b>")
    lenient = finish(store, Fit.of(OUTLIERS, record, OUTLIERS.settings(fdr=0.25)))
    second = finish(store, references.next_version(Analysis(store, record), "ward <b>"))
    store.delete_job(lenient)
    assert store.jobs.result(second, Reference).label.version == 2
    changed = references.changed_calls(store, second, lambda request: finish(store, request))
    loose = report_on(store, second)
    assert set(changed["call"]) == set(loose.sections["outliers"].calls["gene"]) - set(
        report_on(store, frozen).sections["outliers"].calls["gene"]
    )
    assert report_on(store, frozen).html() == before


def test_every_kind_of_call_is_compared(analysed, frozen, report_on):
    before = report_on(analysed.store, frozen)
    samples = before.samples.assign(risk=["low", "low", ""], searched=[False, True, False])
    fewer = replace(
        before.sections["outliers"], calls=before.sections["outliers"].calls.query("position != 0")
    )
    after = replace(before, samples=samples, sections=before.sections | {"outliers": fewer})
    rows = changes(before, after).drop(columns="sample").to_numpy().tolist()
    assert [analysed.lost, "aberrant, lower", "not searched"] in rows
    assert rows[-1] == ["Risk group", "high", "low"]
    assert changes(before, before).empty
