"""The public `load` and `save`."""

from uhaverify.formats import load as formats
from uhaverify.formats.files import FilePath, write_text
from uhaverify.inputs.outputs import check_ending
from uhaverify.inputs.reading import Alphabet, ModelLike, Reading, Renaming
from uhaverify.models.base import Model


def load(
    spec: ModelLike,
    alphabet: Alphabet = None,
    readout: str | None = None,
    plus: str | None = None,
    rename: Renaming = None,
) -> Model:
    """A model from a file or from inline text such as "ltl:P a".

    `alphabet` and `readout` serve a model that declares none. `alphabet` also widens an automaton.
    With `plus="union"`, + in a regular expression is union. `rename` gives symbols new names,
    which are those that `alphabet` uses.
    """
    return Reading(alphabet, readout, plus).load(spec, rename)


def save(model: Model, path: FilePath) -> None:
    """Writes a model that `load` reads back. A failure leaves an existing file as it was."""
    check_ending(path, model.kind)
    write_text(path, formats.dumps(model, formats.ending_syntax(path)))
