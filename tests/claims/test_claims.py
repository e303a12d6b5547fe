"""Every claim has its expected verdict, and loses it when its construction is broken."""

import json
from dataclasses import replace
from random import Random

import pytest

from uhaverify import InputError, check, load
from uhaverify.claims.claim import Sweep
from uhaverify.claims.families import free_operands
from uhaverify.claims.obligations import same_everywhere
from uhaverify.claims.paper import CLAIMS
from uhaverify.decide.verdict import decide
from uhaverify.generators.models import random_predictor
from uhaverify.models.attention import Mask, Side
from uhaverify.models.base import Readout
from uhaverify.models.brasp import Program, at_j, attend
from uhaverify.models.ltl import Formula, future, past, since, until
from uhaverify.models.precision import Float
from uhaverify.models.terms import FALSE, TRUE
from uhaverify.translations.simplify import simplify
from uhaverify.translations.translation import translation

PROVED = {"thm6.1", "thm6.2", "fact-i", "lemC.1", "lemC.2"}
REFUTED = {"lemD.1-as-worded", "lemD.2-as-worded", "fact-i-any-score", "readout-as-worded"}
REFUTED |= {"table1-soft-signed"}

P_RULE = "attend(Side.LEFTMOST, Mask.BEFORE, at_j(f), TRUE, FALSE)"
HALF_RESET = "attend(Side.LEFTMOST, Mask.BEFORE, at_j(flip), TRUE, FALSE)"

# Each bug is a module of the product, a piece of its source, and what replaces that.
P_OTHER_SIDE = "translations.ltl_to_brasp", P_RULE, P_RULE.replace("LEFT", "RIGHT")
P_NON_STRICT = "translations.ltl_to_brasp", P_RULE, P_RULE.replace("BEFORE", "UP_TO")
S_OTHER_SIDE = (
    "translations.ltl_to_brasp",
    "Side.RIGHTMOST, Mask.BEFORE",
    "Side.LEFTMOST, Mask.BEFORE",
)
U_NON_STRICT = "translations.ltl_to_brasp", "Side.LEFTMOST, Mask.AFTER", "Side.LEFTMOST, Mask.FROM"
SELECT_OTHER_SIDE = "translations.brasp_to_ltl", "side is Side.LEFTMOST", "side is Side.RIGHTMOST"
SELECT_NON_STRICT = "translations.brasp_to_ltl", "if mask.sees_self:", "if True:"
SELECT_NO_DEFAULT = "translations.brasp_to_ltl", "result = d\n", "result = d & ~d\n"
SELECT_ANY_MATCH = "translations.brasp_to_ltl", "past(s & ~past(s) & v)", "past(s & v)"
FACT_ANY_MATCH = "translations.leftmost_to_rightmost", "score & ~at_j(earlier)", "score"
FACT_NON_STRICT = "translations.leftmost_to_rightmost", "BEFORE, score, TRUE", "UP_TO, score, TRUE"
FACT_NO_DEFAULT = "translations.leftmost_to_rightmost", "value, default)", "value, FALSE)"
HEAD_OTHER_SIDE = "translations.wiring", "return Head(side,", "return Head(side.mirrored,"
HEAD_NON_STRICT = "translations.wiring", "return Head(side, mask,", "return Head(side, Mask.UP_TO,"
HEAD_NO_DEFAULT = (
    "translations.brasp_to_uhat",
    "self._conj(negated(found), default)",
    "constant(0)",
)
PROGRAM_OTHER_SIDE = "translations.uhat_to_brasp", "attend(side,", "attend(side.mirrored,"
IGNORES_HIGHER = "translations.activation_names", "~seen[k] & select", "select"
NAMES_NO_DEFAULT = "translations.activation_names", "return seen[-1],", "return TRUE,"
STATE_OTHER_SIDE = "lowering.memories", "is Side.LEFTMOST", "is Side.RIGHTMOST"
STATE_NON_STRICT = "lowering.bimachines", "if memory.head.mask.sees_self:", "if True:"
STATE_NO_DEFAULT = "lowering.memories", "best == NOTHING, self.count,", "best == NOTHING, 0,"
ONE_SUM = (
    "models.transformer.head",
    "[np.maximum(values, 0), np.minimum(values, 0)]",
    "[values, 0 * values]",
)
RESET_OTHER_SIDE = "translations.cascade_to_brasp", HALF_RESET, HALF_RESET.replace("LEFT", "RIGHT")
RESET_NON_STRICT = (
    "translations.cascade_to_brasp",
    HALF_RESET,
    HALF_RESET.replace("BEFORE", "UP_TO"),
)
RESET_STARTS_ON = "translations.cascade_to_brasp", "TRUE, FALSE)", "TRUE, TRUE)"
IGNORES_OFF = "translations.cascade_to_brasp", "~states[k] for", "TRUE for"
OFF_BY_ONE = "translations.pofa_to_cascade", "if target > k", "if target >= k"
MIRROR_KEEPS_SIDE = "translations.mirror", "side=head.side.mirrored", "side=head.side"
MIRROR_KEEPS_ORDER = "translations.mirror", "operands = operands[::-1]", "pass"
MIRROR_KEEPS_LESS = "translations.mirror", "label = label[::-1]", "pass"

