"""Which of the atlas's normal tissues and cancers a sample resembles, or that it resembles none."""

from typing import Any

import numpy as np
import pandas as pd

from exprism.analysis.core import Array, Cohort, Units
from exprism.analysis.genes import atlas
from exprism.analysis.util.wording import listed

NORMAL, CANCER, EITHER = "normal tissue", "cancer", "normal tissue or cancer"
CELLS, NONE = "isolated cells", "none"
NOTHING = "no tissue or cancer of the atlas"
LEAST_R = 0.55
"""Tissue gives 0.57 and more, even on old arrays. Cell lines give 0.35 to 0.6."""
LEAST_PARTIAL_R = 0.2
"""Given the average profile. Whatever has the usual genes high and low reaches a plain ρ of 0.6."""
CANCER_LEAD = 0.05
"""Tumours hold normal cells, so normal tissue often leans towards its own cancer by less."""
VESSEL_GENES = ("CDH5", "VWF", "CLDN5", "PLVAP", "ROBO4", "TIE1", "KDR", "EMCN", "CLEC14A", "ADGRL4")
LEAST_VESSEL_RANK = 0.3
"""Of their upper quartile among the atlas's genes, as some probes fail. Solid tissues give 0.4 to 0.95."""
_WHOLE_GENOME = 8000
_BLOOD = ("LAML", "bone_marrow")
_AVERAGE = "average"
_RANKED = {"match": "runner_up", "tissue": "tissue_runner_up", "cancer": "cancer_runner_up"}


def identify(genes: pd.DataFrame, values: Array, units: Units | None = None) -> pd.DataFrame:
    """A row for each sample of `values`, genes x samples, which are best given whole and with their units.

    - `kind`: NORMAL, CANCER, EITHER, CELLS or NONE. `resembles` is a phrase, and `remark` a sentence.
    - `match` and `runner_up` among all profiles; `tissue` and `cancer`, each with its `_runner_up`, among
      their own. They are "" for NONE. Each has its `_correlation`, Spearman's ρ.
    - `genes_compared`: how many of the atlas's genes the sample measured.
    """
    rows, profiles = atlas.rows_in_atlas(genes), atlas.profiles()
    average = profiles.rank().mean(axis=1).to_frame(_AVERAGE)
    r = atlas.correlations(genes, values, profiles.join(average))
    to_average = r.pop(_AVERAGE).to_numpy()
    is_cancer = r.columns.isin(atlas.CANCERS)
    table = pd.DataFrame(index=r.index)
    for (first, second), own in zip(
        _RANKED.items(), (r, r.loc[:, ~is_cancer], r.loc[:, is_cancer]), strict=True
    ):
        order = np.argsort(-own.to_numpy(), axis=1, kind="stable")
        for place, name in enumerate((first, second)):
            table[name] = own.columns[order[:, place]]
            table[f"{name}_correlation"] = own.to_numpy()[r.index, order[:, place]]
    table["genes_compared"] = (~np.isnan(values[rows])).sum(axis=0)

    shared = genes.iloc[rows]
    usual = atlas.correlations(shared, profiles.loc[shared["human_symbol"]].to_numpy(), average)[_AVERAGE]
    both = usual.to_numpy()[profiles.columns.get_indexer(table["match"])]
    partial = (table["match_correlation"] - to_average * both) / np.sqrt((1 - to_average**2) * (1 - both**2))
    evidence = table.assign(partial=partial, vessels=~_lacks_vessels(genes, values, rows))
    said = [_judged(row, units) for row in evidence.itertuples()]
    words = pd.DataFrame(said, columns=["kind", "resembles", "remark"])
    table.loc[words["kind"] == NONE, [*_RANKED, *_RANKED.values()]] = ""
    return pd.concat([words[["kind", "resembles"]], table, words["remark"]], axis=1)


def identify_cohort(cohort: Cohort) -> pd.DataFrame:
    """With each one's name as `sample`."""
    table = identify(cohort.genes, cohort.values, cohort.units)
    table.insert(0, "sample", cohort.samples.index)
    return table


