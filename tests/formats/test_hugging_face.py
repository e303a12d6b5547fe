"""Hugging Face folders, as far as that needs no torch: vocabularies, files and refusals."""

import json
import os
import shutil
from pathlib import Path

import numpy as np
import pytest
from safetensors.numpy import load_file, save_file

from conftest import ROOT
from uhaverify import InputError, dumps, import_weights, load

ROWS = "a,b,<bos>,<eos>"


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return Path(shutil.copytree(ROOT / "examples/next-token/dyck", "model"))


def write(folder, config=(), **files):
    files["config"] = json.loads((folder / "config.json").read_text()) | dict(config)
    for name, content in files.items():
        (folder / f"{name}.json").write_text(json.dumps(content))


def embedding(folder):
    return load_file(folder / "model.safetensors")["transformer.wte.weight"]


@pytest.mark.parametrize("ending", ["json", "safetensors"])
def test_the_written_model_is_the_imported_one(folder, ending):
    model = import_weights(folder, folder / f"ours.{ending}", alphabet=ROWS).model
    again = load(folder / f"ours.{ending}")
    assert dumps(again) == dumps(model) == again.source.text


@pytest.mark.parametrize(
    ("ids", "alphabet", "files"),
    [
        (3, "a,b,c,<eos>", {}),
        (3, "a,b,c,<bos>", {}),
        (50256, "a,b,c,<bos/eos>", {}),
        (
            3,
            None,
            {"vocab": {"a": 0, "b": 1, "c": 2}, "added_tokens": {"<|endoftext|>": 3, "d": 4}},
        ),
        (
            50256,
            None,
            {
                "vocab": {"a": 0, "b": 1, "c": 2, "#": 3},
                "special_tokens_map": {"bos_token": {"content": "#"}, "eos_token": "#"},
            },
        ),
    ],
)
def test_one_token_starts_and_ends(folder, ids, alphabet, files):
    write(folder, {"bos_token_id": ids, "eos_token_id": ids}, **files)
    model = import_weights(folder, alphabet=alphabet).model
    assert model.tokens == ("a", "b", "c", "<eos>")
    assert np.array_equal(model.bos, embedding(folder)[3])


def test_padding_keeps_its_logits(folder):
    write(folder, {"bos_token_id": 1, "eos_token_id": None})
    model = import_weights(folder, alphabet="a,<bos>,...").model
    assert model.tokens == ("a", "<bos>", "<unused:2>", "<unused:3>")


def test_a_model_may_run_without_bos(folder):
    assert import_weights(folder, alphabet="a,b,<unused>,<eos>").model.bos is None


