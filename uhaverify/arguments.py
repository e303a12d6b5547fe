"""Checks the arguments of a public function against its annotations, at each call."""

import inspect
import os
import reprlib
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from functools import cache, wraps
from numbers import Real
from types import NoneType
from typing import Any, Literal, Union, Unpack, get_args, get_origin, get_type_hints

from uhaverify.errors import InputError

_NOUNS: dict[object, str] = {
    NoneType: "None",
    bool: "True or False",
    int: "a whole number",
    float: "a number",
    os.PathLike: "a path",
    Callable: "a function",
}


class _Mismatch(Exception):
    """`value` is not of the type `wanted`. `where` leads to it from the argument, such as [2]."""

    def __init__(self, value: object, wanted: Any, where: str = "") -> None:
        self.value, self.wanted, self.where = value, wanted, where


def checked(function: Callable[..., Any]) -> Callable[..., Any]:
    """The function, but a wrong type is an `InputError`."""
    signature = inspect.signature(function)
    positional = [x.name for x in signature.parameters.values() if x.kind < x.VAR_POSITIONAL]
    types = cache(lambda: _parameter_types(function))

    def argument(name: str, value: object) -> object:
        if name not in types():
            raise TypeError(f"{function.__name__}() got an unexpected keyword argument {name!r}")
        try:
            return _as_type(value, types()[name])
        except _Mismatch as wrong:
            kind = "" if wrong.value is None else f"the {type(wrong.value).__name__} "
            raise InputError(
                f"the argument {name}{wrong.where} of {function.__name__} must be "
                f"{_described(wrong.wanted)}, not {kind}{reprlib.repr(wrong.value)}"
            ) from None

    @wraps(function)
    def call(*values: object, **named: object) -> object:
        values = *map(argument, positional, values, strict=False), *values[len(positional) :]
        return function(*values, **{name: argument(name, x) for name, x in named.items()})

    return call


def _parameter_types(function: Callable[..., Any]) -> dict[str, Any]:
    hints, types = get_type_hints(function), {}
    for name, parameter in inspect.signature(function).parameters.items():
        if parameter.kind is not parameter.VAR_KEYWORD:
            types[name] = hints[name]
        elif get_origin(hints[name]) is Unpack:
            types |= get_type_hints(*get_args(hints[name]))
    return types


def _as_type(value: Any, wanted: Any) -> Any:
    """The value, with numpy's numbers made plain and any collection made a list or a tuple."""
    if type(value) is wanted or wanted in (Any, object):
        return value
    kind, parts = get_origin(wanted) or wanted, get_args(wanted)
    if kind is Union:
        return value if type(value) in parts else _as_one_of(value, wanted)
    if kind in (bool, int, float):
        return _as_number(value, kind)
    if kind is Literal or issubclass(kind, str):  # The function itself knows the choices.
        if isinstance(value, str):
            return value
    elif issubclass(kind, Mapping) and parts:
        if isinstance(value, Mapping):
            return {_item(key, parts[0], None): _item(x, parts[1], key) for key, x in value.items()}
    elif issubclass(kind, Iterable) and parts:
        if isinstance(value, str) and parts[0] is str:
            return value
        if isinstance(value, Iterable) and not isinstance(value, str | bytes):
            items = [_item(x, parts[0], number) for number, x in enumerate(value)]
            return tuple(items) if kind is tuple or isinstance(value, tuple) else items
    elif isinstance(value, kind):
        return value
    raise _Mismatch(value, wanted)


def _as_one_of(value: object, union: Any) -> Any:
    for wanted in get_args(union):
        try:
            return _as_type(value, wanted)
        except _Mismatch as wrong:
            if wrong.where:
                raise
    raise _Mismatch(value, union)


def _as_number(value: Any, kind: type) -> Any:
    plain = value.item() if getattr(value, "shape", None) == () else value
    if isinstance(plain, Real) or (kind is bool and plain is None):
        with suppress(OverflowError, ValueError):
            if (number := kind(plain)) == plain or kind is float or plain is None:
                return number
    raise _Mismatch(value, kind)


def _item(value: object, wanted: Any, key: object) -> Any:
    try:
        return _as_type(value, wanted)
    except _Mismatch as wrong:
        wrong.where = f"'s key{wrong.where}" if key is None else f"[{key!r}]{wrong.where}"
        raise


def _described(wanted: Any) -> str:
    kind = get_origin(wanted) or wanted
    if kind is Union:
        *most, last = dict.fromkeys(map(_described, get_args(wanted)))
        return f"{', '.join(most)} or {last}" if most else last
    if kind in _NOUNS:
        return _NOUNS[kind]
    if kind is Literal or issubclass(kind, str):
        return "a string"
    if issubclass(kind, Mapping):
        return "a dict"
    return "a list" if issubclass(kind, Iterable) else f"a {kind.__name__}"
