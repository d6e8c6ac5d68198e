"""Mending a sample table on screen, and asking for genes by the names that people use."""

import re

import numpy as np
from playwright.sync_api import expect

from exprism.analysis.genes.species import Species, catalogue


def files(folder, counts, samples):
    counts.to_csv(folder / "counts.csv")
    samples.to_csv(folder / "sheet.csv")
    return folder / "counts.csv", folder / "sheet.csv"


def cell(user, sample, column):
    return user.page.get_by_role("row", name=re.compile(rf"\b{sample}\b")).locator(f"[col-id=c{column}]")


def type_in(user, sample, column, text):
    cell(user, sample, column).dblclick()
    cell(user, sample, column).get_by_role("textbox").fill(text)
    user.page.keyboard.press("Enter")


def test_a_slip_in_a_name_is_paired_and_cells_are_mended(user, study, tmp_path):
    counts, samples = study(16, prefix="LT")
    samples = samples.rename(index={"LT15": "LT51"}).assign(sex=["male", "female", "female", "female"] * 4)
    user.visit("Cohorts")
    for zone, file in zip(
        ("Expression table", "Sample table"), files(tmp_path, counts, samples), strict=True
    ):
        user.drop(zone, file)
    user.press("Read the files")
    user.sees("Check this")
    user.press("Pair LT15 with the row LT51")
    user.sees("Paired 1 sample by your answer")
    expect(user.page.get_by_text("Check this")).to_have_count(0)
    user.page.get_by_label("Name of the cohort").fill("Mended")
    user.press("Keep this cohort")

    user.visit("Samples")
    type_in(user, "LT1", 1, "Treated")
    type_in(user, "LT2", 2, "61.25")
    user.sees("Changed age of LT2")
    expect(cell(user, "LT1", 1)).to_have_text("treated")
    type_in(user, "LT2", 2, "old")
    user.sees("“old” is not one")
    user.press("Undo")
    expect(cell(user, "LT2", 2)).to_have_text(str(samples["age"]["LT2"]))
    user.press("Redo")
    expect(cell(user, "LT2", 2)).to_have_text("61.25")

    user.page.get_by_role("columnheader", name="sex").locator(".ag-header-cell-filter-button").click()
    user.page.get_by_label("Filter Value").first.fill("male")
    expect(cell(user, "LT2", 3)).to_have_count(0)
    user.page.keyboard.press("Escape")
    user.page.get_by_role("columnheader").get_by_role("checkbox").check()
    user.page.get_by_role("textbox", name="Variable").fill("ward")
    user.page.get_by_role("textbox", name="Group", exact=True).fill("men")
    user.press("Put ticked samples in the group")
    user.sees("Set ward to “men”")
    table = user.table("Sample table").set_index("sample")
    assert (table["ward"] == "men").equals(table["sex"] == "male")
    assert table["group"][["LT1", "LT15"]].tolist() == ["treated", "control"]


def test_a_name_of_two_genes_is_a_choice(user):
    user.choose("Cohort", "example-colon")
    user.search("CD20")
    user.press("MS4A1")
    user.sees("membrane spanning 4-domains A1 · 11q12.2")
    user.visit("Survival")
    user.press("Gene")
    user.page.get_by_role("textbox", name="Gene", exact=True).fill("COX2")
    user.page.keyboard.press("Enter")
    user.sees("prostaglandin-endoperoxide synthase 2")
    user.press("PTGS2")
    expect(user.card("PTGS2").first).to_contain_text("Number at risk")


def test_mouse_ids_get_their_own_names_and_gene_sets(user, study, tmp_path):
    counts, samples = study(6)
    mouse = catalogue(Species.MOUSE).table.query("ensembl != ''").drop_duplicates("human_symbol")
    ids = mouse.set_index("human_symbol")["ensembl"].str[:18].reindex(counts.index).dropna()
    samples = samples.assign(group=np.where(samples["group"] == "treated", "KO", "wildtype"))
    receipt = user.add_cohort("Mice", *files(tmp_path, counts.loc[ids.index].set_axis(ids), samples))
    assert "mouse" in receipt and "Ak2" in receipt
    user.visit("Differential expression")
    user.press("Pathways")
    user.page.get_by_role("combobox", name="Collection").scroll_into_view_if_needed()
    top = user.table("Gene sets along").iloc[0]
    assert top["set"] == "HALLMARK_E2F_TARGETS" and top["nes"] > 0 and "Ak2" in top["leading_edge"]
