"""A published reference with every kind of model tells nothing private of its patients to anyone else."""

import io
import json
import zipfile
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from plotly.io.json import to_json_plotly

from exprism.analysis.reference import Reference, SampleReport, write_reference
from exprism.analysis.signature import SIGNATURE
from exprism.analysis.som import CLASSIFIER, SOM
from exprism.analysis.supersets import SUPERSETS
from exprism.analysis.sweep import SWEEP
from exprism.analysis.workspace import references
from exprism.analysis.workspace.analysing import Analysis
from exprism.analysis.workspace.store import Workspace
from exprism.analysis.workspace.tasks import Apply, Fit, Follow, Read, Report
from exprism.dashboard import shell
from exprism.dashboard.framework.view import View

pytestmark = pytest.mark.slow

MARK = "PRIVATE"
LONE = f"{MARK} diagnosis"


@pytest.fixture(scope="module")
def lab(tmp_path_factory, study, follow_up, add_cohort, finish, upload, brief_sweep):
    """Ada has published a reference. One patient, of three samples, has a group of their own."""
    workspace = Workspace(tmp_path_factory.mktemp("lab"))
    ada, ben = (workspace.store(workspace.accounts.add(name, None).id) for name in ("ada", "ben"))
    counts, samples = study(60, prefix=f"{MARK} sample ")
    patients = np.r_[[0, 0, 0], 3:60]
    samples = samples.assign(
        **follow_up(samples),
        group=samples["group"].where(patients > 0, LONE),
        patient=[f"{MARK} patient {each}" for each in patients],
        family=[f"{MARK} family {each // 2}" for each in patients],
        batch=[f"{MARK} batch {each // 20}" for each in patients],
        **{f"{MARK} remark": [f"{MARK} {each}" for each in patients]},
    )
    samples.iloc[:3, samples.columns.get_indexer(["os_days", "os_event"])] = [100, 1]
    record = add_cohort(ada, f"{MARK} cohort", counts, samples)
    som = finish(ada, Fit.of(SOM, record, SOM.settings(grid=10)))
    on_map = {"cohort": record.id, "fit": som}
    classifier = finish(ada, Follow.of(CLASSIFIER, record, som, CLASSIFIER.settings(by="group")))
    finish(ada, Fit.of(SUPERSETS, record, SUPERSETS.settings(sets="hallmark", supersets=4, epochs=10)))
    finish(ada, Fit.of(SIGNATURE, record, SIGNATURE.settings(genes=tuple(counts.index[:3]), permutations=99)))
    with brief_sweep():
        finish(ada, Fit.of(SWEEP, record))
        finish(ada, Analysis(ada, record).steps["outliers"].request)
        key = finish(ada, references.next_version(Analysis(ada, record), "ward"))
    references.publish(ada, key)
    # One new sample is that very patient, whose nearest reference samples are then their own.
    new = study(2, seed=5)[0].assign(again=counts.iloc[:, 0])

    def report(store, reference, **options):
        reading = finish(store, Read(expression=[upload(store, new, "new.tsv")], reference=reference))
        made = finish(store, Report(reference=reference, reading=reading, **options))
        return made, f"/report?reference={reference}&reading={reading}"

    return SimpleNamespace(
        ada=ada, ben=ben, key=key, record=record, on_map=on_map, classifier=classifier, new=new, report=report
    )


def everything_in(report):
    return (
        report.html()
        + json.dumps(report.summary())
        + str(report.sections["som"].classifier)
        + "".join(
            table.to_csv() for table in (*report.tables().values(), report.sections["som"].group_portraits)
        )
    )


def exported(lab, key):
    references.export(lab.ada, key, file := io.BytesIO(), keep_clinical=True)
    return io.BytesIO(file.getvalue())


def text_of(file):
    with zipfile.ZipFile(file) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    tables = (
        pd.read_parquet(io.BytesIO(each)) for name, each in members.items() if name.endswith(".parquet")
    )
    return b"".join(members.values()).decode("latin-1") + "".join(table.to_csv() for table in tables)


def test_another_user_gets_no_private_text(lab):
    assert len(references.card(lab.ben, lab.key).contents) == 6
    made, address = lab.report(lab.ben, lab.key)
    report = lab.ben.jobs.result(made, SampleReport)
    assert report.samples["predicted"][1] == "treated" and report.samples["risk"][1] == "high"
    assert "groups of fewer than 4 patients" in report.html()
    assert MARK not in everything_in(report)
    for page in (address, f"/references?reference={lab.key}", "/references", "/jobs"):
        assert MARK not in to_json_plotly(shell.page(View(lab.ben, page))), page


def test_the_file_holds_none_and_serves_another_installation(lab, store, finish):
    assert MARK not in text_of(exported(lab, lab.key))
    key = finish(store, references.importing(store, store.uploads.add(exported(lab, lab.key), "file")))
    there, here = (
        each.jobs.result(lab.report(each, reference)[0], SampleReport)
        for each, reference in ((store, key), (lab.ada, lab.key))
    )
    assert there.html() == here.html()


def test_the_owners_full_report_names_no_small_group(lab, finish, upload, brief_sweep):
    ada = lab.ada
    reading = finish(ada, Read(cohort=lab.record.id, expression=[upload(ada, lab.new, "new.tsv")]))
    request = Apply(**lab.on_map, reading=reading, follow_ups={"classifier": lab.classifier})
    with brief_sweep():
        models = finish(ada, references.as_it_stands(Analysis(ada, lab.record), request))
    made = finish(ada, Report(reference=models, reading=reading, projection=finish(ada, request)))
    assert LONE not in everything_in(ada.jobs.result(made, SampleReport))


def test_what_was_stored_with_the_label_loses_it(lab, tmp_path):
    def edit(path, change):
        path.write_text(json.dumps(change(json.loads(path.read_text()))))

    reference = lab.ada.jobs.result(lab.key, Reference)
    reference.save(tmp_path / "reference")
    clinical = tmp_path / "reference" / "clinical"
    edit(clinical / "classifier" / "fields.json", lambda old: old | {"left_out": [LONE]})
    edit(clinical / "risk" / "fields.json", lambda old: old | {"groups": [LONE, *old["groups"]]})
    reference.scorers["clinical"].groups.fillna(LONE).to_parquet(clinical / "groups.parquet")
    write_reference(Reference.load(clinical.parent), file := io.BytesIO(), True, tmp_path)
    assert MARK not in text_of(file)

    report = lab.ben.jobs.result(lab.report(lab.ben, lab.key)[0], SampleReport)
    report.save(folder := tmp_path / "report")
    fields = folder / "fields.json"
    fields.write_text(fields.read_text().replace("groups of fewer than 4 patients", LONE))
    report.sections["som"].nearest.replace({"group": {"": LONE}}).to_parquet(folder / "nearest.parquet")
    report.sections["som"].group_portraits.assign(**{LONE: 0.0}).to_parquet(
        folder / "group_portraits.parquet"
    )
    assert fields.read_text().count(LONE) == 3
    assert everything_in(SampleReport.load(folder)) == everything_in(report)
