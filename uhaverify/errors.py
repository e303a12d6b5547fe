"""The ways in which a question can fail to get an answer."""

from typing import NamedTuple


def shortened(name: str) -> str:
    """An inline model is its own name, and may be long or span lines."""
    first, *more = name.strip().splitlines() or [""]
    return f"{first[:200]}..." if more or len(first) > 200 else first


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


class Place(NamedTuple):
    """A file or inline model, and a position in it counted from 1."""

    name: str
    line: int | None = None
    column: int | None = None

    def __str__(self) -> str:
        parts = shortened(self.name), self.line, self.column
        return ":".join(str(part) for part in parts if part is not None)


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


class NotANumber(InputError):
    """A model's arithmetic gives NaN on `word`, so it has no language."""

    def __init__(self, name: str, word: tuple[str, ...]) -> None:
        shown = f"the word {' '.join(word)}" if word else "the empty word"
        super().__init__(f"the output is NaN on {shown}, which has no answer", Place(name))
        self.word, self.args = word, (name, word)
