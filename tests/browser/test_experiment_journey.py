"""A mouse experiment of genotype by treatment in two batches, from ENSMUSG counts to the workbook."""

import re

import numpy as np
import pandas as pd
from playwright.sync_api import expect
from pypdf import PdfReader

from exprism.analysis.genes.sets import collection
from exprism.analysis.genes.species import Species, catalogue

INTERACTION = "Interaction of drug vs vehicle with genotype"


def test_a_two_by_two_from_counts_to_the_workbook(user, mouse_study, tmp_path):
    counts, samples = mouse_study
    counts.to_csv(tmp_path / "counts.csv")
    samples.to_csv(tmp_path / "sheet.csv")
    assert "mouse" in user.add_cohort("Two by two", tmp_path / "counts.csv", tmp_path / "sheet.csv")
    user.visit("QC and PCA")
    user.press("Batch")
    expect(user.card("^After correction")).to_be_visible()

    user.visit("Summary")
    user.press("Analyse everything")
    expect(user.card("^Volcano plot: drug vs vehicle")).to_be_visible()
    user.sees("This is a small experiment")
    user.sees("Higher in drug: Interferon alpha response")

    user.visit("Differential expression")
    user.sees("Adjusted for genotype, batch.")
    user.choose("Within", "genotype = KO")
    user.sees("between drug and vehicle (treatment), among the samples with genotype KO.")
    user.press("Test this contrast")
    expect(user.card("^Volcano plot: drug vs vehicle in KO")).to_contain_text(
        "6 of other groups for the variance"
    )
    user.press("Test it within each genotype, and the interaction")
    expect(user.card(f"^Volcano plot: {INTERACTION}")).to_be_visible()
    user.page.go_back()
    expect(user.card("^Volcano plot: drug vs vehicle in KO")).to_be_visible()
    user.press(INTERACTION)

    user.choose("Fold change", "2-fold or more")
    user.page.get_by_label("Label these genes").fill("Hmgcr, Actb")
    user.press("Label")
    assert "Hmgcr" in PdfReader(user.export("^Volcano plot", "PDF")).pages[0].extract_text()
    user.card("^Genes").get_by_role("button", name="Fdft1", exact=True).click()
    values = user.table("^Fdft1").groupby(["genotype", "treatment"])["expression"].mean()
    assert values["KO", "drug"] - values.drop(("KO", "drug")).max() > 1.5
    user.press("Heatmap of the top genes")
    assert "Sqle" in set(user.table("^Top genes")["symbol"])
    user.press("Pathways")
    expect(user.card("^Running enrichment score")).to_contain_text("Cholesterol homeostasis")

    user.press("Contrasts")
    expect(user.card("^Overlap")).to_be_visible()
    region = user.card("^Up in")
    region.locator("summary", has_text="Save as gene list").click()
    region.get_by_label("List name").fill("Induced")
    user.press("Save list")
    user.sees("Saved the list “Induced”")

    with user.page.expect_download() as download:
        user.press("Excel workbook")
    sheets = pd.read_excel(download.value.path(), None, engine="calamine")
    assert {"Contents", "Normalised values", "Samples", "Methods"} <= sheets.keys()
    name = next(name for name in sheets if re.match(r"\d Interaction", name))
    found = sheets[name].query("fdr < 0.05 and log2_fold_change > 1")
    orthologues = catalogue(Species.MOUSE).table["human_symbol"]
    planted = collection("hallmark").members("HALLMARK_CHOLESTEROL_HOMEOSTASIS")
    assert len(found) > 30 and orthologues[found["symbol"]].isin(planted).mean() > 0.9
    assert abs(found["log2_fold_change"].median() - 3) < 0.4 and found["gene"].isin(counts.index).all()
    assert sheets[f"{name[0]} Pathways"]["set"][0] == "HALLMARK_CHOLESTEROL_HOMEOSTASIS"
    gene = found["gene"].iloc[0]
    logs = sheets["Normalised values"].set_index("gene").loc[gene, samples.index].astype(float)
    assert np.corrcoef(logs, np.log2(counts.loc[gene] / counts.sum()))[0, 1] > 0.99

    user.search("Fdft1")
    expect(user.card("^Differential expression").get_by_role("link")).to_have_count(4)
