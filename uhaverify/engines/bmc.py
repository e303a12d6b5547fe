"""Bounded model checking: one more symbol at a time, so the first counterexample is a shortest."""

from collections.abc import Iterator

from uhaverify.engines.sat import FALSE, Frame, Solver
from uhaverify.queries import circuit
from uhaverify.queries.machine import Machine
from uhaverify.queries.verdicts import Bounded, Refuted


def check(machine: Machine, max_len: int) -> Iterator[Bounded | Refuted]:
    if machine.bad == circuit.FALSE:
        yield Bounded(max_len)
        return
    solver = Solver()
    latches = machine.circuit.latches
    state = [FALSE] * len(latches)
    frames: list[Frame] = []
    for length in range(max_len + 1):
        frame = Frame(solver, machine.circuit, zip(latches, state, strict=True))
        if solver.solve([frame[machine.bad]]):
            yield Refuted(machine.word([earlier.symbol() for earlier in frames]))
            return
        yield Bounded(length)
        solver.add([-frame[machine.bad]])
        solver.add([frame[machine.constraint]])
        state = [frame.next(latch) for latch in latches]
        frames.append(frame)
