"""A gene that is off in the cohort and on in a patient."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from exprism.analysis.genes.annotation import annotate
from exprism.analysis.method import silent
from exprism.analysis.outliers import CANDIDATES, OUTLIERS, NewOutliers, OutlierResult, answer, scored
from exprism.analysis.outliers.checks import agreement
from exprism.analysis.util.output import to_tsv
from exprism.analysis.workspace.tasks import Fit
from exprism.dashboard import shell
from exprism.dashboard.components.card import FIGURES
from exprism.dashboard.framework.view import View

OFF = 599
"""The row of a gene with next to no reads."""


def switched(cohort, *samples, row=OFF):
    values = cohort.values.copy()
    values[row, samples] = 900
    return replace(cohort, values=values)


def test_it_is_called_in_the_cohort_and_listed_everywhere(cohort, fit, tmp_path):
    fit(on := switched(cohort, 7)).save(tmp_path)
    result = OutlierResult.load(tmp_path)
    call = result.calls.loc[OFF, 7]
    assert (call["sample"], call["count"], call["aberrant"]) == ("S1-7", 900, True)
    assert result.samples["calls"].sum() == len(result.calls) == result.summary()["calls"]
    assert result.scores()["aberrant"].sum() == len(result.calls)
    assert agreement(result, result).loc[OFF, 7]["ridge_aberrant"]

    logs = np.log1p(on.values[OFF] / result.samples["size_factor"].to_numpy())
    t = (logs[7] - np.delete(logs, 7).mean()) / (0.6 * np.sqrt(1 + 1 / 39))
    assert call["p_value"] == pytest.approx(stats.t.sf(t, 38 + 20), rel=1e-3)


def test_it_is_called_in_a_new_sample_and_as_a_candidate(result, simulate, tmp_path):
    patients = switched(simulate(3, seed=2), 0, 2)
    patients.values[:300, 2] *= 9
    result.apply(patients).save(tmp_path)
    new = NewOutliers.load(tmp_path)
    assert new.switched_on[["row", "column"]].to_numpy().tolist() == [[OFF, 0]]
    assert new.calls.loc[OFF, 0]["count"] == 900 and new.samples["verdict"][2] == "not comparable"
    listed = CANDIDATES.run(result, None, CANDIDATES.settings(names=(new.genes["gene"][OFF],)), silent)
    found = [answer(result, new, i, new.counts[:, i], listed).iloc[0] for i in (0, 1)]
    assert [each["answer"] for each in found] == ["aberrant", "too weakly expressed to tell"]


def test_scores_in_parts_keep_each_samples_own_rows_and_fdr(cohort, fit, monkeypatch):
    on = switched(cohort, 7, 8)
    on.values[5, 6] = np.nan
    result = fit(replace(on, values=on.values[::-1], genes=on.genes[::-1].reset_index(drop=True)))
    assert len(result.switched_on) == 2 and result.gaps.shape == (2, 1)
    monkeypatch.setattr(scored, "_ROWS_AT_A_TIME", 3 * len(result.tested))
    singly = [result.of_sample(i) for i in range(on.n_samples)]
    assert [len(singly[i]) - len(result.tested) for i in (5, 6, 7)] == [0, -1, 1]
    assert all(each.index.is_monotonic_increasing for each in singly)
    assert np.array_equal(
        singly[10]["fdr"], stats.false_discovery_control(singly[10]["p_value"], method="by")
    )
    assert to_tsv(result.tables_to_write()["scores"]) == to_tsv(pd.concat(singly))


def test_a_few_patients_may_share_it_but_many_make_it_normal(cohort, fit, simulate):
    assert len((two := fit(switched(cohort, 7, 8))).switched_on) == 2
    assert len(two.apply(switched(simulate(1, seed=2), 0)).switched_on) == 1
    assert fit(switched(cohort, 7, 8, 9, 10)).switched_on.empty
    family = cohort.samples.assign(family=[None] * 7 + ["a"] * 4 + [None] * 29)
    assert len(fit(replace(switched(cohort, 7, 8, 9, 10), samples=family)).switched_on) == 4


def test_the_one_man_among_women_has_no_defect(cohort, fit):
    genes = annotate([*cohort.genes["gene"][:OFF], "RPS4Y1"])
    assert fit(replace(switched(cohort, 7), genes=genes)).switched_on.empty


@pytest.mark.parametrize("n", [12, 60])
def test_weak_genes_with_long_tails_raise_no_calls(simulate, fit, n):
    rng, cohort = np.random.default_rng(0), simulate(n + 100)
    mean, dispersion = rng.lognormal(-0.5, 1.3, (10_000, 1)).clip(max=8), rng.uniform(0.1, 4, (10_000, 1))
    weak = rng.poisson(mean * rng.gamma(1 / dispersion, dispersion, (10_000, n + 100)))
    genes = pd.concat([cohort.genes, annotate([f"weak{i}" for i in range(10_000)])], ignore_index=True)
    cohort = replace(cohort, values=np.vstack([cohort.values, weak], dtype="f4"), genes=genes)
    result = fit(cohort.select(range(n)))
    assert result.switched_on.empty
    assert result.apply(cohort.select(range(n, n + 100))).switched_on["column"].nunique() <= 1


def test_the_pages_show_it(cohort, store, add_cohort, finish, caplog):
    on = switched(cohort, 7)
    record = add_cohort(
        store, "study", pd.DataFrame(on.values.astype(int), on.genes["gene"], on.samples.index)
    )
    finish(store, Fit.of(OUTLIERS, record))
    drawn = FIGURES["outliers-by_gene-ranked_counts"](View(store, f"outliers?sample=7&row={OFF}")).table
    assert drawn.query("aberrant and chosen")["count"].tolist() == [900]
    name = on.genes["gene"][OFF]
    for address in ("outliers?sample=7", f"outliers?tab=gene&sample=7&row={OFF}", "outliers?tab=cohort"):
        shell.page(View(store, address))
    assert not caplog.records
    for figure, address in (
        ("lookup-gene-outliers", f"gene?gene={name}"),
        ("lookup-sample-outliers", "?sample=7"),
    ):
        assert FIGURES[figure](View(store, address)).table["count"].tolist() == [900]
