"""An owner's uploaded gene-set collections, beside the shipped ones."""

import json
from collections import Counter
from datetime import datetime
from functools import lru_cache
from pathlib import Path

from exprism.analysis.genes import sets
from exprism.analysis.readers import Source, read_gene_sets
from exprism.analysis.util import files


class Collections:
    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def add(self, source: Source) -> str:
        """The id of a GMT file's sets. The same sets get the same id, and so the same cached results."""
        members = read_gene_sets(source).sets
        target = self.folder / files.digest(members)
        if not target.exists():
            with files.scratch_folder(target) as scratch:
                (scratch / "sets.json").write_text(json.dumps(members), encoding="utf-8")
                (scratch / "name").write_text(source.name, encoding="utf-8", errors="replace")
                files.publish(scratch, target)
        return target.name

    def titles(self) -> dict[str, str]:
        """Of the shipped collections by short name, and then the uploaded ones by id. No two are the same."""
        paths = {id_: self.folder / id_ / "name" for id_ in files.entry_ids(self.folder)}
        added = {
            id_: datetime.fromtimestamp(path.stat().st_mtime).astimezone() for id_, path in paths.items()
        }
        names = {id_: paths[id_].read_text(encoding="utf-8") for id_ in sorted(added, key=added.__getitem__)}
        uses = Counter([*sets.COLLECTIONS.values(), *names.values()])
        return sets.COLLECTIONS | {
            id_: f"{name} ({added[id_]:%Y-%m-%d %H:%M}, {id_[:4]})" if uses[name] > 1 else name
            for id_, name in names.items()
        }

    def get(self, name: str) -> sets.Collection:
        if name in files.entry_ids(self.folder):
            return _load(self.folder / name)
        return sets.collection(name)

    def remove(self, name: str) -> None:
        _load.cache_clear()
        files.remove(files.entry(self.folder, name, "collection"))


@lru_cache(maxsize=4)
def _load(folder: Path) -> sets.Collection:
    return sets.Collection.from_sets(json.loads((folder / "sets.json").read_bytes()))
