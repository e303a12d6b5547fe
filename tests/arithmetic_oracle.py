"""The forward pass of the manual, one scalar at a time, rounded with exact fractions."""

import math
from decimal import Decimal
from fractions import Fraction

import numpy as np

from oracle import visible
from uhaverify.formats.weights.transformer_writer import document
from uhaverify.models.transformer import functions

FORMATS = {"float32": (127, 24), "float16": (15, 11), "bfloat16": (127, 8), "float8_e5m2": (15, 3)}


def round_float(name, number):
    """`number` is a fraction, or a double."""
    top, digits = FORMATS[name]
    if number == 0 or not math.isfinite(number):
        return float(number)
    exponent = 1 - top
    while abs(number) >= 2 * Fraction(2) ** exponent:
        exponent = max(exponent + 1, math.frexp(number)[1] - 2)
    unit = Fraction(2) ** (exponent - digits + 1)
    size = round(abs(Fraction(number)) / unit) * unit
    return math.copysign(math.inf if size >= 2 ** (top + 1) else float(size), number)


class FloatRules:
    def __init__(self, name):
        self.round = self.nearest = lambda number: round_float(name, number)

    def times(self, a, b):
        return self.round(a * b)  # Doubles hold the product of two of these exactly.

    def total(self, terms):
        total, *rest = terms or [0.0]
        for term in rest:
            special = not math.isfinite(total + term) or total + term == 0
            total = total + term if special else self.round(Fraction(total) + Fraction(term))
        return total

    def dot(self, u, v, bias=None):
        products = [self.times(a, b) for a, b in zip(u, v, strict=True)]
        return self.total((products or [0.0]) + ([] if bias is None else [bias]))


class FixedRules:
    def __init__(self, bits, frac):
        self.bits, self.scale = bits, 2**frac

    def round(self, number):
        top = 2 ** (self.bits - 1)
        return max(-top, min(top - 1, math.floor(Fraction(number) * self.scale))) / self.scale

    def nearest(self, number):
        return self.round(Fraction(round(Fraction(number) * self.scale), self.scale))

    def times(self, a, b):
        return self.dot([a], [b])

    def total(self, terms):
        return self.round(sum(map(Fraction, terms)))

    def dot(self, u, v, bias=None):
        products = (Fraction(a) * Fraction(b) for a, b in zip(u, v, strict=True))
        return self.round(sum(products) + Fraction(bias or 0))


def listed(value):
    if isinstance(value, dict):
        return {key: listed(member) for key, member in value.items()}
    if isinstance(value, list):
        return list(map(listed, value))
    return value.tolist() if isinstance(value, np.ndarray) else value


