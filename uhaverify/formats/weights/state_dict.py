"""The state dict of a PyTorch encoder, as a transformer's document.

The model is taken to be: Embedding times a scale, plus positions; TransformerEncoderLayers; perhaps
a LayerNorm; and a Linear at one position. Its input is <bos>, the word and <eos>, if it has those.
"""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from uhaverify.errors import InputError
from uhaverify.formats.weights.state_dict_parts import Parts, bias_of, find_parts
from uhaverify.formats.weights.tensors import TensorFile
from uhaverify.formats.weights.transformer_writer import TAG, Document
from uhaverify.models.attention import Mask, Pooling, Side
from uhaverify.models.base import Readout
from uhaverify.models.precision import FLOAT_FORMATS, Doubles, Float, Precision, quietly
from uhaverify.models.transformer import Activation

BOS, EOS = "<bos>", "<eos>"
_UNUSED = ("<pad", "<unused")
# What other vocabularies call these rows. Read as symbols, they would give another model.
_OTHER_NAMES = {
    BOS: r"(?i:[<\[]\|?(bos|sos|cls|start|s)\|?[>\]])|BOS|SOS|CLS",
    EOS: r"(?i:[<\[]\|?(eos|end|/s|endoftext)\|?[>\]])|EOS",
    "<pad>": r"(?i:[<\[]\|?pad\|?[>\]])|PAD",
}

_CHOICES: dict[str, Sequence[object]] = {
    "attention": [*Side, *Pooling],
    "mask": [*Mask],
    "readout": [*Readout],
    "norm": ["before", "after"],
    "activation": [*Activation],
    "extend": ["periodic", "constant"],
    "accept_class": [0, 1],
}
_ALWAYS_NEEDED = {
    "alphabet": "the embedding's rows in order, with any <bos>, <eos> and <pad>",
    "heads": "nhead",
    "attention": "torch's own is soft",
    "mask": "j<=i is causal, and 1 is no mask",
    "readout": "at <eos>, at <bos>, or at the last symbol",
    "norm": "torch's default is after; norm_first=True is before",
    "activation": "torch's default is relu",
    "eps": "layer_norm_eps; torch's default is 1e-5",
    "embedding_scale": "what multiplies the embedding: 1 if nothing, or sqrt for sqrt(d_model)",
}


@dataclass(frozen=True)
class Architecture:
    """What a state dict does not say. The fields are named like the options of `import`."""

    alphabet: Sequence[str] | None = None
    heads: int | None = None
    attention: str | None = None
    mask: str | None = None
    readout: str | None = None
    norm: str | None = None
    activation: str | None = None
    eps: float | None = None
    embedding_scale: float | str | None = None
    extend: str | None = None
    accept_class: int | None = None
    parts: Mapping[str, str] = field(default_factory=dict)

    @property
    def given(self) -> list[str]:
        return [_option(name) for name, value in vars(self).items() if value not in (None, {})]


def state_dict_document(
    file: TensorFile, said: Architecture, precision: Precision | None
) -> tuple[Document, Precision, list[str]]:
    """The document, its precision and the names that `said` leaves out.

    The weights are not yet rounded. With no `precision`, it is the one they were stored in.
    """
    for name, choices in _CHOICES.items():
        if (value := getattr(said, name)) not in (None, *choices):
            raise InputError(f"{_option(name)} is one of {_listed(choices)}, not {value!r}")
    _check_row_names(said.alphabet or ())
    parts = find_parts(file.tensors, said.parts, len(said.alphabet) if said.alphabet else None)
    if precision is None and len(file.formats) == 1 and min(file.formats) in FLOAT_FORMATS:
        precision = Float(min(file.formats))
    missing = [*_missing(said, parts, file.tensors), *parts.questions]
    if precision is None:
        missing.append(f"--precision: the tensors are {' and '.join(sorted(file.formats))}")
    if missing or precision is None:
        lines = ["a state dict does not say how it is run; give these options:", *missing]
        raise InputError("\n  ".join(lines))
    _check_tokens(said, len(parts.layers))
    return _Reader(file.tensors, parts, said).document(), precision, parts.left_out


def _check_row_names(rows: Sequence[str]) -> None:
    for ours, others in _OTHER_NAMES.items():
        for row in rows:
            if ours not in rows and re.fullmatch(others, row):
                raise InputError(
                    f"--alphabet: {row} would be an ordinary symbol; name its row {ours} if it is "
                    "that token, <unused> if it is never in the input, or else a plainer name"
                )


def _missing(said: Architecture, parts: Parts, tensors: Mapping[str, Doubles]) -> list[str]:
    needed = dict(_ALWAYS_NEEDED)
    # Until the alphabet is known and all doubts are settled, these could be other tensors.
    settled = said.alphabet is not None and not parts.questions
    if parts.positions:
        table = f" {parts.positions}" if settled else ""
        needed["extend"] = f"how the table of positions{table} goes on past its last row"
    elif said.extend is not None:
        raise InputError("--extend was given, but the file has no table of positions")
    if len(tensors[parts.output]) == 2:
        needed["accept_class"] = "which of the two outputs means accept"
    elif said.accept_class is not None and settled:
        raise InputError(f"--accept-class was given, but {parts.output} has one output")
    return [
        f"{_option(name)} {'|'.join(map(str, _CHOICES.get(name, [])))}".strip() + f": {hint}"
        for name, hint in needed.items()
        if getattr(said, name) is None
    ]


