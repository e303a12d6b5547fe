"""The engines that race, and when each gets the processors."""

from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from uhaverify.engines import backward, bdd, bmc, chain, pairs, pdr, reachability, simulation
from uhaverify.queries.circuit import Circuit
from uhaverify.queries.machine import Machine
from uhaverify.queries.unrolling import delays
from uhaverify.queries.verdicts import Finding

_FEW_LATCHES, _FEW_NODES = 80, 4000

Engine = Callable[[Machine], Iterable[Finding]]


class Entrant(NamedTuple):
    """An engine in the race. It starts at once where it is `promising`, and else a little later.

    After `sprint` seconds it seldom wins, so its priority drops.
    """

    check: Engine
    sprint: float
    finds_shortest: bool
    promising: Callable[[Circuit], bool] = lambda _: True
    uses_numpy: bool = False


def has_many_delays(circuit: Circuit) -> bool:
    """Whether a quarter of its latches repeat something from two or more steps before."""
    return 4 * sum(steps > 1 for _, steps in delays(circuit).values()) > len(circuit.latches)


def _compose(machine: Machine) -> Iterator[Finding]:
    if not machine.circuit.registers:
        from uhaverify.engines import composition  # numpy loads here, off the others' time.

        yield from composition.check(machine)


def _is_small_and_mixed(circuit: Circuit) -> bool:
    return len(circuit) <= _FEW_NODES and bool(circuit.guesses)


def _never(_: Circuit) -> bool:
    return False


ENGINES = {
    "backward": Entrant(backward.check, 0.5, False, _never),
    "history": Entrant(backward.check_with_history, 0.5, False, has_many_delays),
    "chain": Entrant(chain.check, 5, False, chain.is_chain),
    "pdr": Entrant(pdr.check, 60, False),
    "reachability": Entrant(reachability.check, 0.3, True, lambda x: bool(x.registers), True),
    "pairs": Entrant(pairs.check, 2, False, _never, True),
    "composition": Entrant(_compose, 5, True, _is_small_and_mixed, True),
    "bdd": Entrant(bdd.check, 0.3, True, lambda x: len(x.latches) <= _FEW_LATCHES),
    "bmc": Entrant(bmc.check, 0.1, True),
    "simulation": Entrant(simulation.check, 0.1, False, _never),
}
