"""The definitions, spelt out quantifier by quantifier, sharing no logic with the product."""

import itertools
import math
from fractions import Fraction
from functools import cache

from uhaverify.models.terms import Op
from uhaverify.queries.circuit import FORWARD, GATE

SEES = {
    "j<i": lambda i, j: j < i,
    "j<=i": lambda i, j: j <= i,
    "i<j": lambda i, j: i < j,
    "i<=j": lambda i, j: i <= j,
    "1": lambda i, j: True,
}


def words(alphabet, max_len):
    """Every word up to a length, shortest first."""
    for length in range(max_len + 1):
        yield from itertools.product(alphabet, repeat=length)


def visible(mask, i, n):
    return [j for j in range(n + 2) if SEES[mask](i, j) and (1 <= j <= n or j == i)]


def holds(term, word, position):
    n = len(word)

    @cache
    def at(t, i, j=None):
        f, g = (*t.args, None, None)[:2]
        match t.op:
            case Op.TRUE | Op.FALSE:
                return t.op is Op.TRUE
            case Op.SYMBOL:
                return 1 <= i <= n and word[i - 1] == t.label
            case Op.NOT:
                return not at(f, i, j)
            case Op.AND:
                return at(f, i, j) and at(g, i, j)
            case Op.OR:
                return at(f, i, j) or at(g, i, j)
            case Op.PAST:
                return any(at(f, k) for k in range(1, i))
            case Op.FUTURE:
                return any(at(f, k) for k in range(i + 1, n + 1))
            case Op.SINCE:
                return any(at(g, k) and all(at(f, m) for m in range(k + 1, i)) for k in range(1, i))
            case Op.UNTIL:
                return any(
                    at(g, k) and all(at(f, m) for m in range(i + 1, k)) for k in range(i + 1, n + 1)
                )
            case Op.AT_J:
                return at(f, j)
            case Op.ATTEND:
                side, mask = t.label
                valid = [k for k in visible(mask, i, n) if at(f, i, k)]
                if not valid:
                    return at(t.args[2], i)
                return at(g, i, min(valid) if side == "leftmost" else max(valid))

    return at(term, position)


def _transformer_accepts(model, word, position):
    n, bits, unit = len(word), model.precision.bits, Fraction(1, 2**model.precision.frac)

    def real(numbers):
        return [int(number) * unit for number in numbers]

    def rounded(number):
        return max(-(2 ** (bits - 1)), min(2 ** (bits - 1) - 1, math.floor(number / unit))) * unit

    def dot(u, v):
        return sum(a * b for a, b in zip(u, v, strict=True))

    def affine(matrix, x, bias=None):
        biases = [0] * len(matrix) if bias is None else real(bias)
        return [rounded(dot(real(row), x) + b) for row, b in zip(matrix, biases, strict=True)]

    x = {i: real(model.embedding[model.alphabet.index(s)]) for i, s in enumerate(word, 1)}
    x.setdefault(position, real(model.embedding[-1]))
    for layer in model.layers:
        new = {}
        for i in x:
            terms = [x[i]]
            for head in layer.heads:
                query = affine(head.query, x[i])
                score = {
                    j: rounded(dot(query, affine(head.key, x[j]))) for j in visible(head.mask, i, n)
                }
                if best := [j for j in score if score[j] == max(score.values())]:
                    j = min(best) if head.side == "leftmost" else max(best)
                    terms.append(affine(head.value, x[j]))
            y = [rounded(sum(column)) for column in zip(*terms, strict=True)]
            if ffn := layer.ffn:
                hidden = [max(0, h) for h in affine(ffn.w1, y, ffn.b1)]
                added = affine(ffn.w2, hidden, ffn.b2)
                y = [rounded(a + b) for a, b in zip(y, added, strict=True)]
            new[i] = y
        x = new
    return affine([model.output.weight], x[position], [model.output.bias])[0] > 0


def accepts(model, word):
    if model.kind == "dfa":
        state = model.start
        for symbol in word:
            state = model.next[state][model.alphabet.index(symbol)]
        return state in model.accepting
    if model.readout == "last" and not word:
        return False
    position = {"end": len(word) + 1, "start": 0, "last": len(word)}[model.readout]
    if model.kind == "uhat":
        return _transformer_accepts(model, word, position)
    return holds(model.term, word, position)


def bad_on(query, word):
    """Evaluates a query on a word, sweeping until every latch is stable."""
    circuit, n = query.circuit, len(word)
    values = [[False] * (n + 2) for _ in circuit.kinds]
    for i, letter in enumerate(word, 1):
        values[letter + 1][i] = True

    def at(literal, i):
        return values[literal >> 1][i] != literal & 1

    for _ in range(n + 1 if circuit.registers else 1):
        for node, kind in enumerate(circuit.kinds):
            a, b = circuit.left[node], circuit.right[node]
            if kind == GATE:
                values[node] = [at(a, i) and at(b, i) for i in range(n + 2)]
            elif kind > GATE:
                step = 1 if kind == FORWARD else -1
                for i in range(1, n + 1)[::step]:
                    values[node][i + step] = at(b, i) or (at(a, i) and values[node][i])
    for node, kind in enumerate(circuit.kinds):
        if kind == GATE:
            values[node][0] = at(circuit.left[node], 0) and at(circuit.right[node], 0)
        elif kind == FORWARD:
            values[node][0] = values[node][n + 1]
    return at(query.bad, 0)
