"""`classify`: which architectures can recognise a language, and with how many layers."""

import os
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from typing import NamedTuple, Unpack

from uhaverify.automata.cycle import Counter, Cycle
from uhaverify.automata.monoid import Monoid
from uhaverify.automata.partial_order import cycle
from uhaverify.displayed import Displayed
from uhaverify.errors import InputError, InternalError, LimitError
from uhaverify.formats.automata.builtin import expanded
from uhaverify.inputs.carried import carrying
from uhaverify.inputs.intent import check_texts
from uhaverify.inputs.question import load_alone
from uhaverify.inputs.reading import ModelLike, Reading, ReadingOptions, strictness
from uhaverify.inputs.roles import check_language
from uhaverify.languages.classes import (
    Certificate,
    counter,
    mirrored_cycle,
    probed_counter,
    stutter,
)
from uhaverify.languages.confusion import Pair
from uhaverify.languages.counting import counted_states
from uhaverify.languages.counting_evidence import Counting
from uhaverify.languages.targets import Language
from uhaverify.models.attention import HeadScheme, Side
from uhaverify.models.base import Model, Word
from uhaverify.runtime.batches import Outcome
from uhaverify.runtime.cluster import outcomes_anywhere
from uhaverify.runtime.processes import DEFAULT_TIMEOUT
from uhaverify.searches.fidelity import PROOF_SECONDS, is_proved_equal, replayed

MONOID_CAP = 50_000
LAYERS = 2
MAX_LAYERS = 10_000

_DEPTHS = {
    "leftmost": HeadScheme((Side.LEFTMOST,)),
    "past": HeadScheme((Side.LEFTMOST,), ordered=False),
    "rightmost": HeadScheme((Side.RIGHTMOST,)),
}


class Depth(NamedTuple):
    """The layers needed are `least` to `most`. Fewer answer both `confused` words alike.

    `most` is None while no model is known, and both are None if no number of layers will do.
    """

    least: int | None
    most: int | None = None
    confused: Pair | None = None


@dataclass(frozen=True)
class Classification(Displayed):
    """The classes that a language is in. None is an answer that was not reached.

    `error` then says why, except for a `monoid` or `c_rasp` past its cap. Each class that the
    language is not in has an entry in `certificates`, and in `confused` two words that every such
    model of `layers` hard-attention layers answers alike. `accepted` lists those in the language,
    and `certificate` is the entry for `leftmost`.

    `c_rasp` predicts what softmax transformers learn, and has `c_rasp_evidence` instead.

    The answers come from the minimal automaton. `automaton_proved` says whether that was proved to
    have the model's language.
    """

    model: str
    states: int | None = None
    monoid: int | None = None
    star_free: bool | None = None
    leftmost: bool | None = None
    leftmost_last: bool | None = None
    dual: bool | None = None
    stutter_invariant: bool | None = None
    certificate: Cycle | None = None
    certificates: Mapping[str, Certificate] = field(default_factory=dict)
    confused: Mapping[str, Pair] = field(default_factory=dict)
    depth: Mapping[str, Depth] | None = None
    alphabet: tuple[str, ...] = ()
    alphabet_inferred: bool = False
    layers: int = LAYERS
    automaton_proved: bool = False
    error: str | None = None
    bad_input: bool = False
    c_rasp: bool | None = None
    c_rasp_evidence: Counting | None = None
    accepted: tuple[Word, ...] = ()
    conditions: tuple[str, ...] = field(default=(), repr=False)


class ClassifyOptions(ReadingOptions, total=False):
    """The keywords of `classify` and `classify_each`, named as on the command line."""

    depth: bool
    layers: int
    monoid_cap: int
    jobs: int | None
    scheduler: str | None
    timeout: float


def classify(model: ModelLike, **options: Unpack[ClassifyOptions]) -> Classification:
    """The classes of one language. Bad input raises `InputError`."""
    (outcome,) = _outcomes([model], **options)
    if isinstance(outcome.error, InputError):
        raise outcome.error
    return _row(model, outcome)


def classify_each(
    models: Iterable[ModelLike], **options: Unpack[ClassifyOptions]
) -> Iterator[Classification]:
    """One row for each model, in order. A model that fails has an `error`, and stops no other."""
    given: list[ModelLike] = expanded(models)
    return map(_row, given, _outcomes(given, **options), strict=True)


