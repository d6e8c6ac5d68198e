"""Which gene sets the features of a sweep capture, and what share of their collection that is."""

from collections.abc import Container, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal

import numpy as np
import pandas as pd
from pydantic import Field

from exprism.analysis.core import Array
from exprism.analysis.core.verdict import LEVEL
from exprism.analysis.genes.phrases import set_title
from exprism.analysis.genes.sets import COLLECTIONS, SMALLEST_SET, readable
from exprism.analysis.method import Finding, Result, Results, Settings
from exprism.analysis.sweep.projection import bonferroni_p, critical_z
from exprism.analysis.sweep.rotations import DIRECTIONS, PASSING
from exprism.analysis.sweep.set_scores import where_high
from exprism.analysis.sweep.settings import PERMUTED, REAL, ROTATED
from exprism.analysis.sweep.top_genes import FEWEST_IN_SET, TOP
from exprism.analysis.util.wording import listed

EVERY_ALGORITHM = "all"
NAMED_SETS = 5


class CoverageSettings(Settings):
    sets: str = Field("hallmark", title="Collection", description="The gene sets that label the features.")
    null: Literal["rotations", "closed_form", "published"] = Field(
        "rotations",
        title="Null",
        description="rotations: a set must be more enriched in the top genes than in rotated principal "
        "components. closed_form: all weights vs all permuted networks, which labels most "
        "rotations. published: BioBombe’s ten permuted networks and threshold, which label "
        "features of noise too.",
    )
    seed: int = Field(
        0, ge=0, le=2**31 - 1, title="Seed", description="For the rotations and permuted networks."
    )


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
    """Which feature that is, from 1. It is 0 where every z is."""
    curves: pd.DataFrame
    one_bar: bool = False
    """Whether `curves` hold every algorithm to the bar of the whole sweep, and not each to its own."""
    critical_shares: dict[int, float] = field(default_factory=dict)
    """By size, where the null is that of rotations."""
    about_captured: pd.DataFrame = field(default_factory=pd.DataFrame)
    """For each row of `captured`: its leading `genes`, and whether it is captured `by_rotations` too."""
    set_scores: Array = field(default_factory=lambda: np.zeros((0, 0)))
    """Those rows x samples: the z-score of those genes' expression. Earlier versions kept neither."""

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
            if f"{side}_overlap" in features:
                table[f"{side}_overlap"] = features[f"{side}_overlap"].where(passed).astype("Int8")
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
        table = table.assign(set=sets["set"].to_numpy(), size=sets["size"].to_numpy())[columns]
        return table.join(self.about_captured)

    def with_samples(self, samples: pd.DataFrame, by: str | None) -> tuple[pd.DataFrame, str]:
        """`captured`, with `where_high` each set is and how that was tested."""
        high, test = where_high(self.set_scores, samples, by)
        return self.captured.join(high), test

    @cached_property
    def pooled(self) -> dict[str, int]:
        """How many sets the whole sweep captures, by kind of data. Earlier versions had no rotations."""
        whole = self.curves[self.curves["algorithm"] == EVERY_ALGORITHM]
        return {str(data): int(count) for data, count in whole.groupby("data")["captured"].last().items()}

    @property
    def control(self) -> str:
        if ROTATED not in self.pooled:
            return f"Those of permuted data capture {self.pooled[PERMUTED]:,}."
        return (
            f"As many random rotations of the principal components capture {self.pooled[ROTATED]:,}, and the "
            f"features of permuted data {self.pooled[PERMUTED]:,}."
        )

    def findings(self, results: Results) -> Iterator[Finding]:
        real = self.pooled[REAL]
        first = f", led by {listed(self.captured['set'].head(2).map(set_title))}" if real else ""
        statement = f"The features capture {real} of {len(self.sets)} Hallmark sets{first}."
        yield Finding("Gene sets", statement, self.control, diagnostic=True)

    def tables(self) -> dict[str, pd.DataFrame]:
        best = self.captured.drop(columns="feature").rename(columns={"unit": "feature"})
        return {"coverage": self.curves, "features": self.labels, "sets": best}

    def summary(self) -> dict[str, Any]:
        shares = {data: count / len(self.sets) for data, count in self.pooled.items()}
        return {
            "sets": len(self.sets),
            "features": len(self.features),
            "coverage": shares[REAL],
            "rotated_coverage": shares.get(ROTATED),
            "permuted_coverage": shares[PERMUTED],
        }

    def methods_paragraph(self) -> str:
        source = COLLECTIONS.get(self.settings.sets, "an uploaded collection")
        sets = f"the {len(self.sets):,} gene sets of {source} that had at least {SMALLEST_SET} of the genes"
        corrected = "with Bonferroni’s correction over the features and sets searched"
        projected = (
            f"Each feature was projected on {sets} (Way et al., 2020). It captured its highest and its "
            "lowest set if they passed a test"
        )
        tests = {
            "rotations": f"The {TOP} genes of largest absolute weight in each feature (a fifth of the genes "
            f"at most) were compared, sign by sign, with {sets}. A feature captured its most enriched set of "
            f"each sign among those that held at least {FEWEST_IN_SET} of these genes, passed Fisher’s exact "
            f"test {corrected}, and carried more of its squared weight in them than any enriched set did in "
            f"{1 - PASSING:.1%} of {DIRECTIONS} random rotations of as many principal components, whether of "
            "unit length or scaled by their standard deviations.",
            "closed_form": f"{projected} on the normal scores of its weights, against the closed-form mean "
            f"and "
            f"variance of all degree-preserving permutations of the network, {corrected}.",
            "published": f"{projected} against ten degree-preserving permutations of the network, with p "
            f"below "
            f"{LEVEL}/k.",
        }
        control = " Its control was as many randomly rotated principal components." * (ROTATED in self.pooled)
        return f"{tests[self.settings.null]} Coverage is the share of the sets that were captured.{control}"


