"""Time trained softmax models against their languages, and the walk against transformers.

Models that we train are kept in the folder of --keep, and trained only if they are missing there.
Needs torch and transformers.
"""

import json
import os
import sys
import time
import tracemalloc
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import groupby, islice
from pathlib import Path
from random import Random
from typing import NamedTuple

# As on the command line. numpy reads this when it is loaded.
os.environ["OPENBLAS_NUM_THREADS"] = "1"

import harness
from measure import measure
from runs import measure_ours

_SPECIALS = "<bos>,<sep>,<eos>,<pad>"
_ENCODER = "--heads 2 --attention soft --mask j<=i --readout end --norm after --activation relu"
_ENCODER += " --eps 1e-5 --embedding-scale 1 --alphabet <pad>,<bos>,<eos>,"
_DYCK_4 = "(a(a(a(ab)*b)*b)*b)*"
_GPT2 = {
    "tomita2": ("01", "(10)*", ["--max-len 150"]),
    "abcde": ("abcde", "a+b+c+d+e+", ["--max-len 150"]),
    "D2": ("ab", "(a(ab)*b)*", [""]),
    "012_0_2": ("012", "[012]*02*", [""]),
    "tomita4": ("01", "(1|01|001)*0{0,2}", ["", "--max-len 24"]),
    "tomita7": ("01", "0*1*0*1*", ["--max-len 84"]),
    "tomita5": ("01", "(00|11|(01|10)(00|11)*(01|10))*", [""]),
}
_ENCODERS = {"contains-b": (".*b.*", "--max-len 2000"), "starts-with-b": ("b.*", "")}
_WALKS = {"D2": 34, "abcde": 36, "tomita7": 50, "tomita4": 19}
"""To these lengths, each has some hundred thousand prefixes."""
_PEER_BATCH, _PEER_SECONDS = 256, 3


class Row(NamedTuple):
    """`train` writes the `source`, if it is one of ours."""

    name: str
    source: Path
    importing: str
    command: str
    language: str
    options: str
    train: Callable[[Path], None] | None = None


def _gpt2(name: str, source: Path, symbols: str, language: str, options: str) -> Row:
    importing = f"--alphabet {','.join(symbols)},{_SPECIALS}"
    return Row(name, source, importing, "predicts --allow positive", language, options)


def rows(checkpoints: Path | None, folder: Path) -> Iterator[Row]:
    import training

    for name, (symbols, language, runs) in _GPT2.items() if checkpoints else ():
        yield from (_gpt2(name, checkpoints / "gpt2" / name, symbols, language, x) for x in runs)
    for name, (language, options) in _ENCODERS.items() if checkpoints else ():
        source = checkpoints / "encoders" / f"{name}.safetensors"
        yield Row(name, source, f"{_ENCODER}a,b", "equiv", language, options)
    source, question = folder / "contains-c.safetensors", ("equiv", ".*c.*", "--shortest")
    yield Row("contains-c", source, f"{_ENCODER}a,b,c", *question, training.contains_c)
    for steps, options in ((1500, ""), (4000, "--max-len 64"), (4000, "--shortest")):
        row = _gpt2(name := f"dyck-4-{steps}", folder / name, "ab", _DYCK_4, options)
        yield row._replace(train=partial(training.dyck_gpt2, steps))


def imported(row: Row, folder: Path) -> str:
    if row.train and not row.source.exists():
        row.train(row.source)
    file = f"{row.name}.imported.safetensors"
    made = measure_ours(["import", str(row.source), *row.importing.split(), "-o", file], folder, 60)
    if made.exit_code:
        sys.exit(made.output)
    return file


def answer(row: Row, folder: Path, cap: float) -> list[str]:
    question = [*row.command.split(), imported(row, folder), f"re:{row.language}"]
    command = [sys.executable, "-m", "uhaverify", *question, *row.options.split(), "--json"]
    # The command gets a little longer than its timeout, to say how far it came.
    run = measure([*command, "--timeout", f"{cap:g}"], folder, cap + 5)
    result = json.loads(run.output.splitlines()[-1])
    word, words = result["counterexample"], result["covered_log2"]
    return [
        *(row.name, row.options, str(len(result["margin_by_length"]) - 1), f"2^{words or 0:.0f}"),
        "" if word is None else f"{len(word)}{', shortest' * result['shortest']}",
        *("yes" if result["any_kernel"] else "no", f"{run.seconds:.1f}", f"{run.megabytes:.0f}"),
    ]


