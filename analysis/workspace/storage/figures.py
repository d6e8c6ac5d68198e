"""An owner's figures of several panels. A panel is only an address, so it holds no data and never lags."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from string import ascii_uppercase
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

from exprism.analysis.errors import NotFound, Refusal
from exprism.analysis.util import files
from exprism.analysis.util.snapshot import once_per_snapshot
from exprism.analysis.workspace.users.ledger import Ledger

MOST_FIGURES, MOST_PANELS = 30, 16
COLUMNS = 12


class Panel(BaseModel):
    model_config = ConfigDict(frozen=True)

    id: str = Field(default_factory=files.new_id)
    card: str
    address: str = Field(max_length=100_000)
    columns: int = Field(ge=1, le=COLUMNS)
    """Its width, in twelfths of the figure's."""
    height_mm: float | None = None


class PanelFigure(BaseModel):
    model_config = ConfigDict(frozen=True)

    id: str = Field(default_factory=files.new_id)
    name: str
    width_mm: float = 183
    font_points: float = 7
    letters: Literal["upper", "lower"] = "upper"
    panels: tuple[Panel, ...] = ()

    @property
    def lettered(self) -> dict[str, Panel]:
        alphabet = ascii_uppercase if self.letters == "upper" else ascii_uppercase.lower()
        return dict(zip(alphabet, self.panels, strict=False))

    def letter_of(self, panel_id: str) -> str | None:
        return next((letter for letter, panel in self.lettered.items() if panel.id == panel_id), None)


class PanelFigures:
    def __init__(self, folder: Path) -> None:
        self.ledger = Ledger(folder / "figures.json", PanelFigure)

    @once_per_snapshot
    def all(self) -> list[PanelFigure]:
        return self.ledger.read()

    def get(self, figure_id: str) -> PanelFigure:
        return (figures := self.all())[_place(figures, figure_id)]

    def next_name(self) -> str:
        taken = {figure.name for figure in self.all()}
        return next(name for number in count(1) if (name := f"Figure {number}") not in taken)

    def pin(self, figure_id: str, panel: Panel) -> PanelFigure:
        """In place of the panel of the same id, or else last. A blank id starts a new figure."""
        if not figure_id:
            with self.ledger.edit() as figures:
                if len(figures) >= MOST_FIGURES:
                    raise Refusal(f"You have {MOST_FIGURES} figures. Delete one first.")
                figures.append(PanelFigure(name=self.next_name(), panels=(panel,)))
            return figures[-1]

        def with_it(panels: list[Panel]) -> list[Panel]:
            if len(by_id := {each.id: each for each in (*panels, panel)}) > MOST_PANELS:
                raise Refusal(f"A figure can have {MOST_PANELS} panels. Pin this to a new one.")
            return list(by_id.values())

        return self.rearrange(figure_id, with_it)

    def rearrange(self, figure_id: str, change: Callable[[list[Panel]], list[Panel]]) -> PanelFigure:
        with self._editing(figure_id) as (figures, place):
            figures[place] = figures[place].model_copy(
                update={"panels": tuple(change([*figures[place].panels]))}
            )
            return figures[place]

    def update(self, figure_id: str, **changes: object) -> None:
        with self._editing(figure_id) as (figures, place):
            figures[place] = PanelFigure.model_validate(figures[place].model_dump() | changes)

    def remove(self, figure_id: str) -> None:
        with self._editing(figure_id) as (figures, place):
            del figures[place]

    @contextmanager
    def _editing(self, figure_id: str) -> Iterator[tuple[list[PanelFigure], int]]:
        with self.ledger.edit() as figures:
            yield figures, _place(figures, figure_id)


def _place(figures: list[PanelFigure], figure_id: str) -> int:
    if figure_id not in (ids := [figure.id for figure in figures]):
        raise NotFound("You have no such figure. It may have been deleted in another tab.")
    return ids.index(figure_id)
