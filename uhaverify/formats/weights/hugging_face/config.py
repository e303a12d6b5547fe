"""`config.json`. Each key is modelled, known to leave the logits alone, or refused."""

import json
import re
import sys
from dataclasses import dataclass
from typing import Any

from uhaverify.errors import InputError, Place
from uhaverify.formats.json_document import JsonValue
from uhaverify.formats.weights.documents import MAX_WEIGHTS
from uhaverify.models.transformer import Activation

_ACTIVATIONS = {
    "relu": Activation.RELU,
    **dict.fromkeys(["gelu", "gelu_python"], Activation.GELU),
    **dict.fromkeys(["gelu_new", "gelu_fast", "gelu_accurate"], Activation.GELU_TANH),
    **dict.fromkeys(["gelu_pytorch_tanh", "gelu_python_tanh"], Activation.GELU_TANH),
    **dict.fromkeys(["silu", "swish"], Activation.SILU),
}

# The keys that are modelled, each with the value that transformers gives it when it is absent.
_ROTARY: dict[str, Any] = {
    "vocab_size": 32000,
    "hidden_size": 4096,
    "num_hidden_layers": 32,
    "num_attention_heads": 32,
    "head_dim": None,
    "hidden_act": "silu",
    "rms_norm_eps": 1e-6,
    "rope_theta": 10000.0,
    "rope_scaling": None,
    "rope_parameters": None,
    "tie_word_embeddings": False,
    "bos_token_id": 1,
    "eos_token_id": 2,
}
DEFAULTS: dict[str, dict[str, Any]] = {
    "gpt2": {
        "vocab_size": 50257,
        "n_positions": 1024,
        "n_embd": 768,
        "n_layer": 12,
        "n_head": 12,
        "n_inner": None,
        "activation_function": "gelu_new",
        "layer_norm_epsilon": 1e-5,
        "scale_attn_weights": True,
        "scale_attn_by_inverse_layer_idx": False,
        "tie_word_embeddings": True,
        "bos_token_id": 50256,
        "eos_token_id": 50256,
    },
    "llama": {
        **_ROTARY,
        "intermediate_size": 11008,
        "num_key_value_heads": None,
        "max_position_embeddings": 2048,
        "attention_bias": False,
        "mlp_bias": False,
    },
    "mistral": {
        **_ROTARY,
        "intermediate_size": 14336,
        "num_key_value_heads": 8,
        "max_position_embeddings": 131072,
        "sliding_window": 4096,
    },
    "qwen2": {
        **_ROTARY,
        "vocab_size": 151936,
        "intermediate_size": 22016,
        "num_key_value_heads": 32,
        "max_position_embeddings": 32768,
        "use_sliding_window": False,
        "sliding_window": 4096,
        "max_window_layers": 28,
        "layer_types": None,
        "bos_token_id": None,
        "eos_token_id": None,
    },
}

_ONLY_VALUES: dict[str, Any] = {
    **dict.fromkeys(["add_cross_attention", "is_encoder_decoder", "tie_encoder_decoder"], False),
    **dict.fromkeys(["rope_interleaved", "use_mrope"], False),
    "auto_map": {},
    "pruned_heads": {},
    "is_causal": True,
    "partial_rotary_factor": 1,
}
"""Switches that we model in one setting only."""

_HARMLESS = re.compile(
    # About the file, and about training.
    "model_type|architectures|transformers_version|_name_or_path|_commit_hash|(torch_)?dtype"
    "|tokenizer_class|is_llama_config|n_ctx|(pad|sep|unk|decoder_start)_token_id"
    "|initializer_range|(attn|embd|resid)_pdrop|attention_dropout|gradient_checkpointing|loss_type"
    # About other heads, whose tensors are refused.
    "|summary_(type|use_proj|activation|proj_to_labels|first_dropout)|_?num_labels|id2label"
    "|label2id|problem_type|finetuning_task|is_decoder|cross_attention_hidden_size"
    # About how the same numbers are computed, and which are returned.
    "|use_cache|pretraining_tp|reorder_and_upcast_attn|chunk_size_feed_forward|torchscript"
    "|_?attn_implementation(_autoset)?|use_bfloat16|tf_legacy_loss|return_dict(_in_generate)?"
    "|output_(attentions|hidden_states|scores|past)"
    # About what `generate` does with the logits.
    "|task_specific_params|prefix|(max|min)_length|do_sample|early_stopping|temperature|top_[kp]"
    "|typical_p|num_(beams|beam_groups|return_sequences)|(diversity|length|repetition)_penalty"
    "|(encoder_)?no_repeat_ngram_size|bad_words_ids|forced_[be]os_token_id|remove_invalid_values"
    "|exponential_decay_length_penalty|(begin_)?suppress_tokens"
)


_Settings = dict[str, JsonValue]
"""The value of each key, or its default."""


