"""Next-token models: transformers with a logit for each token, after each prefix."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Annotated, NoReturn

import numpy as np

from uhaverify.errors import InputError, NotANumber, Place
from uhaverify.models.base import Word
from uhaverify.models.precision import Doubles, Numbers
from uhaverify.models.transformer.model import Transformer
from uhaverify.models.transformer.output import Output

BOS, EOS = "<bos>", "<eos>"


def is_special(token: str) -> bool:
    """Whether a token is no symbol of the language, such as <bos> or <pad>."""
    return len(token) > 2 and token[0] + token[-1] == "<>"


@dataclass(frozen=True, eq=False)
class Logits(Output):
    weight: Annotated[Numbers, "tokens width"]
    bias: Annotated[Numbers, "tokens"]


@dataclass(frozen=True, eq=False)
class Predictor(Transformer):
    """A next-token model. `tokens` names its logits; those not special are the alphabet.

    The logits after a prefix are read at its last position, which is `bos` for the empty one.
    """

    kind = "next-token"
    not_members = (*Transformer.not_members, "specials")

    output: Logits = field(repr=False)
    specials: tuple[tuple[int, str], ...] = ()
    """The rows of the tokens that are no symbols, and their names."""

    @property
    def tokens(self) -> tuple[str, ...]:
        tokens = list(self.alphabet)
        for row, name in self.specials:
            tokens.insert(row, name)
        return tuple(tokens)

    def optional_parts(self) -> Iterator[str]:
        yield "Predictor"
        yield from super().optional_parts()

    def accepts_each(self, words: Sequence[Word]) -> NoReturn:
        cause = "a next-token model accepts no words; compare it with a language by `predicts`"
        raise InputError(cause, Place(self.name))

    def logits(self, prefixes: Sequence[Word]) -> Doubles:
        """A row for each of these prefixes of one length. Raises `NotANumber` for a NaN."""
        if not prefixes[0] and self.bos is None:
            cause = f"the model has no {BOS}, so it predicts nothing after the empty prefix"
            raise InputError(cause, Place(self.name))
        x = self.final(prefixes, len(prefixes[0]))
        logits = self.precision.real(self.output.of(self.precision, x))
        if (undefined := np.isnan(logits).any(axis=1)).any():
            raise NotANumber(self.name, prefixes[int(undefined.argmax())])
        return logits
