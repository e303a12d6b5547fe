"""`synth`: the smallest model for a language, or for labelled words."""

import os
from collections.abc import Iterator
from dataclasses import asdict, replace
from enum import StrEnum
from typing import Unpack

from uhaverify.errors import InputError
from uhaverify.formats.data.labelled import is_labelled, read_labelled
from uhaverify.formats.load import is_inline
from uhaverify.inputs.choices import one_of
from uhaverify.inputs.question import load_language
from uhaverify.inputs.reading import ModelLike, Reading, ReadingOptions, strictness
from uhaverify.languages.targets import Dataset, Language
from uhaverify.models.attention import HeadScheme, Mask, Side
from uhaverify.models.base import Model, Readout
from uhaverify.runtime.processes import DEFAULT_TIMEOUT, latest
from uhaverify.searches.fidelity import PROOF_SECONDS, is_proved_equal
from uhaverify.searches.synthesis.results import OutputKind, Synthesis
from uhaverify.searches.synthesis.search import ModelSearch
from uhaverify.searches.synthesis.sizes import Sizes


class Attention(StrEnum):
    LEFTMOST = "leftmost"
    RIGHTMOST = "rightmost"
    MIXED = "mixed"


def synth(
    target: ModelLike,
    attention: str = Attention.MIXED,
    layers: int | None = None,
    *,
    to: str = OutputKind.UHAT,
    heads: int | None = None,
    dim: int | None = None,
    key_dim: int | None = None,
    hidden: int | None = None,
    bits: int | None = None,
    frac: int | None = None,
    mask: str = Mask.BEFORE,
    to_readout: str | None = None,
    timeout: float = DEFAULT_TIMEOUT,
    **reading: Unpack[ReadingOptions],
) -> Synthesis:
    """A model with the fewest layers, or with those given. `target` may be labelled words."""
    kind, sizes = one_of(OutputKind, to), Sizes(layers, heads, dim, key_dim, hidden, bits, frac)
    if sizes.is_narrow and kind is not OutputKind.UHAT:
        raise InputError(f"only --layers limits --to {kind}; the other sizes are a transformer's")
    at = one_of(Readout, to_readout or Readout.END)
    architecture = _architecture(one_of(Attention, attention), one_of(Mask, mask), at, kind)
    sizes.shape(("a",), architecture)
    shape = {"attention": attention, **asdict(sizes), "mask": mask, "readout": at}
    name = target.name if isinstance(target, Model) else os.fspath(target)
    result = Synthesis(None, "", shape, kind=kind, target=name)

    def work() -> Iterator[Synthesis]:
        goal = _target(target, Reading(**reading))
        blank = replace(result, alphabet=goal.alphabet)
        if isinstance(goal, Language):
            proved = is_proved_equal(goal, min(PROOF_SECONDS, timeout / 4))
            blank = replace(blank, alphabet_inferred=goal.source.inferred, automaton_proved=proved)
            blank = replace(blank, conditions=strictness(goal.source))
        else:
            blank = replace(blank, alphabet_inferred=goal.inferred, examples=len(goal.labels))
        yield from ModelSearch(goal, architecture, kind, sizes, blank).run()

    result, error = latest(work, timeout, result)
    reason = str(error or "the searches ended without an answer")
    return replace(result, reason=reason) if result.found is None else result


def _architecture(
    attention: Attention, mask: Mask, readout: Readout, kind: OutputKind
) -> HeadScheme:
    sides = tuple(Side) if attention is Attention.MIXED else (Side(attention),)
    if kind is not OutputKind.LTL:
        return HeadScheme(sides, mask, readout)
    if mask.sees_self:
        raise InputError("the operators of LTL are strict, so --to ltl needs the mask j<i or i<j")
    # The nearest match is S or U. The other side only has P or F, which ask if there is any.
    nearest = Side.RIGHTMOST if mask is Mask.BEFORE else Side.LEFTMOST
    return HeadScheme((nearest,) if nearest in sides else sides, mask, readout, nearest in sides)


def _target(spec: ModelLike, reading: Reading) -> Language | Dataset:
    if isinstance(spec, Model) or is_inline(str(spec)) or not is_labelled(spec):
        return Language(load_language(spec, reading))
    data = read_labelled(spec, reading.symbols)
    return Dataset(data.alphabet, data.labels, data.inferred)
