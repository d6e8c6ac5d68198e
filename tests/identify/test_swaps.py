import numpy as np
import pandas as pd
import pytest

from exprism.analysis.core import Cohort, Units
from exprism.analysis.genes.annotation import annotate
from exprism.analysis.overview import OVERVIEW, OverviewResult
from exprism.analysis.overview.swaps import atlas_correlations, likely_swaps
from exprism.analysis.readers.examples import read_example


def cohort_of(counts, **variables):
    samples = pd.DataFrame(variables, counts.columns)
    return Cohort(counts.to_numpy(float), annotate(list(counts.index)), samples, Units.COUNTS)


@pytest.mark.parametrize(
    ("profiles", "groups", "flagged"),
    [
        (["liver"] * 9 + ["lung"], None, [9]),
        (["liver"] * 3 + ["lung"] * 2 + ["liver"], "aaabbb", [5]),
        (["liver"] * 4 + ["lung"] * 5 + ["liver"], "aaaaabbbbb", [4, 9]),
        (["COAD"] * 20 + ["colon"] * 4, None, []),
        (["COAD"] * 20 + ["lung"] * 2, "t" * 20 + "nn", []),
        (["liver", "lung", "kidney", "skin", "testis", "spleen"] * 2, None, []),
        (["liver", "lung"] * 6, "aabb" * 3, []),
    ],
)
def test_a_sample_is_flagged_only_where_the_design_does_not_explain_it(like, profiles, groups, flagged):
    cohort = cohort_of(like(*profiles), **({"group": list(groups)} if groups else {}))
    assert list(likely_swaps(atlas_correlations(cohort), cohort.samples)) == flagged


def test_random_groups_of_real_tumours_add_no_flags():
    colon, rng = read_example("colon").cohort, np.random.default_rng(0)
    r = atlas_correlations(colon)
    plain = likely_swaps(r, colon.samples[[]])
    assert len(plain) <= 0.015 * colon.n_samples
    for groups in (2, 3, 5):
        random = colon.samples[[]].assign(group=rng.choice(list("abcde")[:groups], colon.n_samples))
        assert len(likely_swaps(r, random)) <= len(plain) + 1


def test_a_stored_overview_names_the_swap_until_its_label_is_put_right(like, tmp_path):
    counts = like(*["liver"] * 5, *["lung"] * 6)
    counts["S0"] = np.random.default_rng(0).permutation(counts["S0"])
    cohort = cohort_of(counts, organ=["liver"] * 6 + ["lung"] * 5)
    OVERVIEW.fit(cohort, OVERVIEW.settings()).save(tmp_path)
    result = OverviewResult.load(tmp_path)
    doubts = result.doubts(cohort.samples)
    assert [position for position, why in doubts.items() if "swapped" in why] == [5]
    assert "resembles normal lung" in doubts[5]
    assert "(organ: liver)" in doubts[5]
    assert 5 not in result.doubts(cohort.samples.assign(organ=["liver"] * 5 + ["lung"] * 6))
