"""What a user gets of another's cohort, and what stays theirs when it is taken away."""

import io
import re
import zipfile
from collections import Counter
from dataclasses import replace

import pytest

from exprism.analysis.differential import DIFFERENTIAL
from exprism.analysis.errors import NotFound
from exprism.analysis.overview import OVERVIEW
from exprism.analysis.readers import Source
from exprism.analysis.som import CLASSIFIER, SOM
from exprism.analysis.util import files
from exprism.analysis.workspace import references, workbooks
from exprism.analysis.workspace.analysing import Analysis
from exprism.analysis.workspace.housekeeping import remove_user, tidy
from exprism.analysis.workspace.sample_tables import Editor
from exprism.analysis.workspace.store import Workspace
from exprism.analysis.workspace.tasks import Apply, Fit, Follow, Read, Report
from exprism.dashboard.components.card import FIGURES
from exprism.dashboard.components.sharing import share
from exprism.dashboard.exports.bundle import bundle
from exprism.dashboard.framework.view import View
from exprism.dashboard.pages.addresses import address_of
from exprism.dashboard.pages.differential.choices import kept_contrasts
from exprism.dashboard.pages.registry import pages

MARKER = re.compile(rb"Zzyzx[A-Z][a-z]+")


@pytest.fixture
def marked(tmp_path, study, upload, finish):
    """Ada shares a subset with Ben. Whatever is not in its table today has a name that starts with Zzyzx."""
    lab = Workspace(tmp_path / "lab")
    lab.ada, lab.ben = (lab.store(lab.accounts.add(name, "a long password").id) for name in ("ada", "ben"))
    ada, (counts, samples) = lab.ada, study(26)
    names = {"S25": "ZzyzxExcluded1", "S26": "ZzyzxExcluded2"}
    counts, samples = counts.rename(columns=names), samples.rename(index=names)
    samples.loc["ZzyzxUnmatched"] = ["control", 50.5]
    samples.loc["ZzyzxExcluded1", "group"] = "ZzyzxGroup"
    samples["ZzyzxVariable"] = ["ZzyzxPositive", "ZzyzxNegative", "ZzyzxNegative"] * 9
    read = Read(
        expression=[upload(ada, counts, "ZzyzxCounts.tsv")], samples=upload(ada, samples, "ZzyzxTable.tsv")
    )
    parent = ada.accept(finish(ada, read), "ZzyzxParent")
    Editor(ada.cohorts, parent.id).order("group", ["ZzyzxGroup", "control", "treated"])
    editor = Editor(ada.cohorts, ada.cohorts.derive(parent.id, "Subset", [24, 25], keep=False).id)

    def fit(method, **settings):
        return finish(ada, Fit.of(method, ada.cohorts.record(editor.cohort_id), method.settings(**settings)))

    editor.merge("group", ["treated"], "ZzyzxOld")
    fit(OVERVIEW)
    fit(DIFFERENTIAL, by="ZzyzxVariable", case="ZzyzxPositive", control="ZzyzxNegative")
    fit(DIFFERENTIAL, by="group", case="ZzyzxOld", control="control")
    lab.map, record = fit(SOM, grid=10), ada.cohorts.record(editor.cohort_id)
    for variable in ("ZzyzxVariable", "group"):
        finish(ada, Follow.of(CLASSIFIER, record, lab.map, CLASSIFIER.settings(by=variable)))
    editor.merge("group", ["ZzyzxOld"], "treated")
    samples.iloc[:24, :2].to_csv(table := tmp_path / "table.csv")
    editor.take([Source(table, "ZzyzxReplacement.csv")], {}, add=False)
    editor.set_cell("group", 0, "ZzyzxUndone")
    ada.cohorts.undo_edit(editor.cohort_id)
    fit(OVERVIEW)
    finish(
        ada,
        Read(cohort=editor.cohort_id, expression=[upload(ada, study(2, 5, "ZzyzxNew")[0], "ZzyzxNew.tsv")]),
    )
    lab.record = ada.cohorts.record(editor.cohort_id)
    lab.reference = finish(ada, references.next_version(Analysis(ada, lab.record), "Published"))
    references.publish(ada, lab.reference)
    ada.share(lab.record.id, [lab.ben.owner])
    return lab


