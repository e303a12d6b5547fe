"""The state dict of a PyTorch encoder, as a transformer.

The model is taken to be: Embedding times a scale, plus positions; TransformerEncoderLayers; perhaps
a LayerNorm; and a Linear at one position or at each. Its input is <bos>, the word and <eos>, if it
has those.
"""

import math
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace

import numpy as np

from uhaverify.errors import InputError
from uhaverify.formats.weights.documents import (
    BOS_AND_EOS,
    MAX_WEIGHTS,
    Affine,
    next_token_root,
    shaped,
    split_heads,
    unpacked,
    with_bias,
)
from uhaverify.formats.weights.rounding import Rounding, document_model
from uhaverify.formats.weights.row_names import check_row_names
from uhaverify.formats.weights.state_dict_parts import Parts, bias_of, find_parts
from uhaverify.formats.weights.tensors import TensorFile
from uhaverify.formats.weights.transformer_writer import TAG, Document
from uhaverify.models.attention import Mask, Pooling, Side
from uhaverify.models.base import Readout
from uhaverify.models.precision import FLOAT_FORMATS, Doubles, Float, Precision, float_type, quietly
from uhaverify.models.transformer import Activation, Extend, Rotary, Transformer
from uhaverify.models.transformer.functions import cos_sin
from uhaverify.models.transformer.predictor import BOS, EOS

_UNUSED = ("<pad", "<unused")
_EACH = "each"
_SINUSOID_BASE = 10000.0

