"""Transformers as JSON."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import MISSING
from itertools import chain
from typing import Any

import numpy as np

from uhaverify.formats.json_document import JsonValue
from uhaverify.formats.symbols import normalised, outside_alphabet, quote
from uhaverify.formats.weights.transformer_writer import NEXT_TOKEN_TAG, compact
from uhaverify.models.base import Readout
from uhaverify.models.precision import (
    FLOAT_FORMATS,
    MAX_BITS,
    Doubles,
    Fixed,
    Float,
    Numbers,
    Precision,
)
from uhaverify.models.transformer import Transformer
from uhaverify.models.transformer.block import Block, Member
from uhaverify.models.transformer.predictor import Predictor, is_special

_OWN_KEYS = ("format", "alphabet", "readout", "precision", "marker")

_Sizes = dict[str, tuple[int, str]]
"""For each axis whose size is known: that size, and the reason for it."""


def parse(root: JsonValue, alphabet: Sequence[str] | None, readout: Readout | None) -> Transformer:
    predicts = root["format"].data == NEXT_TOKEN_TAG
    root.only(*_OWN_KEYS, *["tokens"] * predicts, *(member.key for member in Transformer.members()))
    symbols = root["alphabet"].alphabet()
    if readout is None or root.get("readout"):
        readout = root["readout"].choice(Readout)
    precision = _precision(root["precision"])
    vectors = _embedding_vectors(root["embedding"], symbols)
    if not vectors[0].length():
        raise vectors[0].error("an embedding needs at least one number")
    reader, marker = _BlockReader(precision, vectors[0].length()), root.get("marker")
    bos_is_read = readout is Readout.START and root.get("bos") is not None
    if bos_is_read and marker:
        raise marker.error("under readout start the answer is read at bos, so there is no marker")
    unread = bos_is_read or (readout is Readout.LAST and not marker)
    rows = [reader.array(x, ("width",), reader.width) for x in vectors]
    rows.append(
        np.zeros_like(rows[0]) if unread else reader.array(root["marker"], ("width",), reader.width)
    )
    given: dict[str, Any] = {"alphabet": symbols, "readout": readout, "precision": precision}
    given["embedding"] = np.array(rows)
    return _predictor(root, reader, given) if predicts else reader.block(Transformer, root, given)


def finite_reals(value: Any) -> Doubles | None:
    """An array, a number or a list of numbers, as doubles. None for anything else."""
    members = value if isinstance(value, list) else [value]
    if isinstance(value, np.ndarray) or set(map(type, members)) <= {int, float}:
        with suppress(OverflowError):
            # The same layout from every file, so that sums in numpy's own order agree too.
            if np.isfinite(reals := np.asarray(value, np.float64, order="C")).all():
                return reals
    return None


def _predictor(root: JsonValue, reader: _BlockReader, given: dict[str, Any]) -> Predictor:
    tokens = root["tokens"].alphabet()
    root["readout"].choice([Readout.LAST])
    if tuple(token for token in tokens if not is_special(token)) != given["alphabet"]:
        raise root["tokens"].error("those not in angle brackets must be the alphabet, in order")
    root["output"]["weight"].length(len(tokens), "rows (one for each token)")
    specials = tuple(pair for pair in enumerate(tokens) if is_special(pair[1]))
    model = reader.block(Predictor, root, given | {"specials": specials})
    if any(head.mask.sees_after for head in model.heads):
        raise root["layers"].error("a next-token model looks back: its masks are j<i or j<=i")
    return model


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


class _BlockReader:
    """Reads numbers that the precision holds exactly, in the shapes that the blocks declare."""

    def __init__(self, precision: Precision, dim: int) -> None:
        self.precision = precision
        self.width: _Sizes = {"width": (dim, "the width of the embedding")}

    def block[B: Block](
        self, kind: type[B], value: JsonValue, given: dict[str, Any] | None = None
    ) -> B:
        if given is None:
            value.only(*(member.key for member in kind.members()))
        arguments, sizes = dict(given or {}), dict(self.width)
        for member in kind.members():
            present = member.default is MISSING or value.get(member.key)
            if present and member.name not in arguments:
                arguments[member.name] = self._member(member, value[member.key], sizes)
        block = kind(**arguments)
        if fault := block.fault():
            raise value[fault[0]].error(fault[1])
        return block

    def _member(self, member: Member, value: JsonValue, sizes: _Sizes) -> Any:
        kind = member.types[0]
        if member.axes is not None:
            for axis in member.axes[:1]:  # A later axis is known by then.
                sizes.setdefault(axis, (value.length(), f"one for each row of {member.key}"))
            return self.array(value, member.axes, sizes)
        if member.many:
            return tuple(self.block(kind, each) for each in value.elements())
        if issubclass(kind, Block):
            return self.block(kind, value)
        if kind is int:
            return value.integer(1)
        if kind is not float:
            return value.choice(chain(*member.types))
        return value.positive()

    def array(self, value: JsonValue, axes: tuple[str, ...], sizes: _Sizes) -> Numbers:
        if not axes:
            return self.number(value)
        count, reason = sizes[axes[0]]
        value.length(count, f"{'rows' if axes[1:] else 'numbers'} ({reason})")
        reals = finite_reals(value.raw)
        if reals is not None and reals.shape == tuple(sizes[axis][0] for axis in axes):
            numbers = self.precision.nearest(reals)
            if (self.precision.real(numbers) == reals).all():
                return numbers
        items = [self.array(item, axes[1:], sizes) for item in value.elements()]
        return np.array(items, self.precision.dtype).reshape([sizes[axis][0] for axis in axes])

    def number(self, value: JsonValue) -> Numbers:
        precision = self.precision
        number = precision.nearest(np.array(real := value.double()))
        if (nearest := float(precision.real(number))) != real:
            room = str(precision)
            if isinstance(precision, Fixed):
                room = f"{precision.bits} bits with {precision.frac} after the point"
            advice = f"the nearest number that can is {compact(nearest)}"
            advice = "it is too large" if np.isinf(nearest) else advice
            raise value.error(f"{value.data} cannot be held in {room}; {advice}")
        return np.asarray(number)
