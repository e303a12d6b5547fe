"""Refuses a model that cannot play its part in a question."""

from collections.abc import Iterable

from uhaverify.errors import InputError, Place
from uhaverify.models.base import Model

PREDICTOR = "next-token"
"""The kind of a next-token model, whose class is slow to import."""


def check_predictor(model: Model, language: Model) -> None:
    if model.kind != PREDICTOR:
        advice = "it comes first" if language.kind == PREDICTOR else "for this one, use `equiv`"
        cause = f"`predicts MODEL LANGUAGE` needs a next-token model; {advice}"
        raise InputError(cause, Place(model.name))


def check_acceptor(model: Model) -> None:
    if model.kind == PREDICTOR:
        cause = "a next-token model accepts no words; compare it with a language by `predicts`"
        raise InputError(cause, Place(model.name))


def check_language(model: Model) -> None:
    """Refuses a model that does not accept or reject every word."""
    check_acceptor(model)
    if model.longest is not None:
        cause = (
            f"its context ends at length {model.longest:,}, so it has no language of longer words; "
            "compare it with one by `equiv`"
        )
        raise InputError(cause, Place(model.name))


def context_of(models: Iterable[Model]) -> int | None:
    """The most symbols that all these models can read, if there is such a limit."""
    return min((model.longest for model in models if model.longest is not None), default=None)


def check_lengths(models: Iterable[Model], min_len: int, max_len: int | None) -> None:
    for model in models:
        for option, length in (("--min-len", min_len), ("--max-len", max_len or 0)):
            if model.longest is not None and length > model.longest:
                cause = f"{option} is {length:,}, but the context ends at length {model.longest:,}"
                raise InputError(cause, Place(model.name))
