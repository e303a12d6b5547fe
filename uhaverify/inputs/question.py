"""A question about languages: its models and the options that say what is asked of them."""

from dataclasses import dataclass, field, replace
from enum import StrEnum
from typing import TYPE_CHECKING, TypedDict, Unpack, cast

from uhaverify.errors import InputError, Place
from uhaverify.formats.renaming import parse_renaming, show_renaming
from uhaverify.inputs import roles
from uhaverify.inputs.alphabets import on_one_alphabet
from uhaverify.inputs.atoms import is_ltlf
from uhaverify.inputs.intent import check_options, check_texts
from uhaverify.inputs.reading import (
    Alphabet,
    ModelLike,
    Reading,
    ReadingOptions,
    Renaming,
    strictness,
)
from uhaverify.models.attention import Side
from uhaverify.models.base import TEXT_VERSION, Model, Readout
from uhaverify.models.brasp import Program
from uhaverify.models.comparison import Comparison, Relation
from uhaverify.models.logic import Logical

if TYPE_CHECKING:
    from uhaverify.models.transformer import Transformer

MAX_MIN_LEN = 100_000


class Kind(StrEnum):
    EQUIV = "equiv"
    SUBSET = "subset"
    EMPTY = "empty"
    SEPARATE = "separate"
    PREDICTS = "predicts"

    @property
    def arity(self) -> int:
        return 2 if self in (Kind.EQUIV, Kind.SUBSET, Kind.PREDICTS) else 1


class _QuestionFields(TypedDict, total=False):
    max_len: int | None
    min_len: int
    assuming: ModelLike | None
    every_position: bool
    vector: str | None
    rename: Renaming
    allow: str | None


class QuestionOptions(ReadingOptions, _QuestionFields):
    """The keywords that say what is asked, as opposed to how it is answered."""