def walk_rates(row: Row, folder: Path, longest: int) -> tuple[float, float, float, float]:
    """The walk's memory, and prefixes a second on one core: of the walk, and of transformers twice.

    transformers gets batches of the longest words in order, and is credited with all their distinct
    prefixes. Then it gets those prefixes, one in each row of a batch. The memory is the most
    megabytes that the walk has allocated at once, in a second run, since tracing slows it.
    """
    import torch
    from transformers import GPT2LMHeadModel

    from uhaverify.decide.verdict import softmax_task
    from uhaverify.inputs.question import Kind, Question
    from uhaverify.inputs.reading import Reading
    from uhaverify.questions.posing import posed
    from uhaverify.runtime.memory import keep_freed_memory
    from uhaverify.softmax.walk import Walk

    keep_freed_memory()
    models = str(folder / imported(row, folder)), f"re:{row.language}"
    question = Question(Kind.PREDICTS, models, Reading(), longest, allow="positive")
    task = softmax_task(posed(question, question.loaded()), longest)
    table = task.next.tolist()

    def words(state: int, word: tuple[int, ...]) -> Iterator[tuple[int, ...]]:
        if len(word) > longest:
            yield word
            return
        for symbol, target in enumerate(table[state]):
            yield from words(target, (*word, symbol)) if target >= 0 else ()

    with torch.inference_mode():
        torch.set_num_threads(1)
        start = time.process_time()
        list(Walk(task).up_to(longest))
        ours = task.covered(longest) / (time.process_time() - start)
        tracemalloc.start()
        list(Walk(task).up_to(longest))
        megabytes = tracemalloc.get_traced_memory()[1] / (1 << 20)
        tracemalloc.stop()
        peer = GPT2LMHeadModel.from_pretrained(row.source)

        def timed(batches: Iterator[list[tuple[int, ...]]]) -> tuple[list[tuple[int, ...]], float]:
            done, seconds = [], 0.0
            while seconds < _PEER_SECONDS and (batch := next(batches, None)):
                tokens, start = torch.tensor(batch), time.process_time()
                peer(tokens, use_cache=False)
                seconds += time.process_time() - start
                done += batch
            return done, seconds

        whole, seconds = timed(_batches(words(0, (len(table[0]),))))
        prefixes = {word[: k + 1] for word in whole for k in range(len(word))}
        by_length = groupby(sorted(prefixes, key=len), len)
        batches = [batch for _, group in by_length for batch in _batches(group)]
        single, single_seconds = timed(iter(Random(0).sample(batches, len(batches))))
    return megabytes, ours, len(single) / single_seconds, len(prefixes) / seconds


def _batches(words: Iterator[tuple[int, ...]]) -> Iterator[list[tuple[int, ...]]]:
    return iter(lambda: list(islice(words, _PEER_BATCH)), [])


def main(arguments: Sequence[str] | None = None) -> None:
    parser = harness.common_options(__doc__, cap=60)
    parser.add_argument("--checkpoints", type=Path, metavar="DIR", help="with gpt2/ and encoders/")
    options = parser.parse_args(arguments)
    with harness.input_folder(options.keep) as folder:
        checkpoints, folder = (
            options.checkpoints and options.checkpoints.resolve(),
            folder.resolve(),
        )
        chosen = [row for row in rows(checkpoints, folder) if options.only.search(row.name)]
        titles = "model", "options", "right up to", "words", "wrong at", "any kernel"
        harness.print_header(*titles, "time (s)", "memory (MB)")
        for row in chosen:
            harness.print_row(*answer(row, folder, options.cap))
        print()
        titles = "model", "length", "walk", "a prefix in each row", "whole words"
        harness.print_header(*titles, "walk's memory (MB)")
        for row in {row.name: row for row in chosen if row.name in _WALKS}.values():
            megabytes, ours, *peers = walk_rates(row, folder, _WALKS[row.name])
            rates = f"{ours:,.0f}", *(f"{peer:,.0f} ({ours / peer:.1f}x)" for peer in peers)
            harness.print_row(row.name, str(_WALKS[row.name]), *rates, f"{megabytes:.0f}")


if __name__ == "__main__":
    main()
