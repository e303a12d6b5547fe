"""A transformer as a document, and as JSON with a line for each row of numbers."""

import json
from typing import Any

import numpy as np

from uhaverify.formats.json_document import block, object_text, strings_text
from uhaverify.formats.symbols import quote
from uhaverify.models.base import Readout
from uhaverify.models.layers import Activation, FeedForward, Head, Layer, Norm
from uhaverify.models.precision import Fixed, Numbers, Precision
from uhaverify.models.transformer import Transformer

TAG = "uhaverify.transformer/1"

Document = dict[str, Any]
"""The JSON object, but with an array of doubles for each weight, even for a single number."""


def dumps(model: Transformer) -> str:
    return document_text(document(model))


def document(model: Transformer) -> Document:
    def weights(**arrays: Numbers | None) -> Document:
        given = {name: array for name, array in arrays.items() if array is not None}
        return {name: np.asarray(model.precision.real(array)) for name, array in given.items()}

    def norm(part: Norm | None, placed: bool = True) -> Document:
        if part is None:
            return {}
        place = {"place": "before" if part.before else "after"} if placed else {}
        return {"norm": place | weights(weight=part.weight, bias=part.bias) | {"eps": part.eps}}

    def head(part: Head) -> Document:
        arrays = ("query", "key", "value", "query_bias", "key_bias", "value_bias", "projection")
        return (
            {"attention": part.side.value, "mask": part.mask.value}
            | ({"sums": "signed"} if part.signed else {})
            | weights(**{name: getattr(part, name) for name in (*arrays, "scale")})
        )

    def ffn(part: FeedForward) -> Document:
        gelu = {} if part.activation is Activation.RELU else {"activation": part.activation.value}
        return weights(w1=part.w1, b1=part.b1, w2=part.w2, b2=part.b2) | gelu | norm(part.norm)

    def layer(part: Layer) -> Document:
        members = {"heads": list(map(head, part.heads))} | weights(bias=part.bias) | norm(part.norm)
        return members | ({"ffn": ffn(part.ffn)} if part.ffn else {})

    *vectors, marker = model.precision.real(model.embedding)
    members: Document = {
        "format": TAG,
        "alphabet": list(model.alphabet),
        "readout": model.readout.value,
        "precision": precision_document(model.precision),
        "embedding": dict(zip(model.alphabet, vectors, strict=True)),
    }
    if model.readout is Readout.END or (model.readout is Readout.START and model.bos is None):
        members["marker"] = marker
    members |= weights(bos=model.bos)
    if model.positions:
        extend = "periodic" if model.positions.periodic else "constant"
        members["positions"] = {"extend": extend} | weights(table=model.positions.table)
    output = weights(weight=model.weight, bias=np.array(model.bias)) | norm(model.norm, False)
    return members | {"layers": list(map(layer, model.layers)), "output": output}


def precision_document(precision: Precision) -> Document:
    if isinstance(precision, Fixed):
        return {"type": "fixed", "bits": precision.bits, "frac": precision.frac}
    return {"type": "float", "format": precision.format}


def document_text(root: Document) -> str:
    members = {key: _text(value) for key, value in root.items()}
    on_one_line = {
        "alphabet": strings_text(root["alphabet"]),
        "precision": json.dumps(root["precision"]),
    }
    return object_text(members | on_one_line) + "\n"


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