def captures(features: pd.DataFrame, sets: int, published: bool) -> pd.DataFrame:
    """The features that capture a `set` with some `z`, when all of these are searched."""
    passed = _passing(features, len(features) * sets, published)
    sides = (features[rows].rename(columns={side: "set", f"{side}_z": "z"}) for side, rows in passed.items())
    return pd.concat(side[["algorithm", "k", "seed", "unit", "set", "z"]] for side in sides)


def _passing(features: pd.DataFrame, tests: int, published: bool) -> dict[str, Array]:
    sizes, size_of = np.unique(features["k"], return_inverse=True)
    limits = np.array([critical_z(k if published else tests) for k in sizes])[size_of]
    return {"high": features["high_z"].to_numpy() > limits, "low": features["low_z"].to_numpy() < -limits}


def coverage_table(features: pd.DataFrame, names: pd.Index, published: bool) -> pd.DataFrame:
    """Scope `model` is one seed, `ensemble` all seeds of a size, and `all` every size up to k as well.

    Every part of scope `all` is held to the bar of the whole sweep, so that none can capture more than it.
    `sets` names the strongest that are captured, and in that scope those that no smaller size captures.
    """
    rows = []

    def add(pool: pd.DataFrame, searched: int, *keys: object, known: Container[int] = ()) -> list[int]:
        passed = _passing(pool, searched * len(names), published)
        sets, z = (
            np.concatenate([pool[side + column].to_numpy()[flags] for side, flags in passed.items()])
            for column in ("", "_z")
        )
        found = pd.unique(sets[np.argsort(-np.abs(z), kind="stable")]).tolist()
        new = [readable(name) for name in names[[row for row in found if row not in known]]]
        rows.append((*keys, len(found), len(found) / len(names), listed(new, NAMED_SETS)))
        return list(found)

    for data, every in features.groupby("data", sort=False):
        for algorithm, own in [*every.groupby("algorithm", sort=False), (EVERY_ALGORITHM, every)]:
            so_far: list[int] = []
            for k, ensemble in own.groupby("k"):
                if algorithm != EVERY_ALGORITHM:
                    for seed, model in ensemble.groupby("seed"):
                        add(model, len(model), algorithm, k, "model", data, seed)
                    add(ensemble, len(ensemble), algorithm, k, "ensemble", data, None)
                so_far = add(
                    own[own["k"] <= k], len(every), algorithm, k, "all", data, None, known=set(so_far)
                )
    columns = ["algorithm", "k", "scope", "data", "seed", "captured", "coverage", "sets"]
    return pd.DataFrame(rows, columns=columns)
