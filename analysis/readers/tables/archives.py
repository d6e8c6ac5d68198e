"""The files inside a zip or tar archive. None is ever written under its own name, so none can escape."""

import re
import shutil
import tarfile
import tempfile
import zipfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Any

from exprism.analysis.core.group_names import natural_order
from exprism.analysis.errors import Refusal
from exprism.analysis.readers.receipt import Log
from exprism.analysis.readers.tables import limits
from exprism.analysis.readers.tables.files import DAMAGE, Source

_ARCHIVE = re.compile(r"(?i)\.(zip|tgz|tar(\.(gz|bz2|xz))?)$")
_HIDDEN = re.compile(r"(^|/)(__MACOSX/|\.[^./]|~\$|Thumbs\.db$|desktop\.ini$)")
_BY_PRODUCT = re.compile(
    r"(?i)(^|/)(aux_info/|logs/|libParams/|[^/]*\.stat/|(readme|manifest|md5sums?)(\.txt)?$)|"
    r"[\da-f-]{36}/annotations\.txt$|"
    r"(\.(json|log|html|md|pdf|png|h5|bam|bai|summary|parcel|sh)|Log\.(\w+\.)?out|SJ\.out\.tab)$"
)
_BY_GENE = {"quant.sf": "quant.genes.sf", "isoforms.results": "genes.results"}
_DAMAGE = (*DAMAGE, zipfile.BadZipFile, tarfile.TarError, RuntimeError, ValueError)

Members = dict[str, Callable[[], Any]]


def each_file(given: Sequence[Source], log: Log) -> Iterator[tuple[float, Source]]:
    """Each file, in an archive or not, with the share of all that came before it.

    A file from an archive lasts only until the next one is asked for.
    """
    limits.check_files(len(given))
    wanted = set(_wanted([source.name for source in given], log))
    given = [source for source in given if source.name in wanted]
    for i, source in enumerate(given):
        for share, file in _members(source, log) if _ARCHIVE.search(source.name) else [(0.0, source)]:
            yield (i + share) / len(given), file


def _wanted(names: Sequence[str], log: Log) -> list[str]:
    """Without what tools and systems leave beside their tables, unless there is nothing else."""
    present, shown = set(names), [name for name in names if not _HIDDEN.search(name)]

    def is_by_product(name: str) -> bool:
        by_gene = (name.removesuffix(end) + other for end, other in _BY_GENE.items() if name.endswith(end))
        return bool(_BY_PRODUCT.search(name)) or not present.isdisjoint(by_gene)

    if not (wanted := [name for name in shown if not is_by_product(name)]):
        return shown or list(names)
    log.note_names("Ignored {} such as tools leave beside their tables", "file", sorted({*shown} - {*wanted}))
    return wanted


def _members(archive: Source, log: Log) -> Iterator[tuple[float, Source]]:
    with ExitStack() as stack:
        copy = Path(stack.enter_context(tempfile.TemporaryDirectory())) / "member"
        try:
            with log.about(archive.name):
                members = (_zipped if archive.name.lower().endswith(".zip") else _tarred)(archive.path, stack)
                if not (names := _wanted(list(members), log)):
                    raise Refusal("The archive holds no files. Pack it again.")
            for i, name in enumerate(names):
                with members[name]() as member, copy.open("wb") as file:
                    shutil.copyfileobj(member, file)
                yield i / len(names), Source(copy, f"{archive.name}/{name}")
        except _DAMAGE:
            raise Refusal(
                f"{archive.name}: The archive is damaged, cut short or has a password. Pack or download it "
                "again."
            ) from None


def _zipped(path: Path, stack: ExitStack) -> Members:
    archive = stack.enter_context(zipfile.ZipFile(path))
    files = [member for member in archive.infolist() if not member.is_dir()]
    # zipfile reads no more of a member than its entry declares.
    _check(path, len(files), sum(member.file_size for member in files))
    limits.check_bytes(max((member.file_size for member in files), default=0), limits.MOST_BYTES)
    files.sort(key=lambda member: natural_order(member.filename))
    return {_tidy(member.filename): partial(archive.open, member) for member in files}


def _tarred(path: Path, stack: ExitStack) -> Members:
    """In the archive's order, as to go back means unpacking from the start. Links are not followed."""
    archive = stack.enter_context(tarfile.open(path))  # noqa: SIM115
    members: Members = {}
    size = 0
    for count, member in enumerate(archive, 1):
        size += member.size
        _check(path, max(len(members) + member.isfile(), count // 4), size)
        limits.check_bytes(member.size, limits.MOST_BYTES)
        if member.isfile():
            members[_tidy(member.name)] = partial(archive.extractfile, member)
        elif not member.isdir():
            raise Refusal(f"{_tidy(member.name)} is a link, not a file. Pack the files themselves (tar -h).")
    return members


def _check(path: Path, files: int, size: int) -> None:
    limits.check_files(files)
    limits.check_bytes(size, limits.most_unpacked(path.stat().st_size, limits.MOST_ARCHIVE_BYTES))


def _tidy(name: str) -> str:
    return name.encode(errors="replace").decode().replace("\\", "/").removeprefix("./")
