"""`sample`: labelled words to train and test on."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import NamedTuple, Unpack

import numpy as np

from uhaverify.automata.cycle import Cycle
from uhaverify.automata.exploration import side_by_side
from uhaverify.displayed import Displayed
from uhaverify.errors import InputError, InternalError, LimitError, counted
from uhaverify.inputs.question import Kind, Question
from uhaverify.inputs.reading import ModelLike, Reading, ReadingOptions, strictness
from uhaverify.inputs.roles import check_language, check_lengths, context_of
from uhaverify.languages.near_misses import MOST_EDITS, NearMisses
from uhaverify.languages.sampling import Words
from uhaverify.models.attention import HeadScheme, Side
from uhaverify.models.automaton import Automaton
from uhaverify.models.base import Word
from uhaverify.questions.against import question_for
from uhaverify.runtime.processes import DEFAULT_TIMEOUT, limited, supervised
from uhaverify.translations.translation import minimal_dfa

MAX_SYMBOLS = 200_000_000
MAX_LENGTH = 1_000_000
USUAL_LENGTH = 20
USUAL_LAYERS = 2


class Example(NamedTuple):
    word: Word
    label: bool


@dataclass(frozen=True)
class Sample(Displayed):
    """Labelled words. With `hard`, examples 2k and 2k+1 are a pair that `layers` leftmost layers
    confuse, and there are no examples if that many layers recognise the language.

    With a `language`, they are a model's failures under the right labels. For a next-token model,
    `legal` has the tokens that may follow each. If there are too few, `reason` says why.
    """

    examples: list[Example]
    alphabet: tuple[str, ...]
    alphabet_inferred: bool
    layers: int | None = field(default=None, repr=False)
    conditions: tuple[str, ...] = field(default=(), repr=False)
    legal: list[tuple[str, ...]] | None = field(default=None, repr=False)
    reason: str | None = field(default=None, repr=False)

    def __iter__(self) -> Iterator[Example]:
        return iter(self.examples)


def sample(
    model: ModelLike,
    count: int = 100,
    *,
    min_len: int = 0,
    max_len: int | None = None,
    seed: int = 0,
    near_misses: bool = False,
    hard: bool = False,
    layers: int | None = None,
    language: ModelLike | None = None,
    allow: str | None = None,
    assuming: ModelLike | None = None,
    timeout: float = DEFAULT_TIMEOUT,
    **reading: Unpack[ReadingOptions],
) -> Sample:
    """As many accepted words as rejected ones, drawn with replacement.

    With `near_misses`, each rejected word is at most three edits from an accepted one.

    With `hard`, pairs that every model of `layers` leftmost layers (2 by default) answers alike,
    under j<i at `end` and with no positional encoding. Soft attention may tell them apart.

    With `hard` and a `language`, distinct words on which the transformer is wrong about it.
    """
    if hard and near_misses:
        raise InputError("--near-misses does not go with --hard")
    if hard and assuming is not None and language is None:
        raise InputError("--hard does not go with --assuming, unless there is a --language")
    for option, value in (("--layers", layers), ("--language", language)):
        if value is not None and not hard:
            raise InputError(f"{option} goes with --hard only")
    if language is not None and layers is not None:
        raise InputError("--layers does not go with --language")
    if language is None and allow is not None:
        raise InputError("--allow goes with --hard --language only")
    depth = USUAL_LAYERS if layers is None else layers
    if min(count, min_len, seed, depth) < 0 or (max_len is not None and max_len < min_len):
        raise InputError("no number may be negative, and --max-len must be at least --min-len")
    _check_size(count, max(min_len, max_len or 0, depth))
    if language is not None:
        scope = Reading(**reading), max_len, min_len, assuming
        return _failures(
            Question(Kind.EQUIV, (model, language), *scope), allow, count, seed, timeout
        )

    def work() -> Sample:
        models = Question(Kind.EMPTY, (model,), Reading(**reading), assuming=assuming).loaded()
        longest = min_len + USUAL_LENGTH if max_len is None else max_len
        if (context := context_of(models)) is not None:
            if hard:
                check_language(models[0])
            check_lengths(models, min_len, max_len)
            longest = min(longest, context)
        automata, rng = list(map(minimal_dfa, models)), np.random.default_rng(seed)
        if hard:
            examples = _hard(automata[0], depth, count, min_len, max_len, rng)
        else:
            examples = _balanced(automata, count, min_len, longest, near_misses, rng)
        about = models[0].alphabet, models[0].inferred
        return Sample(examples, *about, depth if hard else None, strictness(*models))

    return limited(work, timeout)


def _failures(given: Question, allow: str | None, count: int, seed: int, timeout: float) -> Sample:
    """The failures found before time runs out. Raises `LimitError` if there is none."""
    from uhaverify.questions.failures import Failure, each_failure

    def work() -> Iterator[Sample | Failure]:
        model, language = given.models
        model = given.reading.load(model)
        kind = question_for(model, allow)
        question = replace(given, kind=kind, models=(model, language), allow=allow)
        loaded = question.loaded()
        legal: list[tuple[str, ...]] | None = [] if kind is Kind.PREDICTS else None
        yield Sample([], model.alphabet, False, None, question.conditions(loaded), legal)
        yield from islice(each_failure(question, loaded, seed), count)

    messages, reason = supervised(work, timeout), "the search ended"
    result = next(messages)
    assert isinstance(result, Sample)
    try:
        for failure in messages:
            assert isinstance(failure, Failure)
            result.examples.append(Example(failure.word, failure.label))
            if result.legal is not None:
                result.legal.append(failure.legal or ())
    except LimitError as error:
        reason = str(error)
    if count and not result.examples:
        question = "equiv" if result.legal is None else "predicts"
        raise LimitError(
            f"no failure was found before {reason}; `{question}` may prove there is none"
        )
    return replace(result, reason=reason if len(result.examples) < count else None)


def _check_size(count: int, length: int) -> None:
    if length > MAX_LENGTH or count * (length + USUAL_LENGTH) > MAX_SYMBOLS:
        limits = f"{MAX_LENGTH:,} symbols in a word and {MAX_SYMBOLS:,} in all"
        raise InputError(f"this sample is too large; the limits are {limits}")


def _balanced(
    automata: list[Automaton],
    count: int,
    shortest: int,
    longest: int,
    near: bool,
    rng: np.random.Generator,
) -> list[Example]:
    table, accepts = side_by_side(*((x, x.start) for x in automata))
    assumed = accepts[:, 1:].all(axis=1)
    alphabet, bad, good = automata[0].alphabet, assumed & ~accepts[:, 0], assumed & accepts[:, 0]
    kinds: list[Words | NearMisses] = [
        Words(alphabet, table, 0, np.flatnonzero(goals).tolist(), longest) for goals in (bad, good)
    ]
    possible, span = (
        [words.lengths(shortest) for words in kinds],
        f"{shortest} to {longest} symbols",
    )
    for answer, lengths in zip(("rejects", "accepts"), possible, strict=True):
        if not lengths:
            raise InputError(f"the model {answer} no word of {span} to draw")
    if near:
        kinds[0] = NearMisses(alphabet, table, good, bad, longest)
        possible[0] = kinds[0].lengths(shortest)
        if not possible[0]:
            edits = f"{MOST_EDITS} edits of an accepted one"
            raise InputError(f"no rejected word of {span} is within {edits}")
    # Where both labels can have the same lengths they do, so that length gives nothing away.
    shared = sorted(possible[0] & possible[1])
    common = rng.choice(shared, (count + 1) // 2) if shared else None
    examples = []
    for label, words in zip((False, True), kinds, strict=True):
        size = (count + label) // 2
        drawn = rng.choice(sorted(possible[label]), size) if common is None else common[:size]
        examples += [Example(word, label) for word in words.drawn(drawn.tolist(), rng)]
    return [examples[k] for k in rng.permutation(count)]


def _hard(
    automaton: Automaton,
    layers: int,
    count: int,
    shortest: int,
    longest: int | None,
    rng: np.random.Generator,
) -> list[Example]:
    from uhaverify.automata.partial_order import cycle  # networkx is slow to load.
    from uhaverify.languages.confusion import confused_words

    if certificate := cycle(automaton):
        pairs = _varied(automaton, certificate, layers, (count + 1) // 2, shortest, longest, rng)
    elif pair := confused_words(automaton, HeadScheme((Side.LEFTMOST,)), layers):
        sizes = sorted(map(len, pair))
        if sizes[0] < shortest or sizes[1] > (sizes[1] if longest is None else longest):
            raise InputError(f"the one pair that is known has lengths {sizes[0]} and {sizes[1]}")
        pairs = [pair]
    else:
        return []
    examples = [Example(word, automaton.accepts(word)) for pair in pairs for word in pair]
    if any(a.label == b.label for a, b in zip(examples[::2], examples[1::2], strict=True)):
        raise InternalError(f"the language does not bear out {certificate}")
    return examples


def _varied(
    automaton: Automaton,
    certificate: Cycle,
    layers: int,
    count: int,
    shortest: int,
    longest: int | None,
    rng: np.random.Generator,
) -> list[tuple[Word, Word]]:
    """`count` random pairs u (v w)^k z and u (v w)^k v z, with k at least `layers`.

    u is any word that leads to the cycle's state, and z any that tells its two states apart.
    """
    u, v, w, z = certificate
    step = len(v + w)
    least = len(u + z) + layers * step
    longest = max(least, shortest) + len(v) + step + USUAL_LENGTH if longest is None else longest
    _check_size(2 * count, longest)
    room = longest - len(v)  # For the shorter word.
    if least + -(-max(0, shortest - least) // step) * step > room:
        needed = f"{least} and {least + len(v)} symbols, or more by steps of {step}"
        raise InputError(f"a pair for {counted(layers, 'layer')} has {needed}")
    p = automaton.after(automaton.start, u)
    table, accepts = side_by_side((automaton, p), (automaton, automaton.after(p, v)))
    telling = np.flatnonzero(accepts[:, 0] != accepts[:, 1]).tolist()
    ends = (
        Words(automaton.alphabet, np.array(automaton.next), automaton.start, [p], room),
        Words(automaton.alphabet, table, 0, telling, room),
    )
    spare = (room - least) // 2
    options = [
        sorted(n for n in words.lengths(0) if n <= len(part) + spare)
        for words, part in zip(ends, (u, z), strict=True)
    ]
    heads, tails = (
        words.drawn(rng.choice(sizes, count).tolist(), rng)
        for words, sizes in zip(ends, options, strict=True)
    )
    pairs = []
    for drawn in zip(heads, tails, strict=True):
        for head, tail in (drawn, (u, z)):  # A narrow range of lengths may have no room for these.
            fewest = max(layers, -((len(head + tail) - shortest) // step))
            if fewest <= (most := (room - len(head + tail)) // step):
                pairs.append(Cycle(head, v, w, tail).confused(int(rng.integers(fewest, most + 1))))
                break
    return pairs
