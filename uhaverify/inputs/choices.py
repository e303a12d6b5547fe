"""Options whose value is one of a few names."""

import re
from enum import StrEnum

from uhaverify.errors import InputError


def one_of[Choice: StrEnum](choices: type[Choice], name: str) -> Choice:
    """The member with this name. Any other name is an `InputError` that lists the choices."""
    if name not in list(choices):
        what = re.findall("[A-Z][a-z]*", choices.__name__)[-1].lower()  # The noun of its name.
        raise InputError(f"unknown {what} {name!r}; expected one of {', '.join(choices)}")
    return choices(name)
