"""How much is read. The limits follow the machine's memory, so that a refusal comes before a crash."""

import psutil

from exprism.analysis.errors import Refusal

_MEMORY = psutil.virtual_memory().total
MOST_ROWS = 2**20
MOST_COLUMNS = 250_000
MOST_CELLS = min(2 * 10**9, _MEMORY // 16)
MOST_BYTES = _MEMORY // 3
"""Of one file, unpacked. Its bytes and its text are in memory together."""
MOST_WORKBOOK_BYTES = min(2**30, MOST_BYTES)
MOST_WORKBOOK_CELLS = MOST_CELLS // 8
MOST_ARCHIVE_BYTES = 64 * 2**30
MOST_FILES = 20_000


def check_size(rows: int, columns: int, cells: int = 0) -> None:
    limits = (
        ("rows", rows, MOST_ROWS),
        ("columns", columns, MOST_COLUMNS),
        ("cells", cells or rows * columns, MOST_CELLS),
    )
    for noun, size, most in limits:
        if size > most:
            raise Refusal(f"The table has more than {most:,} {noun}, the limit. Upload a part of it.")


def check_bytes(size: int, most: int) -> None:
    if size > most:
        raise Refusal(f"Unpacked, the file is over the limit of {most / 2**20:,.0f} MB. Upload a part of it.")


def check_files(count: int) -> None:
    if count > MOST_FILES:
        raise Refusal(f"There are more than {MOST_FILES:,} files, the limit. Upload a part of them.")


def most_unpacked(packed: int, most: int) -> int:
    """No real table shrinks 200-fold, so a small file that swells without end is stopped early."""
    return min(most, max(2**26, 200 * packed))
