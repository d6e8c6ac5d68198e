"""Saving dataclasses as folders of .npy, Parquet and JSON. Nothing is ever pickled."""

import json
from dataclasses import MISSING, dataclass, fields
from pathlib import Path
from types import NoneType
from typing import Any, Self, TypeAlias, get_args, get_type_hints

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pydantic import TypeAdapter

Array: TypeAlias = NDArray[Any]


@dataclass(frozen=True, eq=False)
class Stored:
    """A frozen dataclass that saves itself.

    A field may be an `Array`, a `DataFrame`, another `Stored` (or None), or anything that pydantic turns
    into JSON. Loaded arrays are read-only memory maps, so opening a large result costs next to nothing.
    A field that has a default may be added at any time: what was saved without it loads with the default.
    """

    def save(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        plain: dict[str, Any] = {}
        for name, kind in self._field_types().items():
            value = getattr(self, name)
            if kind == Array:
                np.save(folder / f"{name}.npy", value, allow_pickle=False)
            elif kind is pd.DataFrame:
                value.to_parquet(folder / f"{name}.parquet", compression="zstd")
            elif _stored_class(kind) and value is None:
                plain[name] = None
            elif _stored_class(kind):
                value.save(folder / name)
            else:
                plain[name] = TypeAdapter(kind).dump_python(value, mode="json")
        (folder / "fields.json").write_text(json.dumps(plain), encoding="utf-8")

    @classmethod
    def load(cls, folder: Path) -> Self:
        plain = json.loads((folder / "fields.json").read_bytes())
        saved = {*plain, *(path.stem for path in folder.iterdir() if path.name != "fields.json")}
        required = {each.name for each in fields(cls) if each.default is each.default_factory is MISSING}
        values: dict[str, Any] = {}
        for name, kind in cls._field_types().items():
            if name not in saved | required:
                continue
            if kind == Array:
                values[name] = np.asarray(np.load(folder / f"{name}.npy", mmap_mode="r", allow_pickle=False))
            elif kind is pd.DataFrame:
                values[name] = pd.read_parquet(folder / f"{name}.parquet")
            elif stored := _stored_class(kind):
                values[name] = None if name in plain else stored.load(folder / name)
            else:
                values[name] = TypeAdapter(kind).validate_python(plain[name])
        return cls(**values)

    @classmethod
    def _field_types(cls) -> dict[str, Any]:
        hints = get_type_hints(cls)
        return {field.name: hints[field.name] for field in fields(cls)}


def _stored_class(kind: Any) -> type[Stored] | None:
    """The class named by `SomeStored` or by `SomeStored | None`."""
    if get_args(kind)[1:] == (NoneType,):
        kind = get_args(kind)[0]
    return kind if Stored in getattr(kind, "__mro__", ()) else None
