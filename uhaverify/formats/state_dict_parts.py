"""Which tensor of a PyTorch state dict is which, from shapes and the names that torch gives."""

import re
from collections.abc import Mapping
from itertools import permutations
from typing import NamedTuple

from uhaverify.errors import InputError
from uhaverify.formats.symbols import excerpt
from uhaverify.models.precision import Doubles

ROLES = ("embedding", "positions", "layers", "norm", "output")

_ATTENTION = "self_attn.in_proj_weight"
_LAYER_MEMBER = re.compile(
    r"(self_attn\.(in_proj_|out_proj\.)|linear[12]\.|norm[12]\.)(weight|bias)"
)


class Parts(NamedTuple):
    """Names of tensors, and for `layers` their prefixes.

    While there are `questions`, options that would settle a doubt, the names are one reading.
    """

    dim: int
    layers: list[str]
    embedding: str
    output: str
    positions: str | None
    norm: str | None
    questions: list[str]


def find_parts(
    tensors: Mapping[str, Doubles], given: Mapping[str, str], tokens: int | None
) -> Parts:
    """Accounts for every tensor. `given` has names by role; the embedding has `tokens` rows."""
    if unknown := set(given) - set(ROLES):
        raise InputError(f"unknown part {min(unknown)!r}; expected one of {', '.join(ROLES)}")
    questions: list[str] = []
    found = [n.removesuffix(_ATTENTION) for n in tensors if f".{n}".endswith(f".{_ATTENTION}")]
    if not found:
        raise InputError(
            f"found no torch.nn.TransformerEncoderLayer, which has a tensor {_ATTENTION}, "
            f"among: {_listed(list(tensors)) or 'no tensors'}"
        )
    layers = _in_order(found, given.get("layers"), questions)
    dim = (tensors[layers[0] + _ATTENTION].shape or (0,))[-1]
    if not dim:
        raise InputError(f"the tensor {layers[0]}{_ATTENTION} is not a matrix with columns")
    rest = {
        name: tensor
        for name, tensor in tensors.items()
        if not any(name.startswith(p) and _LAYER_MEMBER.fullmatch(name, len(p)) for p in layers)
    }
    if inside := [name for name in rest if name.startswith(tuple(filter(None, layers)))]:
        raise _not_modelled(inside)
    named = {role: _tensor_named(rest, role, given[role]) for role in given if role != "layers"}
    norm = _final_norm(rest, dim, named.pop("norm", None), questions)
    biases = {bias_of(name) for name in rest if name.endswith("weight")}
    matrices = [name for name in rest if name != norm and name not in biases]
    readings = _readings(rest, matrices, dim, named)
    fitting = [each for each in readings if tokens in (None, len(rest[each["embedding"]]))]
    if not fitting:
        rows = {f"{(name := each['embedding'])} has {len(rest[name])}" for each in readings}
        cause = f"--alphabet names {tokens} rows, but {' and '.join(sorted(rows))}"
        raise InputError(f"{cause}; name every row in order, special ones such as <pad> too")
    for role in ("embedding", "output"):
        if tokens is not None and len(names := sorted({each[role] for each in fitting})) > 1:
            questions.append(f"--part {role}=NAME: one of {', '.join(names)}")
    first = fitting[0]
    return Parts(
        dim, layers, first["embedding"], first["output"], first.get("positions"), norm, questions
    )


def bias_of(weight: str) -> str:
    return weight.removesuffix("weight") + "bias"


def _in_order(found: list[str], given: str | None, questions: list[str]) -> list[str]:
    """A file keeps no order, and only the numbers of a ModuleList or Sequential imply one."""
    listed = ", ".join(prefix.removesuffix(".") for prefix in found)
    if given is not None:
        layers = [f"{name.strip()}.".lstrip(".") for name in given.split(",")]
        if set(layers) != set(found):
            raise InputError(f"--part layers must name all these layers, and no others: {listed}")
        return layers
    numbered = [re.fullmatch(r"(.*\.|)[0-9]+\.", prefix) for prefix in found]
    owners = {match and match[1] for match in numbered}
    if len(found) > 1 and (len(owners) > 1 or None in owners):
        questions.append(f"--part layers=NAME,NAME: the order of {listed}")
    return sorted(found, key=lambda prefix: (len(prefix), prefix))


def _tensor_named(rest: Mapping[str, Doubles], role: str, name: str) -> str:
    for candidate in (name, f"{name}.weight"):
        if candidate in rest:
            return candidate
    raise InputError(f"--part {role}: there is no {name} among {_listed(list(rest))}")


def _final_norm(
    rest: Mapping[str, Doubles],
    dim: int,
    given: str | None,
    questions: list[str],
) -> str | None:
    """A LayerNorm could stand anywhere, whatever its name, so the user must say that it is last."""
    norms = [name for name in rest if name.endswith("weight") and rest[name].shape == (dim,)]
    if given is not None and given not in norms:
        raise InputError(f"--part norm: {given} is not the weight of a LayerNorm of width {dim}")
    if given is None and len(norms) == 1:
        given = norms[0]
        questions.append(f"--part norm={given}: if it follows the last layer; no other is modelled")
    return given


def _readings(
    rest: Mapping[str, Doubles], matrices: list[str], dim: int, named: Mapping[str, str]
) -> list[dict[str, str]]:
    """Every way to give each of the `matrices` a role."""

    def fits(role: str, name: str) -> bool:
        shape, is_weight = rest[name].shape, name.endswith("weight")
        if shape[-1:] != (dim,) or not rest[name].size or named.get(role, name) != name:
            return False
        if role == "output":
            return is_weight and shape[:-1] in ((1,), (2,))
        if is_weight and bias_of(name) in rest:
            return False
        # A table of positions often has an axis for the batch.
        return len(shape) == 2 or (role == "positions" and len(shape) == 3 and 1 in shape[:2])

    roles = ("embedding", "output", "positions")
    if strangers := [name for name in matrices if not any(fits(role, name) for role in roles)]:
        raise _not_modelled(strangers)
    needed = roles if len(matrices) > 2 or "positions" in named else roles[:2]
    orders = permutations(matrices) if len(matrices) == len(needed) else ()
    readings = [dict(zip(needed, o, strict=True)) for o in orders if all(map(fits, needed, o))]
    if not readings:
        shapes = [f"{name} {list(rest[name].shape)}" for name in matrices]
        raise InputError(
            "beside the layers, expected an Embedding, a Linear with 1 or 2 outputs and at most "
            f"one table of positions; found {_listed(shapes) or 'nothing'}"
        )
    return readings


def _not_modelled(names: list[str]) -> InputError:
    return InputError(f"no part of the model that we verify corresponds to {_listed(names)}")


def _listed(names: list[str]) -> str:
    return excerpt(", ".join(names), 400)
