"""`separate --search`, whose options and exit codes differ from those of `separate MODEL`."""

from dataclasses import asdict
from typing import Any

from uhaverify.cli import reports
from uhaverify.errors import InputError
from uhaverify.formats.files import write_text
from uhaverify.formats.load import dumps
from uhaverify.formats.words import parse_alphabet
from uhaverify.processes import limited
from uhaverify.questions.inputs import check_ending, check_outputs
from uhaverify.questions.results import Verdict
from uhaverify.questions.search import search, search_query
from uhaverify.questions.ties import deciding_tie

_EXIT_CODES = {Verdict.REFUTED: 0, Verdict.PROVED: 1, Verdict.UNKNOWN: 3}


def search_command(
    shape: dict[str, Any],
    output: str | None,
    *,
    alphabet: str | None,
    readout: str | None,
    max_len: int | None,
    emit_smt: str | None,
    timeout: float,
    as_json: bool,
    engine: str,
    **unused: Any,
) -> int:
    for name, value in unused.items():
        if value:
            raise InputError(f"--{name.replace('_', '-')} does not go with --search")
    if alphabet is None or not shape.keys() >= {"layers", "dim", "bits"}:
        raise InputError("--search needs --alphabet, --layers, --dim and --bits")
    if emit_smt is not None and max_len is None:
        raise InputError("--emit-smt needs --max-len")
    check_outputs([output, emit_smt], [])
    if output is not None:
        check_ending(output, "uhat")
    shape |= {"readout": readout} if readout else {}
    result = search(parse_alphabet(alphabet), **shape, max_len=max_len, timeout=timeout)
    if emit_smt is not None and max_len is not None:
        title = f"uhaverify separate --search, up to length {max_len}"
        write_text(
            emit_smt, limited(lambda: search_query(result.shape, max_len, title).text, timeout)
        )
    data = reports.plain(result, "model") | {"shape": asdict(result.shape), "output": output}
    lines = [f"{result.verdict}: {result.reason}"]
    rows = [("shape", str(result.shape)), reports.alphabet_row(result.shape.alphabet, False)]
    text = ""
    if result.model is not None and (word := result.counterexample) is not None:
        tie, accepted = deciding_tie(result.model, word), result.model.accepts(word)
        answers = [
            ("leftmost", reports.answer(accepted)),
            ("rightmost", reports.answer(not accepted)),
        ]
        found = reports.word_row(word, result.shortest)
        rows = [found, *answers, ("tie", reports.tie_text(tie)), *rows]
        data["tie"] = tie._asdict()
        if output is None:
            data["text"] = text = dumps(result.model)
        else:
            write_text(output, dumps(result.model))
            rows.append(("wrote", output))
    reports.emit(as_json, data, [*lines, *reports.aligned(rows), *text.splitlines()])
    return _EXIT_CODES[Verdict(result.verdict)]
