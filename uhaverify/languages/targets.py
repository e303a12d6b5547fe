"""What a model is to recognise: a whole language, or only some labelled words."""

from collections.abc import Iterator, Mapping
from itertools import chain, count, islice, product

from uhaverify.automata.words import telling_word
from uhaverify.languages.confusion import MAX_WORDS, Pair, confused_words
from uhaverify.languages.views import Views
from uhaverify.models.attention import HeadScheme
from uhaverify.models.base import Model, Word
from uhaverify.translations.translation import minimal_dfa

FIRST_WORDS = 7


class Language:
    """The language of a model, with its minimal automaton."""

    def __init__(self, source: Model) -> None:
        self.source, self.automaton, self.alphabet = source, minimal_dfa(source), source.alphabet

    def label(self, word: Word) -> bool:
        """Whether the word must be accepted."""
        return self.automaton.accepts(word)

    def words(self) -> Iterator[Word]:
        """The words that have a label, shortest first."""
        return (word for length in count() for word in product(self.alphabet, repeat=length))

    def mistake(self, model: Model) -> Word | None:
        """A shortest word that the model gets wrong, or None. It builds the model's DFA."""
        ours, theirs = self.automaton, minimal_dfa(model)
        if (ours.next, ours.accepting) == (theirs.next, theirs.accepting):
            return None
        return telling_word(ours, ours.start, theirs.start, theirs)

    def confused(self, scheme: HeadScheme, layers: int, most: int = MAX_WORDS) -> Pair | None:
        """Words with different labels that all such models answer alike; None if there are none."""
        return confused_words(self.automaton, scheme, layers, most)


class Dataset:
    """Labelled words, with the methods of `Language`. Any other word may get either answer.

    If the alphabet is `inferred`, its last symbol stands for all others.
    """

    def __init__(
        self, alphabet: tuple[str, ...], labels: Mapping[Word, bool], inferred: bool = False
    ) -> None:
        self.alphabet, self.inferred = alphabet, inferred
        self.labels = {word: labels[word] for word in sorted(labels, key=len)}

    def label(self, word: Word) -> bool | None:
        return self.labels.get(word)

    def words(self) -> Iterator[Word]:
        return iter(self.labels)

    def mistake(self, model: Model) -> Word | None:
        automaton = minimal_dfa(model)
        return next((w for w, label in self.labels.items() if automaton.accepts(w) != label), None)

    def confused(self, scheme: HeadScheme, layers: int, most: int = MAX_WORDS) -> Pair | None:
        views = Views(scheme, layers)
        first: dict[int | None, Word] = {}
        for word, label in self.labels.items():
            if self.labels[twin := first.setdefault(views.of(word), word)] != label:
                return twin, word
        return None

    def open_word(self, scheme: HeadScheme, layers: int) -> Word | None:
        """A word that such models can answer either way and still fit; None if there is none."""
        views = Views(scheme, layers)
        settled = {None, *map(views.of, self.labels)}
        named = self.alphabet[:-1] if self.inferred else self.alphabet
        explored = (views.explored(symbols, MAX_WORDS) for symbols in (named, self.alphabet))
        return next((word for word, _, view in chain(*explored) if view not in settled), None)


Task = Language | Dataset


def first_words(task: Task) -> list[Word]:
    """The examples with which a counterexample-guided search starts."""
    return list(islice(task.words(), FIRST_WORDS))
