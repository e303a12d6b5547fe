"""Taking the weights of a transformer's document to a precision, and saying how far they moved."""

import re
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from uhaverify.errors import InputError, Place
from uhaverify.formats.json_document import JsonValue
from uhaverify.formats.weights import transformer
from uhaverify.formats.weights.transformer_writer import (
    NEXT_TOKEN_TAG,
    TAG,
    Document,
    precision_document,
)
from uhaverify.models.precision import (
    FLOAT_FORMATS,
    MAX_BITS,
    Doubles,
    Fixed,
    Float,
    Precision,
    quietly,
)
from uhaverify.models.transformer import Transformer

_Path = tuple[str | int, ...]
_DOUBLES = (("norm", "eps"), ("rotary", "base"))
"""Numbers that are no weights, and stay doubles in every precision."""


@dataclass
class Rounding:
    """Of so many `weights`, `changed` moved, and `saturated` of those were out of range.

    `largest_error` is the longest move, made by a number of the part `largest_at`.
    """

    weights: int = 0
    changed: int = 0
    saturated: int = 0
    largest_error: float = 0.0
    largest_at: str | None = None


def precision_named(name: str) -> Precision:
    """The inverse of `str`."""
    if name in FLOAT_FORMATS:
        return Float(name)
    if match := re.fullmatch(r"fixed:(\d{1,3}):(\d{1,3})", name):
        bits, frac = map(int, match.groups())
        if 1 <= bits <= MAX_BITS and frac <= bits:
            return Fixed(bits, frac)
    raise InputError(
        f"unknown precision {name!r}; expected {', '.join(FLOAT_FORMATS)} or fixed:BITS:FRAC, "
        f"with BITS from 1 to {MAX_BITS} and FRAC at most BITS"
    )


def document_model(
    name: str, root: Document, precision: Precision | None = None
) -> tuple[Transformer, Rounding]:
    """As `rounded_model`, for a document that has no text in which to place an error."""
    return rounded_model(JsonValue(name, None, root), precision)


def rounded_model(root: JsonValue, precision: Precision | None) -> tuple[Transformer, Rounding]:
    """With no `precision` the document keeps its own, which must hold every weight."""
    if root.get("model_type"):
        raise InputError("this describes a Hugging Face model; import its folder", Place(root.name))
    root["format"].choice([TAG, NEXT_TOKEN_TAG])
    report = Rounding()

    def walk(value: Any, path: _Path) -> Any:
        if isinstance(value, dict):
            return {key: walk(member, (*path, key)) for key, member in value.items()}
        if (reals := transformer.finite_reals(value)) is None:
            is_list = isinstance(value, list) and len(path) < 8  # No part lies deeper.
            return [walk(x, (*path, k)) for k, x in enumerate(value)] if is_list else value
        if path[0] in ("precision", "context") or path[-2:] in _DOUBLES:
            return value
        report.weights += reals.size
        return value if precision is None else _rounded(reals, precision, path, report)

    data = walk(root.data, ())
    if precision is not None:
        data["precision"] = precision_document(precision)
    return transformer.parse(replace(root, raw=data), None, None), report


@quietly
def _rounded(reals: Doubles, precision: Precision, path: _Path, report: Rounding) -> Doubles:
    nearest = np.asarray(precision.real(precision.nearest(reals)))
    if isinstance(precision, Fixed):
        saturated = abs(nearest - reals) > 0.5 ** (precision.frac + 1)
    else:
        saturated = np.isinf(nearest)
        nearest = np.clip(nearest, -largest(precision), largest(precision))
    errors = abs(nearest - reals)
    report.changed += int(np.count_nonzero(errors))
    report.saturated += int(np.count_nonzero(saturated))
    if (error := float(errors.max(initial=0))) > report.largest_error:
        part = path[:-1] if isinstance(path[-1], int) else path
        report.largest_error, report.largest_at = error, ".".join(map(str, part))
    return np.asarray(nearest)


def largest(precision: Float) -> float:
    """The last number before infinity."""
    exponent_bits, digits = FLOAT_FORMATS[precision.format]
    return float(np.ldexp(1 - 0.5**digits, 1 << exponent_bits - 1))
