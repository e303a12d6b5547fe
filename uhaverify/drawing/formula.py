"""Formulas, sentences and programs as LaTeX mathematics.

It sets the tokens of the model's own text, so names, brackets and derived operators are the same.
"""

import json
import re
from collections.abc import Iterator

from uhaverify.drawing.scene import check_size, legible
from uhaverify.drawing.tex import document, escaped
from uhaverify.formats.load import dumps
from uhaverify.formats.symbols import QUOTED
from uhaverify.formats.text.statements import NAME
from uhaverify.models.base import Model
from uhaverify.models.syntactic import Syntactic
from uhaverify.models.terms import postorder

KINDS = ("ltl", "brasp", "fo")
MAX_TERMS = 5000
MAX_LINES = 400

_COLUMNS = 64
_TOKEN = re.compile(rf"(?:Q_)?{QUOTED}|\$?[\w?]+|<->|->|:=|<=|!=|\S")
_VECTOR = re.compile(NAME)
_PLAIN = re.compile(r"[A-Za-z0-9_?]+")
_BREAKS = {"&": r"\land", "|": r"\lor", "->": r"\rightarrow", "<->": r"\leftrightarrow", ":": ":"}
_SIGNS = _BREAKS | {"!": r"\neg", "<=": r"\le", "!=": r"\ne", ":=": "&:=", "]": r"]\;", ".": r".\;"}
_CONSTANTS = {"true": r"\top", "false": r"\bot"}
_KEYWORDS = {
    "ltl": _CONSTANTS
    | {letter: rf"\mathbf{{{letter}}}\," for letter in "PHYFGX"}
    | {letter: rf"\mathbin{{\mathbf{{{letter}}}}}" for letter in "SU"},
    "fo": _CONSTANTS | {"exists": r"\exists", "forall": r"\forall"},
    "brasp": {"leftmost": r"{\blacktriangleleft}_j\,", "rightmost": r"{\blacktriangleright}_j\,"},
}


def formula_document(model: Syntactic, fragment: bool = False) -> str:
    body = "{\\allowdisplaybreaks\n" + mathematics(model) + "}\n"
    preamble = [r"\usepackage{amsmath,amssymb}", r"\usepackage[margin=2cm]{geometry}"]
    return document(body, preamble, fragment)


def mathematics(model: Syntactic) -> str:
    """An `align*`, with a row for each definition and a last one for the alphabet and readout."""
    check_size(len(postorder(model.term)), MAX_TERMS, "terms")
    statements = [
        _TOKEN.findall(line)
        for line in dumps(model).split("\n")
        if line
        and not line.startswith(("alphabet:", "readout:"))
        and (model.kind != "brasp" or " := " in re.sub(QUOTED, "", line))
    ]
    rows = [row for tokens in statements for row in _rows(tokens, model.kind)]
    check_size(len(rows), MAX_LINES, "lines")
    return "\\begin{align*}\n" + " \\\\\n".join([*rows, _about(model)]) + "\n\\end{align*}"


def _about(model: Model) -> str:
    symbols = [*map(_name, model.alphabet[:12]), *[r"\ldots"] * (len(model.alphabet) > 12)]
    readout = rf", \quad \text{{readout {model.readout}}}" if model.readout else ""
    return rf"&\phantom{{{{}}:={{}}}} \Sigma = \{{{', '.join(symbols)}\}}{readout}"


def _rows(tokens: list[str], kind: str) -> Iterator[str]:
    row, used = [] if ":=" in tokens else [r"&\phantom{{}:={}}"], 0
    for token, following in zip(tokens, [*tokens[1:], ""], strict=True):
        if token in _BREAKS and used > _COLUMNS:
            yield " ".join(row)
            row, used = [r"&\qquad{}"], 0
        is_vector = kind == "brasp" and following == "(" and _VECTOR.match(token)
        row.append(_vector(token) if is_vector else _set(token, kind))
        used += len(token) + 2 * (token in _BREAKS)
    yield " ".join(row)


def _set(token: str, kind: str) -> str:
    if token in _SIGNS or token in _KEYWORDS[kind]:
        return (_SIGNS | _KEYWORDS[kind])[token]
    if token in "()[,<>=":
        return token
    if numbered := re.fullmatch(r"\$t([0-9]+)", token):
        return rf"\varphi_{{{numbered[1]}}}"
    # Without its $, a name needs another font to stand apart from a symbol.
    return _name(token[1:], "mathsf") if token[0] == "$" else _symbol(token)


def _vector(token: str) -> str:
    if token.startswith("Q_") and token != "Q_":
        return f"Q_{{{_symbol(token[2:])}}}"
    return _name(token)


def _symbol(token: str) -> str:
    return _name(json.loads(token) if token[0] == '"' else token)


def _name(name: str, font: str = "mathit") -> str:
    name = legible(name, 80)
    if not _PLAIN.fullmatch(name):
        # A frame shows where it ends, and that it is no bracket or connective.
        return rf"\text{{{escaped(name)}}}" if name.isalnum() else rf"\fbox{{{escaped(name)}}}"
    if font == "mathit" and (name.isdigit() or (len(name) == 1 and name.isalpha())):
        return name
    return f"\\{font}{{" + name.replace("_", r"\_") + "}"


def needs_text_mode(latex: str) -> bool:
    """Whether `mathematics` had to escape a name."""
    return re.search(r"\\fbox|\\text\{(?!readout )", latex) is not None
