"""Joining sample tables to the samples, directly or through one another, as a patient's table needs."""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress

import pandas as pd

from exprism.analysis.core.roles import PATIENT_NAMES
from exprism.analysis.core.variables import as_text
from exprism.analysis.errors import Refusal
from exprism.analysis.readers.receipt import Log
from exprism.analysis.readers.samples.ids import choose_table
from exprism.analysis.readers.samples.rows import variables_of
from exprism.analysis.readers.samples.typos import pair_leftovers
from exprism.analysis.readers.tables.files import SideTable
from exprism.analysis.readers.tables.grid import NoTable
from exprism.analysis.readers.tables.names import named

_SAMPLE_NAME = r"sample(submitter)?(id|name|barcode)?(column[a-z]+)?"
_LINK = rf"{PATIENT_NAMES}|{_SAMPLE_NAME}|(cases?)?submitterid|title"


def join_tables(known: pd.DataFrame, tables: Sequence[SideTable], rename: bool, log: Log) -> pd.DataFrame:
    """`known` with the variables of these tables. With `rename`, a sample sheet may name the samples."""
    waiting = {f"samples_{i + 1}" if i else "samples": table for i, table in enumerate(tables)}
    while waiting:
        # Another table may bring the column that this one is joined by, so the best match goes first.
        links = {
            prefix: _best_link(known, table, prefix, len(waiting) > 1, log)
            for prefix, table in waiting.items()
        }
        prefix = max(links, key=lambda prefix: links[prefix][0])
        table = waiting.pop(prefix)
        with log.about(table.name):
            try:
                known = _join(known, table, links[prefix][1], prefix, rename, log)
            except NoTable as refusal:
                if not table.refusal:
                    raise
                raise Refusal(
                    f"{table.refusal} Nor does it name the genes or the samples of the other files: it has "
                    f"{table.examples}. Correct it, or leave it out."
                ) from refusal
    return known


def _keys(known: pd.DataFrame, link: str | None) -> pd.Series:
    return known.index.to_series() if link is None else as_text(known[link]).dropna()


def _best_link(
    known: pd.DataFrame, table: SideTable, prefix: str, has_others: bool, log: Log
) -> tuple[int, str | None]:
    """How many samples the table reaches, and by which variable; None stands for their own names."""
    links = [None, *known.columns[named(known.columns, _LINK)]]
    reach = dict.fromkeys(links, 0)
    for link in links if has_others or len(links) > 1 else ():
        keys = _keys(known, link)
        with suppress(Refusal):
            found = choose_table(table.grids, keys.unique().tolist(), prefix, Log(log.answers)).found
            reach[link] = int(keys.isin(found.rows).sum())
            # A tumour's row must not go to its patient's normal tissue, so names that match at all stand.
            if link is None and len(found.rows) > len(keys) / 10:
                break
    best = max(reach, key=reach.__getitem__)
    return reach[best], best


def _join(
    known: pd.DataFrame, side_table: SideTable, link: str | None, prefix: str, rename: bool, log: Log
) -> pd.DataFrame:
    keys = _keys(known, link)
    names = keys.unique().tolist()
    table = choose_table(side_table.grids, names, prefix, log)
    if link:
        log.note(f"Joined by {link}.")
    elif not side_table.refusal and 2 * len(table.found.rows) > len(names):
        log.close("orientation")
    table = pair_leftovers(table, names, prefix, log)
    added = variables_of(table, names, log).reindex(keys.reindex(known.index)).set_axis(known.index)
    sheet_names = added.columns[named(added.columns, _SAMPLE_NAME)]
    by_file = named(table.titles[[table.id_column]], ".*(file|path|bam|fastq).*")[0]
    columns = dict(known.items())
    for name, values in added.items():
        values = values if values.dtype != object else values.where(values.notna(), None)
        if name in columns and not _agree(columns[name], values):
            taken, name = name, f"{name} ({side_table.name})"
            log.note(f"Its {taken} differs from the one already read, and is called {name}.")
        columns[name] = columns[name].where(columns[name].notna(), values) if name in columns else values
    joined = pd.DataFrame(columns, known.index)
    if rename and link is None and by_file and len(sheet_names):
        return _renamed(joined, as_text(added[sheet_names[0]]), log)
    return joined


def _agree(first: pd.Series, second: pd.Series) -> bool:
    both = first.notna() & second.notna()
    return bool((first.dtype == object) == (second.dtype == object) and (first[both] == second[both]).all())


def _renamed(samples: pd.DataFrame, names: pd.Series, log: Log) -> pd.DataFrame:
    """Samples that were named after their files take the sheet's names. A vial may have two files."""
    new: dict[str, str] = {}
    uses = Counter(names.index[names.isna()])
    for file, name in sorted(names.dropna().items()):
        uses[name] += 1
        new[file] = name if uses[name] == 1 else f"{name} ({uses[name]})"
    renamed = samples.assign(**{} if "file" in samples else {"file": samples.index}).rename(index=new)
    if not renamed.index.is_unique:
        return samples
    examples = [f"{file} as {name}" for file, name in new.items()]
    log.note_names(f"Named {{}} by {names.name}", "sample", examples, 2)
    if twice := [name for name, count in uses.items() if count > 1]:
        log.note_names("Numbered the files of {} with more than one", "sample", twice)
    return renamed
