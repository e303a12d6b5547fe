"""All that any model of so many layers can know of a word, whatever its width and precision.

Layer 0 knows the symbol. Each further layer adds the list of what the layer below knows at the
visible positions, in the order in which a head would meet them, without repeats. A head's pick
depends only on that list, and heads for each one or two entries reveal it.
"""

from collections.abc import Hashable, Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import count, islice, product

from uhaverify.automata.search import BreadthFirst
from uhaverify.errors import LimitError
from uhaverify.models.attention import HeadScheme, Side
from uhaverify.models.base import Readout, Word

_REMEMBERED_STEPS = 1 << 14

_Lists = tuple[tuple[int, ...], ...]  # One for each side.
_State = tuple[_Lists, ...]  # For each layer.


class Views:
    """Gives each word a view: a number for all that such models know of it."""

    def __init__(self, scheme: HeadScheme, layers: int) -> None:
        self.scheme, self.layers = scheme, layers
        self._numbers: dict[Hashable, int] = {}
        self._start: _State = (((),) * len(scheme.sides),) * layers
        # Pumped words repeat their steps, and labelled ones share their prefixes.
        self._known_step = lru_cache(_REMEMBERED_STEPS)(self._step)

    def confuse(self, words: Iterable[Word]) -> bool:
        return len(set(map(self.of, words))) == 1

    def of(self, word: Word) -> int | None:
        """The number of the word's view, or None for the empty word under readout `last`."""
        _, mask, readout, _ = self.scheme
        if (position := readout.position(len(word))) is None:
            return None
        if self.scheme.looks_back:
            state, view = self._start, 0
            for symbol in (*word, None)[:position]:
                state, view = self._known_step(state, symbol)
            return view
        x = [self._number(symbol) for symbol in (None, *word, None)]
        for layer in range(self.layers):
            needed = range(len(x)) if layer < self.layers - 1 else [position]
            below, x = x, list(x)
            for i in needed:
                visible = mask.visible(i, len(word))
                x[i] = self._number((below[i], self._lists(below[visible.start : visible.stop])))
        return x[position]

    def explored(
        self, alphabet: Sequence[str], most: int
    ) -> Iterator[tuple[Word, Hashable, int | None]]:
        """Yields (word, state, view), shortest first, until every view has occurred.

        Words with equal states have equal views whatever follows, so only the first is extended.
        """
        too_many = f"{self.layers} layers can tell more than {most:,} words apart"
        yield (), self._start, self.of(())
        if not self.scheme.looks_back:  # The whole word is the state.
            words = (word for length in count(1) for word in product(alphabet, repeat=length))
            for word in islice(words, most + -most % len(alphabet)):  # With all last symbols.
                yield word, word, self.of(word)
            raise LimitError(too_many)
        at_end = self.scheme.readout is Readout.END

        @lru_cache(1)  # The loop below and the search each ask for the same state.
        def steps(state: _State) -> list[tuple[_State, int]]:
            moves = [self._step(state, symbol) for symbol in alphabet]
            return [(after, self._step(after, None)[1] if at_end else x) for after, x in moves]

        search = BreadthFirst(alphabet, self._start, lambda state: [x for x, _ in steps(state)])
        for state in search:
            if len(search.found) > most:
                raise LimitError(too_many)
            word = search.word(state)
            for symbol, (after, view) in zip(alphabet, steps(state), strict=True):
                yield (*word, symbol), after, view

    def _step(self, state: _State, symbol: str | None) -> tuple[_State, int]:
        sides, mask, _, _ = self.scheme
        x, after = self._number(symbol), []
        for old in state:
            new = tuple(
                self._listed((*seen, x) if side is Side.LEFTMOST else (x, *seen))
                for side, seen in zip(sides, old, strict=True)
            )
            after.append(new)
            x = self._number((x, new if mask.sees_self else old))
        return tuple(after), x

    def _lists(self, visible: list[int]) -> _Lists:
        return tuple(
            self._listed(visible if side is Side.LEFTMOST else reversed(visible))
            for side in self.scheme.sides
        )

    def _listed(self, met: Iterable[int]) -> tuple[int, ...]:
        return tuple(dict.fromkeys(met) if self.scheme.ordered else sorted(set(met)))

    def _number(self, known: Hashable) -> int:
        return self._numbers.setdefault(known, len(self._numbers))
