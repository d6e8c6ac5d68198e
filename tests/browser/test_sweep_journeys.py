import re

from playwright.sync_api import expect
from pypdf import PdfReader

from exprism.analysis.genes.sets import collection


def test_the_example_sweep_leads_from_a_trait_to_gene_sets_and_survival(user):
    user.choose("Cohort", "example-colon")
    user.visit("Latent sweep")
    user.sees("Left out: k = 200")
    assert "Latent size k" in PdfReader(user.export("^Reconstruction", "PDF")).pages[0].extract_text()
    user.press("Find a trait")
    user.choose("Group", "MSI")
    user.sees(re.compile("(higher|lower) in MSI than in non-MSI"))
    user.sees("Significant. It was confirmed")
    user.press("Test against survival")
    user.sees("The p is corrected for this model’s")
    user.visit("Gene-set coverage")
    user.press("Captured sets")
    user.press("E2F targets")
    assert user.table("^E2F targets")["z"].abs().max() > 8


def test_the_glossary_opens_over_the_page_and_a_click_closes_it(user):
    user.visit("Latent sweep")
    user.page.get_by_text("Glossary").click()
    expect(meaning := user.page.get_by_text("A weighted list of genes")).to_be_visible()
    user.page.locator("h1").click()
    expect(meaning).to_be_hidden()


def test_a_cancelled_sweep_resumes_and_takes_uploaded_gene_sets(user, study, tmp_path):
    counts, samples = study(16)
    counts.to_csv(tmp_path / "swept.csv")
    samples.to_csv(tmp_path / "samples.csv")
    genes = collection("hallmark").members("HALLMARK_E2F_TARGETS")
    (tmp_path / "mine.gmt").write_text("\t".join(["<b>planted</b>", "", *genes]))
    user.add_cohort("swept", tmp_path / "swept.csv", tmp_path / "samples.csv")
    user.visit("Latent sweep")
    user.press("Run the sweep")
    user.sees("Reconstruction so far")
    user.press("Cancel")
    user.sees("models are kept")
    user.press("Retry")
    user.sees("Left out: k = 8")
    user.visit("Gene-set coverage")
    user.page.get_by_text("Your own gene sets").click()
    user.drop("Upload gene sets", tmp_path / "mine.gmt")
    user.sees("of the 1 set ")
    user.visit("Latent sweep")
    user.press("Features")
    user.choose("Collection", "mine.gmt")
    user.choose("Show", "One model")
    user.press("ICA 2, seed 0, no. 1")
    expect(user.card("Sets among its top genes")).to_contain_text("<b>planted</b>")
