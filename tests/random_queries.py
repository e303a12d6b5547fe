"""Small random queries, their bad words by brute force, and the runs of their machines."""

from random import Random

import oracle
from uhaverify.queries.circuit import BACKWARD, FALSE, FORWARD, TRUE, Circuit, Query
from uhaverify.queries.copying import trimmed


def small_query(seed, flipped=None):
    """One to three symbols, and latches of either direction or both. `bad` is no constant.

    `flipped` is the number of one operand to negate, which gives a query that is nearly the same.
    """
    rng = Random(seed)
    circuit = Circuit(rng.choice([1, 2, 2, 3]))
    directions = rng.choice([[FORWARD], [BACKWARD], [FORWARD, BACKWARD], [FORWARD, BACKWARD]])
    pool, latches, operands = [*map(circuit.symbol, range(circuit.symbols))], [], []

    def some(literals):
        operands.append(rng.choice(literals[-4:]) ^ rng.randrange(2))
        return operands[-1] ^ (len(operands) == flipped)

    bad = FALSE
    while bad <= TRUE:
        for _ in range(rng.randint(2, 4)):
            hold = rng.choice([TRUE, TRUE, FALSE, some(pool)])
            latches.append(circuit.latch(rng.choice(directions), hold, some(pool) or TRUE))
            pool += latches[-1], circuit.conj(some(pool), some(pool))
        bad = circuit.all_of([some(latches), some(latches), some(latches) if seed % 2 else TRUE])
        bad = circuit.conj(bad, circuit.disj(some(latches), some(latches)))
    return trimmed(Query(circuit, bad))


def short_words(query):
    symbols = query.circuit.symbols
    return oracle.words(range(symbols), {1: 8, 2: 4, 3: 3}[symbols])


def bad_words(query):
    """Those among the short words, shortest first."""
    return [word for word in short_words(query) if oracle.bad_on(query, word)]


def ends(stepper, word):
    """The last state of each run on the word."""
    states, symbols = [stepper.start], stepper.machine.circuit.symbols
    for letter in stepper.machine.word(word):
        states = [x for state in states for x in stepper.step([state])[1][letter::symbols] if x]
    return states
