"""Splitting a score and value on what they read at i, into the cases that can occur."""

from collections.abc import Iterator

from uhaverify.errors import LimitError
from uhaverify.queries.circuit import FALSE, FORWARD, GATE, TRUE, Circuit

MAX_QUERIES = 1 << 16
_STEPS_PER_PAIR = 200

Row = tuple[int, ...]


def distinct_queries(
    circuit: Circuit, scratch: Circuit, row: Row, at_i: dict[int, int]
) -> Iterator[tuple[int, Row]]:
    """Each form that `row` takes once the inputs `at_i` are fixed, and where it takes it.

    `row` is in `scratch`, and `at_i` maps input nodes of `scratch` to literals of `circuit`.
    """
    forced: dict[int, dict[int, int]] = {}

    def consequences(fact: int) -> dict[int, int]:
        if fact not in forced:
            forced[fact] = {
                node: value
                for node, literal in at_i.items()
                for value in (FALSE, TRUE)
                if exclusive(circuit, fact, literal ^ value)
            }
        return forced[fact]

    # Forms wait under the first input that they still read, so that equal ones merge.
    waiting: dict[int | None, dict[Row, int]] = {node: {} for node in [*sorted(at_i), None]}

    def file(form: Row, where: int) -> None:
        reads = (node for node in scratch.cone(form, through_latches=False) if node in at_i)
        forms = waiting[next(reads, None)]
        forms[form] = circuit.disj(forms.get(form, FALSE), where)
        if len(forms) > MAX_QUERIES:
            raise LimitError(f"an attention operation has more than {MAX_QUERIES:,} queries")

    def fixed(form: Row, known: dict[int, int]) -> Row:
        return tuple(scratch.substitute(list(form), lambda node: known.get(node, 2 * node)))

    file(row, TRUE)
    for node in sorted(at_i):
        for form, where in waiting.pop(node).items():
            for fact in (at_i[node], at_i[node] ^ 1):
                file(fixed(form, consequences(fact)), circuit.conj(where, fact))
    return ((where, form) for form, where in waiting[None].items())


def exclusive(circuit: Circuit, first: int, second: int) -> bool:
    """True only if the two literals never hold at one position. Gives up after a few steps."""
    steps = _STEPS_PER_PAIR

    def apart(x: int, y: int) -> bool:
        nonlocal steps
        if x > y:
            x, y = y, x
        if x == FALSE or x ^ y == 1:
            return True
        steps -= 1
        if steps < 0 or x == y:
            return False
        if y <= circuit.marker + 1:
            return not (x | y) & 1
        for gate, other in ((y, x), (x, y)):
            if circuit.kinds[gate >> 1] == GATE:
                a, b = circuit.left[gate >> 1], circuit.right[gate >> 1]
                if gate & 1:
                    return apart(a ^ 1, other) and apart(b ^ 1, other)
                return apart(a, other) or apart(b, other)
        direction = circuit.kinds[x >> 1]
        if (x | y) & 1 or direction < FORWARD or direction != circuit.kinds[y >> 1]:
            return False
        # By induction: both latches start false, and neither is set while the other is set or held.
        (hold_x, set_x), (hold_y, set_y) = (
            (circuit.left[z >> 1], circuit.right[z >> 1]) for z in (x, y)
        )
        return apart(set_x, set_y) and apart(set_x, hold_y) and apart(hold_x, set_y)

    return apart(first, second)
