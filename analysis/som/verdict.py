"""Whether a new sample's portrait can be read like those of the reference, and why."""

from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from exprism.analysis.som.batch import LEAST_LEVEL_R, LEAST_OVERLAP, Prepared
from exprism.analysis.som.variation import Placed, Variation
from exprism.analysis.stored import Array

COMPARABLE, UNUSUAL, NOT_COMPARABLE = VERDICTS = ("comparable", "unusual", "not comparable")
FEWEST_TO_JUDGE = 10
"""A smaller reference does not show how far its own samples stray."""
MISFIT_LIMITS = (1.5, 2.0)
"""The limit is the first, but rises towards the second where the reference's own samples exceed it."""
TAIL = 0.025
"""For each of two tests, so that about 1 in 20 samples like the reference is called unusual."""
THIN_OVERLAP = 0.4
UNLIKE, ALIKE = 0.5, 0.8
"""For a centred batch, as shares of the reference's own figure. Between the two we cannot tell."""

Finding: TypeAlias = tuple[str, str]
"""A verdict and its reason."""


def judge(prepared: Prepared, placed: Placed, variation: Variation, centred: bool) -> pd.DataFrame:
    """A row per sample: verdict, reason, and the statistics that they rest on."""
    checks = pd.DataFrame(
        {
            "genes_measured": np.isfinite(prepared.centred).mean(axis=0),
            "level_r": prepared.level_r,
            "misfit": placed.misfit,
            "extremity": placed.extremity,
            "explained": placed.explained,
        }
    )
    shared, noisiness = [], 1.0
    if prepared.unit_problem:
        shared.append((NOT_COMPARABLE, prepared.unit_problem))
    calibrated = len(variation.misfits) >= FEWEST_TO_JUDGE
    if not calibrated:
        reason = (
            f"The reference has only {len(variation.misfits)} samples, and it takes {FEWEST_TO_JUDGE} to "
            "tell whether a new one is like them. This sample has not been checked."
        )
        shared.append((UNUSUAL, reason))
    elif centred:
        # Another platform has its own level of noise, so a sample is set against the rest of its batch.
        noisiness = max(float(np.median(placed.misfit[prepared.sound])), 1)
        shared += _of_centred_batch(prepared, placed, variation, noisiness)

    rows = []
    for sample in checks.itertuples():
        findings = _of_input(sample) + shared
        if calibrated:
            findings += _of_fit(sample, variation, noisiness)
        rows.append(max(findings, key=lambda finding: VERDICTS.index(finding[0])))
    return pd.DataFrame(rows, columns=["verdict", "reason"]).join(checks)


def _of_input(sample: Any) -> list[Finding]:
    measured = f"Only {sample.genes_measured:.0%} of the map's genes were measured"
    if sample.genes_measured < LEAST_OVERLAP:
        return [(NOT_COMPARABLE, f"{measured}, and {LEAST_OVERLAP:.0%} are needed.")]
    if sample.level_r < LEAST_LEVEL_R:
        reason = (
            "Its values look scrambled or empty: genes that are high in the reference are not high here "
            f"(ρ = {sample.level_r:.2f}; a real sample has over {LEAST_LEVEL_R})."
        )
        return [(NOT_COMPARABLE, reason)]
    if sample.genes_measured < THIN_OVERLAP:
        return [(UNUSUAL, f"{measured}, so most of its portrait is estimated from the reference.")]
    return []


def _of_fit(sample: Any, variation: Variation, noisiness: float) -> list[Finding]:
    misfit = sample.misfit / noisiness
    limit = np.clip(np.quantile(variation.misfits, 1 - TAIL), *MISFIT_LIMITS)
    peer = "sample of its batch" if noisiness > 1 else "reference sample"
    figures = f"its misfit is {misfit:.2f}, where a typical {peer} has 1 and the limit is {limit:.2f}"
    if misfit > limit:
        causes = "Another tissue, platform or unit, or a poor sample, would do this."
        return [(NOT_COMPARABLE, f"It does not follow the reference's patterns: {figures}. {causes}")]
    if _in_tail(sample.extremity, variation.extremities):
        share = np.mean(variation.extremities < sample.extremity)
        reason = (
            "It follows the reference's patterns, but lies further out along them than "
            f"{np.floor(share * 100):.0f}% of the reference's samples."
        )
        return [(UNUSUAL, reason)]
    if _in_tail(misfit, variation.misfits):
        return [(UNUSUAL, f"It follows the reference's patterns only loosely: {figures}.")]
    return [(COMPARABLE, f"It follows the reference's patterns: {figures}.")]


def _in_tail(value: float, held_out: Array) -> bool:
    return bool(((held_out >= value).sum() + 1) / (len(held_out) + 1) <= TAIL)


def _of_centred_batch(
    prepared: Prepared, placed: Placed, variation: Variation, noisiness: float
) -> list[Finding]:
    """Centring hides what tissue a batch is from. What remains is whether it varies as the reference does."""
    usual, explained = np.median(variation.explained), np.median(placed.explained[prepared.sound])
    if usual < 0.1:
        return [(UNUSUAL, "The reference's samples share too few patterns to check a centred batch by.")]
    values = prepared.centred[:, prepared.sound]
    expected = variation.variances @ np.isfinite(values).mean(axis=1) * (values.shape[1] - 1)
    spread = np.sqrt(np.nansum(values**2, dtype=np.float64) / expected)
    patterns = (
        f"The reference's patterns explain {explained:.0%} of this batch's variation, and {usual:.0%} of "
        "its own samples'."
    )
    narrow = f"The batch varies only {spread:.0%} as much as the reference."
    noisy = f"The batch's typical misfit is {noisiness:.2f}, where the reference's is 1."
    tests = [
        (explained < UNLIKE * usual, NOT_COMPARABLE, f"{patterns} It looks like another tissue or disease."),
        (spread < UNLIKE, NOT_COMPARABLE, f"{narrow} Centring has removed what its samples are."),
        (explained < ALIKE * usual, UNUSUAL, f"{patterns} That may be the platform, or another tissue."),
        (spread < ALIKE, UNUSUAL, f"{narrow} If it is a narrower mix, centring has removed real biology."),
        (noisiness > MISFIT_LIMITS[0], UNUSUAL, f"{noisy} That may be the platform, or another tissue."),
    ]
    return [(verdict, reason) for failed, verdict, reason in tests if failed]
