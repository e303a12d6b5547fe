"""Each judge says of a comparison at which lengths it holds, or on which words it fails."""

import shutil
import subprocess
import tempfile
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import islice
from math import inf
from pathlib import Path
from random import Random

from uhaverify.decide.results import Verdict
from uhaverify.encode.unrolled.comparison import unrolled
from uhaverify.engines import bmc, induction, portfolio, simulation, smt
from uhaverify.engines.sat import Solver
from uhaverify.engines.simulation import Samples
from uhaverify.errors import NotANumber
from uhaverify.formats.evidence import aiger, certificate
from uhaverify.inputs.question import Kind
from uhaverify.models.combination import operands_in
from uhaverify.models.transformer import Transformer
from uhaverify.queries.evidence import verified_reduction, verify
from uhaverify.queries.machine import one_way
from uhaverify.queries.verdicts import Bounded, Proved, Refuted
from uhaverify.questions import certify, recheck

_NODES_FOR_AN_ENGINE_ALONE = 500
_LATCHES_FOR_AN_ENGINE_ALONE = 20
_WORDS_OF_A_LENGTH = 5
_BACKWARD_CALLS = 3000
"""A cycle of states can lead that engine astray for seconds."""


class Agreed:
    """The judge made a check of its own, which passed."""


class Exists:
    """There is a counterexample of at most this length; the judge does not name it."""

    def __init__(self, length):
        self.length = length


def coded(case, word):
    return Refuted(tuple(map(case.comparison.alphabet.index, word)))


def brute_force(case):
    """Every short word, and a few longer ones."""
    for length, words in enumerate(case.short_words):
        if (word := case.first_bad(words)) is not None:
            yield coded(case, word)
            return
        yield Bounded(length)
    rng, length = Random(0), length + 3
    if length <= case.longest:
        alphabet = case.comparison.alphabet
        words = [tuple(rng.choices(alphabet, k=length)) for _ in range(_WORDS_OF_A_LENGTH)]
        if (word := case.first_bad(words)) is not None:
            yield coded(case, word)


def definition(case):
    """Holds each model's plain evaluator to its meaning, on some words of each length."""
    for model, meaning in zip(case.comparison.models, case.meanings, strict=False):
        for every in case.short_words:
            words = Random(len(every)).sample(every, min(len(every), _WORDS_OF_A_LENGTH))
            with suppress(NotANumber):
                for word, answer in zip(words, model.accepts_each(words), strict=True):
                    assert answer == meaning(word), f"{model.name} answers {answer} on {word}"
                yield Agreed()


def default(case):
    try:
        result = case.result
    except NotANumber as error:
        yield coded(case, error.word)
        return
    if result.verdict is Verdict.REFUTED:
        assert len(result.counterexample) <= case.longest, "the word is longer than was asked"
        yield coded(case, result.counterexample)
        yield Bounded(len(result.counterexample) - 1)
    else:
        yield Proved() if result.verdict is Verdict.PROVED else Bounded(result.bound)


def rechecking(case):
    with suppress(NotANumber):
        question = case.question
        text = certify.certificate_text(question, question.loaded(), case.comparison, case.result)
        stored = certificate.parse("saved", text, list(Kind), list(Verdict))
        stored = replace(stored, allow=case.allow)
        assert (outcome := recheck.rechecked("saved", stored)), outcome.problem
        yield Agreed()


def _query(case):
    return case.query if len(case.query.circuit) <= _NODES_FOR_AN_ENGINE_ALONE else None


def simulation_alone(case):
    if query := _query(case):
        for run in simulation.survey(query.circuit):
            if (word := run.counterexample(query.bad)) is not None:
                yield from (Refuted(word), *simulation.shortened(query, word))
                return


def induction_alone(case):
    if (query := _query(case)) and query.bad:
        lemmas = induction.lemmas(query, Samples.of_circuit(query.circuit))
        rest = verified_reduction(query, lemmas, partial(Solver, True))
        yield from islice(bmc.check(one_way(rest)), 8) if rest.bad else [Proved()]


def engine_alone(name, case):
    query = _query(case)
    if not query or not query.bad or len(query.circuit.latches) > _LATCHES_FOR_AN_ENGINE_ALONE:
        return
    entrant = portfolio.ENGINES[name]
    check = (
        partial(entrant.check, max_calls=_BACKWARD_CALLS) if name == "backward" else entrant.check
    )
    for finding in islice(check(case.one_way), 16 if name == "bmc" else None):
        yield finding
        if isinstance(finding, Proved):
            verify(query, finding, partial(Solver, True))
        elif isinstance(finding, Refuted) and entrant.finds_shortest:
            yield Bounded(len(finding.word) - 1)


def _unrolled(case):
    """None where a solver would take long: it has to rediscover every product."""
    comparison = case.comparison
    models = [m for m in operands_in(*comparison.everything) if isinstance(m, Transformer)]
    if any(m.pools or m.weights > 300 or "53" in m.arithmetic for m in models):
        return None
    combined = any(model.kind == "combination" for model in comparison.models)
    if combined and not all(model.is_plain for model in models):
        return None
    query = unrolled(comparison, 2 if models else 5)
    heavy = "fp.div" in query.text or query.text.count("fp.mul") > 40
    return None if heavy or len(query.text) > 100_000 else query


def z3(case):
    if query := _unrolled(case):
        findings = list(smt.check(query))
        yield from findings
        yield from [Bounded(len(x.word) - 1) for x in findings[-1:] if isinstance(x, Refuted)]


def bitwuzla(case):
    from bitwuzla import Options, Parser, Result, TermManager

    if query := _unrolled(case):
        # Its wheel has only the standard float formats.
        if any(f"(_ FloatingPoint {size})" in query.text for size in ("8 8", "5 3")):
            return
        parser = Parser(TermManager(), Options())
        parser.parse(query.text.removesuffix("(check-sat)\n"), True, False)
        sat = parser.bitwuzla().check_sat() == Result.SAT
        yield Exists(query.max_len) if sat else Bounded(query.max_len)


def abc(case):
    circuit, comparison = case.one_way, case.comparison
    if not shutil.which("berkeley-abc") or len(circuit.circuit) > _NODES_FOR_AN_ENGINE_ALONE:
        return
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "m.aig").write_bytes(aiger.dumps(circuit, comparison.alphabet, True))
        command = ["berkeley-abc", "-c", "read m.aig; strash; pdr"]
        said = subprocess.run(
            command, cwd=folder, capture_output=True, text=True, check=True
        ).stdout
    assert ("Property proved" in said) != ("was asserted" in said), said
    yield Proved() if "Property proved" in said else Exists(inf)


ON_CIRCUITS = {
    "brute force": brute_force,
    "default": default,
    **{name: partial(engine_alone, name) for name in portfolio.ENGINES},
    "simulation": simulation_alone,  # Its racing form runs on for long after it is of use.
    "induction": induction_alone,
}