def full_report(store, record, som, finish, upload, study):
    """As the New sample page makes it."""
    reading = finish(
        store, Read(cohort=record.id, expression=[upload(store, study(2, 7, "Own")[0], "own.tsv")])
    )
    projection = Apply(cohort=record.id, fit=som, reading=reading)
    models = finish(store, references.as_it_stands(Analysis(store, record), projection))
    return finish(store, Report(reference=models, reading=reading, projection=finish(store, projection)))


def unpacked(content):
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        return b"".join(map(archive.read, archive.namelist()))


def all_that_one_gets(lab, name, visit, exprism, tree, out):
    client, store, cohort = visit(lab, name), getattr(lab, name), lab.record.id
    addresses = {f"{page}?cohort={cohort}" for page in pages()}
    addresses |= {
        address_of(View(each, ""), job) or "" for each in (lab.ada, store) for job in each.jobs.own()
    }
    got = [client.page(address).encode() for address in addresses]
    got.append(client.section("shell-sidebar", f"?cohort={cohort}").data)
    for figure, draw in FIGURES.items():
        order = {"figure": figure, "address": f"?cohort={cohort}&sample=1&gene=AK2"}
        if (table := client.post("/export/table", order)).status_code == 200:
            made = replace(draw(view := View(store, order["address"])), plot=None)
            got += [
                table.data,
                client.post("/export/layout", order).data,
                unpacked(bundle(view, figure, made, b"")),
            ]
    for route in ("cohort-report", "h5ad"):
        got.append(client.post(f"/download/{route}", {"cohort": cohort}).data)
    view, book = View(store, f"?cohort={cohort}"), lab.home.parent / f"{name}.xlsx"
    workbooks.writer(store, view.record, DIFFERENTIAL, kept_contrasts(view))(book)
    got.append(unpacked(book.read_bytes()))
    for job in (*lab.ada.jobs.own(), *store.jobs.own()):
        got.append(client.post("/download/report", {"key": job.key}).data)
    for words in (
        ["list"],
        ["reference", "list"],
        ["export", "Subset", "--out", out],
        ["som", "Subset", "--grid", 10, "--out", out / "map"],
    ):
        got.append(exprism(lab, *words, user=name).encode())
    return b"\n".join(
        [*got, *tree(out).values(), *(job.model_dump_json().encode() for job in store.jobs.all())]
    )


@pytest.mark.slow
def test_a_guest_gets_no_word_of_a_shared_cohorts_past(
    marked, visit, exprism, tree, tmp_path, finish, upload, study
):
    ben = marked.ben
    full_report(ben, ben.cohorts.record(marked.record.id), marked.map, finish, upload, study)
    new = Read(reference=marked.reference, expression=[upload(ben, study(2, 8, "Own")[0], "own.tsv")])
    finish(ben, Report(reference=marked.reference, reading=finish(ben, new)))
    his = all_that_one_gets(marked, "ben", visit, exprism, tree, tmp_path / "his")
    assert all(word in his for word in (b"S24", b"treated", b"Own1", b"reproduce", b"Published"))
    assert set(MARKER.findall(his)) == set()
    comparison = Analysis(ben, ben.cohorts.record(marked.record.id)).steps["compare"]
    assert comparison.done and comparison.job.request.settings["case"] == "treated"

    ada = visit(marked, "ada")
    hers = "".join(ada.page(f"{page}?cohort={marked.record.id}") for page in ("cohorts", "samples", "jobs"))
    expected = {"Excluded", "Parent", "Counts", "Group", "Variable", "Old", "Replacement", "New"}
    assert {word.decode()[5:] for word in MARKER.findall(hers.encode())} >= expected


def test_a_cohort_that_was_shared_by_an_earlier_release_loses_its_past_too(lab, visit):
    subset = lab.ada.cohorts.named("Private subset")
    assert "Secret cohort: SecretPatient1" in subset.lineage[-1]
    lab.ada.share(subset.id, [lab.ben.owner])
    ben = visit(lab, "ben")
    shown = (
        ben.page(f"cohorts?cohort={subset.id}")
        + ben.post("/download/cohort-report", {"cohort": subset.id}).text
    )
    assert "Derived from another cohort" in shown and "Secret cohort" not in shown


