"""Reading each sample's sex from XIST and Y-linked genes, to catch swapped or mixed samples.

A marker that is on is evidence. One that is off says little, since tumours often lose Y or the inactive X.
"""

import numpy as np
import pandas as pd

from exprism.analysis.core import Array, Units
from exprism.analysis.core.variables import as_text

Y_GENES = ("RPS4Y1", "DDX3Y", "KDM5D", "EIF1AY", "UTY", "USP9Y")
_MARKERS = {"xist": ("XIST",), "y_genes": Y_GENES}
OFF_AND_ON_IN_COUNTS = (np.log2(2 + 1), np.log2(5 + 1))
"""In CPM: stray reads stay below 2, and the usual level of these genes is ten times 5."""
SMALLEST_GAP = 2.0
SMALLEST_GAP_IN_SDS = 4.0
"""Cutting one bell curve in two gives 2.7, and a flat distribution 3.5."""
_SPELLINGS = {
    "f": "female",
    "female": "female",
    "woman": "female",
    "m": "male",
    "male": "male",
    "man": "male",
}

AGREES = "agrees"
CONTRADICTS = "other sex’s marker on"
MIXED = "both markers on"
UNCONFIRMED = "own marker off"
UNDECIDED = "cannot tell"
SUSPECT = (CONTRADICTS, MIXED)


def _levels(genes: pd.DataFrame, logs: Array) -> pd.DataFrame:
    rows = {name: genes["human_symbol"].isin(symbols).to_numpy() for name, symbols in _MARKERS.items()}
    return pd.DataFrame({name: pd.DataFrame(logs[own], dtype=float).mean() for name, own in rows.items()})


def marker_limits(genes: pd.DataFrame, logs: Array, units: Units) -> Array:
    """For XIST and for the Y genes, the level below which it is off and that above which it is on."""
    levels = (level.dropna().to_numpy() for _, level in _levels(genes, logs).items())
    return np.array([OFF_AND_ON_IN_COUNTS if units is Units.COUNTS else _gap(level) for level in levels])


def sex_markers(genes: pd.DataFrame, logs: Array, units: Units, limits: Array | None = None) -> pd.DataFrame:
    """Per sample: `xist` and `y_genes`, then `xist_on` and `y_genes_on` as 1, 0 or NaN (cannot tell)."""
    table, limits = pd.DataFrame(), marker_limits(genes, logs, units) if limits is None else limits
    for (name, level), (off, on) in zip(_levels(genes, logs).items(), limits, strict=True):
        table[name] = level
        table[f"{name}_on"] = np.select([level >= on, level <= off], [1.0, 0.0], np.nan)
    return table


def _gap(levels: Array) -> tuple[float, float]:
    """The middle third of the way between two clear clusters, or NaN. Only counts have an absolute scale."""
    ordered = np.sort(levels)
    if len(ordered) < 6:
        return np.nan, np.nan
    sizes, below = np.arange(1, len(ordered)), np.cumsum(ordered)[:-1]
    low, high = below / sizes, (ordered.sum() - below) / sizes[::-1]
    between = sizes * sizes[::-1] * (high - low) ** 2 / len(ordered) ** 2
    best = int(between.argmax())
    spread = np.sqrt(max(ordered.var() - between[best], 0) * len(ordered) / (len(ordered) - 2))
    gap = high[best] - low[best]
    if gap < max(SMALLEST_GAP, SMALLEST_GAP_IN_SDS * spread):
        return np.nan, np.nan
    return low[best] + gap / 3, high[best] - gap / 3


def recorded_sex(samples: pd.DataFrame) -> pd.Series:
    """`female`, `male` or NaN. Codes such as 1 and 2 are not guessed at."""
    for name in samples.columns:
        if name.lower() in ("sex", "gender"):
            return as_text(samples[name]).map(lambda text: _SPELLINGS.get(str(text).lower(), np.nan))
    return pd.Series(np.nan, index=samples.index, dtype=object)


def sex_check(markers: pd.DataFrame, samples: pd.DataFrame) -> pd.DataFrame:
    """The markers beside the recorded sex, with a `finding` for each sample."""
    recorded = recorded_sex(samples).to_numpy()
    female, known = recorded == "female", pd.notna(recorded)
    xist, y = markers["xist_on"].to_numpy(), markers["y_genes_on"].to_numpy()
    own, other = np.where(female, xist, y), np.where(female, y, xist)
    finding = np.select(
        [(xist == 1) & (y == 1), ~known, other == 1, own == 0, (own == 1) | (other == 0)],
        [MIXED, UNDECIDED, CONTRADICTS, UNCONFIRMED, AGREES],
        UNDECIDED,
    )
    return markers[["sample", "xist", "y_genes"]].assign(recorded=recorded, finding=finding)


def in_words(markers: pd.DataFrame, samples: pd.DataFrame) -> list[str]:
    """For each sample, what its markers show and whether its record agrees."""
    xist, y = markers["xist_on"].to_numpy(), markers["y_genes_on"].to_numpy()
    seen = np.select(
        [(xist == 1) & (y == 1), y == 1, xist == 1, y == 0],
        [
            "Both XIST and Y genes are on. Suspect a mixture of samples.",
            "Y genes are on, as in a male.",
            "XIST is on, as in a female.",
            "Y genes are off, as in a female or in a tumour that has lost Y.",
        ],
        "The markers cannot tell.",
    )
    endings = {AGREES: ", which agrees.", CONTRADICTS: ", which contradicts this. Suspect a swap."}
    return [
        f"{text} It is recorded as {row.recorded}{endings.get(row.finding, '.')}"
        if pd.notna(row.recorded)
        else f"{text} No sex is recorded."
        for text, row in zip(seen, sex_check(markers, samples).itertuples(), strict=True)
    ]
