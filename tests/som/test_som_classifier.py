from dataclasses import replace

import numpy as np
import pytest

from exprism.analysis.errors import Refusal
from exprism.analysis.som import Classifier, fit_classifier
from exprism.analysis.som.classification import logistic


def labelled(cohort, **columns):
    return replace(cohort, samples=cohort.samples.assign(**columns))


def test_planted_groups_are_predicted_in_new_samples(som, batch, classifier, tmp_path):
    classifier.save(tmp_path)
    samples = som.apply(batch, classifier=Classifier.load(tmp_path)).samples
    assert samples["predicted"].tolist() == batch.samples["group"].tolist()
    assert samples["probability"].between(0.8, 0.999).all()
    assert (classifier.accuracy, classifier.n_samples, classifier.informative) == (1, 60, True)
    assert classifier.chance == pytest.approx(1 / 3)


def test_two_classes_are_not_swapped(som, reference, batch):
    cohort = labelled(reference, is_b=(reference.samples["group"] == "b").astype(float))
    predicted = som.apply(batch, classifier=fit_classifier(som, cohort, "is_b")).samples["predicted"]
    assert predicted.tolist() == ["0", "1", "0"] * 8


def test_shuffled_labels_score_chance_though_genes_are_selected(som, reference, batch, monkeypatch):
    monkeypatch.setattr(logistic, "MOST_GENES", 30)
    shuffles = [np.random.default_rng(seed).permutation(list("xy" * 30)) for seed in range(12)]
    found = [fit_classifier(som, labelled(reference, noise=labels), "noise") for labels in shuffles]
    assert np.mean([classifier.accuracy for classifier in found]) == pytest.approx(0.5, abs=0.07)
    assert sum(classifier.informative for classifier in found) <= 1
    projection = som.apply(batch, classifier=min(found, key=lambda classifier: classifier.accuracy))
    assert projection.samples["probability"].max() < 0.6
    assert "not significantly above the baseline" in projection.notes[0]


def test_replicates_of_a_patient_do_not_vouch_for_each_other(reference, fit):
    patients = np.repeat(np.arange(30), 3)
    cohort = reference.select(patients)
    noise = np.random.default_rng(0).permutation(list("xy" * 15))[patients]
    cohort = labelled(replace(cohort, samples=cohort.samples.reset_index(drop=True).rename(str)), noise=noise)
    som = fit(cohort)
    assert fit_classifier(som, cohort, "noise").accuracy > 0.9
    assert not fit_classifier(som, labelled(cohort, participant=patients.astype(str)), "noise").informative
    barcodes = [f"TCGA-AA-{patient:04}-0{i % 3 + 1}" for i, patient in enumerate(patients)]
    assert not fit_classifier(som, labelled(cohort, barcode=barcodes), "noise").informative


def test_small_classes_and_unlabelled_samples_are_left_out(som, reference):
    labels = ["rare"] * 3 + [None] * 6 + list("abc" * 17)
    classifier = fit_classifier(som, labelled(reference, group=labels), "group")
    assert (classifier.classes, classifier.left_out, classifier.n_samples) == (tuple("abc"), ("rare",), 51)


@pytest.mark.parametrize(
    ("values", "message"), [(["x"] * 57 + ["y"] * 3, "at least 4 samples"), (np.arange(60.0), "measurements")]
)
def test_what_cannot_be_predicted_is_refused(som, reference, values, message):
    with pytest.raises(Refusal, match=message):
        fit_classifier(som, labelled(reference, other=values), "other")


def test_no_group_is_predicted_without_the_genes_that_tell_it(som, batch, classifier):
    projection = som.apply(
        replace(batch, values=batch.values[300:], genes=batch.genes[300:]), classifier=classifier
    )
    assert (projection.samples["predicted"] == "").all()
    assert "are missing" in projection.notes[0]


def test_a_lopsided_batch_gets_back_the_scores_that_centring_moved(som, simulate, classifier):
    lopsided = simulate("a" * 24 + "bbbccc", seed=4)
    plain, centred = (som.apply(lopsided, classifier=classifier, centre=c).samples for c in (False, True))
    assert centred["predicted"].tolist() == lopsided.samples["group"].tolist()
    np.testing.assert_allclose(centred["probability"], plain["probability"], atol=0.05)


def test_a_lopsided_batch_does_not_make_a_classifier(som, reference):
    rng, batch = np.random.default_rng(0), np.where(reference.samples["group"] == "a", "first", "second")
    noise = [np.where((batch == "first") == (rng.random(60) < 0.85), "x", "y") for _ in range(6)]
    assert (
        sum(fit_classifier(som, labelled(reference, noise=each), "noise").informative for each in noise) >= 5
    )
    found = [fit_classifier(som, labelled(reference, noise=each, batch=batch), "noise") for each in noise]
    assert sum(each.informative for each in found) <= 1
    assert found[0].chance > 0.75 and "largest group of each batch" in found[0].methods_paragraph()
