"""The models of one sweep: loaded from their checkpoints, or else fitted."""

from collections.abc import Callable
from functools import cached_property

import numpy as np

from exprism.analysis.core.checkpoints import Checkpoints
from exprism.analysis.core.cohort import Cohort
from exprism.analysis.core.stored import Array
from exprism.analysis.sweep.algorithms import linear, nmf
from exprism.analysis.sweep.algorithms.factors import Factors, Training
from exprism.analysis.sweep.design import Design
from exprism.analysis.sweep.model import Model, assess
from exprism.analysis.sweep.settings import NETWORKS, REAL, Spec, SweepSettings


class Models:
    def __init__(
        self, cohort: Cohort, settings: SweepSettings, design: Design, checkpoints: Checkpoints | None
    ) -> None:
        self.cohort, self.settings, self.design, self.checkpoints = cohort, settings, design, checkpoints
        self._training: dict[str, Training] = {}

    @cached_property
    def values(self) -> Array:
        return self.design.scaled_cohort(self.cohort)

    def training(self, data: str) -> Training:
        if data not in self._training:
            values = self.values[self.design.training]
            if data != REAL:
                # Each gene on its own, which keeps its distribution and breaks every correlation.
                np.random.default_rng([self.settings.seed, 1]).permuted(values, axis=0, out=values)
            self._training[data] = Training.of(values, self.design.means, self.settings.seed)
        return self._training[data]

    def get(self, spec: Spec) -> Model:
        if not self.checkpoints:
            return self.fit(spec)
        return self.checkpoints.get(spec.name, Model, lambda: self.fit(spec))

    def fit(self, spec: Spec) -> Model:
        seed = int(np.random.SeedSequence([self.settings.seed, spec.seed, spec.k]).generate_state(1)[0])
        factors = self._algorithm(spec.algorithm)(self.training(spec.data), spec.k, seed)
        return assess(spec, factors, self.training(spec.data), self.values, self.design)

    def _algorithm(self, name: str) -> Callable[[Training, int, int], Factors]:
        if name not in NETWORKS:
            return {"pca": linear.pca, "ica": linear.ica, "nmf": nmf.nmf}[name]
        from exprism.analysis.sweep.algorithms import networks, published

        module = published if self.settings.networks == "published" else networks
        return module.dae if name == "dae" else module.vae
