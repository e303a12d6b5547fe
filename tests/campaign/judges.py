"""Each judge says of a comparison at which lengths it holds, or on which words it fails."""

import shutil
import subprocess
import tempfile
from functools import lru_cache, partial
from itertools import islice, product
from math import inf
from pathlib import Path

from uhaverify.decide.results import Verdict
from uhaverify.decide.verdict import decide
from uhaverify.encode.machine import machine
from uhaverify.encode.unrolled.comparison import unrolled
from uhaverify.engines import bmc, induction, portfolio, simulation, smt
from uhaverify.engines.sat import Solver
from uhaverify.engines.simulation import Samples
from uhaverify.errors import NotANumber
from uhaverify.formats.evidence import aiger, certificate
from uhaverify.inputs.question import Kind, Question
from uhaverify.models.transformer import Transformer
from uhaverify.queries.evidence import verified_reduction, verify
from uhaverify.queries.machine import one_way
from uhaverify.queries.verdicts import Bounded, Proved, Refuted
from uhaverify.questions import certify, recheck

_NODES_FOR_AN_ENGINE_ALONE = 500
_LATCHES_FOR_AN_ENGINE_ALONE = 20


class Exists:
    """There is a counterexample of at most this length; the judge does not name it."""

    def __init__(self, length):
        self.length = length


def is_bad(comparison, word):
    try:
        return comparison.refuted_by([word])[0]
    except NotANumber:
        return True


def _coded(comparison, word):
    return Refuted(tuple(map(comparison.alphabet.index, word)))


def brute_force(comparison):
    for length in range({1: 12, 2: 6, 3: 4}[len(comparison.alphabet)] + 1):
        words = list(product(comparison.alphabet, repeat=length))
        try:
            fails = comparison.refuted_by(words)
        except NotANumber as error:
            fails = [word == error.word for word in words]
        if True in fails:
            yield _coded(comparison, words[fails.index(True)])
            return
        yield Bounded(length)


def default(comparison, rechecking=False):
    try:
        *_, result = decide(comparison, shortest=True)
    except NotANumber as error:
        yield _coded(comparison, error.word)
        return
    if result.verdict is Verdict.REFUTED:
        yield _coded(comparison, result.counterexample)
        yield Bounded(len(result.counterexample) - 1)
    else:
        yield Proved()
    if rechecking:
        c = comparison
        scope = {"assuming": c.assuming, "min_len": c.min_len, "every_position": c.every_position}
        question = Question.of(Kind(c.relation), c.models, **scope)
        text = certify.certificate_text(question, question.loaded(), comparison, result)
        stored = certificate.parse("saved", text, list(Kind), list(Verdict))
        assert (outcome := recheck.rechecked("saved", stored)), outcome.problem


@lru_cache(1)
def _query(comparison):
    query = machine(comparison)
    return query if len(query.circuit) <= _NODES_FOR_AN_ENGINE_ALONE else None


def simulation_alone(comparison):
    if query := _query(comparison):
        for run in simulation.survey(query.circuit):
            if (word := run.counterexample(query.bad)) is not None:
                yield from (Refuted(word), *simulation.shortened(query, word))
                return


def induction_alone(comparison):
    if (query := _query(comparison)) and query.bad:
        lemmas = induction.lemmas(query, Samples.of_circuit(query.circuit))
        rest = verified_reduction(query, lemmas, partial(Solver, True))
        yield from islice(bmc.check(one_way(rest)), 8) if rest.bad else [Proved()]


def engine_alone(name, comparison):
    query = _query(comparison)
    if not query or not query.bad or len(query.circuit.latches) > _LATCHES_FOR_AN_ENGINE_ALONE:
        return
    entrant = portfolio.ENGINES[name]
    for finding in islice(entrant.check(one_way(query)), 16 if name == "bmc" else None):
        yield finding
        if isinstance(finding, Proved):
            verify(query, finding, partial(Solver, True))
        elif isinstance(finding, Refuted) and entrant.finds_shortest:
            yield Bounded(len(finding.word) - 1)


def _unrolled(comparison):
    """None where a solver would take long: it has to rediscover every product."""
    models = [m for m in (*comparison.models, comparison.assuming) if isinstance(m, Transformer)]
    if any(m.pools or m.weights > 300 or "53" in m.arithmetic for m in models):
        return None
    query = unrolled(comparison, 2 if models else 5)
    heavy = "fp.div" in query.text or query.text.count("fp.mul") > 40
    return None if heavy or len(query.text) > 100_000 else query


def z3(comparison):
    if query := _unrolled(comparison):
        findings = list(smt.check(query))
        yield from findings
        yield from [Bounded(len(x.word) - 1) for x in findings[-1:] if isinstance(x, Refuted)]


def bitwuzla(comparison):
    from bitwuzla import Options, Parser, Result, TermManager

    if query := _unrolled(comparison):
        # Its wheel has only the standard float formats.
        if any(f"(_ FloatingPoint {size})" in query.text for size in ("8 8", "5 3")):
            return
        parser = Parser(TermManager(), Options())
        parser.parse(query.text.removesuffix("(check-sat)\n"), True, False)
        sat = parser.bitwuzla().check_sat() == Result.SAT
        yield Exists(query.max_len) if sat else Bounded(query.max_len)


def abc(comparison):
    circuit = one_way(machine(comparison))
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


ALWAYS = {
    "brute force": brute_force,
    "default": default,
    **{name: partial(engine_alone, name) for name in portfolio.ENGINES},
    "simulation": simulation_alone,  # Its racing form runs on for long after it is of use.
    "induction": induction_alone,
}
IN_TURN = {
    "recheck": partial(default, rechecking=True),
    "z3": z3,
    "bitwuzla": bitwuzla,
    "abc": abc,
}
