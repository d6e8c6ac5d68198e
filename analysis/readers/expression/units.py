"""Telling the units of a matrix from its values and its headings, and how it is to be normalised."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from exprism.analysis.core import Array, Normalisation, Units
from exprism.analysis.core.units import usual_normalisation
from exprism.analysis.errors import Refusal
from exprism.analysis.readers.expression.matrix import Features, Matrix, row_blocks
from exprism.analysis.readers.receipt import Log

_LARGEST_USUAL_LOG = 25
_LARGEST_LOG = 100
_LARGEST_TESTED_LOG = 8
"""Above it, the logs of whole numbers lie too close together to be told from any others."""
_BASES = {"2": "2", "e": "e (natural logs)", "10": "10"}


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
    if units is Units.COUNTS and not _is_whole(matrix):
        log.note("Some counts are estimates with fractions. They are kept so, and rounded for count models.")
    return units


def restore_counts(matrix: Matrix, log: Log) -> Matrix:
    """Where the values are log2(count + 1), offer the counts. Xena's are taken so, as its downloads are."""
    if (exact := _logs_of_counts(matrix)) is None:
        log.settle("counts", "keep")
        return matrix
    told = log.answers.get("units")
    wanted = told == Units.COUNTS if told else bool(re.search(r"(star|htseq)_counts", matrix.description))
    likeliest = "restore" if wanted else "keep"
    options = {"keep": "Keep the logs", "restore": "Restore the counts"}
    if log.ask("counts", "The values are log2(count + 1).", options, likeliest, sure=True) == "keep":
        return matrix
    log.note("The values were log2(count + 1), and were turned back into counts.")
    averaged = np.array(matrix.samples, object)[~exact]
    log.note_names("Kept the fractions of {}, seemingly averaged over several libraries", "sample", averaged)
    values = matrix.values if exact.all() else matrix.values.astype(float, copy=False)
    for block in row_blocks(values):
        counts = np.exp2(block, dtype=float) - 1
        block[:] = np.where(exact, counts.round(), counts.round(2))
    return replace(matrix, values=values, units=Units.COUNTS)


