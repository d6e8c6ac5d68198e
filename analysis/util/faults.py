"""Logging a bug without the data that met it. An exception's message can quote a sample, so none is kept."""

import logging
import secrets
import traceback
import warnings
from typing import Any

log = logging.getLogger("exprism")


def where(error: BaseException) -> str:
    """The traceback with its causes, as code and kinds of exception alone."""
    lines, seen = list[str](), set[int]()
    cause: BaseException | None = error
    while cause and id(cause) not in seen:
        seen.add(id(cause))
        number = f" (errno {cause.errno})" if isinstance(cause, OSError) else ""
        lines[:0] = [*traceback.format_tb(cause.__traceback__), f"{type(cause).__name__}{number}\n"]
        cause = cause.__cause__ or cause.__context__
    return "".join(lines).rstrip()


def note(doing: str, trace: str) -> str:
    """Log a fault, and give the sentence by which its user can point the admin to it."""
    code = secrets.token_hex(4)
    log.error("Error %s in %s\n%s", code, doing, trace)
    return f"The server’s log has more, under the error code {code}."


class _Formatter(logging.Formatter):
    def formatException(self, info: Any) -> str:
        return where(info[1]) if info[1] else ""


def start_logging() -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(_Formatter("%(asctime)s %(levelname)s %(message)s"))
    logging.basicConfig(level=logging.WARNING, handlers=[handler])
    warnings.showwarning = _show_warning


def _show_warning(
    message: Any, category: type[Warning], filename: str, lineno: int, *_: Any, **__: Any
) -> None:
    log.warning("%s at %s:%d", category.__name__, filename, lineno)
