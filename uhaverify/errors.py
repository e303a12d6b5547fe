"""The ways in which a question can fail to get an answer."""

from typing import NamedTuple


class Place(NamedTuple):
    """A file or inline model, and a position in it counted from 1."""

    name: str
    line: int | None = None
    column: int | None = None

    def __str__(self) -> str:
        return ":".join(str(part) for part in self if part is not None)


class InputError(ValueError):
    """Bad input or usage."""

    def __init__(self, cause: str, place: Place | None = None) -> None:
        super().__init__(cause, place)
        self.cause = cause
        self.place = place

    def __str__(self) -> str:
        return f"{self.place}: {self.cause}" if self.place else self.cause


class LimitError(Exception):
    """Time or memory ran out, or a construction would pass its stated size."""


class InternalError(Exception):
    """Two parts of the program disagree, so no verdict can be trusted."""
