"""The group of all commands, and the exit code for each kind of error.

Each command imports its question only when it runs, so that it loads no library in vain.
"""

import traceback

import click

from uhaverify.cli.check import check
from uhaverify.cli.classify import classify
from uhaverify.cli.compare import empty, equiv, subset
from uhaverify.cli.exits import BAD_INPUT, INTERNAL, INTERRUPTED, UNKNOWN
from uhaverify.cli.languages import languages
from uhaverify.cli.margin import margin
from uhaverify.cli.proofs import proofs
from uhaverify.cli.recheck import recheck
from uhaverify.cli.reports import emit
from uhaverify.cli.run import run
from uhaverify.cli.sample import sample
from uhaverify.cli.separate import separate
from uhaverify.cli.show import show
from uhaverify.cli.synth import synth
from uhaverify.cli.translate import translate
from uhaverify.cli.weights import export, import_
from uhaverify.decide.results import Verdict
from uhaverify.errors import InputError, InternalError, LimitError, NotANumber

_COMMANDS = (
    *(equiv, subset, empty, separate, classify, synth, translate, run, show, sample, margin),
    *(export, import_, languages, check, proofs, recheck),
)


@click.group(context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.version_option(package_name="uhaverify")
def cli() -> None:
    """Proofs and counterexamples for hard-attention transformers, B-RASP, LTL and automata.

    A MODEL is a file (.ltl, .brasp, .json, .re, .fo, .dot, .att, .jff, .safetensors), inline text
    such as ltl:'P(b & P a)', or a built-in language such as lang:flip-flop.

    Exit codes: 0 holds, 1 refuted, 2 bad input, 3 out of time or memory, 4 internal error.
    """


for command in _COMMANDS:
    cli.add_command(command)


def exit_code(arguments: list[str]) -> int:
    """Runs a command line, prints its report or its error, and returns the exit code."""
    try:
        return int(cli.main(arguments, "uhaverify", standalone_mode=False))
    except click.ClickException as error:
        error.show()
        return BAD_INPUT
    except InputError as error:
        click.echo(f"error: {error}", err=True)
        if isinstance(error, NotANumber) and "--json" in arguments:
            emit(True, {"error": str(error), "nan": error.word}, [])
        return BAD_INPUT
    except (LimitError, MemoryError) as error:
        reason = str(error) or "memory ran out"
        bound = getattr(error, "bound", None)
        data = {"verdict": Verdict.UNKNOWN, "bound": bound, "reason": reason}
        emit("--json" in arguments, data, [f"unknown: {reason}"], err=True)
        return UNKNOWN
    except (click.Abort, KeyboardInterrupt):
        return INTERRUPTED
    except OSError as error:
        click.echo(f"error: {error.strerror or error}", err=True)
        return BAD_INPUT
    except Exception as error:
        detail = error if isinstance(error, InternalError) else traceback.format_exc()
        click.echo(f"internal error, please report it: {detail}", err=True)
        return INTERNAL
