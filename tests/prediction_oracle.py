"""When a next-token model is wrong, by the definition."""

from itertools import product

import numpy as np

_LONGEST_END = 3


def legal_after(accepts, alphabet, prefix):
    """The tokens that may come next, if three more symbols can end each prefix of the language."""
    ends = [end for n in range(_LONGEST_END + 1) for end in product(alphabet, repeat=n)]
    legal = {x for x in alphabet if any(accepts((*prefix, x, *end)) for end in ends)}
    return legal | {"<eos>"} if accepts(prefix) else legal


def is_mistake(tokens, logits, allow, legal):
    shares = np.exp(logits - logits.max())
    if allow == "top":
        return not set(np.array(tokens)[logits == logits.max()]) <= legal
    chosen = logits > 0 if allow == "positive" else shares > float(allow[2:]) * shares.sum()
    return set(np.array(tokens)[chosen]) != legal
