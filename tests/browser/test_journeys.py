import re

import pandas as pd
import pytest
from playwright.sync_api import expect
from pypdf import PdfReader

from exprism.analysis.shipped import PRECOMPUTED

COLON, TRY = PRECOMPUTED / "examples" / "colon", PRECOMPUTED / "try"


def write(folder, **tables):
    for name, table in tables.items():
        table.to_csv(folder / f"{name}.csv")
    return [folder / f"{name}.csv" for name in tables]


def test_the_main_job(user):
    receipt = user.add_cohort("My colon", COLON / "expression.tsv.gz", COLON / "samples.tsv")
    assert re.search(r"Genes\s+15,872\s+Samples\s+430", receipt)

    user.visit("SOM portraits")
    user.press("Train the map")
    user.sees("You can close this tab")
    user.page.close()
    user.open(user.server.address)
    user.sees("Any data give a map with spots")
    user.visit("SOM portraits")
    expect(user.card("^Group portraits")).to_be_visible()
    expect(user.page.get_by_role("combobox", name="Cohort").locator(":checked")).to_have_text("My colon")

    user.press("Locate genes")
    user.page.get_by_label("Genes, or words").fill("sparc")
    user.page.keyboard.press("Enter")
    expect(user.card("^SPARC")).to_be_visible()
    node = user.table("Positions on the map")["node"][0]
    user.press("Spots")
    user.click_node("^Spots", node)
    expect(user.card("gene sets").locator("[row-index='0']")).to_contain_text("Epithelial mesenchymal")
    heading = user.card("gene sets").get_by_role("heading").inner_text()
    user.page.reload()
    user.sees(heading)

    user.visit("Project")
    user.drop("Drop expression files", TRY / "colon_one_tumour.tsv")
    expect(user.page.locator(".notice.good")).to_contain_text("Comparable")
    expect(user.page.locator(".facts", has_text="Predicted subtype")).to_contain_text("MSI")
    assert "TCGA" not in user.page.url
    page = PdfReader(user.export("^Portrait$", "PDF")).pages[0]
    assert float(page.mediabox.width) * 25.4 / 72 == pytest.approx(89, abs=0.05)
    assert "TCGA-QG-A5Z2-01" in page.extract_text()
    assert len(page.images) == 0
    assert 'width="183.00mm"' in user.export("^Portrait$", "SVG", width=183).read_text()
    user.press("Full report")
    expect(user.page.frame_locator("iframe").get_by_text("Against the reference My colon")).to_be_visible()


def test_every_figure_of_the_example_exports(user):
    user.choose("Cohort", "example-geuvadis")
    exported = 0
    for page in ("SOM portraits", "QC and PCA"):
        user.visit(page)
        folded = user.page.locator(".tabs details .tab").all_text_contents()
        for tab in user.page.locator(".tab").all_text_contents():
            (user.diagnostic if tab in folded else user.press)(tab)
            for title in user.page.locator("figure:has([data-export=pdf]) > header h2").all_inner_texts():
                assert PdfReader(user.export(f"^{re.escape(title)}$", "PDF")).pages[0].extract_text(), title
                exported += 1
            assert user.page.evaluate("document.documentElement.scrollWidth") <= 1280
    assert exported == 24


def test_the_gallery_filters_opens_a_sample_and_follows_the_back_button(user):
    user.choose("Cohort", "example-colon")
    user.visit("SOM portraits")
    user.press("Gallery")
    user.page.reload()
    user.page.wait_for_function("() => window.Plotly")
    assert PdfReader(user.export("Sample portraits", "PDF")).pages[0].extract_text().count("TCGA") == 120
    user.choose("Show", "MSI")
    expect(user.page.locator(".gallery button")).to_have_count(58)
    name = user.page.locator(".gallery button").nth(3).inner_text()
    user.press(name)
    expect(user.card(f"Portrait of {name}")).to_be_in_viewport()
    assert not re.search("MSI|TCGA|subtype", user.page.url)
    user.page.go_back()
    user.page.go_back()
    expect(user.page.locator(".gallery button")).to_have_count(120)
    expect(user.page.get_by_role("combobox", name="Show").locator(":checked")).to_have_text("All groups")


def test_a_job_is_cancelled_retried_and_outlives_the_server(user):
    user.choose("Cohort", "example-colon")
    user.visit("SOM portraits")
    user.page.get_by_text("Settings and methods").click()
    user.page.get_by_label("Grid size").fill("80")
    user.press("Train with these settings")
    user.press("Cancel")
    user.sees("This job was cancelled")
    user.press("Retry")
    expect(user.page.locator("[data-job] progress")).not_to_have_attribute("value", re.compile(r"^0(\.0)?$"))
    user.server.stop(abruptly=True)
    user.sees("The server is not answering")
    user.server.start()
    expect(user.card("^Group portraits")).to_be_visible()
    user.faults.clear()  # The requests that failed meanwhile.
    user.diagnostic("Supporting maps")
    user.sees("80 × 80")