@np.errstate(all="ignore")
def output(model, word):
    """The logit, or a next-token model's list of them."""
    data, n = listed(document(model)), len(word)
    kind = data["precision"]
    rules = (
        FloatRules(kind["format"]) if "format" in kind else FixedRules(kind["bits"], kind["frac"])
    )

    def affine(matrix, x, bias=None):
        return [rules.dot(row, x, bias and bias[k]) for k, row in enumerate(matrix)]

    def added(*vectors):
        return [rules.total(list(column)) for column in zip(*vectors, strict=True)]

    def norm(owner, place, x):
        if (part := owner.get("norm")) is None or part.get("place") != place:
            return x
        mean = 0.0 if part.get("kind") == "rms" else sum(x[1:], x[0]) / len(x)
        spread = float(np.sqrt(sum((a - mean) * (a - mean) for a in x) / len(x) + part["eps"]))
        rows = zip(x, part["weight"], part["bias"], strict=True)
        return [rules.round((a - mean) / spread * w + b) for a, w, b in rows]

    def turned(head, vector, i):
        if "rotary" not in head:
            return vector
        count, size, half = i - min(x), len(vector), len(vector) // 2
        firsts, seconds = [], []
        for m, (a, b) in enumerate(zip(vector[:half], vector[half:], strict=True)):
            frequency = float(Decimal(head["rotary"]["base"]) ** (Decimal(-2 * m) / size))
            cos, sin = map(float, functions.cos_sin(np.float64(count * frequency)))
            cos, sin, minus = map(rules.nearest, (cos, sin, -sin))
            firsts.append(rules.total([rules.times(a, cos), rules.times(b, minus)]))
            seconds.append(rules.total([rules.times(b, cos), rules.times(a, sin)]))
        return firsts + seconds

    def attend(head, x, i):
        seen = sorted(visible(head["mask"], i, n))
        if "bos" in data and i and head["mask"] in ("j<i", "j<=i", "1"):
            seen.insert(0, 0)
        if not seen:
            return [0.0] * len(x[i])
        query = turned(head, affine(head["query"], x[i], head.get("query_bias")), i)
        scores, values = [], []
        for j in seen:
            score = rules.dot(
                query, turned(head, affine(head["key"], x[j], head.get("key_bias")), j)
            )
            scores.append(rules.times(score, head["scale"]) if "scale" in head else score)
            value = affine(head["value"], x[j], head.get("value_bias"))
            values.append(affine(head["projection"], value) if "projection" in head else value)
        if any(map(math.isnan, scores)):
            return [math.nan] * len(x[i])
        best = [value for score, value in zip(scores, values, strict=True) if score == max(scores)]
        if head["attention"] in ("leftmost", "rightmost"):
            return best[0] if head["attention"] == "leftmost" else best[-1]
        if head["attention"] == "soft":
            shares = [rules.round(float(functions.exp(s - max(scores), np))) for s in scores]
        else:
            shares = [rules.round(float(score == max(scores))) for score in scores]
        return [mean(head, shares, column) for column in zip(*values, strict=True)]

    def running(terms):
        total = 0.0
        for term in terms:
            total = rules.total([total, term])
        return total

    def mean(head, shares, column):
        terms = list(map(rules.times, shares, column, strict=True))
        if "sums" in head:
            total = running(terms)
        else:
            positive = running(t for t in terms if not t <= 0)
            total = rules.total([positive, running(t for t in terms if t < 0)])
        return rules.round(total / running(shares)) if running(shares) else 0.0

    def activated(ffn, value):
        if "activation" in ffn:
            return rules.round(float(getattr(functions, ffn["activation"])(value, np)))
        return 0.0 if value <= 0 else value

    position = {"end": n + 1, "start": 0, "last": n}[data["readout"]]
    x = {i: data["embedding"][symbol] for i, symbol in enumerate(word, 1)}
    x |= {0: data["bos"]} if "bos" in data else {}
    x.setdefault(position, data.get("marker"))
    if table := data.get("positions", {}).get("table"):
        periodic = data["positions"]["extend"] == "periodic"
        for count, i in enumerate(sorted(x)):
            x[i] = added(
                x[i], table[count % len(table) if periodic else min(count, len(table) - 1)]
            )
    for layer in data["layers"]:
        read, bias = {i: norm(layer, "before", x[i]) for i in x}, layer.get("bias")
        for i in [position] if layer is data["layers"][-1] else x:
            fetched = [attend(head, read, i) for head in layer["heads"]]
            x[i] = norm(layer, "after", added(x[i], *fetched, *filter(None, [bias])))
            if ffn := layer.get("ffn"):
                z = norm(ffn, "before", x[i])
                hidden = [activated(ffn, value) for value in affine(ffn["w1"], z, ffn["b1"])]
                if "w3" in ffn:
                    hidden = list(
                        map(rules.times, hidden, affine(ffn["w3"], z, ffn.get("b3")), strict=True)
                    )
                x[i] = norm(ffn, "after", added(x[i], affine(ffn["w2"], hidden, ffn["b2"])))
    last = data["output"]
    return (affine if "tokens" in data else rules.dot)(
        last["weight"], norm(last, None, x[position]), last["bias"]
    )
