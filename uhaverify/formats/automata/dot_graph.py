"""The DOT language: nodes and edges, with the attributes that Graphviz would give them.

Graphviz's own parser prints its errors instead of raising them, and forgets where things stood.
"""

import re
from collections import ChainMap
from dataclasses import dataclass, field
from functools import cache
from itertools import pairwise, product
from typing import Any, NamedTuple

from uhaverify.errors import InputError
from uhaverify.formats.files import place_at
from uhaverify.formats.symbols import UNCLOSED_QUOTE, excerpt, normalised
from uhaverify.models.base import Source

_QUOTED = r'"[^"\\]*(?:\\[\s\S][^"\\]*)*"|<(?:[^<>]|<(?:[^<>]|<[^<>]*>)*>)*>'
_GAP = r"\s++|(?:\/\/|#)[^\r\n]*+|(?>\/\*[\s\S]*?\*\/)"
_PIECE = re.compile(f"{_GAP}|({_QUOTED})")

# Joined strings are one token, and rules are few, since each step of the parser is slow.
_GRAMMAR = rf"""
    start: [STRICT] (DIGRAPH | GRAPH) [ID] body
    body: "{{" ((defaults | setting | chain) ";"?)* "}}"
    defaults: (GRAPH | NODE | EDGE) attributes
    setting: ID "=" ID
    chain: (nodes | subgraph) (ARROW (nodes | subgraph))* [attributes]
    nodes: ID port? ("," ID port?)*
    port: (":" ID)~1..2
    subgraph: ("subgraph"i ID?)? body
    attributes: ("[" (ID "=" ID (";" | ",")?)* "]")+

    STRICT: "strict"i
    DIGRAPH: "digraph"i
    GRAPH: "graph"i
    NODE: "node"i
    EDGE: "edge"i
    ARROW: "->"
    ID: NAME | NUMERAL | QUOTED (GAP* "+" GAP* QUOTED)*
    NAME: /(?:[A-Za-z_]|[^\x00-\x7f\s])(?:[A-Za-z_0-9]|[^\x00-\x7f\s])*/
    NUMERAL: /-?(?:\.[0-9]+|[0-9]+(?:\.[0-9]*)?)(?![\w.])/
    QUOTED: /(?:{_QUOTED})/
    GAP: /(?:{_GAP})/
    %ignore GAP
"""
_STRAYS = {
    '"': UNCLOSED_QUOTE,
    "<": "this '<' is never closed",
    r"/\*": "this comment is never closed",
    "--": "an automaton is a digraph, and its edges are written ->",
    r"[\d.]": "a name that starts with a digit needs quotation marks",
    "\0": "this is not UTF-8 text; save the file as UTF-8",
}
_WANTED = {
    "RBRACE": "a statement or '}'",
    "RSQB": "an attribute or ']'",
    "ID": "a name",
    "EQUAL": "'='",
    "LBRACE": "'{'",
    "LSQB": "'['",
}


class Value(NamedTuple):
    text: str
    offset: int
    html: bool = False


Attributes = dict[str, Value]


class DotNode(NamedTuple):
    offset: int
    attributes: Attributes


class DotEdge(NamedTuple):
    tail: str
    head: str
    offset: int
    attributes: Attributes


@dataclass
class _Subgraph:
    """A graph or subgraph. Its defaults hold for what is first named in it from then on."""

    defaults: dict[str, ChainMap[str, Value]]
    members: dict[str, None] = field(default_factory=dict)
    children: dict[str, "_Subgraph"] = field(default_factory=dict)


