"""From four STAR files to a page for each patient, against a reference of cell lines that later grows."""

import re
import shutil
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

from exprism.analysis.outliers import OUTLIERS
from exprism.analysis.shipped import PRECOMPUTED
from exprism.analysis.som import SOM
from exprism.analysis.workspace import references
from exprism.analysis.workspace.analysing import Analysis
from exprism.analysis.workspace.store import Workspace
from exprism.analysis.workspace.tasks import Fit, Read

GEUVADIS = PRECOMPUTED / "examples" / "geuvadis"
TIMMDC1, Y_GENES = "ENSG00000113845", ["ENSG00000067048", "ENSG00000129824"]
PATIENTS = ["Solved", "Swapped", "Degraded", "Plain"]


def star_file(counts, path):
    """A reverse-stranded library."""
    table = pd.DataFrame({"both": counts, "forward": counts // 50, "reverse": counts})
    totals = "".join(
        f"N_{kind}\t9\t9\t9\n" for kind in ("unmapped", "multimapping", "noFeature", "ambiguous")
    )
    path.write_text(totals + table.to_csv(sep="\t", header=False))
    return path


def write_files(folder):
    counts = pd.read_csv(GEUVADIS / "expression.tsv.gz", sep="\t", index_col=0)
    counts = counts.loc[counts.index[2000:4000].union(Y_GENES)]
    sex = pd.read_csv(GEUVADIS / "samples.tsv", sep="\t", index_col=0)["sex"]
    males = sex.index[sex == "male"][:4]
    patients, earlier = counts[males].set_axis(PATIENTS, axis=1), counts.drop(columns=males)
    patients.loc[TIMMDC1, "Solved"] //= 5
    patients["Degraded"] = (
        patients["Degraded"] * np.random.default_rng(0).lognormal(0, 0.7, len(counts))
    ).astype(int)
    earlier.iloc[:, :40].to_csv(folder / "Lines.csv")
    earlier.iloc[:, :60].to_csv(folder / "More lines.csv")
    pd.DataFrame({"sample": PATIENTS, "sex": ["male", "female", "male", "male"]}).to_csv(
        folder / "sheet.csv", index=False
    )
    pd.DataFrame({"geneID": [TIMMDC1, "CLPP"], "sampleID": "Solved"}).to_csv(folder / "outrider.csv")
    return patients, [star_file(patients[name], folder / f"{name}.ReadsPerGene.out.tab") for name in PATIENTS]


def freeze(user, table):
    user.visit("Cohorts")
    user.drop("Expression table", table)
    user.press("Read the files")
    user.press("Keep this cohort")
    expect(user.page.locator("h1")).to_have_text("Summary")
    user.visit("SOM portraits")
    user.press("Train the map")
    user.press("Spots")
    expect(user.card("^Spots")).to_be_visible()
    user.visit("Outliers")
    user.press("Find outliers")
    expect(user.card("Aberrant genes")).to_be_visible()
    user.visit("References")
    user.page.get_by_label("Name of the reference").fill("Lines")
    user.press("Freeze")


def upload(user, files):
    user.drop("Drop expression files", files)
    user.sees("Which strand does the library read?")
    user.press("Confirm")


def choose_patient(user, name):
    option = user.page.get_by_role("combobox", name="Sample").last.get_by_text(name)
    user.page.get_by_role("combobox", name="Sample").last.select_option(label=option.inner_text())
    user.settle()


@pytest.fixture(scope="module")
def clinic(tmp_path_factory, install_examples, finish):
    """The files, and a workspace with the first version of the reference."""
    patients, files = write_files(folder := tmp_path_factory.mktemp("clinic"))
    store = install_examples(Workspace(folder / "home").store())
    record = store.accept(
        finish(store, Read(expression=[store.uploads.add_file(folder / "Lines.csv")])), "Lines"
    )
    for method in (SOM, OUTLIERS):
        finish(store, Fit.of(method, record))
    finish(store, references.next_version(Analysis(store, record), "Lines"))
    return SimpleNamespace(folder=folder, patients=patients, files=files)


@pytest.fixture
def user(clinic, alone_at, tmp_path):
    return alone_at(shutil.copytree(clinic.folder / "home", tmp_path / "home"))


def open_reference(user):
    user.visit("References")
    user.page.get_by_role("link", name="Lines, version 1").click()


def uploads(user):
    """Those that are stored, by name."""
    return {path.read_text() for path in user.server.home.glob("owners/local/uploads/*/name")}


def test_each_patient_gets_a_page_that_names_no_other(user, clinic):
    sheet = user.page.frame_locator("iframe")
    open_reference(user)
    upload(user, clinic.files)
    user.page.get_by_text("Import summary and sample table").click()
    user.drop("Add a sample table", clinic.folder / "sheet.csv")
    expect(sheet.get_by_text("It is recorded as")).to_be_visible()
    choose_patient(user, "Swapped")
    expect(sheet.get_by_text("Suspect a swap")).to_be_visible()
    choose_patient(user, "Degraded")
    expect(sheet.locator(".verdict")).not_to_have_class("verdict comparable")
    choose_patient(user, "Solved")
    user.page.get_by_label("Genes of interest").fill("CLPP, TIMMDC1, ALB")
    user.press("Add to the report")
    expect(sheet.get_by_role("row", name="ALB").last).to_contain_text("Absent")
    with user.page.expect_download() as download:
        user.press("Download")
    page = download.value.path().read_text()
    assert all(words in page for words in ("TIMMDC1", "Lines, version 1", "SHA-256", "confirm independently"))
    assert not re.search("Swapped|Degraded|Plain|NA20", re.sub(r'src=".*?"', "", page))
    user.press("Delete")
    assert uploads(user) == {"Lines.csv"}


def test_a_patients_aberrant_gene_is_found_and_compared_with_another_tools_calls(user, clinic):
    user.visit("Outliers")
    user.press("Score a new sample")
    upload(user, clinic.files)
    choose_patient(user, "Solved")
    first = user.card("Aberrant genes").locator("[row-index='0']").get_by_role("button")
    expect(first).to_have_text("TIMMDC1")
    first.click()
    expect(user.card("TIMMDC1").first).to_be_visible()
    user.press("Candidate genes")
    user.page.get_by_label("Paste the patient").fill("CLPP\nTIMMDC1\nALB")
    user.press("Check these genes")
    answers = user.table("Candidate genes")
    assert answers["answer"].tolist() == ["aberrant", "within range", "absent"]
    assert answers["count"][0] == clinic.patients.loc[TIMMDC1, "Solved"]
    user.sees("A halving would have been")
    user.press("Another tool")
    user.drop("Drop the other tool", clinic.folder / "outrider.csv")
    sides = user.table("Calls of both tools").set_index("symbol")["called_by"]
    assert (sides["TIMMDC1"], sides["CLPP"]) == ("both", "the other tool only")
    assert not any(word in user.page.url for word in ("Solved", "TIMMDC1", "CLPP", TIMMDC1))
    user.press("Delete the upload")
    user.diagnostic("Calls across the cohort")
    expect(user.card("Recall")).to_be_visible()
    assert uploads(user) == {"Lines.csv"}


def test_a_new_version_says_what_would_change_and_leaves_the_old_report(user, clinic):
    open_reference(user)
    upload(user, clinic.files)
    expect(user.page.frame_locator("iframe").get_by_text("Lines, version 1").first).to_be_visible()
    report = user.page.url
    freeze(user, clinic.folder / "More lines.csv")
    expect(user.card("What this version would change")).to_be_visible()
    user.open(report)
    expect(user.page.frame_locator("iframe").get_by_text("Lines, version 1").first).to_be_visible()
    user.press("Delete")
    assert uploads(user) == {"Lines.csv", "More lines.csv"}
