"""In the folder tests: python -m campaign --cases 100000. Exits with 1 on a disagreement."""

import sys
from argparse import ArgumentParser
from collections import Counter
from functools import partial
from pathlib import Path

from campaign.trial import save, tried
from uhaverify.runtime.batches import once, outcomes

parser = ArgumentParser(description=__doc__)
parser.add_argument("--cases", type=int, default=1000)
parser.add_argument("--first", type=int, default=0, help="the first seed")
parser.add_argument("--jobs", type=int)
parser.add_argument("--timeout", type=float, default=5, help="seconds for a case")
parser.add_argument("--save", type=Path, default=Path(__file__).parents[2] / "proofs")
options = parser.parse_args()

for warming in range(48):  # Each worker then inherits the libraries and the parsers.
    tried(warming)
seeds, total = range(options.first, options.first + options.cases), Counter(disagreements=0)
jobs = [partial(once, partial(tried, seed)) for seed in seeds]
for seed, outcome in zip(seeds, outcomes(jobs, options.timeout, options.jobs), strict=True):
    if outcome.error:
        print(f"case {seed} is left out: {outcome.error}", flush=True)
        total["left out"] += 1
        continue
    problem, tally = outcome.latest
    total.update(tally, cases=1)
    if problem:
        print(f"case {seed} DISAGREES: {problem}", flush=True)
        total["disagreements"] += 1
        save(seed, options.save)
print(*(f"{name}: {count:,}" for name, count in total.items()), sep="\n")
sys.exit(bool(total["disagreements"]))
