import json
from dataclasses import replace
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from exprism.analysis.genes.sets import collection
from exprism.analysis.method import Results
from exprism.analysis.sweep import SWEEP, SweepResult
from exprism.analysis.sweep.recurring import distinct_recurring


def test_a_feature_recurs_only_across_sizes_whatever_its_sign_and_is_given_once():
    def genes(start, sign=1):
        return sign * np.isin(np.arange(100), range(start, start + 10))

    lists = [
        *[("pca", k, 0, genes(80)) for k in (2, 4)],  # One component, which every size has.
        *[("ica", 4, seed, genes(60)) for seed in (0, 1)],  # Found at only one size.
        ("ica", 2, 0, genes(0)),
        ("nmf", 4, 0, genes(3, -1)),
        ("vae", 4, 0, genes(6)),
        *[("nmf", k, 1, genes(45)) for k in (2, 4)],  # No more coherent than noise.
        ("dae", 2, 0, genes(30)),
        ("dae", 4, 0, genes(30) * (-1) ** np.arange(100)),  # The same genes, which here oppose each other.
    ]
    features = pd.DataFrame([(str(row[:3]), *row[:2]) for row in lists], columns=["model", "algorithm", "k"])
    features["mean_r"] = [0.11 if row[3][45] else 0.5 for row in lists]
    table = distinct_recurring(features, sparse.csr_array(np.array([row[3] for row in lists])), 10, 0.1)
    assert table.to_dict("records") == [
        {"feature": 5, "mean_r": 0.5, "models": 3, "least_k": 2, "most_k": 4, "algorithms": "ica nmf vae"}
    ]


def test_the_components_are_the_planted_programmes_each_once(sweep, cohort, models, simulate):
    components = sweep.as_components(Results(cohort, {}))
    symbols = sweep.design.genes["symbol"].to_numpy()
    tops = [set(symbols[np.argsort(-np.abs(weights))[:50]]) for weights in components.weights]
    assert max(len(a & b) for a, b in combinations(tops, 2)) < 25
    for name in simulate.programmes:
        assert sum(len(top & set(collection("hallmark").members(name))) >= 35 for top in tops[:3]) == 1
    for row, scores, weights in zip(components.ids, components.scores, components.weights, strict=True):
        model, unit = models.get(sweep.spec_of(row)), sweep.features["unit"][row] - 1
        assert np.corrcoef(scores, model.scores[unit])[0, 1] > 0.9999
        assert np.corrcoef(weights, model.weights[unit])[0, 1] > 0.9999


def test_mean_r_is_that_of_numpy_and_nothing_recurs_in_shuffled_genes(sweep, cohort, training):
    weights = sweep.recurring.weights[0].astype(float)
    top = np.argsort(-np.abs(weights))[:50]
    r = np.corrcoef((training.values[:, top] * np.sign(weights[top])).T)[np.triu_indices(50, 1)]
    assert sweep.recurring.table["mean_r"][0] == pytest.approx(r.mean(), abs=0.01)
    shuffled = replace(cohort, values=np.random.default_rng(0).permuted(cohort.values, axis=1))
    assert SWEEP.fit(shuffled, SWEEP.settings()).as_components(Results(shuffled, {})).names == []


def test_a_sweep_stored_before_the_choice_of_ica_says_that_it_was_of_samples(
    sweep, cohort, checkpoints, tmp_path
):
    replace(sweep, recurring=None).save(tmp_path)
    assert SweepResult.load(tmp_path).settings.ica == "genes"
    fields = json.loads((tmp_path / "fields.json").read_text())
    del fields["settings"]["ica"], fields["recurring"]
    (tmp_path / "fields.json").write_text(json.dumps(fields))
    earlier = SweepResult.load(tmp_path)
    assert "ICA took samples" in earlier.methods_paragraph()
    components = earlier.as_components(Results(cohort, {}, checkpoints={SweepResult: checkpoints}))
    assert components.ids.tolist() == sweep.rows(sweep.usual_model).tolist()
