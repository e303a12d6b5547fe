"""`import FOLDER` against the forward pass of Hugging Face transformers."""

import json
import os
import runpy

import numpy as np
import pytest

from conftest import ROOT
from uhaverify import InputError, import_weights
from uhaverify.formats.weights.hugging_face.config import _ACTIVATIONS, DEFAULTS

if not os.environ.get("UHAVERIFY_REQUIRE_TORCH"):
    pytest.importorskip("torch")
    pytest.importorskip("transformers")

import tokenizers
import torch
import transformers
from safetensors.torch import load_file, save_file

torch.set_num_threads(1)

ROWS = ["<pad>", "a", "<bos>", "b", "<eos>"]
WORDS = ["", "b", "abba", "abaabbbabaa"]
TINY = {"vocab_size": 5, "bos_token_id": 2, "eos_token_id": 4}
GPT2 = TINY | {"n_positions": 12, "n_embd": 8, "n_layer": 2, "n_head": 2}
LLAMA = TINY | {"max_position_embeddings": 12, "hidden_size": 16, "num_hidden_layers": 2}
LLAMA |= {"num_attention_heads": 4, "num_key_value_heads": 4, "intermediate_size": 6}
SWITCHES = [
    *((family, {}) for family in DEFAULTS),
    *(("gpt2", {"activation_function": name}) for name in _ACTIVATIONS),
    ("gpt2", {"n_inner": 5, "n_head": 1, "n_layer": 1}),
    ("gpt2", {"layer_norm_epsilon": 0.3}),
    ("gpt2", {"scale_attn_weights": False}),
    ("gpt2", {"scale_attn_by_inverse_layer_idx": True, "n_layer": 3}),
    ("gpt2", {"scale_attn_by_inverse_layer_idx": True, "scale_attn_weights": False}),
    ("gpt2", {"reorder_and_upcast_attn": True, "attn_implementation": "eager"}),
    ("gpt2", {"tie_word_embeddings": False}),
    ("gpt2", {"attn_pdrop": 0.5, "use_cache": False, "chunk_size_feed_forward": 1}),
    ("llama", {"num_key_value_heads": 2}),
    ("llama", {"num_key_value_heads": 1, "head_dim": 6}),
    ("llama", {"attention_bias": True, "num_key_value_heads": 2}),
    ("llama", {"mlp_bias": True}),
    ("llama", {"hidden_act": "gelu_pytorch_tanh"}),
    ("llama", {"rms_norm_eps": 0.3}),
    ("llama", {"tie_word_embeddings": True}),
    ("llama", {"pretraining_tp": 2, "attention_dropout": 0.5, "pad_token_id": 0}),
    ("llama", {"rope_parameters": {"rope_type": "default", "rope_theta": 7.0}}),
    ("mistral", {"sliding_window": 12, "num_key_value_heads": 2, "head_dim": 2}),
    ("mistral", {"sliding_window": None}),
    ("qwen2", {"sliding_window": 3, "max_window_layers": 0, "num_key_value_heads": 2}),
    ("qwen2", {"use_sliding_window": True, "sliding_window": 3, "max_window_layers": 2}),
]


def seeded(family, **switches):
    torch.manual_seed(0)
    config = transformers.AutoConfig.for_model(
        family, **(GPT2 if family == "gpt2" else LLAMA) | switches
    )
    model = transformers.AutoModelForCausalLM.from_config(config)
    for parameter in model.parameters():  # They start too small to show a mistake.
        torch.nn.init.normal_(parameter, std=0.6)
    return model


def edit_config(folder, drop=(), **changes):
    config = json.loads((folder / "config.json").read_text())
    kept = {key: value for key, value in config.items() if key not in drop}
    (folder / "config.json").write_text(json.dumps(kept | changes))


def assert_same_logits(folder, alphabet=ROWS, rows=ROWS):
    """Both sides read the folder."""
    ours = import_weights(folder, alphabet=alphabet).model
    theirs = transformers.AutoModelForCausalLM.from_pretrained(folder, dtype=torch.float32)
    for word in WORDS:
        logits = theirs(torch.tensor([list(map(rows.index, ["<bos>", *word]))])).logits
        assert ours.logits([tuple(word)])[0] == pytest.approx(logits[0, -1].tolist(), abs=3e-5)
    return ours


@pytest.mark.parametrize(("family", "switches"), SWITCHES, ids=str)
def test_each_switch(family, switches, tmp_path):
    seeded(family, **switches).save_pretrained(tmp_path)
    ours = assert_same_logits(tmp_path)
    assert (ours.tokens, ours.longest) == (tuple(ROWS), 11)


@pytest.mark.parametrize("family", DEFAULTS)
def test_an_absent_key_has_the_default_of_transformers(family):
    theirs = vars(transformers.CONFIG_MAPPING[family])
    shared = {key: value for key, value in DEFAULTS[family].items() if key in theirs}
    assert shared == {key: theirs[key] for key in shared}
    assert DEFAULTS[family].keys() - shared <= {"rope_theta", "rope_scaling", "head_dim"}


