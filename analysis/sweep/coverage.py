"""Which gene sets the features of a sweep capture, and what share of their collection that is."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

import numpy as np
import pandas as pd
from pydantic import Field

from exprism.analysis.core import Array
from exprism.analysis.core.verdict import LEVEL
from exprism.analysis.genes.sets import COLLECTIONS, SMALLEST_SET, readable
from exprism.analysis.method import Finding, Result, Results, Settings
from exprism.analysis.sweep.projection import bonferroni_p, critical_z
from exprism.analysis.sweep.settings import REAL
from exprism.analysis.util.wording import listed

EVERY_ALGORITHM = "all"


class CoverageSettings(Settings):
    sets: str = Field("hallmark", title="Collection", description="The gene sets that label the features.")
    null: Literal["closed_form", "published"] = Field(
        "closed_form",
        title="Null",
        description="published: BioBombe’s ten rewirings and threshold, which label features of noise too.",
    )
    seed: int = Field(0, ge=0, le=2**31 - 1, title="Seed", description="For the rewirings.")


@dataclass(frozen=True, eq=False)
class Coverage(Result):
    settings: CoverageSettings
    sets: pd.DataFrame
    """set, and its size among the sweep's genes."""
    models: pd.DataFrame
    """algorithm, k and seed of the real models."""
    features: pd.DataFrame
    """In the sweep's order. `high`, `low` and `enriched` are rows of `sets`."""
    set_z: Array
    """Models x sets: the z furthest from zero of any feature."""
    set_units: Array
    """Which feature that is, from 1."""
    curves: pd.DataFrame
    one_bar: bool = False
    """Whether `curves` hold every algorithm to the bar of the whole sweep, and not each to its own."""

    @property
    def published(self) -> bool:
        return self.settings.null == "published"

    def threshold(self, features: int, k: int) -> float:
        """The |z| that a search of so many features must pass."""
        return critical_z(k if self.published else features * len(self.sets))

    @cached_property
    def labels(self) -> pd.DataFrame:
        """A row per feature. A set is named only where it passes the correction for its model."""
        features, names = self.features, self.sets["set"].to_numpy()
        in_model = features.groupby(["algorithm", "k", "seed"])["k"].transform("size") * len(names)
        table = features[["algorithm", "k", "seed", "unit"]].rename(columns={"unit": "feature"})
        for side in ("high", "low"):
            z = features[f"{side}_z"].astype(float).round(2)
            p = bonferroni_p(z, features["k"] if self.published else in_model)
            passed = (p < LEVEL) & ((z > 0) == (side == "high"))
            table[f"{side}_set"] = np.where(passed, names[features[side]], "")
            table[f"{side}_z"], table[f"{side}_p_value"] = z, p
        p = np.minimum(10 ** features["enriched_log_p"].astype(float) * 2 * in_model, 1)
        table["enriched_set"] = np.where(p < LEVEL, names[features["enriched"]], "")
        sides = np.where(features["enriched_side"] > 0, "high", "low")
        table["enriched_side"] = np.where(p < LEVEL, sides, "")
        return table.assign(enriched_p_value=p)

    @cached_property
    def captured(self) -> pd.DataFrame:
        """The sets that the whole sweep captures: where best, and by which algorithms."""
        pools = [self.features] if self.one_bar else [own for _, own in self.features.groupby("algorithm")]
        found = pd.concat(captures(pool, len(self.sets), self.published) for pool in pools)
        found = found.sort_index(kind="stable")
        finders = found.groupby("set")["algorithm"].unique().map(" ".join).rename("found_by")
        best = found.sort_values("z", key=np.abs, ascending=False, kind="stable").drop_duplicates("set")
        table = best.join(finders, on="set").reset_index(names="feature").astype({"z": float}).round(2)
        sets = self.sets.iloc[table["set"]]
        columns = ["set", "size", "algorithm", "k", "seed", "unit", "z", "found_by", "feature"]
        return table.assign(set=sets["set"].to_numpy(), size=sets["size"].to_numpy())[columns]

    def findings(self, results: Results) -> Iterator[Finding]:
        shares = self.summary()
        real, permuted = (round(shares[name] * len(self.sets)) for name in ("coverage", "permuted_coverage"))
        first = f", above all {listed(self.captured['set'].head(2).map(readable))}" if real else ""
        statement = f"The features capture {real} of {len(self.sets)} Hallmark sets{first}."
        yield Finding("Gene sets", statement, f"Those of permuted data capture {permuted}.")

    def tables(self) -> dict[str, pd.DataFrame]:
        best = self.captured.drop(columns="feature").rename(columns={"unit": "feature"})
        return {"coverage": self.curves, "features": self.labels, "sets": best}

    def summary(self) -> dict[str, Any]:
        pooled = self.curves[self.curves["algorithm"] == EVERY_ALGORITHM].groupby("data")["coverage"].last()
        return {
            "sets": len(self.sets),
            "features": len(self.features),
            "coverage": float(pooled[REAL]),
            "permuted_coverage": float(pooled.drop(REAL).iloc[0]),
        }

    def methods_paragraph(self) -> str:
        test = (
            f"against ten degree-preserving rewirings, with p below {LEVEL}/k"
            if self.published
            else "on the normal scores of its weights, against the closed-form mean and variance of all "
            "degree-preserving rewirings, with Bonferroni’s correction over the features and sets searched"
        )
        return (
            f"Each feature was projected on the {len(self.sets):,} gene sets of "
            f"{COLLECTIONS.get(self.settings.sets, 'an uploaded collection')} that had at least "
            f"{SMALLEST_SET} of the genes (Way et al., 2020). It captured its highest and its lowest set if "
            f"they passed a test {test}. Coverage is the share of the sets that were captured."
        )


