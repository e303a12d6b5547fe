"""What a notebook shows for a model or a result, within limits on its size and its time."""

from collections.abc import Mapping
from dataclasses import fields, is_dataclass
from html import escape
from itertools import islice
from typing import Any

from uhaverify.cli import reports
from uhaverify.decide.results import Result, Tie
from uhaverify.displayed import Bundle, Displayed
from uhaverify.drawing import formula
from uhaverify.drawing.scene import legible
from uhaverify.drawing.svg import svg
from uhaverify.errors import InputError, LimitError, counted
from uhaverify.models.base import Model
from uhaverify.models.syntactic import Syntactic
from uhaverify.models.transformer import Transformer
from uhaverify.models.transformer.predictor import Predictor
from uhaverify.questions.margin_plot import result_scene
from uhaverify.questions.show import Picture, show
from uhaverify.runtime.processes import limited

_SECONDS = 2
_ITEMS = 12
_CHARACTERS = 2000
_MATHJAX_CHARACTERS = 6000
_LEFT = 'style="text-align: left; vertical-align: top; white-space: pre-wrap"'


def bundle(value: Displayed) -> Bundle:
    if isinstance(value, Picture):
        return _picture(value)
    if isinstance(value, Result) and any(value.margin_by_length):
        return {"text/html": _html(value) + svg(result_scene(value).with_legend())}
    return _model(value) if isinstance(value, Model) else {"text/html": _html(value)}


def _picture(picture: Picture) -> Bundle:
    if picture.format == "svg":
        return {"image/svg+xml": picture.data.decode()}
    if picture.format == "png":
        return {"image/png": picture.data}
    if picture.format == "tex":
        return {"text/html": f"<pre>{_text(picture.data.decode())}</pre>"}
    return {"text/html": _html(picture)}


def _model(model: Model) -> Bundle:
    try:
        if isinstance(model, Syntactic) and model.kind in formula.KINDS:
            latex = limited(lambda: formula.mathematics(model), _SECONDS)
            # MathJax lacks the text mode in which awkward names are escaped.
            if len(latex) <= _MATHJAX_CHARACTERS and not formula.needs_text_mode(latex):
                return {"text/latex": latex}
        elif not isinstance(model, Transformer):  # A transformer's picture takes a search.
            return _picture(show(model, timeout=_SECONDS))
    except (InputError, LimitError) as error:
        return {"text/html": _summary(model, str(error))}
    return {"text/html": _summary(model)}


def _summary(model: Model, problem: str | None = None) -> str:
    rows: dict[str, Any] = {"kind": model.kind, "name": model.source and model.name}
    rows |= dict([reports.alphabet_row(model.alphabet, model.inferred)])
    rows |= {"readout": model.readout, "arithmetic": model.arithmetic, "not drawn": problem}
    if isinstance(model, Transformer):
        rows["size"] = f"width {model.dim}, {counted(model.weights, 'weight')}"
        rows["context"] = model.longest
        if isinstance(model, Predictor):
            rows |= {"readout": None, "tokens": reports.tokens_text(model.tokens)}
        rows["layers"] = {
            f"layer {depth}": "; ".join(f"{h.side} {h.mask}" for h in layer.heads) or "no head"
            for depth, layer in enumerate(model.layers, 1)
        }
    elif isinstance(model, Syntactic) and model.source:
        rows["text"] = model.source.text
    return _table(rows)


def _html(value: Any, name: str = "") -> str:
    """Any value as HTML. `name` is the name of the field that holds it."""
    if isinstance(value, Model):
        return _summary(value)
    if isinstance(value, Tie):
        return _text(reports.tie_text(value))
    if is_dataclass(value):
        rows = {f.name: getattr(value, f.name) for f in fields(value) if f.repr}
        if isinstance(value, Result) and value.covered:
            rows["covered"] = reports.count_text(value.covered)
        return _table(rows)
    if name in ("tokens", "allowed", "legal") and isinstance(value, tuple):
        return _text(reports.tokens_text(value))
    if hasattr(value, "_asdict"):
        record = value._asdict()
        if len(record) > 3 or name == "certificate":
            return _table(record)
        return ", ".join(_html(v, key) for key, v in record.items() if v is not None)
    if isinstance(value, Mapping):
        return _table(dict(islice(value.items(), _ITEMS))) + _rest(len(value))
    if isinstance(value, tuple) and name != "coverage" and all(type(x) is str for x in value):
        return _text(reports.word_excerpt(value))
    if isinstance(value, list | tuple):
        items = [_html(item) for item in value[:_ITEMS]]
        flat = all(item is None or isinstance(item, int | float) for item in value[:_ITEMS])
        return (" " if flat else "<br>").join(items) + _rest(len(value))
    return _text("-" if value is None else str(value))


_WORDS = frozenset({"counterexample", "word", "open_word", "u", "v", "w", "z"})
"""Fields in which an empty tuple is the empty word, and not the lack of anything."""


def _table(rows: Mapping[str, Any]) -> str:
    cells = (
        f"<tr><th {_LEFT}>{_text(str(name))}</th><td {_LEFT}>{_html(value, name)}</td></tr>"
        for name, value in rows.items()
        if value is not None and (value not in ((), [], {}) or name in _WORDS)
    )
    # Without these classes, MathJax would read what stands between two $ as mathematics.
    return f'<table class="tex2jax_ignore mathjax_ignore">{"".join(cells)}</table>'


def _rest(count: int) -> str:
    return f" … and {count - _ITEMS:,} more" if count > _ITEMS else ""


def _text(text: str) -> str:
    lines = [legible(line, _CHARACTERS) for line in text[:_CHARACTERS].splitlines()]
    return escape("\n".join(lines) + "…" * (len(text) > _CHARACTERS))