def _logs_of_counts(matrix: Matrix) -> Array | None:
    """Which samples hold log2(count + 1), if most do. Xena averages the counts of a sample's aliquots."""
    subset = matrix.values[:: matrix.values.size // 1_000_000 + 1].astype(float)
    small = (subset > 0) & (subset < _LARGEST_TESTED_LOG)
    if small.sum() < 10 or (subset[small] % 1 == 0).mean() > 0.9:
        return None
    if not np.nanmin(matrix.values) >= 0 or np.nanmax(matrix.values) > 32:
        return None
    logs = np.where(small, subset, 0)
    exact = np.abs(np.log2(np.exp2(logs).round()) - logs).max(axis=0) <= 6e-4
    return exact if small[:, exact].sum() >= max(0.7 * small.sum(), 10) else None


def to_log2(matrix: Matrix, units: Units, log: Log) -> Matrix:
    if not units.logged:
        return matrix
    said = re.search(r"(?<![a-z])(ln|log1p|log10)(?![a-z0-9])", matrix.file.lower())
    likeliest = {"ln": "e", "log1p": "e", "log10": "10"}[said[1]] if said else matrix.log_base
    if units is Units.LOG_RATIO:
        likeliest = "2"
    base = log.ask("log_base", "What is the base of the logs?", _BASES, likeliest, sure=True)
    if base == "2":
        return matrix
    log.note(f"The values were logs to base {base}, and were converted to log2.")
    return replace(matrix, values=matrix.values.astype(float) * np.log2(np.e if base == "e" else 10))


def choose_normalisation(matrix: Matrix, units: Units, log: Log) -> Normalisation:
    options = {str(each): each.label for each in Normalisation.possible(units)}
    usual = usual_normalisation(len(matrix.values), units)
    return Normalisation(log.ask("normalise", "How are the samples normalised?", options, usual, sure=True))


def _is_whole(matrix: Matrix) -> bool:
    return not any((block > np.floor(block)).any() for block in row_blocks(matrix.values))


def _guess(matrix: Matrix) -> Guess:
    low, high = float(np.nanmin(matrix.values)), float(np.nanmax(matrix.values))
    subset = matrix.values[:: matrix.values.size // 500_000 + 1]
    subset = subset[~np.isnan(subset) & (subset != 0)]
    subset = subset if len(subset) else np.array([high])
    words = matrix.description.lower()
    per_length = bool(re.search(r"(?<![a-z])(log2?)?(tpm|[fr]pkm)s?(?![a-z0-9])", words))
    says_log = bool(re.search(r"(?<![a-z])(log|rlog|vst|rma)", words))
    # Whether values are per length matters only if there are lengths to convert with.
    sure = per_length or "length" not in matrix.genes
    linear, logged = (Units.TPM, Units.LOG_TPM) if per_length else (Units.LINEAR, Units.LOG)
    logs = (Units.LOG, Units.LOG_TPM, Units.LOG_RATIO)

    if low < 0:
        negative = (subset < 0).mean()
        # Z-scores have outliers of any size, but unlike linear values they are often negative.
        small = np.quantile(np.abs(subset), 0.95) <= _LARGEST_USUAL_LOG
        if small and (high <= _LARGEST_LOG or negative > 0.25):
            centred = 0.25 < negative < 0.75 and abs(np.median(subset)) < 1 and not per_length
            return Guess(Units.LOG_RATIO, True, logs) if centred else Guess(logged, sure, logs)
        # An old array's weak genes scatter around zero, but its strong ones reach far higher.
        bottom, top = np.quantile(subset, [0.01, 0.99])
        if negative > 0.5 or ((negative > 0.3 or -low > high / 10) and top < -4 * bottom):
            raise Refusal(
                f"{matrix.file}: The values run from {low:g} to {high:g}, too wide for logs and too far "
                "below zero for counts. Upload them as they were before centring or correction."
            )
        return Guess(linear, False, (Units.LINEAR, Units.TPM))

    possible = (Units.COUNTS, Units.LINEAR, Units.TPM, *(logs if high <= _LARGEST_LOG else ()))
    if matrix.units:
        return Guess(matrix.units, True, possible)
    # An array counts no reads, however round its values.
    if matrix.features is Features.PROBES and high > _LARGEST_LOG:
        return Guess(linear, sure, possible)
    if _is_whole(matrix):
        # Reads that were not seen are counted as zero. It is intensities that go missing when they are low.
        if low > _LARGEST_USUAL_LOG and len(subset) > 1000 and np.isnan(matrix.values).any():
            return Guess(linear, sure, possible)
        return Guess(Units.COUNTS, not (says_log and high <= _LARGEST_USUAL_LOG), possible)
    # Estimated counts are whole for every gene that shares no reads with another.
    estimated = (np.abs(subset - subset.round()) < 0.0025).mean() > 0.4 and not per_length
    # tximport's counts from abundance, as nf-core writes them, are never whole.
    estimated |= bool(re.search(r"counts?[\W_](length[\W_]?)?scaled|scaled[\W_]?tpm", words))
    if high > _LARGEST_LOG:
        return Guess(Units.COUNTS, True, possible) if estimated else Guess(linear, sure, possible)
    if high > _LARGEST_USUAL_LOG:
        likelier = logged if high < 3 * np.median(subset) else linear
        return Guess(Units.COUNTS if estimated else likelier, False, possible)
    # A whole genome of linear values would reach higher. In a few genes, they trail far above their median.
    genome, even = len(matrix.values) > 5000, high < 8 * np.median(subset)
    typical = says_log or (high > 5 and (genome or (even and not per_length)))
    return Guess(logged if typical or even else linear, sure and bool(typical), possible)
