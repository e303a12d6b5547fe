"""What the importers share: tensors of known shapes, heads cut from them, and a next-token head."""

from collections.abc import Mapping, Sequence

import numpy as np

from uhaverify.errors import InputError
from uhaverify.formats.weights.transformer_writer import NEXT_TOKEN_TAG, Document
from uhaverify.models.precision import Doubles
from uhaverify.models.transformer.predictor import BOS, EOS, is_special

MAX_WEIGHTS = 10_000_000
"""As JSON, about so many fill the largest file that we read."""

BOS_AND_EOS = "<bos/eos>"
"""The name of a row that is fed first and also ends a word."""

Affine = tuple[Doubles, Doubles | None]
"""A matrix with a row for each output, and its bias."""


def shaped(tensors: Mapping[str, Doubles], name: str, *shape: int) -> Doubles:
    if name not in tensors:
        raise InputError(f"the tensor {name} is missing")
    if (found := tensors[name].shape) != shape:
        raise InputError(f"the tensor {name} has the shape {list(found)}, not {list(shape)}")
    return tensors[name]


def with_bias(affine: Affine) -> tuple[Doubles, Doubles]:
    weight, bias = affine
    return weight, np.zeros(len(weight)) if bias is None else bias


def unpacked(packed: Affine) -> list[Affine]:
    """Queries, keys and values, from a matrix that has them one below the other."""
    weight, bias = packed
    return list(
        zip(np.split(weight, 3), [None] * 3 if bias is None else np.split(bias, 3), strict=True)
    )


def split_heads(inputs: Sequence[Affine], projection: Doubles, count: int) -> list[Document]:
    """Each head has a run of rows of the queries, keys and values.

    Where there are fewer runs than heads, neighbouring heads share one.
    """
    size = projection.shape[1] // count
    heads = [{"projection": columns} for columns in np.split(projection, count, axis=1)]
    for name, (weight, bias) in zip(("query", "key", "value"), inputs, strict=True):
        for k, head in enumerate(heads):
            start = k * (len(weight) // size) // count * size
            head[name] = weight[start : start + size]
            if bias is not None:
                head[f"{name}_bias"] = bias[start : start + size]
    return heads


def next_token_root(names: Sequence[str], embedding: Doubles) -> Document:
    """A next-token model's document, as far as the names of the embedding's rows give it."""
    rows = dict(zip(names, embedding, strict=True))
    symbols = {name: row for name, row in rows.items() if not is_special(name)}
    if not symbols:
        raise InputError("every token is special, so there is no symbol to make words of")
    return {
        "format": NEXT_TOKEN_TAG,
        "alphabet": list(symbols),
        "tokens": [EOS if name == BOS_AND_EOS else name for name in names],
        "readout": "last",
        "embedding": symbols,
        "bos": rows.get(BOS, rows.get(BOS_AND_EOS)),  # A member that is None counts as absent.
    }
