"""The forward pass of docs/arithmetic.md as a torch module, over padded batches."""

from collections.abc import Sequence
from math import inf, nan
from typing import Any

import torch
from torch import Tensor, nn

from uhaverify.errors import InputError, Place
from uhaverify.formats.symbols import outside_alphabet
from uhaverify.formats.weights import exported
from uhaverify.formats.weights.transformer_writer import Document
from uhaverify.inputs.reading import ModelLike
from uhaverify.models.attention import Mask, Side
from uhaverify.models.base import Readout
from uhaverify.models.transformer import Transformer
from uhaverify.questions.weights import load_transformer
from uhaverify.torch.arithmetic import Differentiable, Exact, straight_through

PADDING = -1


class HardTransformer(nn.Module):
    """A transformer's weights as parameters. The output is a logit, and a positive one accepts.

    After `eval()` it has the bits of `to_model()`'s evaluator, and no gradient. In training a head
    has the gradient of a softmax of `score / temperature`, which leans to the head's side by `lean`
    for each position. Its value moves from that softmax to the pick as `hardness` goes from 0 to 1.
    """

    def __init__(self, model: ModelLike) -> None:
        super().__init__()
        source = load_transformer(model)
        if source.pools:
            raise InputError("the module has leftmost and rightmost heads only", Place(source.name))
        self.alphabet, self.readout = source.alphabet, source.readout
        self.precision = source.precision
        self.temperature, self.lean, self.hardness = 1.0, 0.5, 1.0
        self._outline, tensors = exported.split(source)
        dtype = getattr(torch, exported.storage(self.precision))
        self.weights = nn.ParameterDict()
        for name, array in tensors.items():  # Torch keeps the dot for submodules.
            self.weights[name.replace(".", "/")] = nn.Parameter(torch.tensor(array, dtype=dtype))

    def to_model(self) -> Transformer:
        """With each weight rounded to the nearest number of the precision."""
        arrays = {name: x.detach().cpu().double().numpy() for name, x in self._named().items()}
        for name, parameter in self._named().items():
            if not parameter.isfinite().all():
                raise InputError(f"the parameter {name} is not finite")
        return exported.assembled("the module", self._outline, arrays, self.precision)[0]

    def encode(self, words: Sequence[Sequence[str]]) -> Tensor:
        """A row of indices into the alphabet for each word, filled up with `PADDING`."""
        index = {symbol: k for k, symbol in enumerate(self.alphabet)}
        if strangers := {symbol for word in words for symbol in word} - set(index):
            raise InputError(outside_alphabet(min(strangers), self.alphabet))
        width = max(map(len, words), default=0)
        rows = [[index[s] for s in word] + [PADDING] * (width - len(word)) for word in words]
        return torch.tensor(rows, dtype=torch.long).reshape(len(words), width)

    def forward(self, tokens: Tensor) -> Tensor:
        """A logit for each row of `encode`; 0 for the empty word under `last`."""
        arithmetic = (Differentiable if self.training else Exact)(self.precision)
        weights = {name: arithmetic.weight(x) for name, x in self._named().items()}
        run = _Pass(self, arithmetic, exported.joined(self._outline, weights))
        return run.logits(tokens.to(weights["embedding"].device)).to(self.weights["embedding"])

    def _named(self) -> dict[str, Tensor]:
        return {name.replace("/", "."): parameter for name, parameter in self.weights.items()}


