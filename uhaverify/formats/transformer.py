"""Fixed-precision transformers as JSON."""

import json
import sys
from collections.abc import Sequence

import numpy as np

from uhaverify.formats.json_document import JsonValue, block, object_text, strings_text
from uhaverify.formats.symbols import normalised, outside_alphabet, quote
from uhaverify.models.attention import Mask, Side
from uhaverify.models.base import Readout
from uhaverify.models.precision import MAX_BITS, Fixed, Numbers
from uhaverify.models.transformer import FeedForward, Head, Layer, Transformer

TAG = "uhaverify.transformer/1"

_KEYS = ("format", "alphabet", "readout", "precision", "embedding", "marker", "layers", "output")
_WIDTH = "the width of the embedding"


def parse(root: JsonValue, alphabet: Sequence[str] | None, readout: Readout | None) -> Transformer:
    root.only(*_KEYS)
    symbols = root["alphabet"].alphabet()
    if readout is None or root.get("readout"):
        readout = root["readout"].choice(Readout)
    precision = _precision(root["precision"])
    vectors = _embedding_vectors(root["embedding"], symbols)
    if not vectors[0].length():
        raise vectors[0].error("an embedding needs at least one number")
    weights = _Weights(precision, vectors[0].length())
    embedding = [weights.vector(vector) for vector in vectors]
    if readout is Readout.LAST and not root.get("marker"):
        embedding.append(np.zeros_like(embedding[0]))
    else:
        embedding.append(weights.vector(root["marker"]))
    layers = tuple(map(weights.layer, root["layers"].elements()))
    output = root["output"].only("weight", "bias")
    weight, bias = weights.vector(output["weight"]), weights.number(output["bias"])
    return Transformer(symbols, readout, precision, np.array(embedding), layers, weight, bias)


def _precision(value: JsonValue) -> Fixed:
    if value["type"].data == "float":
        raise value["type"].error('floating-point precision is not supported; only "fixed" is')
    value["type"].choice(["fixed"])
    bits = value.only("type", "bits", "frac")["bits"].integer(1, MAX_BITS)
    return Fixed(bits, value["frac"].integer(0, bits))


def _embedding_vectors(embedding: JsonValue, alphabet: Sequence[str]) -> list[JsonValue]:
    vectors: dict[str, JsonValue] = {}
    known = set(alphabet)
    for key, vector in embedding.members().items():
        symbol = normalised(key)
        if symbol not in known:
            raise vector.error(outside_alphabet(symbol, alphabet), at_key=True)
        if vectors.setdefault(symbol, vector) is not vector:
            raise vector.error(f"the symbol {quote(symbol)} appears twice", at_key=True)
    for symbol in alphabet:
        if symbol not in vectors:
            raise embedding.error(f"the symbol {quote(symbol)} has no vector")
    return [vectors[symbol] for symbol in alphabet]


class _Weights:
    """Reads numbers that the precision holds exactly, in shapes that fit the width `dim`."""

    def __init__(self, precision: Fixed, dim: int) -> None:
        self.precision = precision
        self.width = dim, _WIDTH

    def layer(self, value: JsonValue) -> Layer:
        heads = tuple(map(self.head, value.only("heads", "ffn")["heads"].elements()))
        ffn = value.get("ffn")
        return Layer(heads, self.feed_forward(ffn) if ffn else None)

    def head(self, value: JsonValue) -> Head:
        value.only("attention", "mask", "query", "key", "value")
        side, mask = value["attention"].choice(Side), value["mask"].choice(Mask)
        query = self.matrix(value["query"])
        key = self.matrix(value["key"], (len(query), "as many as the query has"))
        return Head(side, mask, query, key, self.matrix(value["value"], self.width))

    def feed_forward(self, value: JsonValue) -> FeedForward:
        w1 = self.matrix(value.only("w1", "b1", "w2", "b2")["w1"])
        hidden = len(w1), "one for each row of w1"
        b1, w2 = self.vector(value["b1"], hidden), self.matrix(value["w2"], self.width, hidden)
        return FeedForward(w1, b1, w2, self.vector(value["b2"]))

    def matrix(
        self,
        value: JsonValue,
        rows: tuple[int, str] | None = None,
        columns: tuple[int, str] | None = None,
    ) -> Numbers:
        """`rows` and `columns` are each a count and the reason for it."""
        if rows:
            value.length(rows[0], f"rows ({rows[1]})")
        vectors = [self.vector(row, columns) for row in value.elements()]
        return np.array(vectors, np.int64).reshape(len(vectors), (columns or self.width)[0])

    def vector(self, value: JsonValue, size: tuple[int, str] | None = None) -> Numbers:
        count, reason = size or self.width
        value.length(count, f"numbers ({reason})")
        units = self._units(value.data)
        if units is None:  # Find the number to blame.
            return np.array([self.number(item) for item in value.elements()])
        return units

    def number(self, value: JsonValue) -> int:
        if type(value.data) not in (int, float):
            raise value.expected("a number")
        if abs(value.data) > sys.float_info.max:
            raise value.error("the number is too large for a double")
        fixed, scale = self.precision, 1 << self.precision.frac
        units = float(value.data) * scale
        nearest = round(min(max(units, fixed.lowest), fixed.highest))
        if nearest != units:
            raise value.error(
                f"{value.data} cannot be held in {fixed.bits} bits with {fixed.frac} after the "
                f"point; the nearest number that can is {_compact(nearest / scale)}"
            )
        return nearest

    def _units(self, numbers: list[object]) -> Numbers | None:
        """`number` for a whole list at once, or None if it would refuse one."""
        if not set(map(type, numbers)) <= {int, float}:
            return None
        try:
            reals = np.array(numbers, np.float64)
        except OverflowError:
            return None
        with np.errstate(over="ignore", invalid="ignore"):
            scaled = reals * (1 << self.precision.frac)
            units = self.precision.saturate(scaled.astype(np.int64))
        return units if (units == scaled).all() else None


def dumps(model: Transformer) -> str:
    def numbers(array: Numbers) -> str:
        if array.ndim == 2:
            return block(map(numbers, array), "[]")
        return _compact(model.precision.real(array).tolist())

    def matrices(owner: Head | FeedForward, *names: str) -> dict[str, str]:
        return {name: numbers(getattr(owner, name)) for name in names}

    def head_text(head: Head) -> str:
        rule = {"attention": quote(head.side), "mask": quote(head.mask)}
        return object_text(rule | matrices(head, "query", "key", "value"))

    def layer_text(layer: Layer) -> str:
        members = {"heads": block(map(head_text, layer.heads), "[]")}
        if layer.ffn:
            members["ffn"] = object_text(matrices(layer.ffn, "w1", "b1", "w2", "b2"))
        return object_text(members)

    *vectors, marker = map(numbers, model.embedding)
    bits, frac = model.precision.bits, model.precision.frac
    output = {"weight": numbers(model.weight), "bias": numbers(np.array(model.bias))}
    members = {
        "format": quote(TAG),
        "alphabet": strings_text(model.alphabet),
        "readout": quote(model.readout),
        "precision": json.dumps({"type": "fixed", "bits": bits, "frac": frac}),
        "embedding": object_text(dict(zip(model.alphabet, vectors, strict=True))),
        "marker": marker,
        "layers": block(map(layer_text, model.layers), "[]"),
        "output": object_text(output),
    }
    if model.readout is Readout.LAST:
        del members["marker"]
    return object_text(members) + "\n"


def _compact(reals: float | list[float]) -> str:
    """JSON, with whole numbers written as integers."""
    return repr(reals).replace(".0,", ",").replace(".0]", "]").removesuffix(".0")
