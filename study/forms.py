"""The study's `[[forms]]` tables: a few questions about the participant, before or between blocks."""

from typing import Literal, Self

from pydantic import Field, model_validator

from .model import Model


class FormField(Model):
    name: str = Field(pattern=r"^[a-z][a-z0-9_]*$", max_length=40)
    """The answer goes into the export's column `form_NAME`."""
    label: str = Field(min_length=1)
    """What the participant reads."""
    kind: Literal["choice", "number", "text"] = "text"
    """A text holds up to 1,500 characters. Default: a choice with `options`, a number with `low` or `high`, else a
    text."""
    options: list[str] = Field(default_factory=list, max_length=12)
    """The answers of a choice."""
    low: float | None = None
    """The lowest number that is accepted."""
    high: float | None = None
    """The highest number that is accepted."""
    required: bool = True
    """The field must be filled in."""
    must_be: str = ""
    """Any other option stops the session, and nothing of the form is kept. Use it for consent."""

    @model_validator(mode="before")
    @classmethod
    def _kind_from_keys(cls, given: object) -> object:
        if isinstance(given, dict) and "kind" not in given:
            kind = "choice" if given.get("options") else "number" if given.keys() & {"low", "high"} else "text"
            return given | {"kind": kind}
        return given

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if (self.kind == "choice") != (len(set(self.options)) > 1):
            raise ValueError("a choice, and only a choice, has two or more `options`")
        if self.kind != "number" and (self.low, self.high) != (None, None):
            raise ValueError("`low` and `high` are for a number. Remove them")
        if self.must_be and self.must_be not in self.options:
            raise ValueError("`must_be` is none of the `options`. Spell it as there")
        return self

    def value(self, typed: str) -> str | float | None:
        """Return what was typed or chosen, or None for nothing. Raise `ValueError` if the field does not take it."""
        if not (typed := typed.strip()):
            if self.required or self.must_be:
                raise ValueError
            return None
        if self.kind == "number":
            number = float(typed.replace(",", "."))
            if not (-1e12 if self.low is None else self.low) <= number <= (1e12 if self.high is None else self.high):
                raise ValueError
            return number
        if self.options and typed not in map(str.strip, self.options):
            raise ValueError
        return typed


class Form(Model):
    text: str = ""
    """Stands above the fields."""
    after_block: int | Literal["last"] = 0
    """When the form comes: 0 is before the instructions. Interleaved scenes count as one block."""
    fields: list[FormField] = Field(min_length=1, max_length=8)
