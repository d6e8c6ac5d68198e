from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from lifelines import CoxPHFitter
from scipy import stats

from exprism.analysis.core.design import declare, declared
from exprism.analysis.errors import Refusal
from exprism.analysis.preprocess.expression import complete_logs
from exprism.analysis.programmes import Programmes
from exprism.analysis.stats.meta_analysis import pooled
from exprism.analysis.stats.p_values import ORDINARY_CRITICAL
from exprism.analysis.validation import links, modules
from exprism.analysis.validation.links import Scored, Trait
from exprism.analysis.validation.matching import same_groups, same_patients, same_variable

SURVIVAL = Trait("Overall survival")


def test_pooling_gives_the_known_answer_for_the_bcg_trials():
    """Colditz et al. (1994), as metafor's `rma(method = "DL")` pools them."""
    cases = np.array(
        [
            [4, 6, 3, 62, 33, 180, 8, 505, 29, 17, 186, 5, 27],
            [11, 29, 11, 248, 47, 372, 10, 499, 45, 65, 141, 3, 29],
        ]
    )
    sizes = np.array(
        [
            [123, 306, 231, 13598, 5069, 1541, 2545, 88391, 7499, 1716, 50634, 2498, 16913],
            [139, 303, 220, 12867, 5808, 1451, 629, 88391, 7277, 1665, 27338, 2341, 17854],
        ]
    )
    ratio, margin = (
        np.divide(*(cases / sizes)),
        np.exp(ORDINARY_CRITICAL * np.sqrt((1 / cases - 1 / sizes).sum(axis=0))),
    )
    found = pooled(
        pd.DataFrame({"effect": ratio, "lower": ratio / margin, "upper": ratio * margin}), ratios=True
    )
    assert np.log(found[:3]) == pytest.approx([-0.7141, -1.0644, -0.3638], abs=1e-4)
    assert found.i_squared == pytest.approx(0.9212, abs=1e-4)


def test_in_the_discovery_itself_the_scores_are_the_programmes_own(discovery):
    programmes = discovery.model(Programmes)
    own = programmes.score_samples(discovery.cohort.genes, complete_logs(discovery.cohort))
    assert discovery.modules.scores(discovery.cohort)[: len(own)] == pytest.approx(own, abs=1e-3)


def test_programmes_are_preserved_on_another_platform_and_coherence_is_the_mean_correlation(
    discovery, second
):
    table = discovery.modules.preservation(second)
    assert table["preserved"][table["kind"] == "programme"].mean() > 0.8
    genes = discovery.model(Programmes).genes_of(0)["gene"]
    rows = pd.Index(second.genes["gene"]).get_indexer(genes)
    r = np.corrcoef(complete_logs(second, rows[rows >= 0][: modules.LEADING]))
    assert table["coherence"][0] == pytest.approx(r[np.triu_indices_from(r, 1)].mean(), abs=1e-4)


@pytest.mark.parametrize("samples", [12, 200])
def test_with_scrambled_gene_names_none_is_preserved_though_a_batch_moves_every_gene(
    discovery, second, samples
):
    rng, cohort = np.random.default_rng(0), second.select(range(samples))
    shift = np.outer(rng.normal(0.5, 0.5, cohort.n_genes), np.arange(samples) % 2)
    table = discovery.modules.preservation(replace(cohort, values=rng.permutation(cohort.values) + shift))
    assert not table["preserved"].any()
    assert (table["p_value"] < 0.05).mean() < 0.15


def test_a_declared_batch_does_not_make_a_programme_look_preserved(discovery, second):
    own = discovery.modules.measured_in(second).query("position == 0")["row"].to_numpy()
    values, batch = second.values.copy(), np.arange(second.n_samples) % 2
    values[own] = np.random.default_rng(0).permuted(values[own], axis=1) + 2 * batch
    samples = second.samples.assign(run=batch.astype(str))
    design = declared(samples).model_copy(update={"roles": {"batch": "run"}})
    plain, adjusted = (
        replace(second, values=values, samples=each) for each in (samples, declare(samples.copy(), design))
    )
    assert [discovery.modules.preservation(each)["preserved"][0] for each in (plain, adjusted)] == [
        True,
        False,
    ]


def test_a_programme_that_was_hardly_measured_has_no_verdict_and_no_score(discovery, second):
    rows = np.delete(
        np.arange(second.n_genes), discovery.modules.measured_in(second).query("position == 0")["row"][3:]
    )
    cohort = replace(second, values=second.values[rows], genes=second.genes.iloc[rows].reset_index(drop=True))
    row = discovery.modules.preservation(cohort).iloc[0]
    assert (row["verdict"], row["preserved"]) == (modules.UNMEASURED, False)
    assert np.isnan(discovery.modules.scores(cohort)[0]).all()


