"""The workspace as one zip file, taken while Exprism runs, and put back into an empty folder."""

import io
import shutil
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import IO

from exprism.analysis.errors import Refusal
from exprism.analysis.util import files
from exprism.analysis.workspace.home import check_format
from exprism.analysis.workspace.store import Store, Workspace

_PARTS = ("uploads", "collections", "gene-lists", "figures", "cohorts", "jobs", files.DAMAGED)
"""In this order, as each is deleted before those above it: what is still there finds its inputs copied."""
_SMALL = 2**20


def back_up(workspace: Workspace, target: Path) -> None:
    """Without the cache and the fits' checkpoints. It makes no copy on the way that a kill could leave."""
    if target.resolve().is_relative_to(workspace.home):
        raise Refusal("Write the backup outside the data folder, and best to another disk.")
    if target.exists() and target.stat().st_size and not _is_backup_of(workspace, target):
        raise Refusal(f"{target} exists, and is not a backup of this Exprism. Choose another name.")
    with files.exporting(target) as file, zipfile.ZipFile(file, "w") as archive:
        top = [workspace.home / "workspace.json", workspace.home / "secret"]
        top += [path for each in workspace.ledgers for path in (each.path, files.copy_of(each.path))]
        for path in filter(Path.exists, top):
            archive.writestr(path.name, files.read(path))
        for store in workspace.stores():
            for path, content in _contents(store):
                with archive.open(path.relative_to(workspace.home).as_posix(), "w", force_zip64=True) as copy:
                    shutil.copyfileobj(content, copy, _SMALL)


def _is_backup_of(workspace: Workspace, path: Path) -> bool:
    with suppress(zipfile.BadZipFile, KeyError), zipfile.ZipFile(path) as archive:
        return archive.read("secret") == workspace.secret.encode()
    return False


def _contents(store: Store) -> Iterator[tuple[Path, IO[bytes]]]:
    """Files are replaced and never altered, so open ones keep their moment, and the locks are soon free."""
    with store.jobs.lock, store.cohorts.lock:
        entries = [path for part in _PARTS for path in sorted(store.folder.glob(f"{part}/[!.]*"))]
        entries += store.folder.glob(".example-*")
    for entry in entries:
        with ExitStack() as stack:
            try:
                with store.jobs.lock, store.cohorts.lock:
                    opened = {path: stack.enter_context(_opened(path)) for path in _lasting_files(entry)}
            except FileNotFoundError:
                if entry.exists():
                    raise
            else:
                yield from opened.items()


def _lasting_files(path: Path) -> Iterator[Path]:
    if not path.is_dir():
        yield path
        return
    for inner in sorted(path.iterdir()):
        if not inner.name.startswith(".") and inner.name != "progress.json":
            yield from _lasting_files(inner)


def _opened(path: Path) -> IO[bytes]:
    """A cohort can have more revisions than a process may have open files."""
    return io.BytesIO(files.read(path)) if path.stat().st_size < _SMALL else path.open("rb")


def restore(source: Path, home: Path) -> Workspace:
    home = home.expanduser().resolve()
    if home.exists() and any(
        not path.name.startswith(("lost+found", ".scratch-")) for path in home.iterdir()
    ):
        raise Refusal(
            f"{home} is not empty. Set EXPRISM_HOME to a new folder, so that nothing is overwritten."
        )
    files.clear_abandoned(home)
    try:
        with zipfile.ZipFile(source) as archive:
            check_format(archive.read("workspace.json"), source)
            home.mkdir(parents=True, exist_ok=True)
            home.chmod(0o700)
            with files.scratch_folder(home / "restored") as scratch:
                archive.extractall(scratch)
                for path in sorted(scratch.iterdir(), key=lambda path: path.name == "workspace.json"):
                    path.chmod(0o700 if path.is_dir() else 0o600)
                    files.publish(path, home / path.name)
    except (zipfile.BadZipFile, zlib.error, KeyError, ValueError, EOFError):
        raise Refusal(
            f"{source} is not a backup of Exprism, or it is damaged. Nothing was restored."
        ) from None
    workspace = Workspace(home)
    for store in workspace.stores():
        store.jobs.restore_tickets()
    return workspace
