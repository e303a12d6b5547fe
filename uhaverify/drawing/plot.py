"""The axes of a plot of numbers against lengths or positions."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import groupby
from math import ceil, floor, log10

from uhaverify.drawing.scene import SMALL, Colour, Point, Scene, Text, line

_TICK = 3


@dataclass(frozen=True)
class Axes:
    """x runs from 0 to `last`, and y from `low` to `high`. `corner` is at the top left."""

    corner: Point
    width: float
    height: float
    last: int
    low: float
    high: float

    def at(self, x: float, y: float) -> Point:
        down = (self.high - y) / (self.high - self.low)
        return self.corner + complex(self.width * x / self.last, self.height * down)

    def draw(self, scene: Scene, y_steps: int = 6) -> None:
        origin = self.at(0, self.low)
        frame = self.corner, origin, self.at(self.last, self.low)
        scene.curves.append(line(frame, Colour.GREY, 0.6))
        for x in _ticks(0, self.last, max(1, self.last / 8)):
            point = self.at(x, self.low)
            scene.curves.append(line((point, point + _TICK * 1j), Colour.GREY, 0.6))
            scene.texts.append(Text(point + 11j, f"{x:,.0f}", SMALL, Colour.GREY))
        for y in _ticks(self.low, self.high, (self.high - self.low) / y_steps):
            point, label = self.at(0, y), f"{y:.3g}".replace("-", "−")
            scene.curves.append(line((point, point - _TICK), Colour.GREY, 0.6))
            scene.texts.append(Text(point - 6, label, SMALL, Colour.GREY, "end"))

    def thinned(
        self, values: Iterable[tuple[int, float]], keep: Callable[[Sequence[float]], float]
    ) -> list[Point]:
        """The points of these values. Of those too close to be told apart, one is kept."""
        points = []
        for _, close in groupby(values, lambda pair: int(pair[0] * self.width / self.last)):
            xs, ys = zip(*close, strict=True)
            points.append(self.at(xs[ys.index(y := keep(ys))], y))
        return points


def _ticks(low: float, high: float, least_step: float) -> list[float]:
    """Round numbers in this range."""
    unit = 10.0 ** floor(log10(least_step))
    step = next(k * unit for k in (1, 2, 5, 10) if k * unit >= least_step)
    return [k * step for k in range(ceil(low / step), floor(high / step) + 1)]