_CHOICES: dict[str, Sequence[object]] = {
    "attention": [*Side, *Pooling],
    "mask": [*Mask],
    "readout": [*Readout, _EACH],
    "norm": ["before", "after"],
    "activation": [*Activation],
    "extend": [*Extend],
    "accept_class": [0, 1],
    "empty_word": ["reject"],
}
_ALWAYS_NEEDED = {
    "alphabet": "the embedding's rows in order, with any <bos>, <eos> and <pad>",
    "heads": "nhead",
    "attention": "torch's own is soft",
    "mask": "j<=i is causal, and 1 is no mask",
    "readout": "at <eos>, <bos> or the last symbol; each predicts the next token",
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
    sinusoidal: int | None = None
    accept_class: int | None = None
    empty_word: str | None = None
    parts: Mapping[str, str] = field(default_factory=dict)

    @property
    def given(self) -> list[str]:
        return [_option(name) for name, value in vars(self).items() if value not in (None, {})]


def state_dict_model(
    name: str, file: TensorFile, said: Architecture, precision: Precision | None
) -> tuple[Transformer, Rounding, tuple[str, ...]]:
    """The model, and the names that `said` leaves out.

    With no `precision`, it is the one that the weights were stored in.
    """
    for key, choices in _CHOICES.items():
        if (value := getattr(said, key)) not in (None, *choices):
            listed = ", ".join(map(str, choices))
            raise InputError(f"{_option(key)} is one of {listed}, not {value!r}")
    check_row_names(said.alphabet or ())
    parts = _parts(file.tensors, said)
    if precision is None and len(file.formats) == 1 and min(file.formats) in FLOAT_FORMATS:
        precision = Float(min(file.formats))
    missing = [*_missing(said, parts, file.tensors), *parts.questions]
    if precision is None:
        missing.append(f"--precision: the tensors are {' and '.join(sorted(file.formats))}")
    if missing or precision is None:
        lines = ["a state dict does not say how it is run; give these options:", *missing]
        raise InputError("\n  ".join(lines))
    _check_tokens(said, len(parts.layers))
    document = _Reader(file.tensors, parts, said).document()
    model, rounding = document_model(name, document, precision)
    if said.accept_class == 0:
        model = _accepting_draws(model)
    if said.readout == Readout.LAST and model.bos is not None and not said.empty_word:
        _check_empty_word(model)
    return model, rounding, tuple(parts.left_out)


@quietly
def _accepting_draws(model: Transformer) -> Transformer:
    """Argmax gives a draw to class 0. With the next bias up, an output of 0 becomes positive."""
    precision, bias = model.precision, model.output.bias
    if isinstance(precision, Float):
        held = float_type(precision.format)
        raised = np.nextafter(bias.astype(held), held(np.inf)).astype(bias.dtype)
        has_room = np.isfinite(raised)
    else:
        raised = bias + 1
        has_room = max(int(raised), 1) <= precision.highest
    if not has_room:
        raise InputError(
            f"{precision} has no room above the output's bias, so a draw cannot accept"
        )
    return model.changed(output=replace(model.output, bias=np.asarray(raised)))


def _check_empty_word(model: Transformer) -> None:
    if model.logit(model.final([()], 0))[0] > 0:
        raise InputError(
            f"read at {BOS}, this model accepts the empty word, which --readout last always "
            "rejects; give --empty-word reject if it is never run on that word, or to ask about "
            "the others with --min-len 1"
        )


def _parts(tensors: Mapping[str, Doubles], said: Architecture) -> Parts:
    tokens = len(said.alphabet) if said.alphabet else None
    try:
        return find_parts(tensors, said.parts, tokens, predicts=said.readout == _EACH)
    except InputError:
        if said.readout is None:  # The options are yet to be asked for, and `each` may fit.
            with suppress(InputError):
                return find_parts(tensors, said.parts, tokens, predicts=True)
        raise


def _missing(said: Architecture, parts: Parts, tensors: Mapping[str, Doubles]) -> list[str]:
    needed = dict(_ALWAYS_NEEDED)
    # Until the alphabet is known and all doubts are settled, these could be other tensors.
    settled = said.alphabet is not None and not parts.questions
    if parts.positions and said.sinusoidal is not None:
        raise InputError(f"--sinusoidal was given, but {parts.positions} is a table of positions")
    if parts.positions:
        table = f" {parts.positions}" if settled else ""
        needed["extend"] = f"how the table of positions{table} goes on past its last row"
    elif said.extend is not None and said.sinusoidal is None:
        raise InputError("--extend was given, but the file has no table of positions")
    if said.empty_word and said.readout not in (None, Readout.LAST):
        raise InputError("--empty-word goes with --readout last")
    if said.readout == _EACH:
        if said.accept_class is not None:
            raise InputError("--accept-class was given, but --readout each has no classes")
    elif len(tensors[parts.output]) == 2:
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
    mask, rows = Mask(said.mask), {*said.alphabet}
    if BOS_AND_EOS in rows:
        rows |= {BOS, EOS}
    if said.readout == _EACH:
        if mask.sees_after:
            raise InputError(f"under --mask {mask} a position sees the token that it is to predict")
        return
    readout = Readout(said.readout)
    token = {Readout.END: EOS, Readout.START: BOS}.get(readout)
    if token and token not in rows:
        raise InputError(f"--readout {readout} reads the answer at {token}, which --alphabet lacks")
    # What the symbols see reaches <eos> only through a later layer that looks back.
    matters = mask is Mask.ALL and layers > 1 if readout is Readout.END else mask.sees_after
    if EOS in rows and matters:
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
        names = said.alphabet or ()
        root = next_token_root(names, scaled) if said.readout == _EACH else self.classifier(scaled)
        if (table := self.positions()) is not None:
            root["positions"] = {"table": table, "extend": said.extend or Extend.END}
        return root | {"layers": list(map(self.layer, parts.layers)), "output": self.output()}

    def classifier(self, embedding: Doubles) -> Document:
        rows, readout = (
            dict(zip(self.said.alphabet or (), embedding, strict=True)),
            self.said.readout,
        )
        both = rows.pop(BOS_AND_EOS, None)
        bos, eos = rows.pop(BOS, both), rows.pop(EOS, both)
        symbols = {
            s: row for s, row in rows.items() if not (s.startswith(_UNUSED) and s[-1] == ">")
        }
        root: Document = {"format": TAG, "alphabet": list(symbols), "readout": readout}
        root |= {"embedding": symbols, "bos": bos}  # A member that is None counts as absent.
        return root | {"marker": eos if readout == Readout.END else None}

    def positions(self) -> Doubles | None:
        if self.parts.positions:
            return self.tensors[self.parts.positions].reshape(-1, self.dim)
        if (rows := self.said.sinusoidal) is None:
            return None
        if not 0 < rows <= MAX_WEIGHTS // self.dim:
            raise InputError(f"--sinusoidal takes from 1 to {MAX_WEIGHTS // self.dim:,} rows")
        cos, sin = cos_sin(Rotary(_SINUSOID_BASE).angles(self.dim, np.arange(rows)))
        return np.stack([sin, cos], axis=-1).reshape(rows, -1)[:, : self.dim]

    def embedding_scale(self) -> float:
        given = self.said.embedding_scale
        with suppress(ValueError):
            scale = math.sqrt(self.dim) if given == "sqrt" else float(f"{given}")
            if math.isfinite(scale):
                return scale
        raise InputError(f"--embedding-scale is a number or sqrt, not {given!r}")

    def layer(self, prefix: str) -> Document:
        dim, size, said = self.dim, self.dim // self.heads, self.said
        packed = self.affine(f"{prefix}self_attn.in_proj_weight", 3 * dim, dim)
        projection, bias = self.affine(f"{prefix}self_attn.out_proj.weight", dim, dim)
        settings = {"attention": said.attention, "mask": said.mask, "scale": math.sqrt(1 / size)}
        heads = [head | settings for head in split_heads(unpacked(packed), projection, self.heads)]
        hidden = self.tensors.get(f"{prefix}linear1.weight", np.zeros(0)).size // dim
        w1, b1 = self.biased(f"{prefix}linear1.weight", hidden, dim)
        w2, b2 = self.biased(f"{prefix}linear2.weight", dim, hidden)
        first, second = (self.norm(f"{prefix}norm{k}.weight") | {"place": said.norm} for k in "12")
        ffn = {"w1": w1, "b1": b1, "w2": w2, "b2": b2, "activation": said.activation}
        return {"heads": heads, "bias": bias, "norm": first, "ffn": ffn | {"norm": second}}

    def output(self) -> Document:
        name, accept = self.parts.output, self.said.accept_class
        weight, bias = self.biased(name, *self.tensors[name].shape)
        if self.said.readout != _EACH:
            weight, bias = (
                np.asarray(part[0] if accept is None else part[accept] - part[1 - accept])
                for part in (weight, bias)
            )
        norm = self.parts.norm and self.norm(self.parts.norm)
        return {"weight": weight, "bias": bias, "norm": norm}

    def norm(self, name: str) -> Document:
        weight, bias = self.biased(name, self.dim)
        return {"weight": weight, "bias": bias, "eps": self.said.eps}

    def biased(self, name: str, *shape: int) -> tuple[Doubles, Doubles]:
        return with_bias(self.affine(name, *shape))

    def affine(self, name: str, *shape: int) -> Affine:
        weight, bias = shaped(self.tensors, name, *shape), bias_of(name)
        return weight, shaped(self.tensors, bias, shape[0]) if bias in self.tensors else None


def _option(name: str) -> str:
    return "--part" if name == "parts" else f"--{name.replace('_', '-')}"
