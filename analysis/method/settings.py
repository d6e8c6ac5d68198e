"""What a user can set about a method or a follow-up."""

from collections.abc import Mapping
from typing import Any, Self

import pandas as pd
from pydantic import BaseModel, ConfigDict, ValidationError

from exprism.analysis.errors import Refusal

INTERNAL: dict[str, Any] = {"internal": True}
"""As a field's `json_schema_extra`: Exprism sets it, and no command has an option for it."""


class Settings(BaseModel):
    """Each field has a default, bounds, a title and a description.

    The settings form, the command's options and the cache key are all derived from them.
    """

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    @property
    def grouping(self) -> str:
        """The variable whose groups the work is about, if there is one."""
        return str(getattr(self, "by", ""))

    def other_variables(self, samples: pd.DataFrame) -> list[str]:
        """Those besides `grouping` whose groups it or its result names, each as VARIABLE=GROUP."""
        return []

    def renamed(self, names: Mapping[str, str]) -> Self:
        """With other names for the groups that it names."""
        named = {side: getattr(self, side) for side in ("case", "control") if hasattr(self, side)}
        return self.model_copy(update={side: names.get(name, name) for side, name in named.items()})

    def interpretation(self, samples: pd.DataFrame) -> dict[str, Any]:
        """What the work makes of its variables beyond their values, as JSON. It joins the cache key."""
        return {}

    @classmethod
    def parse(cls, values: Mapping[str, Any]) -> Self:
        """Validate what a user typed, refusing in plain words."""
        try:
            return cls.model_validate(values)
        except ValidationError as error:
            problem = error.errors()[0]
            name = str(problem["loc"][0])
            title = cls.model_fields[name].title if name in cls.model_fields else name
            raise Refusal(f"{title}: {problem['msg'].lower()}.") from None
