"""`separate --per-head`: does the language change when one head alone takes the other side?"""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any, Unpack, cast

from uhaverify.decide.results import HeadResult, Subject
from uhaverify.errors import InputError
from uhaverify.formats.text.brasp import rows
from uhaverify.inputs.question import Kind, Question, QuestionOptions, attending
from uhaverify.inputs.reading import ModelLike
from uhaverify.models.attention import Side
from uhaverify.models.base import Model
from uhaverify.models.brasp import Program, on_side
from uhaverify.models.terms import Op, Term, postorder
from uhaverify.questions.compare import Options, ask
from uhaverify.runtime.processes import DEFAULT_TIMEOUT, limited

if TYPE_CHECKING:
    from uhaverify.models.transformer import Transformer

_Flip = tuple[dict[str, Any], Model]
"""The fields that name a head, and the model with that head on its other side."""

_ONE_ANSWER_ONLY = ("certificate", "save_proof", "emit_smt", "emit_aiger")


def separate_heads(model: ModelLike, **options: Unpack[Options]) -> list[HeadResult]:
    """One result for each head or attention operation. The others keep the sides they have."""
    return list(each_head(model, **options))


def each_head(model: ModelLike, **options: Unpack[Options]) -> Iterator[HeadResult]:
    """Yields the results of `separate_heads` as they come. Each head gets the whole timeout."""
    for name in _ONE_ANSWER_ONLY:
        if options.get(name) is not None:
            raise InputError(f"--{name.replace('_', '-')} does not go with --per-head")
    asked = {k: x for k, x in options.items() if k in QuestionOptions.__optional_keys__}
    question = Question.of(Kind.SEPARATE, (model,), **cast(QuestionOptions, asked))
    loaded = limited(question.loaded, options.get("timeout", DEFAULT_TIMEOUT))
    given = attending(question.subjects(loaded)[0])
    each = cast(Options, {k: x for k, x in options.items() if k not in asked})
    each["min_len"], each["max_len"] = question.min_len, question.max_len
    each["assuming"] = None if question.assuming is None else loaded[-1]
    conditions = question.conditions(loaded)
    names = tuple(Subject(x, given.readout, given.arithmetic) for x in ("as given", "flipped"))
    for head, flipped in _operations(given) if isinstance(given, Program) else _heads(given):
        result = ask(Kind.EQUIV, (given, flipped), **each)
        result = replace(result, models=names, conditions=conditions, question="head")
        yield HeadResult(**vars(result), **head)


def _heads(model: Transformer) -> Iterator[_Flip]:
    sides = [head.side for head in model.heads]
    places = (
        {"layer": depth, "head": number}
        for depth, layer in enumerate(model.layers, 1)
        for number in range(1, len(layer.heads) + 1)
    )
    for k, (place, side) in enumerate(zip(places, sides, strict=True)):
        if isinstance(side, Side):
            flipped = model.with_sides([*sides[:k], side.mirrored, *sides[k + 1 :]])
            yield {**place, "side": side}, flipped


def _operations(program: Program) -> Iterator[_Flip]:
    """A flip for each attention operation, including those that the output does not read."""
    names = {term: name for name, term in reversed([*program.names.items(), *rows(program)])}
    for term in postorder(*program.names.values(), program.term):
        if term.op is Op.ATTEND:
            flipped = program.rewritten(partial(_flipping, term))
            yield {"vector": names.get(term), "side": term.label[0]}, flipped


def _flipping(operation: Term, term: Term, operands: list[Term]) -> Term:
    if term is operation:
        return on_side(term.label[0].mirrored, term, operands)
    return term.over(operands)
