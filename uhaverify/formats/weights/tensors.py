"""Safetensors files: named arrays, and a table of strings. Nothing here ever unpickles."""

import json
import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import safetensors
import safetensors.numpy

from uhaverify.errors import InputError, Place
from uhaverify.formats.files import FilePath, read_bytes
from uhaverify.models.precision import Doubles, Numbers, float_type, quietly

PICKLE_ENDINGS = (".pt", ".pth", ".bin", ".ckpt", ".pkl")

_TYPES = {
    "F64": "float64",
    "F32": "float32",
    "F16": "float16",
    "BF16": "bfloat16",
    "F8_E5M2": "float8_e5m2",
}
_PARAMETER = re.compile(r"[\w.]+\.\w*(weight|bias)")
_PICKLE_STARTS = (b"PK\x03\x04", b"\x80\x02")
_PICKLE_ADVICE = (
    "a PyTorch checkpoint is a pickle, which can run code and is never loaded; save the weights "
    'with safetensors.torch.save_file(model.state_dict(), "model.safetensors")'
)


class TensorFile(NamedTuple):
    """Every number is finite. `formats` names the types that they were stored in.

    A tensor that was saved under several names is the same array under each.
    """

    tensors: dict[str, Doubles]
    formats: set[str]
    metadata: dict[str, str]


def read_tensors(path: FilePath, ignored: re.Pattern[str] | None = None) -> TensorFile:
    place = Place(os.fspath(path))
    if Path(path).suffix.lower() in PICKLE_ENDINGS:
        raise InputError(_PICKLE_ADVICE, place)
    return parse_tensors(read_bytes(path), place, ignored)


def parse_tensors(data: bytes, place: Place, ignored: re.Pattern[str] | None = None) -> TensorFile:
    """Without the tensors whose names match `ignored`."""
    try:
        entries = dict(safetensors.deserialize(data))
    except safetensors.SafetensorError as error:
        reason = str(error).split(": ", 1)[-1] if data else "it is empty"
        cause = f"this is not a whole safetensors file: {reason}"
        raise InputError(
            _PICKLE_ADVICE if data.startswith(_PICKLE_STARTS) else cause, place
        ) from None
    entries = {name: x for name, x in entries.items() if not (ignored and ignored.fullmatch(name))}
    tensors = {name: _doubles(name, entries[name], place) for name in sorted(entries)}
    # The library has checked the header, but gives the metadata only of a file that it can map.
    header = json.loads(data[8 : 8 + int.from_bytes(data[:8], "little")])
    formats = {_TYPES[entry["dtype"]] for entry in entries.values()}
    metadata = header.get("__metadata__") or {}
    return TensorFile(tensors | _aliases(tensors, metadata, place), formats, metadata)


def _aliases(
    tensors: Mapping[str, Doubles], metadata: Mapping[str, str], place: Place
) -> dict[str, Doubles]:
    """`save_model` stores a shared tensor once, and maps its other names to it in the metadata."""
    absent = {name: kept for name, kept in sorted(metadata.items()) if name not in tensors}
    for name, kept in absent.items():
        if kept not in tensors and all(map(_PARAMETER.fullmatch, (name, kept))):
            raise InputError(f"the metadata ties {name} to {kept}, which is missing", place)
    return {name: tensors[kept] for name, kept in absent.items() if kept in tensors}


def tensor_bytes(tensors: Mapping[str, Numbers], metadata: dict[str, str]) -> bytes:
    # The library copies raw memory, whatever the strides.
    packed = {name: np.array(array, order="C") for name, array in tensors.items()}
    return bytes(safetensors.numpy.save(packed, metadata))


@quietly
def _doubles(name: str, entry: Mapping[str, Any], place: Place) -> Doubles:
    if entry["dtype"] not in _TYPES:
        cause = f"has the type {entry['dtype']}; weights are one of {', '.join(_TYPES)}"
        raise InputError(f"the tensor {name} {cause}", place)
    numbers = np.frombuffer(entry["data"], float_type(_TYPES[entry["dtype"]])).astype(np.float64)
    if not np.isfinite(numbers).all():
        found = "NaN" if np.isnan(numbers).any() else "an infinity"
        raise InputError(f"the tensor {name} holds {found}", place)
    try:
        return numbers.reshape(entry["shape"])
    except ValueError:
        raise InputError(f"the tensor {name} has an impossible shape", place) from None