class Graph:
    def __init__(self, source: Source) -> None:
        self._name, self._text = source.name, normalised(source.text)
        self.version = source.version
        self.nodes: dict[str, DotNode] = {}
        self.edges: list[DotEdge] = []
        self._keyed: dict[tuple[str, str, str], DotEdge] = {}
        strict, keyword, title, body = self._tree().children
        self.title = _value(title).text if title else ""
        if keyword.type == "GRAPH":
            raise self.error(_STRAYS["--"], keyword.start_pos)
        self._strict = strict is not None
        try:
            self._body(body, _Subgraph({kind: ChainMap() for kind in ("NODE", "EDGE", "GRAPH")}))
        except RecursionError:
            raise self.error("the subgraphs are nested too deeply", keyword.start_pos) from None

    def error(self, cause: str, offset: int) -> InputError:
        return InputError(cause, place_at(self._name, self._text, offset))

    def _tree(self) -> Any:
        from lark import UnexpectedCharacters, UnexpectedToken

        try:
            return _parser().parse(self._text)
        except UnexpectedCharacters as error:
            offset = error.pos_in_stream or 0
            rest = self._text[offset:]
            causes = (cause for start, cause in _STRAYS.items() if re.match(start, rest))
            cause = next(causes, f"unexpected {rest[0]!r}; as a name it needs quotation marks")
            raise self.error(cause, offset) from None
        except UnexpectedToken as error:
            token, wanted = error.token, error.accepts
            found = "the end of the file" if token.type == "$END" else repr(excerpt(token))
            if "DIGRAPH" in wanted:
                cause = f"expected 'digraph', found {found}"
            elif "$END" in wanted:
                cause = f"a file holds one graph, but {found} follows it"
            else:
                what = next(text for kind, text in _WANTED.items() if kind in wanted)
                cause = f"expected {what}, found {found}"
            offset = len(self._text.rstrip()) if token.type == "$END" else token.start_pos
            raise self.error(cause, offset) from None

    def _body(self, body: Any, scope: _Subgraph) -> None:
        for statement in body.children:
            if statement.data == "defaults":
                kind, attributes = statement.children
                scope.defaults[kind.type].update(_attributes(attributes))
            elif statement.data == "chain":
                self._chain(statement.children[:-1], _attributes(statement.children[-1]), scope)

    def _chain(self, parts: list[Any], attributes: Attributes, scope: _Subgraph) -> None:
        ends = [self._end(part, scope) for part in parts[::2]]
        if len(parts) == 1 and parts[0].data == "nodes":
            for name in ends[0]:
                self.nodes[name].attributes.update(attributes)
        for arrow, (tails, heads) in zip(parts[1::2], pairwise(ends), strict=True):
            for tail, head in product(tails, heads):
                defaults = dict(scope.defaults["EDGE"])
                self._edge(DotEdge(tail, head, arrow.start_pos, defaults | attributes), attributes)

    def _end(self, tree: Any, scope: _Subgraph) -> list[str]:
        if tree.data == "subgraph":
            inner = _Subgraph({kind: known.new_child() for kind, known in scope.defaults.items()})
            if len(tree.children) == 2:
                inner = scope.children.setdefault(_value(tree.children[0]).text, inner)
            self._body(tree.children[-1], inner)
            names = list(inner.members)
        else:
            values = [_value(part) for part in tree.children if isinstance(part, str)]  # No ports.
            for name, offset, _ in values:
                if name not in self.nodes:
                    self.nodes[name] = DotNode(offset, dict(scope.defaults["NODE"]))
            names = [value.text for value in values]
        scope.members.update(dict.fromkeys(names))
        return names

    def _edge(self, edge: DotEdge, given: Attributes) -> None:
        """In a strict graph, or under one key, a repeated edge only changes the first."""
        first = edge
        if self._strict or "key" in given:
            key = "" if self._strict else given["key"].text
            first = self._keyed.setdefault((edge.tail, edge.head, key), edge)
        if first is edge:
            self.edges.append(edge)
            return
        old, new = first.attributes.get("label"), edge.attributes.get("label")
        if old and new and old.text != new.text:
            why = "'strict'" if self._strict else "its key"
            cause = f"{why} merges this edge with an earlier one, so that a label would be lost"
            raise self.error(f"{cause}; remove {why}, or write one label such as a, b", edge.offset)
        first.attributes.update(given)


@cache
def _parser() -> Any:
    from lark import Lark

    return Lark(_GRAMMAR, parser="lalr", lexer="basic")


def _attributes(tree: Any) -> Attributes:
    values = list(map(_value, tree.children if tree else ()))
    return {key.text: value for key, value in zip(values[::2], values[1::2], strict=True)}


def _value(token: Any) -> Value:
    if token[0] not in '"<':
        return Value(str(token), token.start_pos)
    pieces = list(filter(None, _PIECE.findall(token)))
    return Value("".join(map(_text, pieces)), token.start_pos, token[0] == "<" and not pieces[1:])


def _text(piece: str) -> str:
    """What a token says. A string loses only its backslashes before a quote or a line break."""
    if piece[0] == "<" or "\\" not in piece:
        return piece[1:-1]
    return re.sub(r'(\\\\)|\\(")|\\(?:\r\n?|\n)', r"\1\2", piece[1:-1])
