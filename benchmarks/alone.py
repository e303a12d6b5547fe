"""Time uhaverify alone: transformers, compiled formulas, start-up and very large formulas.

The groups, for --only, are bounded/, dense/, spread/, compiled/, start-up/ and large/.
Exits with 1 if a verdict is not the expected one.
"""

import sys
from collections.abc import Sequence
from pathlib import Path

import harness
from questions import GROUPS, Question
from runs import NOT_TRANSLATED, OURS, TIMEOUT, UNKNOWN, Run, ask_ours, measure_ours, write_model


def answer(question: Question, folder: Path, cap: float) -> Run:
    """Making the models, by `translate` too, is not timed."""
    stem, model = question.name.replace("/", "-"), question.model()
    files = [write_model(folder, f"{stem}.a", model)]
    if isinstance(kind := question.other, str):
        files.append(f"{stem}.b.{'brasp' if kind == 'brasp' else 'json'}")
        # The bound keeps `translate` from first proving the very thing that is to be timed.
        translate = ["translate", files[0], "--to", kind, "-o", files[1], "--max-len", "1"]
        if (made := measure_ours(translate, folder, cap)).exit_code != 0:
            return Run(NOT_TRANSLATED, made.seconds, made.megabytes, made.output.strip())
    elif callable(question.other):
        files.append(write_model(folder, f"{stem}.b", question.other(model)))
    return ask_ours([*question.command.split(), *files], folder, cap)


def speed_up(run: Run, baseline: Run | None) -> str:
    if baseline is None or not run.solved:
        return ""
    ratio = f"{baseline.seconds / run.seconds:.1f}x"
    if baseline.solved:
        return ratio
    return f"at least {ratio}" if baseline.outcome in (TIMEOUT, UNKNOWN) else ""


def main(arguments: Sequence[str] | None = None) -> int:
    options = harness.common_options(__doc__, cap=60).parse_args(arguments)
    questions = [q for group in GROUPS for q in group() if options.only.search(q.name)]
    if not questions:
        sys.exit(f"no case matches {options.only.pattern!r}")
    runs: dict[str, Run] = {}
    harness.print_header("case", "command", "verdict", "time (s)", "memory (MB)", "against smt")
    with harness.input_folder(options.keep) as folder:
        for question in questions:
            run = runs[question.name] = answer(question, folder, options.cap)
            ratio = speed_up(run, runs.get(question.baseline or ""))
            figures = f"{run.seconds:.2f}", f"{run.megabytes:.0f}", ratio
            harness.print_row(question.name, f"`{question.command}`", run.outcome, *figures)
            harness.warn_of_failure(question.name, run)
    harness.write_results(options.json, options.cap, {name: {OURS: r} for name, r in runs.items()})
    wrong = [q.name for q in questions if runs[q.name].contradicts(q.expected)]
    print(f"\n- Cap: {options.cap:g} s\n- Wrong verdicts: {', '.join(wrong) or 'none'}")
    return int(bool(wrong))


if __name__ == "__main__":
    sys.exit(main())
