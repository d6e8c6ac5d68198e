"""Opening an uploaded file: naming it, unpacking it, and choosing among its sheets."""

import hashlib
import lzma
import re
import zlib
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

import charset_normalizer
import fsspec
from fsspec.utils import infer_compression

from exprism.analysis.errors import Refusal
from exprism.analysis.readers.receipt import FileRecord, Log
from exprism.analysis.readers.tables import limits
from exprism.analysis.readers.tables.grid import Grid, NoTable
from exprism.analysis.readers.tables.text import text_grid
from exprism.analysis.readers.tables.workbook import OLD_EXCEL, ZIP, workbook_grids
from exprism.analysis.util.wording import listed

DAMAGE = (OSError, EOFError, zlib.error, lzma.LZMAError)
_OTHER_KINDS = re.compile(
    r"\.(zip|tar|tgz|7z|rar|zst|lz4|sz|h5|h5ad|rds|rdata|bam|cel|fastq|fq|gtf|gff3?|pdf|docx)(\.gz)?$", re.I
)
_ENDINGS = re.compile(
    r"(?<=.)(\.(gz|bz2|xz|zip|txt|tsv|csv|tab|xls[xmb]?|ods|htseq|counts?|bam|cel|sf|out|genes|isoforms|"
    r"results|rna_seq|augmented_star_gene_counts)|[._-]?ReadsPerGene)+$",
    re.I,
)
_TOOLS_OWN_NAME = "quant|abundance|ReadsPerGene"
_NO_SAMPLE_NAME = (
    rf"(?i){_TOOLS_OWN_NAME}|(gene_?|htseq[_-]?|feature)?counts?|htseq|rsem|salmon|kallisto|star|"
    r"accepted_hits|Aligned(\.sortedByCoord)?"
)

T = TypeVar("T")


@dataclass(frozen=True)
class Source:
    path: Path
    """The server's copy. Its name means nothing."""
    name: str
    """The user's name for the file, perhaps with the folders that it lies in."""


@dataclass(frozen=True, eq=False)
class SideTable:
    """A file with no expression values. It must turn out to describe the genes or the samples."""

    name: str
    grids: list[Grid]
    refusal: str = ""
    """Why it is no expression table."""

    @property
    def examples(self) -> str:
        return listed(self.grids[0].first_cells[-3:]) or "no rows"


def sources(paths: Iterable[Path | str]) -> list[Source]:
    """Files on this machine. Where only its folder tells a file from others, that is part of its name."""
    files = [Path(path).absolute() for path in paths]
    uses = Counter(file.name for file in files)

    def name(file: Path) -> str:
        common = uses[file.name] > 1 or re.fullmatch(_TOOLS_OWN_NAME, stem(file.name))
        return f"{file.parent.name}/{file.name}" if common else file.name

    return [Source(file, name(file)) for file in files]


def stem(name: str) -> str:
    """`liver.1` of `liver.1.htseq.counts.gz`, and of `liver.1/quant.sf`."""
    if "/" not in name and "\\" not in name:
        return _ENDINGS.sub("", name)
    parts = [_ENDINGS.sub("", part) for part in re.split(r"[/\\]", name)]
    return next(
        (p for p in reversed(parts) if p.strip(".") and not re.fullmatch(_NO_SAMPLE_NAME, p)), parts[-1]
    )


def open_sheets(source: Source) -> tuple[list[Grid], FileRecord]:
    if other := _OTHER_KINDS.search(source.name):
        raise Refusal(
            f"A .{other[1]} file cannot be read here. Unpack it, or save its table as CSV or Excel."
        )
    data = unpacked(source)
    if data.startswith((ZIP, OLD_EXCEL)):
        return workbook_grids(bytes(data)), record(source, "Excel workbook")
    decoded = charset_normalizer.from_bytes(data, cp_isolation=["utf_8", "utf_16", "cp1252"]).best()
    if decoded is None:
        raise Refusal(
            "It is not text in UTF-8, UTF-16 or Windows-1252, nor a workbook. Save it as UTF-8 CSV."
        )
    text = str(decoded)
    del decoded
    data.clear()
    grid, kind = text_grid(text)
    return [grid], record(source, kind)


def record(source: Source, kind: str) -> FileRecord:
    with source.path.open("rb") as file:
        digest = hashlib.file_digest(file, "sha256").hexdigest()
    compression = infer_compression(source.name)
    return FileRecord(
        name=source.name, sha256=digest, format=f"{kind}, {compression}" if compression else kind
    )


def unpacked(source: Source) -> bytearray:
    compression, size = infer_compression(source.name), source.path.stat().st_size
    data, most = bytearray(), limits.most_unpacked(size, limits.MOST_BYTES)
    limits.check_bytes(size, most)
    with source.path.open("rb") as file:
        try:
            stream = fsspec.compression.compr[compression](file, mode="rb")
            while piece := stream.read(2**22):
                data += piece
                limits.check_bytes(len(data), most)
        except DAMAGE:
            raise Refusal(
                f"The file is cut short, or is not the {compression} file that its name says. "
                "Download it again, or correct its name."
            ) from None
    return data


def choose_sheet(grids: Sequence[Grid], find: Callable[[Grid], T], key: str, what: str, log: Log) -> T:
    """The table that `find` finds. If several sheets hold one, ask; the first is the likeliest."""
    found: dict[str, T | Refusal] = {}
    for grid in grids:
        try:
            found[grid.sheet] = find(grid)
        except Refusal as refusal:
            found[grid.sheet] = refusal
    options = {sheet: sheet for sheet, table in found.items() if not isinstance(table, NoTable)}
    sheet = next(iter(options), max(grids, key=lambda grid: grid.height * grid.width).sheet)
    if len(options) > 1:
        sheet = log.ask(key, f"Which sheet holds {what}?", options, sheet)
    elif options:
        log.settle(key, sheet)
    table = found[sheet]
    if isinstance(table, Refusal):
        raise type(table)(f"Sheet “{sheet}”: {table}") if len(found) > 1 else table
    log.note_names(f"Read “{sheet}” and ignored {{}}", "other sheet", [s for s in found if s != sheet])
    strays = next(grid.strays for grid in grids if grid.sheet == sheet)
    log.note_names("Ignored {} far outside the table", "cell", strays)
    return table