@pytest.mark.slow
@pytest.mark.parametrize("ending", ["unshare", "delete the map", "delete the cohort", "remove the owner"])
def test_a_guests_report_and_upload_still_open_after(marked, ending, visit, finish, upload, study):
    ada, ben, cohort = marked.ada, marked.ben, marked.record.id
    report = ben.jobs.get(full_report(ben, ben.cohorts.record(cohort), marked.map, finish, upload, study))
    alone = Read(cohort=cohort, expression=[upload(ben, study(2, 9, "Alone")[0], "alone.tsv")])
    alone, client = ben.jobs.get(finish(ben, alone)), visit(marked, "ben")
    before = client.post("/download/report", {"key": report.key}).data
    {
        "unshare": lambda: ada.share(cohort),
        "delete the map": lambda: ada.delete_job(marked.map),
        "delete the cohort": lambda: ada.delete_cohort(cohort),
        "remove the owner": lambda: remove_user(marked, ada.owner),
    }[ending]()
    tidy(ben)
    assert {job.key for job in ben.jobs.own()} == {report.key, report.request.reading, alone.key}
    assert client.post("/download/report", {"key": report.key}).data == before
    assert "Report on own.tsv" in client.page("references?")
    assert "Own1" in client.page(address_of(View(ben, ""), report))
    assert "Alone1" in client.page(address_of(View(ben, ""), alone))


def test_an_older_copy_of_the_sharing_form_gives_no_access_back(lab, visit):
    ada, readers = visit(lab, "ada"), [lab.cleo.owner, lab.ben.owner]

    def stamp():
        return re.search(r'seen\\": \\"(\w+)', ada.page(f"cohorts?cohort={lab.cohort}"))[1]

    old = stamp()
    assert "error" not in ada.act(share.name, id=lab.cohort, users=[], seen=old)
    assert "changed elsewhere" in ada.act(share.name, id=lab.cohort, users=readers, seen=old)["error"]
    assert lab.cleo.cohorts.all() == lab.ben.cohorts.all() == []
    ada.act(share.name, id=lab.cohort, users=[lab.ben.owner], seen=stamp())
    assert (bool(lab.cleo.cohorts.find(lab.cohort)), bool(lab.ben.cohorts.find(lab.cohort))) == (False, True)


def test_the_admin_gets_a_new_folder_once_a_user_has_taken_the_old_one(store, exprism, study, tmp_path):
    study(6)[0].to_csv(counts := tmp_path / "counts.csv")

    def names(user=""):
        return [line.split("\t")[0] for line in exprism(store.workspace, "list", user=user).splitlines()]

    for user, before, after in (("ada", "first", "second"), ("ben", "second", "third")):
        if user == "ada":
            exprism(store.workspace, "import", before, counts)
        exprism(store.workspace, "user", "add", user, "--password-stdin", "--take-local")
        exprism(store.workspace, "import", after, counts)
        assert (names(user), names()) == ([before], [after])
        assert before in exprism(store.workspace, "user", "remove", user, status=2)
        exprism(store.workspace, "user", "remove", user, "--yes")
        assert names() == [after]


def test_a_drawing_reads_each_record_once_and_the_next_reads_it_afresh(lab, monkeypatch):
    read, original = Counter(), files.read_record
    monkeypatch.setattr(
        files, "read_record", lambda path, *more: read.update([str(path)]) or original(path, *more)
    )
    view = View(lab.cleo, f"?cohort={lab.cohort}", records={})
    view.causes(job.key for method in (OVERVIEW, SOM) for job in view.fits(method))
    assert len(read) > 20 and max(count for path, count in read.items() if path.endswith("job.json")) == 1
    lab.ada.share(lab.cohort)
    with pytest.raises(NotFound):
        View(lab.cleo, f"?cohort={lab.cohort}", records={}).fits(SOM)
