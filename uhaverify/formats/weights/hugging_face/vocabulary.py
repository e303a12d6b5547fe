"""A name for each row of the embedding, from `--alphabet` or from the tokenizer's files."""

from collections.abc import Sequence
from pathlib import Path

from uhaverify.errors import InputError, Place
from uhaverify.formats.files import read_text
from uhaverify.formats.json_document import JsonValue, parse_json
from uhaverify.formats.symbols import checked_alphabet, quote
from uhaverify.formats.weights.documents import BOS_AND_EOS
from uhaverify.formats.weights.hugging_face.config import DEFAULTS, Config
from uhaverify.formats.weights.row_names import PAD, check_row_names, misnamed
from uhaverify.models.transformer.predictor import BOS, EOS, is_special

FILES = (
    "tokenizer.json",
    "vocab.json",
    "added_tokens.json",
    "tokenizer_config.json",
    "special_tokens_map.json",
)

_REST = "..."
_ID_KEYS = {BOS: "bos_token_id", EOS: "eos_token_id"}
_ADVICE = "name the rows in order with --alphabet, such as 'a,b,<bos>,<eos>,<pad>'"


def token_names(folder: Path, config: Config, given: Sequence[str] | None) -> list[str]:
    names = _from_tokenizer(folder, config) if given is None else _from_option(given, config)
    for ours, key in _ID_KEYS.items():
        if ids := _stated_ids(config, ours):
            rows = [k for k, name in enumerate(names) if name in (ours, BOS_AND_EOS)]
            # A user may leave the token out, by giving its row another special name.
            is_left_out = is_special(name := names[ids[0]]) and name != _unused(ids[0])
            if not (rows[0] in ids if rows else is_left_out):
                source = "the tokenizer" if given is None else "--alphabet"
                raise config[key].error(
                    f"row {ids[0]}, counted from 0, is {ours}, but {source} has {quote(name)} there"
                )
    return names


def _ids(config: Config, role: str) -> list[int]:
    """The rows that the config gives for <bos> or <eos>."""
    value = config[_ID_KEYS[role]]
    listed = value.elements() if isinstance(value.data, list) else [value]
    ids = (each.integer(-1) for each in listed if each.data is not None)
    return [k for k in ids if 0 <= k < config.tokens]


def _stated_ids(config: Config, role: str) -> list[int]:
    """Transformers also writes ids that nobody chose, and those say nothing."""
    key = _ID_KEYS[role]
    return [] if config[key].data == DEFAULTS[config.family][key] else _ids(config, role)


def _unused(row: int) -> str:
    return f"<unused:{row}>"


def _from_option(given: Sequence[str], config: Config) -> list[str]:
    names = list(given)
    if names[-1] == _REST:
        names[-1:] = map(_unused, range(len(names) - 1, config.tokens))
    if len(names) != config.tokens:
        raise config["vocab_size"].error(
            f"--alphabet names {len(names)} rows, but the model has {config.tokens}; name every "
            f"row in order, special ones such as <pad> too, or end with {_REST} "
            "if the rest is padding"
        )
    check_row_names(names)
    for row in set(_stated_ids(config, BOS)) & set(_stated_ids(config, EOS)):
        if {BOS, EOS} & set(names) == {names[row]}:
            names[row] = BOS_AND_EOS
    return names


def _from_tokenizer(folder: Path, config: Config) -> list[str]:
    files = {
        name: parse_json(str(folder / name), read_text(folder / name))
        for name in FILES
        if (folder / name).exists()
    }
    if not files.keys() & FILES[:2]:
        cause = f"there is no {FILES[0]} or {FILES[1]} to name the {config.tokens} tokens"
        raise InputError(f"{cause}; {_ADVICE}", Place(str(folder)))
    place = Place(str(folder / (FILES[0] if FILES[0] in files else FILES[1])))
    spelled, special = _spellings(files, config.tokens)
    roles = _roles(files)
    special |= {*roles.values(), *filter(is_special, spelled.values())}
    rows = {token: row for row, token in spelled.items()}
    ours: dict[int, str] = {}
    for role in (BOS, EOS, PAD):
        ids = _ids(config, role) if role in _ID_KEYS else []
        ids = [k for k in ids if spelled.get(k) in special or _stated_ids(config, role)]
        token = roles.get(role, role)
        if role != PAD and role in roles and token not in rows:
            raise InputError(f"its {role}, {quote(token)}, has no row; {_ADVICE}", place)
        if token in rows:
            ids = [rows[token]]
        if len(ids) > 1:
            raise config[_ID_KEYS[role]].error(f"only one token can be {role}; {_ADVICE}")
        for row in ids:
            ours[row] = BOS_AND_EOS if role == EOS and row in ours else ours.get(row, role)

    def name(row: int) -> str:
        token = spelled.get(row, _unused(row))
        is_taken = token in (BOS, EOS, PAD, BOS_AND_EOS)
        return f"<{token}>" if is_taken or (token in special and not is_special(token)) else token

    plain = [ours.get(row) or spelled.get(row, "") for row in range(config.tokens)]
    if doubt := misnamed(plain):
        raise InputError(f"nothing says whether {doubt[0]} is {doubt[1]}; {_ADVICE}", place)
    names = ((ours.get(row) or name(row), row) for row in range(config.tokens))
    return list(checked_alphabet(names, lambda cause, _: InputError(f"{cause}; {_ADVICE}", place)))


def _spellings(files: dict[str, JsonValue], rows: int) -> tuple[dict[int, str], set[str]]:
    """The token in each row that has one, and the tokens that are marked as special."""
    spelled: dict[int, str] = {}
    special = set()

    def add(token: str, value: JsonValue, row: int | None = None) -> None:
        row = value.integer() if row is None else row
        # A token past the last row, often one added for padding, never reaches the model.
        if row < rows and spelled.setdefault(row, token) != token:
            raise value.error(f"row {row} is already the token {quote(spelled[row])}")

    if tokenizer := files.get("tokenizer.json"):
        tables = [tokenizer["model"]["vocab"]]
        for added in listed.elements() if (listed := tokenizer.get("added_tokens")) else ():
            add(token := added["content"].string(), added["id"])
            special |= {token} if added["special"].boolean() else set()
    else:
        tables = [files[name] for name in ("vocab.json", "added_tokens.json") if name in files]
    for table in tables:
        if isinstance(table.data, list):  # A Unigram model lists tokens with their scores.
            for row, pair in enumerate(table.elements()):
                pair.length(2)
                add(pair[0].string(), pair, row)
        else:
            for token, value in table.members().items():
                add(token, value)
    return spelled, special


def _roles(files: dict[str, JsonValue]) -> dict[str, str]:
    """The token for each role that the tokenizer fills, such as <bos> or <unk>."""
    roles = {}
    for file in filter(None, map(files.get, ("special_tokens_map.json", "tokenizer_config.json"))):
        for role in ("bos", "eos", "pad", "unk", "sep", "cls", "mask"):
            if token := file.get(f"{role}_token"):
                is_object = isinstance(token.data, dict)
                roles[f"<{role}>"] = (token["content"] if is_object else token).string()
    return roles
