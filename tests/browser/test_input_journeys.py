from playwright.sync_api import expect


def test_a_refused_upload_is_mended_in_place_and_gets_its_survival_later(user, study, tmp_path):
    counts = study(4)[0]
    transcripts = [f"ENST{i:011}" for i in range(len(counts))]
    files = [tmp_path / f"{sample}.tsv" for sample in counts]
    for file, sample in zip(files, counts, strict=True):
        table = counts[[sample]].set_axis(["est_counts"], axis=1).set_axis(transcripts).assign(tpm=1.5)
        table.to_csv(file, sep="\t", index_label="target_id")
    (genes := tmp_path / "tx2gene.csv").write_text("".join(map("{},{}\n".format, transcripts, counts.index)))
    (clinical := tmp_path / "clinical.csv").write_text("id,time,status\nS1,30,2\nS2,8,1\nS3,60,1\nS4,12,2\n")

    user.visit("Cohorts")
    user.drop("Expression table", files)
    user.press("Read the files")
    user.sees("Add a transcript-to-gene table")
    user.drop("Add more files", genes)
    user.sees("Added up 600 transcripts to 600 genes")
    user.choose("Which measure is read?", "tpm")
    expect(user.page.locator(".facts")).to_contain_text("TPM or FPKM")
    user.choose("Which measure is read?", "est_counts")
    expect(user.page.get_by_role("row").nth(1)).to_contain_text(str(counts.iloc[0, 0]))
    user.page.get_by_label("Name of the cohort").fill("From kallisto")
    user.press("Keep this cohort")

    user.visit("Samples")
    user.drop("Add variables from a table", clinical)
    user.sees("Which value of status means that the patient died?")
    user.choose("What is its unit?", "days")
    user.press("Confirm")
    user.sees("4 patients and 2 deaths, by time in days, with status")
