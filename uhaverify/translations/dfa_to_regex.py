"""Minimal automaton to regular expression: a POFA by its paths, any other by eliminating states."""

from collections.abc import Collection
from heapq import heapify, heappop, heappush

from uhaverify.errors import LimitError
from uhaverify.models import regex
from uhaverify.models.automaton import Automaton
from uhaverify.models.regex import LETTERS, MAX_SIZE, PLUS, Regex, concat, operands_of, repeat
from uhaverify.models.terms import FALSE, Op, Term, any_of, fold, symbol

Product = tuple[Term, ...]
Moves = dict[int, dict[int, list[str]]]
"""The symbols that lead from one state to another."""

_ENTRY, _EXIT = -1, -2


def pofa_to_regex(pofa: Automaton) -> Regex:
    """An R-expression. No transition of `pofa` may go down, and it must start in state 0."""
    moves = _useful_moves(pofa)
    loops: dict[int, Product] = {}
    for state, targets in moves.items():
        staying = targets.pop(state, None)
        loops[state] = (repeat(_letter(staying, pofa.alphabet)),) if staying else ()
    _check_paths(pofa, moves, loops)
    products = []
    stack = [(0, loops[0])] if moves else []
    while stack:
        state, factors = stack.pop()
        if state in pofa.accepting:
            products.append(concat(*factors))
        for target, names in reversed(moves[state].items()):
            stack.extend((target, (*factors, symbol(s), *loops[target])) for s in reversed(names))
    return _checked(Regex(pofa.alphabet, any_of(products)))


def _check_paths(pofa: Automaton, moves: Moves, loops: dict[int, Product]) -> None:
    """Counts the paths and their sizes, without listing them."""
    paths: dict[int, int] = {}
    sizes: dict[int, int] = {}
    for state in sorted(moves, reverse=True):
        steps = [target for target, names in moves[state].items() for _ in names]
        paths[state] = (state in pofa.accepting) + sum(paths[q] for q in steps)
        sizes[state] = sum(sizes[q] + 2 * paths[q] for q in steps)
        sizes[state] += 3 * len(loops[state]) * paths[state]
        if sizes[state] > MAX_SIZE:
            raise LimitError(
                f"with one term for each path, the expression would be over the limit of "
                f"{MAX_SIZE:,} symbols and operators"
            )


def dfa_to_regex(automaton: Automaton) -> Regex:
    """An expression, by eliminating the state that adds least text first (Delgado and Morais)."""
    moves = _useful_moves(automaton)
    if not moves:
        return Regex(automaton.alphabet, FALSE)
    graph = _Labelled(automaton.alphabet, [_ENTRY, _EXIT, *moves])
    graph.add(_ENTRY, automaton.start, ())
    for state, targets in moves.items():
        for target, names in targets.items():
            graph.add(state, target, (_letter(names, automaton.alphabet),))
        if state in automaton.accepting:
            graph.add(state, _EXIT, ())
    # Among equals the last state goes first, which nests loops the way that one writes them.
    costs = {state: graph.cost(state) for state in moves}
    queue = [(cost, -state) for state, cost in costs.items()]
    heapify(queue)
    while costs:
        cost, negated = heappop(queue)
        if costs.get(-negated) == cost:
            del costs[-negated]
            for neighbour in graph.eliminate(-negated) & costs.keys():
                costs[neighbour] = graph.cost(neighbour)
                heappush(queue, (costs[neighbour], -neighbour))
    return _checked(Regex(automaton.alphabet, concat(*graph.leaving[_ENTRY][_EXIT])))