BUGS = {
    "thm6.1": [P_OTHER_SIDE, P_NON_STRICT, S_OTHER_SIDE, U_NON_STRICT],
    "thm6.2": [SELECT_OTHER_SIDE, SELECT_NON_STRICT, SELECT_NO_DEFAULT, SELECT_ANY_MATCH],
    "unary-form": [
        ("translations.unary_form", "term.over((*row, default))", "term.over((*row, FALSE))"),
        ("translations.unary_form", " + [(~any_of(symbols), absent)]", ""),
        ("translations.unary_form", "if cases.keys() == {(score, value)}:", "if True:"),
    ],
    "fact-i": [FACT_ANY_MATCH, FACT_NON_STRICT, FACT_NO_DEFAULT],
    "fact-ii": [
        S_OTHER_SIDE,
        HEAD_OTHER_SIDE,
        ("models.brasp", "scores.find if", "scores.rfind if"),
    ],
    "thm3.1": [FACT_ANY_MATCH, FACT_NON_STRICT, FACT_NO_DEFAULT, PROGRAM_OTHER_SIDE],
    "sec8": [
        OFF_BY_ONE,
        ("automata.cycle", "self.u + (self.v + self.w) * layers", "self.u"),
        ("automata.partial_order", "(alphabet[k],), back,", "(), back,"),
    ],
    "thm5.1": [HEAD_OTHER_SIDE, HEAD_NON_STRICT, HEAD_NO_DEFAULT, PROGRAM_OTHER_SIDE],
    "thm3.2": [P_OTHER_SIDE, HEAD_NON_STRICT, SELECT_ANY_MATCH],
    "thm7.1": [SELECT_OTHER_SIDE, SELECT_NON_STRICT, IGNORES_HIGHER, NAMES_NO_DEFAULT],
    "thm7.2": [STATE_OTHER_SIDE, STATE_NON_STRICT, STATE_NO_DEFAULT],
    "thmE.1": [
        MIRROR_KEEPS_SIDE,
        ("translations.mirror", "mask=head.mask.mirrored", "mask=head.mask"),
    ],
    "lemC.1": [RESET_OTHER_SIDE, RESET_NON_STRICT, RESET_STARTS_ON],
    "lemC.2": [
        RESET_OTHER_SIDE,
        RESET_NON_STRICT,
        IGNORES_OFF,
        ("translations.cascade_to_brasp", "in triggers)", "in triggers[:2])"),
    ],
    "thmC.1": [RESET_OTHER_SIDE, RESET_NON_STRICT, RESET_STARTS_ON, OFF_BY_ONE],
    "lemD.1": [STATE_OTHER_SIDE, STATE_NO_DEFAULT],
    "lemD.2": [STATE_OTHER_SIDE, STATE_NON_STRICT],
    "thmB.1": [
        OFF_BY_ONE,
        RESET_NON_STRICT,
        ("automata.monoid", "loops(self._right)", "loops(self._right[:1])"),
    ],
    "thmB.2": [
        MIRROR_KEEPS_ORDER,
        MIRROR_KEEPS_LESS,
        ("translations.translation", "translation(mirror(model),", "translation(model,"),
    ],
    "table1-soft": [
        ONE_SUM,
        P_NON_STRICT,
        (
            "models.transformer.head",
            "precision.real(scores) - precision.real(best)",
            "0 * precision.real(scores - best)",
        ),
    ],
    "table1-star-free": [
        ("translations.dfa_to_ltl", "since(hold.term, set_.term)", "since(FALSE, set_.term)"),
        ("translations.dfa_to_ltl", "alive = ~past(loses)", "alive = TRUE"),
        ("automata.cycle", "rounds + self.v + self.z", "rounds + self.z"),
    ],
}


def case(*values, name):
    """The long ones are left to the sweeps."""
    is_long = name in ("thm5.1", "thm5.1-2", "thm5.1-3", "thmB.1", "thmB.2", "table1-star-free")
    return pytest.param(*values, id=name, marks=[pytest.mark.sweep] * is_long)


@pytest.mark.parametrize("claim", [case(claim, name=claim) for claim in CLAIMS])
def test_expected_verdict(claim):
    result = check(claim, timeout=300)
    expected = "proved" if claim in PROVED else "refuted" if claim in REFUTED else "bounded"
    assert (result.verdict, result.expected) == (expected, expected), result
    assert result.correction if claim in REFUTED else result.coverage


def test_every_claim_that_holds_has_bugs():
    assert BUGS.keys() == CLAIMS.keys() - REFUTED


