"""`run`: the plain evaluators on given words, with every intermediate value on request."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple, Unpack, cast

from uhaverify.displayed import Displayed
from uhaverify.formats.files import FilePath
from uhaverify.formats.words import read_words, show_token
from uhaverify.inputs.alphabets import given_word, has_stand_in
from uhaverify.inputs.question import load_alone
from uhaverify.inputs.reading import ModelLike, Reading, ReadingOptions, Renaming, strictness
from uhaverify.inputs.roles import PREDICTOR
from uhaverify.models.attention import Side
from uhaverify.models.automaton import Automaton
from uhaverify.models.base import Model, Readout, Word, accepted, in_batches
from uhaverify.models.brasp import Program, picks
from uhaverify.models.ltl import Formula
from uhaverify.models.terms import Op
from uhaverify.runtime.processes import DEFAULT_TIMEOUT, limited

if TYPE_CHECKING:
    from uhaverify.models.transformer import Transformer
    from uhaverify.models.transformer.predictor import Predictor

Row = tuple[str, list[float | None]]


class Trace(NamedTuple):
    """A row has a label and a cell for each of `positions`; None where a head picks nothing."""

    positions: list[int]
    rows: list[Row]


@dataclass(frozen=True)
class RunResult(Displayed):
    """An answer for each of `words`. Symbols outside the alphabet were read as `stand_in`.

    A next-token model accepts nothing. After each word, it has a row of `logits` for its `tokens`.
    """

    accepted: list[bool]
    words: list[Word]
    alphabet: tuple[str, ...]
    alphabet_inferred: bool
    readout: Readout | None
    traces: list[Trace] | None = None
    arithmetic: str | None = None
    stand_in: str | None = None
    conditions: tuple[str, ...] = field(default=(), repr=False)
    tokens: tuple[str, ...] | None = None
    logits: list[list[float]] | None = None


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
    """Is each word accepted? For a next-token model: what are the logits after it?

    A word is text such as "abba", "w0 r 0" or "a b^100", or a list of symbols.
    """
    given = [words] if isinstance(words, str) else list(words)

    def work() -> RunResult:
        subject = load_alone(model, Reading(**reading), rename, vector)
        symbols, open_ended = subject.alphabet, has_stand_in(subject, reading.get("alphabet"))
        parsed = [given_word(x, symbols, f"word {k}", open_ended) for k, x in enumerate(given, 1)]
        if words_file is not None:
            parsed += read_words(words_file, symbols, open_ended)
        answers, tokens, logits = [], None, None
        if subject.kind == PREDICTOR:
            predictor = cast("Predictor", subject)
            tokens = predictor.tokens
            logits = in_batches(lambda batch: predictor.logits(batch).tolist(), parsed)
        else:
            answers = accepted(subject, parsed)
        traces = [_trace(subject, word) for word in parsed] if trace else None
        about = symbols, subject.inferred, subject.readout
        notes = subject.arithmetic, symbols[-1] if open_ended else None, strictness(subject)
        return RunResult(answers, parsed, *about, traces, *notes, tokens, logits)

    return limited(work, timeout)


def _trace(model: Model, word: Word) -> Trace:
    """A kind of model that has no trace of its own shows which prefixes it accepts."""
    lengths = list(range(len(word) + 1))
    if isinstance(model, Automaton):
        return Trace(lengths, [("state", list(model.states(word)))])
    if isinstance(model, Formula | Program):
        positions = model.readout.positions(len(word))
        window = slice(positions.start, positions.stop)
        rows = [(label, cells[window]) for label, cells in _vectors(model, word)]
        return Trace(list(positions), rows)
    if model.kind in ("uhat", PREDICTOR):  # Importing the class would load numpy for every kind.
        transformer = cast("Transformer", model)
        return Trace(list(transformer.evaluated(len(word))), list(_activations(transformer, word)))
    return Trace(lengths, [("prefix accepted", [int(model.accepts(word[:n])) for n in lengths])])


def _vectors(model: Formula | Program, word: Word) -> Iterator[Row]:
    from uhaverify.formats.text import brasp, ltl

    labelled = ltl.rows(model) if isinstance(model, Formula) else brasp.rows(model)
    columns = model.columns(word, *(term for _, term in labelled))
    for label, term in labelled:
        if term.op is Op.ATTEND:
            yield f"{label} picks", [j for j, _ in picks(term, columns, word)]
        yield label, list(columns[term])


def _activations(model: Transformer, word: Word) -> Iterator[Row]:
    from uhaverify.models.transformer import NO_PICK

    for depth, stage in enumerate(model.stages([word])):
        name = f"layer {depth}" if depth else "embedding"
        for number, picked in enumerate(stage.picks, 1):
            if isinstance(model.layers[depth - 1].heads[number - 1].side, Side):
                cells = [None if j == NO_PICK else j for j in picked[0].tolist()]
                yield f"{name} head {number} picks", cells
        for coordinate, values in enumerate(model.precision.real(stage.x[0]).T):
            yield f"{name} x[{coordinate}]", values.tolist()
    labels = ["output"]
    if model.kind == PREDICTOR:
        labels = [f"logit {show_token(token)}" for token in cast("Predictor", model).tokens]
    logits = model.precision.real(model.output.of(model.precision, stage.x[0]))
    yield from zip(labels, logits.T.tolist(), strict=True)
