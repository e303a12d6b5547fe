"""The tensors of GPT-2 and of Llama, as a next-token model's document."""

from abc import ABC, abstractmethod
from collections.abc import Sequence

import numpy as np

from uhaverify.errors import InputError
from uhaverify.formats.symbols import excerpt
from uhaverify.formats.weights.documents import (
    Affine,
    next_token_root,
    shaped,
    split_heads,
    unpacked,
    with_bias,
)
from uhaverify.formats.weights.hugging_face.config import Config
from uhaverify.formats.weights.transformer_writer import Document
from uhaverify.models.precision import Doubles

_HEAD = "lm_head.weight"


def folder_document(config: Config, tensors: dict[str, Doubles], names: Sequence[str]) -> Document:
    """Accounts for every tensor. The weights are not yet rounded."""
    reader = (_Gpt2 if config.family == "gpt2" else _Llama)(config, tensors)
    root = reader.document(names)
    if strangers := ", ".join(sorted(tensors.keys() - reader.used)):
        raise InputError(f"the model in config.json has no place for {excerpt(strangers, 400)}")
    return root


class _FamilyReader(ABC):
    """The tensors other than the head have the `prefix`, unless the body was saved alone."""

    prefix: str
    embedding: str
    final_norm: str

    def __init__(self, config: Config, tensors: dict[str, Doubles]) -> None:
        self.config, self.tensors, self.used = config, tensors, set[str]()
        if not any(name.startswith(self.prefix) for name in tensors):
            self.prefix = ""

    def document(self, names: Sequence[str]) -> Document:
        embedding, head = self.tables()
        output = {"weight": head, "bias": np.zeros(len(head)), "norm": self.norm(self.final_norm)}
        rest = {"layers": list(map(self.layer, range(self.config.layers))), "output": output}
        return next_token_root(names, embedding) | self.positions() | rest

    def tables(self) -> tuple[Doubles, Doubles]:
        """The embedding and the head. Of a tied pair, either may be stored."""
        names = [self.prefix + self.embedding, _HEAD]
        is_tied = self.config.is_on("tie_word_embeddings")
        if is_tied:
            names = [name for name in names if name in self.tensors] or names
        self.used.update(names)
        tables = [shaped(self.tensors, n, self.config.tokens, self.config.width) for n in names]
        if is_tied and not np.array_equal(tables[0], tables[-1]):
            raise InputError(f"tie_word_embeddings is true, but {' and '.join(names)} differ")
        return tables[0], tables[-1]

    def take(self, name: str, *shape: int) -> Doubles:
        self.used.add(self.prefix + name)
        return shaped(self.tensors, self.prefix + name, *shape)

    def attention(self, inputs: Sequence[Affine], out: Affine, **settings: object) -> Document:
        heads = split_heads(inputs, out[0], self.config.heads)
        kind = {"attention": "soft", "mask": "j<=i"}
        return {"heads": [head | kind | settings for head in heads], "bias": out[1]}

    def feed_forward(self, first: Affine, second: Affine, norm: str) -> Document:
        (w1, b1), (w2, b2) = with_bias(first), with_bias(second)
        ffn = {"w1": w1, "b1": b1, "w2": w2, "b2": b2, "activation": self.config.activation}
        return ffn | {"norm": self.norm(norm) | {"place": "before"}}

    @abstractmethod
    def norm(self, name: str) -> Document: ...

    @abstractmethod
    def positions(self) -> Document: ...

    @abstractmethod
    def layer(self, depth: int) -> Document: ...


class _Gpt2(_FamilyReader):
    prefix, embedding, final_norm = "transformer.", "wte.weight", "ln_f"

    def norm(self, name: str) -> Document:
        parts = {key: self.take(f"{name}.{key}", self.config.width) for key in ("weight", "bias")}
        return {**parts, "eps": self.config.eps}

    def positions(self) -> Document:
        table = self.take("wpe.weight", self.config.context, self.config.width)
        return {"positions": {"table": table, "extend": "end"}}

    def layer(self, depth: int) -> Document:
        config, width, at = self.config, self.config.width, f"h.{depth}"

        def linear(name: str, rows: int, columns: int) -> Affine:
            """GPT-2 stores a column for each output."""
            weight = self.take(f"{at}.{name}.weight", columns, rows)
            return weight.T, self.take(f"{at}.{name}.bias", rows)

        scale = config.head_size**-0.5 if config.is_on("scale_attn_weights") else 1.0
        scale /= depth + 1 if config.is_on("scale_attn_by_inverse_layer_idx") else 1
        inputs = unpacked(linear("attn.c_attn", 3 * width, width))
        up, down = (
            linear("mlp.c_fc", config.hidden, width),
            linear("mlp.c_proj", width, config.hidden),
        )
        return self.attention(inputs, linear("attn.c_proj", width, width), scale=scale) | {
            "norm": self.norm(f"{at}.ln_1") | {"place": "before"},
            "ffn": self.feed_forward(up, down, f"{at}.ln_2"),
        }


class _Llama(_FamilyReader):
    prefix, embedding, final_norm = "model.", "embed_tokens.weight", "norm"

    def norm(self, name: str) -> Document:
        weight = self.take(f"{name}.weight", self.config.width)
        return {
            "weight": weight,
            "bias": np.zeros(len(weight)),
            "eps": self.config.eps,
            "kind": "rms",
        }

    def positions(self) -> Document:
        return {"context": self.config.context}

    def layer(self, depth: int) -> Document:
        config, width, at = self.config, self.config.width, f"layers.{depth}"

        def linear(name: str, rows: int, columns: int, has_bias: bool) -> Affine:
            weight = self.take(f"{at}.{name}_proj.weight", rows, columns)
            return weight, self.take(f"{at}.{name}_proj.bias", rows) if has_bias else None

        size, biased, mlp_biased = (
            config.head_size,
            *map(config.is_on, ("attention_bias", "mlp_bias")),
        )
        inputs = [
            linear(f"self_attn.{name}", count * size, width, biased or config.family == "qwen2")
            for name, count in (
                ("q", config.heads),
                ("k", config.key_heads),
                ("v", config.key_heads),
            )
        ]
        out = linear("self_attn.o", width, config.heads * size, biased)
        gate, (w3, b3) = (
            linear(f"mlp.{n}", config.hidden, width, mlp_biased) for n in ("gate", "up")
        )
        down = linear("mlp.down", width, config.hidden, mlp_biased)
        ffn = self.feed_forward(gate, down, f"{at}.post_attention_layernorm")
        return self.attention(
            inputs, out, scale=size**-0.5, rotary={"base": config.rotary_base}
        ) | {
            "norm": self.norm(f"{at}.input_layernorm") | {"place": "before"},
            "ffn": ffn | {"w3": w3, "b3": b3},
        }
