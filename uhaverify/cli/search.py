"""`separate --search`, whose options and exit codes differ from those of `separate MODEL`."""

from collections.abc import Mapping
from dataclasses import asdict
from functools import partial
from typing import Any

from uhaverify.cli import reports
from uhaverify.decide.results import Verdict
from uhaverify.errors import InputError
from uhaverify.formats.files import write_text
from uhaverify.formats.load import dumps
from uhaverify.formats.words import parse_alphabet
from uhaverify.inputs.outputs import check_ending, check_outputs
from uhaverify.questions.search import Shape, search, search_query
from uhaverify.runtime.processes import limited
from uhaverify.searches.separation.minimal import MainSizes
from uhaverify.searches.separation.results import Minimality, SearchResult

_EXIT_CODES = {Verdict.REFUTED: 0, Verdict.PROVED: 1, Verdict.UNKNOWN: 3}
_HEADLINES = {Verdict.REFUTED: "found", Verdict.PROVED: "none exists", Verdict.UNKNOWN: "unknown"}
_USED = {"alphabet", "readout", "max_len", "emit_smt", "timeout", "engine", "beyond"}


def search_command(
    wanted: dict[str, Any], given: Mapping[str, Any], output: str | None, as_json: bool
) -> int:
    """Runs the search. `wanted` has its own options, and `given` those of any `separate`."""
    for name, value in given.items():
        if value and name not in _USED:
            raise InputError(f"--{name.replace('_', '-')} does not go with --search")
    alphabet, max_len, emit_smt = given["alphabet"], given["max_len"], given["emit_smt"]
    minimal = "minimal" in wanted
    if alphabet is None or not (minimal or wanted.keys() >= set(MainSizes._fields)):
        raise InputError("--search needs --alphabet, and --minimal or --layers, --dim and --bits")
    if emit_smt is not None and minimal:
        raise InputError("--emit-smt is for one shape, so it does not go with --minimal")
    if emit_smt is not None and max_len is None:
        raise InputError("--emit-smt needs --max-len")
    check_outputs([output, emit_smt], [])
    if output is not None:
        check_ending(output, "uhat")
    wanted |= {x: given[x] for x in ("readout", "beyond", "timeout") if given[x]}
    result = search(parse_alphabet(alphabet), **wanted, max_len=max_len)
    if emit_smt is not None and max_len is not None:
        title = f"uhaverify separate --search, up to length {max_len}"
        query = partial(search_query, result.shape, max_len, title, result.agree_below)
        write_text(emit_smt, limited(query, given["timeout"]).text)
    if result.model is not None and output is not None:
        write_text(output, dumps(result.model))
    reports.emit(as_json, *report(result, output))
    return _EXIT_CODES[Verdict(result.verdict)]


def report(result: SearchResult, output: str | None = None) -> reports.Report:
    """The report on a search, whose model was written to the file `output` if that is given."""
    data = reports.plain(result, "model") | {"shape": asdict(result.shape), "output": output}
    lines = [f"{_HEADLINES[Verdict(result.verdict)]}: {result.reason}"]
    rows = [("shape", str(result.shape))]
    if result.proved_minimal:
        rows += _minimality_rows(result.shape, result.proved_minimal)
    elif bounds := result.at_most:
        limits = (f"{name} {'any' if n is None else f'up to {n}'}" for name, n in bounds.items())
        rows.append(("sizes", f"not just those of this shape, but {', '.join(limits)}"))
    if result.agree_below:
        rows.append(("where", f"the sides agree on all words shorter than {result.agree_below}"))
    rows.append(reports.alphabet_row(result.shape.alphabet, False))
    text = ""
    if result.model and result.tie and (word := result.counterexample) is not None:
        accepted = result.model.accepts(word)
        answers = [
            ("leftmost", reports.answer(accepted)),
            ("rightmost", reports.answer(not accepted)),
        ]
        found = reports.word_row(word, result.shortest)
        why = [("tie", reports.tie_text(result.tie)), *reports.beyond_rows(result.beyond)]
        rows = [found, *answers, *why, *rows]
        if output is None:
            data["text"] = text = dumps(result.model)
        else:
            rows.append(("wrote", output))
    return data, [*lines, *reports.aligned(rows), *text.splitlines()]


def _minimality_rows(shape: Shape, proved: Minimality) -> list[reports.Row]:
    given = "", " for these layers", " for these layers and this dim"
    status = {True: "proved least", False: "not proved least, only the smallest found"}
    return [
        (name, f"{getattr(shape, name)}, {status[least]}{scope}")
        for (name, least), scope in zip(proved._asdict().items(), given, strict=True)
    ]
