import re
from itertools import product

import pytest

from uhaverify import sample
from uhaverify.errors import InputError

DYCK = "(a(ab)*b)*"


def edited(word):
    cuts = [(word[:k], word[k:]) for k in range(len(word) + 1)]
    middles = [(), ("a",), ("b",)]
    return {u + x + v[skip:] for (u, v), x, skip in product(cuts, middles, (0, 1))}


@pytest.mark.parametrize("pattern", [DYCK, "(aa)*", "a*b*", "(abb|ba)*", "a{7}", ".*aaaaa"])
def test_each_is_rejected_and_within_three_edits(pattern):
    def accepts(word):
        return bool(re.fullmatch(pattern, "".join(word)))

    examples = sample(f"re:{pattern}", 12, min_len=7, max_len=9, near_misses=True, alphabet="a,b")
    assert sum(label for _, label in examples) == 6
    for word, label in examples:
        assert accepts(word) == label
        near = {word}
        for _ in range(3):
            near = set().union(*map(edited, near))
        assert any(map(accepts, near))


def test_they_break_all_along_the_word():
    def first_break(word):
        depths = [2 * word[:k].count("a") - k for k in range(1, len(word) + 1)]
        return next((k for k, depth in enumerate(depths) if not 0 <= depth <= 2), len(word))

    options = {"min_len": 60, "max_len": 60, "alphabet": "a,b", "near_misses": True}
    breaks = [
        first_break(word) for word, label in sample(f"re:{DYCK}", 400, **options) if not label
    ]
    assert all(sum(k // 15 == quarter for k in breaks) >= 10 for quarter in range(4))


def test_words_far_from_the_language_are_never_drawn():
    examples = sample("re:a*", 600, min_len=30, max_len=30, alphabet="a,b", near_misses=True)
    assert {word.count("b") for word, label in examples if not label} == {1, 2, 3}


def test_both_words_keep_the_assumption():
    with pytest.raises(InputError, match="no rejected word of 9 to 9 symbols is within 3 edits"):
        sample("re:a*", min_len=9, max_len=9, alphabet="a,b", assuming="re:a*|b*", near_misses=True)
