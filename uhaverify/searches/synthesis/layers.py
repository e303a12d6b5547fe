"""How many layers a target needs: confused words from below, and programs from above."""

from collections.abc import Generator, Iterator
from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial

from uhaverify.errors import InternalError, LimitError
from uhaverify.languages.classes import Certificate
from uhaverify.languages.confusion import QUICK_WORDS, Pair, obstacle
from uhaverify.languages.targets import Language, Task
from uhaverify.languages.views import Views
from uhaverify.models.attention import HeadScheme
from uhaverify.models.brasp import Program
from uhaverify.models.terms import postorder
from uhaverify.runtime.processes import raced
from uhaverify.searches.fidelity import replayed
from uhaverify.searches.synthesis.programs import small_programs, translated_programs

_EXTRA_ROUNDS = 3


@dataclass(frozen=True)
class Layers:
    """What is known about the number of layers that a target needs.

    Fewer than `least` answer both `confused` words alike; with `never`, so does any number.
    `suffice` says that `least` are enough, and `program` is the best one so far.
    """

    least: int = 0
    confused: Pair | None = None
    never: bool = False
    certificate: Certificate | None = None
    suffice: bool = False
    program: Program | None = None

    def is_hopeless(self, most: int | None) -> bool:
        return self.never or (most is not None and self.least > most)


def lower_bounds(target: Task, scheme: HeadScheme, most: int | None) -> Iterator[Layers]:
    """Yields ever higher lower bounds from a quick search, until one is above `most`."""
    if isinstance(target, Language) and (certificate := obstacle(target.automaton, scheme)):
        layers = 1 if most is None else most
        rounds = (certificate.confused(layers + extra) for extra in range(_EXTRA_ROUNDS))
        pair = next(filter(Views(scheme, layers).confuse, rounds), None)
        yield ruled_out(target, scheme, layers, pair, certificate)
        return
    yield from _raised(target, scheme, Layers(), most)


def searched(
    target: Task, scheme: HeadScheme, known: Layers, most: int | None, build: bool = True
) -> Generator[Layers]:
    """Improves `known` by racing the search for programs against the search for confused words.

    Yields at every tick of the race, changed or not, so that the caller can watch the clock.
    Programs have at most `most` layers, or the fewest if that is None. Without `build`, it stops
    as soon as the least number is certain.
    """
    while not known.is_hopeless(most) and (build or not known.suffice):
        layers = known.least if most is None else most
        jobs = [partial(small_programs, target, scheme, layers, known.least)]
        if known.program is None:
            jobs.append(partial(translated_programs, target, scheme))
        deeper = [] if known.suffice else [partial(_verdict, target, scheme, layers)]
        with closing(raced(*jobs, *deeper)) as messages:
            for message in messages:
                if isinstance(message, tuple):
                    beaten = ruled_out(target, scheme, layers, message)
                    beaten = replace(beaten, program=known.program)
                    *_, known = _raised(target, scheme, beaten, most)
                    yield known
                    break
                if isinstance(message, Program) and _is_better(message, known.program, most):
                    known = replace(known, program=message)
                if message is True and layers == known.least:
                    known = replace(known, suffice=True)
                yield (known := _settled(known))
                if known.suffice and not build:
                    return
            else:
                return


def _raised(target: Task, scheme: HeadScheme, known: Layers, most: int | None) -> Iterator[Layers]:
    yield (known := _settled(known))
    while not known.is_hopeless(most) and not known.suffice:
        try:
            pair = target.confused(scheme, known.least, QUICK_WORDS)
        except LimitError:
            return
        if pair:
            beaten = ruled_out(target, scheme, known.least, pair)
            known = replace(beaten, program=known.program)
        yield (known := _settled(replace(known, suffice=pair is None)))


def _verdict(target: Task, scheme: HeadScheme, layers: int) -> Iterator[Pair | bool]:
    yield target.confused(scheme, layers) or True


def ruled_out(
    target: Task,
    scheme: HeadScheme,
    layers: int,
    pair: Pair | None,
    certificate: Certificate | None = None,
) -> Layers:
    """The lower bound that `pair` proves, after replaying it on the target and on the layers."""
    views = Views(scheme, layers)
    if not pair or set(replayed(target, pair)) != {False, True} or not views.confuse(pair):
        raise InternalError(f"{layers} layers do not confuse the words {pair}")
    never = certificate is not None
    if not never and not (scheme.looks_back and not scheme.mask.sees_self):
        # Each layer splits the positions of the two words further, until one does not.
        never = Views(scheme, sum(map(len, pair)) + 4).confuse(pair)
    return Layers(layers + 1, pair, never, certificate)


def _settled(known: Layers) -> Layers:
    built = known.program is not None and known.program.depth <= known.least
    return replace(known, suffice=known.suffice or built)


def _is_better(new: Program, old: Program | None, most: int | None) -> bool:
    return (most is None or new.depth <= most) and (old is None or _size(new) < _size(old))


def _size(program: Program) -> tuple[int, int, int]:
    return program.depth, len(program.operations), len(postorder(program.term))
