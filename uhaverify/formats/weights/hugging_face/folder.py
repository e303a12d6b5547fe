"""The files of a folder: `config.json`, the weights in one file or in shards, and a tokenizer."""

import re
from collections.abc import Sequence
from pathlib import Path

from uhaverify.errors import InputError, Place
from uhaverify.formats.files import read_text
from uhaverify.formats.json_document import parse_json
from uhaverify.formats.weights.hugging_face import vocabulary
from uhaverify.formats.weights.hugging_face.config import read_config
from uhaverify.formats.weights.hugging_face.layers import folder_document
from uhaverify.formats.weights.tensors import read_tensors
from uhaverify.formats.weights.transformer_writer import Document
from uhaverify.models.precision import Doubles

CONFIG = "config.json"

_WEIGHTS = "model.safetensors"
_INDEX = f"{_WEIGHTS}.index.json"
_BUFFERS = re.compile(r"(.*\.)?(attn\.(masked_)?bias|rotary_emb\.inv_freq)")
"""Masks and angles that older versions saved. Transformers does not read them back either."""


def input_files(folder: Path) -> list[Path]:
    """Those that an import may read, and so must not write."""
    names = (CONFIG, _WEIGHTS, _INDEX, *vocabulary.FILES)
    return [*(folder / name for name in names), *folder.glob("model-*-of-*.safetensors")]


def read_folder(folder: Path, alphabet: Sequence[str] | None) -> Document:
    """The config is judged before any weights are read."""
    place = Place(str(folder))
    if not (folder / CONFIG).exists():
        raise InputError(f"there is no {CONFIG} here, as `save_pretrained` writes it", place)
    config = read_config(parse_json(str(folder / CONFIG), read_text(folder / CONFIG)))
    if (folder / "adapter_config.json").exists():
        raise InputError("the folder has an adapter; merge it into the weights first", place)
    try:
        names = vocabulary.token_names(folder, config, alphabet)
        return folder_document(config, _tensors(folder), names)
    except InputError as error:
        raise InputError(error.cause, error.place or place) from None


def _tensors(folder: Path) -> dict[str, Doubles]:
    tensors: dict[str, Doubles] = {}
    for path in _weight_files(folder):
        shard = read_tensors(path, _BUFFERS).tensors
        if twice := shard.keys() & tensors.keys():
            raise InputError(f"the tensor {min(twice)} is in another shard too", Place(str(path)))
        tensors |= shard
    return tensors


def _weight_files(folder: Path) -> list[Path]:
    """As in transformers, a single file comes before an index of shards."""
    if (folder / _WEIGHTS).exists():
        return [folder / _WEIGHTS]
    if not (folder / _INDEX).exists():
        cause = f"there is no {_WEIGHTS} or {_INDEX}"
        if any(folder.glob("pytorch_model*.bin")):
            cause += (
                "; pytorch_model.bin is a pickle, which can run code and is never loaded, so save "
                "the model again with `save_pretrained`"
            )
        raise InputError(cause)
    shards = parse_json(str(folder / _INDEX), read_text(folder / _INDEX))["weight_map"].members()
    for shard in shards.values():
        if Path(shard.string()).name != shard.data:
            raise shard.expected("the name of a file in this folder")
    return sorted({folder / shard.data for shard in shards.values()})
