"""`run`: the plain evaluators on given words, with every intermediate value on request."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple, Unpack

from uhaverify.displayed import Displayed
from uhaverify.errors import Place
from uhaverify.formats.files import FilePath
from uhaverify.formats.words import parse_word, read_words, show_word
from uhaverify.inputs.alphabets import has_stand_in
from uhaverify.inputs.question import load_alone
from uhaverify.inputs.reading import ModelLike, Reading, ReadingOptions, Renaming, strictness
from uhaverify.models.attention import Side
from uhaverify.models.automaton import Automaton
from uhaverify.models.base import Model, Readout, Word, accepted
from uhaverify.models.brasp import Program, picks
from uhaverify.models.ltl import Formula
from uhaverify.models.terms import Op
from uhaverify.runtime.processes import DEFAULT_TIMEOUT, limited

if TYPE_CHECKING:
    from uhaverify.models.transformer import Transformer

Row = tuple[str, list[float | None]]


class Trace(NamedTuple):
    """A row has a label and a cell for each of `positions`; None where a head picks nothing."""

    positions: list[int]
    rows: list[Row]


@dataclass(frozen=True)
class RunResult(Displayed):
    accepted: list[bool]
    words: list[Word]
    alphabet: tuple[str, ...]
    alphabet_inferred: bool
    readout: Readout | None
    traces: list[Trace] | None = None
    arithmetic: str | None = None
    stand_in: str | None = None
    conditions: tuple[str, ...] = field(default=(), repr=False)


def run(
    model: ModelLike,
    words: str | Iterable[str | Sequence[str]] = (),
    *,
    words_file: FilePath | None = None,
    trace: bool = False,
    vector: str | None = None,
    rename: Renaming = None,
    timeout: float = DEFAULT_TIMEOUT,
    **reading: Unpack[ReadingOptions],
) -> RunResult:
    """Is each word accepted? A word is text such as "abba" or "w0 r 0", or a list of symbols."""
    given = [words] if isinstance(words, str) else list(words)

    def work() -> RunResult:
        subject = load_alone(model, Reading(**reading), rename, vector)
        symbols, open_ended = subject.alphabet, has_stand_in(subject, reading.get("alphabet"))
        texts = (word if isinstance(word, str) else show_word(word, symbols) for word in given)
        parsed = [
            parse_word(text, symbols, Place(f"word {k}"), open_ended)
            for k, text in enumerate(texts, 1)
        ]
        if words_file is not None:
            parsed += read_words(words_file, symbols, open_ended)
        traces = [_trace(subject, word) for word in parsed] if trace else None
        answers = accepted(subject, parsed)
        about = symbols, subject.inferred, subject.readout
        notes = subject.arithmetic, symbols[-1] if open_ended else None, strictness(subject)
        return RunResult(answers, parsed, *about, traces, *notes)

    return limited(work, timeout)


def _trace(model: Model, word: Word) -> Trace:
    if isinstance(model, Automaton):
        return Trace(list(range(len(word) + 1)), [("state", list(model.states(word)))])
    if model.readout is None:
        lengths = list(range(len(word) + 1))
        return Trace(
            lengths, [("prefix accepted", [int(model.accepts(word[:n])) for n in lengths])]
        )
    if isinstance(model, Formula | Program):
        positions = model.readout.positions(len(word))
        window = slice(positions.start, positions.stop)
        rows = [(label, cells[window]) for label, cells in _vectors(model, word)]
        return Trace(list(positions), rows)
    from uhaverify.models.transformer import Transformer

    assert isinstance(model, Transformer)
    return Trace(list(model.evaluated(len(word))), list(_activations(model, word)))


def _vectors(model: Formula | Program, word: Word) -> Iterator[Row]:
    from uhaverify.formats.text import brasp, ltl

    labelled = ltl.rows(model) if isinstance(model, Formula) else brasp.rows(model)
    columns = model.columns(word, *(term for _, term in labelled))
    for label, term in labelled:
        if term.op is Op.ATTEND:
            yield f"{label} picks", [j for j, _ in picks(term, columns, word)]
        yield label, list(columns[term])


def _activations(model: "Transformer", word: Word) -> Iterator[Row]:
    from uhaverify.models.transformer import NO_PICK

    for depth, stage in enumerate(model.stages([word])):
        name = f"layer {depth}" if depth else "embedding"
        for number, picked in enumerate(stage.picks, 1):
            if isinstance(model.layers[depth - 1].heads[number - 1].side, Side):
                cells = [None if j == NO_PICK else j for j in picked[0].tolist()]
                yield f"{name} head {number} picks", cells
        for coordinate, values in enumerate(model.precision.real(stage.x[0]).T):
            yield f"{name} x[{coordinate}]", values.tolist()
    yield "output", model.precision.real(model.logit(stage.x[0])).tolist()
