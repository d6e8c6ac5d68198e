"""Checks of a fit: planted outliers, held-out samples, the other caller, and what the correction removed."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from exprism.analysis.core import Array, Cohort
from exprism.analysis.method import FollowUp, Progress, Result, Settings, defaults
from exprism.analysis.outliers import planting
from exprism.analysis.outliers.abeille.divergence import log_ratios
from exprism.analysis.outliers.callers import fit_caller
from exprism.analysis.outliers.cells import Cells
from exprism.analysis.outliers.new import score_new
from exprism.analysis.outliers.planting import Planted
from exprism.analysis.outliers.result import OutlierResult
from exprism.analysis.stats.splitting import assign_folds, splits
from exprism.analysis.util.wording import counted

FOLD_CHANGES = {"halved": 0.5, "cut to a fifth": 0.2, "doubled": 2.0}
SHIFTS = {"2 SD": 2.0, "3 SD": 3.0, "4 SD": 4.0, "6 SD": 6.0}
KINDS = (*FOLD_CHANGES, *SHIFTS)
_WANTED = 100 * len(KINDS)
_MOST_DRAWS = {"ridge": 100, "abeille": 6, "published": 1}
_FOLDS = {"ridge": 10, "abeille": 5, "published": 3}
_CURVE_POINTS = 100
ENOUGH_HELD_OUT = 500


def draws(result: OutlierResult) -> int:
    """How often the caller is refitted with outliers planted."""
    each = planting.RATE * len(result.tested) * len(result.samples)
    return min(int(np.ceil(_WANTED / each)), _MOST_DRAWS[result.settings.caller])


def held_out_folds(result: OutlierResult) -> int:
    """How many folds are scored. A large cohort needs only some of them."""
    families = result.caller.families
    folds = min(_FOLDS[result.settings.caller], len(np.unique(families)))
    return min(folds, int(np.ceil(folds * ENOUGH_HELD_OUT / len(families))))


def plant_and_refit(result: OutlierResult, cohort: Cohort, settings: Settings, progress: Progress) -> Planted:
    """Recall and precision, with outliers of known size planted in the counts and the caller refitted."""
    reference, rng = result.caller.reference, np.random.default_rng(result.settings.seed)
    kinds, found, planted_scores, other_scores, calls = [], [], [], [], 0
    # It is the fit's own tree that is on trial.
    tree = result.abeille.tree if result.abeille else None
    for draw in range(draws(result)):
        progress(draw / draws(result), "Refitting with injected outliers")
        counts, cells = reference.counts.copy(), planting.chosen_cells(reference.counts.shape, rng)
        kind = (np.arange(len(cells[0])) + draw * len(cells[0])) % len(KINDS)
        for number, name in enumerate(KINDS):
            at = cells[0][kind == number], cells[1][kind == number]
            if name in SHIFTS:
                counts[at] = planting.shifted(reference.counts, reference.sizes, at, SHIFTS[name], rng)
            else:
                counts[at] = planting.scaled(counts[at], FOLD_CHANGES[name], rng)
        caller = fit_caller(
            counts, result.caller.families, result.settings, tree=tree, batches=result.caller.batches
        )
        aberrant, scores = caller.calls(), np.abs(caller.cells.statistic)
        kinds.append(kind)
        found.append(aberrant[cells])
        planted_scores.append(scores[cells])
        other_scores.append(np.delete(scores, np.ravel_multi_index(cells, scores.shape)))
        calls += int(aberrant.sum())
    by_kind = pd.Series(np.concatenate(found)).groupby(np.concatenate(kinds))
    recall = by_kind.agg(planted="size", called="sum", recall="mean")
    recall.insert(0, "kind", np.array(KINDS, object)[recall.index])
    precision = precision_by_rank(np.concatenate(planted_scores), np.concatenate(other_scores))
    recalled = np.arange(1, len(precision) + 1) / len(precision)
    curve = pd.DataFrame({"recall": recalled, "precision": precision})
    shown = curve.iloc[::-1][:: len(curve) // _CURVE_POINTS + 1][::-1].reset_index(drop=True)
    return Planted(recall.reset_index(drop=True), shown, calls, float(precision.mean()))


def precision_by_rank(planted: Array, others: Array) -> Array:
    """The precision at the score of each planted cell, the highest first. Its mean is the AUPRC."""
    ranks = np.arange(1, len(planted) + 1)
    false_positives = len(others) - np.searchsorted(np.sort(others), np.sort(planted)[::-1])
    return ranks / (ranks + false_positives)


@dataclass(frozen=True, eq=False)
class HeldOut(Result):
    quantiles: pd.DataFrame
    """Of the scores, ever further into the tail: tail, in_cohort, held_out."""
    samples: pd.DataFrame
    """A row per held-out sample: sample, verdict, calls_in_cohort, calls_held_out, calls_in_both."""
    excess: tuple[float, float] | None
    """The share of p-values below 0.001, over 0.001: in the cohort, and held out."""
    folds: int

    def tables(self) -> dict[str, pd.DataFrame]:
        return {"quantiles": self.quantiles, "held_out": self.samples}

    def summary(self) -> dict[str, Any]:
        scored = self.samples.dropna(subset="calls_held_out")
        totals = {name: int(scored[name].sum()) for name in scored if name.startswith("calls")}
        return {"withheld": len(self.samples) - len(scored), **totals, "excess": self.excess}

    def methods_paragraph(self) -> str:
        return (
            f"We scored {len(self.samples):,} samples as new ones, in {counted(self.folds, 'fold')}, each "
            "on a reference fitted without its fold."
        )


def hold_out(result: OutlierResult, cohort: Cohort, settings: Settings, progress: Progress) -> HeldOut:
    counts, families = result.caller.reference.counts, result.caller.families
    rng = np.random.default_rng(result.settings.seed)
    chosen = splits(assign_folds(families, _FOLDS[result.settings.caller], rng))[: held_out_folds(result)]
    parts, tables = [], []
    for fold, (seen, out) in enumerate(chosen):
        progress(fold / len(chosen), "Scoring held-out samples")
        caller = fit_caller(counts[:, seen], families[seen], result.settings)
        cells, aberrant, table = score_new(caller, counts[:, out])
        parts.append(cells)
        both = aberrant & result.aberrant(np.arange(len(counts))[:, None], out)
        tables.append(table.assign(both=both.sum(axis=0)).set_axis(out))
    held = pd.concat(tables).sort_index()
    scored = held.index[held["calls"].notna()].to_numpy()
    inside = np.abs(result.cells.statistic[:, scored]).ravel()
    outside = np.abs(np.concatenate([part.statistic[~np.isnan(part.statistic)] for part in parts]))
    tails = np.geomspace(0.5, 5 / len(inside), 60) if len(scored) else np.empty(0)
    quantiles = {
        name: np.quantile(scores, 1 - tails) if len(scored) else tails
        for name, scores in (("in_cohort", inside), ("held_out", outside))
    }
    excess = None
    if result.ridge and len(scored):
        small = _small_p(result.cells, scored), sum(_small_p(part, slice(None)) for part in parts)
        excess = (float(1000 * small[0] / len(inside)), float(1000 * small[1] / len(inside)))
    samples = result.samples.loc[held.index, ["sample"]].assign(
        verdict=held["verdict"],
        calls_in_cohort=np.bincount(result.called[1], minlength=len(result.samples))[held.index],
        calls_held_out=held["calls"],
        calls_in_both=held["both"],
    )
    return HeldOut(pd.DataFrame({"tail": tails, **quantiles}), samples, excess, len(chosen))


def _small_p(cells: Cells, columns: Array | slice) -> int:
    return int((cells.p_values(slice(None), columns) < 0.001).sum())


PLANTED = FollowUp(
    "outliers-planted", "Injected outliers", 1, Settings, Planted, plant_and_refit, usual=defaults
)
HELD_OUT = FollowUp("outliers-held-out", "Held-out samples", 1, Settings, HeldOut, hold_out)


def agreement(ridge: OutlierResult, abeille: OutlierResult) -> pd.DataFrame:
    """A row per cell that either called, indexed by its gene's and its sample's position in the cohort.

    A score is NaN where that caller did not test the gene.
    """
    called = [each.calls.index.to_frame().to_numpy(int) for each in (ridge, abeille)]
    genes, columns = np.unique(np.vstack(called), axis=0).T
    table = ridge.genes.iloc[genes][["gene", "symbol"]].set_axis(pd.MultiIndex.from_arrays([genes, columns]))
    table.insert(0, "sample", ridge.samples["sample"].to_numpy()[columns])
    for name, result in (("ridge", ridge), ("abeille", abeille)):
        rows = result.tested.index.get_indexer(genes)
        calls = result.calls["score"].reindex(table.index)
        table[f"{name}_score"] = np.where(rows >= 0, np.abs(result.cells.statistic[rows, columns]), calls)
        table[f"{name}_aberrant"] = calls.notna()
    return table


def correlations(result: OutlierResult, columns: Array) -> tuple[Array, Array]:
    """Between these samples, over centred genes: of their log counts, and of their ratios to expectation."""
    cells = result.cells
    counts = cells.counts.take(columns, axis=1)
    before, after = (
        np.corrcoef(logs - logs.mean(axis=1, keepdims=True), rowvar=False)
        for logs in (
            np.log2(counts / cells.sizes[columns] + 1),
            log_ratios(counts, cells.expected.take(columns, axis=1)),
        )
    )
    return before, after
