"""Shrinks a case on which the judges disagree, and writes it as a stored proof."""

from collections import Counter
from dataclasses import replace
from pathlib import Path

from campaign.case import Case, written
from campaign.judges import brute_force
from campaign.kinds import case, judges_for, kind_of
from campaign.trial import disagreement
from uhaverify.errors import InputError
from uhaverify.formats.evidence import proof
from uhaverify.formats.load import FORMATS
from uhaverify.models.syntactic import Syntactic
from uhaverify.models.terms import postorder
from uhaverify.models.transformer import Transformer
from uhaverify.queries.verdicts import Refuted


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
        except InputError, AssertionError, KeyError:  # The edit left no well-formed model.
            continue
        if disagreement(Case(candidate), judges, Counter()):
            return shrunk(candidate, judges)
    return comparison


def save(seed, folder):
    """It expects what brute force says; check that by hand unless it is refuted.

    An edit would change what the models of the other kinds mean, so those are not shrunk.
    """
    given = case(seed)
    if kind_of(seed) == "models":
        given = Case(shrunk(given.comparison, judges_for(seed)))
    question, names = given.question, []
    for letter, model in zip(
        "abc", filter(None, (*question.models, question.assuming)), strict=False
    ):
        ending = next(row.endings[0] for row in FORMATS if row.syntax == model.source.syntax)
        names.append(f"campaign-{seed}-{letter}{ending}")
        Path(folder, names[-1]).write_text(model.source.text)
    *_, last = brute_force(given)
    holds = "proved" if question.bound(given.comparison.everything) is None else "bounded"
    values = {
        "question": question.kind,
        "models": names[: len(question.models)],
        "expect": "refuted" if isinstance(last, Refuted) else holds,
        "alphabet": list(given.comparison.alphabet) if kind_of(seed) == "ltlf" else None,
        "max_len": question.max_len,
        "min_len": question.min_len,
        "assuming": question.assuming and names[-1],
        "every_position": question.every_position,
        "allow": question.allow,
    }
    text = proof.dumps({key: value for key, value in values.items() if value is not None})
    Path(folder, f"campaign-{seed}.toml").write_text(text)
