"""What a search looks for, and what its methods report."""

from dataclasses import dataclass
from typing import NamedTuple

from uhaverify.encode.unrolled.shape import Shape, filled
from uhaverify.errors import InputError
from uhaverify.models.attention import Side
from uhaverify.models.comparison import Comparison, Relation
from uhaverify.models.precision import Numbers
from uhaverify.models.transformer import Transformer


@dataclass(frozen=True)
class Goal:
    """The shortest word that separates the sides has from `agree_below` to `max_len` symbols."""

    agree_below: int = 0
    max_len: int | None = None

    def __post_init__(self) -> None:
        if self.agree_below < 0:
            raise InputError(f"agree_below must be 0 or more, not {self.agree_below}")
        if self.max_len is not None and self.max_len < self.agree_below:
            raise InputError(f"max_len must be {self.agree_below} or more, not {self.max_len}")

    @property
    def is_plain(self) -> bool:
        """Whether any separating model will do, since the empty word has no tie."""
        return self.agree_below <= 1

    @property
    def text(self) -> str:
        late = f"make the sides agree below length {self.agree_below} and differ"
        return "separate the sides" if self.is_plain else late

    def admits(self, length: int) -> bool:
        return self.agree_below <= length and (self.max_len is None or length <= self.max_len)


class Candidate(NamedTuple):
    """Weights for a `part` of the shape, and a word that separates them, as symbol numbers."""

    part: Shape
    weights: Numbers
    word: tuple[int, ...]

    def model(self, shape: Shape) -> Transformer:
        """The symbols that the part lacks read as its first, so they separate nothing sooner."""
        model = filled(shape, self.part, self.weights)
        model.embedding[len(self.part.alphabet) : -1] = model.embedding[0]
        return model


class Impossible(NamedTuple):
    """The finding that no weights of the shape reach the goal at any length."""

    reason: str


def sides(model: Transformer) -> Comparison:
    return Comparison(Relation.EQUIV, tuple(map(model.with_side, Side)))
