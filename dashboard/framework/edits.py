"""What a user has changed in one figure. The address holds it, as JSON."""

from typing import Annotated, Literal, Self, TypeAlias

from pydantic import BaseModel, ConfigDict, FiniteFloat, StringConstraints, ValidationError

from exprism.analysis.core.design import Colour
from exprism.dashboard.figures.printing import FontPoints, HeightMm, WidthMm
from exprism.dashboard.framework.naming import opaque

LONGEST_TEXT = 200
Text: TypeAlias = Annotated[str, StringConstraints(strip_whitespace=True, max_length=LONGEST_TEXT)]
Axis: TypeAlias = Annotated[str, StringConstraints(pattern=r"^[xy]axis\d*$")]
Part: TypeAlias = Annotated[str, StringConstraints(pattern=r"^([xy]axis|legend)$")]


class Edits(BaseModel):
    model_config = ConfigDict(frozen=True)

    of: str = ""
    """Stands for the figure's own titles when `title`, `titles` and `ranges` were set."""
    title: Text = ""
    titles: dict[Part, Text] = {}
    ranges: dict[Axis, tuple[FiniteFloat | None, FiniteFloat | None]] = {}
    """In the data's units, on a log axis too."""
    width: WidthMm | None = None
    height: HeightMm | None = None
    font: FontPoints | None = None
    legend: Literal["", "right", "top", "bottom", "none"] = ""
    toggled: tuple[str, ...] = ()
    """The entries, by opaque id, that are hidden or shown contrary to the figure's habit."""
    order: tuple[str, ...] = ()
    colours: dict[str, Colour] = {}
    """With `order`, of the entries that are not groups of a sample variable."""
    names: dict[str, Text] = {}
    """What to call sample variables, by opaque id."""
    editor_open: bool = False

    @classmethod
    def read(cls, text: str) -> Self:
        """A damaged address gives the figure as it comes, as an unknown choice does."""
        try:
            return cls.model_validate_json(text or "{}")
        except ValidationError:
            return cls()

    def written(self, **changes: object) -> str:
        text = self.model_copy(update=changes).model_dump_json(exclude_defaults=True)
        return "" if text == "{}" else text

    def name_of(self, variable: str) -> str:
        return self.names.get(opaque(variable)) or variable

    def about(self, of: str) -> Self:
        """A title that was typed for one gene must not stay on the next."""
        stale = {} if of == self.of else {"title": "", "titles": {}, "ranges": {}}
        return self.model_copy(update={"of": of, **stale})
