"""The superset classifier and its rivals. Importing this module imports torch, numba and scikit-learn.

Each takes centred samples x genes with their classes, and gives the classes of other samples.
"""

import warnings
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import torch
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from torch import Tensor, nn

from exprism.analysis.core import Array
from exprism.analysis.neural.devices import seeded
from exprism.analysis.neural.training import train
from exprism.analysis.stats.pca import principal_components
from exprism.analysis.supersets.autoencoder.network import HEADROOM, DenseLayer, SetLayer, superset_layer
from exprism.analysis.supersets.autoencoder.training import BATCH, columns
from exprism.analysis.supersets.autoencoder.wiring import Wiring

EPOCHS, FEWEST_STEPS, RATE = 10, 60, 1e-3
MOST_COMPONENTS = 500
ELASTIC_NET_GENES = 1000
_WIDE = 2000


class Task(NamedTuple):
    seen: Array
    labels: Array
    unseen: Array
    wiring: Wiring
    width: int
    seed: int
    sparse: bool
    turned: tuple[Array, Array]
    """`seen` and `unseen`, in the coordinates of `turned`."""


def turned(values: Array, seed: int) -> Array:
    """Samples x genes, turned at random onto as many axes as there are samples. No distance changes.

    A dense layer can compute the same functions of these as of the genes, with far fewer weights.
    """
    triangle = np.asarray(np.linalg.qr((values - values.mean(axis=0)).T, mode="r"))
    turn = np.random.default_rng(seed).standard_normal((len(triangle), len(triangle)), np.float32)
    return np.asarray(triangle.T @ np.linalg.qr(turn).Q)


def _by_network(task: Task, layers: Callable[[], list[Any]], standardise: bool = False) -> Array:
    """The layers, then a softmax, trained on cross-entropy."""
    labels, steps = torch.from_numpy(task.labels), max(EPOCHS * len(task.seen) // BATCH, FEWEST_STEPS)
    with seeded(task.seed):
        built = layers()
        width = len(built[-1].bias)
        # A narrow layer has few weights to move the softmax with, and would not get there in so few steps.
        gain = max(_WIDE / width, 1) ** 0.5
        body, head = nn.Sequential(*built), nn.Linear(width, task.labels.max() + 1)
        if standardise:
            with torch.no_grad():
                start = body(columns(task.seen, np.arange(len(labels))))
                gain /= max(float(start.var(dim=1).mean().sqrt()), 1e-6)
        nn.init.zeros_(head.weight)
        nn.init.zeros_(head.bias)

        def logits(by_gene: Tensor) -> Tensor:
            return head(gain * (body(by_gene).T - HEADROOM))

        def loss(rows: Tensor) -> Tensor:
            return nn.functional.cross_entropy(logits(columns(task.seen, rows.numpy())), labels[rows])

        train(nn.ModuleList([body, head]), loss, torch.arange(len(labels)), steps, BATCH, RATE)
    with torch.no_grad():
        return logits(columns(task.unseen, np.arange(len(task.unseen)))).argmax(dim=1).numpy()


def supersets(task: Task) -> Array:
    def layers() -> list[nn.Module]:
        upper = superset_layer(task.wiring, task.width, task.seen.T, "standard" if task.sparse else "dense")
        return [SetLayer(task.wiring, task.seen.T), upper]

    # Sparse supersets vary less than sets do, and have too few weights to make that up in training.
    return _by_network(task, layers, standardise=task.sparse)


def sets(task: Task) -> Array:
    return _by_network(task, lambda: [SetLayer(task.wiring, task.seen.T)])


def dense(task: Task) -> Array:
    axes = task.turned[0].shape[1]
    # Adam moves every weight about equally far. Scaled so, a node starts and moves as it would on the genes.
    fewer = task.seen.shape[1] / axes
    seen, unseen = (values * fewer**0.5 for values in task.turned)

    def layers() -> list[nn.Module]:
        layer = DenseLayer(axes, task.width, 0)
        layer.weight.data /= fewer
        return [layer]

    return _by_network(task._replace(seen=seen, unseen=unseen), layers)


def _by_regression(model: LogisticRegression, seen: Array, labels: Array, unseen: Array) -> Array:
    with warnings.catch_warnings():
        # The predictions converge long before the coefficients do.
        warnings.simplefilter("ignore", ConvergenceWarning)
        return model.fit(seen, labels).predict(unseen)


def pca(task: Task) -> Array:
    seen, unseen = task.turned
    axes = principal_components(seen.T, MOST_COMPONENTS, task.seed)[0]
    return _by_regression(LogisticRegression(max_iter=200), seen @ axes, task.labels, unseen @ axes)


def elastic_net(task: Task) -> Array:
    """On the genes whose variance the classes explain best. All of them would take minutes a fold."""
    spread = np.maximum(task.seen.std(axis=0), 1e-6)
    members = np.eye(task.labels.max() + 1, dtype=np.float32)[task.labels]
    explained = np.square(task.seen.T @ members) @ (1 / members.sum(axis=0)) / spread**2
    genes = np.argsort(-explained, kind="stable")[:ELASTIC_NET_GENES]
    seen, unseen = (values[:, genes] / spread[genes] for values in (task.seen, task.unseen))
    model = LogisticRegression(solver="saga", l1_ratio=0.5, C=0.1, tol=1e-3, random_state=task.seed)
    return _by_regression(model, seen, task.labels, unseen)


LEARNERS = {learner.__name__: learner for learner in (supersets, sets, pca, dense, elastic_net)}
