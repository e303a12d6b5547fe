"""The query for a comparison: its models side by side on one word, and what would refute it."""

import json
from functools import partial

from uhaverify.encode.unrolled.first_order import sentence_accepts
from uhaverify.encode.unrolled.logic import LogicEncoder
from uhaverify.encode.unrolled.regex import regex_accepts
from uhaverify.encode.unrolled.runs import automaton_accepts, cascade_accepts, reversed_accepts
from uhaverify.encode.unrolled.script import Node, Script
from uhaverify.encode.unrolled.transformer import TransformerEncoder
from uhaverify.encode.unrolled.word import Column, SymbolicWord
from uhaverify.errors import InputError, Place
from uhaverify.models.automaton import Automaton
from uhaverify.models.base import Model
from uhaverify.models.cascade import Cascade
from uhaverify.models.combination import Combination, operands_in
from uhaverify.models.comparison import Comparison, Relation
from uhaverify.models.first_order import Sentence
from uhaverify.models.logic import Logical
from uhaverify.models.regex import Regex
from uhaverify.models.reversed import Reversed
from uhaverify.models.transformer import Transformer
from uhaverify.queries.smt import SmtQuery

_PROGRAM = "a B-RASP program; @i.j is a score or value at (i, j)"
_FORMULA = "an LTL formula, all of whose operators are strict"
_REVERSED = "read from right to left; stateQ@i or onK@i is its state once position i is read"


def unrolled(comparison: Comparison, max_len: int, title: str = "") -> SmtQuery:
    """Satisfiable iff a word of at most `max_len` symbols refutes the comparison.

    `title` becomes the opening comment.
    """
    models = operands_in(*comparison.everything)
    plain = all(model.is_plain for model in models if isinstance(model, Transformer))
    script = Script(title, "QF_BV" if plain else "QF_BVFP")
    word = SymbolicWord(script, comparison.alphabet, max_len)
    refute = _differ_somewhere if comparison.every_position else _relation_fails
    conditions = [refute(word, comparison)]
    if comparison.assuming is not None:
        assumed, undefined = _accepts(word, comparison.assuming, "Assumed")
        conditions.append(("Assumed accepts the word.", assumed))
        conditions = [_or_undefined(script, *condition, undefined) for condition in conditions]
    if comparison.min_len > 0:
        long_enough = word.at_least(comparison.min_len)
        conditions.append((f"The length is at least {comparison.min_len}.", long_enough))
    script.section(f"sat: the word is a counterexample. unsat: none has length {max_len} or less.")
    for meaning, condition in conditions:
        script.heading(meaning)
        script.require(condition)
    return word.query()


def _relation_fails(word: SymbolicWord, comparison: Comparison) -> tuple[str, Node]:
    script = word.script
    encoded = (_accepts(word, *named) for named in zip(comparison.models, "AB", strict=False))
    (first, *others), undefined = zip(*encoded, strict=True)
    if comparison.relation is Relation.EMPTY:
        meaning, fails = "A accepts the word.", first
    elif comparison.relation is Relation.SUBSET:
        meaning = "A accepts the word and B does not."
        fails = script.all_of(first, script.negation(*others))
    else:
        meaning, fails = "Exactly one of A and B accepts the word.", script.differ(first, *others)
    return _or_undefined(script, meaning, fails, script.any_of(*undefined))


def _or_undefined(script: Script, meaning: str, holds: Node, undefined: Node) -> tuple[str, Node]:
    if undefined is script.false:
        return meaning, holds
    return f"{meaning} Or else an output is NaN.", script.any_of(holds, undefined)


def _differ_somewhere(word: SymbolicWord, comparison: Comparison) -> tuple[str, Node]:
    script = word.script
    first, second = comparison.models
    assert isinstance(first, Logical) and isinstance(second, Logical)
    one, other = _column(word, first, "A"), _column(word, second, "B")
    differences = (
        script.all_of(word.inside.get(i, script.true), script.differ(one[i], other[i]))
        for i in one
        if i in other
    )
    return "A and B differ at a position that both have.", script.any_of(*differences)


def _accepts(word: SymbolicWord, model: Model, prefix: str) -> tuple[Node, Node]:
    """Whether it accepts, and whether it gives NaN."""
    undefined, introduce = word.script.false, partial(_introduce, word, model, prefix)
    match model:
        case Logical():
            answer = word.answer(model.readout, _column(word, model, prefix))
        case Transformer():
            introduce("a transformer")
            transformer = TransformerEncoder(word, model, prefix)
            answer, undefined = transformer.accepts(), transformer.undefined()
        case Automaton():
            introduce("an automaton; stateQ@i says that i symbols lead to Q")
            answer = automaton_accepts(word, model, prefix)
        case Regex():
            introduce("a regular expression; span@i.j says that a part matches positions i+1 to j")
            answer = regex_accepts(word, model, prefix)
        case Cascade():
            introduce("a cascade; onK@i says that half-reset K is on once position i is read")
            answer = cascade_accepts(word, model, prefix)
        case Reversed():
            introduce(_REVERSED)
            answer = reversed_accepts(word, model, prefix)
        case Sentence():
            introduce("a first-order sentence")
            answer = sentence_accepts(word, model, prefix)
        case Combination():
            script, numbered = word.script, enumerate(model.operands, 1)
            encoded = [_accepts(word, operand, f"{prefix}.part{k}") for k, operand in numbered]
            introduce("a Boolean combination of its parts")
            answers = [accepts for accepts, _ in encoded]
            answer = model.value(answers, script.negation, script.all_of, script.any_of)
            undefined = script.any_of(*(fault for _, fault in encoded))
        case _:
            raise InputError(f"a model of kind {model.kind} has no SMT encoding", Place(model.name))
    word.script.heading(f"Whether {prefix} accepts the word.")
    return word.script.show(f"{prefix}.accepts", answer), undefined


def _column(word: SymbolicWord, model: Logical, prefix: str) -> Column:
    _introduce(word, model, prefix, _PROGRAM if model.kind == "brasp" else _FORMULA)
    return LogicEncoder(word, model, prefix).column()


def _introduce(word: SymbolicWord, model: Model, prefix: str, description: str) -> None:
    source = f" Source: {json.dumps(model.source.name)}." if model.source else ""
    readout = f" Readout: {model.readout}." if model.readout else ""
    word.script.section(f"{prefix} is {description}.{readout}{source}")
