"""Hopcroft's minimisation."""

from collections import defaultdict
from collections.abc import Hashable, Sequence

from uhaverify.automata.product import Transitions
from uhaverify.models.automaton import Automaton


def minimise(automaton: Automaton) -> Automaton:
    """The minimal complete automaton, numbered breadth first."""
    labels = [state in automaton.accepting for state in range(len(automaton.next))]
    kept, table = quotient(automaton.next, labels, automaton.start)
    accepting = frozenset(number for number, state in enumerate(kept) if labels[state])
    return automaton.changed(start=0, accepting=accepting, next=tuple(map(tuple, table)))


def quotient(
    table: Transitions, labels: Sequence[Hashable], start: int = 0
) -> tuple[list[int], list[list[int]]]:
    """Merges the states from which every word leads to equal labels.

    Returns one old state for each reachable class, breadth first, and the table of the classes.
    """
    block = _blocks(table, labels)
    kept, numbers = [start], {block[start]: 0}
    for state in kept:
        for target in table[state]:
            if numbers.setdefault(block[target], len(kept)) == len(kept):
                kept.append(target)
    return kept, [[numbers[block[target]] for target in table[state]] for state in kept]


def _blocks(table: Transitions, labels: Sequence[Hashable]) -> list[int]:
    sources: list[dict[int, list[int]]] = [defaultdict(list) for _ in table[0]]
    for state, row in enumerate(table):
        for by_target, target in zip(sources, row, strict=True):
            by_target[target].append(state)
    numbers: dict[Hashable, int] = {}
    block = [numbers.setdefault(label, len(numbers)) for label in labels]
    members: list[set[int]] = [set() for _ in numbers]
    for state, number in enumerate(block):
        members[number].add(state)
    waiting = sorted(range(len(members)), key=lambda number: len(members[number]))[:-1]
    while waiting:
        splitter = list(members[waiting.pop()])
        for by_target in sources:
            touched = defaultdict(list)
            for target in splitter:
                for state in by_target.get(target, ()):
                    touched[block[state]].append(state)
            for number, inside in touched.items():
                whole = members[number]
                if len(inside) == len(whole):
                    continue
                # The smaller half gets the new number, so it always waits, and the larger
                # waits exactly if the whole did.
                half = set(inside) if 2 * len(inside) <= len(whole) else whole.difference(inside)
                whole -= half
                for state in half:
                    block[state] = len(members)
                waiting.append(len(members))
                members.append(half)
    return block
