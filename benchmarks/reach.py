"""How far width, depth, heads and alphabet go for float32 models with every trained part.

The question is `separate`. With random floats only equal activations tie, so it holds, and needs a
proof. Each group grows one size of a small model, up to its first case that is not solved.
The groups, for --only, are width/, layers/, heads/ and symbols/.
Exits with 1 if a case ends in neither a proof nor a message that names the limit.
"""

import json
import sys
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from random import Random

import numpy as np

import harness
from cases import PROVED, letters
from dense_models import Shape
from measure import measure
from runs import OURS, UNKNOWN, Run, as_run, write_model
from uhaverify.cli.exits import BAD_INPUT
from uhaverify.generators.models import random_trained
from uhaverify.models.precision import Float
from uhaverify.models.transformer import Transformer

REFUSED = "refused"

GRACE_SECONDS = 5
"""After its own timeout, the command must have time to say so."""

SMALL = Shape(symbols=2, width=16, layers=1)
GROUPS = {
    "width": (SMALL._replace(layers=2), (8, 32, 128, 512, 1024)),
    "layers": (SMALL._replace(symbols=4), (1, 2, 3, 4, 6, 12)),
    "heads": (SMALL._replace(symbols=8), (1, 2, 4, 8, 16)),
    "symbols": (SMALL, (4, 16, 64, 256, 2048)),
}


def trained_like(shape: Shape) -> Transformer:
    """The first that gives both answers on a few words, once its bias is centred on them."""
    rng, (alphabet, _) = Random(str(shape)), letters(shape.symbols)
    sizes = shape.width, shape.layers
    while True:
        model = random_trained(rng, alphabet, *sizes, Float("float32"), heads=shape.heads)
        outputs = model.outputs([tuple(rng.choices(alphabet, k=4)) for _ in range(24)])
        # In many deep random models the output barely depends on the word.
        if np.ptp(outputs) > 0.01:
            return model.changed(
                output=replace(model.output, bias=np.array(model.output.bias - outputs.mean()))
            )


def answer(name: str, shape: Shape, folder: Path, cap: float) -> tuple[Run, str]:
    """The run and, if it is not solved, what the user is told. Making the model is not timed."""
    file = write_model(folder, name.replace("/", "-"), trained_like(shape))
    command = [sys.executable, "-m", OURS, "separate", file, "--json", "--timeout", f"{cap:g}"]
    measured = measure(command, folder, cap + GRACE_SECONDS)
    if measured.exit_code == BAD_INPUT and "limit" in measured.output:
        return as_run(measured, REFUSED), measured.output.strip().split(": ", 2)[-1]
    lines = [line for line in measured.output.splitlines() if line.startswith("{")]
    result = json.loads(lines[-1]) if lines else {}
    run, bound = as_run(measured, result.get("verdict")), result.get("bound")
    if run.outcome != UNKNOWN or not result["reason"]:
        return run, ""
    return run, result["reason"] + ("" if bound is None else f"; holds up to length {bound}")


def ladder(group: str) -> Iterator[tuple[str, Shape]]:
    base, sizes = GROUPS[group]
    return ((f"{group}/{size}", base._replace(**{group: size})) for size in sizes)


def main(arguments: Sequence[str] | None = None) -> int:
    options = harness.common_options(__doc__, cap=60).parse_args(arguments)
    ladders = [[case for case in ladder(g) if options.only.search(case[0])] for g in GROUPS]
    if not any(ladders):
        sys.exit(f"no case matches {options.only.pattern!r}")
    runs: dict[str, Run] = {}
    wrong = []
    titles = "symbols", "width", "layers", "heads", "verdict", "time (s)", "memory (MB)", "told"
    harness.print_header("case", *titles)
    with harness.input_folder(options.keep) as folder:
        for cases in ladders:
            for name, shape in cases:
                runs[name], told = answer(name, shape, folder, options.cap)
                run = runs[name]
                figures = f"{run.seconds:.2f}", f"{run.megabytes:.0f}"
                harness.print_row(name, *map(str, shape[:4]), run.outcome, *figures, told)
                harness.warn_of_failure(name, run)
                wrong += [] if run.outcome == PROVED or told else [name]
                if not run.solved:
                    break
    harness.write_results(options.json, options.cap, {name: {OURS: r} for name, r in runs.items()})
    print(f"\n- Cap: {options.cap:g} s\n- Unexpected outcomes: {', '.join(wrong) or 'none'}")
    return int(bool(wrong))


if __name__ == "__main__":
    sys.exit(main())
