"""Which tensor of a PyTorch state dict is which, from shapes and the names that torch gives."""

import re
from collections.abc import Mapping
from itertools import pairwise, permutations
from typing import NamedTuple

from uhaverify.errors import InputError
from uhaverify.formats.symbols import excerpt
from uhaverify.models.precision import Doubles

ROLES = ("embedding", "positions", "layers", "norm", "output", "unused")

_UNUSED_HINT = "; --part unused=NAME,NAME leaves out what the answer does not pass through"
_EACH_HINT = "; --readout each reads a Linear with an output for each token"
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
    left_out: list[str]
    questions: list[str]


def find_parts(
    tensors: Mapping[str, Doubles], given: Mapping[str, str], tokens: int | None, predicts: bool
) -> Parts:
    """Accounts for every tensor. `given` has names by role; the embedding has `tokens` rows.

    So has the output, if the model `predicts` the next token.
    """
    if unknown := set(given) - set(ROLES):
        raise InputError(f"unknown part {min(unknown)!r}; expected one of {', '.join(ROLES)}")
    questions: list[str] = []
    unused = _names(given["unused"]) if "unused" in given else []
    tensors = _without(tensors, unused)
    found = [n.removesuffix(_ATTENTION) for n in tensors if f".{n}".endswith(f".{_ATTENTION}")]
    if not found:
        raise InputError(
            f"found no torch.nn.TransformerEncoderLayer, which has a tensor {_ATTENTION}, "
            f"among: {_listed(list(tensors)) or 'no tensors'}"
        )
    if "layers" in given:
        layers = _layers_named(found, given["layers"])
    else:
        layers = _in_order(found, tensors, questions)
    left_out = unused + [prefix.removesuffix(".") for prefix in found if prefix not in layers]
    dim = (tensors[layers[0] + _ATTENTION].shape or (0,))[-1]
    if not dim:
        raise InputError(f"the tensor {layers[0]}{_ATTENTION} is not a matrix with columns")
    rest = {
        name: tensor
        for name, tensor in tensors.items()
        if not any(name.startswith(p) and _LAYER_MEMBER.fullmatch(name, len(p)) for p in found)
    }
    if inside := [name for name in rest if name.startswith(tuple(filter(None, layers)))]:
        raise _not_modelled(inside)
    roles = [role for role in given if role not in ("layers", "unused")]
    named = {role: _tensor_named(rest, role, given[role]) for role in roles}
    norm = _final_norm(rest, dim, named.pop("norm", None), questions)
    biases = {bias_of(name) for name in rest if name.endswith("weight")}
    matrices = [name for name in rest if name != norm and name not in biases]
    readings = _readings(rest, matrices, dim, named, predicts)
    fitting = [each for each in readings if tokens in (None, len(rest[each["embedding"]]))]
    if not fitting:
        rows = {f"{(name := each['embedding'])} has {len(rest[name])}" for each in readings}
        cause = f"--alphabet names {tokens} rows, but {' and '.join(sorted(rows))}"
        raise InputError(f"{cause}; name every row in order, special ones such as <pad> too")
    for role in ("embedding", "output"):
        names = sorted({each[role] for each in fitting})
        if tokens is not None and any(rest[name] is not rest[names[0]] for name in names):
            questions.append(f"--part {role}=NAME: one of {', '.join(names)}")
    first = fitting[0]
    if (table := first.get("positions")) and tokens is not None and "positions" not in named:
        # A tied head and a learned class token have the shape of a table too.
        is_tied = sum(tensor is rest[table] for tensor in rest.values()) > 1
        if is_tied or rest[table].size == dim:
            doubts = " or ".join(name for name in matrices if rest[name] is rest[table])
            questions.append(
                f"--part positions=NAME: if {doubts} is a table of positions; "
                "or --part unused=NAME, if the answer does not pass through it"
            )
    return Parts(dim, layers, first["embedding"], first["output"], table, norm, left_out, questions)


def has_layers(tensors: Mapping[str, Doubles]) -> bool:
    return any(name.endswith(_ATTENTION) for name in tensors)


def bias_of(weight: str) -> str:
    return weight.removesuffix("weight") + "bias"


def _names(text: str) -> list[str]:
    return [name.strip() for name in text.split(",")]