@pytest.mark.parametrize(
    ("config", "alphabet", "files", "message"),
    [
        ({}, None, {}, "name the rows in order with --alphabet"),
        ({}, "a,b", {}, "names 2 rows, but the model has 4"),
        ({}, "<bos>,<eos>,a,b", {}, 'row 2, counted from 0, is <bos>, but --alphabet has "a"'),
        ({}, "a,b,<eos>,<bos>", {}, "bos_token_id: row 2"),
        ({}, "a,b,c,d", {}, "bos_token_id: row 2"),
        ({}, "a,b,...", {}, "bos_token_id: row 2"),
        ({}, "a,b,<s>,<eos>", {}, "<s> would not be read as <bos>"),
        ({}, "a,b,<bos/eos>,<eos>", {}, "is both"),
        ({}, "<x>,<y>,<bos>,<eos>", {}, "no symbol"),
        ({}, None, {"vocab": {"a": 0, "b": 0}}, 'row 0 is already the token "a"'),
        ({}, None, {"vocab": {"a": 0}, "tokenizer_config": {"eos_token": "x"}}, "has no row"),
        ({"eos_token_id": [1, 3]}, None, {"vocab": {"a": 0}}, "only one token can be <eos>"),
        (
            {"bos_token_id": None},
            None,
            {"vocab": {"a": 0, "[CLS]": 2}},
            r"whether \[CLS\] is <bos>",
        ),
        ({"alibi": True}, ROWS, {}, "alibi: this key is not modelled"),
        ({"auto_map": {"AutoModel": "mine.Model"}}, ROWS, {}, "auto_map: this changes"),
        ({"pruned_heads": {"0": [0]}}, ROWS, {}, "pruned_heads: this changes"),
        ({"n_head": 3}, ROWS, {}, "n_head: 3 does not divide"),
        ({"n_layer": "1"}, ROWS, {}, "n_layer: expected an integer"),
        ({"n_layer": 0}, ROWS, {}, r"no place for transformer\.h\.0\."),
        ({"n_layer": 2}, ROWS, {}, r"transformer\.h\.1\.\S+ is missing"),
        ({"n_positions": 9}, ROWS, {}, r"wpe.weight has the shape"),
        ({"tie_word_embeddings": False}, ROWS, {}, "lm_head.weight is missing"),
        ({}, ROWS, {"adapter_config": {}}, "merge it"),
    ],
)
def test_a_folder_is_refused_with_its_cause(folder, config, alphabet, files, message):
    write(folder, config, **files)
    with pytest.raises(InputError, match=message):
        import_weights(folder, alphabet=alphabet)


def test_a_large_model_is_refused_from_its_config_alone(tmp_path):
    (tmp_path / "config.json").write_text('{"model_type": "gpt2"}')
    with pytest.raises(InputError, match=r"too large.*50,257 tokens"):
        import_weights(tmp_path)


def test_a_tied_head_must_be_the_embedding(folder):
    file, expected = (
        folder / "model.safetensors",
        dumps(import_weights(folder, alphabet=ROWS).model),
    )
    tensors = load_file(file)
    save_file(tensors | {"lm_head.weight": -embedding(folder)}, file)
    with pytest.raises(InputError, match="differ"):
        import_weights(folder, alphabet=ROWS)
    tensors["lm_head.weight"] = tensors.pop("transformer.wte.weight")
    save_file(tensors, file)
    assert dumps(import_weights(folder, alphabet=ROWS).model) == expected


def test_files_that_are_missing_or_misused(folder):
    for name in ("model.safetensors", "config.json"):
        with pytest.raises(InputError, match=r"import (its|their) folder"):
            import_weights(folder / name)
        before = (folder / name).read_bytes()
        with pytest.raises(InputError):
            import_weights(folder, folder / name, alphabet=ROWS)
        assert (folder / name).read_bytes() == before
    with pytest.raises(InputError, match="uhaverify import FOLDER"):
        load(folder)
    with pytest.raises(InputError, match="takes no --heads"):
        import_weights(folder, alphabet=ROWS, heads=1)
    (folder / "model.safetensors").rename(folder / "pytorch_model.bin")
    with pytest.raises(InputError, match="pickle"):
        import_weights(folder, alphabet=ROWS)
    for shard, message in (("../other", "in this folder"), ("absent", "absent: cannot read")):
        write(folder, **{"model.safetensors.index": {"weight_map": {"x": shard}}})
        with pytest.raises(InputError, match=message):
            import_weights(folder, alphabet=ROWS)


def test_the_published_checkpoints_import():
    if not (data := os.environ.get("UHAVERIFY_DATA")) or not Path(data, "checkpoints").is_dir():
        pytest.skip("UHAVERIFY_DATA has no checkpoints")
    configs = sorted(Path(data).glob("checkpoints/gpt2/*/config.json"))
    assert configs
    for config in configs:
        symbols = "abcde"[: json.loads(config.read_text())["vocab_size"] - 4]
        result = import_weights(
            config.parent, alphabet=[*symbols, "<bos>", "<sep>", "<eos>", "<pad>"]
        )
        assert (result.model.longest, result.rounding.saturated) == (151, 0)
