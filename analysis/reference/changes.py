"""Which calls of a report another version of its reference would change."""

import pandas as pd

from exprism.analysis.reference.report import SampleReport


def changes(before: SampleReport, after: SampleReport) -> pd.DataFrame:
    """sample, call, before, after: a row for each that differs."""
    rows = []
    for position, sample in enumerate(before.samples["sample"]):
        for name in filter(after.sections.get, before.sections):
            old, new = (
                each.sections[name].decisions(each.samples.iloc[position]) for each in (before, after)
            )
            rows += [
                (sample, call, old[call], new[call]) for call in {**old, **new} if old[call] != new[call]
            ]
    return pd.DataFrame(rows, columns=["sample", "call", "before", "after"])
