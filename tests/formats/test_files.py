"""Naming models, reading and writing files, and words."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from samples import sample
from uhaverify.errors import InputError, Place
from uhaverify.formats import files
from uhaverify.formats.files import check_writable, read_text, write_text
from uhaverify.formats.load import dumps, load
from uhaverify.formats.symbols import normalised
from uhaverify.formats.words import parse_alphabet, parse_word, read_words, show_word

HERE = Place("word")


def test_a_file_keeps_its_text(tmp_path):
    path = tmp_path / "Model.LTL"
    path.write_bytes(b"\xef\xbb\xbfalphabet: a\r\nP a\r\n")
    assert load(path).source[:4] == (str(path), "ltl", "alphabet: a\r\nP a\r\n", ())


@pytest.mark.parametrize(
    ("spec", "cause"),
    [
        ("model.txt", ".ltl .ltlf .brasp .json"),
        ("ctl:a", "prefix 'ctl:'"),
        ("absent.ltl", "cannot read"),
    ],
)
def test_unknown_models(spec, cause):
    with pytest.raises(InputError, match=cause):
        load(spec)


@pytest.mark.parametrize(
    ("kind", "ending", "unneeded"),
    [
        ("ltl", "ltl", {"numpy"}),
        ("brasp", "brasp", {"numpy"}),
        ("dfa", "json", {"numpy"}),
        ("uhat", "json", {"uhaverify.formats.text.grammar", "z3"}),
    ],
)
def test_loading_imports_only_what_it_needs(tmp_path, kind, ending, unneeded):
    path = tmp_path / f"model.{ending}"
    write_text(path, dumps(sample(kind, 0)))
    code = "import sys, uhaverify.formats.load as f; f.load(sys.argv[1]); print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", code, path], text=True).split()
    assert not unneeded & set(modules)


def test_unreadable_files(tmp_path, monkeypatch):
    path = tmp_path / "latin.ltl"
    path.write_bytes(b"\nP \xe9")
    with pytest.raises(InputError, match=r"latin.ltl:2:3: .*UTF-8"):
        read_text(path)
    monkeypatch.setattr(files, "MAX_FILE_BYTES", 3)
    with pytest.raises(InputError, match="limit of 3 bytes"):
        read_text(path)


def test_writing_follows_links_and_keeps_modes(tmp_path):
    target, link, usual = tmp_path / "target", tmp_path / "link", tmp_path / "usual"
    link.symlink_to(target)
    usual.touch()
    write_text(link, "old")
    assert target.stat().st_mode == usual.stat().st_mode
    target.chmod(0o640)
    write_text(link, "new")
    assert (link.is_symlink(), target.read_text()) == (True, "new")
    assert target.stat().st_mode & 0o777 == 0o640


def test_a_failed_write_changes_nothing(tmp_path, monkeypatch):
    def fail(*_):
        raise OSError("disk full")

    path = tmp_path / "model.ltl"
    path.write_text("old")
    monkeypatch.setattr(Path, "replace", fail)
    with pytest.raises(InputError, match="disk full"):
        write_text(path, "new")
    assert (list(tmp_path.iterdir()), path.read_text()) == ([path], "old")


def test_streams_are_written_directly(tmp_path, capfd):
    write_text("/dev/stdout", "text")
    assert capfd.readouterr().out == "text"
    os.mkfifo(pipe := tmp_path / "pipe")
    with os.fdopen(os.open(pipe, os.O_RDONLY | os.O_NONBLOCK)) as reader:
        write_text(pipe, "text")
        assert reader.read() == "text"


@pytest.mark.parametrize("name", ["", "new/", "absent/model.ltl"])
def test_unwritable_paths(tmp_path, name):
    with pytest.raises(InputError, match="directory"):
        check_writable(f"{tmp_path}/{name}")


@pytest.mark.parametrize(
    ("text", "alphabet", "word"),
    [
        ("", ["a"], ()),
        (" ab\ta ", ["a", "b"], ("a", "b", "a")),
        ("ab a", ["a", "b", "ab"], ("ab", "a")),
        ("a_e\u0301", ["a", "é", "_"], ("a", "_", "é")),
        ('(" ")', ["(", " ", ")"], ("(", " ", ")")),
        ('a"', ["a", '"'], ("a", '"')),
    ],
)
def test_words(text, alphabet, word):
    assert parse_word(text, alphabet, HERE) == word


@settings(derandomize=True, database=None, deadline=None)
@given(st.lists(st.text(min_size=1, max_size=3).map(normalised), min_size=1, unique=True))
def test_shown_symbols_read_back(symbols):
    text = show_word(symbols, symbols)
    assert parse_word(text, symbols, HERE) == parse_alphabet(text) == tuple(symbols)


def test_word_files(tmp_path):
    path = tmp_path / "words"
    path.write_bytes(b"ab\r\n\r\nb a\r\n")
    assert read_words(path, "ab") == [("a", "b"), (), ("b", "a")]
    with pytest.raises(InputError, match=r'words:1:2: the symbol "b" is not in the alphabet \(a\)'):
        read_words(path, "a")


def test_alphabet_option():
    assert parse_alphabet(' a ,w0,"," , (') == ("a", "w0", ",", "(")


@pytest.mark.parametrize(("text", "column"), [("", 1), ("a,,b", 3), ("a,", 2), ('a,"a"', 3)])
def test_bad_alphabet_options(text, column):
    with pytest.raises(InputError) as caught:
        parse_alphabet(text)
    assert caught.value.place.column == column
