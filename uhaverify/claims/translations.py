"""The claims that one kind of model translates to another. Each runs the real translator."""

from collections.abc import Iterator
from itertools import chain

from uhaverify.claims import families
from uhaverify.claims.claim import Claim, Obligation, Violation, same_everywhere, same_language
from uhaverify.claims.families import BEFORE, LEFT
from uhaverify.models.attention import Side
from uhaverify.models.automaton import Automaton
from uhaverify.models.base import Model, Readout
from uhaverify.models.brasp import Program
from uhaverify.models.logic import Logical
from uhaverify.models.ltl import Formula, yesterday
from uhaverify.models.minimise import minimise
from uhaverify.models.terms import Op, symbol
from uhaverify.models.transformer import Transformer
from uhaverify.translations.brasp_to_ltl import brasp_to_ltl
from uhaverify.translations.brasp_to_uhat import brasp_to_uhat
from uhaverify.translations.cascade_to_brasp import cascade_to_brasp
from uhaverify.translations.leftmost_to_rightmost import leftmost_to_rightmost
from uhaverify.translations.ltl_to_brasp import ltl_to_brasp
from uhaverify.translations.partial_order import Cycle, partial_order
from uhaverify.translations.pofa_to_cascade import pofa_to_cascade
from uhaverify.translations.uhat_to_brasp import uhat_to_brasp
from uhaverify.translations.uhat_to_dfa import uhat_to_dfa
from uhaverify.translations.uhat_to_ltl import uhat_to_ltl


def _stays_leftmost(
    source: Logical | Transformer, result: Logical | Transformer
) -> Iterator[Violation]:
    if source.is_leftmost and not result.is_leftmost:
        yield Violation(f"the model is leftmost, and its translation to {result.kind} is not")


def _ltl_is_brasp(formula: Formula) -> Iterator[Obligation]:
    program = ltl_to_brasp(formula)
    yield from _stays_leftmost(formula, program)
    yield same_everywhere(formula, program)


def _brasp_is_ltl(program: Program) -> Iterator[Obligation]:
    formula = brasp_to_ltl(program)
    yield from _stays_leftmost(program, formula)
    yield same_everywhere(program, formula)


def _brasp_is_uhat(model: Program | Transformer) -> Iterator[Obligation]:
    other = brasp_to_uhat(model) if isinstance(model, Program) else uhat_to_brasp(model)
    if not _attention(other) <= _attention(model):
        yield Violation("the translation uses a side or mask that the model does not")
    yield same_language(model, other)


def _attention(model: Program | Transformer) -> set[object]:
    if isinstance(model, Program):
        return {operation.label for operation in model.operations}
    return {(head.side, head.mask) for head in model.heads}


def _uhat_is_past_ltl(model: Transformer) -> Iterator[Obligation]:
    formula = uhat_to_ltl(model)
    yield from _stays_leftmost(model, formula)
    yield same_language(model, formula)


def _uhat_is_pofa(model: Transformer) -> Iterator[Obligation]:
    automaton = minimise(uhat_to_dfa(model))
    if isinstance(cycle := partial_order(automaton), Cycle):
        yield Violation("its automaton returns to an earlier state", cycle.u + cycle.v + cycle.w)
    yield same_language(model, automaton)


def _pofa_is_uhat(automaton: Automaton) -> Iterator[Obligation]:
    ordered = partial_order(minimise(automaton))
    assert isinstance(ordered, Automaton)
    program = cascade_to_brasp(pofa_to_cascade(ordered))
    for result in (program, brasp_to_uhat(program)):
        if not result.is_leftmost:
            yield Violation(f"its translation to {result.kind} is not leftmost")
        yield same_language(automaton, result)


