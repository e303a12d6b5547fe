"""Which lines a piece of work runs, in this process or in any that it forks."""

import mmap
import re
import sys

_LINES_PER_FILE = 1 << 10


def lines_reached(paths, work):
    """The result of `work`, and for each of the files that is reached, its line numbers."""
    hits = mmap.mmap(-1, len(paths) * _LINES_PER_FILE)  # Shared with the children.

    def tracer(offset):
        def trace(frame, *_):
            hits[offset + (frame.f_lineno or 0)] = 1
            return trace

        return trace

    tracers = {str(path.resolve()): tracer(k * _LINES_PER_FILE) for k, path in enumerate(paths)}
    sys.settrace(lambda frame, *_: tracers.get(frame.f_code.co_filename))
    try:
        result = work()
    finally:
        sys.settrace(None)
    lines = {}
    for hit in re.finditer(b"\1", hits):
        number, line = divmod(hit.start(), _LINES_PER_FILE)
        lines.setdefault(str(paths[number]), []).append(line)
    return result, lines
