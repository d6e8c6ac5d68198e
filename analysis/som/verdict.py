"""Whether a new sample's portrait can be read like those of the reference, and why."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.special import stdtr

from exprism.analysis.core import Array
from exprism.analysis.core.verdict import COMPARABLE, DISTANCE_LIMITS, NOT_COMPARABLE, TAIL, UNUSUAL, VERDICTS
from exprism.analysis.genes.tissue import OTHER, SAME, Tissues, contrast
from exprism.analysis.som.batch import LEAST_LEVEL_R, LEAST_OVERLAP, Prepared
from exprism.analysis.som.trained import TrainedMap
from exprism.analysis.som.variation import Placed, Variation

FEWEST_TO_JUDGE = 10
"""A smaller reference does not show how far its own samples stray."""
FITTED_TAIL = 0.005
"""Where too few samples show the tail itself. Real tails are longer than the log-normal that stands in."""
THIN_OVERLAP = 0.4
UNLIKE, ALIKE = 0.5, 0.8
"""For a centred batch, as shares of the reference's own figure. Between the two we cannot tell."""
UNRELATED, RELATED = 0.25, 0.5
"""For a centred batch's `Variation.co_expression`. Most other tissues fall short of the first, and few reach
the second, so that vouches for a batch whose tissue the atlas cannot check."""
NOISY_LIMIT = 2.5
"""For the misfit of a sample of the right tissue in a centred batch, which has no shift left, only noise."""


class Finding(NamedTuple):
    verdict: str
    reason: str
    may_be_other: bool = False
    """Whether it leaves open that the sample is of another tissue, to which no class or risk applies."""
    names_tissues: bool = False


def judge(prepared: Prepared, placed: Placed, som: TrainedMap, centred: bool) -> pd.DataFrame:
    """A row per sample: verdict, reason, whether it is `classifiable`, and the statistics behind those."""
    checks = pd.DataFrame(
        {
            "genes_measured": np.isfinite(prepared.centred).mean(axis=0),
            "level_r": prepared.level_r,
            "misfit": placed.misfit,
            "extremity": placed.extremity,
            "explained": placed.explained,
        }
    ).join(prepared.tissues)
    variation, shared, noisiness = som.variation, [], 1.0
    if prepared.unit_problem:
        shared.append(Finding(NOT_COMPARABLE, prepared.unit_problem))
    if centred and prepared.other_batch and som.tissues:
        usual = checks["resembles"][checks["tissue_lead"] > 0].mode()[0]
        reason = f"{contrast(som.tissues, usual, 'The batch')} Centring would hide that."
        shared.append(Finding(NOT_COMPARABLE, reason, may_be_other=True, names_tissues=True))
    calibrated = len(variation.misfits) >= FEWEST_TO_JUDGE
    if calibrated and centred:
        # Another platform has its own level of noise, so a sample is set against the rest of its batch.
        noisiness = max(float(np.median(placed.misfit[prepared.sound])), 1)
    doubts = _of_centred_batch(prepared, placed, variation, noisiness) if calibrated and centred else []

    rows = []
    for sample in checks.itertuples():
        findings = _of_input(sample) + shared + _of_tissue(sample, som.tissues)
        findings += [_explained(doubt, sample) for doubt in doubts]
        fit = _of_fit(sample, som, noisiness, centred) if calibrated else _uncalibrated(sample, som)
        findings.append(fit)
        worst = max(findings, key=lambda finding: (VERDICTS.index(finding.verdict), finding.may_be_other))
        reason, rejected = worst.reason, worst.verdict == NOT_COMPARABLE
        if rejected and not worst.names_tissues:
            reason = f"{contrast(som.tissues, sample.resembles)} {reason}".lstrip()
        rows.append((worst.verdict, reason, not rejected and not worst.may_be_other))
    return pd.DataFrame(rows, columns=["verdict", "reason", "classifiable"]).join(checks)


def _of_input(sample: Any) -> list[Finding]:
    measured = f"Only {sample.genes_measured:.0%} of the map's genes were measured"
    if sample.genes_measured < LEAST_OVERLAP:
        return [Finding(NOT_COMPARABLE, f"{measured}, and {LEAST_OVERLAP:.0%} are needed.")]
    if sample.level_r < LEAST_LEVEL_R:
        reason = (
            "Its values look scrambled or empty: genes that are high in the reference are not high here (ρ "
            f"= {sample.level_r:.2f}; a real sample has over {LEAST_LEVEL_R})."
        )
        return [Finding(NOT_COMPARABLE, reason)]
    if sample.genes_measured < THIN_OVERLAP:
        return [Finding(UNUSUAL, f"{measured}, so most of its portrait is estimated from the reference.")]
    return []


def _of_tissue(sample: Any, own: Tissues | None) -> list[Finding]:
    if not own or sample.tissue != OTHER:
        return []
    return [Finding(UNUSUAL, own.doubt(sample.resembles, sample.tissue_lead), may_be_other=True)]


