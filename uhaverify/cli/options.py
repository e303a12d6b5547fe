"""Options that several commands share."""

from collections.abc import Callable
from functools import reduce
from typing import Any

import click

from uhaverify.models.base import Readout
from uhaverify.runtime.processes import DEFAULT_TIMEOUT

Decorator = Callable[[Any], Any]

READOUTS = click.Choice([readout.value for readout in Readout])
LENGTH = click.IntRange(min=0)


def group(*options: Decorator) -> Decorator:
    return lambda command: reduce(lambda inner, option: option(inner), reversed(options), command)


common = group(
    click.option(
        "--timeout",
        type=click.FloatRange(min=0, min_open=True),
        default=DEFAULT_TIMEOUT,
        show_default=True,
        metavar="S",
        help="Seconds for each question.",
    ),
    click.option("--json", "as_json", is_flag=True, help="Print one JSON object a line."),
)

reading = group(
    click.option("--alphabet", metavar="A,B,C", help="The symbols of models that declare none."),
    click.option("--readout", type=READOUTS, help="The readout of models that declare none."),
    click.option("--plus", type=click.Choice(["union"]), help="Read + in expressions as union."),
)

max_len = click.option("--max-len", type=LENGTH, metavar="N", help="Only words of up to N symbols.")
scope = group(
    max_len,
    click.option("--min-len", type=LENGTH, default=0, metavar="N", help="Ignore shorter words."),
    click.option("--assuming", metavar="MODEL", help="Ignore the words that this model rejects."),
)
batch = group(
    click.option(
        "--jobs", type=click.IntRange(min=1), metavar="N", help="At a time.  [default: all cores]"
    ),
    click.option("--scheduler", metavar="ADDRESS", help="Run on this Dask cluster."),
)
save_proof = click.option("--save-proof", metavar="FILE", help="Store the question, for proofs.")
rename = click.option(
    "--rename", metavar="OLD=NEW,…", help="New names for symbols of the first model."
)
vector = click.option("--vector", metavar="NAME", help="Take this vector as a program's output.")
emit_smt = click.option("--emit-smt", metavar="FILE", help="With --max-len, write the SMT query.")
allow = click.option(
    "--allow",
    metavar="top|positive|p>X",
    help="The tokens that the model allows: those of highest logit, which must be legal, or those "
    "of positive logit or probability above X, which must be exactly the legal ones.  "
    "[default: top]",
)
engine = click.option(
    "--engine",
    default="auto",
    metavar="auto|smt",
    help="With smt and --max-len, answer by the unrolled SMT query alone.",
)

comparing = group(
    scope,
    vector,
    rename,
    reading,
    engine,
    click.option("--shortest", is_flag=True, help="Spend all the time on a shorter word."),
    click.option("--certificate", metavar="FILE", help="Save the evidence, for recheck."),
    save_proof,
    click.option("--emit-aiger", metavar="FILE", help="Write the machine as AIGER (.aag: ASCII)."),
    emit_smt,
    common,
)
