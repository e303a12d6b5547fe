"""A signal's value at the last symbol that is read, in terms of the latches after that symbol.

One more latch could keep the value. But LTLf's `G f & F g` is then a single opaque bit, where the
engines do far better with the two latches that already hold `G f` and `F g`.
"""

from uhaverify.queries.circuit import FALSE, GATE, TRUE, Circuit


def at_last_symbol(circuit: Circuit, direction: int, signal: int) -> int:
    """Equal to the latch `false S signal`, or its mirror image: false if nothing has been read."""
    # Each literal is the conjunction of a part that latches tell afterwards, and a rest.
    parts: dict[int, tuple[int, int]] = {}
    for node in circuit.cone([signal], through_latches=False):
        told, rest = TRUE, 2 * node
        if circuit.kinds[node] == GATE:
            latch = circuit.passed_on_by(node)
            if latch is not None and circuit.kinds[latch >> 1] == direction:
                told, rest = latch ^ 1, TRUE
            else:
                first, second = parts[circuit.left[node]], parts[circuit.right[node]]
                told, rest = map(circuit.conj, first, second, strict=True)
        parts[2 * node] = told, rest
        parts[2 * node + 1] = (told ^ 1, TRUE) if rest == TRUE else (TRUE, 2 * node + 1)
    told, rest = parts[signal]
    return circuit.conj(told, circuit.latch(direction, FALSE, rest))
