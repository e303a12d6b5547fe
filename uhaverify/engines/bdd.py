"""Backward reachability on binary decision diagrams, for invariants that need too many clauses."""

import mmap
import os
from collections import defaultdict
from collections.abc import Iterator
from itertools import chain
from typing import Any

from uhaverify.queries.circuit import GATE, TRUE, Circuit
from uhaverify.queries.machine import Machine
from uhaverify.queries.verdicts import Bounded, Finding, Proved, Refuted

_CAPACITIES = (1 << 19, 1 << 22)
_BYTES_PER_NODE = 32
_MAX_VARIABLES = 5000
_STACK_BYTES = 32 << 20
"""Ample for recursion through every variable. By default oxidd reserves 1 GiB a manager."""

_HUB = 12
"""A variable in more relations than this says nothing about which others belong together."""


def check(machine: Machine) -> Iterator[Finding]:
    """Tries each order of the variables with few nodes, then with many."""
    circuit = machine.circuit
    if len(circuit.latches) + len(circuit.guesses) > _MAX_VARIABLES:
        return
    orders = _by_distance(machine), _by_use(machine)
    for capacity in _CAPACITIES:
        for order in orders:
            try:
                max_nodes = capacity // 32  # Nearer to full, it only collects garbage.
                yield from _Search(machine, order, _manager(capacity)).run(max_nodes)
            except MemoryError:
                continue
            return


def _manager(capacity: int) -> Any:
    from oxidd.bdd import BDDManager  # It loads here, off the other engines' time.

    os.environ.setdefault("OXIDD_STACK_SIZE", str(_STACK_BYTES))
    # Rust aborts or panics where it gets no memory, so ask for as much here first.
    try:
        mmap.mmap(-1, _BYTES_PER_NODE * capacity + 2 * _STACK_BYTES, mmap.MAP_PRIVATE).close()
    except OSError:
        raise MemoryError from None
    return BDDManager(capacity, capacity // 4, 1)


class _Search:
    def __init__(self, machine: Machine, order: list[int], manager: Any) -> None:
        self.machine, self.manager, self.order = machine, manager, order
        circuit = machine.circuit
        self.bits = (circuit.symbols - 1).bit_length()
        manager.add_vars(self.bits + len(order))
        self.number = {node: self.bits + k for k, node in enumerate(order)}
        values = {node: manager.var(number) for node, number in self.number.items()}
        self.inputs = self._cube(dict.fromkeys(range(self.bits), True))
        for node in circuit.guesses:
            self.inputs &= values[node]
        valid = values[0] = manager.false()
        for k in range(circuit.symbols):
            values[k + 1] = self._cube({bit: bool(k >> bit & 1) for bit in range(self.bits)})
            valid |= values[k + 1]

        def value(literal: int) -> Any:
            return ~values[literal >> 1] if literal & 1 else values[literal >> 1]

        for node, kind, a, b in circuit.nodes():
            if kind == GATE:
                values[node] = value(a) & value(b)
        self.next = {
            self.number[x]: value(circuit.right[x]) | value(circuit.left[x]) & values[x]
            for x in circuit.latches
        }
        self.bad, self.allowed = value(machine.bad), value(machine.constraint) & valid
        self.step = self.bad.make_substitution(self.next.items())

    def run(self, max_nodes: int) -> Iterator[Finding]:
        """`within[k]` holds the states from which a bad one is at most k steps away."""
        start = dict.fromkeys(self.next, False)
        within = [self.bad]
        while not within[-1].eval(start.items()):
            yield Bounded(len(within) - 1)
            if within[-1].node_count() > max_nodes:
                raise MemoryError
            within.append(within[-1] | self._into(within[-1]).exists(self.inputs))
            if within[-1] == within[-2]:
                yield Proved(diagram=self._nodes(~within[-1]))
                return
        word, state = [], start
        for target in reversed(within[:-1]):
            choice = (self._cube(state) & self._into(target)).pick_cube()
            word.append(sum(1 << bit for bit in range(self.bits) if choice[bit]))
            state = {number: _holds(f, choice) for number, f in self.next.items()}
        yield Refuted(self.machine.word(word))

    def _into(self, states: Any) -> Any:
        return self.allowed & states.substitute(self.step)

    def _cube(self, assignment: dict[int, bool]) -> Any:
        cube = self.manager.true()
        for number in sorted(assignment, reverse=True):
            cube &= self.manager.var(number) if assignment[number] else self.manager.not_var(number)
        return cube

    def _nodes(self, root: Any) -> tuple[tuple[int, int, int], ...]:
        numbers = {self.manager.false(): 0, self.manager.true(): 1}
        nodes, stack = [], [root]
        while stack:
            if (top := stack[-1]) in numbers:
                stack.pop()
            elif waiting := [child for child in top.cofactors() if child not in numbers]:
                stack += waiting
            else:
                high, low = top.cofactors()
                latch = 2 * self.order[top.node_var() - self.bits]
                nodes.append((latch, numbers[low], numbers[high]))
                numbers[top] = len(numbers)
        return tuple(nodes)


def _holds(function: Any, assignment: list[bool | None]) -> bool:
    while (number := function.node_var()) is not None:
        function = function.cofactor_true() if assignment[number] else function.cofactor_false()
    return bool(function.valid())


def _by_distance(machine: Machine) -> list[int]:
    """A variable order: breadth first from the symbols, which interleaves parallel chains."""
    circuit = machine.circuit
    conjuncts = [[literal] for literal in circuit.conjuncts(machine.constraint)]
    updates = {x: [2 * x, circuit.left[x], circuit.right[x]] for x in circuit.latches}
    # A guess and the latch that keeps it for a step are one link of a chain, not two.
    guesses = set(circuit.guesses)
    link = {x: b >> 1 for x, (_, a, b) in updates.items() if not a and b >> 1 in guesses}
    relations = defaultdict(list)
    for roots in [*updates.values(), *conjuncts]:
        read = circuit.cone(roots, through_latches=False)
        related = [link.get(x, x) for x in read if x and circuit.kinds[x] != GATE]
        for node in related:
            relations[node].append(related)
    sources = [*range(1, circuit.symbols + 1), *(x for x in updates if circuit.right[x] == TRUE)]
    rank = {node: number for number, node in enumerate(sources)}
    for node in sources:
        if node <= circuit.symbols or len(relations[node]) <= _HUB:
            for other in chain(*relations[node]):
                if other not in rank:
                    rank[other] = len(sources)
                    sources.append(other)
    return sorted(_variables(circuit), key=lambda x: (rank.get(link.get(x, x), len(rank)), x))


def _by_use(machine: Machine) -> list[int]:
    """A variable order: depth first from the bad states, which keeps operands adjacent."""
    circuit, variables = machine.circuit, _variables(machine.circuit)
    stack = [*variables, machine.constraint >> 1, machine.bad >> 1]
    seen: dict[int, None] = {}
    while stack:
        if (node := stack.pop()) not in seen:
            seen[node] = None
            stack += circuit.right[node] >> 1, circuit.left[node] >> 1
    return [node for node in seen if node in variables]


def _variables(circuit: Circuit) -> set[int]:
    return {*circuit.latches, *circuit.guesses}
