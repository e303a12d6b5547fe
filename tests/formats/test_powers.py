from random import Random

import pytest

from uhaverify.errors import InputError, Place
from uhaverify.formats.powers import spelt
from uhaverify.formats.words import parse_word, read_words

HERE = Place("word")


@pytest.mark.parametrize(
    ("word", "text"),
    [
        ("a" + "b" * 1294, "a b^1294"),
        ("ab" * 75, "(a b)^75"),
        ("a" + "b" * 20_000 + "ab" * 9_000, "a b^20000 (a b)^9000"),
        ("a" + "ab" * 74 + "a", "a (a b)^74 a"),
        (("a" * 5 + "b") * 20, "(a^5 b)^20"),
        ("()" * 30, '("(" ")")^30'),
        ("2" * 9, "2 2 2 2 2 2 2 2 2"),
        ("^" * 30, " ".join("^" * 30)),
    ],
)
def test_long_words_have_powers(word, text):
    assert " ".join(spelt(word)) == text


@pytest.mark.parametrize("alphabet", ["ab", "01", "()", ("w0", "r 1", "(", '"'), ("a^2", "a")])
def test_what_is_printed_reads_back(alphabet):
    rng = Random(0)

    def word(depth):
        if not depth:
            return (rng.choice(alphabet),)
        return sum((word(depth - 1) * rng.choice((1, 1, 3, 9)) for _ in range(2)), ())

    for each in ((*alphabet, *word(3)) for _ in range(100)):
        assert parse_word(" ".join(spelt(each)), tuple(alphabet), HERE) == each


@pytest.mark.parametrize(
    ("text", "alphabet", "word"),
    [
        ("ab^3", "ab", "abbb"),
        ("(ab)^2a^0b", "ab", "ababb"),
        ("0^11 1", "01", "0" * 11 + "1"),
        ("a^2", "a^2", "a^2"),
        ("(())", "()", "(())"),
    ],
)
def test_typed_powers(text, alphabet, word):
    assert parse_word(text, tuple(alphabet), HERE) == tuple(word)


@pytest.mark.parametrize(
    ("text", "alphabet", "column", "cause"),
    [
        ("0^31^3", "01", 5, "end the number with a space"),
        ("^3", "ab", 1, "goes between"),
        ("a^ 3", "ab", 2, "goes between"),
        ("(ab^3", "ab", 1, "never closed"),
        ("ab)^3", "ab", 3, "closes no group"),
        ("a^3 c", "ab", 5, "alphabet"),
        ("(())^3", "()", 1, "may be a symbol"),
        ("(a^9999)^9999", "ab", 9, "at most 1,000,000"),
        ("a^" + "9" * 5000, "ab", 2, "at most 1,000,000"),
    ],
    ids=range(9),
)
def test_unclear_powers_are_refused(text, alphabet, column, cause):
    with pytest.raises(InputError, match=cause) as error:
        parse_word(text, tuple(alphabet), HERE)
    assert error.value.place.column == column


def test_a_file_of_words_may_have_powers(tmp_path):
    (path := tmp_path / "words").write_text("a^2 b\n\nb\n")
    assert read_words(path, ("a", "b")) == [("a", "a", "b"), (), ("b",)]
