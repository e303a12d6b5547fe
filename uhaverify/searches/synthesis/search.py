"""Runs the searches for one target, and checks each model as it will be written."""

import time
from collections.abc import Generator, Iterator
from contextlib import closing, suppress
from dataclasses import dataclass, replace
from functools import partial
from itertools import count
from math import inf
from typing import cast

from uhaverify.decide.verdict import decide
from uhaverify.errors import InternalError, LimitError, counted
from uhaverify.formats.load import as_written
from uhaverify.languages.targets import Dataset, Language, Task
from uhaverify.models.attention import HeadScheme
from uhaverify.models.base import Model, Readout, accepted
from uhaverify.models.brasp import Program
from uhaverify.models.comparison import Comparison, Relation
from uhaverify.models.precision import Fixed
from uhaverify.models.transformer import Transformer
from uhaverify.runtime.processes import raced
from uhaverify.searches.fidelity import replayed
from uhaverify.searches.synthesis.layers import Layers, lower_bounds, ruled_out, searched
from uhaverify.searches.synthesis.programs import small_programs
from uhaverify.searches.synthesis.results import Attempt, OutputKind, Synthesis
from uhaverify.searches.synthesis.sizes import Sizes, resized
from uhaverify.translations.brasp_to_uhat import brasp_to_uhat
from uhaverify.translations.routes import convert

_SHRINKING_SECONDS = 2.0
"""How long a model with the fewest layers waits for one with fewer operations."""

_MAX_INPUTS = 18


@dataclass
class ModelSearch:
    target: Task
    scheme: HeadScheme
    kind: OutputKind
    sizes: Sizes
    blank: Synthesis

    def run(self) -> Iterator[Synthesis]:
        """Yields results, each of which improves on the one before."""
        if self.scheme.readout is Readout.LAST and replayed(self.target, [()])[0]:
            reason = "the empty word is to be accepted, and readout last rejects it"
            yield replace(self.blank, found=False, reason=reason)
            return
        for known in lower_bounds(self.target, self.scheme, self.sizes.layers):
            yield self._about(known)
        if known.is_hopeless(self.sizes.layers):
            return
        yield from self._narrow(known) if self.sizes.is_narrow else self._free(known)

    def _free(self, start: Layers) -> Iterator[Synthesis]:
        best, program, give_up, shown = None, None, inf, start
        with closing(searched(self.target, self.scheme, start, self.sizes.layers)) as states:
            for known in states:
                if known.program is not None and known.program is not program:
                    program = known.program
                    best = self._found(self._of_kind(program), program) or best
                if best and program and (self.sizes.layers or program.depth <= known.least):
                    give_up = min(give_up, time.monotonic() + _SHRINKING_SECONDS)
                if known != shown:
                    yield self._about(shown := known, best)
                if time.monotonic() > give_up:
                    break
        if best:
            yield self._with_open_word(self._about(shown, best))

    def _narrow(self, known: Layers) -> Iterator[Synthesis]:
        """Searches within the given sizes. If the layers are free, tries one more after each no."""
        fixed = self.sizes.layers
        for layers in count(known.least) if fixed is None else [fixed]:
            with closing(self._attempts(layers, known.least)) as attempts:
                for attempt in attempts:
                    if attempt.model is None:
                        break
                    if best := self._found(self._sized(attempt.model)):
                        yield (best := self._about(known, best))
                        yield self._with_open_word(best)
                        return
                else:
                    return
            _, reason, confused = attempt
            if confused and fixed is not None:
                yield self._about(ruled_out(self.target, self.scheme, layers, confused))
            elif reason and (fixed is not None or self.sizes.bits == 1):
                yield replace(self.blank, found=False, reason=reason)
                return

    def _attempts(self, layers: int, least: int) -> Generator[Attempt]:
        """Races every method on this many layers."""
        from uhaverify.searches.synthesis import weights

        def compiled() -> Iterator[Attempt]:
            for program in small_programs(self.target, self.scheme, layers, least):
                yield Attempt(brasp_to_uhat(program, _MAX_INPUTS))

        def confusion() -> Iterator[Attempt]:
            if pair := self.target.confused(self.scheme, layers):
                yield Attempt(confused=pair)

        given = self.target, self.scheme, replace(self.sizes, layers=layers)
        searches = weights.small_weights, weights.all_weights, weights.any_tables
        with closing(raced(compiled, *(partial(x, *given) for x in searches), confusion)) as race:
            yield from cast(Iterator[Attempt], filter(None, race))

    def _about(self, known: Layers, best: Synthesis | None = None) -> Synthesis:
        least = None if known.never else known.least
        result = replace(best or self.blank, least_layers=least)
        if not known.is_hopeless(self.sizes.layers):
            return result
        extent = "any number of layers" if known.never else counted(known.least - 1, "layer")
        goal = "fits the words" if isinstance(self.target, Dataset) else "has the language"
        reason = f"no such model of {extent} {goal}, whatever its width"
        result = replace(result, found=False, reason=reason)
        return replace(result, confused=known.confused, certificate=known.certificate)

    def _of_kind(self, program: Program) -> Model | None:
        with suppress(LimitError):
            if self.kind is OutputKind.UHAT:
                return self._sized(brasp_to_uhat(program, _MAX_INPUTS))
            return convert(program, self.kind)
        return None

    def _sized(self, model: Transformer) -> Transformer | None:
        """The model at the given sizes, or None. Free bits are the fewest that keep its answers."""
        result = resized(model, self.sizes, self.scheme)
        if result is None or not self.sizes.is_narrow:
            return result
        fewest, own = Sizes.of(result).given, Sizes.of(model).given
        most = self.sizes.bits or own["bits"] + fewest["frac"] - own["frac"]
        widths = range(fewest["bits"], max(fewest["bits"], most) + 1)
        options = (result.changed(precision=Fixed(bits, fewest["frac"])) for bits in widths)
        return next((each for each in options if self.target.mistake(each) is None), None)

    def _found(self, model: Model | None, program: Program | None = None) -> Synthesis | None:
        """The result for a model, once its written text is checked against the target."""
        if model is None:
            return None
        text, written = as_written(model)
        if isinstance(self.target, Language):
            *_, check = decide(Comparison(Relation.EQUIV, (self.target.source, written)))
            right, reason = bool(check), "proved equal to the target at every length"
        else:
            labels = self.target.labels
            right = accepted(written, list(labels)) == list(labels.values())
            reason = f"right on all {len(labels):,} labelled words"
        if not right:
            raise InternalError(f"the model that was found is wrong:\n{text}")
        if isinstance(written, Transformer):
            sizes = Sizes.of(written).given | self.sizes.given
        else:
            assert program is not None
            sizes = {"layers": program.depth}
        return replace(
            self.blank,
            found=True,
            reason=reason,
            shape={**self.blank.shape, **sizes},
            model=written,
            text=text,
            operations=None if program is None else len(program.operations),
        )

    def _with_open_word(self, result: Synthesis) -> Synthesis:
        layers = result.shape["layers"]
        if not isinstance(self.target, Dataset) or not isinstance(layers, int):
            return result
        word = self.target.open_word(self.scheme, layers)
        return replace(result, determined=word is None, open_word=word)
