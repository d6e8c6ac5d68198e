import numpy as np
import pandas as pd
import pytest

from exprism.analysis.genes.species import human_genes

random = np.random.default_rng(0)
LINEAR = random.lognormal(3, 2, (300, 4))
ESTIMATED = np.where(random.random(LINEAR.shape) < 0.3, LINEAR.round(2), LINEAR.round())


def text(values, **annotation):
    table = pd.DataFrame(values, human_genes().table.index[: len(values)], list("abcd"))
    return table.assign(**annotation).to_csv()


@pytest.mark.parametrize(
    ("values", "name", "units", "is_open"),
    [
        (LINEAR.round(), "x.csv", "counts", False),
        (ESTIMATED, "x.csv", "counts", False),
        (LINEAR, "x.csv", "linear", False),
        (LINEAR, "TPM1_knockout.csv", "linear", False),
        (LINEAR, "liver_TPM.csv", "tpm", False),
        (np.log2(LINEAR + 1), "x.csv", "log", False),
        (np.log2(LINEAR), "x.csv", "log", False),
        (np.log2(LINEAR + 1), "log2fpkm.csv", "log_tpm", False),
        (np.log2(LINEAR) - 4.3, "x.csv", "log_ratio", False),
        (LINEAR / LINEAR.max() * 20, "x.csv", "linear", True),
        (LINEAR / LINEAR.max() * 60, "x.csv", "linear", True),
        (LINEAR / 10 - 0.05, "x.csv", "linear", True),
    ],
)
def test_units(read, values, name, units, is_open):
    question = read(text(values), name).receipt.questions[1]
    assert (question.id, question.answer, question.open) == ("units", units, is_open)


def test_gene_lengths_make_it_matter_whether_values_are_per_length(read):
    assert read(text(LINEAR, Length=1000)).receipt.questions[1].open
    assert not read(text(LINEAR.round(), Length=1000)).receipt.questions[1].open


def test_units_can_be_changed_only_to_what_the_values_bear(read, refusal):
    assert read(text(LINEAR), units="tpm").cohort.units == "tpm"
    assert "“log” is not possible" in refusal(text(LINEAR), units="log")
    assert "“counts” is not possible" in refusal(text(np.log2(LINEAR)), units="counts")
    assert "too far below zero" in refusal(text(LINEAR - 200))
