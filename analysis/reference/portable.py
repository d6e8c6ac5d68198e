"""A reference as one file: a zip of JSON, Parquet and .npy, with nothing that runs when it is opened."""

import json
import tempfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from exprism.analysis.errors import Refusal
from exprism.analysis.reference.frozen import Label, Reference
from exprism.analysis.reference.upgrades import REFERENCE_FORMAT

FORMAT = REFERENCE_FORMAT.version
MOST_BYTES, MOST_FILES = 16 * 2**30, 1000
_MANIFEST = REFERENCE_FORMAT.marker


def write_reference(reference: Reference, file: IO[bytes], keep_clinical: bool, scratch: Path) -> None:
    with (
        tempfile.TemporaryDirectory(dir=scratch) as name,
        zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
    ):
        (reference if keep_clinical else reference.without_clinical()).save(Path(name))
        archive.writestr(_MANIFEST, json.dumps({"format": FORMAT, **reference.label.model_dump()}))
        for path in sorted(Path(name).rglob("*.*")):
            archive.write(path, path.relative_to(name))


@contextmanager
def _opened(path: Path) -> Iterator[zipfile.ZipFile]:
    try:
        with zipfile.ZipFile(path) as archive:
            members = archive.infolist()
            size = sum(member.file_size for member in members)
            if len(members) > MOST_FILES or size > min(MOST_BYTES, 2**26 + 100 * path.stat().st_size):
                raise Refusal("Unpacked, this file is far larger than a reference can be.")
            yield archive
    except Refusal:
        raise
    except (
        zipfile.BadZipFile,
        zlib.error,
        FileNotFoundError,
        EOFError,
        KeyError,
        TypeError,
        ValueError,
        RuntimeError,
    ):
        raise Refusal("This is not a reference that Exprism exported, or it is damaged.") from None


def read_label(path: Path) -> Label:
    with _opened(path) as archive, archive.open(_MANIFEST) as file:
        manifest = json.loads(file.read(2**16))
        if manifest["format"] > FORMAT:
            raise Refusal("This reference was exported by a newer Exprism. Upgrade Exprism to import it.")
        return Label.model_validate(manifest)


def read_reference(path: Path, folder: Path) -> Reference:
    """Its arrays stay in `folder`, into which it is unpacked."""
    read_label(path)
    with _opened(path) as archive:
        archive.extractall(folder)
        REFERENCE_FORMAT.migrate(folder)
        return Reference.load(folder)
