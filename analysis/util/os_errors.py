"""What the operating system refused, in a sentence for the user."""

import errno
import socket
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from exprism.analysis.errors import Refusal
from exprism.analysis.util.system import is_held

_CAUSES = {
    errno.EACCES: "you do not have permission",
    errno.EPERM: "you do not have permission",
    errno.ENOENT: "there is no such file or folder",
    errno.ENOTDIR: "a part of that path is a file, not a folder",
    errno.EEXIST: "a file of that name is in the way",
    errno.EISDIR: "it is a folder, not a file",
    errno.EROFS: "the disk is read-only",
    errno.ENOSPC: "the disk is full",
    errno.EDQUOT: "your disk quota is used up",
    errno.EADDRINUSE: "another program is using it",
    errno.EADDRNOTAVAIL: "this machine has no such address",
    socket.EAI_NONAME: "there is no such address",
}


def cause(error: OSError) -> str:
    if is_held(error):
        return "another program has it open, or you do not have permission"
    text = _CAUSES.get(error.errno or 0) or error.strerror or "the system refused"
    return text[0].lower() + text[1:]


def sentence(error: OSError) -> str:
    return f"Cannot use {error.filename or 'a file'}: {cause(error)}."


@contextmanager
def writing(path: Path) -> Iterator[None]:
    """Blames the path that the user gave, not a temporary file beside it, nor Exprism's own disk."""
    try:
        yield
    except OSError as error:
        if (
            error.filename
            and not str(error.filename).startswith(str(path))
            and Path(error.filename) not in path.parents
        ):
            raise
        raise Refusal(f"Cannot write to {path}: {cause(error)}.") from None
