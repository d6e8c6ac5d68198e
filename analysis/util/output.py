"""Writing results as TSV tables with a summary of how they came about."""

import io
import json
import math
import shutil
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from functools import cache, partial
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING, Any

from exprism.analysis.errors import Refusal
from exprism.analysis.shipped import ROOT
from exprism.analysis.util import files
from exprism.analysis.util.tsv import Table, inert, write_tsv
from exprism.analysis.util.wording import listed

if TYPE_CHECKING:
    from jinja2 import Environment

Files = Mapping[str, str | Callable[[Path], object]]
"""By name: the text of each, or what writes it."""
_SUMMARY = "summary.json"
_LIBRARIES = (
    "exprism",
    "numpy",
    "pandas",
    "scipy",
    "scikit-learn",
    "umap-learn",
    "lifelines",
    "torch",
)


def to_tsv(table: Table) -> str:
    write_tsv(table, text := io.BytesIO())
    return text.getvalue().decode()


def to_gmt(lines: Iterable[Iterable[str]]) -> str:
    """Each line has a set's name, its description and its genes."""
    return "".join("\t".join(inert(" ".join(cell.split())) for cell in line) + "\n" for line in lines)


def render(template: str, **values: Any) -> str:
    """A Jinja file, by its path under the source. Every value is escaped."""
    return _templates().get_template(template).render(values)


@cache
def _templates() -> "Environment":
    """Kept, as compiling a report's templates takes far longer than filling them."""
    from jinja2 import Environment, FileSystemLoader, StrictUndefined

    folders = FileSystemLoader([ROOT / "analysis", ROOT / "dashboard"])
    return Environment(loader=folders, autoescape=True, undefined=StrictUndefined)


def versions() -> dict[str, str]:
    return {name: version(name) for name in _LIBRARIES}


def write_folder(
    out: Path, tables: Mapping[str, Table], summary: Mapping[str, Any], more: Files | None = None
) -> None:
    """All of it or, if that fails, nothing. It replaces earlier output, but never a file of the user's."""
    texts = {f"{stem}.tsv": partial(_write_table, table) for stem, table in tables.items()}
    contents = {**texts, **(more or {})}
    described = {**summary, "files": list(contents), "versions": versions()}
    contents[_SUMMARY] = text = json.dumps(without_nan(described), indent=2) + "\n"
    if not (earlier := _earlier_summary(out)) and (
        theirs := [name for name in contents if (out / name).exists()]
    ):
        raise Refusal(f"{out} holds {listed(theirs)}, which Exprism did not write. Choose another folder.")
    out.mkdir(parents=True, exist_ok=True)
    shutil.rmtree(staging := out / "unfinished.partial", ignore_errors=True)  # All that a kill can leave.
    staging.mkdir()
    try:
        for name, content in contents.items():
            if isinstance(content, str):
                (staging / name).write_bytes(content.encode())
            else:
                content(staging / name)
        files.flush_all(staging)
        stale = _superseded(earlier, json.loads(text)) - set(contents)
        for path in [path for path in out.iterdir() if path.name in stale]:
            path.unlink()
        for name in contents:
            (staging / name).replace(out / name)
    finally:
        shutil.rmtree(staging)


def _write_table(table: Table, path: Path) -> None:
    with path.open("wb") as file:
        write_tsv(table, file)


def _earlier_summary(folder: Path) -> dict[str, Any]:
    with suppress(*files.UNREADABLE, TypeError):
        if "exprism" in (summary := json.loads((folder / _SUMMARY).read_bytes()))["versions"]:
            return dict(summary)
    return {}


def _superseded(earlier: Mapping[str, Any], summary: Mapping[str, Any]) -> set[str]:
    """What the same command wrote for other input, such as a third patient's report, would pass for new."""
    command, data, settings = (
        earlier.get(key) == summary.get(key) for key in ("command", "input_hash", "settings")
    )
    return set(earlier.get("files", ())) if command and not (data and settings) else set()


def without_nan(value: Any) -> Any:
    """JSON has no NaN, and strict readers refuse a file that holds one."""
    if isinstance(value, Mapping):
        return {key: without_nan(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [without_nan(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value