class _Pass:
    """Activations are indexed by word, position and coordinate."""

    def __init__(self, module: HardTransformer, arithmetic: Exact, root: Document) -> None:
        self.module, self.arithmetic, self.root = module, arithmetic, root

    def logits(self, tokens: Tensor) -> Tensor:
        readout, output = self.module.readout, self.root["output"]
        x, seen, first = self.embedded(tokens)
        for layer in self.root["layers"]:
            x = self.layer(layer, x, seen)
        lengths = (tokens != PADDING).sum(1)
        at = (first + lengths - int(readout is Readout.LAST)) * int(readout is not Readout.START)
        x = self.normed(output, None, x[torch.arange(len(x)), at])
        logits = self.arithmetic.affine(output["weight"][None], x, output["bias"])[:, 0]
        return torch.where(lengths == 0, 0.0, logits) if readout is Readout.LAST else logits

    def embedded(self, tokens: Tensor) -> tuple[Tensor, Tensor, int]:
        """The activations, which of them other positions see, and the first symbol's index.

        Markers fill each row, at least one of them. The first is the end marker, and none is seen.
        """
        root, marker = self.root, len(self.module.alphabet)
        unused = torch.zeros_like(root["embedding"][0])
        rows = torch.vstack([root["embedding"], *(root.get(k, unused) for k in ("marker", "bos"))])
        first = int("bos" in root or self.module.readout is Readout.START)
        tokens = nn.functional.pad(
            torch.where(tokens == PADDING, marker, tokens), (0, 1), value=marker
        )
        tokens = nn.functional.pad(tokens, (first, 0), value=marker + ("bos" in root))
        x = rows[tokens]
        if positions := root.get("positions"):
            table, before = positions["table"], torch.arange(tokens.shape[1])
            periodic = positions["extend"] == "periodic"
            row = before % len(table) if periodic else before.clip(max=len(table) - 1)
            x = self.arithmetic.total(x, [table[row]])
        return x, tokens != marker, first

    def layer(self, layer: Document, x: Tensor, seen: Tensor) -> Tensor:
        arithmetic, read = self.arithmetic, self.normed(layer, "before", x)
        terms = [self.head(head, read, seen) for head in layer["heads"]]
        terms += [layer["bias"]] if "bias" in layer else []
        y = self.normed(layer, "after", arithmetic.total(x, terms))
        if (ffn := layer.get("ffn")) is None:
            return y
        z = arithmetic.affine(ffn["w1"], self.normed(ffn, "before", y), ffn["b1"])
        z = arithmetic.gelu(z) if ffn.get("activation") == "gelu" else torch.where(z <= 0, 0.0, z)
        y = arithmetic.total(y, [arithmetic.affine(ffn["w2"], z, ffn["b2"])])
        return self.normed(ffn, "after", y)

    def normed(self, owner: Document, place: str | None, x: Tensor) -> Tensor:
        norm: Any = owner.get("norm")
        if norm is None or norm.get("place") != place:
            return x
        return self.arithmetic.norm(x, norm["weight"], norm["bias"], norm["eps"])

    def head(self, head: Document, x: Tensor, seen: Tensor) -> Tensor:
        arithmetic, module = self.arithmetic, self.module
        queries, keys, values = (
            arithmetic.affine(head[name], x, head.get(f"{name}_bias"))
            for name in ("query", "key", "value")
        )
        if "projection" in head:
            values = arithmetic.affine(head["projection"], values)
        scores = arithmetic.affine(keys, queries)
        if "scale" in head:
            scores = arithmetic.round(scores * head["scale"])
        j = torch.arange(x.shape[1], device=x.device)
        visible = _visible(Mask(head["mask"]), j[:, None], j, seen[:, None])
        sees = visible.any(-1, keepdim=True)
        preference = j + 1 if head["attention"] == Side.RIGHTMOST else len(j) - j
        best = torch.where(visible, scores, -inf).amax(-1, keepdim=True)
        picks = (preference * (visible & (scores == best))).argmax(-1, keepdim=True)
        fetched = values.gather(1, picks.expand_as(values))
        if module.training:
            leaning = scores / module.temperature + module.lean * preference
            shares = torch.where(visible | ~sees, leaning, -inf).softmax(-1)
            # The pick's value has its own gradient, so the surrogate's goes to the scores alone.
            fetched = fetched + straight_through(torch.zeros_like(x), shares @ values.detach())
            fetched = torch.lerp(shares @ values, fetched, module.hardness)
        return torch.where(sees, torch.where(best.isnan(), nan, fetched), 0.0)


def _visible(mask: Mask, i: Tensor, j: Tensor, seen: Tensor) -> Tensor:
    others = ((j < i) & mask.sees_before) | ((i < j) & mask.sees_after)
    return (others & seen) | ((i == j) & mask.sees_self)