def _without(tensors: Mapping[str, Doubles], unused: list[str]) -> Mapping[str, Doubles]:
    """Each of the `unused` is a tensor, or a module with all its tensors."""
    dropped = set()
    for owner in unused:
        members = {name for name in tensors if f"{name}.".startswith(f"{owner}.")}
        if not members:
            raise InputError(f"--part unused: there is no {owner} among {_listed(list(tensors))}")
        dropped |= members
    return {name: tensor for name, tensor in tensors.items() if name not in dropped}


def _layers_named(found: list[str], given: str) -> list[str]:
    layers = [f"{name}.".lstrip(".") for name in _names(given)]
    if unknown := [prefix for prefix in layers if prefix not in found]:
        raise InputError(f"--part layers: there is no {_modules(unknown)} among {_modules(found)}")
    return layers


def _in_order(found: list[str], tensors: Mapping[str, Doubles], questions: list[str]) -> list[str]:
    """A file keeps no order, and only the numbers of a ModuleList or Sequential imply one."""
    layers = sorted(found, key=lambda prefix: (len(prefix), prefix))
    numbered = [m for prefix in layers if (m := re.fullmatch(r"(.*\.|)([0-9]{1,9})\.", prefix))]
    in_a_row = len(numbered) == len(layers) and all(
        (a[1], int(a[2]) + 1) == (b[1], int(b[2])) for a, b in pairwise(numbered)
    )
    if len(layers) > 1 and not in_a_row:
        questions.append(
            f"--part layers=NAME,NAME: those that run, in order, of {_modules(layers)}; "
            "the layer that a TransformerEncoder was copied from does not run"
        )
    # Torch's bias=False takes every bias from a layer, and an RMSNorm has none.
    elif any(f"{p}linear1.bias" in tensors and f"{p}norm1.bias" not in tensors for p in layers):
        names = ",".join(prefix.removesuffix(".") for prefix in layers)
        questions.append(
            f"--part layers={names}: if the norms without a bias are LayerNorms, not RMSNorms"
        )
    return layers


def _modules(prefixes: list[str]) -> str:
    return ", ".join(prefix.removesuffix(".") for prefix in prefixes)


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
        questions.append(f"--part norm={given}: if it is a LayerNorm and follows the last layer")
    return given


def _readings(
    rest: Mapping[str, Doubles],
    matrices: list[str],
    dim: int,
    named: Mapping[str, str],
    predicts: bool,
) -> list[dict[str, str]]:
    """Every way to give each of the `matrices` a role."""

    def fits(role: str, name: str) -> bool:
        shape, is_weight = rest[name].shape, name.endswith("weight")
        if shape[-1:] != (dim,) or not rest[name].size or named.get(role, name) != name:
            return False
        if role == "output":
            return is_weight and len(shape) == 2 and (predicts or shape[0] <= 2)
        if is_weight and bias_of(name) in rest:
            return False
        # A table of positions often has an axis for the batch.
        return len(shape) == 2 or (role == "positions" and len(shape) == 3 and 1 in shape[:2])

    roles = ("embedding", "output", "positions")
    if strangers := [name for name in matrices if not any(fits(role, name) for role in roles)]:
        is_head = not predicts and any(rest[name].shape[1:] == (dim,) for name in strangers)
        raise _not_modelled(strangers, _EACH_HINT * is_head)
    if predicts and named.get("output") == named.get("embedding", ""):
        matrices = [*matrices, named["output"]]  # The embedding is used again as the head.
    needed = roles if len(matrices) > 2 or "positions" in named else roles[:2]
    orders = permutations(matrices) if len(matrices) == len(needed) else ()
    readings = [
        dict(zip(needed, o, strict=True)) for o in orders if all(map(fits, needed, o, strict=True))
    ]
    if predicts:
        readings = [x for x in readings if len(rest[x["output"]]) == len(rest[x["embedding"]])]
    if not readings:
        outputs = "an output for each token" if predicts else "1 or 2 outputs"
        shapes = [f"{name} {list(rest[name].shape)}" for name in matrices]
        raise InputError(
            f"beside the layers, expected an Embedding, a Linear with {outputs} and at most "
            f"one table of positions; found {_listed(shapes) or 'nothing'}"
            + (_UNUSED_HINT if len(shapes) > 2 else "")
            + ("" if predicts else _EACH_HINT)
        )
    return readings


def _not_modelled(names: list[str], hint: str = "") -> InputError:
    cause = f"no part of the model that we verify corresponds to {_listed(names)}"
    return InputError(cause + _UNUSED_HINT + hint)


def _listed(names: list[str]) -> str:
    return excerpt(", ".join(names), 400)
