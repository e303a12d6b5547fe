"""Proofs and counterexamples for hard-attention transformers, B-RASP, LTL and automata."""

from importlib import import_module
from typing import TYPE_CHECKING

from uhaverify.displayed import Bundle, Displayed

if TYPE_CHECKING:
    from uhaverify.claims.check import check as check
    from uhaverify.claims.stored import proofs as proofs
    from uhaverify.decide.results import Result as Result
    from uhaverify.decide.results import Verdict as Verdict
    from uhaverify.errors import InputError as InputError
    from uhaverify.errors import InternalError as InternalError
    from uhaverify.errors import LimitError as LimitError
    from uhaverify.errors import NotANumber as NotANumber
    from uhaverify.formats.load import dumps as dumps
    from uhaverify.inputs.building import automaton as automaton
    from uhaverify.inputs.loading import load as load
    from uhaverify.inputs.loading import save as save
    from uhaverify.questions.catalogue import built_in_languages as built_in_languages
    from uhaverify.questions.classify import classify as classify
    from uhaverify.questions.classify import classify_each as classify_each
    from uhaverify.questions.compare import empty as empty
    from uhaverify.questions.compare import equiv as equiv
    from uhaverify.questions.compare import predicts as predicts
    from uhaverify.questions.compare import separate as separate
    from uhaverify.questions.compare import subset as subset
    from uhaverify.questions.heads import separate_heads as separate_heads
    from uhaverify.questions.margin import margin as margin
    from uhaverify.questions.recheck import recheck as recheck
    from uhaverify.questions.run import run as run
    from uhaverify.questions.sample import sample as sample
    from uhaverify.questions.search import search as search
    from uhaverify.questions.show import show as show
    from uhaverify.questions.synth import synth as synth
    from uhaverify.questions.translate import translate as translate
    from uhaverify.questions.weights import export as export
    from uhaverify.questions.weights import import_weights as import_weights

# Each name loads on first use, so that a question pays only for the libraries that it needs.
# Only type checkers run the imports above, and a test keeps the two lists equal.
_HOMES = {
    "check": "uhaverify.claims.check",
    "proofs": "uhaverify.claims.stored",
    "Result": "uhaverify.decide.results",
    "Verdict": "uhaverify.decide.results",
    "InputError": "uhaverify.errors",
    "InternalError": "uhaverify.errors",
    "LimitError": "uhaverify.errors",
    "NotANumber": "uhaverify.errors",
    "dumps": "uhaverify.formats.load",
    "automaton": "uhaverify.inputs.building",
    "load": "uhaverify.inputs.loading",
    "save": "uhaverify.inputs.loading",
    "built_in_languages": "uhaverify.questions.catalogue",
    "classify": "uhaverify.questions.classify",
    "classify_each": "uhaverify.questions.classify",
    "empty": "uhaverify.questions.compare",
    "equiv": "uhaverify.questions.compare",
    "predicts": "uhaverify.questions.compare",
    "separate": "uhaverify.questions.compare",
    "subset": "uhaverify.questions.compare",
    "separate_heads": "uhaverify.questions.heads",
    "margin": "uhaverify.questions.margin",
    "recheck": "uhaverify.questions.recheck",
    "run": "uhaverify.questions.run",
    "sample": "uhaverify.questions.sample",
    "search": "uhaverify.questions.search",
    "show": "uhaverify.questions.show",
    "synth": "uhaverify.questions.synth",
    "translate": "uhaverify.questions.translate",
    "export": "uhaverify.questions.weights",
    "import_weights": "uhaverify.questions.weights",
}


def _bundle(value: Displayed) -> Bundle:
    from uhaverify.notebook import bundle

    return bundle(value)


def _printed(value: Displayed) -> str:
    from uhaverify.cli.printed import printed

    return printed(value)


Displayed.renderer = _bundle
Displayed.reporter = _printed

if not TYPE_CHECKING:
    __all__ = sorted(_HOMES)

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        from uhaverify.arguments import checked
        from uhaverify.runtime.forking import NO_FORK

        with NO_FORK:  # One thread at a time, or two could each wait for the other's module.
            module = import_module(_HOMES[name])
            if not isinstance(value := getattr(module, name), type):
                value = checked(value)
                value.__module__ = __name__  # Where pickle looks for it.
            return globals().setdefault(name, value)

    def __dir__() -> list[str]:
        return __all__
