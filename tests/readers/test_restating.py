from dataclasses import replace

from exprism.analysis.readers import read_cohort
from exprism.analysis.readers.restating import restated

COUNTS = "gene\ta\tb\tc\nTP53\t500\t600\t700\nEGFR\t30\t40\t50\n"
TABLE = "sample\tos_days\tos_event\nA\t100\t1\nb\t200\t0\nstray\t300\t1\n"


def test_an_edit_replaces_the_notes_that_it_outdates_and_no_others(upload):
    reading = read_cohort([upload(COUNTS)], upload(TABLE, "Survival data.tsv"))
    assert len(reading.receipt.warnings) == 2
    samples = reading.cohort.samples.fillna({"os_days": 300, "os_event": 1})
    receipt = restated(reading.receipt, replace(reading.cohort, samples=samples))
    matched, counted = receipt.sample_notes
    assert matched.startswith("Survival data.tsv: Matched 1 sample")
    assert counted.startswith("Survival: 3 samples give 3 patients and 2 deaths")
    assert receipt.warnings == ()


def test_notes_as_stored_workspaces_word_them_are_found(upload):
    reading = read_cohort([upload(COUNTS)], upload("sample\tgroup\na\tx\nb\ty\nc\ty\n", "s.tsv"))
    warnings = (
        "s.tsv: Found no row, and so no variables, for 1 sample: c.",
        "s.tsv: Ignored 1 row with no sample in the expression table: d.",
    )
    notes = (
        *warnings,
        "Survival was not counted. Two rows disagree.",
        "Survival: 3 samples give 2 patients and 1 death, by os_days, with os_event.",
        "Survival leaves out 1 tumour with a negative time: c.",
        "The Survival page also offers 1 other outcome: progression-free survival.",
    )
    stored = reading.receipt.model_copy(update={"notes": notes, "sample_notes": notes, "warnings": warnings})
    assert restated(stored, reading.cohort).notes == ()