def test_groups_are_edited_and_a_cohort_is_derived_renamed_and_deleted(user, study, tmp_path):
    counts, samples = study(12)
    user.add_cohort("<i>Mine</i>", *write(tmp_path, counts=counts, samples=samples))
    user.visit("Samples")

    user.page.get_by_role("columnheader", name="sample").click()
    user.tick("S10", "S2")
    user.page.get_by_role("textbox", name="Variable").fill("group")
    user.page.get_by_role("textbox", name="Group", exact=True).fill("odd")
    user.press("Put ticked samples in the group")
    user.page.get_by_label("odd (2)").check()
    user.page.get_by_label("control (6)").check()
    user.page.get_by_label("New name").fill("rest")
    user.press("Merge or rename")
    table = pd.read_csv(user.export("Sample table", "Table"), sep="\t", index_col=0)
    assert list(table.index[table["group"] == "treated"]) == ["S12", "S4", "S6", "S8"]  # As sorted on screen.

    user.tick("S3")
    user.press("Exclude ticked")
    user.sees("11 samples")
    user.visit("Cohorts")
    user.sees("Excluded 1 of the 12 samples of <i>Mine</i>: S3.")
    user.page.get_by_label("Name", exact=True).fill("Eleven")
    user.press("Rename")
    user.page.get_by_role("row", name="Eleven").get_by_role("button", name="Delete").click()
    expect(user.page.get_by_text("Eleven")).to_have_count(0)
    user.sees("Import summary of <i>Mine</i>")


def test_a_bad_file_shows_its_cause_on_its_page_and_among_the_jobs(user, study, tmp_path):
    counts = study(4)[0].astype(object)
    counts.iloc[2, 2] = "see notes"
    user.visit("Cohorts")
    user.drop("Expression table", write(tmp_path, broken=counts))
    user.press("Read the files")
    user.sees("Cell D4")
    user.visit("Jobs")
    expect(user.page.get_by_role("row", name="broken.csv")).to_contain_text(
        re.compile("Cell D4.*Failed.*Retry")
    )


def test_a_batch_from_another_platform_is_asked_about_centred_and_compared(user, study, tmp_path):
    counts, samples = study(30)
    user.add_cohort("Reference", *write(tmp_path, counts=counts, samples=samples))
    user.visit("Project")
    user.press("Train the map")
    new, variables = study(12, seed=3, prefix="N")
    shifted = new.mul(study(1, seed=4)[0]["S1"].sample(frac=1, random_state=0).to_numpy() ** 0.4, axis=0)
    expression, table = write(tmp_path, shifted=shifted, variables=variables)
    user.drop("Drop expression files", expression)
    user.sees("The file leaves this open")
    user.press("Confirm")
    user.sees("12 not comparable")
    user.sees("Cannot tell")
    user.press("Centre this batch on its own mean")
    user.drop("Add a sample table", table)
    match = user.table("New groups vs")
    assert (match["r"][match["new_group"] == match["reference_group"]] > 0.9).sum() == 2
    user.choose("Method", "supSOM (regression)")
    user.sees("Agreement of supSOM with exSOM")


def test_what_is_typed_outlasts_a_job_ending(user):
    user.visit("References")
    (name := user.page.get_by_label("Name of the reference")).fill("Half a na")
    user.page.evaluate("exprism.redraw()")
    user.settle()
    user.page.wait_for_timeout(200)
    expect(name).to_have_value("Half a na")


def test_a_redraw_leaves_the_summary_and_its_plots_in_place(user):
    user.choose("Cohort", "example-colon")
    user.visit("Summary")
    expect(user.card("^Principal components").locator(".point").first).to_be_attached()
    user.settle()
    user.page.evaluate("() => { window.before = [...document.querySelectorAll('.findings, .point')] }")
    user.page.evaluate("exprism.redraw()")
    user.settle()
    assert user.page.evaluate("before.length > 400 && before.every((each) => each.isConnected)")


def test_a_section_is_never_asked_for_an_address_that_was_left(user):
    user.choose("Cohort", "example-geuvadis")
    user.visit("Outliers")
    user.page.get_by_role("combobox", name="Sample").select_option(index=3)
    user.settle()
    asked = []
    user.page.on("request", lambda request: asked.append(request.post_data or ""))
    user.press("Candidate genes")
    user.page.wait_for_timeout(500)
    assert ["tab=candidates" in body for body in asked if '"address"' in body] == [True]
