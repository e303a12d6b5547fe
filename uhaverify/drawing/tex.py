"""Text and documents for LaTeX, using only what every installation has in its default fonts."""

import unicodedata

_ACCENTS = dict(
    zip(
        "\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0323\u0327",
        "`'^~=u.\"rHvdc",
        strict=True,
    )
)
_LETTERS = dict(zip("ßæÆœŒøØłŁı", "ss ae AE oe OE o O l L i".split(), strict=True))  # noqa: SIM905
_GREEK = "αβγδζηθικμνξπρστυφχψωΓΔΘΞΠΣΥΦΨΩ"
_SIGNS = {
    **{c: unicodedata.name(c).split()[-1].lower() for c in _GREEK if c.islower()},
    **{c: unicodedata.name(c).split()[-1].title() for c in _GREEK if c.isupper()},
    **{"ε": "varepsilon", "λ": "lambda", "Λ": "Lambda", "…": "ldots", "→": "to", "×": "times"},
    **{"¬": "neg", "∧": "land", "∨": "lor", "⊤": "top", "⊥": "bot", "{": "{", "}": "}"},
    **{"ℓ": "ell", "ϵ": "epsilon", "ϕ": "phi", "ϑ": "vartheta", "ς": "varsigma", "µ": "mu"},
    **{"⟨": "langle", "⟩": "rangle", "⌊": "lfloor", "⌋": "rfloor", "⌈": "lceil", "⌉": "rceil"},
    **{"←": "gets", "↑": "uparrow", "↓": "downarrow", "↔": "leftrightarrow", "⇒": "Rightarrow"},
    **{"≤": "le", "≥": "ge", "≠": "ne", "≡": "equiv", "∈": "in", "⊢": "vdash", "⊣": "dashv"},
    **{"∅": "emptyset", "∞": "infty", "∀": "forall", "∃": "exists", "∪": "cup", "∩": "cap"},
    **{"·": "cdot", "∘": "circ", "•": "bullet", "⋆": "star", "◇": "diamond", "±": "pm"},
    **{"÷": "div", "⊕": "oplus", "⊗": "otimes", "†": "dagger", "♯": "sharp", "′": "prime"},
}
_ESCAPES = {
    # The text font has other glyphs in these places, or makes ligatures of them.
    **{c: rf"\texttt{{\char{ord(c)}}}" for c in '\\"$^~_'},
    **{"'": r"\texttt{\char13}", "`": r"\texttt{\char18}", "-": "-{}", " ": "\\ "},
    **{c: f"\\{c}" for c in "#%&"},
    **{c: rf"\ensuremath{{{c}}}" for c in "<>|"},
    **{c: rf"\ensuremath{{\{name}}}" for c, name in _SIGNS.items()},
    **{c: rf"\{name}{{}}" for c, name in _LETTERS.items()},
    "−": r"\ensuremath{-}",
    "□": r"{\setlength{\fboxsep}{0.25em}\raisebox{0.25em}{\fbox{}}}",
    **{"–": "--{}", "—": "---{}", "‘": "`{}", "’": "'{}", "“": "``{}", "”": "''{}"},
}
_SCRIPTS = {"<sub>": "textsubscript", "<super>": "textsuperscript"}


def escaped(text: str) -> str:
    """The text for LaTeX's text mode. A character that the fonts lack becomes its code point."""
    return "".join(map(_character, text))


def _character(character: str) -> str:
    if character in _ESCAPES:
        return _ESCAPES[character]
    if character.isascii() and character.isprintable():
        return character
    kind, *codes = unicodedata.decomposition(character).split() or [""]
    if kind in _SCRIPTS:
        plain = escaped("".join(chr(int(code, 16)) for code in codes))
        return f"\\{_SCRIPTS[kind]}{{{plain}}}"
    base, *marks = list(unicodedata.normalize("NFD", character))
    if base.isascii() and base.isalpha() and len(marks) == 1 and marks[0] in _ACCENTS:
        dotless = base == "i" and _ACCENTS[marks[0]] not in "dc"
        return f"\\{_ACCENTS[marks[0]]}{{" + (r"\i" if dotless else base) + "}"
    return rf"\texttt{{[U+{ord(character):04X}]}}"


def document(body: str, preamble: list[str], fragment: bool) -> str:
    """A whole document, or a `fragment` for `\\input` that names its package in a comment."""
    if fragment:
        return f"% Needs {preamble[0]}\n{body}"
    lines = [r"\documentclass{article}", *preamble, r"\pagestyle{empty}", r"\begin{document}"]
    return "\n".join([*lines, body + "\\end{document}\n"])
