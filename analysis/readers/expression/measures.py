"""Files that measure each sample in several ways, as counts and as TPM say, of which one is read."""

from dataclasses import replace

from exprism.analysis.core import Array, Units
from exprism.analysis.errors import Refusal
from exprism.analysis.readers.expression.layout import Layout
from exprism.analysis.readers.receipt import Log
from exprism.analysis.readers.tables.numbers import matches
from exprism.analysis.util.wording import listed

_PER_LENGTH = ("tpm", "fpkm", "fpkm_uq")
_IN_NAMES = {"counts": "counts?|numreads|readcount", "tpm": "tpm", "fpkm": "[fr]pkm", "cpm": "cpm"}


def measures_of(layout: Layout) -> dict[str, Array]:
    """The columns of each measure in a table with names such as `a_count`, `a_FPKM`, `b_count`."""
    names = layout.names[layout.columns]
    places = {
        measure: layout.columns[matches(names, rf"(.*[^a-z])?({words})([\W_].*)?")]
        for measure, words in _IN_NAMES.items()
    }
    found = {measure: columns for measure, columns in places.items() if len(columns)}
    if len(found) < 2:
        return {}
    if {len(columns) * len(found) for columns in found.values()} != {(names != "").sum()}:
        examples = listed(layout.names[columns[0]] for columns in found.values())
        raise Refusal(
            f"The columns hold different measures ({examples}), not just different samples. "
            "Keep the gene ids and the columns of one measure, the counts if there are any."
        )
    return found


def choose_measure(layout: Layout, like: Units | None, log: Log) -> Layout:
    """Counts, unless the values are to be compared with TPM. A format's measure also fixes the units."""
    if not layout.measures:
        return layout
    options = {measure: listed(layout.names[columns], 2) for measure, columns in layout.measures.items()}
    rates = [measure for measure in options if measure in _PER_LENGTH]
    likeliest = rates[0] if like and like.per_length and rates else next(iter(options))
    measure = log.ask("measure", "Which measure is read?", options, likeliest, sure=not layout.inferred)
    if measure not in options:
        raise Refusal(f"It has no {measure}, unlike the files before it. Upload each kind of file by itself.")
    others = [label for other, label in options.items() if other != measure]
    log.note(f"Read {options[measure]}" + (f", and not {listed(others)}." if others else "."))
    units = Units.TPM if measure in _PER_LENGTH else Units.COUNTS
    return replace(layout, columns=layout.measures[measure], units=None if layout.inferred else units)
