"""Hears the judges on one case."""

import traceback
from collections import Counter
from math import inf

from campaign.counting_judges import Answer
from campaign.judges import Exists
from campaign.kinds import case, judges_for
from uhaverify.errors import InternalError, LimitError, NotANumber
from uhaverify.queries.verdicts import Bounded, InvalidEvidence, Proved, Refuted
from uhaverify.softmax.task import Cleared


def disagreement(given, judges, tally):
    """None if the judges agree. `tally` counts those that had something to say, and the verdict."""
    comparison = given.comparison
    clear = {"nobody": -1}  # Up to which length each judge has no counterexample.
    cleared, fails, answers, confirmed = {}, [], {}, set()
    for name, judge in judges.items():
        try:
            findings = list(judge(given))
        except LimitError:
            continue
        except (AssertionError, InternalError, InvalidEvidence) as error:
            return f"{name}: {error}"
        tally[name] += bool(findings)
        for finding in findings:
            match finding:
                # A circuit knows nothing of the end of the context.
                case Refuted(codes) if len(codes) <= given.longest:
                    word = tuple(comparison.alphabet[k] for k in codes)
                    if word not in confirmed and given.first_bad([word]) is None:
                        return f"{name}: {word} is no counterexample"
                    if given.equal and not _is_nan(comparison, word):
                        return f"the translation is wrong on {word}"
                    confirmed.add(word)
                    fails.append((name, len(word)))
                case Exists(length=length) if length <= given.longest:
                    fails.append((name, length))
                case Proved():
                    clear[name] = inf
                case Bounded(bound):
                    clear[name] = bound
                case Cleared(first, margins):
                    cleared |= dict.fromkeys(range(first, first + len(margins)), name)
                case Answer(inside):
                    answers[name] = inside
    if answers:
        tally["proved" if all(answers.values()) else "refuted"] += 1
        return f"the answers are {answers}" if len(set(answers.values())) > 1 else None
    surest = max(clear, key=clear.get)
    tally["refuted" if fails else "proved" if clear[surest] >= given.longest else "undecided"] += 1
    for name, length in fails:
        if length <= clear[surest]:
            return f"{name} has a counterexample, and {surest} none up to {clear[surest]}"
        if length in cleared:
            return f"{name} has a counterexample, and {cleared[length]} none of length {length}"
    return None


def _is_nan(comparison, word):
    try:
        comparison.refuted_by([word])
    except NotANumber:
        return True
    return False


def tried(seed):
    """The disagreement or crash, if there is one, and the tally."""
    tally = Counter(cases=1)
    try:
        return disagreement(case(seed), judges_for(seed), tally), tally
    except LimitError, MemoryError:
        raise
    except Exception:
        return traceback.format_exc(), tally
