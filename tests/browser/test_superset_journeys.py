from playwright.sync_api import expect
from pypdf import PdfReader


def test_from_the_example_model_to_clusters_gene_sets_curves_and_a_new_sample(user):
    user.choose("Cohort", "example-colon")
    user.visit("Supersets")
    user.diagnostic("Model fit")
    expect(user.card("Held-out error")).to_contain_text("PCA, 10 components")
    for tab, title in (("Classifier", "Confusion matrix"), ("Reproducibility", "Replication in held-out")):
        user.diagnostic(tab)
        assert user.card(title).count() == 1

    user.press("Clusters")
    user.press("Save the clusters")
    expect(user.card("Supersets that differ")).to_contain_text("so there is no p")
    user.card("Supersets ranked by difference").get_by_role("button", name="Superset").first.click()
    assert "cluster" in PdfReader(user.export("with its sets and genes", "PDF")).pages[0].extract_text()
    assert "fdr" not in user.table("High-impact")

    user.press("Survival")
    strongest = user.card("Gene sets, strongest").locator(".cell-link").first
    name = strongest.inner_text()
    strongest.click()
    expect(user.card(name)).to_contain_text("Number at risk")

    user.press("Score a sample")
    user.press("Try one tumour")
    expect(user.card("Its nearest samples")).to_be_visible()
    user.visit("Samples")
    user.press("Undo")
