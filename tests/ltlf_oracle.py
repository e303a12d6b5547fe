"""LTLf by its own semantics. A formula is a tuple of an operator and its operands."""

UNARY = ("!", "F", "G", "O", "H", "X", "X[!]", "WX", "wX", "Y")
BINARY = ("&", "|", "->", "<->", "U", "W", "R", "M", "S")
SETS = {"{}": (), "{a}": ("a",), "{Grant}": ("Grant",), "{Grant+a}": ("a", "Grant")}
SINGLE = {"a": ("a",), "Grant": ("Grant",), "c": ()}
"""The atoms that hold at each symbol: without an alphabet, and with this one."""

_AT = {
    "!": lambda f, g, i: not f[i],
    "&": lambda f, g, i: f[i] and g[i],
    "|": lambda f, g, i: f[i] or g[i],
    "->": lambda f, g, i: f[i] <= g[i],
    "<->": lambda f, g, i: f[i] == g[i],
    "F": lambda f, g, i: any(f[i:]),
    "G": lambda f, g, i: all(f[i:]),
    "O": lambda f, g, i: any(f[: i + 1]),
    "H": lambda f, g, i: all(f[: i + 1]),
    **dict.fromkeys(("X", "X[!]"), lambda f, g, i: i + 1 < len(f) and f[i + 1]),
    **dict.fromkeys(("WX", "wX"), lambda f, g, i: i + 1 == len(f) or f[i + 1]),
    "Y": lambda f, g, i: i > 0 and f[i - 1],
    "U": lambda f, g, i: any(g[j] and all(f[i:j]) for j in range(i, len(f))),
    "W": lambda f, g, i: _AT["U"](f, g, i) or all(f[i:]),
    "R": lambda f, g, i: all(g[j] or any(f[i:j]) for j in range(i, len(f))),
    "M": lambda f, g, i: _AT["R"](f, g, i) and any(f[i:]),
    "S": lambda f, g, i: any(g[j] and all(f[j + 1 : i + 1]) for j in range(i + 1)),
}


def satisfies(tree, trace):
    """A trace has the atoms that hold at each position, and is never empty."""
    return bool(trace) and _truths(tree, trace)[0]


def _truths(tree, trace):
    op, *args = tree
    if not args:
        return [
            {"True": True, "false": False, "last": i == len(trace) - 1}.get(op, op in atoms)
            for i, atoms in enumerate(trace)
        ]
    operands = [_truths(arg, trace) for arg in args]
    return [_AT[op](operands[0], operands[-1], i) for i in range(len(trace))]


def random_tree(rng, depth):
    if not depth:
        return (rng.choice(["a", "Grant"] * 4 + ["True", "false", "last"]),)
    op = rng.choice(UNARY + BINARY)
    return (op, *(random_tree(rng, depth - 1) for _ in range(1 + (op in BINARY))))


def inline(tree):
    """As a model that names both atoms."""
    return f"ltlf:({_spelt(tree)}) & (true | a | Grant)"


def _spelt(tree):
    op, *args = tree
    parts = [f"({_spelt(arg)})" for arg in args]
    return " ".join([*parts[:-1], op, *parts[-1:]])
