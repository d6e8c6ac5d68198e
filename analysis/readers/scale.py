"""Telling the units of a matrix from its values and its headings."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from exprism.analysis.errors import Refusal
from exprism.analysis.readers.matrix import Matrix
from exprism.analysis.readers.receipt import Log
from exprism.analysis.units import Units

_LARGEST_USUAL_LOG = 25
_LARGEST_LOG = 100


@dataclass(frozen=True)
class Guess:
    units: Units
    sure: bool
    possible: tuple[Units, ...]


def choose_units(matrix: Matrix, parts: Sequence[Matrix], log: Log) -> Units:
    """The units of a matrix, whose parts came from different files and must agree."""
    guess = _guess(matrix)
    guesses = {
        part.file: _guess(part) for part in parts if len(parts) > 1 and not np.isnan(part.values).all()
    }
    kinds = {each.units: file for file, each in reversed(guesses.items())}
    if len(kinds) > 1:
        sentence = "; ".join(f"{file} seems to hold {units.label}" for units, file in kinds.items())
        certain = {each.units for each in guesses.values() if each.sure}
        if len({units.logged for units in certain}) > 1 or {Units.COUNTS, Units.TPM} <= certain:
            raise Refusal(f"The files are in different units: {sentence}. Upload each kind by itself.")
        log.note(f"Check that the files are in the same units: {sentence}.")
    sure = guess.sure and len({units.logged for units in kinds}) < 2
    options = {str(units): units.label for units in guess.possible}
    units = Units(log.ask("units", "What are the values?", options, str(guess.units), sure))
    if not units.logged and np.nanmin(matrix.values) < 0:
        log.note("Some values are below zero, as after subtracting a background. Analyses take them as zero.")
    return units


def _guess(matrix: Matrix) -> Guess:
    low, high = float(np.nanmin(matrix.values)), float(np.nanmax(matrix.values))
    probe = matrix.values[:: matrix.values.size // 500_000 + 1]
    probe = probe[~np.isnan(probe) & (probe != 0)]
    probe = probe if len(probe) else np.array([high])
    words = matrix.wording.lower()
    per_length = bool(re.search(r"(?<![a-z])(log2?)?(tpm|[fr]pkm)s?(?![a-z0-9])", words))
    says_log = bool(re.search(r"(?<![a-z])(log|rlog|vst|rma)", words))
    # Whether values are per length matters only if there are lengths to convert with.
    sure = per_length or "length" not in matrix.genes
    linear, logged = (Units.TPM, Units.LOG_TPM) if per_length else (Units.LINEAR, Units.LOG)
    logs = (Units.LOG, Units.LOG_TPM, Units.LOG_RATIO)

    if low < 0:
        negative = (probe < 0).mean()
        # Z-scores have outliers of any size, but unlike linear values they are often negative.
        small = np.quantile(np.abs(probe), 0.95) <= _LARGEST_USUAL_LOG
        if small and (high <= _LARGEST_LOG or negative > 0.25):
            centred = 0.25 < negative < 0.75 and abs(np.median(probe)) < 1 and not per_length
            return Guess(Units.LOG_RATIO, True, logs) if centred else Guess(logged, sure, logs)
        if negative > 0.3 or -low > high / 10:
            raise Refusal(
                f"{matrix.file}: The values run from {low:g} to {high:g}, too wide for logs and too far "
                "below zero for counts. Upload them as they were before centring or correction."
            )
        return Guess(linear, False, (Units.LINEAR, Units.TPM))

    possible = (Units.COUNTS, Units.LINEAR, Units.TPM, *(logs if high <= _LARGEST_LOG else ()))
    blocks = np.array_split(matrix.values, len(matrix.values) // 1000 + 1)
    if not any((block > np.floor(block)).any() for block in blocks):
        return Guess(Units.COUNTS, not (says_log and high <= _LARGEST_USUAL_LOG), possible)
    # Estimated counts are whole for every gene that shares no reads with another.
    estimated = (np.abs(probe - probe.round()) < 0.0025).mean() > 0.4 and not per_length
    if high > _LARGEST_LOG:
        return Guess(Units.COUNTS, True, possible) if estimated else Guess(linear, sure, possible)
    if high > _LARGEST_USUAL_LOG:
        likelier = logged if high < 3 * np.median(probe) else linear
        return Guess(Units.COUNTS if estimated else likelier, False, possible)
    # A whole genome of linear values would reach higher. In a few genes, they trail far above their median.
    genome, even = len(matrix.values) > 5000, high < 8 * np.median(probe)
    typical = says_log or (high > 5 and (genome or (even and not per_length)))
    return Guess(logged if typical or even else linear, sure and bool(typical), possible)
