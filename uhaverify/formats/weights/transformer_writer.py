"""A transformer as a document, and as JSON with a line for each row of numbers."""

import json
from typing import Any

import numpy as np

from uhaverify.formats.json_document import block, object_text, strings_text
from uhaverify.formats.symbols import quote
from uhaverify.models.base import Readout
from uhaverify.models.precision import Fixed, Precision
from uhaverify.models.transformer import Predictor, Transformer
from uhaverify.models.transformer.block import Block, Member

TAG = "uhaverify.transformer/1"
NEXT_TOKEN_TAG = "uhaverify.next-token/1"

Document = dict[str, Any]
"""The JSON object, but with an array of doubles for each weight, even for a single number."""


def dumps(model: Transformer) -> str:
    root = document(model)
    members = {key: _text(value) for key, value in root.items()}
    on_one_line = {
        "alphabet": strings_text(root["alphabet"]),
        "precision": json.dumps(root["precision"]),
    } | ({"tokens": strings_text(root["tokens"])} if "tokens" in root else {})
    return object_text(members | on_one_line) + "\n"


def document(model: Transformer) -> Document:
    def members(block: Block) -> Document:
        values = ((member, getattr(block, member.name)) for member in block.members())
        return {m.key: written(m, x) for m, x in values if x is not m.default}

    def written(member: Member, value: Any) -> Any:
        if member.axes is not None:
            return np.asarray(model.precision.real(value))
        if member.many:
            return list(map(members, value))
        if isinstance(value, Block):
            return members(value)
        return str(value) if isinstance(value, str) else value

    *vectors, marker = (rest := members(model)).pop("embedding")
    root: Document = {
        "format": TAG,
        "alphabet": list(model.alphabet),
        "readout": model.readout.value,
        "precision": precision_document(model.precision),
        "embedding": dict(zip(model.alphabet, vectors, strict=True)),
    }
    if isinstance(model, Predictor):
        root |= {"format": NEXT_TOKEN_TAG, "tokens": list(model.tokens)}
    if model.readout is Readout.END or (model.readout is Readout.START and model.bos is None):
        root["marker"] = marker
    return root | rest


def precision_document(precision: Precision) -> Document:
    if isinstance(precision, Fixed):
        return {"type": "fixed", "bits": precision.bits, "frac": precision.frac}
    return {"type": "float", "format": precision.format}


def compact(reals: float | list[float]) -> str:
    """JSON, with whole numbers written as integers, but for the float -0."""
    text = f"{reals!r},".replace(".0,", ",").replace(".0]", "]")
    return text.replace("-0,", "-0.0,").replace("-0]", "-0.0]")[:-1]


def _text(value: Any) -> str:
    if isinstance(value, dict):
        return object_text({key: _text(member) for key, member in value.items()})
    if isinstance(value, list) or (isinstance(value, np.ndarray) and value.ndim == 2):
        return block(map(_text, value), "[]")
    if isinstance(value, np.ndarray):
        return compact(value.tolist())
    return quote(value) if isinstance(value, str) else json.dumps(value)