def test_links_with_subtypes_hold_and_a_hazard_ratio_is_that_of_lifelines(validate, second):
    validation = validate(a=second.select(range(110)), b=second.select(range(110, second.n_samples)))
    (subtype,) = (trait for trait in validation.traits if trait.name == "subtype")
    verdicts = validation.links(subtype).query("role == 'pooled' and level == 'MSI'")["verdict"]
    assert (verdicts == links.HOLDS).sum() > max(2 * verdicts.isin(links.CLAIMED[1:]).sum(), 5)

    first = validation.scored[1][0]
    patients = same_patients(first.samples, SURVIVAL.name)
    score = stats.zscore(
        stats.norm.ppf((stats.rankdata(first.scores[2, patients.positions]) - 0.5) / patients.n), ddof=1
    )
    fitted = CoxPHFitter().fit(
        pd.DataFrame({"x": score, "time": patients.time, "event": patients.event}), "time", "event"
    )
    row = validation.links(SURVIVAL).query("cohort == 'a' and position == 2").iloc[0]
    assert [row["effect"], row["p_value"]] == pytest.approx(
        fitted.summary.loc["x", ["exp(coef)", "p"]].tolist(), rel=1e-3
    )


def scored(name, effects, n=200, seed=0):
    rng, case = np.random.default_rng(seed), np.arange(n) % 2
    samples = pd.DataFrame({"group": np.where(case, "case", "control")}, [f"{name}{i}" for i in range(n)])
    return Scored(name, samples, rng.normal(size=(len(effects), n)) + np.outer(effects, case))


def test_each_verdict_on_a_link():
    def verdicts(discovery, *cohorts):
        table = links.links(Trait("group", ("control", "case")), np.zeros(5), discovery, cohorts)
        return table["verdict"][table["role"] == links.POOLED].tolist()

    found = scored("d", [1.5, 1.5, 1.5, 0, 0])
    new = [scored("a", [1.5, -1.5, 1.5, 1.5, 0], seed=1), scored("b", [1.5, -1.5, -1, 1.5, 0], seed=2)]
    assert verdicts(found, *new) == [
        "Holds",
        "Does not hold",
        "Varies by cohort",
        "New cohorts only",
        "Not significant",
    ]
    assert "Cannot tell" in verdicts(scored("d", [0.6] * 5), scored("a", [0.6] * 5, n=10, seed=3))
    assert verdicts(None, *new)[:2] == ["Significant", "Significant"]


@pytest.mark.slow
def test_random_groups_of_real_patients_with_replicates_confirm_nothing(discovery, second):
    """Each patient is measured three times, which would treble the evidence if samples were counted."""
    rng, trait, small = np.random.default_rng(0), Trait("group", ("x", "y")), []
    scores, kinds = discovery.modules.scores(second), discovery.modules.about["kind"].to_numpy()
    for _ in range(40):
        cohorts = []
        for name, own in zip("ab", rng.permutation(second.n_samples)[:80].reshape(2, -1), strict=True):
            samples = second.samples.iloc[own].assign(group=rng.permutation(["x", "y"] * 20))
            thrice = samples.iloc[np.arange(120) // 3].set_axis([f"{name}{i}" for i in range(120)])
            cohorts.append(Scored(name, thrice, scores[:, own.repeat(3)]))
        small.append(links.links(trait, kinds, None, cohorts).query("role == 'pooled'")["p_value"] < 0.05)
    assert 0.01 < np.mean(small) < 0.07


def test_groups_are_matched_whatever_their_case_but_never_by_vague_labels():
    samples = pd.DataFrame(
        {
            "Stage": ["Stage I", "stage ii", "Stage I", None],
            "ER": ["ER+", "ER-", "ER-", "ER+"],
            "Verhaak": ["proneural", "Classical", "Neural", "Classical"],
        }
    )
    assert same_groups(samples, "stage", ["I", "II"]).codes.tolist() == [0, 1, 0, -1]
    assert same_groups(samples, "er", ["ER-", "ER+"]).codes.tolist() == [1, 0, 0, 1]
    assert same_variable(samples, "subtype", ["Classical", "Proneural"]) == "Verhaak"
    assert list(same_groups(samples, "subtype", ["Classical", "Proneural"]).categories)[2:] == ["Neural"]
    for name, known, why in (
        ("grade", ["I", "II"], "no groups by “grade”"),
        ("ER", ["yes", "no"], "are none of the discovery’s"),
        ("Verhaak (from expression)", ["Classical", "Neural"], "no other cohort has it"),
    ):
        with pytest.raises(Refusal, match=why):
            same_groups(samples, name, known)
    with pytest.raises(Refusal, match="Any of Verhaak, again may hold them"):
        same_groups(samples.assign(again=samples["Verhaak"]), "subtype", ["Classical", "Proneural"])


def test_one_endpoint_never_stands_in_for_another():
    samples = pd.DataFrame({"pfi_days": np.arange(30.0) + 1, "pfi_event": np.arange(30) % 2})
    assert same_patients(samples, "Progression-free interval").n == 30
    with pytest.raises(Refusal, match="no overall survival"):
        same_patients(samples, SURVIVAL.name)
