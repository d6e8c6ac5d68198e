"""Every route, callback, section, action and figure that the app lists, tried by the wrong user."""

import inspect
import io
import json
import re
import time

import pytest

from exprism.analysis.errors import NotFound, Refusal
from exprism.analysis.reference import Reference, SampleReport
from exprism.analysis.som import SOM
from exprism.analysis.workspace import references
from exprism.analysis.workspace.analysing import Analysis
from exprism.analysis.workspace.housekeeping import remove_user
from exprism.analysis.workspace.jobs.record import State
from exprism.analysis.workspace.sample_tables import Editor
from exprism.analysis.workspace.tasks import Fit, Follow, Read, Report
from exprism.dashboard.components.card import FIGURES
from exprism.dashboard.framework.actions import _ACTIONS
from exprism.dashboard.framework.follower import start_processes_safely
from exprism.dashboard.framework.sections import _SECTIONS
from exprism.dashboard.framework.view import View
from exprism.dashboard.pages.addresses import address_of

SHELL = "shell-page"


def paths(app):
    for rule in app.server.url_map.iter_rules():
        path = rule.build(dict.fromkeys(rule.arguments, "svg"))[1]
        yield from ((method, path) for method in rule.methods - {"HEAD", "OPTIONS"})


def ids_of(store):
    """An id of each kind of thing."""
    jobs = {(j.request.kind, bool(j.request.cohort)): j.key for j in store.jobs.own()}
    return [*jobs.values(), store.uploads.ids()[0], list(store.collections.titles())[-1]]


def addresses(store):
    return sorted({address_of(View(store, ""), job) or "" for job in store.jobs.own()})


def everything(client, own_cohort, ids):
    """The answers to each id in each place where one is read."""
    for name in _SECTIONS:
        (body,) = json.loads(client.section(name, f"?cohort={own_cohort}").text)["response"].values()
        for param in {*json.loads(body["data-state"])["reads"]} - {"page", "tab", "by", "export_width"}:
            if param in ID_PARAMS:
                for each in ids:
                    yield client.section(name, f"?cohort={own_cohort}&{param}={each}").data
    for each in ids:
        address = f"?cohort={own_cohort}" + "".join(f"&{param}={each}" for param in ID_PARAMS - {"cohort"})
        for name, action in _ACTIONS.items():
            if name != "account-sign_out":
                fields = re.findall(r'fields\["(\w+)"\]', inspect.getsource(action.run))
                values = {field: [each] if field in FILE_FIELDS else each for field in fields}
                yield client.action(name, address, **values).data
        for _, path in paths(client.app):
            if path.startswith("/download"):
                yield client.post(path, {"key": each, "cohort": each, "clinical": True}).data


FILE_FIELDS = {"expression", "samples", "file", "gmt", "users"}
ID_PARAMS = {"cohort", "reading", "reference", "list", "sets", "table", "other", "som", "sweep", "rank"}
ID_PARAMS |= {"compare", "outliers", "supersets", "overview", "umap", "signature"}


def test_signed_out_only_the_sign_in_page_its_assets_and_the_health_route_answer(lab, visit):
    client = visit(lab)
    answers = {
        (m, path): client.http.open(path, method=m, json={"cohort": lab.cohort})
        for m, path in paths(client.app)
    }
    answered = {path for (_, path), answer in answers.items() if answer.status_code != 401}
    assert len(answers) > 15
    assert answered == {"/health", "/sign-in", "/assets/svg"}
    assert not any(
        word in answer.text for answer in answers.values() for word in ("Secret", "ada", str(lab.home))
    )
    assert client.section(SHELL, "summary").status_code == client.action("cohorts-delete").status_code == 401
    assert client.follow([]).status_code == 401


def test_these_tests_know_every_callback_and_route(lab, visit):
    app = visit(lab).app
    assert sum("callback" in entry for entry in app.callback_map.values()) == 3
    ours = {path.split("/")[1] for _, path in paths(app) if not path.startswith(("/_", "/svg"))}
    assert ours == {"", "assets", "download", "export", "uploads", "health", "sign-in", "signed-in"}


def test_the_owner_does_see_what_the_others_must_not(lab, visit):
    ada = visit(lab, "ada")
    assert "SecretPatient1" in ada.page(f"samples?cohort={lab.cohort}")
    report = next(address for address in addresses(lab.ada) if address.startswith("report"))
    assert "PrivatePatient1" in ada.page(report)
    assert b"SecretPatient1" in ada.post("/download/h5ad", {"cohort": lab.cohort}).data