def _check_tokens(said: Architecture, layers: int) -> None:
    """Our end marker is hidden from the other positions, and torch's <eos> is not."""
    assert said.alphabet and said.mask and said.readout
    mask, readout = Mask(said.mask), Readout(said.readout)
    token = {Readout.END: EOS, Readout.START: BOS}.get(readout)
    if token and token not in said.alphabet:
        raise InputError(f"--readout {readout} reads the answer at {token}, which --alphabet lacks")
    # What the symbols see reaches <eos> only through a later layer that looks back.
    matters = mask is Mask.ALL and layers > 1 if readout is Readout.END else mask.sees_after
    if EOS in said.alphabet and matters:
        raise InputError(
            f"under --mask {mask} other positions attend to {EOS}, which is not modelled, so the "
            "answers would differ from torch's; if it is never in the input, name its row <unused>"
        )


class _Reader:
    def __init__(self, tensors: Mapping[str, Doubles], parts: Parts, said: Architecture) -> None:
        self.tensors, self.parts, self.said, self.dim = tensors, parts, said, parts.dim
        assert said.heads is not None and said.eps is not None
        if said.heads < 1 or self.dim % said.heads:
            raise InputError(f"--heads {said.heads} does not divide the width, {self.dim}")
        if not 0 < said.eps < math.inf:
            raise InputError(f"--eps must be a positive number, not {said.eps}")
        self.heads = said.heads

    @quietly
    def document(self) -> Document:
        said, parts = self.said, self.parts
        scaled = self.tensors[parts.embedding] * self.embedding_scale()
        rows = dict(zip(said.alphabet or (), scaled, strict=True))
        bos, eos = rows.pop(BOS, None), rows.pop(EOS, None)
        symbols = {
            s: row for s, row in rows.items() if not (s.startswith(_UNUSED) and s[-1] == ">")
        }
        root: Document = {"format": TAG, "alphabet": list(symbols), "readout": said.readout}
        root |= {"embedding": symbols, "bos": bos}  # A member that is None counts as absent.
        root["marker"] = eos if said.readout == Readout.END else None
        if parts.positions:
            table = self.tensors[parts.positions].reshape(-1, self.dim)
            root["positions"] = {"table": table, "extend": said.extend}
        return root | {"layers": list(map(self.layer, parts.layers)), "output": self.output()}

    def embedding_scale(self) -> float:
        given = self.said.embedding_scale
        try:
            if math.isfinite(
                scale := math.sqrt(self.dim) if given == "sqrt" else float(f"{given}")
            ):
                return scale
        except ValueError:
            pass
        raise InputError(f"--embedding-scale is a number or sqrt, not {given!r}")

    def layer(self, prefix: str) -> Document:
        dim, size, said = self.dim, self.dim // self.heads, self.said
        packed, packed_bias = self.affine(f"{prefix}self_attn.in_proj_weight", 3 * dim, dim)
        projection, bias = self.affine(f"{prefix}self_attn.out_proj.weight", dim, dim)
        heads = []
        for k in range(self.heads):
            head: Document = {"attention": said.attention, "mask": said.mask}
            # The rows are all queries, all keys, then all values; a head has a run of each.
            for block, name in enumerate(("query", "key", "value")):
                rows = slice(block * dim + k * size, block * dim + (k + 1) * size)
                head[name] = packed[rows]
                head[f"{name}_bias"] = None if packed_bias is None else packed_bias[rows]
            columns = projection[:, k * size : (k + 1) * size]
            heads.append(head | {"projection": columns, "scale": math.sqrt(1 / size)})
        hidden = self.tensors.get(f"{prefix}linear1.weight", np.zeros(0)).size // dim
        w1, b1 = self.biased(f"{prefix}linear1.weight", hidden, dim)
        w2, b2 = self.biased(f"{prefix}linear2.weight", dim, hidden)
        first, second = (self.norm(f"{prefix}norm{k}.weight") | {"place": said.norm} for k in "12")
        ffn = {"w1": w1, "b1": b1, "w2": w2, "b2": b2, "activation": said.activation}
        return {"heads": heads, "bias": bias, "norm": first, "ffn": ffn | {"norm": second}}

    def output(self) -> Document:
        name, accept = self.parts.output, self.said.accept_class
        weight, bias = (
            part[0] if accept is None else part[accept] - part[1 - accept]
            for part in self.biased(name, *self.tensors[name].shape)
        )
        norm = self.parts.norm and self.norm(self.parts.norm)
        return {"weight": weight, "bias": float(bias), "norm": norm}

    def norm(self, name: str) -> Document:
        weight, bias = self.biased(name, self.dim)
        return {"weight": weight, "bias": bias, "eps": self.said.eps}

    def biased(self, name: str, *shape: int) -> tuple[Doubles, Doubles]:
        weight, bias = self.affine(name, *shape)
        return weight, np.zeros(shape[0]) if bias is None else bias

    def affine(self, name: str, *shape: int) -> tuple[Doubles, Doubles | None]:
        bias = bias_of(name)
        weight = self.shaped(name, shape)
        return weight, self.shaped(bias, shape[:1]) if bias in self.tensors else None

    def shaped(self, name: str, shape: tuple[int, ...]) -> Doubles:
        if name not in self.tensors:
            raise InputError(f"the tensor {name} is missing")
        if (found := self.tensors[name].shape) != shape:
            raise InputError(f"the tensor {name} has the shape {list(found)}, not {list(shape)}")
        return self.tensors[name]


def _option(name: str) -> str:
    return "--part" if name == "parts" else f"--{name.replace('_', '-')}"


def _listed(choices: Sequence[object]) -> str:
    return ", ".join(map(str, choices))
