"""The names that users and tokenizers give to special rows of an embedding."""

import re
from collections.abc import Sequence

from uhaverify.errors import InputError
from uhaverify.formats.weights.documents import BOS_AND_EOS
from uhaverify.models.transformer.predictor import BOS, EOS

PAD = "<pad>"

# What other vocabularies call these rows. Taken as they stand, they would give another model.
_OTHER_NAMES = {
    BOS: r"(?i:[<\[]\|?(bos|sos|cls|start|s|startoftext|begin_of_text)\|?[>\]])|BOS|SOS|CLS",
    EOS: r"(?i:[<\[]\|?(eos|end|/s|endoftext|end_of_text)\|?[>\]])|EOS",
    PAD: r"(?i:[<\[]\|?pad\|?[>\]])|PAD",
}


def misnamed(rows: Sequence[str]) -> tuple[str, str] | None:
    """A row that seems to be a special token which no row is named as, and our name for that."""
    named = {*rows, BOS, EOS} if BOS_AND_EOS in rows else set(rows)
    doubts = ((row, ours) for ours in _OTHER_NAMES if ours not in named for row in rows)
    return next((pair for pair in doubts if re.fullmatch(_OTHER_NAMES[pair[1]], pair[0])), None)


def check_row_names(rows: Sequence[str]) -> None:
    if BOS_AND_EOS in rows and {BOS, EOS} & set(rows):
        raise InputError(f"--alphabet: {BOS_AND_EOS} is both, so no other row is {BOS} or {EOS}")
    if doubt := misnamed(rows):
        row, ours = doubt
        raise InputError(
            f"--alphabet: {row} would not be read as {ours}; name its row {ours} if it is "
            "that token, <unused> if it is never in the input, or else a plainer name"
        )
