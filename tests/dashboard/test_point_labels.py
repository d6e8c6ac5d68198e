import numpy as np

from exprism.dashboard.figures.point_labels import point_labels


def test_labels_keep_clear_of_each_other_and_of_the_points_in_print_and_on_screen():
    rng = np.random.default_rng(0)
    x, y = rng.normal(size=400), rng.exponential(size=400)
    labels = point_labels(x, y, np.array([f"GENE{i}" for i in range(400)]), np.argsort(-y))
    assert len(labels) == 10
    for width, height in ((290, 250), (464, 400)):
        scale, half = np.array([width / np.ptp(x), height / np.ptp(y)]), np.array([20, 6])
        centres = np.array([scale * (each["x"], each["y"]) + (each["ax"], -each["ay"]) for each in labels])
        assert (np.abs(centres[:, None] - centres) < 2 * half).all(axis=2).sum() == len(labels)
        assert not (np.abs(centres[:, None] - scale * np.c_[x, y]) < half).all(axis=2).any()
