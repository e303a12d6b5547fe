"""Writing a reversed model. It is read by the format of the automaton or cascade inside it."""

from uhaverify.formats.automata import cascade, dfa
from uhaverify.formats.json_document import object_text
from uhaverify.models.cascade import Cascade
from uhaverify.models.reversed import Reversed


def dumps(model: Reversed) -> str:
    inner = model.inner
    members = cascade.members(inner) if isinstance(inner, Cascade) else dfa.members(inner)
    return object_text({"format": members["format"], "reversed": "true"} | members) + "\n"
