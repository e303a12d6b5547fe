"""A transformer as safetensors: a tensor for each weight, named by its path in the JSON document.

The rest of the document is the metadata's entry "uhaverify". The embedding is one matrix, in the
order of the alphabet, so that no symbol has to be part of a name.
"""

import json
from collections.abc import Mapping
from copy import deepcopy
from functools import cached_property
from typing import Any, Self, cast

import numpy as np

from uhaverify.errors import InputError, Place
from uhaverify.formats.files import read_bytes
from uhaverify.formats.json_document import parse_json
from uhaverify.formats.weights.rounding import Rounding, document_model
from uhaverify.formats.weights.tensors import TensorFile, parse_tensors, tensor_bytes
from uhaverify.formats.weights.transformer_writer import Document, document, dumps
from uhaverify.models.base import Source
from uhaverify.models.precision import Doubles, Fixed, Precision
from uhaverify.models.transformer import Transformer

KEY = "uhaverify"

_FLOAT32_DIGITS = 24


def split(model: Transformer) -> tuple[Document, dict[str, Doubles]]:
    """The document without its weights, and those by name."""
    tensors = {}

    def outline(value: Any, prefix: str) -> Any:
        if isinstance(value, list):
            return [outline(member, f"{prefix}{k}.") for k, member in enumerate(value)]
        if not isinstance(value, dict):
            return value
        arrays = {key: array for key, array in value.items() if isinstance(array, np.ndarray)}
        tensors.update({prefix + key: array for key, array in arrays.items()})
        return {key: outline(value[key], f"{prefix}{key}.") for key in value if key not in arrays}

    root = document(model)
    return outline(root | {"embedding": np.array([*root["embedding"].values()])}, ""), tensors


def _joined(outline: Document, tensors: Mapping[str, Doubles], place: Place) -> Document:
    """The inverse of `split`."""
    root = deepcopy(outline)
    for name, tensor in tensors.items():
        *steps, key = name.split(".")
        owner: Any = root
        for step in steps:
            members = {str(k): x for k, x in enumerate(owner)} if isinstance(owner, list) else owner
            owner = members.get(step) if isinstance(members, dict) else None
        if not isinstance(owner, dict) or key in owner:
            raise InputError(f"the tensor {name} is no part of the model", place)
        owner[key] = tensor
    rows, alphabet = tensors.get("embedding"), root["alphabet"]
    if rows is None or rows.ndim != 2 or len(rows) != len(alphabet):
        raise InputError("expected the tensor embedding, with a row for each symbol", place)
    return root | {"embedding": dict(zip(alphabet, rows, strict=True))}


def storage(precision: Precision) -> str:
    """A type that holds the weights exactly, and that every reader of safetensors knows."""
    is_wide = isinstance(precision, Fixed) and precision.bits > _FLOAT32_DIGITS
    return "float64" if is_wide else "float32"


def to_bytes(model: Transformer) -> bytes:
    outline, tensors = split(model)
    stored = {name: array.astype(storage(model.precision)) for name, array in tensors.items()}
    return tensor_bytes(stored, {KEY: json.dumps(outline)})


def from_file(
    name: str, file: TensorFile, precision: Precision | None = None
) -> tuple[Transformer, Rounding]:
    outline = parse_json(f"{name} (metadata)", file.metadata[KEY])
    outline["alphabet"].alphabet()
    return document_model(name, _joined(outline.data, file.tensors, Place(name)), precision)


class ExportedSource(Source):
    """An exported file. Its `text` is the model as JSON, which is slow to write and seldom needed.

    So the tuple holds the file's bytes in that place, and the text is written when it is asked for.
    """

    @classmethod
    def read(cls, name: str) -> Self:
        return cls._make((name, "json", read_bytes(name), *cls._field_defaults.values()))

    @cached_property
    def text(self) -> str:
        return dumps(self.model())

    def model(self) -> Transformer:
        file = parse_tensors(cast(bytes, super().text), Place(self.name))
        if KEY not in file.metadata:
            cause = "this file has weights but does not say how to run them; use `uhaverify import`"
            raise InputError(cause, Place(self.name))
        return from_file(self.name, file)[0]