def captures(features: pd.DataFrame, sets: int, published: bool) -> pd.DataFrame:
    """The features that capture a `set` with some `z`, when all of these are searched."""
    passed = _passing(features, len(features) * sets, published)
    sides = (features[rows].rename(columns={side: "set", f"{side}_z": "z"}) for side, rows in passed.items())
    return pd.concat(side[["algorithm", "k", "seed", "unit", "set", "z"]] for side in sides)


def _passing(features: pd.DataFrame, tests: int, published: bool) -> dict[str, Array]:
    sizes, size_of = np.unique(features["k"], return_inverse=True)
    limits = np.array([critical_z(k if published else tests) for k in sizes])[size_of]
    return {"high": features["high_z"].to_numpy() > limits, "low": features["low_z"].to_numpy() < -limits}


def coverage_table(features: pd.DataFrame, sets: int, published: bool) -> pd.DataFrame:
    """Scope `model` is one seed, `ensemble` all seeds of a size, and `all` every size up to k as well.

    Every part of scope `all` is held to the bar of the whole sweep, so that none can capture more than it.
    """
    rows = []

    def add(pool: pd.DataFrame, searched: int, *keys: object) -> None:
        passed = _passing(pool, searched * sets, published)
        found = np.union1d(*(pool[side].to_numpy()[flags] for side, flags in passed.items()))
        rows.append((*keys, len(found), len(found) / sets))

    for data, every in features.groupby("data", sort=False):
        for algorithm, own in [*every.groupby("algorithm", sort=False), (EVERY_ALGORITHM, every)]:
            for k, ensemble in own.groupby("k"):
                if algorithm != EVERY_ALGORITHM:
                    for seed, model in ensemble.groupby("seed"):
                        add(model, len(model), algorithm, k, "model", data, seed)
                    add(ensemble, len(ensemble), algorithm, k, "ensemble", data, None)
                add(own[own["k"] <= k], len(every), algorithm, k, "all", data, None)
    return pd.DataFrame(rows, columns=["algorithm", "k", "scope", "data", "seed", "captured", "coverage"])
