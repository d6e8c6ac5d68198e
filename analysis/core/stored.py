"""Saving dataclasses as folders of .npy, Parquet and JSON. Nothing is ever pickled."""

import json
from collections.abc import Callable
from dataclasses import MISSING, dataclass, fields
from functools import cache
from pathlib import Path
from types import NoneType
from typing import Any, Self, TypeAlias, get_args, get_type_hints

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pydantic import TypeAdapter

from exprism.analysis.util.system import may_stay_mapped

Array: TypeAlias = NDArray[Any]
SAVED_APART = {"saved": "apart"}
"""The metadata of a field that its own class saves and loads."""
MAPPED_FROM = 4 * 2**20
"""In bytes. A mapped array keeps its file open, and a smaller one is read in a millisecond or two."""
_adapter: Callable[[Any], TypeAdapter[Any]] = cache(TypeAdapter)


@dataclass(frozen=True, eq=False)
class Stored:
    """A frozen dataclass that saves itself.

    A field may be an `Array`, a `DataFrame`, another `Stored` (or None), or anything that pydantic turns
    into JSON. Loaded arrays are read-only. Large ones are memory maps where the disk allows it.
    A field that has a default may be added at any time: what was saved without it loads with the default.
    """

    def save(self, folder: Path) -> None:
        save_together(folder, self)

    @classmethod
    def is_in(cls, folder: Path) -> bool:
        return (folder / "fields.json").exists() and not _saved_names(folder).isdisjoint(cls.field_types())

    @classmethod
    def load(cls, folder: Path) -> Self:
        plain = json.loads((folder / "fields.json").read_bytes())
        saved = _saved_names(folder)
        required = {each.name for each in fields(cls) if each.default is each.default_factory is MISSING}
        values: dict[str, Any] = {}
        for name, kind in cls.field_types().items():
            if name not in saved | required:
                continue
            if kind == Array:
                values[name] = _load_array(folder / f"{name}.npy")
            elif kind is pd.DataFrame:
                values[name] = pd.read_parquet(folder / f"{name}.parquet")
            elif stored := _stored_class(kind):
                values[name] = None if name in plain else stored.load(folder / name)
            else:
                values[name] = _adapter(kind).validate_python(plain[name])
        return cls(**values)

    @classmethod
    @cache
    def field_types(cls) -> dict[str, Any]:
        hints = get_type_hints(cls)
        return {field.name: hints[field.name] for field in fields(cls) if field.metadata != SAVED_APART}


def prepare_classes(kind: type[Stored] = Stored) -> None:
    """Work out now how every class is saved, which would otherwise be part of its first load."""
    for own in kind.field_types().values():
        if own != Array and own is not pd.DataFrame and not _stored_class(own):
            _adapter(own)
    for subclass in kind.__subclasses__():
        prepare_classes(subclass)


def save_together(folder: Path, *objects: Stored) -> None:
    """Each can be loaded from the folder on its own."""
    folder.mkdir(parents=True, exist_ok=True)
    plain: dict[str, Any] = {}
    for each in objects:
        for name, kind in each.field_types().items():
            value = getattr(each, name)
            if kind == Array:
                np.save(folder / f"{name}.npy", value, allow_pickle=False)
            elif kind is pd.DataFrame:
                value.to_parquet(folder / f"{name}.parquet", compression="zstd")
            elif _stored_class(kind) and value is None:
                plain[name] = None
            elif _stored_class(kind):
                value.save(folder / name)
            else:
                plain[name] = _adapter(kind).dump_python(value, mode="json")
    (folder / "fields.json").write_text(json.dumps(plain), encoding="utf-8")


def _load_array(path: Path) -> Array:
    # Mapping it first refuses a header that promises more than the file holds.
    values: Array = np.asarray(np.load(path, mmap_mode="r", allow_pickle=False))
    if values.nbytes < MAPPED_FROM or not may_stay_mapped(path):
        values = values.copy(order="K")
        values.flags.writeable = False
    return values


def _saved_names(folder: Path) -> set[str]:
    paths = (path for path in folder.iterdir() if path.name != "fields.json")
    return {*json.loads((folder / "fields.json").read_bytes()), *(path.stem for path in paths)}


def _stored_class(kind: Any) -> type[Stored] | None:
    """The class named by `SomeStored` or by `SomeStored | None`."""
    if get_args(kind)[1:] == (NoneType,):
        kind = get_args(kind)[0]
    return kind if Stored in getattr(kind, "__mro__", ()) else None
