"""C-RASP by linear algebra, for a minimal automaton."""

import numpy as np


def by_null_spaces(automaton):
    """The rule as it is published, in floating point."""
    table = np.array(automaton.next)
    reach = np.eye(len(table)) + (table[..., None] == np.arange(len(table))).any(1)
    reach = np.linalg.matrix_power(reach, len(table)) > 0
    inside = reach & reach.T
    blocks = inside.argmax(1)
    moves = [(p, k, q) for (p, k), q in np.ndenumerate(table) if inside[p, q]]
    for _ in table:
        rows = np.zeros((len(moves) + 1, len(table) + table.size))
        for row, (p, k, q) in zip(rows, moves, strict=False):
            np.add.at(row, [q, p, len(table) + blocks[p] * table.shape[1] + k], [1, -1, -1])
        values = np.linalg.svd(rows)[2][np.linalg.matrix_rank(rows) :, : len(table)].T
        alike = abs(values[:, None] - values).max(2) < 1e-9
        blocks = (alike & (blocks[:, None] == blocks)).argmax(1)
    return len(set(blocks)) == len(table)