def _leftmost_is_weaker(model: Program | Transformer) -> Iterator[Obligation]:
    program = model if isinstance(model, Program) else uhat_to_brasp(model)
    rightmost = leftmost_to_rightmost(program)
    if any(operation.label[0] is Side.LEFTMOST for operation in rightmost.operations):
        yield Violation("its rewriting still breaks a tie leftmost")
    yield same_language(model, rightmost)
    if len(model.alphabet) < 2:
        return
    # Every rightmost model could be leftmost were it not for one language: "the symbol before
    # the readout position is a". One rightmost head recognises it, and this model cannot.
    a, b = model.alphabet[:2]
    previous = Formula(model.alphabet, model.readout, yesterday(symbol(a)))
    witness = brasp_to_uhat(ltl_to_brasp(previous))
    yield same_language(previous, witness)
    layers = len(model.operations if isinstance(model, Program) else model.layers)
    words = Cycle((), (a,), (b,), (a,) if model.readout is Readout.LAST else ()).confused(layers)
    if model.accepts(words[0]) != model.accepts(words[1]):
        yield Violation("it tells apart two words that leftmost models confuse", words[1])
    if witness.accepts(words[0]) == witness.accepts(words[1]):
        yield Violation("the rightmost transformer confuses two words as well", words[1])


def _is_leftmost(model: Model, *readouts: Readout) -> bool:
    attends = isinstance(model, Program | Transformer)
    return attends and model.is_leftmost and model.readout in readouts  # type: ignore[attr-defined]


def _is_pofa(model: Model) -> bool:
    return isinstance(model, Automaton) and isinstance(partial_order(minimise(model)), Automaton)


_FORWARD = (Readout.END, Readout.LAST)

CLAIMS = (
    Claim(
        "thm3.1",
        "Leftmost attention is strictly weaker than rightmost: rightmost simulates every leftmost "
        "model, and no leftmost model reads the previous symbol.",
        "a leftmost transformer or program, read at end or last",
        lambda model: _is_leftmost(model, *_FORWARD),
        _leftmost_is_weaker,
        lambda rng: chain(
            families.programs(rng, LEFT, BEFORE), families.transformers(rng, LEFT, BEFORE, _FORWARD)
        ),
    ),
    Claim(
        "thm5.1",
        "B-RASP programs and transformers translate into each other, keeping sides and masks.",
        "a transformer or a B-RASP program",
        lambda model: isinstance(model, Program | Transformer),
        _brasp_is_uhat,
        lambda rng: chain(families.programs(rng), families.transformers(rng)),
    ),
    Claim(
        "thm6.1",
        "Every LTL formula has a B-RASP vector that agrees with it at every position, and P needs "
        "only leftmost attention.",
        "an LTL formula",
        lambda model: isinstance(model, Formula),
        _ltl_is_brasp,
        lambda rng: chain(families.formulas(rng), families.formulas(rng, [Op.PAST], 5)),
    ),
    Claim(
        "thm6.2",
        "Every B-RASP vector has an LTL formula that agrees with it at every position, and "
        "leftmost attention needs only P.",
        "a B-RASP program",
        lambda model: isinstance(model, Program),
        _brasp_is_ltl,
        families.programs,
    ),
    Claim(
        "thm7.1",
        "Every leftmost transformer is equivalent to a formula of LTL[P].",
        "a leftmost transformer",
        lambda model: isinstance(model, Transformer) and model.is_leftmost,
        _uhat_is_past_ltl,
        lambda rng: families.transformers(rng, LEFT, BEFORE, _FORWARD),
    ),
    Claim(
        "thm7.2",
        "Every leftmost transformer is equivalent to a partially ordered automaton.",
        "a leftmost transformer, read at end",
        lambda model: isinstance(model, Transformer) and _is_leftmost(model, Readout.END),
        _uhat_is_pofa,
        lambda rng: families.transformers(rng, LEFT, BEFORE, [Readout.END]),
    ),
    Claim(
        "thmC.1",
        "Every partially ordered automaton is equivalent to a leftmost transformer.",
        "a partially ordered automaton",
        _is_pofa,
        _pofa_is_uhat,
        families.pofas,
    ),
)
