"""In the folder tests: python -m campaign --cases 100000. Exits with 1 on a disagreement."""

import os

os.environ["OPENBLAS_NUM_THREADS"] = "1"  # Each core has a worker already.

import gc
import sys
import time
from argparse import ArgumentParser
from collections import Counter
from functools import partial
from pathlib import Path

from campaign.kinds import KINDS, kind_of
from campaign.saving import save
from campaign.trial import tried
from uhaverify.runtime.batches import once, outcomes

parser = ArgumentParser(description=__doc__)
parser.add_argument("--cases", type=int, default=1000, help="how many seeds")
parser.add_argument("--first", type=int, default=0, help="the first seed")
parser.add_argument("--kind", choices=KINDS, help="skip the seeds of the other kinds")
parser.add_argument("--jobs", type=int)
parser.add_argument("--timeout", type=float, default=5, help="seconds for a case")
parser.add_argument("--save", type=Path, default=Path(__file__).parents[2] / "proofs")
options = parser.parse_args()

BETWEEN_REPORTS = 5000
OUTCOMES = ("cases", "proved", "refuted", "undecided", "left out", "disagreements")


def print_table(tallies):
    """For each kind, its cases by outcome, and how many of them each judge decided."""
    judges = dict.fromkeys(name for kind in KINDS.values() for name in kind.judges)
    columns = tallies | {"all": sum(tallies.values(), Counter())}
    print(f"{'':13}", *(f"{kind:>7}" for kind in columns), sep="  ")
    for name in (*OUTCOMES, *judges):
        cells = (f"{tally[name]:>{max(7, len(kind))},}" for kind, tally in columns.items())
        print(f"{name:13}", *cells, sep="  ")


gc.set_threshold(200_000)  # As the command line does.
for warming in range(40):  # Each worker then inherits the libraries and the parsers.
    tried(warming)
end, started = options.first + options.cases, time.monotonic()
seeds = [seed for seed in range(options.first, end) if options.kind in (None, kind_of(seed))]
jobs = [partial(once, partial(tried, seed)) for seed in seeds]
tallies, done = {kind: Counter() for kind in KINDS}, options.first
try:
    for seed, outcome in zip(seeds, outcomes(jobs, options.timeout, options.jobs), strict=True):
        tally, done = tallies[kind_of(seed)], seed + 1
        problem, heard = outcome.latest or (None, {"left out": 1})
        tally.update(heard)
        if outcome.error:
            print(f"case {seed} ({kind_of(seed)}) is left out: {outcome.error}", flush=True)
        if problem:
            print(f"case {seed} ({kind_of(seed)}) DISAGREES: {problem}", flush=True)
            tally["disagreements"] += 1
            if not problem.startswith("Traceback"):
                save(seed, options.save)
        if done % BETWEEN_REPORTS == 0:
            print(f"done below seed {done}, after {time.monotonic() - started:.0f} s", flush=True)
    done = end
finally:
    print_table(tallies)
    print(f"{time.monotonic() - started:.0f} s, and {sum(os.times()[:4]):.0f} s of processor time")
    if done < end:
        print(f"stopped early; go on with --first {done} --cases {end - done}")
sys.exit(any(tally["disagreements"] for tally in tallies.values()))
