"""The DOT language: nodes and edges, with the attributes that Graphviz would give them.

Graphviz's own parser prints its errors instead of raising them, and forgets where things stood.
A generated parser is several times too slow for a file with a line for each transition.
"""

from dataclasses import dataclass, field
from typing import NamedTuple

from uhaverify.errors import InputError
from uhaverify.formats.automata.dot_tokens import UNDIRECTED, Tokens, Value
from uhaverify.formats.files import place_at
from uhaverify.formats.symbols import normalised
from uhaverify.models.base import Source

Attributes = dict[str, Value]
_Defaults = dict[str, Attributes]
_KINDS = ("graph", "node", "edge")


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

    defaults: _Defaults = field(default_factory=lambda: {kind: {} for kind in _KINDS})
    members: dict[str, None] = field(default_factory=dict)
    children: dict[str, _Subgraph] = field(default_factory=dict)


class Graph:
    def __init__(self, source: Source) -> None:
        self._name, self._text = source.name, normalised(source.text)
        self.version = source.version
        self.nodes: dict[str, DotNode] = {}
        self.edges: list[DotEdge] = []
        self._keyed: dict[tuple[str, str, str], DotEdge] = {}
        self._tokens = tokens = Tokens(self._text, self.error)
        self._strict = tokens.skip_if("strict")
        start = tokens.offset
        # A mistake in the meaning is told only if there is none in the syntax.
        self._fault = (UNDIRECTED, start) if tokens.kind == "graph" else None
        tokens.expect("graph" if self._fault else "digraph")
        self.title = "" if tokens.kind == "{" else tokens.name().text
        try:
            self._body(top := _Subgraph(), top.defaults)
        except RecursionError:
            raise self.error("the subgraphs are nested too deeply", start) from None
        if tokens.kind != "end":
            raise tokens.unexpected("a file holds one graph, but {} follows it")
        if self._fault:
            raise self.error(*self._fault)

    def error(self, cause: str, offset: int) -> InputError:
        return InputError(cause, place_at(self._name, self._text, offset))

    def _body(self, scope: _Subgraph, outer: _Defaults) -> None:
        tokens = self._tokens
        defaults = {kind: outer[kind] | scope.defaults[kind] for kind in _KINDS}
        tokens.expect("{")
        while (kind := tokens.kind) in ("name", "subgraph", "{", *_KINDS):
            if kind in _KINDS:
                tokens.skip()
                scope.defaults[kind] |= self._attributes()
                defaults[kind] |= scope.defaults[kind]
            else:
                first = tokens.name() if kind == "name" else None
                if first and tokens.skip_if("="):
                    tokens.name()
                else:
                    self._chain(first, scope, defaults)
            tokens.skip_if(";")
        tokens.expect("}", "a statement or '}'")

    def _chain(self, first: Value | None, scope: _Subgraph, defaults: _Defaults) -> None:
        """Nodes or subgraphs with arrows between them. `first` is a name that is already read."""
        tokens, arrows = self._tokens, []
        tails = self._end(first, scope, defaults)
        while tokens.kind == "->":
            offset = tokens.offset
            tokens.skip()
            name = None if tokens.kind in ("subgraph", "{") else tokens.name()
            heads = self._end(name, scope, defaults)
            arrows += [(tail, head, offset) for tail in tails for head in heads]
            tails, first = heads, None
        given = self._attributes() if tokens.kind == "[" else {}
        for node in tails if first else ():
            self.nodes[node].attributes.update(given)
        for tail, head, offset in arrows:
            self._edge(DotEdge(tail, head, offset, defaults["edge"] | given), given)

    def _end(self, name: Value | None, scope: _Subgraph, defaults: _Defaults) -> list[str]:
        """The nodes of the list that starts with `name`, or else of a subgraph."""
        tokens, names = self._tokens, []
        if not name:
            inner = _Subgraph()
            if tokens.skip_if("subgraph") and tokens.kind != "{":
                inner = scope.children.setdefault(tokens.name().text, inner)
            self._body(inner, defaults)
            scope.members |= inner.members
            return list(inner.members)
        while name:
            if name.text not in self.nodes:
                self.nodes[name.text] = DotNode(name.offset, dict(defaults["node"]))
            scope.members[name.text] = None
            names.append(name.text)
            if tokens.skip_if(":") and tokens.name() and tokens.skip_if(":"):  # A port is ignored.
                tokens.name()
            name = tokens.name() if tokens.skip_if(",") else None
        return names

    def _attributes(self) -> Attributes:
        tokens, attributes = self._tokens, {}
        tokens.expect("[")
        while True:
            while tokens.kind == "name":
                key = tokens.name().text
                tokens.expect("=")
                attributes[key] = tokens.name()
                if tokens.kind in (";", ","):
                    tokens.skip()
            tokens.expect("]", "an attribute or ']'")
            if not tokens.skip_if("["):
                return attributes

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
            fix = f"remove {why}, or write one label such as a, b"
            self._fault = self._fault or (f"{cause}; {fix}", edge.offset)
        first.attributes.update(given)
