"""A comparison of automata as a query on their transition tables, with no circuit."""

from uhaverify.errors import LimitError
from uhaverify.models.automaton import Automaton
from uhaverify.models.comparison import Comparison
from uhaverify.models.regex import Regex
from uhaverify.queries.tables import Acceptor, Product

_LARGE_EXPRESSION = 2000
"""Symbols and operators. A circuit has a latch for each symbol, and is slow with so many."""

_MAX_SUBSETS = 100_000


def product(comparison: Comparison) -> Product | None:
    """The query, or None unless all models are automata, or expressions of which one is large."""
    given = list(filter(None, (*comparison.models, comparison.assuming)))
    models = [model for model in given if isinstance(model, Automaton | Regex)]
    sizes = [model.size for model in models if isinstance(model, Regex)]
    if len(models) < len(given) or (sizes and max(sizes) < _LARGE_EXPRESSION):
        return None
    try:
        automata = list(map(_automaton, models))
    except LimitError:
        return None
    tables = [Acceptor(x.table(comparison.alphabet), x.start, x.accepting) for x in automata]
    if least := comparison.min_len:
        rows = [[min(length + 1, least)] * len(comparison.alphabet) for length in range(least + 1)]
        tables.append(Acceptor(rows, 0, {least}))
    count = len(comparison.models)

    def fails(answers: list[bool]) -> bool:
        return comparison.relation.fails(*answers[:count]) and all(answers[count:])

    return Product(tuple(tables), fails)


def _automaton(model: Automaton | Regex) -> Automaton:
    if isinstance(model, Automaton):
        return model
    from uhaverify.lowering.subsets import regex_to_dfa  # numpy is slow to load.

    return regex_to_dfa(model, _MAX_SUBSETS)