def _outcomes(
    models: list[ModelLike],
    *,
    depth: bool = False,
    layers: int = LAYERS,
    monoid_cap: int = MONOID_CAP,
    jobs: int | None = None,
    scheduler: str | None = None,
    timeout: float = DEFAULT_TIMEOUT,
    **options: Unpack[ReadingOptions],
) -> Iterator[Outcome[Classification]]:
    if not 0 <= layers <= MAX_LAYERS:
        raise InputError(f"--layers must be from 0 to {MAX_LAYERS:,}, not {layers}")
    # Among many inputs, the options may serve only some.
    reading = Reading(**options)
    loaded = reading.load if len(models) > 1 else partial(load_alone, reading=reading)
    rows = partial(_rows, loaded, depth=depth, layers=layers, cap=monoid_cap, timeout=timeout)
    work = [carrying(partial(rows, model), [model], scheduler) for model in models]
    return outcomes_anywhere(work, timeout, jobs, scheduler)


def _name(model: ModelLike) -> str:
    return model.name if isinstance(model, Model) else os.fspath(model)


def _row(model: ModelLike, outcome: Outcome[Classification]) -> Classification:
    row = outcome.latest or Classification(_name(model))
    if outcome.error is None:
        return row
    return replace(row, error=str(outcome.error), bad_input=isinstance(outcome.error, InputError))


def _rows(
    loaded: Callable[[ModelLike], Model],
    spec: ModelLike,
    depth: bool,
    layers: int,
    cap: int,
    timeout: float,
) -> Iterator[Classification]:
    """Yields the row again as it fills. Cheap answers come first, so a timeout loses the least."""
    deadline = time.monotonic() + timeout
    check_language(source := loaded(spec))
    check_texts([source])
    language = Language(source)
    automaton = language.automaton.without_synonyms()
    row = Classification(
        _name(spec),
        len(automaton.next),
        alphabet=language.alphabet,
        alphabet_inferred=source.inferred,
        layers=layers,
        conditions=strictness(source),
    )

    def with_accepted(words: Iterable[Word]) -> tuple[Word, ...]:
        return tuple(dict.fromkeys((*row.accepted, *filter(language.automaton.accepts, words))))

    def judged(name: str, certificate: Certificate | None) -> None:
        nonlocal row
        row = replace(row, **{name: certificate is None})  # type: ignore[arg-type]
        if certificate is not None:
            words = certificate.confused(layers)
            if len(set(replayed(language, words))) != 2:
                raise InternalError(f"the language does not bear out {certificate}")
            row = replace(
                row,
                certificates={**row.certificates, name: certificate},
                confused={**row.confused, name: words},
                accepted=with_accepted(words),
            )

    row = replace(row, certificate=cycle(automaton))
    judged("leftmost", row.certificate)
    judged("leftmost_last", row.certificate and cycle(automaton, at_last=True))
    judged("stutter_invariant", stutter(automaton))
    yield row
    monoid = counting = None
    with suppress(LimitError):
        monoid = Monoid(automaton, cap)
        row = replace(row, monoid=len(monoid.elements))
    if row.leftmost or monoid:
        judged("star_free", counting := row.certificate and counter(automaton, monoid))
    elif counting := probed_counter(automaton):
        judged("star_free", counting)
    c_rasp, evidence = (True, Counting((), None)) if row.leftmost else _c_rasp(language, counting)
    row = replace(row, c_rasp=c_rasp, c_rasp_evidence=evidence)
    failure = None
    try:
        judged("dual", mirrored_cycle(automaton, counting))
    except LimitError as error:  # Star-freeness may still be within reach.
        failure = error
    if row.star_free is None:
        yield row
        judged("star_free", None if row.dual else counter(automaton))
    seconds = min(PROOF_SECONDS, (deadline - time.monotonic()) / 2)
    yield (row := replace(row, automaton_proved=seconds > 0 and is_proved_equal(language, seconds)))
    if failure:
        raise failure
    if depth:
        for depths in _depths(language):
            words = (word for each in depths.values() for word in each.confused or ())
            yield replace(row, depth=depths, accepted=with_accepted(words))


def _c_rasp(language: Language, modular: Counter | None) -> tuple[bool | None, Counting | None]:
    if modular is None:
        return counted_states(language.automaton)
    # Each round of v adds the same to a count, and all rounds together add 0, so one adds 0 too.
    return False, Counting((), (modular.u, modular.u + modular.v))


def _depths(language: Language) -> Iterator[dict[str, Depth]]:
    from uhaverify.searches.synthesis.layers import Layers, lower_bounds, searched

    def as_depth(known: Layers) -> Depth:
        if known.never:
            return Depth(None)
        built = None if known.program is None else known.program.depth
        most = known.least if known.suffice else built
        return Depth(known.least, most, known.confused)

    known = {}
    for name, architecture in _DEPTHS.items():
        *_, known[name] = lower_bounds(language, architecture, None)
    yield (depths := {name: as_depth(known[name]) for name in known})
    for name, architecture in _DEPTHS.items():
        for better in searched(language, architecture, known[name], None, build=False):
            if as_depth(better) != depths[name]:
                yield (depths := depths | {name: as_depth(better)})
