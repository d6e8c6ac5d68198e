"""What the programmes say of a cohort, in sentences: what varies, in whom, and what goes with survival."""

from collections.abc import Iterator

import pandas as pd

from exprism.analysis.core import Array, Cohort
from exprism.analysis.core.verdict import LEVEL, Verdict
from exprism.analysis.method import Finding, with_conditions
from exprism.analysis.programmes import traits
from exprism.analysis.survival import Patients
from exprism.analysis.util.wording import counted, listed

PROGRAMMES, GROUPS, SURVIVAL = "Programmes", "Groups", "Survival"
_MOST_GROUPS = 6


def findings(programmes: pd.DataFrame, scores: Array, known: str, cohort: Cohort) -> Iterator[Finding]:
    count, names = counted(len(programmes), "programme"), programmes["name"]
    if programmes.empty:
        yield Finding(
            PROGRAMMES, "No programme is stable when the patients are resampled.", "Noise gives none either."
        )
        return
    if known:
        yield Finding(
            PROGRAMMES,
            f"Of {len(names)} known programmes, these are most co-expressed: {', '.join(names[:4])}.",
            "The cohort is too small to discover its own. This is not a test.",
        )
    else:
        unnamed = programmes[programmes["kind"] == ""].nlargest(1, "variance")["name"]
        largest = "".join(f" The largest without a name is {name}." for name in unnamed)
        yield Finding(
            PROGRAMMES,
            f"Found {count}, led by {', '.join(names[:5])}.{largest}",
            "Each recurs when the patients are resampled, and is co-expressed in those left out.",
        )
    for variable in [name for name in traits.traits(cohort) if name in cohort.groupings][:1]:
        if len(table := traits.with_variable(scores, cohort.samples, variable)):
            yield _groups(programmes, table, variable)
    for patients in traits.usual_patients(cohort.samples)[:1]:
        yield _survival(programmes, traits.with_survival(scores, patients), patients)


def _groups(programmes: pd.DataFrame, table: pd.DataFrame, variable: str) -> Finding:
    high, best = traits.high_in(table), table.sort_values("p_value").iloc[0]
    marks = [
        f"{level} is high in {_strongest(programmes.iloc[own['position']])}."
        for level, own in high.groupby("level", sort=False)
    ]
    control = f"Each group of {variable} vs the others, at {LEVEL:.0%} FDR over programmes and groups."
    return Finding(
        GROUPS,
        " ".join(marks[:_MOST_GROUPS]) or f"No programme is high in any group of {variable}.",
        with_conditions(control, best["adjustment"], best["verdict"] == Verdict.CIRCULAR),
        Verdict(best["verdict"]),
    )


def _strongest(programmes: pd.DataFrame) -> str:
    """The first, and the next that has a name, or else the next."""
    rest = programmes[1:].sort_values("kind", key=lambda kind: kind == "", kind="stable")
    return " and ".join([programmes["name"].iloc[0], *rest["name"][:1]])


def _survival(programmes: pd.DataFrame, table: pd.DataFrame, patients: Patients) -> Finding:
    table = table.assign(name=programmes["name"]).dropna(subset="p_value").sort_values("p_value")
    passed, outcome = table[table["fdr"] <= LEVEL], patients.title.lower()
    sides = {"Worse": passed[passed["effect"] > 1], "Better": passed[passed["effect"] < 1]}
    statement = " ".join(
        f"{side} {outcome} with "
        f"{listed((f'{row.name} (HR {row.effect:.2f})' for row in own.itertuples()), 3)}."
        for side, own in sides.items()
        if len(own)
    )
    least = table["fdr"].min()
    control = (
        f"Hazard ratios per standard deviation, from {counted(patients.events, 'event')}. The smallest FDR "
        f"is {least:.2g}. {patients.stratification}"
    )
    return Finding(
        SURVIVAL,
        statement or f"No programme predicts {outcome} at {LEVEL:.0%} FDR.",
        control.strip(),
        Verdict.of(least, patients.adjustment),
    )
