"""Transformers as JSON."""

import sys
from collections.abc import Sequence
from contextlib import suppress

import numpy as np

from uhaverify.formats.json_document import JsonValue
from uhaverify.formats.symbols import normalised, outside_alphabet, quote
from uhaverify.formats.weights.transformer_writer import compact, dumps
from uhaverify.models.attention import Mask, Pooling, Side
from uhaverify.models.base import Readout
from uhaverify.models.layers import Activation, FeedForward, Head, Layer, Norm
from uhaverify.models.precision import FLOAT_FORMATS, MAX_BITS, Fixed, Float, Numbers, Precision
from uhaverify.models.transformer import Positions, Transformer

__all__ = ["dumps", "parse"]

_KEYS = ("format", "alphabet", "readout", "precision", "embedding", "marker", "layers", "output")
_HEAD_KEYS = ("attention", "mask", "query", "key", "value")
_HEAD_EXTRAS = ("query_bias", "key_bias", "value_bias", "projection", "scale", "sums")
_WIDTH = "the width of the embedding"

_Size = tuple[int, str]
"""A count, and the reason for it."""


def parse(root: JsonValue, alphabet: Sequence[str] | None, readout: Readout | None) -> Transformer:
    root.only(*_KEYS, "bos", "positions")
    symbols = root["alphabet"].alphabet()
    if readout is None or root.get("readout"):
        readout = root["readout"].choice(Readout)
    precision = _precision(root["precision"])
    vectors = _embedding_vectors(root["embedding"], symbols)
    if not vectors[0].length():
        raise vectors[0].error("an embedding needs at least one number")
    weights = _Weights(precision, vectors[0].length())
    embedding = [weights.vector(vector) for vector in vectors]
    bos, marker = weights.optional(root, "bos"), root.get("marker")
    bos_is_read = readout is Readout.START and bos is not None
    if bos_is_read and marker:
        raise marker.error("under readout start the answer is read at bos, so there is no marker")
    if bos_is_read or (readout is Readout.LAST and not marker):
        embedding.append(np.zeros_like(embedding[0]))
    else:
        embedding.append(weights.vector(root["marker"]))
    layers = tuple(map(weights.layer, root["layers"].elements()))
    output = root["output"].only("weight", "bias", "norm")
    return Transformer(
        symbols,
        readout,
        precision,
        np.array(embedding),
        layers,
        weights.vector(output["weight"]),
        weights.number(output["bias"]).item(),
        bos,
        weights.positions(root.get("positions")),
        weights.norm(output.get("norm"), placed=False),
    )


def _precision(value: JsonValue) -> Precision:
    if value["type"].choice(["fixed", "float"]) == "float":
        return Float(value.only("type", "format")["format"].choice(FLOAT_FORMATS))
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

    def __init__(self, precision: Precision, dim: int) -> None:
        self.precision = precision
        self.width = dim, _WIDTH

    def positions(self, value: JsonValue | None) -> Positions | None:
        if value is None:
            return None
        if not len(table := self.matrix(value.only("table", "extend")["table"])):
            raise value["table"].error("the table needs at least one row")
        return Positions(table, value["extend"].choice(["periodic", "constant"]) == "periodic")

    def layer(self, value: JsonValue) -> Layer:
        value.only("heads", "ffn", "bias", "norm")
        heads = tuple(map(self.head, value["heads"].elements()))
        ffn = self.feed_forward(value["ffn"]) if value.get("ffn") else None
        return Layer(heads, ffn, self.optional(value, "bias"), self.norm(value.get("norm")))

    def head(self, value: JsonValue) -> Head:
        value.only(*_HEAD_KEYS, *_HEAD_EXTRAS)
        sides: list[Side | Pooling] = [*Side, *Pooling]
        side, mask = value["attention"].choice(sides), value["mask"].choice(Mask)
        query = self.matrix(value["query"])
        keys = len(query), "as many as the query has"
        key = self.matrix(value["key"], keys)
        projection, scale, sums = map(value.get, ("projection", "scale", "sums"))
        matrix = self.matrix(value["value"], None if projection else self.width)
        values = len(matrix), "one for each row of value"
        if sums and isinstance(side, Side):
            raise sums.error("only soft and average attention have sums")
        return Head(
            side,
            mask,
            query,
            key,
            matrix,
            self.optional(value, "query_bias", keys),
            self.optional(value, "key_bias", keys),
            self.optional(value, "value_bias", values),
            self.matrix(projection, self.width, values) if projection else None,
            self.number(scale) if scale else None,
            sums is not None and sums.choice(["split", "signed"]) == "signed",
        )

    def feed_forward(self, value: JsonValue) -> FeedForward:
        w1 = self.matrix(value.only("w1", "b1", "w2", "b2", "activation", "norm")["w1"])
        hidden = len(w1), "one for each row of w1"
        b1, w2 = self.vector(value["b1"], hidden), self.matrix(value["w2"], self.width, hidden)
        named = value.get("activation")
        activation = named.choice(Activation) if named else Activation.RELU
        b2, norm = self.vector(value["b2"]), self.norm(value.get("norm"))
        return FeedForward(w1, b1, w2, b2, activation, norm)

    def norm(self, value: JsonValue | None, placed: bool = True) -> Norm | None:
        if value is None:
            return None
        eps = value.only("weight", "bias", "eps", *["place"] * placed)["eps"]
        if not (smallest := _double(eps)) > 0:
            raise eps.expected("a positive number")
        before = placed and value["place"].choice(["before", "after"]) == "before"
        return Norm(self.vector(value["weight"]), self.vector(value["bias"]), smallest, before)

    def matrix(
        self, value: JsonValue, rows: _Size | None = None, columns: _Size | None = None
    ) -> Numbers:
        if rows:
            value.length(rows[0], f"rows ({rows[1]})")
        vectors = [self.vector(row, columns) for row in value.elements()]
        shape = len(vectors), (columns or self.width)[0]
        return np.array(vectors, self.precision.dtype).reshape(shape)

    def optional(self, owner: JsonValue, key: str, size: _Size | None = None) -> Numbers | None:
        return self.vector(owner[key], size) if owner.get(key) else None

    def vector(self, value: JsonValue, size: _Size | None = None) -> Numbers:
        count, reason = size or self.width
        value.length(count, f"numbers ({reason})")
        if set(map(type, value.data)) <= {int, float}:
            with suppress(OverflowError):
                numbers = self.precision.nearest(reals := np.array(value.data, np.float64))
                if (self.precision.real(numbers) == reals).all() and np.isfinite(reals).all():
                    return numbers
        return np.array([self.number(item) for item in value.elements()])  # Finds the one to blame.

    def number(self, value: JsonValue) -> Numbers:
        precision = self.precision
        number = precision.nearest(np.array(real := _double(value)))
        if (nearest := float(precision.real(number))) != real:
            room = str(precision)
            if isinstance(precision, Fixed):
                room = f"{precision.bits} bits with {precision.frac} after the point"
            advice = f"the nearest number that can is {compact(nearest)}"
            advice = "it is too large" if np.isinf(nearest) else advice
            raise value.error(f"{value.data} cannot be held in {room}; {advice}")
        return number


def _double(value: JsonValue) -> float:
    if type(value.data) not in (int, float):
        raise value.expected("a number")
    if abs(value.data) > sys.float_info.max:
        raise value.error("the number is too large for a double")
    return float(value.data)
