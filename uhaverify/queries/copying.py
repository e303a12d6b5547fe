"""Rebuilds a circuit with some of its nodes replaced, and carries clauses over to the copy."""

from collections.abc import Callable, Container, Iterable

from uhaverify.queries.circuit import FALSE, GATE, INPUT, TRUE, Circuit, Clause, Query


class Copy:
    """Rebuilds a circuit node by node. Inside the word there is no marker, so it becomes false."""

    def __init__(self, source: Circuit) -> None:
        self.source = source
        self.target = Circuit(source.symbols)
        self.image = [2 * node for node in range(source.symbols + 1)]
        self.image += [FALSE] * (len(source) - len(self.image))
        self._registers: list[tuple[int, int]] = []

    def __call__(self, literal: int) -> int:
        return self.image[literal >> 1] ^ literal & 1

    def run(
        self,
        nodes: Iterable[int],
        latch: Callable[[int], int],
        settled: Callable[[int, int], int] | None = None,
    ) -> None:
        """Copies `nodes` in order, latches by `latch(node)`. `settled` may replace any image."""
        source, image, conj = self.source, self.image, self.target.conj
        for node in nodes:
            if (kind := source.kinds[node]) == GATE:
                a, b = source.left[node], source.right[node]
                image[node] = conj(image[a >> 1] ^ a & 1, image[b >> 1] ^ b & 1)
            elif kind != INPUT:
                image[node] = latch(node)
            if settled and kind != INPUT:
                image[node] = settled(node, image[node])
        for node, register in self._registers:
            self.target.drive(register, self(source.right[node]))

    def clauses(self, clauses: Iterable[Clause], copied: Container[int]) -> tuple[Clause, ...]:
        """The images of those clauses whose `copied` latches have not become gates."""
        kinds = self.target.kinds
        images = (list(map(self, c)) for c in clauses if all(x >> 1 in copied for x in c))
        return simplified(c for c in images if all(kinds[x >> 1] != GATE for x in c))

    def latch(self, node: int, direction: int | None = None) -> int:
        source = self.source
        direction = direction or source.kinds[node]
        if node in source.registers:
            self._registers.append((node, self.target.register(direction)))
            return self._registers[-1][1]
        return self.target.latch(direction, self(source.left[node]), self(source.right[node]))


def equality(latch: int, other: int) -> list[Clause]:
    return [(latch ^ 1, other), (latch, other ^ 1)] if other else [(latch ^ 1,)]


def simplified(clauses: Iterable[Iterable[int]]) -> tuple[Clause, ...]:
    """The clauses without constants, repetitions and those that always hold."""
    sets = (set(clause) - {FALSE} for clause in clauses)
    useful = (c for c in sets if TRUE not in c and not any(x ^ 1 in c for x in c))
    return tuple(dict.fromkeys(tuple(sorted(clause)) for clause in useful))


def trimmed(query: Query) -> Query:
    """The same query without the marker and the nodes that `bad` does not depend on."""
    copy = Copy(query.circuit)
    copy.run(nodes := query.circuit.cone([query.bad, query.unanswered]), copy.latch)
    facts = copy.clauses(query.facts, set(nodes))
    return Query(copy.target, copy(query.bad), facts, copy(query.unanswered))
