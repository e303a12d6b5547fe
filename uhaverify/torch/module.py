"""The forward pass of docs/transformers.md as a torch module, over padded batches."""

from collections.abc import Sequence
from math import inf, nan

import numpy as np
import torch
from torch import Tensor, nn

from uhaverify.errors import InputError, Place
from uhaverify.formats.symbols import outside_alphabet
from uhaverify.formats.weights import exported
from uhaverify.inputs.reading import ModelLike
from uhaverify.models.attention import Mask, Side
from uhaverify.models.base import Readout
from uhaverify.models.precision import Numbers
from uhaverify.models.transformer import Head, Predictor, Transformer, parts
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
        if isinstance(source, Predictor):
            raise InputError(
                "the module is a classifier, not a next-token model", Place(source.name)
            )
        self.alphabet, self.readout = source.alphabet, source.readout
        self.precision = source.precision
        self.temperature, self.lean, self.hardness = 1.0, 0.5, 1.0
        source.check_parts(parts.HARD, "the torch module")
        self._source, self.weights = source, nn.ParameterDict()
        dtype = getattr(torch, exported.storage(self.precision))

        def register(name: str, array: Numbers) -> None:
            tensor = torch.tensor(self.precision.real(array), dtype=dtype)
            self.weights[_key(name)] = nn.Parameter(tensor)

        source.with_weights(register)

    def to_model(self) -> Transformer:
        """The transformer, with each weight rounded to the nearest number of the precision."""

        def rounded(name: str, _: Numbers) -> Numbers:
            if not (parameter := self.weights[_key(name)]).isfinite().all():
                raise InputError(f"the parameter {name} is not finite")
            reals = Exact(self.precision).weight(parameter).numpy()
            return np.asarray(self.precision.nearest(reals))

        return self._source.with_weights(rounded).changed()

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
        longest = self._source.longest
        if longest is not None and (tokens[:, longest:] != PADDING).any():
            raise InputError(
                f"a word is longer than the context, which ends at {longest:,} symbols"
            )
        arithmetic = (Differentiable if self.training else Exact)(self.precision)
        model = self._source.with_weights(
            lambda name, _: arithmetic.weight(self.weights[_key(name)])
        )
        run = _Pass(self, arithmetic, model)
        return run.logits(tokens.to(model.embedding.device)).to(self.weights["embedding"])


def _key(tensor_name: str) -> str:
    """The name of a tensor's parameter. It has no dots, which torch keeps for submodules."""
    return tensor_name.replace(".", "/")


class _Pass:
    """The weights of `model` are tensors. Activations are indexed by word, position, coordinate."""

    def __init__(self, module: HardTransformer, arithmetic: Exact, model: Transformer) -> None:
        self.module, self.arithmetic, self.model = module, arithmetic, model

    def logits(self, tokens: Tensor) -> Tensor:
        model, arithmetic, readout = self.model, self.arithmetic, self.model.readout
        x, seen, first = self.embedded(tokens)
        for layer in model.layers:
            read = layer.attended(arithmetic, x)
            x = layer.finish(arithmetic, x, [self.head(head, read, seen) for head in layer.heads])
        lengths = (tokens != PADDING).sum(1)
        at = (first + lengths - int(readout is Readout.LAST)) * int(readout is not Readout.START)
        logits = model.output.of(arithmetic, x[torch.arange(len(x)), at])[:, 0]
        return torch.where(lengths == 0, 0.0, logits) if readout is Readout.LAST else logits

    def embedded(self, tokens: Tensor) -> tuple[Tensor, Tensor, int]:
        """The activations, which of them other positions see, and the first symbol's index.

        Markers fill each row, at least one of them. The first is the end marker, and none is seen.
        """
        model, marker = self.model, len(self.model.alphabet)
        has_bos, first = model.bos is not None, int(0 in model.evaluated(0))
        tokens = nn.functional.pad(
            torch.where(tokens == PADDING, marker, tokens), (0, 1), value=marker
        )
        tokens = nn.functional.pad(tokens, (first, 0), value=marker + has_bos)
        x = torch.vstack([model.embedding, *[model.bos] * has_bos])[tokens]
        if positions := model.positions:
            x = self.arithmetic.total(x, [positions.table[positions.row(np.arange(x.shape[1]))]])
        return x, tokens != marker, first

    def head(self, head: Head, x: Tensor, seen: Tensor) -> Tensor:
        arithmetic, module = self.arithmetic, self.module
        values = head.values(arithmetic, x)
        scores = head.scores(arithmetic, head.queries(arithmetic, x), head.keys(arithmetic, x))
        j = torch.arange(x.shape[1], device=x.device)
        visible = _visible(head.mask, j[:, None], j, seen[:, None])
        sees = visible.any(-1, keepdim=True)
        preference = j + 1 if head.side is Side.RIGHTMOST else len(j) - j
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
