import json

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from scipy.stats import spearmanr

from exprism.analysis.core import Units
from exprism.analysis.genes import atlas
from exprism.analysis.genes.annotation import annotate
from exprism.analysis.genes.identify import CANCER, CELLS, EITHER, NONE, NORMAL, VESSEL_GENES, identify
from exprism.analysis.genes.species import Species, catalogue
from exprism.analysis.readers.examples import read_example
from exprism.analysis.shipped import PRECOMPUTED
from exprism.dashboard.cli import main


def identified(table, units=None):
    return identify(annotate(list(table.index)), table.to_numpy(float), units)


@pytest.fixture(scope="module")
def tumours():
    """Real, and not in the example cohort."""
    return pd.read_csv(PRECOMPUTED / "try" / "colon_six_tumours.tsv", sep="\t", index_col=0)


@pytest.mark.slow
def test_matches_and_runners_up_are_those_of_scipy(like):
    counts = like("thyroid_gland", "LUAD", "liver").astype(float)
    counts.iloc[::3, 1] = np.nan
    found, profiles = identified(counts), atlas.profiles()
    known = annotate(list(counts.index))["human_symbol"].isin(profiles.index).to_numpy()
    for (_, row), (_, own) in zip(found.iterrows(), counts[known].items(), strict=True):
        r = profiles[known].apply(lambda each, own=own: spearmanr(own, each, nan_policy="omit").statistic)
        for name, among in (("tissue", r.drop(list(atlas.CANCERS))), ("cancer", r[list(atlas.CANCERS)])):
            best, columns = among.nlargest(2), [name, f"{name}_runner_up"]
            assert row[columns].tolist() == best.index.tolist()
            assert row[[f"{each}_correlation" for each in columns]].tolist() == pytest.approx(best.tolist())
    assert found["match"].tolist() == ["thyroid_gland", "LUAD", "liver"]
    assert found["kind"].tolist() == [NORMAL, CANCER, NORMAL]
    assert found["resembles"][1].startswith("lung adenocarcinoma (ρ = 0.")


def test_what_is_hardly_nearer_its_cancer_is_not_called_one(like):
    pair = np.log2(like("prostate", "PRAD") + 1)
    shares = np.linspace(0, 1, 21)
    assert identified(pair @ np.array([1 - shares, shares]))["kind"].unique().tolist() == [
        NORMAL,
        EITHER,
        CANCER,
    ]


def test_real_tumours_are_named_also_under_the_names_of_a_mouse(tumours):
    assert identified(tumours)["cancer"].isin(["COAD", "READ"]).sum() >= 5
    mouse = catalogue(Species.MOUSE).table.query("human_symbol != '' and ensembl != ''")
    mouse = mouse[mouse["human_symbol"].isin(tumours.index)].drop_duplicates("ensembl")
    renamed = tumours.loc[mouse["human_symbol"]].set_axis(mouse["ensembl"])
    assert identified(renamed)["cancer"].isin(["COAD", "READ"]).sum() >= 5


def test_what_is_no_tissue_resembles_none_and_says_why(tumours, like):
    rng = np.random.default_rng(0)
    pool = np.log2(like(*atlas.profiles()) + 1).mean(axis=1).to_frame()
    yeast = catalogue(Species.YEAST).table.index
    cases = [
        ("Shuffled", tumours.set_axis(rng.permutation(tumours.index)), None),
        ("Shuffled", tumours * 0, None),
        ("Shuffled", tumours.sub(tumours.mean(axis=1), axis=0), None),
        ("average", pool, None),
        ("Log ratios", like("liver"), Units.LOG_RATIO),
        ("500 are needed", tumours[:1500], None),
        ("500 are needed", tumours * np.nan, None),
        ("500 are needed", tumours[: len(yeast)].set_axis(yeast), None),
    ]
    for why, table, units in cases:
        found = identified(table, units)
        assert set(found["kind"]) == {NONE}, why
        assert set(found["tissue"]) == set(found["cancer"]) == {""}
        assert found["remark"].str.contains(why).all(), why


def test_cells_without_vessels_are_not_called_a_tumour(tumours):
    lines = read_example("geuvadis").cohort
    assert set(identify(lines.genes, lines.values)["kind"]) == {CELLS, NONE}
    silenced = tumours.copy()
    silenced.loc[silenced.index.isin(VESSEL_GENES), silenced.columns[0]] = 0
    assert (identified(silenced)["kind"] == CELLS).tolist() == [True, *[False] * 5]


def test_the_command_needs_no_workspace_and_leaves_none(like, tmp_path):
    counts = like("thyroid_gland", "GBM")
    counts.assign(mixed=np.random.default_rng(0).permutation(counts["S0"])).to_csv(tmp_path / "new.csv")
    words = ["identify", str(tmp_path / "new.csv"), "--out", str(tmp_path / "out")]
    ran = CliRunner().invoke(main, words, env={"EXPRISM_HOME": str(tmp_path / "home")})
    assert "S0 resembles normal thyroid gland" in ran.output
    table = pd.read_csv(tmp_path / "out" / "samples.tsv", sep="\t", index_col="sample")
    assert (table["tissue"]["S0"], table["cancer"]["S1"]) == ("thyroid_gland", "GBM")
    assert table.loc["mixed", ["tissue", "cancer"]].isna().all()
    summary = json.loads((tmp_path / "out" / "summary.json").read_text())
    assert summary["matches"] == {"thyroid_gland": 1, "GBM": 1, "none": 1}
    assert not (tmp_path / "home").exists()
