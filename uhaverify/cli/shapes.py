"""The options for a transformer's shape, which `synth` and `separate --search` share."""

from typing import TypedDict

import click

from uhaverify.cli.options import group

_SIZES = {
    "layers": "Layers.",
    "heads": "Heads in each layer.",
    "dim": "Width.",
    "key_dim": "Width of queries and keys.",
    "hidden": "Feed-forward units, or 0.",
    "bits": "Bits of each number.",
    "frac": "Bits after the point.",
}
NAMES = (*_SIZES, "mask")


class ShapeOptions(TypedDict):
    layers: int | None
    heads: int | None
    dim: int | None
    key_dim: int | None
    hidden: int | None
    bits: int | None
    frac: int | None
    mask: str


shape = group(
    *(click.option(f"--{x.replace('_', '-')}", type=int, help=text) for x, text in _SIZES.items()),
    click.option(
        "--mask", default="j<i", metavar="MASK", help="j<i (default), j<=i, i<j, i<=j or 1."
    ),
)
