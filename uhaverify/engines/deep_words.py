"""Words that turn on the latches which random words never reach.

In a long chain of stages, a random word fails early, and all the later latches then look alike.
"""

from collections.abc import Iterator, Sequence
from random import Random

from uhaverify.engines import bmc
from uhaverify.engines.simulation import WordBatch
from uhaverify.queries.circuit import Circuit, Query
from uhaverify.queries.machine import one_way
from uhaverify.queries.unrolling import earliest
from uhaverify.queries.verdicts import EVERY_LENGTH, Refuted

_MIN_UNSEEN = 16
_VARIABLES_PER_NODE = 4
_CONFLICTS = 200
_NOISE = (0, 0, 0, 0.001, 0.003, 0.01, 0.03, 0.1, 0.3, 0.5)
"""For each copy of the word, the chance of a stray symbol before each of its own."""


def deep_batches(circuit: Circuit, runs: Sequence[WordBatch]) -> Iterator[WordBatch]:
    """Copies of a word that reaches the deepest latch that `runs` missed, if that is easy."""
    times = earliest(circuit)
    unseen = [2 * x for x in circuit.latches if not any(run.values[x] for run in runs)]
    unseen = [latch for latch in unseen if _MIN_UNSEEN <= times[latch] < EVERY_LENGTH]
    if len(unseen) < _MIN_UNSEEN or circuit.registers:
        return
    machine = one_way(Query(circuit, max(unseen, key=times.__getitem__)))
    for finding in bmc.check(machine, _VARIABLES_PER_NODE * len(circuit), _CONFLICTS):
        if isinstance(finding, Refuted):
            rng, steps = Random(0), machine.word(finding.word)
            copies = [_with_strays(steps, circuit.symbols, chance, rng) for chance in _NOISE]
            yield WordBatch.of(circuit, [machine.word(copy) for copy in copies])


def _with_strays(word: Sequence[int], symbols: int, chance: float, rng: Random) -> list[int]:
    """The word with random symbols in it and after it, to a length that `chance` leaves alone."""
    noisy, length = [], 3 * len(word) // 2 + 4 * symbols
    for symbol in word:
        noisy += [rng.randrange(symbols), symbol] if rng.random() < chance else [symbol]
    return (noisy + rng.choices(range(symbols), k=max(0, length - len(noisy))))[:length]
