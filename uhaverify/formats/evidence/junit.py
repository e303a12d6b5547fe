"""JUnit XML, which CI systems show as a list of tests."""

import re
from collections.abc import Mapping
from xml.etree.ElementTree import Element, SubElement, indent, tostring

_NOT_XML = re.compile("[^\t\n\r\x20-\ud7ff\ue000-\ufffd\U00010000-\U0010ffff]")


def dumps(problems: Mapping[str, str | None]) -> str:
    """A test for each name, which fails if it has a problem."""
    failures = sum(problem is not None for problem in problems.values())
    root = Element("testsuites")
    counts = {"tests": str(len(problems)), "failures": str(failures), "errors": "0"}
    suite = SubElement(root, "testsuite", counts, name="uhaverify proofs")
    for name, problem in problems.items():
        case = SubElement(suite, "testcase", classname="proofs", name=_text(name))
        if problem is not None:
            SubElement(case, "failure", message=_text(problem)).text = _text(problem)
    indent(root)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{tostring(root, "unicode")}\n'


def _text(text: str) -> str:
    return _NOT_XML.sub("\ufffd", text)