def _uncalibrated(sample: Any, som: TrainedMap) -> Finding:
    reason = (
        f"The reference has only {len(som.samples)} samples, and it takes {FEWEST_TO_JUDGE} to tell whether "
        "a new one is like them. "
    )
    if sample.tissue == SAME:
        return Finding(UNUSUAL, f"{reason}Only its tissue was checked, and that is the reference’s.")
    return Finding(UNUSUAL, f"{reason}This sample has not been checked.", may_be_other=True)


def _of_fit(sample: Any, som: TrainedMap, noisiness: float, centred: bool) -> Finding:
    variation, misfit = som.variation, sample.misfit / noisiness
    usual_limit = np.clip(np.quantile(variation.misfits, 1 - TAIL), *DISTANCE_LIMITS)
    limit = NOISY_LIMIT if centred and sample.tissue == SAME else usual_limit
    peer = "sample of its batch" if noisiness > 1 else "reference sample"
    figures = (
        f"its distance from the reference is {misfit:.2f}, where a typical {peer} has 1 and the limit "
        f"is {limit:.2f}"
    )
    if misfit > limit:
        reason = f"It does not fit the reference: {figures}."
        if som.tissues and som.tissues.includes(sample.resembles):
            reason += " Suspect another platform or unit, or a poor sample."
        elif sample.tissue != OTHER:
            reason += " Another tissue, platform or unit, or a poor sample, would do this."
        return Finding(NOT_COMPARABLE, reason)
    if _in_tail(sample.extremity, variation.extremities):
        share = np.mean(variation.extremities < sample.extremity)
        reason = (
            "It fits the reference, but its principal component scores are more extreme than those of "
            f"{np.floor(share * 100):.0f}% of the reference's samples."
        )
        return Finding(UNUSUAL, reason)
    if misfit > usual_limit or _in_tail(misfit, variation.misfits):
        return Finding(UNUSUAL, f"It fits the reference only loosely: {figures}.")
    return Finding(COMPARABLE, f"It fits the reference: {figures}.")


def _in_tail(value: float, held_out: Array) -> bool:
    """By rank, if a rank can be rare enough. Otherwise past them all, and past a prediction interval."""
    if (n := len(held_out)) + 1 >= 1 / TAIL:
        return bool(((held_out >= value).sum() + 1) / (n + 1) <= TAIL)
    if not value > held_out.max():
        return False
    logs = np.log(np.maximum(held_out, 1e-12))
    t = (np.log(value) - logs.mean()) / max(logs.std(ddof=1) * np.sqrt(1 + 1 / n), 1e-12)
    return bool(stdtr(n - 1, -t) <= FITTED_TAIL)


def _explained(doubt: Finding, sample: Any) -> Finding:
    """A doubt about a centred batch, for a sample whose tissue the atlas may vouch for."""
    if not doubt.may_be_other:
        return doubt
    if sample.tissue == SAME:
        return Finding(doubt.verdict, f"{doubt.reason} Its tissue looks the same, so suspect the platform.")
    return doubt._replace(reason=f"{doubt.reason} That may be the platform, or another tissue.")


def _of_centred_batch(
    prepared: Prepared, placed: Placed, variation: Variation, noisiness: float
) -> list[Finding]:
    """Whether the batch varies as the reference does."""
    usual, explained = np.median(variation.explained), np.median(placed.explained[prepared.sound])
    same = (prepared.tissues["tissue"] == SAME).any()
    if usual < 0.1:
        reason = "The reference has too little shared structure to check a centred batch."
        return [Finding(UNUSUAL, reason, may_be_other=not same)]
    values = prepared.centred[:, prepared.sound]
    expected = variation.variances @ np.isfinite(values).mean(axis=1) * (values.shape[1] - 1)
    spread = np.sqrt(np.nansum(values**2, dtype=np.float64) / expected)
    patterns = (
        f"The reference's principal components explain {explained:.0%} of this batch's variation, and "
        f"{usual:.0%} of its own samples'."
    )
    narrow = f"The batch varies only {spread:.0%} as much as the reference."
    noisy = (
        f"The batch's median distance from the reference is {noisiness:.2f}, where a typical reference "
        "sample has 1."
    )
    r = variation.co_expression(values)
    paired = f"Its gene-gene correlations match the reference's at r = {r:.2f}"
    unrelated, doubted = r < (UNRELATED if same else RELATED), bool(same or r < RELATED)
    cause = "" if doubted else f" {paired}, so suspect the platform."
    tests = [
        (explained < UNLIKE * usual and unrelated, NOT_COMPARABLE, patterns, True),
        (spread < UNLIKE, NOT_COMPARABLE, f"{narrow} Centring has removed its samples' identity.", False),
        (explained < ALIKE * usual, UNUSUAL, patterns + cause, doubted),
        (spread < ALIKE, UNUSUAL, f"{narrow} If it is a narrower mix, centring removed real biology.", False),
        (noisiness > DISTANCE_LIMITS[0], UNUSUAL, noisy + cause, doubted),
        (r < UNRELATED and not same, UNUSUAL, f"The batch varies in other ways. {paired} only.", True),
    ]
    return [Finding(verdict, reason, other) for failed, verdict, reason, other in tests if failed]