class _Labelled:
    """An automaton with an expression on each edge. Together they stay within the size limit."""

    def __init__(self, alphabet: tuple[str, ...], states: Collection[int]) -> None:
        self.alphabet = alphabet
        self.leaving: dict[int, dict[int, Product]] = {state: {} for state in states}
        self.arriving: dict[int, dict[int, int]] = {state: {} for state in states}  # Their sizes.
        self._total = 0
        self._sizes: dict[Term, int] = {}

    def add(self, source: int, target: int, label: Product) -> None:
        if target in self.leaving[source]:
            label = _union(self._remove(source, target), label, self.alphabet)
        for factor in set(label).difference(self._sizes):
            self._sizes[factor] = 1 + fold(factor, regex.size_from)
        self.leaving[source][target] = label
        self.arriving[target][source] = size = sum(map(self._sizes.__getitem__, label))
        self._total += size
        regex.check_size(self._total)

    def cost(self, state: int) -> tuple[int, int]:
        """How much text eliminating the state would add, and how much it would copy."""
        ins = [size for source, size in self.arriving[state].items() if source != state]
        outs = [self.arriving[target][state] for target in self.leaving[state] if target != state]
        loop = self.arriving[state].get(state, 0)
        present = sum(ins) + sum(outs) + loop
        return sum(ins) * len(outs) + (sum(outs) + loop * len(outs)) * len(ins) - present, present

    def eliminate(self, state: int) -> set[int]:
        """Replaces the paths through a state by direct edges, and returns its neighbours."""
        looping = state in self.leaving[state]
        loop = (repeat(concat(*self._remove(state, state))),) if looping else ()
        ins = {source: self._remove(source, state) for source in list(self.arriving[state])}
        outs = {target: self._remove(state, target) for target in list(self.leaving[state])}
        for source, before in ins.items():
            for target, after in outs.items():
                self.add(source, target, _joined(before, loop) + after)
        return {*ins, *outs}

    def _remove(self, source: int, target: int) -> Product:
        self._total -= self.arriving[target].pop(source)
        return self.leaving[source].pop(target)


def _joined(before: Product, loop: Product) -> Product:
    """`before` followed by `loop`, with x x* written as x+."""
    if loop:
        body = tuple(operands_of(Op.CONCAT, loop[0].args[0]))
        if before[-len(body) :] == body:
            return (*before[: -len(body)], repeat(loop[0].args[0], *PLUS))
    return before + loop


def _union(one: Product, other: Product, alphabet: tuple[str, ...]) -> Product:
    """`one | other`, with common ends factored out and single letters merged into a class."""
    front = _common_length(one, other)
    back = _common_length(one[front:][::-1], other[front:][::-1])
    middles = [product[front : len(product) - back] for product in (one, other)]
    options = [x for middle in middles if middle for x in operands_of(Op.OR, concat(*middle))]
    if letters := [option for option in options if option.op in LETTERS]:
        names = [name for name in alphabet if any(regex.matches(x, name) for x in letters)]
        options = [_letter(names, alphabet), *(x for x in options if x.op not in LETTERS)]
    either = any_of(options)
    if not all(middles):
        is_plus = either.op is Op.REPEAT and either.label == PLUS
        either = repeat(either.args[0]) if is_plus else repeat(either, *regex.OPTIONAL)
    return (*one[:front], either, *one[len(one) - back :])


def _common_length(one: Product, other: Product) -> int:
    differing = (k for k, (x, y) in enumerate(zip(one, other, strict=False)) if x is not y)
    return next(differing, min(len(one), len(other)))


def _letter(names: Collection[str], alphabet: tuple[str, ...]) -> Term:
    """The shortest way to write one of these symbols."""
    if len(names) == 1:
        return symbol(*names)
    others = set(alphabet).difference(names)
    negated = len(others) + 1 < len(names)
    return regex.one_of(others if negated else names, negated)


def _useful_moves(automaton: Automaton) -> Moves:
    """The moves between all states but the rejecting sink."""
    sinks = automaton.absorbing() - automaton.accepting
    moves: Moves = {state: {} for state in range(len(automaton.next)) if state not in sinks}
    for state, targets in moves.items():
        for name, target in zip(automaton.alphabet, automaton.next[state], strict=True):
            if target in moves:
                targets.setdefault(target, []).append(name)
    return moves


def _checked(model: Regex) -> Regex:
    regex.check_size(model.size)
    return model