def short_names(table: pd.DataFrame) -> pd.Series:
    """What each sample resembles, in a few words."""
    return table["match"].map(atlas.title).mask(table["kind"].isin([CELLS, NONE]), table["kind"])


def tally(table: pd.DataFrame) -> str:
    return listed((f"{name} ({count:,})" for name, count in short_names(table).value_counts().items()), 4)


def methods_paragraph() -> str:
    return (
        "Each sample was compared by Spearman’s correlation with 50 normal tissues (Human Protein Atlas, "
        f"version 23) and the medians of 33 TCGA cancers, over those of their {len(atlas.profiles()):,} most "
        "variable genes that it measured; other species through human orthologues. A match needed "
        f"{atlas.FEWEST_GENES} genes, ρ ≥ {LEAST_R}, and a partial correlation of {LEAST_PARTIAL_R} given "
        "the average profile."
    )


def _lacks_vessels(genes: pd.DataFrame, values: Array, atlas_rows: Array) -> Array:
    """Every solid tissue has blood vessels, and no culture does."""
    symbols = genes["human_symbol"]
    markers = pd.DataFrame(values[symbols.isin(VESSEL_GENES).to_numpy()], dtype=float)
    known, listed = values[atlas_rows], markers.count().to_numpy()
    rank = (known < markers.quantile(0.75).to_numpy()).sum(axis=0) / (~np.isnan(known)).sum(axis=0).clip(1)
    # A table of the whole genome that omits them all has been filtered for expressed genes.
    omitted = (len(markers) <= 1) & ((symbols != "").sum() >= _WHOLE_GENOME)
    return np.asarray(omitted | ((listed >= len(VESSEL_GENES) / 2) & (rank < LEAST_VESSEL_RANK)))


def _judged(row: Any, units: Units | None) -> tuple[str, str, str]:
    """`kind`, `resembles` and `remark`."""
    if reason := _why_none(row, units):
        return NONE, NOTHING, reason
    best = f"{atlas.title(row.match)} (ρ = {row.match_correlation:.2f})"
    if not row.vessels and row.match not in _BLOOD:
        return (
            CELLS,
            f"cultured, sorted or blood cells, nearest to {best}",
            "It lacks the genes of blood vessels, which every solid tissue has. The atlas holds no cell "
            "lines, so the match suggests a lineage at most.",
        )
    resembles = f"{best}, then {atlas.title(row.runner_up)} ({row.runner_up_correlation:.2f})"
    tissue = f"{atlas.title(row.tissue)} ({row.tissue_correlation:.2f})"
    cancer = f"{atlas.title(row.cancer)} ({row.cancer_correlation:.2f})"
    lead = row.cancer_correlation - row.tissue_correlation
    if lead <= 0:
        return (
            NORMAL,
            resembles,
            f"It is closer to normal tissue than to any cancer, of which the nearest is {cancer}.",
        )
    if lead < CANCER_LEAD:
        return (
            EITHER,
            resembles,
            f"The atlas cannot tell whether it is normal or cancer: {tissue} is nearly as close.",
        )
    return (
        CANCER,
        resembles,
        f"It is closer to cancer than to any normal tissue, of which the nearest is {tissue}.",
    )


def _why_none(row: Any, units: Units | None) -> str:
    if row.genes_compared < atlas.FEWEST_GENES:
        return (
            f"It has {row.genes_compared:,} of the atlas’s {len(atlas.profiles()):,} human genes or their "
            f"orthologues, and {atlas.FEWEST_GENES} are needed."
        )
    if units is Units.LOG_RATIO:
        return "Log ratios and z-scores do not say which genes are high. Provide the values before centring."
    if row.match_correlation < LEAST_R:
        return (
            f"Its best correlation is {row.match_correlation:z.2f}, and a match needs {LEAST_R}. Shuffled "
            "gene names, centred values, cell lines and distant species give so little."
        )
    if not row.partial >= LEAST_PARTIAL_R:
        return "It is hardly closer to any one profile than to their average, as a pool of tissues would be."
    return ""
