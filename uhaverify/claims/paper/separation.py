"""What leftmost attention cannot do (sections 3 and 8)."""

from collections.abc import Iterable, Iterator
from itertools import chain, product

from uhaverify.automata.cycle import Cycle
from uhaverify.claims import families
from uhaverify.claims.claim import Case, Claim, Family, Hypothesis, Sweep
from uhaverify.claims.families import ABC, BEFORE, FORWARD, LEFT
from uhaverify.claims.obligations import Obligation, Violation, is_leftmost, require, same_language
from uhaverify.claims.paper.logic import is_rightmost_twin
from uhaverify.formats.load import load
from uhaverify.generators.models import random_transformer
from uhaverify.models.base import Model, Readout
from uhaverify.models.brasp import Program
from uhaverify.models.ltl import Formula, yesterday
from uhaverify.models.terms import symbol
from uhaverify.models.transformer import Transformer
from uhaverify.translations.brasp_to_uhat import brasp_to_uhat
from uhaverify.translations.leftmost_to_rightmost import leftmost_to_rightmost
from uhaverify.translations.ltl_to_brasp import ltl_to_brasp
from uhaverify.translations.translation import Obstacle, translation
from uhaverify.translations.uhat_to_brasp import uhat_to_brasp

LEFTMOST = Hypothesis(
    "a leftmost transformer or program over two or more symbols, read at end or last",
    Program | Transformer,
    lambda model: model.is_leftmost and model.readout in FORWARD and len(model.alphabet) > 1,
)

FLIP_FLOP = "(w0(r0|i[01])*|w1(r1|i[01])*)*"

_RIVALS = 3


def _misses_previous_symbol(model: Program | Transformer) -> Iterator[Obligation]:
    """The model confuses two words with other previous symbols, and a rightmost head does not."""
    a, b = model.alphabet[:2]
    previous = Formula(model.alphabet, model.readout, yesterday(symbol(a)))
    rightmost = brasp_to_uhat(ltl_to_brasp(previous))
    yield same_language(previous, rightmost)
    layers = len(model.operations if isinstance(model, Program) else model.layers)
    words = Cycle((), (a,), (b,), (a,) if model.readout is Readout.LAST else ()).confused(layers)
    yield from require(_confuses(model, words), "it tells the two words apart", words[1])
    yield from require(not _confuses(rightmost, words), "a rightmost head fails too", words[1])


def _confuses(model: Model, words: Iterable[tuple[str, ...]]) -> bool:
    return len(set(map(model.accepts, words))) == 1


def _leftmost_is_weaker(model: Program | Transformer) -> Iterator[Obligation]:
    program = model if isinstance(model, Program) else uhat_to_brasp(model)
    yield same_language(model, program)
    yield from is_rightmost_twin(program, leftmost_to_rightmost(program))
    yield from _misses_previous_symbol(model)


def _leftmost_models(sweep: Sweep) -> Iterator[Family]:
    yield from families.programs(sweep, LEFT, BEFORE, FORWARD)
    yield from families.transformers(sweep, LEFT, BEFORE, FORWARD)


def _has_leftmost_model(language: Model, kind: str = "uhat") -> Iterator[Obligation]:
    result = translation(language, kind, Readout.END, leftmost=True)
    if isinstance(result, Obstacle):
        word = result.certificate.confused(1)[1] if result.certificate else None
        yield Violation(result.reason, word)
    else:
        yield from require(is_leftmost(result), "its translation is not leftmost")
        yield same_language(language, result)


def _has_no_leftmost_model(language: Model, rivals: list[Transformer]) -> Iterator[Obligation]:
    result = translation(language, "uhat", Readout.END, leftmost=True)
    if not isinstance(result, Obstacle) or not result.certificate:
        yield Violation("it translates to a leftmost transformer")
        return
    for rival in rivals:
        words = result.certificate.confused(len(rival.layers))
        yield from require(not _confuses(language, words), "its certificate is wrong", words[1])
        yield from require(_confuses(rival, words), "a leftmost model escapes it", words[1])


def _named_languages(sweep: Sweep) -> Iterator[Family]:
    longest = 2 + sweep.size
    words = [word for n in range(1, longest + 1) for word in product(ABC, repeat=n)]
    factors = ["".join(word) for word in words if len(word) > 1]

    def beyond(expression: str, alphabet: tuple[str, ...], prefix: str = "re:") -> Case:
        language = load(prefix + expression, alphabet)
        rivals = [
            random_transformer(sweep.rng, alphabet, 4, layers, sides=LEFT)
            for layers in range(1, _RIVALS + 1)
        ]
        return Case(language, _has_no_leftmost_model(language, rivals))

    def dyck(depth: int) -> str:
        return "(l" * depth + "r)*" * depth

    yield Family(
        f"leftmost languages: each prefix and subsequence of up to {longest} of a, b, c",
        (load(f"re:{gap.join(['', *word])}.*", ABC) for word in words for gap in ("", ".*")),
    )
    yield Family(
        f"local languages, not leftmost: each factor of 2 to {longest}, required or forbidden",
        chain(
            (beyond(f".*{factor}.*", ABC) for factor in factors),
            (beyond(f"!P({' & Y('.join(x[::-1])}{')' * len(x)}", ABC, "ltl:") for x in factors),
        ),
    )
    yield Family(
        f"more that are not leftmost: Dyck of depth 1 to {longest}, flip-flop, parity",
        [
            *(beyond(dyck(depth), ("l", "r")) for depth in range(1, longest + 1)),
            beyond(FLIP_FLOP, tuple("wri01")),
            beyond("0*(10*10*)*", ("0", "1")),
        ],
    )


CLAIMS = (
    Claim(
        "fact-ii",
        "A rightmost operation reads the previous symbol, and no leftmost model does.",
        "each leftmost model answers two words alike that differ in that symbol",
        LEFTMOST,
        _misses_previous_symbol,
        _leftmost_models,
    ),
    Claim(
        "thm3.1",
        "Leftmost attention is strictly weaker than rightmost.",
        "each leftmost model is proved equal to a rightmost one, and misses the previous symbol",
        LEFTMOST,
        _leftmost_is_weaker,
        _leftmost_models,
    ),
    Claim(
        "readout-as-worded",
        "Leftmost B-RASP, read at the last symbol, recognises only what LTL[P] does when it is "
        "read after the word.",
        "the minimal automaton of each program is searched for a cycle, the smallest first",
        Hypothesis(
            "a leftmost program, read at last",
            Program,
            lambda m: m.is_leftmost and m.readout is Readout.LAST,
        ),
        lambda program: _has_leftmost_model(program, "ltl"),
        lambda sweep: families.programs(sweep, LEFT, BEFORE, [Readout.LAST]),
        correction="The two are equal when both are read at the same position. The last symbol "
        "is in view at last, and not after the word. See thm6.1 and thm6.2.",
    ),
    Claim(
        "sec8",
        "Leftmost transformers recognise prefixes and subsequences, but not local languages, "
        "bounded Dyck languages, flip-flop or parity.",
        "a leftmost transformer is built and proved, or the certificate is replayed",
        Hypothesis("particular languages, and takes no model", Model, lambda _: False),
        _has_leftmost_model,
        _named_languages,
    ),
)
