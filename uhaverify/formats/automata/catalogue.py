"""The built-in languages: each is a definition, a source, and a rule from state to state."""

from collections.abc import Callable, Mapping
from types import MappingProxyType
from typing import Any, NamedTuple

from uhaverify.automata.reachable import automaton_of
from uhaverify.models.automaton import Automaton

Symbols = tuple[str, ...]
Parameter = int | str | tuple[str, ...]
"""A count, a named choice, a word of one-character symbols, or several such words."""

_SINK = object()


class Recogniser(NamedTuple):
    """A start state, a step on each symbol, and a test. A step to None rejects the word."""

    start: Any
    step: Callable[[Any, str], Any]
    accepts: Callable[[Any], bool] = lambda _: True

    def automaton(self, alphabet: Symbols) -> Automaton:
        def successors(state: Any) -> list[Any]:
            after = (None if state is _SINK else self.step(state, x) for x in alphabet)
            return [_SINK if target is None else target for target in after]

        return automaton_of(
            alphabet, self.start, successors, lambda x: x is not _SINK and self.accepts(x)
        )


class Entry(NamedTuple):
    """A built-in language. `rule` takes its parameters; `any_alphabet` allows other symbols.

    Where papers use one name for different languages, `variant` says which this is. `choices`
    has the values of each parameter that selects another.
    """

    definition: str
    source: str
    alphabet: Symbols | Callable[..., Symbols]
    rule: Callable[..., Recogniser]
    defaults: Mapping[str, Parameter] = MappingProxyType({})
    any_alphabet: bool = False
    variant: str | None = None
    choices: Mapping[str, tuple[str, ...]] = MappingProxyType({})

    def symbols(self, parameters: Mapping[str, Parameter]) -> Symbols:
        return self.alphabet(**parameters) if callable(self.alphabet) else self.alphabet


def _prefix(word: str) -> Recogniser:
    def step(k: int, x: str) -> int | None:
        return k if k == len(word) else k + 1 if x == word[k] else None

    return Recogniser(0, step, lambda k: k == len(word))


def _subsequence(word: str) -> Recogniser:
    return Recogniser(0, lambda k, x: k + (x == word[k : k + 1]), lambda k: k == len(word))


def _overlap(words: tuple[str, ...]) -> Callable[[str, str], str]:
    """A step function whose state is the longest end of the text that begins one of the words."""
    begun = {word[:k] for word in words for k in range(len(word) + 1)} | {""}

    def step(end: str, x: str) -> str:
        text = end + x if len(x) == 1 else ""
        return next(text[k:] for k in range(len(text) + 1) if text[k:] in begun)

    return step


def _suffix(word: str) -> Recogniser:
    return Recogniser("", _overlap((word,)), lambda end: end == word)


def _factors(require: tuple[str, ...] = (), forbid: tuple[str, ...] = ()) -> Recogniser:
    overlap = _overlap(require + forbid)

    def step(state: tuple[str, Symbols], x: str) -> tuple[str, Symbols] | None:
        end = overlap(state[0], x)
        missing = tuple(word for word in state[1] if not end.endswith(word))
        return None if end.endswith(forbid) else (end, missing)

    return Recogniser(("", require), step, lambda state: not state[1])


def _parity() -> Recogniser:
    return Recogniser(False, lambda odd, x: odd != (x == "1"), bool)


def _even_pairs() -> Recogniser:
    return Recogniser("", lambda ends, x: (ends[:1] or x) + x, lambda ends: ends[:1] == ends[1:])


def _table(accepting: str, **rows: str) -> Callable[[], Recogniser]:
    """A row has the successors on 0 and on 1, or - for none. The first row starts."""

    def step(state: str, x: str) -> str | None:
        return rows[state][int(x)].strip("-") or None

    return lambda: Recogniser(next(iter(rows)), step, lambda state: state in accepting)


def _tomita_3(after: str) -> Recogniser:
    # State s follows an odd run of 1s and an even run of 0s. The variants part on its next 1.
    return _table("pqs", p="pq", q="rp", r="s-", s="rs" if after == "anywhere" else "rq")()


def _brackets(kinds: int, **_: int) -> Symbols:
    if kinds <= 4:
        return tuple("()[]{}<>"[: 2 * kinds])
    return tuple(f"{side}{kind + 1}" for kind in range(kinds) for side in "()")


def _dyck(depth: int, kinds: int) -> Recogniser:
    brackets = _brackets(kinds)
    closer = dict(zip(brackets[::2], brackets[1::2], strict=True))

    def step(awaited: Symbols, x: str) -> Symbols | None:
        if x in closer:
            return (*awaited, closer[x]) if len(awaited) < depth else None
        return awaited[:-1] if awaited[-1:] == (x,) else None

    return Recogniser((), step, lambda awaited: not awaited)


def _executed(bit: str, instruction: str) -> str | None:
    """The stored bit, which is "" before the first write, after an instruction such as w0."""
    if instruction[0] == "w":
        return instruction[1]
    return bit if bit and instruction in ("i", "i0", "i1", f"r{bit}") else None


