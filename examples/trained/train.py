"""Trains the models of docs/transformers.md, each until it is right on every short word.

    python examples/trained/train.py [FOLDER] [--only NAME]

Needs the `torch` extra. The seed fixes the result on one machine; another processor or release of
torch may round differently in training, and so end with other weights.
"""

import sys
from argparse import ArgumentParser
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple

import torch
from safetensors.torch import save_file
from torch import nn

import uhaverify
from uhaverify.torch import HardTransformer, untrained

HERE = Path(__file__).parent
SEED, STEPS, BATCH, CHECK_EVERY = 1, 3000, 128, 50
SOFT_STEPS = 200
"""Attention hardens over so many steps."""


class Task(NamedTuple):
    """The words are those of up to `max_len` symbols that `assuming` accepts."""

    language: str | Path
    alphabet: str
    max_len: int
    shape: dict[str, Any]
    assuming: Path | None = None


FLOATS = {"norm": "before", "activation": "gelu"}
# Scores of different symbols all but never tie in float32. With eight bits they can learn to.
TIES = {"attention": "rightmost", "precision": "fixed:8:3"}

TASKS = {
    "subsequence": Task("re:.*a.*b.*", "a,b,c", 6, {"dim": 16, "layers": 2, **FLOATS}),
    "ends-in-a-positions": Task(
        "re:.*a", "a,b", 8, {"dim": 16, "attention": "rightmost", "positions": 9, **FLOATS}
    ),
    "ends-in-a": Task("re:.*a", "a,b", 8, {"dim": 8, **TIES}),
    "flip-flop": Task(
        HERE.parent / "flip-flop.re",
        "w0,w1,r0,r1,i",
        6,
        {"dim": 16, "readout": "last", **TIES},
        HERE / "well-formed.re",
    ),
}


def examples(task: Task) -> tuple[list[tuple[str, ...]], list[bool]]:
    language = uhaverify.load(task.language, task.alphabet)
    lengths = range(task.max_len + 1)
    words = [word for n in lengths for word in product(language.alphabet, repeat=n)]
    if task.assuming:
        words = list(filter(uhaverify.load(task.assuming).accepts, words))
    return words, list(map(language.accepts, words))


def train(task: Task) -> tuple[HardTransformer, int, int]:
    """The module, the steps that it took, and the number of words."""
    torch.manual_seed(SEED)
    module = untrained(task.alphabet, **task.shape)
    words, answers = examples(task)
    tokens, labels = module.encode(words), torch.tensor(answers)
    optimiser = torch.optim.Adam(module.parameters(), lr=0.01)
    for step in range(1, STEPS + 1):
        module.train()
        module.hardness = min(1.0, step / SOFT_STEPS)
        batch = torch.randint(len(words), (BATCH,))
        logits, wanted = module(tokens[batch]), labels[batch].float()
        optimiser.zero_grad()
        nn.functional.binary_cross_entropy_with_logits(logits, wanted).backward()
        optimiser.step()
        # In evaluation the module has the verifier's arithmetic, so this accuracy is the file's.
        due = step >= SOFT_STEPS and step % CHECK_EVERY == 0
        if due and torch.equal(module.eval()(tokens) > 0, labels):
            return module, step, len(words)
    sys.exit(f"{task.language} was not learnt in {STEPS} steps; try another seed")


def save_encoder(path: Path) -> None:
    """An untrained model of torch's own layers, to show what `import` asks about a state dict."""
    torch.manual_seed(SEED)
    layer = nn.TransformerEncoderLayer(d_model=8, nhead=2, dim_feedforward=16)
    parts = {"embed": nn.Embedding(4, 8), "block": layer, "classify": nn.Linear(8, 1)}
    save_file(nn.ModuleDict(parts).state_dict(), path)


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path, default=HERE)
    parser.add_argument("--only", choices=TASKS)
    options = parser.parse_args()
    options.folder.mkdir(parents=True, exist_ok=True)
    torch.set_num_threads(1)
    save_encoder(options.folder / "state-dict.safetensors")
    for name in [options.only] if options.only else TASKS:
        module, steps, words = train(TASKS[name])
        uhaverify.export(module.to_model(), options.folder / f"{name}.safetensors")
        print(f"{name}: right on all {words:,} words after {steps:,} steps", flush=True)


if __name__ == "__main__":
    main()
