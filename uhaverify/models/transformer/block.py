"""What all blocks share. Their fields give their JSON keys, tensor names, shapes and parts."""

from collections.abc import Callable, Iterator
from dataclasses import MISSING, fields, replace
from enum import StrEnum
from functools import cache
from types import NoneType, UnionType
from typing import Annotated, Any, ClassVar, NamedTuple, Self, get_args, get_origin, get_type_hints

from uhaverify.models.precision import Numbers


class Member(NamedTuple):
    """A field of a block. It holds weights if it has `axes`, and else one of `types`.

    `axes` name the sizes of the array: those with one name are equal within a block.
    """

    name: str
    key: str
    types: tuple[Any, ...]
    axes: tuple[str, ...] | None
    many: bool
    default: Any


class Block:
    """A dataclass. A field `Annotated[Numbers, "rows columns"]` is an array of weights."""

    __dataclass_fields__: ClassVar[dict[str, Any]]
    json_keys: ClassVar[dict[str, str]] = {}
    """The JSON keys that are not the fields' names."""
    not_members: ClassVar[tuple[str, ...]] = ()
    part_name: ClassVar[str] = ""
    """What the names of its parts start with, if that is not the name of its class."""

    @classmethod
    def members(cls) -> tuple[Member, ...]:
        return _members(cls)  # type: ignore[arg-type]

    def fault(self) -> tuple[str, str] | None:
        """A key and what is wrong with it, where that does not show in the members' shapes."""
        return None

    def optional_parts(self) -> Iterator[str]:
        """Each option in use here or below, as "Head.scale", and each choice, as "Head.mask=1"."""
        owner = self.part_name or type(self).__name__
        for member in self.members():
            value, part = getattr(self, member.name), f"{owner}.{member.name}"
            if value is not member.default:
                if isinstance(value, StrEnum):
                    yield f"{part}={value}"
                elif member.default is not MISSING:
                    yield part
            for inner in value if member.many else [value]:
                yield from inner.optional_parts() if isinstance(inner, Block) else ()

    def with_weights(self, change: Callable[[str, Numbers], Any], prefix: str = "") -> Self:
        """A copy in which each array is `change(its tensor's name, the array)`."""

        def changed(member: Member) -> Any:
            value, name = getattr(self, member.name), prefix + member.key
            if member.many:
                return tuple(x.with_weights(change, f"{name}.{k}.") for k, x in enumerate(value))
            if isinstance(value, Block):
                return value.with_weights(change, f"{name}.")
            return value if value is None or member.axes is None else change(name, value)

        return replace(self, **{member.name: changed(member) for member in self.members()})


@cache
def _members(block: type[Block]) -> tuple[Member, ...]:
    hints = get_type_hints(block, include_extras=True)

    def member(name: str, default: Any) -> Member:
        hint, origin = hints[name], get_origin(hints[name])
        axes = tuple(hint.__metadata__[0].split()) if origin is Annotated else None
        listed = get_args(hint) if origin in (tuple, UnionType) else (hint,)
        types = tuple(each for each in listed if each not in (NoneType, ...))
        return Member(name, block.json_keys.get(name, name), types, axes, origin is tuple, default)

    return tuple(
        member(f.name, f.default) for f in fields(block) if f.name not in block.not_members
    )