@pytest.mark.parametrize(
    ("claim", "bug"),
    [case(claim, bug, name=f"{claim}-{k}") for claim in BUGS for k, bug in enumerate(BUGS[claim])],
)
def test_a_broken_construction_is_refuted(claim, bug, mutate):
    mutate(*bug)
    result = check(claim, timeout=300)
    assert result.verdict == "refuted" and result.model and not result
    if claim in PROVED:  # The induction steps alone catch it.
        assert result.coverage == ()


@pytest.mark.parametrize(
    ("claim", "word", "in_model"),
    [
        ("lemD.1-as-worded", ("a", "a"), '"alphabet": ["a"]'),
        ("lemD.2-as-worded", ("a", "a"), '"alphabet": ["a"]'),
        ("readout-as-worded", None, "Y(i) := Q_a(i)"),
        ("fact-i-any-score", None, "leftmost [j<i, Q_a(i)]"),
    ],
)
def test_smallest_counterexample(claim, word, in_model):
    result = check(claim)
    assert in_model in result.model and len(result.counterexample) <= 4
    assert word in (None, result.counterexample)


@pytest.mark.parametrize(
    ("claim", "model"),
    [
        ("fact-i-any-score", "brasp:Y(i) := leftmost [j<i, Q_a(j)] Q_b(i) : 0"),
        ("readout-as-worded", "brasp:Y(i) := leftmost [j<i, Q_a(j)] 1 : 0"),
        ("lemD.1-as-worded", "constant.json"),
        ("lemD.2-as-worded", "constant.json"),
    ],
)
def test_a_refuted_claim_still_holds_of_some_models(claim, model, checkout):
    first = (checkout / "examples/first-symbol.json").read_text()
    (checkout / "constant.json").write_text(first.replace("[[1]]", "[[0]]").replace("[-1]", "[1]"))
    result = check(claim, model)
    assert (result.verdict, result.expected) == ("proved", "refuted")


def test_own_model_and_bounds(checkout):
    assert check("thm6.2", "examples/dyck.brasp").verdict == "proved"
    for claim in ("thm6.2", "fact-i"):
        with pytest.raises(InputError, match="only j"):
            check(claim, "brasp:Y(i) := leftmost [j<i, Q_a(i)] Q_b(j) : 0")
    at_start = load("examples/first-symbol.json").changed(readout=Readout.START)
    assert check("lemD.1", at_start).verdict == check("lemD.2", at_start).verdict == "proved"
    assert check("thmB.1", "re:a*b.*", alphabet="a,b").verdict == "proved"
    bounded = check("thm5.1", load("examples/first-symbol.json"), max_len=3, engine="smt")
    assert (bounded.verdict, bounded.bound, bool(bounded)) == ("bounded", 3, True)
    assert check("lemC.1", max_len=3).verdict == "bounded"
    with pytest.raises(InputError, match="partially ordered"):
        check("thmC.1", "examples/dyck.json")


def test_size_and_seed_change_the_sweep():
    def swept(seed):
        families = CLAIMS["thmC.1"].families(Sweep(Random(seed), 1))
        return [model.next for family in families for model in family.members]

    assert swept(0) == swept(0) != swept(1)
    assert check("lemC.1", size=2, seed=1).coverage[1] == "32 half-resets: all over 5 symbols"


def test_several_claims_come_in_order(cli):
    names = ["thm7.2", "lemD.1-as-worded", "lemC.1"]
    code, out, _ = cli("check", *names, "--json")
    assert (code, [json.loads(line)["claim"] for line in out.splitlines()]) == (0, names)
    code, out, _ = cli("check", "--list", "--json")
    assert [json.loads(line)["claim"] for line in out.splitlines()] == list(CLAIMS)
    assert cli("check", "thm5.1", "--timeout", 0.05)[0] == 3


def test_each_simplification_rule_on_free_operands():
    for alphabet, readout, (f, g) in free_operands(2):
        terms = []
        for once, until_or_since in ((past, since), (future, until)):
            terms += [once(FALSE), once(f & ~once(f)), once(once(f)), once(TRUE)]
            holds = (TRUE, ~g, g, f & ~g, f | g, f & g)
            terms += [until_or_since(x, y) for x in holds for y in (g, FALSE, TRUE)]
        models = [Formula(alphabet, readout, term) for term in terms]
        s = at_j(f)
        rows = [(FALSE, s, g), (s, s, g), (s, ~s, g), (s, TRUE, TRUE), (s, FALSE, FALSE)]
        models += [
            Program(alphabet, readout, attend(Side.LEFTMOST, m, *row)) for m in Mask for row in rows
        ]
        for model in models:
            *_, result = decide(same_everywhere(model, simplify(model)))
            assert result.verdict == "proved"


def test_a_claim_refuses_a_model_that_has_no_language():
    predictor = random_predictor(Random(0), ("a", "b"), 2, 1, Float("float32"))
    with pytest.raises(InputError, match=r"next.token"):
        check("thm7.1", predictor)
    compiled = translation(load("ltl:P a", ("a", "b")), "uhat", Readout.END, leftmost=True)
    with pytest.raises(InputError, match="its context ends"):
        check("thm7.1", replace(compiled, context=5))
