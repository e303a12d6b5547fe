"""Checks stored evidence against a comparison, with no engine."""

from contextlib import closing
from functools import cached_property
from hashlib import sha256
from itertools import islice, product

from uhaverify.decide.verdict import decide, needs_softmax, softmax_task
from uhaverify.encode import tables
from uhaverify.encode.machine import machine
from uhaverify.errors import LimitError
from uhaverify.models.comparison import Comparison
from uhaverify.queries.circuit import Query
from uhaverify.queries.cnf import Cnf
from uhaverify.queries.evidence import verify, verify_bound, verify_tuples
from uhaverify.queries.machine import ending_together, one_way, pruned
from uhaverify.queries.tables import Product
from uhaverify.queries.verdicts import EVERY_LENGTH, Bounded, InvalidEvidence, Proved, Refuted

Evidence = Proved | Bounded
"""An invariant, or only a length up to which the checker must try every word itself."""

_BATCH = 256


class Audit:
    """Each encoding of the comparison is built once, when some evidence needs it."""

    def __init__(self, comparison: Comparison) -> None:
        self.comparison = comparison

    @cached_property
    def circuit(self) -> Query:
        return machine(self.comparison)

    @cached_property
    def automata(self) -> Product | None:
        return tables.product(self.comparison)

    def verify(self, evidence: Evidence) -> None:
        """Raises `InvalidEvidence` unless it shows that there is no counterexample."""
        if self.comparison.is_reflexive:
            return
        match evidence:
            case Proved(tuples=tuples) if tuples:
                verify_tuples(self.automata, tuples)
            case Proved():
                verify(self.circuit, evidence, _solver)
            case Bounded(bound) if self._has_few_words(bound):
                self._try_every_word(bound)
            case Bounded(bound) if not self._has_circuit():
                self._clear_again(bound)
            case Bounded(bound) if bound == EVERY_LENGTH:
                raise InvalidEvidence("there is no invariant")
            case Bounded(bound):
                try:
                    verify_bound(self.circuit, bound, _solver())
                except InvalidEvidence:
                    if self.circuit.unanswered:  # If a table is at fault, this raises instead.
                        list(decide(self.comparison, bound))
                    raise
            case _:
                raise InvalidEvidence("there is no evidence of a known kind")

    def fingerprint(self, proof: Proved) -> str:
        """A hash of all that the proof names by number: states of automata, or nodes."""
        if proof.tuples:
            return self._hashed("tables")
        return self._hashed("parts" if proof.parts else "pruned" if proof.pruned else "circuit")

    def has_fingerprint(self, stored: str) -> bool:
        return stored == self._hashed(stored.partition(":")[0])

    def _hashed(self, form: str) -> str:
        named = self._table_rows() if form == "tables" else self._nodes(form)
        return f"{form}:{sha256(repr(named).encode()).hexdigest()}"

    def _table_rows(self) -> list[object]:
        return [
            (x.start, [(*map(int, r), q in x.accepting) for q, r in enumerate(x.next)])
            for x in (self.automata.tables if self.automata else ())
        ]

    def _nodes(self, form: str) -> list[object]:
        """Lemmas name the nodes of the query, and the rest of a proof those of its `form`."""
        query = self.circuit
        roots = [(query.circuit, query.bad)]
        if form == "parts":
            together = ending_together(query)
            roots.append((together.circuit, together.bad))
        else:
            stepping = one_way(query)
            roots.append((stepping.circuit, stepping.bad))
            if form == "pruned":
                narrowed = pruned(stepping)
                roots.append((narrowed.circuit, narrowed.constraint))
        return [(c.kinds, c.left, c.right, sorted(c.registers), root) for c, root in roots]

    def _has_few_words(self, bound: int) -> bool:
        """Whether weights would be tabulated for the sake of a few words."""
        few = bound <= 8 and len(self.comparison.alphabet) ** bound <= _BATCH
        return few and any(model.weights for model in self.comparison.models)

    def _has_circuit(self) -> bool:
        try:
            return not needs_softmax(self.comparison) and self.circuit is not None
        except LimitError:
            return False

    def _clear_again(self, bound: int) -> None:
        """Recomputes the walk and the bounds, with no search."""
        from uhaverify.decide.softmax import Race

        try:
            task = softmax_task(self.comparison, None if bound == EVERY_LENGTH else bound)
        except LimitError:
            return self._try_every_word(bound)
        with closing(Race(task).reports(searching=False)) as reports:
            for _, finding in reports:
                if isinstance(finding, Refuted):
                    raise InvalidEvidence(
                        f"there is a counterexample of length {len(finding.word)}"
                    )
                if isinstance(finding, Bounded) and finding.bound >= bound:
                    return None
        raise LimitError("every engine met its limit")

    def _try_every_word(self, bound: int) -> None:
        for length in range(self.comparison.min_len, bound + 1):
            words = product(self.comparison.alphabet, repeat=length)
            while batch := list(islice(words, _BATCH)):
                if any(self.comparison.refuted_by(batch)):
                    raise InvalidEvidence(f"there is a counterexample of length {length}")


def _solver() -> Cnf:
    from uhaverify.queries.z3_cnf import Z3Cnf  # z3 is slow to load.

    return Z3Cnf()
