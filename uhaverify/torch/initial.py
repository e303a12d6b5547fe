"""A module of a given shape, with random weights from torch's generator."""

from collections.abc import Sequence
from math import sqrt

import numpy as np
import torch

from uhaverify.errors import InputError
from uhaverify.formats.weights.rounding import document_model, precision_named
from uhaverify.formats.weights.transformer_writer import TAG, Document
from uhaverify.formats.words import parse_alphabet
from uhaverify.models.precision import Doubles
from uhaverify.torch.module import HardTransformer


def untrained(
    alphabet: Sequence[str] | str,
    *,
    dim: int = 16,
    layers: int = 1,
    heads: int = 1,
    hidden: int | None = None,
    key_dim: int | None = None,
    attention: str = "leftmost",
    mask: str = "j<i",
    readout: str = "end",
    precision: str = "float32",
    norm: str | None = None,
    activation: str = "relu",
    biases: bool = True,
    bos: bool = False,
    positions: int = 0,
    extend: str = "constant",
) -> HardTransformer:
    """A trainable transformer of this shape, with random weights.

    `norm` is "before", which adds one at the output too, "after" or None.
    `hidden` defaults to twice `dim`, and `key_dim` to a head's share of it. `positions` counts the
    rows of a learned table.
    """
    if min(dim, heads) < 1 or min(layers, positions, hidden or 0, key_dim or 0) < 0:
        raise InputError("dim and heads must be positive, and no size may be negative")
    symbols = parse_alphabet(alphabet) if isinstance(alphabet, str) else alphabet
    share, units = max(1, dim // heads), 2 * dim if hidden is None else hidden
    keys = share if key_dim is None else key_dim

    def normal(*shape: int) -> Doubles:
        return np.asarray(torch.randn(shape).numpy(), np.float64)

    def matrix(rows: int, columns: int) -> Doubles:
        return normal(rows, columns) / sqrt(max(1, 3 * columns))  # The variance of nn.Linear.

    def bias(size: int) -> Doubles | None:
        return np.zeros(size) if biases else None

    def layer_norm(**place: str | None) -> Document | None:
        return (
            {"weight": np.ones(dim), "bias": np.zeros(dim), "eps": 1e-5} | place if norm else None
        )

    def head() -> Document:
        part: Document = {"attention": attention, "mask": mask, "scale": max(1, keys) ** -0.5}
        for name, rows in (("query", keys), ("key", keys), ("value", share)):
            part |= {name: matrix(rows, dim), f"{name}_bias": bias(rows)}
        return part | {"projection": matrix(dim, share)}

    def layer() -> Document:
        ffn: Document = {"w1": matrix(units, dim), "b1": np.zeros(units), "activation": activation}
        ffn |= {"w2": matrix(dim, units), "b2": np.zeros(dim), "norm": layer_norm(place=norm)}
        attending = [head() for _ in range(heads)]
        return {"heads": attending, "bias": bias(dim), "norm": layer_norm(place=norm), "ffn": ffn}

    root = {
        "format": TAG,
        "alphabet": list(symbols),
        "readout": readout,
        "embedding": {symbol: normal(dim) for symbol in symbols},
        "marker": None if bos and readout == "start" else normal(dim),
        "bos": normal(dim) if bos else None,
        "positions": {"table": normal(positions, dim), "extend": extend} if positions else None,
        "layers": [layer() for _ in range(layers)],
        "output": {
            "weight": matrix(1, dim)[0],
            "bias": 0,
            "norm": layer_norm() if norm == "before" else None,
        },
    }
    return HardTransformer(document_model("untrained", root, precision_named(precision))[0])
