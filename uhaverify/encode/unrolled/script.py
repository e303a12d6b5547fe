"""An SMT-LIB 2 script under construction.

Every intermediate value gets a name, and later terms mention only that name. So terms stay
shallow, and the text is linear in the size of the graph.
"""

import re
import textwrap
from collections.abc import Callable, Iterable
from io import StringIO
from typing import Any

from pysmt.environment import Environment
from pysmt.smtlib.printers import SmtPrinter

from uhaverify.models.terms import Op
from uhaverify.queries.smt import SmtQuery

type Node = Any
"""A pysmt term."""

_LINE_WIDTH = 98
_LONGEST_LABEL = 40


def label(text: str) -> str:
    """A user's text as part of a name. Only simple symbols are safe: `|…|` has no escapes."""
    return re.sub(r"[^A-Za-z0-9_?]", "_", text[:_LONGEST_LABEL])


class Script:
    """Commands and comments in order, and the connectives, which fold constants away."""

    def __init__(self, title: str, logic: str = "QF_BV") -> None:
        self.logic = logic
        self._environment = Environment()
        self.terms = self._environment.formula_manager
        self.true: Node = self.terms.TRUE()
        self.false: Node = self.terms.FALSE()
        self._text = StringIO()
        self._printer = SmtPrinter(self._text)
        self._uses: dict[str, int] = {}
        self._named: dict[Node, Node] = {}
        self._spelt: dict[str, str] = {}
        self._heading = ""
        if title:
            self._text.write(_commented(title.splitlines()) + "\n")
        self._text.write(f"(set-option :produce-models true)\n(set-logic {logic})\n")

    def section(self, *paragraphs: str) -> None:
        """Opens a part of the script with an explanation."""
        self._heading = ""
        lines = (line for text in paragraphs for line in textwrap.wrap(text, _LINE_WIDTH))
        self._text.write("\n" + _commented(lines))

    def heading(self, line: str) -> None:
        """A comment on the next commands, left out if there are none."""
        self._heading = line

    def declare(self, name: str, bits: int) -> Node:
        sort = self._environment.type_manager.BVType(bits)
        constant = self._fresh(name, sort)
        self._command(f"declare-const {constant.symbol_name()} {sort.as_smtlib(False)}")
        return constant

    def function(self, name: str, arguments: Iterable[int], bits: int) -> Callable[..., Node]:
        """An unknown function from bit-vectors of these widths."""
        types = self._environment.type_manager
        sort = types.FunctionType(types.BVType(bits), list(map(types.BVType, arguments)))
        symbol = self._fresh(name, sort)
        self._command(f"declare-fun {symbol.symbol_name()} {sort.as_smtlib(True)}")
        return lambda *terms: self.define(f"{name}.at", self.terms.Function(symbol, terms))

    def define(self, name: str, term: Node) -> Node:
        """A name for `term`. An atom stands for itself, and an equal term keeps its first name."""
        if not term.args():
            return term
        if term not in self._named:
            self._named[term] = self._definition(name, term)
        return self._named[term]

    def spelt(self, name: str, sort: str, text: str) -> str:
        """A name for a term of a theory that pysmt lacks. An equal text keeps its first name."""
        if text not in self._spelt:
            self._spelt[text] = self._unique(name)
            self._command(f"define-fun {self._spelt[text]} () {sort} {text}")
        return self._spelt[text]

    def spelt_node(self, name: str, text: str, bits: int | None = None) -> Node:
        """`spelt` for a Boolean, or for a bit-vector of that many bits, as a pysmt term."""
        types = self._environment.type_manager
        sort = types.BOOL() if bits is None else types.BVType(bits)
        return self.terms.Symbol(self.spelt(name, sort.as_smtlib(False), text), sort)

    def text(self, term: Node) -> str:
        SmtPrinter(stream := StringIO()).printer(term)
        return stream.getvalue()

    def show(self, name: str, term: Node) -> Node:
        """Like `define`, but a reader finds `name` even if later terms have no use for it."""
        if term.args() and term not in self._named:
            return self.define(name, term)
        known = self._named.get(term, term)
        self._definition(name, known)
        return known

    def require(self, term: Node) -> None:
        if term is not self.true:
            self._command("assert", term)

    def query(self, weights: tuple[str, ...] = ()) -> SmtQuery:
        """The finished script, with the names of the weights that it leaves to the solver."""
        return SmtQuery(self._text.getvalue() + "\n(check-sat)\n", self.logic, weights)

    def negation(self, term: Node) -> Node:
        if term.is_bool_constant():
            return self.terms.Bool(term is self.false)
        return self.terms.Not(term)

    def all_of(self, *terms: Node) -> Node:
        operands = dict.fromkeys(term for term in terms if term is not self.true)
        return self.false if self.false in operands else self.terms.And(list(operands))

    def any_of(self, *terms: Node) -> Node:
        operands = dict.fromkeys(term for term in terms if term is not self.false)
        return self.true if self.true in operands else self.terms.Or(list(operands))

    def connective(self, op: Op, operands: list[Node]) -> Node:
        """A connective or a constant of a model's term."""
        join: dict[Op, Any] = {Op.NOT: self.negation, Op.AND: self.all_of, Op.OR: self.any_of}
        return join[op](*operands) if operands else {Op.TRUE: self.true, Op.FALSE: self.false}[op]

    def differ(self, one: Node, other: Node) -> Node:
        return self.false if one is other else self.terms.Not(self.terms.Iff(one, other))

    def ite(self, condition: Node, then: Node, otherwise: Node) -> Node:
        if condition is self.true or then is otherwise:
            return then
        if condition is self.false:
            return otherwise
        if then is self.true:
            return self.any_of(condition, otherwise)
        if otherwise is self.false:
            return self.all_of(condition, then)
        return self.terms.Ite(condition, then, otherwise)

    def _definition(self, name: str, term: Node) -> Node:
        sort = self._environment.stc.get_type(term)
        constant = self._fresh(name, sort)
        self._command(f"define-fun {constant.symbol_name()} () {sort.as_smtlib(False)}", term)
        return constant

    def _fresh(self, name: str, sort: Any) -> Node:
        return self.terms.Symbol(self._unique(name), sort)

    def _unique(self, name: str) -> str:
        """The name, with `~` and a count if it was used before. No label has a `~`."""
        uses = self._uses[name] = self._uses.get(name, 0) + 1
        return name if uses == 1 else f"{name}~{uses}"

    def _command(self, start: str, term: Node = None) -> None:
        if self._heading:
            self._text.write(_commented([self._heading]))
            self._heading = ""
        self._text.write(f"({start}")
        if term is not None:
            self._text.write(" ")
            self._printer.printer(term)
        self._text.write(")\n")


def _commented(lines: Iterable[str]) -> str:
    """The lines as comments, in printable ASCII so that nothing in them can end a line."""
    escaped = (re.sub(r"[^ -~]", lambda found: ascii(found[0])[1:-1], line) for line in lines)
    return "".join(f"; {line}".rstrip() + "\n" for line in escaped)
