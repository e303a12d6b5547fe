"""Lets models and results display themselves in a notebook, with code that lies above them."""

from collections.abc import Callable
from typing import ClassVar

Bundle = dict[str, str | bytes]
"""One object in several forms, by MIME type."""


class Displayed:
    renderer: ClassVar[Callable[["Displayed"], Bundle]]
    """Set by the package's `__init__`."""

    def _repr_mimebundle_(self, include: object = None, exclude: object = None) -> Bundle:
        return Displayed.renderer(self)