def _ending(end: str, rule: Recogniser) -> Recogniser:
    """The flip-flop `rule`, kept to words whose last instruction is a read if `end` says so."""

    def step(state: tuple[Any, bool], x: str) -> tuple[Any, bool] | None:
        after = rule.step(state[0], x)
        reading = state[1] if x.isdigit() else x.startswith("r")
        return None if after is None else (after, reading)

    if end == "any":
        return rule
    return Recogniser((rule.start, False), step, lambda state: state[1] and rule.accepts(state[0]))


def _flip_flop(end: str) -> Recogniser:
    def step(state: tuple[str, str], x: str) -> tuple[str, str] | None:
        bit, pending = state
        if bool(pending) != x.isdigit():
            return None
        if not pending:
            return bit, x
        return (after, "") if (after := _executed(bit, pending + x)) else None

    return _ending(end, Recogniser(("", ""), step, lambda state: not state[1]))


_BITS, _LETTERS = ("0", "1"), ("a", "b", "c")
_CHIANG = "Chiang and Cholak 2022, Overcoming a theoretical limitation of self-attention"
_DELETANG = "Delétang et al. 2023, Neural networks and the Chomsky hierarchy"
_LIU = "Liu et al. 2023, Exposing attention glitches with flip-flop language modeling"
_LOCAL = "McNaughton and Papert 1971, Counter-Free Automata"
_SIMON = "Simon 1975, Piecewise testable events"
_SVETE = "Svete and Cotterell 2024, Transformers can represent n-gram language models"
_TOMITA = "Tomita 1982, Dynamic construction of finite automata from examples using hill-climbing"
_YAO = "Yao et al. 2021, Self-attention networks can process bounded hierarchical languages"

_WITH_EMPTY = "the empty word is included"


def _open(
    definition: str, source: str, rule: Callable[..., Recogniser], **defaults: Parameter
) -> Entry:
    return Entry(definition, source, _LETTERS if defaults else _BITS, rule, defaults, True)


def _flip_flops(definition: str, alphabet: Symbols, rule: Callable[..., Recogniser]) -> Entry:
    return Entry(
        definition,
        _LIU,
        alphabet,
        rule,
        {"end": "any"},
        choices={"end": ("any", "read")},
        variant="end=any needs no final read; end=read requires one, as Liu et al. do",
    )


def _tomita(definition: str, rule: Callable[..., Recogniser], **fields: Any) -> Entry:
    return Entry(definition, _TOMITA, _BITS, rule, **fields)


CATALOGUE: dict[str, Entry] = {
    "first": _open("the first symbol is 1", _CHIANG, lambda: _prefix("1")),
    "prefix": _open("starts with WORD", _LOCAL, _prefix, word="ab"),
    "subsequence": _open("has the symbols of WORD in order", _SIMON, _subsequence, word="ab"),
    "last": _open("the last symbol is 1", "the mirror image of first", lambda: _suffix("1")),
    "suffix": _open("ends with WORD", _LOCAL, _suffix, word="ab"),
    "even-pairs": Entry(
        "ab and ba occur an even number of times in all",
        _DELETANG,
        ("a", "b"),
        _even_pairs,
        variant=_WITH_EMPTY,
    ),
    "n-gram": _open("has none of the substrings in FORBID", _SVETE, _factors, forbid=("aa",)),
    "locally-testable": _open(
        "has every substring in REQUIRE and none in FORBID",
        _LOCAL,
        _factors,
        require=("ab",),
        forbid=("ba",),
    ),
    "dyck": Entry(
        "balanced brackets of KINDS kinds, nested at most DEPTH deep",
        _YAO,
        _brackets,
        _dyck,
        {"depth": 2, "kinds": 1},
        variant="the empty word is included, and there are no start or end symbols",
    ),
    "flip-flop": _flip_flops(
        "pairs of an instruction and a bit; w comes first, and r has the bit of the last w",
        ("w", "r", "i", *_BITS),
        _flip_flop,
    ),
    "flip-flop-fused": _flip_flops(
        "flip-flop with each pair as one symbol, and i without a bit",
        ("w0", "w1", "r0", "r1", "i"),
        lambda end: _ending(end, Recogniser("", _executed)),
    ),
    "parity": _open("an odd number of 1s", _CHIANG, _parity)._replace(
        variant="some papers mean its complement, an even number of 1s"
    ),
    "tomita-1": _tomita("1*", _table("p", p="-p")),
    "tomita-2": _tomita("(10)*", _table("p", p="-q", q="p-"), variant=_WITH_EMPTY),
    "tomita-3": _tomita(
        "no odd run of 0s after an odd run of 1s",
        _tomita_3,
        defaults={"after": "anywhere"},
        choices={"after": ("anywhere", "directly")},
        variant="after=anywhere rejects 100110; after=directly, common in transformer papers, "
        "accepts it",
    ),
    "tomita-4": _tomita("no three 0s in a row", lambda: _factors(forbid=("000",))),
    "tomita-5": _tomita(
        "an even number of 0s and of 1s", _table("p", p="qr", q="ps", r="sp", s="rq")
    ),
    "tomita-6": _tomita("as many 0s as 1s, modulo 3", _table("p", p="qr", q="rp", r="pq")),
    "tomita-7": _tomita("0*1*0*1*", _table("pqrs", p="pq", q="rq", r="rs", s="-s")),
}
