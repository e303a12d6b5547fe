"""The label of a DOT edge as a list of symbols, and a symbol as a label."""

import html
import re

from uhaverify.formats.automata.acceptor import NOT_AN_ACCEPTOR, is_epsilon
from uhaverify.formats.automata.dot_tokens import Value
from uhaverify.formats.symbols import QUOTED, Refuse, excerpt, normalised, quote, unquote

_ITEM = re.compile(rf"\s*({QUOTED}(?=[^\S\n]*(?:[,\n]|\Z))|[^,\n]*)[^\S\n]*(?:[,\n]|\Z)")
_STYLE_TAG = re.compile(r"<!--.*?-->|</?(?:b|i|u|font)\b[^>]*>", re.IGNORECASE | re.DOTALL)
_TRANSDUCER = re.compile(r".[/:].|.(?:->|→).")
_SET_OR_GUARD = re.compile(
    r"Σ|(?i:else|other|otherwise)|.-.|[!¬~].+|.+(?:[\s|;+&…]|\.\.).+|\[.+\]|\{.+\}"
)
_SHORTHAND = re.compile(
    r"(?i:any|default)|[⊤∑]|[Σ∑^].+|.+[*+]|(?:\w-\w){2,}|\w[–−]\w"  # Several symbols.
    r"|[Λɛ𝜀𝜖𝜆]|\$.+\$|(?i:l?ambda|varepsilon)"  # The empty word; \lambda loses its \l.
)
_WILDCARD = re.compile(r"[*.?]|(?i:true|all)")


def drawn_text(label: Value, refuse: Refuse) -> str:
    """What Graphviz would draw, with a line break for each of its ways to end a line."""
    text = label.text
    if text.isalnum():  # By far the most common.
        return text
    if label.html:
        text = re.sub(r"(?i)<br\b[^>]*>", "\n", _STYLE_TAG.sub("", " ".join(text.split())))
        if "<" in text:
            cause = "an HTML label may only hold text, <br/>, <b>, <i>, <u> and <font>"
            raise refuse(cause, label.offset)
    else:

        def escaped(match: re.Match[str]) -> str:
            if match[1] in "EGHLT":
                raise refuse(f"the escape {match[0]} is not read; spell it out", label.offset)
            return "\n" if match[1] in "nlr" else match[1]

        text = re.sub(r"\\(.)", escaped, re.sub(r"\r\n?", "\n", text))
    return normalised(re.sub(r"&#?\w{1,32};", lambda x: html.unescape(x[0]), text)).strip()


def spellings(text: str) -> list[str]:
    """The items of a label, which commas and line breaks separate."""
    if text.isalnum():
        return [text]
    if text == ",":
        return [quote(text)]
    items = [match[1].strip() for match in _ITEM.finditer(text) if match[0]]
    return items + [""] * text.endswith(",")


def symbol_of(spelling: str, offset: int, refuse: Refuse) -> str | None:
    """The symbol that an item of a label stands for, or None for an epsilon move."""
    if is_epsilon(spelling):
        return None
    if not spelling:
        raise refuse('a symbol is missing at a comma; the symbol , is written \\",\\"', offset)
    if not re.fullmatch(QUOTED, spelling):
        if cause := _doubt(spelling):
            raise refuse(_with_advice(cause, spelling), offset)
        if spelling.startswith('"'):
            return spelling
    return unquote(spelling, 0, lambda cause, _: refuse(cause, offset))


def shorthand_doubt(spelling: str, is_lone_loop: bool) -> str | None:
    """For a drawing in which some state lacks some symbol: why this may not be a symbol at all."""
    if not (_SHORTHAND.fullmatch(spelling) or (is_lone_loop and _WILDCARD.fullmatch(spelling))):
        return None
    cause = f"{excerpt(spelling)!r} may stand for other symbols or for none"
    return _with_advice(f"{cause}; list them with commas, or write ε", spelling)


def _with_advice(cause: str, spelling: str) -> str:
    return f"{cause}; as one symbol it is written {_quoted(excerpt(spelling))}"


def label_of(symbol: str) -> str:
    """The inside of a DOT string that is read back as this symbol."""
    special = is_epsilon(symbol) or _doubt(symbol) or re.search(r'[\s,"]', symbol)
    return _quoted(symbol) if special or not symbol.isprintable() else _escaped(symbol)


def _doubt(spelling: str) -> str | None:
    shown = repr(excerpt(spelling))
    if _TRANSDUCER.search(spelling):
        what = "a transducer such as a Mealy machine"
        return f"the label {shown} has an output, so this is {what}, and {NOT_AN_ACCEPTOR}"
    unbalanced = any(spelling.count(a) != spelling.count(b) for a, b in ("()", "[]", "{}"))
    if (unbalanced and len(spelling) > 1) or _SET_OR_GUARD.fullmatch(spelling):
        return f"{shown} may stand for several symbols; list them with commas"
    return None


def _quoted(symbol: str) -> str:
    return _escaped(quote(symbol))


def _escaped(text: str) -> str:
    return text.replace("&", "&amp;").replace("\\", "\\\\").replace('"', '\\"')