@pytest.mark.slow
def test_a_second_user_gets_and_changes_nothing(lab, visit, tree, add_cohort, study):
    ben, before = visit(lab, "ben"), (tree(lab.ada.folder), (lab.home / "shares.json").read_bytes())
    own, ids = add_cohort(lab.ben, "mine", *study(6)).id, [lab.cohort, *ids_of(lab.ada)]
    answers = [*everything(ben, own, ids), *(ben.page(a).encode() for a in addresses(lab.ada))]
    answers += [ben.section(name, f"?cohort={lab.cohort}").data for name in _SECTIONS]
    for figure in FIGURES:
        for route in ("table", "layout", "bundle"):
            answer = ben.post(f"/export/{route}", {"figure": figure, "address": f"?cohort={lab.cohort}"})
            assert answer.status_code == 400, figure
            answers.append(answer.data)
    assert len(answers) > 2000
    assert not [answer[:300] for answer in answers if re.search(b"Secret|Private|Frozen|^PK|HDF", answer)]
    assert (tree(lab.ada.folder), (lab.home / "shares.json").read_bytes()) == before
    assert not any(re.search(b"Secret|Private", content) for content in tree(lab.ben.folder).values())


def test_anothers_id_is_answered_as_one_that_never_was(lab):
    def refusal(reach, entry):
        with pytest.raises(NotFound) as caught:
            reach(entry)
        return str(caught.value)

    ben, reference = lab.ben, references.named(lab.ada, "Frozen").key
    for reach, entry in (
        (ben.cohorts.load, lab.cohort),
        (ben.delete_cohort, lab.cohort),
        (ben.share, lab.cohort),
        (ben.jobs.get, reference),
        (ben.for_scoring, reference),
        (lambda key: references.publish(ben, key), reference),
        (ben.uploads.source, lab.ada.uploads.ids()[0]),
    ):
        assert refusal(reach, entry) == refusal(reach, "0" * len(entry))


def test_the_same_upload_is_no_cache_hit_for_another_user(lab):
    job = next(job for job in lab.ada.jobs.own() if isinstance(job.request, Read) and job.request.cohort)
    source = lab.ada.uploads.source(job.request.expression[0])
    lab.cleo.uploads.add_file(source.path, source.name)
    assert lab.cleo.submit(job.request).state is State.QUEUED


def test_a_reader_sees_the_cohort_and_its_results_by_the_owners_links_but_nothing_else(lab, visit, tree):
    cleo, before = visit(lab, "cleo"), tree(lab.ada.folder)
    hers, owners = (Analysis(each, each.cohorts.record(lab.cohort)).shown for each in (lab.cleo, lab.ada))
    assert hers == owners and hers.keys() >= {"som", "sweep", "compare"}
    som = lab.ada.fits(lab.cohort, SOM)[0].key
    assert "SecretPatient1" in cleo.page(f"portraits?cohort={lab.cohort}&som={som}&tab=gallery")
    private = [job.key for job in lab.ada.jobs.own() if not job.request.shared]
    assert len(private) >= 9
    answers = [cleo.page(address).encode() for address in addresses(lab.ada) if "reading" in address]
    answers += [
        cleo.page(f"{page}?cohort={lab.cohort}").encode() for page in ("jobs", "new-sample", "cohorts")
    ]
    for key in private:
        assert not lab.cleo.jobs.find(key)
        answers += [cleo.post(f"/download/{route}", {"key": key}).data for route in ("report", "reference")]
    assert not any(re.search(b"Private|Frozen|^PK", answer) for answer in answers)
    assert not any(
        isinstance(j.request, Follow) and "Private" in j.model_dump_json() for j in lab.cleo.jobs.all()
    )
    for change in (
        lambda: lab.cleo.cohorts.rename(lab.cohort, "x"),
        lambda: Editor(lab.cleo.cohorts, lab.cohort).edit(lambda old: old, lambda *_: ""),
        lambda: lab.cleo.cohorts.undo_edit(lab.cohort),
        lambda: lab.cleo.cohorts.derive(lab.cohort, "x", [0], keep=False),
        lambda: lab.cleo.submit(
            references.next_version(Analysis(lab.cleo, lab.cleo.cohorts.record(lab.cohort)), "x")
        ),
        lambda: lab.cleo.delete_cohort(lab.cohort),
        lambda: lab.cleo.delete_job(som),
        lambda: lab.cleo.share(lab.cohort, lab=True),
    ):
        with pytest.raises(Refusal, match=r"owner"):
            change()
    assert tree(lab.ada.folder) == before