@pytest.mark.parametrize("family", DEFAULTS)
def test_every_key_that_transformers_can_write_is_known(family, tmp_path):
    model = seeded(family)
    model.save_pretrained(tmp_path)
    model.config.to_json_file(tmp_path / "config.json", use_diff=False)
    assert_same_logits(tmp_path)


@pytest.mark.parametrize(
    "rope",
    [
        {},
        {"rope_theta": 7, "rope_scaling": None},
        {"rope_theta": 7, "rope_scaling": {"type": "default"}},
        {"rope_theta": 7, "rope_parameters": {"rope_type": "default"}},
        {"rope_theta": 7, "rope_parameters": {"rope_type": "default", "rope_theta": 3.0}},
    ],
    ids=str,
)
def test_the_spellings_of_rotary_positions(rope, tmp_path):
    seeded("llama").save_pretrained(tmp_path)
    edit_config(tmp_path, drop=["rope_parameters", "head_dim", "num_key_value_heads"], **rope)
    assert_same_logits(tmp_path)


@pytest.mark.parametrize("family", ["gpt2", "llama"])
@pytest.mark.parametrize("dtype", ["float16", "bfloat16"])
def test_narrow_weights_in_shards(family, dtype, tmp_path):
    seeded(family).to(getattr(torch, dtype)).save_pretrained(tmp_path, max_shard_size="1KB")
    assert len(list(tmp_path.glob("*.safetensors"))) > 2
    assert assert_same_logits(tmp_path).arithmetic == "float32"


def test_a_body_saved_alone_with_its_old_masks(tmp_path):
    seeded("gpt2").transformer.save_pretrained(tmp_path)
    masks = {"h.0.attn.bias": torch.ones(1, 1, 12, 12).tril().bool()}
    masks["h.1.attn.masked_bias"] = torch.tensor(-np.inf)
    file = tmp_path / "model.safetensors"
    save_file(load_file(file) | masks, file, {"format": "pt"})
    assert_same_logits(tmp_path)


@pytest.mark.parametrize(
    ("family", "switches", "key"),
    [
        ("gpt2", {"add_cross_attention": True}, "add_cross_attention"),
        ("gpt2", {"activation_function": "quick_gelu"}, "activation_function"),
        ("llama", {"rope_parameters": {"rope_type": "linear", "factor": 2.0}}, "rope_type"),
        ("llama", {"is_causal": False}, "is_causal"),
        ("mistral", {"sliding_window": 11}, "sliding_window"),
        (
            "qwen2",
            {"use_sliding_window": True, "sliding_window": 3, "max_window_layers": 1},
            "sliding_window",
        ),
        ("qwen3", {}, "model_type"),
    ],
)
def test_another_forward_pass_is_refused_by_name(family, switches, key, tmp_path):
    seeded(family, **switches).save_pretrained(tmp_path)
    with pytest.raises(InputError, match=rf"config.json:\d+:\d+: \S*{key}: "):
        import_weights(tmp_path, alphabet=ROWS)


def test_a_classifier_is_refused(tmp_path):
    transformers.GPT2ForSequenceClassification(seeded("gpt2").config).save_pretrained(tmp_path)
    with pytest.raises(InputError, match=r"no place for score\.weight"):
        import_weights(tmp_path, alphabet=ROWS)


@pytest.mark.parametrize("kind", ["WordLevel", "BPE", "Unigram"])
def test_a_saved_tokenizer_names_the_rows(kind, tmp_path):
    seeded("llama", vocab_size=8).save_pretrained(tmp_path)
    spelled = ["[PAD]", "a", "<s>", "b", "</s>", "[UNK]"]
    table = {token: row for row, token in enumerate(spelled)}
    arguments = {"WordLevel": (table, "[UNK]"), "BPE": (table, [])}
    arguments["Unigram"] = ([(token, 0.0) for token in spelled], 5)
    inner = tokenizers.Tokenizer(getattr(tokenizers.models, kind)(*arguments[kind]))
    roles = {"bos_token": "<s>", "eos_token": "</s>", "pad_token": "[PAD]", "unk_token": "[UNK]"}
    transformers.PreTrainedTokenizerFast(tokenizer_object=inner, **roles).save_pretrained(tmp_path)
    ours = assert_same_logits(tmp_path, alphabet=None)
    assert ours.tokens == (*ROWS, "<[UNK]>", "<unused:6>", "<unused:7>")


def test_the_example_trains_a_model_that_imports(tmp_path):
    train = runpy.run_path(str(ROOT / "examples/next-token/train.py"))["train"]
    train(steps=10).save_pretrained(tmp_path)
    rows = ["a", "b", "<bos>", "<eos>"]
    for folder in (tmp_path, ROOT / "examples/next-token/dyck"):
        assert_same_logits(folder, rows, rows)
