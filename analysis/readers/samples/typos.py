"""Offering a sample that has no row the row whose name differs by a typo."""

from collections.abc import Sequence
from dataclasses import replace
from difflib import SequenceMatcher

from exprism.analysis.errors import Refusal
from exprism.analysis.readers.receipt import Log
from exprism.analysis.readers.samples.ids import Table
from exprism.analysis.readers.samples.matching import barcode, key

UNPAIRED = "(none)"
_MOST_UNMATCHED, _MOST_UNUSED = 20, 200
_LEAST_SIMILARITY = 0.7


def pair_leftovers(table: Table, names: Sequence[str], prefix: str, log: Log) -> Table:
    """No pair is made unasked: LT15 and LT51 may well be two samples."""
    used = {row for rows in table.found.rows.values() for row in rows}
    unused: dict[str, list[int]] = {}
    for row, cell in enumerate(table.cells[:, table.id_column]):
        if cell and row > table.header and row not in used:
            unused.setdefault(cell, []).append(row)
    unmatched = [name for name in names if name not in table.found.rows and not barcode(name)]
    if len(unmatched) > _MOST_UNMATCHED or not 0 < len(unused) <= _MOST_UNUSED:
        return table
    pairs: dict[str, str] = {}
    for name in unmatched:
        ranked = sorted(unused, key=lambda cell: -_similarity(name, cell))
        similarity = _similarity(name, ranked[0])
        mutual = all(_similarity(other, ranked[0]) < similarity for other in unmatched if other != name)
        clear = len(ranked) == 1 or _similarity(name, ranked[1]) < similarity
        suggested = ranked[0] if similarity >= _LEAST_SIMILARITY and mutual and clear else ""
        options = {UNPAIRED: "No row"} | {cell: cell for cell in ranked}
        question = f"{'' if prefix == 'samples' else f'{prefix}_'}pair:{name}"
        cell = log.ask(
            question, f"Which row is that of {name}?", options, UNPAIRED, True, suggested=suggested
        )
        if cell in pairs.values():
            raise Refusal(f"The row {cell} was given to two samples. Give it to one.")
        if cell != UNPAIRED:
            pairs[name] = cell
    log.note_names(
        "Paired {} by your answer", "sample", [f"{name} with {cell}" for name, cell in pairs.items()]
    )
    rows = table.found.rows | {name: unused[cell] for name, cell in pairs.items()}
    paired = replace(table, found=replace(table.found, rows=rows))
    vars(paired)["header"] = table.header
    return paired


def _similarity(name: str, cell: str) -> float:
    ours, theirs = key(name), key(cell)
    return max(SequenceMatcher(None, ours, theirs).ratio(), 0.95 * (sorted(ours) == sorted(theirs)))
