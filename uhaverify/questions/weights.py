"""`export` and `import`: weights out and in, as safetensors."""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TypedDict, Unpack

from uhaverify.displayed import Displayed
from uhaverify.errors import InputError, Place
from uhaverify.formats.files import FilePath, read_text, write_text
from uhaverify.formats.json_document import parse_json
from uhaverify.formats.load import dumps, ending_syntax
from uhaverify.formats.weights import exported
from uhaverify.formats.weights.hugging_face.folder import CONFIG, input_files, read_folder
from uhaverify.formats.weights.rounding import (
    Rounding,
    document_model,
    precision_named,
    rounded_model,
)
from uhaverify.formats.weights.state_dict import Architecture, state_dict_model
from uhaverify.formats.weights.state_dict_parts import has_layers
from uhaverify.formats.weights.tensors import PICKLE_ENDINGS, read_tensors
from uhaverify.formats.words import parse_alphabet
from uhaverify.inputs.loading import load
from uhaverify.inputs.outputs import check_ending, check_outputs
from uhaverify.inputs.reading import Alphabet, ModelLike
from uhaverify.models.precision import Float, Precision
from uhaverify.models.transformer import Transformer
from uhaverify.runtime.processes import DEFAULT_TIMEOUT, limited


class _StateDictOptions(TypedDict, total=False):
    heads: int | None
    attention: str | None
    mask: str | None
    readout: str | None
    norm: str | None
    activation: str | None
    eps: float | None
    embedding_scale: float | str | None
    extend: str | None
    sinusoidal: int | None
    accept_class: int | None
    empty_word: str | None
    parts: Mapping[str, str]


class ImportOptions(_StateDictOptions, total=False):
    """The keywords of `import_weights`."""

    precision: str | None
    alphabet: Alphabet
    timeout: float


@dataclass(frozen=True)
class Imported(Displayed):
    """An imported model. `left_out` names the layers and tensors that `parts` kept out of it."""

    model: Transformer
    rounding: Rounding
    left_out: tuple[str, ...] = ()


def export(model: ModelLike, output: FilePath, *, timeout: float = DEFAULT_TIMEOUT) -> None:
    """Writes a transformer as safetensors. A failure leaves an existing file as it was."""
    check_outputs([output], [model])
    is_pickle = Path(output).suffix.lower() in PICKLE_ENDINGS
    if is_pickle or ending_syntax(output) not in (None, "safetensors"):
        cause = "the weights could not be read back from this file; end it in .safetensors"
        raise InputError(cause, Place(os.fspath(output)))
    write_text(output, limited(lambda: exported.to_bytes(load_transformer(model)), timeout))


def import_weights(
    file: FilePath,
    output: FilePath | None = None,
    *,
    precision: str | None = None,
    alphabet: Alphabet = None,
    timeout: float = DEFAULT_TIMEOUT,
    **architecture: Unpack[_StateDictOptions],
) -> Imported:
    """Reads a Hugging Face folder, an exported file, a PyTorch state dict or a .json transformer.

    `precision`, such as "float16" or "fixed:8:4", rounds the weights. The other keywords say
    what a state dict does not. `output` is written as .json or .safetensors.
    """
    wanted = None if precision is None else precision_named(precision)
    said = Architecture(None if alphabet is None else parse_alphabet(alphabet), **architecture)
    check_outputs([output], input_files(Path(file)) if Path(file).is_dir() else [file])
    as_tensors = output is not None and ending_syntax(output) == "safetensors"
    if output is not None and not as_tensors:
        check_ending(output, Transformer.kind)

    def work() -> tuple[Imported, str | bytes]:
        read = _read(os.fspath(file), said, wanted)
        if output is None:
            return read, ""
        return read, exported.to_bytes(read.model) if as_tensors else dumps(read.model)

    result, content = limited(work, timeout)
    if output is not None:
        write_text(output, content)
    return result


def load_transformer(spec: ModelLike) -> Transformer:
    if not isinstance(model := load(spec), Transformer):
        cause = "only a transformer has weights; `translate --to uhat` makes one"
        raise InputError(cause, Place(model.name))
    return model


def _read(name: str, said: Architecture, precision: Precision | None) -> Imported:
    if Path(name).is_dir():
        if others := [option for option in said.given if option != "--alphabet"]:
            cause = f"{CONFIG} describes the model, so it takes no {', '.join(others)}"
            raise InputError(cause, Place(name))
        # Torch adds narrower floats in float32, which our narrower formats do not.
        precision = precision or Float("float32")
        return Imported(*document_model(name, read_folder(Path(name), said.alphabet), precision))
    file = None if ending_syntax(name) == "json" else read_tensors(name)
    if file is not None and exported.KEY not in file.metadata:
        try:
            return Imported(*state_dict_model(name, file, said, precision))
        except InputError as error:
            is_part = Path(name).with_name(CONFIG).exists() and not has_layers(file.tensors)
            advice = f"this goes with the {CONFIG} beside it; import their folder"
            raise InputError(advice if is_part else error.cause, Place(name)) from None
    if said.given:
        cause = f"this file describes its own model, so it takes no {', '.join(said.given)}"
        raise InputError(cause, Place(name))
    if file is None:
        return Imported(*rounded_model(parse_json(name, read_text(name)), precision))
    return Imported(*exported.from_file(name, file, precision))
