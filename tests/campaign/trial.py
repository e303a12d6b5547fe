"""Hears the judges on one case, and shrinks a case on which they disagree."""

from collections import Counter
from dataclasses import replace
from math import inf
from pathlib import Path

from campaign.cases import Case, case, written
from campaign.judges import ALWAYS, IN_TURN, Exists, brute_force, is_bad
from uhaverify.errors import InputError, InternalError, LimitError
from uhaverify.formats.evidence import proof
from uhaverify.formats.load import FORMATS, dumps
from uhaverify.models.syntactic import Syntactic
from uhaverify.models.terms import postorder
from uhaverify.models.transformer import Transformer
from uhaverify.queries.evidence import InvalidEvidence
from uhaverify.queries.verdicts import Bounded, Proved, Refuted

_ROUND = 12


def judges_for(seed):
    """The dear ones take turns, and rest in between."""
    return ALWAYS | dict(list(IN_TURN.items())[seed % _ROUND :][:1])


def disagreement(given, judges, tally):
    """None if the judges agree. `tally` counts those that had something to say, and the verdict."""
    comparison = given.comparison
    clear, fails = {"nobody": -1}, {}  # Up to which length there is no counterexample; some.
    for name, judge in judges.items():
        try:
            findings = list(judge(comparison))
        except LimitError:
            continue
        except (AssertionError, InternalError, InvalidEvidence) as error:
            return f"{name}: {error}"
        tally[name] += bool(findings)
        for finding in findings:
            if isinstance(finding, Refuted):
                word = tuple(comparison.alphabet[k] for k in finding.word)
                if not is_bad(comparison, word):
                    return f"{name}: {word} is no counterexample"
                if given.equal and not _is_nan(comparison, word):
                    return f"the translation is wrong on {word}"
                fails[name] = len(word)
            elif isinstance(finding, Exists):
                fails[name] = finding.length
            else:
                clear[name] = inf if isinstance(finding, Proved) else finding.bound
    surest = max(clear, key=clear.get)
    tally["refuted" if fails else "proved" if clear[surest] == inf else "undecided"] += 1
    for name, length in fails.items():
        if length <= clear[surest]:
            return f"{name} has a counterexample, and {surest} none up to {clear[surest]}"
    return None


def _is_nan(comparison, word):
    try:
        comparison.refuted_by([word])
    except InputError:
        return True
    return False


def tried(seed):
    tally = Counter()
    return disagreement(case(seed), judges_for(seed), tally), tally


def _simpler(model):
    if isinstance(model, Transformer):
        for k in range(len(model.layers)):
            yield model.changed(layers=model.layers[:k] + model.layers[k + 1 :])
    elif isinstance(model, Syntactic):
        for chosen in reversed(postorder(model.term)):
            for k in range(len(chosen.args)):
                yield model.rewritten(lambda t, x, c=chosen, k=k: x[k] if t is c else t.over(x))


def shrunk(comparison, judges):
    def candidates():
        yield from [replace(comparison, assuming=None)] if comparison.assuming else []
        yield from [replace(comparison, min_len=0)] if comparison.min_len else []
        for k, model in enumerate(models := comparison.models):
            for simpler in _simpler(model):
                yield replace(comparison, models=(*models[:k], simpler, *models[k + 1 :]))

    for candidate in candidates():
        try:
            candidate = written(candidate)
        except (InputError, AssertionError, KeyError):  # The edit left no well-formed model.
            continue
        if disagreement(Case(candidate), judges, Counter()):
            return shrunk(candidate, judges)
    return comparison


def save(seed, folder):
    """As a stored proof that expects what brute force says; check that by hand if it is proved."""
    comparison = shrunk(case(seed).comparison, judges_for(seed))
    names = []
    for letter, model in zip(
        "abc", filter(None, (*comparison.models, comparison.assuming)), strict=False
    ):
        ending = next(row.endings[0] for row in FORMATS if row.kind == model.kind)
        names.append(f"campaign-{seed}-{letter}{ending}")
        Path(folder, names[-1]).write_text(dumps(model))
    *_, last = brute_force(comparison)
    values = {
        "question": comparison.relation,
        "models": names[: len(comparison.models)],
        "expect": "proved" if isinstance(last, Bounded) else "refuted",
        "min_len": comparison.min_len,
        "every_position": comparison.every_position,
    } | ({"assuming": names[-1]} if comparison.assuming else {})
    Path(folder, f"campaign-{seed}.toml").write_text(proof.dumps(values))
