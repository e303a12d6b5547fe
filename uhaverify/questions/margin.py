"""`margin`: does a verdict about a transformer hang on rounding?"""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain

import numpy as np

from uhaverify.decide.results import Margins
from uhaverify.decide.tasks import has_no_table
from uhaverify.errors import InputError, LimitError, Place
from uhaverify.inputs.loading import load
from uhaverify.inputs.reading import ModelLike
from uhaverify.lowering.margins import everywhere, on_short_words, short_length
from uhaverify.models.base import Margin, Model
from uhaverify.models.precision import Numbers
from uhaverify.models.prediction import Reduced
from uhaverify.models.transformer import Transformer
from uhaverify.models.transformer.predictor import Predictor
from uhaverify.runtime.processes import DEFAULT_TIMEOUT, latest

_QUICK_SECONDS = 1.0


def margin(model: ModelLike, *, timeout: float = DEFAULT_TIMEOUT) -> Margins:
    """The narrowest pick and answer of a transformer, on all words or else on short ones.

    A next-token model's answer is its token of highest logit.
    Raises `LimitError` if time or memory runs out before even the short words are done.
    """

    def work() -> Iterator[Margins]:
        subject = load(model)
        if not isinstance(subject, Transformer):
            raise InputError("only a transformer has margins", Place(subject.name))
        first = []
        if isinstance(subject, Predictor):
            if subject.bos is not None:
                first.append(Margin(float(_lead(subject.logits([()]))[0]), ()))
            subject = Reduced.of(subject, _lead)
        longest = short_length(subject)
        yield _smallest(subject, chain(first, on_short_words(subject, longest)), longest)
        if subject.looks_back and subject.longest is None and not has_no_table(subject):
            yield _smallest(subject, chain(first, everywhere(subject)), None)

    result, error = latest(work, timeout, None)
    if error and result is None:
        raise error
    assert result is not None
    return result


def quick_margins(models: Iterable[Model]) -> Iterator[Margins]:
    """The margins of those models for which a second is enough to find some."""
    for model in models:
        with suppress(LimitError, InputError):  # A NaN on words outside the question is no fault.
            yield margin(model, timeout=_QUICK_SECONDS)


def _lead(logits: Numbers) -> Numbers:
    """How far the highest logit is above the second highest."""
    ranked = np.sort(logits.astype(float), axis=-1)
    return np.asarray(ranked[..., -1] - (ranked[..., -2] if ranked.shape[-1] > 1 else -np.inf))


def _smallest(model: Transformer, margins: Iterable[Margin], bound: int | None) -> Margins:
    least: dict[bool, Margin] = {}
    for each in margins:
        if each.size != each.size:
            model.accepts(each.word)  # Reports the NaN.
        elif each.size < least.setdefault(is_output := each.layer is None, each).size:
            least[is_output] = each
    return Margins(model.name, model.arithmetic, least.get(False), least[True], bound)
