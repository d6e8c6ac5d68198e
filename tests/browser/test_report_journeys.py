import io
import re
import zipfile

from playwright.sync_api import expect
from pypdf import PdfReader

from exprism.analysis.shipped import PRECOMPUTED


def test_from_the_findings_to_a_frozen_reference_and_a_report(user):
    user.choose("Cohort", "example-colon")
    user.visit("Programmes")
    user.diagnostic("Agreement between methods")
    expect(user.card("Agreement between methods")).to_contain_text("Spot N: Goblet cells")
    user.visit("Summary")
    user.sees("Random rotations of their features")
    user.visit("References")
    expect(user.page.get_by_role("link", name="example-colon-reference, version 1")).to_be_visible()
    user.press("Freeze")
    user.drop("Drop expression files", PRECOMPUTED / "try" / "colon_one_tumour.tsv")
    sheet = user.page.frame_locator("iframe")
    expect(sheet.get_by_text(re.compile("Predicted subtype: MSI"))).to_be_visible()
    expect(sheet.get_by_text(re.compile("Low: MLH1"))).to_be_visible()
    expect(sheet.get_by_role("row", name=re.compile("^Plasma cells")).first).to_be_visible()
    user.page.get_by_label("Genes of interest").fill("her2, MSH2")
    user.page.get_by_label("Name of the list").fill("Board")
    user.press("Save the list")
    expect(sheet.get_by_role("row", name="ERBB2 17q12")).to_be_visible()
    expect(user.page.get_by_role("button", name="Board", exact=True)).to_be_visible()
    first, *rest = (page.extract_text() for page in PdfReader(io.BytesIO(user.page.pdf())).pages)
    assert first.startswith("TCGA-QG-A5Z2-01") and "Risk group" in first and "Latent space" in "".join(rest)
    assert not any("Light / dark" in text or "Add to the report" in text for text in (first, *rest))
    with user.page.expect_download() as download:
        user.press("Download")
    page = download.value.path().read_text()
    assert download.value.suggested_filename == "report-tcga-qg-a5z2-01.html"
    assert "research use" in page and len(set(re.findall(r"TCGA-\w\w-\w{4}", page))) == 1
    assert "TCGA" not in user.page.url


def test_an_alias_leads_to_its_gene_and_a_figure_to_a_bundle(user):
    user.choose("Cohort", "example-colon")
    user.search("gisp")
    expect(user.card("Latent features with this gene")).to_contain_text("REG4")
    with zipfile.ZipFile(user.export("survival by REG4", "For a paper")) as files:
        assert "Number at risk" in PdfReader(files.open("figure.pdf")).pages[0].extract_text()
        assert "Kaplan EL" in files.read("methods.txt").decode()
        assert "exprism figure example-colon recipe.json" in files.read("reproduce.sh").decode()
