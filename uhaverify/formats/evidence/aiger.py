"""A machine in AIGER 1.0, for other model checkers. Its one output marks a counterexample."""

import json
from collections.abc import Sequence

from uhaverify.queries.circuit import FALSE, GATE, TRUE, Circuit
from uhaverify.queries.machine import Machine


def dumps(machine: Machine, alphabet: Sequence[str], binary: bool) -> bytes:
    """The output is true after k steps iff their symbols are a counterexample of length k."""
    source, logic = machine.circuit, Circuit(0)
    bits = [logic.guess() for _ in range(max(1, (source.symbols - 1).bit_length()))]
    leaves = {node: logic.guess() for node in (*source.guesses, *source.latches)}
    inputs = len(bits) + len(source.guesses)
    broken = logic.guess()  # A latch that remembers a wrong guess or a code that is no symbol.
    symbols = [
        logic.all_of(bit ^ (~code >> k & 1) for k, bit in enumerate(bits))
        for code in range(source.symbols)
    ]
    leaves |= dict(enumerate(symbols, 1))
    parts = [x for node in source.latches for x in (source.left[node], source.right[node])]
    bad, constraint, *parts = source.substitute(
        [machine.bad, machine.constraint, *parts], leaves.__getitem__, logic
    )
    updates = [
        logic.disj(set_, logic.conj(hold, leaves[node]))
        for node, hold, set_ in zip(source.latches, parts[::2], parts[1::2], strict=True)
    ]
    coded = TRUE if source.symbols == 1 << len(bits) else logic.any_of(symbols)
    updates.append(logic.disj(broken, logic.conj(coded, constraint) ^ 1))
    output = logic.conj(bad, broken ^ 1)

    def number(literal: int) -> int:
        return literal if literal in (FALSE, TRUE) else literal - 2  # AIGER has no marker.

    gates = [
        (number(2 * node), number(logic.right[node]), number(logic.left[node]))
        for node, kind in enumerate(logic.kinds)
        if kind == GATE
    ]
    counts = len(logic) - 2, inputs, len(updates), 1, len(gates)
    lines = [f"{'aig' if binary else 'aag'} {' '.join(map(str, counts))}"]
    if not binary:
        lines += [str(2 * k) for k in range(1, inputs + 1)]
    for k, update in enumerate(updates, inputs + 1):
        lines.append(str(number(update)) if binary else f"{2 * k} {number(update)}")
    lines.append(str(number(output)))
    if binary:
        body = b"".join(_varint(gate - a) + _varint(a - b) for gate, a, b in gates)
    else:
        body = "".join(f"{gate} {a} {b}\n" for gate, a, b in gates).encode()
    comment = [
        "c",
        f"The first {len(bits)} inputs, low bit first, index {json.dumps(list(alphabet))}.",
        "Any further inputs guess what lies on the unread side.",
        f"Words are read from the {'right' if machine.mirrored else 'left'}.",
    ]
    return "\n".join([*lines, ""]).encode() + body + "\n".join([*comment, ""]).encode()


def _varint(number: int) -> bytes:
    digits = []
    while number >= 0x80:
        digits.append(number & 0x7F | 0x80)
        number >>= 7
    return bytes([*digits, number])
