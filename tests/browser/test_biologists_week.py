"""From an empty folder and 24 tumours of her own to the figures for Friday's meeting."""

import re
import zipfile

import numpy as np
import pandas as pd
from playwright.sync_api import expect

from exprism.analysis.shipped import PRECOMPUTED

COLON, TRY = PRECOMPUTED / "examples" / "colon", PRECOMPUTED / "try"


def scrambled(column, seed):
    return np.random.default_rng(seed).permutation(column)


def test_from_an_empty_folder_to_her_own_cohort_without_its_odd_sample(alone_at, tmp_path):
    own = pd.read_csv(COLON / "expression.tsv.gz", sep="\t", index_col=0, usecols=range(25))
    sheet = pd.read_csv(COLON / "samples.tsv", sep="\t", index_col=0).loc[own.columns].drop(columns="patient")
    own.columns = sheet.index = [f"T{i + 1}" for i in range(24)]
    own["T3"] = scrambled(own["T3"], 0)
    own.to_csv(tmp_path / "Mine.csv")
    sheet.rename(index={"T5": "T55"}).to_excel(tmp_path / "sheet.xlsx")
    sheet.to_excel(tmp_path / "mended.xlsx")

    (home := tmp_path / ("a long name " * 8)).mkdir()
    user = alone_at(home)
    user.sees("Main findings")
    user.visit("SOM portraits")
    expect(user.card("^Group portraits")).to_contain_text("Goblet cells")
    user.visit("Summary")
    user.drop("Try your own", tmp_path / "Mine.csv")
    expect(user.page.locator(".facts")).to_contain_text(re.compile(r"Samples\s*24"))
    user.drop("Add a sample table", tmp_path / "sheet.xlsx")
    user.sees("T55")
    user.drop("Replace the sample table", tmp_path / "mended.xlsx")
    expect(user.page.locator(".bullets", has_text="mended.xlsx").first).to_be_visible()
    user.press("Keep this cohort")
    expect(user.card("^Principal components")).to_be_visible()
    user.visit("QC and PCA")
    user.page.get_by_text("Flagged by QC: 1 sample").click()
    user.sees("T3: it is unlike the others")
    user.visit("Samples")
    user.tick("T3")
    user.press("Exclude ticked")
    user.sees("23 samples")
    user.visit("Cohorts")
    user.sees("Excluded 1 of the 24 samples of Mine: T3.")
    user.visit("Survival")
    user.sees(re.compile("at least 10 events"))


def test_scrambled_new_samples_are_not_comparable(newcomer, tmp_path):
    user = newcomer
    new = pd.read_csv(TRY / "colon_six_tumours.tsv", sep="\t", index_col=0)
    new.assign(Odd1=scrambled(new.iloc[:, 0], 1), Odd2=scrambled(new.iloc[:, 1], 2)).to_csv(
        tmp_path / "new.csv"
    )
    user.choose("Cohort", "example-colon")
    user.visit("Project")
    user.drop("Drop expression files", tmp_path / "new.csv")
    verdicts = user.table("^New samples$").set_index("sample")["verdict"]
    assert list(verdicts.index[verdicts == "not comparable"]) == ["Odd1", "Odd2"]
    user.drop("Add a sample table", TRY / "colon_six_tumours_samples.tsv")
    user.sees("leave out 2 samples")
    expect(user.card("Difference portrait")).to_contain_text("too small to test")


def test_long_jobs_outlast_the_tab(newcomer, tmp_path):
    user = newcomer
    own = pd.read_csv(COLON / "expression.tsv.gz", sep="\t", index_col=0, usecols=range(121))
    own.loc[own.std(axis=1).nlargest(4000).index].to_csv(tmp_path / "tcga.csv")
    user.add_cohort("TCGA", tmp_path / "tcga.csv", COLON / "samples.tsv")
    user.visit("Survival")
    expect(user.card("The numbers")).to_contain_text(re.compile(r"120 samples.*\d+ patients"))
    for page, button in (("Latent sweep", "Run the sweep"), ("Supersets", "Learn the supersets")):
        user.visit(page)
        user.sees(re.compile(r"About \d+ (s|min)"))
        user.press(button)
    user.page.close()

    user.open(user.server.address)
    for page, title in (("Supersets", "^The supersets"), ("Latent sweep", "^Reconstruction of")):
        user.visit(page)
        expect(user.card(title)).to_be_visible(timeout=180_000)
    user.search("interferon gamma response")
    expect(user.card("Which methods found it").get_by_role("row", name="Latent")).to_contain_text("Enriched")


def test_a_ranking_and_a_gene_are_judged_by_survival(user):
    user.choose("Cohort", "example-colon")
    user.visit("Gene ranking")
    user.press("Survival signatures")
    expect(user.card("Prognostic value")).to_contain_text("random")
    user.search("REG4")
    expect(user.card("survival by REG4")).to_contain_text("the FDR is over all")


def test_figures_are_exported_for_the_meeting(user):
    user.choose("Cohort", "example-colon")
    user.visit("SOM portraits")
    assert "<text" in user.export("Difference portrait", "SVG").read_text()
    user.press("Spots")
    assert "Goblet cells</text>" in user.export("^Spots", "SVG").read_text()
    user.visit("Survival")
    user.choose("Variable", "subtype")
    with zipfile.ZipFile(user.export("by subtype$", "For a paper")) as files:
        assert {"figure.svg", "table.tsv", "methods.txt"} <= set(files.namelist())


def test_a_link_outlasts_the_server(newcomer):
    user = newcomer
    user.choose("Cohort", "example-colon")
    user.visit("Survival")
    user.choose("Variable", "subtype")
    numbers, link = user.table("The numbers"), user.page.url
    user.page.close()
    user.server.stop()
    user.server.start()
    user.open(link)
    pd.testing.assert_frame_equal(user.table("The numbers"), numbers)
    user.press("stage")
    expect(user.card("Adjusted").get_by_role("row", name=re.compile("^stage")).first).to_be_visible()


def test_the_server_stops_while_a_page_follows_a_job(newcomer):
    user = newcomer
    user.choose("Cohort", "example-geuvadis")
    user.visit("Latent sweep")
    user.press("Run the sweep")
    with user.page.expect_response(lambda response: "cacheKey" in response.url):
        expect(user.page.locator("[data-job]").first).to_be_visible()
    user.page.close()
    user.server.stop()
    assert user.server.process.returncode == 0
