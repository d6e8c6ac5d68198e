"""Uploaded files, kept byte for byte under a hash of their name and content."""

import hashlib
from collections.abc import Callable
from pathlib import Path
from typing import IO

from exprism.analysis.config import GB, Config
from exprism.analysis.errors import Refusal
from exprism.analysis.readers import Source
from exprism.analysis.util import files
from exprism.analysis.workspace.storage.space import size_text

_PIECE = 2**20
_CHECK_EVERY = 64 * _PIECE


def upload_limit(config: Config) -> tuple[int, str]:
    """In bytes, with the words that refuse a larger file."""
    most = int(config.upload_gb * GB)
    return most, f"The file is larger than the limit of {size_text(most)}. Compress it with gzip."


class Uploads:
    def __init__(self, folder: Path, config: Callable[[], Config], make_room: Callable[[int], None]) -> None:
        self.folder = folder
        self._config = config
        self._make_room = make_room

    def add(self, stream: IO[bytes], name: str, announced: int = 0) -> str:
        """Copy a stream in, a piece at a time. The name is only ever a label, never a path."""
        largest, too_large = upload_limit(self._config())
        if announced > largest:
            raise Refusal(too_large)
        self._make_room(announced)
        content, size = hashlib.sha256(), 0
        with files.scratch_folder(self.folder / "upload") as scratch:
            with (scratch / "data").open("wb") as copy:
                while piece := stream.read(_PIECE):
                    size += len(piece)
                    if size > largest:
                        raise Refusal(too_large)
                    if size % _CHECK_EVERY < len(piece):  # Other uploads may be taking the same room.
                        self._make_room(0)
                    content.update(piece)
                    copy.write(piece)
            if size == 0:
                raise Refusal(f"{name} is empty.")
            (scratch / "name").write_text(name, encoding="utf-8", errors="replace")
            upload_id = files.digest([name, content.hexdigest()])
            if (self.folder / upload_id).exists():
                # This mends a damaged one, and the folder's new date keeps it from being tidied away.
                files.flush_all(scratch)
                for path in list(scratch.iterdir()):
                    files.move(path, self.folder / upload_id / path.name)
            else:
                files.publish(scratch, self.folder / upload_id)
        return upload_id

    def add_file(self, path: Path, name: str = "") -> str:
        with path.open("rb") as stream:
            return self.add(stream, name or path.name, path.stat().st_size)

    def source(self, upload_id: str) -> Source:
        folder = files.entry(self.folder, upload_id, "upload")
        return Source(folder / "data", (folder / "name").read_text(encoding="utf-8"))

    def ids(self) -> list[str]:
        return files.entry_ids(self.folder)

    def remove(self, upload_id: str) -> None:
        files.remove(files.entry(self.folder, upload_id, "upload"))
