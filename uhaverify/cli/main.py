"""The commands. Each imports its question late, so that it loads only the libraries it needs."""

import traceback
from typing import Any

import click

from uhaverify.cli import options, reports
from uhaverify.cli.classify import classify
from uhaverify.cli.compare import compare
from uhaverify.cli.exits import BAD_INPUT, FAILED, INTERNAL, INTERRUPTED, OK, UNKNOWN, overall
from uhaverify.cli.languages import languages
from uhaverify.cli.progress import status_line, with_bar
from uhaverify.cli.reports import emit
from uhaverify.cli.sample import sample
from uhaverify.cli.separate import separate
from uhaverify.cli.show import show
from uhaverify.cli.synth import synth
from uhaverify.cli.weights import export, import_
from uhaverify.decide.results import Verdict
from uhaverify.errors import InputError, InternalError, LimitError, NotANumber
from uhaverify.formats.files import write_text
from uhaverify.formats.load import ending_syntax


@click.group(context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.version_option(package_name="uhaverify")
def cli() -> None:
    """Proofs and counterexamples for hard-attention transformers, B-RASP, LTL and automata.

    A MODEL is a file (.ltl, .brasp, .json, .re, .fo, .dot, .att, .jff, .safetensors), inline text
    such as ltl:'P(b & P a)', or a built-in language such as lang:flip-flop.

    Exit codes: 0 holds, 1 refuted, 2 bad input, 3 out of time or memory, 4 internal error.
    """


@cli.command(epilog="Example: uhaverify equiv ltl:'P a' ltl:'P(a & !P a)'")
@click.argument("a")
@click.argument("b")
@click.option("--every-position", is_flag=True, help="Compare two formulas or programs everywhere.")
@options.comparing
def equiv(a: str, b: str, **given: Any) -> int:
    """Do A and B accept the same words?"""
    return compare("equiv", (a, b), **given)


@cli.command(epilog="Example: uhaverify subset ltl:'Y a' ltl:'P a'")
@click.argument("a")
@click.argument("b")
@options.comparing
def subset(a: str, b: str, **given: Any) -> int:
    """Does B accept every word that A accepts?"""
    return compare("subset", (a, b), **given)


@cli.command(epilog="Example: uhaverify empty ltl:'Y a & H b'")
@click.argument("a")
@options.comparing
def empty(a: str, **given: Any) -> int:
    """Does A accept nothing?"""
    return compare("empty", (a,), **given)


cli.add_command(separate)
cli.add_command(classify)
cli.add_command(languages)
cli.add_command(synth)
cli.add_command(show)
cli.add_command(export)
cli.add_command(import_)
cli.add_command(sample)


@cli.command(epilog="Example: uhaverify run ltl:'P(b & P a)' ab ba '' --trace")
@click.argument("model")
@click.argument("words", nargs=-1)
@click.option("--words", "words_file", metavar="FILE", help="Read words, one a line.")
@click.option("--trace", is_flag=True, help="Show every vector or activation, and each pick.")
@options.vector
@options.rename
@options.reading
@options.common
def run(model: str, words: tuple[str, ...], as_json: bool, **given: Any) -> int:
    """Does MODEL accept each of the WORDS?"""
    from uhaverify.questions.run import run

    if not words and given["words_file"] is None:
        raise InputError("give a WORD, or --words FILE; the empty word is ''")
    emit(as_json, *reports.run(run(model, words, **given), model))
    return OK


@cli.command(epilog="Example: uhaverify translate ltl:'P(b & P a)' --to uhat -o ab.json")
@click.argument("model")
@click.option(
    "--to",
    required=True,
    metavar="KIND",
    help="ltl, brasp, uhat, dfa, pofa, rpofa, cascade, regex or fo.",
)
@click.option("--leftmost", is_flag=True, help="Use only P, or leftmost heads under j<i.")
@click.option("--dual", is_flag=True, help="Use only F, or rightmost heads under i<j.")
@click.option("--attention", type=click.Choice(["soft", "average"]), help="For --to uhat.")
@click.option("--to-readout", type=options.READOUTS, help="[default: the source's, or end]")
@click.option("-o", "--output", metavar="FILE", help="[default: standard output]")
@options.max_len
@options.emit_smt
@options.vector
@options.rename
@options.reading
@options.common
def translate(model: str, output: str | None, as_json: bool, **given: Any) -> int:
    """Write the language of MODEL as another kind of model, checked first."""
    from uhaverify.inputs.choices import one_of
    from uhaverify.inputs.outputs import check_ending, check_outputs
    from uhaverify.questions.translate import Target, translate

    if output is not None:
        check_outputs([output, given["emit_smt"]], [])
        check_ending(output, one_of(Target, given["to"]).kind)
        given["syntax"] = ending_syntax(output)
    with status_line() as progress:
        result = translate(model, progress=progress, **given)
    if result.text is not None and output is not None:
        write_text(output, result.text)
    reports.emit_model(as_json, *reports.translation(result, output, model), result.text, output)
    return OK if result.exists else FAILED


@cli.command(epilog="Example: uhaverify margin model.json")
@click.argument("model")
@options.common
def margin(model: str, timeout: float, as_json: bool) -> int:
    """How narrowly are the picks and answers of the transformer MODEL decided?"""
    from uhaverify.questions.margin import margin

    result = margin(model, timeout=timeout)
    lines = [f"arithmetic {result.arithmetic}", *reports.aligned(reports.margin_rows(result))]
    emit(as_json, reports.plain(result), lines)
    return OK


@cli.command(epilog="Example: uhaverify check thm6.1 --model ltl:'a S b'")
@click.argument("claims", nargs=-1)
@click.option("--all", "everything", is_flag=True, help="Check every claim.")
@click.option("--list", "listing", is_flag=True, help="Name the claims.")
@click.option("--model", metavar="MODEL", help="Check the claim on this model.")
@click.option("--size", type=int, default=1, show_default=True, help="Up to 4; widens the sweep.")
@click.option("--seed", type=int, default=0, show_default=True, help="For the larger models.")
@options.max_len
@options.engine
@options.save_proof
@options.batch
@options.reading
@options.common
def check(
    claims: tuple[str, ...], everything: bool, listing: bool, as_json: bool, **given: Any
) -> int:
    """Do these CLAIMS of the paper hold?"""
    from uhaverify.claims.check import check_each, claim_named
    from uhaverify.claims.paper import CLAIMS

    if bool(claims) + everything + listing != 1:
        raise InputError("give either CLAIMS, --all or --list")
    chosen = [claim_named(name) for name in claims or CLAIMS]
    if listing:
        for claim in chosen:
            emit(as_json, *reports.listed_claim(claim, max(map(len, CLAIMS))))
        return OK
    codes = {OK}
    for result in with_bar(check_each([claim.name for claim in chosen], **given), len(chosen)):
        emit(as_json, *reports.claim(result, given["model"]))
        codes.add(OK if result else UNKNOWN if result.verdict is Verdict.UNKNOWN else FAILED)
    return overall(codes)


@cli.command(epilog="Example: uhaverify proofs proofs/")
@click.argument("path", default="proofs")
@click.option("--junit", metavar="FILE", help="Also write the results as JUnit XML.")
@options.batch
@options.common
def proofs(path: str, junit: str | None, as_json: bool, **given: Any) -> int:
    """Do the stored proofs in PATH (default: proofs) still hold?"""
    from uhaverify.claims.stored import each_proof, proof_files
    from uhaverify.formats.evidence.junit import dumps
    from uhaverify.inputs.outputs import check_outputs

    files, results = proof_files(path), []
    check_outputs([junit], [file.name for file in files])
    for result in with_bar(each_proof(files, **given), len(files)):
        emit(as_json, *reports.proof(result))
        results.append(result)
    if junit is not None:
        write_text(junit, dumps({result.proof: result.problem for result in results}))
    if not as_json:
        click.echo(f"{sum(map(bool, results))} of {len(results)} stored proofs hold")
    return OK if all(results) else FAILED


@cli.command(epilog="Example: uhaverify recheck proof.json")
@click.argument("certificates", nargs=-1, required=True)
@options.common
def recheck(certificates: tuple[str, ...], timeout: float, as_json: bool) -> int:
    """Does the evidence in these CERTIFICATES bear out their verdicts?"""
    from uhaverify.questions.recheck import recheck

    code = OK
    for path in certificates:
        result = recheck(path, timeout=timeout)
        emit(as_json, *reports.recheck(result))
        code = code if result else FAILED
    return code


def exit_code(arguments: list[str]) -> int:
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
        data = {
            "verdict": Verdict.UNKNOWN,
            "bound": getattr(error, "bound", None),
            "reason": reason,
        }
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