@dataclass(frozen=True)
class Config:
    """`family` is the key `model_type`. Each head has `head_size` coordinates."""

    settings: _Settings
    family: str
    tokens: int
    context: int
    width: int
    layers: int
    heads: int
    key_heads: int
    head_size: int
    hidden: int
    activation: Activation
    eps: float
    rotary_base: float | None = None

    def __getitem__(self, key: str) -> JsonValue:
        return self.settings[key]

    def is_on(self, key: str) -> bool:
        """False for a switch that this family does not have."""
        return key in self.settings and self[key].boolean()

    @property
    def weights(self) -> int:
        """Of the matrices, with a copy for each use of a shared one."""
        is_gpt2 = self.family == "gpt2"
        layer = 4 * self.heads * self.head_size + (2 if is_gpt2 else 3) * self.hidden
        return self.width * (2 * self.tokens + is_gpt2 * self.context + self.layers * layer)


def read_config(root: JsonValue) -> Config:
    family = root["model_type"].choice(DEFAULTS)
    at = {
        key: root[key] if key in root.data else JsonValue(root.name, None, default, (key,))
        for key, default in DEFAULTS[family].items()
    }
    config = _gpt2(at) if family == "gpt2" else _rotary(at, family)
    if config.weights > MAX_WEIGHTS:
        raise InputError(
            f"the model is too large: with its {config.tokens:,} tokens it would have about "
            f"{config.weights:,} weights, counting each use of a shared one, and the limit is "
            f"{MAX_WEIGHTS:,}; uhaverify is for small models, trained on a formal language",
            Place(root.name),
        )
    _check_others(root, *DEFAULTS[family])
    _check_window(config)
    return config


def _gpt2(at: _Settings) -> Config:
    width, heads = at["n_embd"].integer(1), at["n_head"].integer(1)
    if width % heads:
        raise at["n_head"].error(f"{heads} does not divide n_embd, {width}")
    return Config(
        at,
        "gpt2",
        tokens=at["vocab_size"].integer(1),
        context=at["n_positions"].integer(2),
        width=width,
        layers=at["n_layer"].integer(),
        heads=heads,
        key_heads=heads,
        head_size=width // heads,
        hidden=_size(at["n_inner"], 4 * width),
        activation=_ACTIVATIONS[at["activation_function"].choice(_ACTIVATIONS)],
        eps=at["layer_norm_epsilon"].positive(),
    )


def _rotary(at: _Settings, family: str) -> Config:
    width, heads = at["hidden_size"].integer(1), at["num_attention_heads"].integer(1)
    if heads % (key_heads := _size(at["num_key_value_heads"], heads)):
        raise at["num_key_value_heads"].error(f"{key_heads} does not divide the {heads} heads")
    if (head_size := _size(at["head_dim"], width // heads)) % 2 or not head_size:
        raise at["head_dim"].error(f"rotary positions need a positive even size, not {head_size}")
    # Version 4 writes rope_scaling and rope_theta, and version 5 puts both in rope_parameters.
    rope, base = (
        at["rope_scaling" if at["rope_scaling"].data else "rope_parameters"],
        at["rope_theta"],
    )
    if rope.data is not None:
        for kind in filter(None, map(rope.get, ("rope_type", "type"))):
            if kind.data != "default":
                raise _not_modelled(kind, "default")
        _check_others(rope, "rope_type", "type", "rope_theta")
        base = rope.get("rope_theta") or base
    return Config(
        at,
        family,
        tokens=at["vocab_size"].integer(1),
        context=at["max_position_embeddings"].integer(2),
        width=width,
        layers=at["num_hidden_layers"].integer(),
        heads=heads,
        key_heads=key_heads,
        head_size=head_size,
        hidden=at["intermediate_size"].integer(1),
        activation=_ACTIVATIONS[at["hidden_act"].choice(_ACTIVATIONS)],
        eps=at["rms_norm_eps"].positive(),
        rotary_base=base.positive(),
    )


def _size(value: JsonValue, otherwise: int) -> int:
    return otherwise if value.data is None else value.integer(1)


def _check_others(owner: JsonValue, *modelled: str) -> None:
    for key, value in owner.members().items():
        if key in _ONLY_VALUES:
            if value.data != _ONLY_VALUES[key]:
                raise _not_modelled(value, _ONLY_VALUES[key])
        elif key not in modelled and not _HARMLESS.fullmatch(key):
            cause = "this key is not modelled; remove it only if it leaves the logits as they are"
            raise value.error(cause, at_key=True)


def _not_modelled(value: JsonValue, modelled: object) -> InputError:
    return value.error(
        f"this changes the forward pass, and only {json.dumps(modelled)} is modelled"
    )


def _check_window(config: Config) -> None:
    """A sliding window hides nothing if it is as long as the context, or if no layer has it."""
    slides = config.family == "mistral"
    if config.family == "qwen2":
        slides = config["max_window_layers"].integer() < config.layers
        if (kinds := config["layer_types"]).data is not None:
            choices = ("full_attention", "sliding_attention")
            slides = choices[1] in [kind.choice(choices) for kind in kinds.elements()]
        slides &= config.is_on("use_sliding_window")
    if slides and (window := _size(config["sliding_window"], sys.maxsize)) < config.context:
        raise config["sliding_window"].error(
            f"a window of {window:,} positions is not modelled; to ask about the words that fit "
            f"in it, lower max_position_embeddings from {config.context:,} to that"
        )
