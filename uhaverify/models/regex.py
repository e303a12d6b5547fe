"""Regular expressions, which match the whole word."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import lru_cache, reduce

from uhaverify.errors import LimitError
from uhaverify.models.syntactic import Syntactic
from uhaverify.models.terms import FALSE, Op, Term, fold

MAX_SIZE = 100_000
TOO_LARGE = (
    "with its repeats written out, the regular expression is over the limit of "
    f"{MAX_SIZE:,} symbols and operators"
)

EMPTY_WORD = Term(Op.EMPTY_WORD)
LETTERS = frozenset({Op.SYMBOL, Op.ONE_OF})
"""The terms that match one symbol."""

Counts = tuple[int, int | None]
STAR, PLUS, OPTIONAL = (0, None), (1, None), (0, 1)


def one_of(symbols: Iterable[str], negated: bool = False) -> Term:
    return Term(Op.ONE_OF, (), (tuple(sorted(set(symbols))), negated))


def concat(*factors: Term) -> Term:
    return reduce(lambda *pair: Term(Op.CONCAT, pair), factors or [EMPTY_WORD])


def repeat(term: Term, least: int = 0, most: int | None = None) -> Term:
    return Term(Op.REPEAT, (term,), (least, most))


def matches(letter: Term, symbol: str) -> bool:
    if letter.op is Op.SYMBOL:
        return bool(letter.label == symbol)
    symbols, negated = letter.label
    return bool((symbol in symbols) != negated)


def size_from(term: Term, operand_sizes: Sequence[int]) -> int:
    """The number of symbols and operators, concatenation included, with repeats written out."""
    copies: int = max(1, term.label[0], term.label[1] or 0) if term.op is Op.REPEAT else 1
    return copies * (1 + sum(operand_sizes))


def check_size(size: int) -> None:
    if size > MAX_SIZE:
        raise LimitError(TOO_LARGE)


def operands_of(op: Op, term: Term) -> list[Term]:
    """The operands of a chain of `op`, from left to right, however it is bracketed."""
    found, stack = [], [term]
    while stack:
        if (part := stack.pop()).op is op:
            stack.extend(reversed(part.args))
        else:
            found.append(part)
    return found


@dataclass(frozen=True, eq=False)
class Regex(Syntactic):
    kind = "regex"

    readout: None = field(default=None, init=False, repr=False)

    @property
    def size(self) -> int:
        return fold(self.term, size_from)

    def accepts(self, word: Sequence[str]) -> bool:
        @lru_cache(maxsize=256)
        def after(remainders: frozenset[Term], symbol: str) -> frozenset[Term]:
            waiting = (remainder.args for remainder in remainders if remainder.args)
            return _unfolded(rest for letter, rest in waiting if matches(letter, symbol))

        return EMPTY_WORD in reduce(after, word, _unfolded([concat(self.term, EMPTY_WORD)]))

    @property
    def is_r_expression(self) -> bool:
        """Whether it is written as a union of A0* a1 A1* … an An*, with a(k+1) not in Ak."""
        products = (term for term in operands_of(Op.OR, self.term) if term is not FALSE)
        return all(self._leaves_each_loop(operands_of(Op.CONCAT, term)) for term in products)

    def _leaves_each_loop(self, factors: list[Term]) -> bool:
        loop: set[str] | None = None
        for factor in factors:
            if factor is EMPTY_WORD:
                continue
            starred = factor.op is Op.REPEAT and factor.label == STAR
            letters = set(operands_of(Op.OR, factor.args[0] if starred else factor)) - {FALSE}
            if any(letter.op not in LETTERS for letter in letters):
                return False
            symbols = {s for s in self.alphabet if any(matches(x, s) for x in letters)}
            if starred and loop is None:
                loop = symbols
            elif not starred and len(symbols) == 1 and symbols.isdisjoint(loop or ()):
                loop = None
            else:
                return False
        return True


def _unfolded(remainders: Iterable[Term]) -> frozenset[Term]:
    """The same words, as remainders that are empty or start with a letter.

    A remainder is what is left to match: the empty word, or a term followed by a remainder. These
    are Antimirov's partial derivatives, whose number is linear in the size of the expression.
    """
    seen: set[Term] = set()
    ready, stack = [], list(remainders)
    while stack:
        if (remainder := stack.pop()) in seen:
            continue
        seen.add(remainder)
        if remainder is EMPTY_WORD or remainder.args[0].op in LETTERS:
            ready.append(remainder)
            continue
        head, rest = remainder.args
        if head is EMPTY_WORD:
            stack.append(rest)
        elif head.op is Op.OR:
            stack.extend(concat(option, rest) for option in head.args)
        elif head.op is Op.CONCAT:
            stack.append(concat(head.args[0], concat(head.args[1], rest)))
        elif head.op is Op.REPEAT:
            (body,), (least, most) = head.args, head.label
            if least == 0:
                stack.append(rest)
            if most != 0:
                fewer = repeat(body, max(least - 1, 0), most and most - 1)
                stack.append(concat(body, concat(fewer, rest)))
    return frozenset(ready)