@pytest.mark.parametrize("ending", ["unshare", "delete", "remove the owner"])
def test_a_readers_models_go_with_the_cohort_and_her_uploads_stay(lab, finish, upload, study, tree, ending):
    cleo = lab.cleo
    fit = finish(cleo, Fit.of(SOM, cleo.cohorts.record(lab.cohort), SOM.settings(grid=11)))
    reading = finish(cleo, Read(cohort=lab.cohort, expression=[upload(cleo, study(2)[0], "hers.tsv")]))
    assert cleo.jobs.get(fit).owner == cleo.owner and not lab.ada.jobs.find(fit)
    {
        "unshare": lambda: lab.ada.share(lab.cohort),
        "delete": lambda: lab.ada.delete_cohort(lab.cohort),
        "remove the owner": lambda: remove_user(lab, lab.ada.owner),
    }[ending]()
    assert [job.key for job in cleo.jobs.all()] == [reading]
    assert cleo.cohorts.all() == []
    assert not any(b"Secret" in content for content in tree(cleo.folder).values())


def test_deleting_leaves_no_file_behind(lab, tree):
    (lab.home / "contents.json").unlink()  # The stored workspace's answer key, which Exprism never wrote.
    for record in lab.ada.cohorts.own():
        lab.ada.delete_cohort(record.id)
    lab.ada.delete_job(references.named(lab.ada, "Frozen").key)
    lab.ada.delete_collection(list(lab.ada.collections.titles())[-1])
    assert tree(lab.ada.folder) == {}
    assert not any(re.search(b"Secret|Private", content) for content in tree(lab.home).values())


@pytest.mark.slow
def test_a_published_reference_scores_but_is_not_read_or_exported(lab, visit, finish, add_cohort, study):
    key, ben, store = references.named(lab.ada, "Frozen").key, visit(lab, "ben"), lab.ben
    (hers,) = references.reports(lab.ada, key)
    source = lab.ada.uploads.source(lab.ada.jobs.get(hers.request.reading).request.expression[0])
    references.publish(lab.ada, key)
    assert "Frozen, version 1" in ben.page("references?")
    answers = list(everything(ben, add_cohort(store, "mine", *study(6)).id, [key]))
    assert not any(re.search(b"Secret|Private|^PK", answer) for answer in answers)
    for reach in (
        lambda: store.jobs.result(key, Reference),
        lambda: references.export(store, key, io.BytesIO(), False),
        lambda: store.delete_job(key),
        lambda: references.publish(store, key, False),
    ):
        with pytest.raises(Refusal):
            reach()

    reading = finish(store, Read(reference=key, expression=[store.uploads.add_file(source.path, "his.csv")]))
    his = store.jobs.result(finish(store, Report(reference=key, reading=reading)), SampleReport)
    original = lab.ada.jobs.result(hers.key, SampleReport)
    assert (
        his.samples["predicted"].tolist() == original.samples["predicted"].tolist() == ["control", "treated"]
    )
    assert (
        his.sections["outliers"].calls["gene"].tolist()
        == original.sections["outliers"].calls["gene"].tolist()
    )
    assert 0 < his.sections["latent"].cloud.shape[1] <= original.sections["latent"].cloud.shape[1] / 3
    assert not set(his.sections["latent"].cloud[0]) & set(original.sections["latent"].cloud[0])
    assert not lab.ada.jobs.find(reading)

    lab.ada.delete_job(key)
    assert references.published(store) == []
    assert "PrivatePatient1" in ben.page(f"report?reference={key}&reading={reading}")


@pytest.mark.slow
def test_only_its_owner_hears_of_a_jobs_progress(lab, visit):
    start_processes_safely()
    job = lab.ada.submit(Fit.of(SOM, lab.ada.cohorts.record(lab.cohort), SOM.settings(grid=12)))
    lab.ada.jobs.start(job.key)
    lab.ada.jobs.report_progress(job.key, 0.5, "Secret step")
    ada, ben = visit(lab, "ada"), visit(lab, "ben")
    hers, his = (
        "?cacheKey={cacheKey}&job={job}".format(**each.follow([job.key]).json) for each in (ada, ben)
    )
    deadline, heard = time.monotonic() + 90, 0
    while heard < 2:
        assert time.monotonic() < deadline
        time.sleep(0.3)
        assert "Secret" not in ben.follow([job.key], hers).text + ben.follow([job.key], his).text
        heard += "Secret step" in ada.follow([job.key], hers).text
    lab.ada.jobs.cancel(job.key)


def test_a_bug_is_logged_under_the_users_code_without_its_data(lab, visit, monkeypatch, caplog):
    def fail(view):
        raise KeyError(view.cohort.samples.index[0])

    monkeypatch.setitem(_SECTIONS, "failing", fail)
    shown = visit(lab, "ada").section("failing", f"?cohort={lab.cohort}").text
    assert re.search(r"error code (\w+)", shown)[1] in caplog.text
    assert "KeyError" in caplog.text and "in fail" in caplog.text
    assert "Secret" not in caplog.text
