"""Combinations of models as JSON, which holds the text of each operand."""

import json
from collections.abc import Callable

from uhaverify.errors import InputError
from uhaverify.formats.json_document import JsonValue, block, object_text, strings_text
from uhaverify.formats.symbols import quote
from uhaverify.models.base import Model, Source
from uhaverify.models.combination import Combination, Connective, Step

TAG = "uhaverify.combination/1"


def parse(root: JsonValue, read: Callable[[Source, tuple[str, ...]], Model]) -> Model:
    """`read` gives the model in a text, over an alphabet if the text declares none."""
    root.only("format", "alphabet", "nodes")
    alphabet = root["alphabet"].alphabet()

    def node(number: int, value: JsonValue) -> Model | Step:
        if value.get("connective") and number:
            connective = value.only("connective", "inputs")["connective"].choice(Connective)
            value["inputs"].length(1 if connective is Connective.NOT else 2)
            inputs = value["inputs"].elements()
            return Step(connective, tuple(x.integer(0, number - 1, "a node") for x in inputs))
        syntax, text = value.only("syntax", "text")["syntax"].string(), value["text"].string()
        try:
            model = read(Source(f"node {number}", syntax, text), alphabet)
        except InputError as error:
            raise value["text"].error(str(error)) from None
        if model.kind in (Combination.kind, "next-token"):
            raise value["text"].error(f"a {model.kind} model cannot be an operand")
        if set(model.alphabet) != set(alphabet):
            raise value["text"].error("this operand declares another alphabet")
        return model

    if not (values := root["nodes"].elements()):
        raise root["nodes"].error("a combination needs at least one model")
    return Combination(alphabet, tuple(node(*numbered) for numbered in enumerate(values)))


def dumps(model: Combination, write: Callable[[Model], tuple[str, str]]) -> str:
    """`write` gives a model's syntax and text."""
    texts = (dict(zip(("syntax", "text"), write(x), strict=True)) for x in model.operands)
    nodes = (json.dumps(x._asdict() if isinstance(x, Step) else next(texts)) for x in model.nodes)
    members = {"format": quote(TAG), "alphabet": strings_text(model.alphabet)}
    return object_text(members | {"nodes": block(nodes, "[]")}) + "\n"
