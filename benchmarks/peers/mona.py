"""MONA's input: the first-order translation, with a predicate for each subformula."""

from collections.abc import Sequence

from peers.question import at_end_marker, code_width, symbol_codes
from process_models import ProcessModel
from uhaverify.models.ltl import LOOKS_AHEAD, Formula
from uhaverify.models.terms import FALSE, Op, Term, fold_all, postorder


def mona_input(a: Formula, b: Formula) -> bytes:
    """Valid iff the languages are equal. The string's last position is the end marker."""
    left, right = at_end_marker(a), at_end_marker(b)
    lines, names = _predicates(a.alphabet, [left, right])
    lines.append(f"all1 i: marker(i) => ({names[left]}(i) <=> {names[right]}(i));\n")
    return "\n".join(lines).encode()


def mona_process(model: ProcessModel) -> bytes:
    """Valid iff no trace satisfies the model.

    Each constraint is a closed formula, so that the large products have no track for a position.
    """
    parts = postorder(model.at_first_position, enter=lambda term: term.op is Op.AND)
    constraints = [term for term in parts if term.op is not Op.AND]
    lines, names = _predicates(model.activities, constraints)
    holding = " & ".join(f"{names[term]}(0)" for term in constraints)
    lines.append(f"~(~marker(0) & {holding});\n")
    return "\n".join(lines).encode()


def _predicates(alphabet: Sequence[str], roots: list[Term]) -> tuple[list[str], dict[Term, str]]:
    """The lines that define a predicate for each subformula, and the predicates' names."""
    codes = symbol_codes(alphabet)
    bits = ", ".join(f"B{bit}" for bit in range(code_width(alphabet)))
    lines = ["m2l-str;", f"var2 {bits};", "pred marker(var1 i) = ~ex1 j: i < j;"]

    def body(term: Term, operands: list[str]) -> str:
        match term.op, operands:
            case Op.SYMBOL, _:
                cube = codes[term.label]
                bits = (f"i {'in' if on else 'notin'} B{bit}" for bit, on in cube)
                return " & ".join(bits) or "true"
            case Op.TRUE | Op.FALSE, _:
                return term.op.value
            case Op.NOT, [f]:
                return f"~{f}(i)"
            case Op.AND | Op.OR, [f, g]:
                return f"{f}(i) {'&' if term.op is Op.AND else '|'} {g}(i)"
        ahead = term.op in LOOKS_AHEAD
        low, high = "ij" if ahead else "ji"
        witness = f"{operands[-1]}(j)" + " & ~marker(j)" * ahead
        if len(operands) == 1:
            return f"ex1 j: {low} < {high} & {witness}"
        if term.args[0] is FALSE:
            return f"ex1 j: {high} = {low} + 1 & {witness}"
        between = f"all1 k: {low} < k & k < {high} => {operands[0]}(k)"
        return f"ex1 j: {low} < {high} & {witness} & ({between})"

    def define(term: Term, operands: list[str]) -> str:
        name = f"f{len(lines)}"
        lines.append(f"pred {name}(var1 i) = {body(term, operands)};")
        return name

    return lines, fold_all(roots, define)
