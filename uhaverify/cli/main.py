"""The group of all commands, and the exit code for each kind of error.

Each command imports its question only when it runs, so that it loads no library in vain.
"""

import sys
from collections import UserDict
from importlib import import_module
from typing import Any

import click

from uhaverify.cli.exits import BAD_INPUT, INTERNAL, INTERRUPTED, UNKNOWN
from uhaverify.cli.reports import emit
from uhaverify.decide.results import Verdict
from uhaverify.errors import InputError, InternalError, LimitError, NotANumber

_ALONE = "check classify languages margin proofs recheck run sample separate show synth translate"
_FILES = {name: name for name in _ALONE.split()}
_FILES |= dict.fromkeys(("equiv", "subset", "empty", "predicts"), "compare")
_FILES |= {"export": "weights", "import": "weights"}


class _Commands(UserDict[str, Any]):
    """Maps a name to its command, whose file is imported only then, to keep start-up short."""

    def __getitem__(self, name: str) -> click.Command:
        members = vars(import_module(f"uhaverify.cli.{self.data[name]}")).values()
        return next(x for x in members if isinstance(x, click.Command) and x.name == name)


_SECTIONS = {
    "Start here": "languages run classify equiv show",
    "Ask about a model": "separate subset empty predicts margin",
    "Make models and data": "translate synth sample import export",
    "Check the paper and saved proofs": "check proofs recheck",
}


class _Sections(click.Group):
    """Lists the commands by purpose, each with the whole first paragraph of its help."""

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        width = max(map(len, self.commands))
        for title, names in _SECTIONS.items():
            helps = {name: self.commands[name].help or "" for name in names.split()}
            with formatter.section(title):
                formatter.write_dl(
                    [(name.ljust(width), text.split("\n\n")[0]) for name, text in helps.items()]
                )


@click.group(
    cls=_Sections,
    epilog="Try: uhaverify classify lang:flip-flop. COMMAND --help gives options and an example.",
    commands=_Commands(_FILES),
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(package_name="uhaverify")
def cli() -> None:
    """Proofs and counterexamples for hard-attention transformers, B-RASP, LTL and automata.

    A MODEL is a file (.ltl, .ltlf, .brasp, .json, .re, .fo, .dot, .att, .jff, .safetensors),
    inline text such as ltl:'P(b & P a)', or a built-in language such as lang:flip-flop.

    Exit codes: 0 holds, 1 refuted, 2 bad input, 3 out of time or memory, 4 internal error.
    """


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
    except click.Abort, KeyboardInterrupt:
        return INTERRUPTED
    except OSError as error:
        click.echo(f"error: {error.strerror or error}", err=True)
        return BAD_INPUT
    except Exception as error:
        known = isinstance(error, InternalError)
        click.echo(f"internal error, please report it: {error if known else ''}", err=True)
        if not known:  # This needs no import of `traceback`, which would slow every start.
            sys.__excepthook__(type(error), error, error.__traceback__)
        return INTERNAL