@dataclass(frozen=True)
class Question:
    """All that a stored proof or a certificate must record to ask the same thing again."""

    kind: Kind
    models: tuple[ModelLike, ...]
    reading: Reading = field(default_factory=Reading)
    max_len: int | None = None
    min_len: int = 0
    assuming: ModelLike | None = None
    every_position: bool = False
    vector: str | None = None
    rename: Renaming = None
    allow: str | None = None

    @staticmethod
    def of(
        kind: Kind,
        models: tuple[ModelLike, ...],
        *,
        alphabet: Alphabet = None,
        readout: str | None = None,
        plus: str | None = None,
        version: int = TEXT_VERSION,
        **scope: Unpack[_QuestionFields],
    ) -> Question:
        """The question that the keywords of a public function, or of a stored proof, ask."""
        return Question(kind, models, Reading(alphabet, readout, plus, version), **scope)

    def __post_init__(self) -> None:
        if len(self.models) != self.kind.arity:
            raise InputError(
                f"{self.kind} takes {self.kind.arity} model(s), not {len(self.models)}"
            )
        if not 0 <= self.min_len <= MAX_MIN_LEN:
            raise InputError(f"--min-len must be from 0 to {MAX_MIN_LEN:,}, not {self.min_len}")
        if self.max_len is not None and self.max_len < self.min_len:
            raise InputError(f"--max-len must be at least {self.min_len}, not {self.max_len}")
        if self.every_position and self.kind is not Kind.EQUIV:
            raise InputError("--every-position goes with equiv only")
        if self.allow is not None and self.kind is not Kind.PREDICTS:
            raise InputError("--allow goes with predicts only")

    def loaded(self) -> list[Model]:
        """The models on one alphabet, then the assumed one if there is any."""
        first, *others = self.models
        models = [self._subject(first, self.rename), *map(self._subject, others)]
        if self.assuming is not None:
            models.append(self.reading.load_among_others(self.assuming))
        if predicts := self.kind is Kind.PREDICTS:
            roles.check_predictor(*models[:2])
            roles.check_language(models[1])
        for model in models[predicts:]:
            roles.check_acceptor(model)
        roles.check_lengths(models, self.min_len, self.max_len)
        return self.fitted(models)

    def fitted(self, models: list[Model]) -> list[Model]:
        """The models on one alphabet, with the checks of `intent.py`."""
        models = on_one_alphabet(models)
        if self.reading.version > 1:
            check_options(models, self.reading)
            check_texts(self.subjects(models), self.every_position)
            check_texts(models[self.kind.arity :])
        return models

    def bound(self, loaded: list[Model]) -> int | None:
        """The greatest length asked about: `max_len`, or else the end of a model's context."""
        return roles.context_of(loaded) if self.max_len is None else self.max_len

    def conditions(self, loaded: list[Model]) -> tuple[str, ...]:
        """A phrase for each option that narrows the question or fixes its meaning."""
        subjects, vector = loaded[: self.kind.arity], (self.vector or "").removeprefix("$")
        having = [vector in model.vectors for model in subjects]
        owner = "" if all(having) else f" of {'A' if having[0] else 'B'}"
        source = subjects[0].source
        pairs = parse_renaming(self.rename) if self.rename else source.rename if source else ()
        wordings = {
            "every position is compared": self.every_position,
            f"the output{owner} is {self.vector}": self.vector,
            f"the first model is renamed {show_renaming(pairs)}": pairs,
            f"words have length {self.min_len} or more": self.min_len,
            f"words are accepted by {loaded[-1].name}": self.assuming is not None,
            "the model has no <bos>, so it predicts nothing after the empty prefix": (
                self.kind is Kind.PREDICTS and cast("Transformer", loaded[0]).bos is None
            ),
        }
        return tuple(text for text, applies in wordings.items() if applies) + strictness(*loaded)

    def _subject(self, spec: ModelLike, rename: Renaming = None) -> Model:
        try:
            return self.reading.load_among_others(spec, rename)
        except InputError:
            if not self.every_position:
                raise
        # Positions need no readout, so `a` or `P a & F b` must not be refused for lack of one.
        return replace(self.reading, readout=self.reading.readout or Readout.LAST).load(
            spec, rename
        )

    def comparison(self, loaded: list[Model]) -> Comparison:
        """The statement to decide, given the result of `loaded`. `predicts` has its own."""
        models = self.subjects(loaded)
        assuming = None if self.assuming is None else loaded[-1]
        if self.kind is Kind.SEPARATE:
            model = attending(models[0])
            # The source only gives each side the model's name.
            sides = tuple(replace(model.with_side(side), source=model.source) for side in Side)
            if not isinstance(model, Program) and not model.breaks_ties:
                sides = model, model
            return Comparison(Relation.EQUIV, sides, assuming, self.min_len)
        for each in models if self.every_position else ():
            if not isinstance(each, Logical):
                raise InputError("only formulas and programs have positions", Place(each.name))
            if is_ltlf(each):
                cause = "LTLf is read at the first position only; ask about G(f <-> g) instead"
                raise InputError(cause, Place(each.name))
        relation = Relation(self.kind)
        if len(models) == 2 and models[0] is models[1]:  # It may yet give NaN.
            models[1] = replace(models[1])
        return Comparison(relation, tuple(models), assuming, self.min_len, self.every_position)

    def subjects(self, loaded: list[Model]) -> list[Model]:
        """The models that the question is about, each with the output that was asked for.

        Each program or formula that defines `vector` gets it as its output. At least one must.
        """
        models = loaded[: self.kind.arity]
        if self.vector is None:
            return models
        name = self.vector.removeprefix("$")
        known = [vector for model in models for vector in model.vectors]
        if name not in known:
            listed = f"; there are {', '.join(list(dict.fromkeys(known))[:20])}" if known else ""
            raise InputError(f"no model defines the vector {self.vector!r}{listed}")
        return [model.with_output(name) for model in models]


def load_language(
    spec: ModelLike, reading: Reading, rename: Renaming = None, vector: str | None = None
) -> Model:
    """As `load_alone`, for a question about words of every length."""
    roles.check_language(model := load_alone(spec, reading, rename, vector))
    return model


def load_alone(
    spec: ModelLike, reading: Reading, rename: Renaming = None, vector: str | None = None
) -> Model:
    """Loads the only model of a question, with the checks of `intent.py`."""
    question = Question(Kind.EMPTY, (spec,), reading, vector=vector, rename=rename)
    return question.subjects(question.fitted([reading.load(spec, rename)]))[0]


def attending(model: Model) -> Program | Transformer:
    """The model itself if it is of a kind that has attention; otherwise an `InputError`."""
    if isinstance(model, Program):
        return model
    from uhaverify.models.transformer import Transformer

    if isinstance(model, Transformer):
        return model
    cause = "only a transformer or a B-RASP program has ties to break; translate it to one first"
    raise InputError(cause, Place(model.name))
