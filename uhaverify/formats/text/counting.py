"""Tells a count of C-RASP, such as `# a >= # b`, from a comment, which also starts with #."""

import re

NO_COUNTS = (
    "this looks like a count, and C-RASP programs are not read; "
    "if it is a comment, put it on a line of its own"
)

_OPERAND = r'(?:[^\s\w#]?\w++(?:\([ij]\))?|"[^"]*+"|\([^#]{0,200}?\)|\[[^#]{0,200}?\])'
_SIGN = r"(?:[<>=!]=?|[≤≥≠+-])"
_MASKED = re.compile(
    r"#\s*(?:_\{?j\}?\s*)?\[\s*[ij]\s*(?:[<>]=?|[≤≥])\s*[ij]\b[^\]]*\](?:.*\(j\)|\s*$)"
)
_COMPARED = re.compile(rf"#\s*{_OPERAND}\s*{_SIGN}\s*(?:[0-9]+\s*[*·]?\s*)?[^\s\w]?#")
# Comments often bound a length or a position: n, i, j or k.
_BOUNDED = re.compile(rf"#\s*(?![nijk]\b|len){_OPERAND}\s*{_SIGN}\s*[0-9]+\s*(?:$|[)&|∧∨])")
_LONE = re.compile(r'#(?:[\[(]|\s*(?:\w|"[^"]*+"|\w+\([ij]\))\s*(?:$|[)&|∧∨]))')


def is_count(comment: str, operand_due: bool) -> bool:
    """Whether a comment looks like a count: a comparison, or a lone one where an operand is due."""
    patterns = (_MASKED, _COMPARED, _BOUNDED, *[_LONE] * operand_due)
    return any(pattern.match(comment) for pattern in patterns)
