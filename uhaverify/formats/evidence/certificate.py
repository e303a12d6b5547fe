"""Certificates: a question, the source text of its models, the verdict and its evidence."""

import json
from dataclasses import asdict, dataclass

from uhaverify.errors import InputError
from uhaverify.formats.json_document import JsonValue, block, object_text, parse_json
from uhaverify.formats.renaming import parse_renaming, show_renaming
from uhaverify.models.base import Readout, Source, Word
from uhaverify.queries.verdicts import Lemma, Part, Proved

FORMATS = {1: "uhaverify.certificate/1", 2: "uhaverify.certificate/2"}

_KEYS = (
    *("format", "question", "models", "assuming", "alphabet", "max_len", "min_len"),
    *("every_position", "vector", "allow", "verdict", "counterexample", "fingerprint", "invariant"),
)
_SOURCE = ("name", "syntax", "text")
_NESTED = ("models", "assuming", "invariant")


@dataclass(frozen=True)
class StoredModel:
    """A model's text, and the `readout` to use if the text declares none."""

    source: Source
    readout: Readout | None


@dataclass(frozen=True)
class CertificateFile:
    """`fingerprint` identifies the circuit or tables whose numbers the `invariant` uses."""

    question: str
    models: tuple[StoredModel, ...]
    assuming: StoredModel | None
    alphabet: tuple[str, ...]
    max_len: int | None
    min_len: int
    every_position: bool
    vector: str | None
    verdict: str
    counterexample: Word | None
    invariant: Proved | None
    version: int = max(FORMATS)
    fingerprint: str | None = None
    allow: str | None = None


def dumps(certificate: CertificateFile) -> str:
    def model(stored: StoredModel) -> str:
        fields = {key: getattr(stored.source, key) for key in _SOURCE} | {"readout": stored.readout}
        pairs = stored.source.rename
        return json.dumps(fields | ({"rename": show_renaming(pairs)} if pairs else {}))

    members = {
        key: json.dumps(getattr(certificate, key, FORMATS[certificate.version]))
        for key in _KEYS
        if key not in _NESTED
    }
    members["models"] = block(map(model, certificate.models), "[]")
    members["assuming"] = model(certificate.assuming) if certificate.assuming else "null"
    members["invariant"] = "null"
    if proof := certificate.invariant:
        members["invariant"] = object_text(
            {
                "lemmas": block((json.dumps(asdict(lemma)) for lemma in proof.lemmas), "[]"),
                "clauses": json.dumps(proof.clauses),
                "diagram": json.dumps(proof.diagram),
                "states": json.dumps([state.hex() for state in proof.states]),
                "tuples": json.dumps(proof.tuples),
                "remembers": json.dumps(proof.remembers),
                "pruned": json.dumps(proof.pruned),
                "parts": block(map(_part_text, proof.parts), "[]"),
            }
        )
    written = (key for key in _KEYS if key != "allow" or certificate.allow)
    return object_text({key: members[key] for key in written}) + "\n"


def _part_text(part: Part) -> str:
    return json.dumps(part._asdict(), default=bytes.hex)


def parse(name: str, text: str, questions: list[str], verdicts: list[str]) -> CertificateFile:
    root = parse_json(name, text)
    version = int(root["format"].choice(FORMATS.values()).rpartition("/")[2])
    root.only(*_KEYS)
    assuming, max_len, vector, word, fingerprint, invariant = map(
        root.get, ("assuming", "max_len", "vector", "counterexample", "fingerprint", "invariant")
    )
    return CertificateFile(
        root["question"].choice(questions),
        tuple(map(_model, root["models"].elements())),
        _model(assuming) if assuming else None,
        root["alphabet"].alphabet(),
        max_len.integer() if max_len else None,
        root["min_len"].integer(),
        root["every_position"].boolean(),
        vector.string() if vector else None,
        root["verdict"].choice(verdicts),
        tuple(symbol.string() for symbol in word.elements()) if word else None,
        _proof(invariant) if invariant else None,
        version,
        fingerprint.string() if fingerprint else None,
        allow.string() if (allow := root.get("allow")) else None,
    )


def _model(value: JsonValue) -> StoredModel:
    value.only(*_SOURCE, "readout", "rename")
    name, syntax, text = (value[key].string() for key in _SOURCE)
    source, readout = Source(name, syntax, text), value.get("readout")
    if rename := value.get("rename"):
        spelt = rename.string()
        try:
            source = source._replace(rename=parse_renaming(spelt))
        except InputError as error:
            raise rename.error(error.cause) from None
    return StoredModel(source, readout.choice(Readout) if readout else None)


def _proof(value: JsonValue) -> Proved:
    value.only("lemmas", "clauses", "diagram", "states", "tuples", "remembers", "pruned", "parts")
    lemmas = (lemma.only("clauses", "equal") for lemma in value["lemmas"].elements())
    return Proved(
        tuple(
            Lemma(_rows(lemma["clauses"]), tuple((a, b) for a, b in _rows(lemma["equal"], 2)))
            for lemma in lemmas
        ),
        _rows(value["clauses"]),
        tuple((a, b, c) for a, b, c in _rows(value["diagram"], 3)),
        tuple(map(_bytes, value["states"].elements())),
        _rows(value["tuples"]) if value.get("tuples") else (),
        value["remembers"].boolean() if value.get("remembers") else False,
        value["pruned"].boolean() if value.get("pruned") else False,
        tuple(map(_part, value["parts"].elements())) if value.get("parts") else (),
    )


def _part(value: JsonValue) -> Part:
    value.only(*Part._fields)
    return Part(
        value["node"].integer(),
        value["at_end"].boolean(),
        tuple(literal.integer() for literal in value["conjuncts"].elements()),
        *(_bytes(value[key]) for key in ("left", "right", "values")),
    )


def _bytes(value: JsonValue) -> bytes:
    text = value.string()
    try:
        return bytes.fromhex(text)
    except ValueError:
        raise value.expected("a hexadecimal string") from None


def _rows(value: JsonValue, width: int | None = None) -> tuple[tuple[int, ...], ...]:
    rows = value.elements()
    return tuple(tuple(row[k].integer() for k in range(row.length(width))) for row in rows)
