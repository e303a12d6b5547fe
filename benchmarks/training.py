"""Seeded training of the softmax models for `trained.py`. Needs torch and transformers."""

import random
from pathlib import Path

import torch
from safetensors.torch import save_model
from torch.nn.functional import binary_cross_entropy_with_logits
from transformers import GPT2Config, GPT2LMHeadModel

_DEPTH, _POSITIONS, _BOS = 4, 152, 2
_STEPS = 150


def _seed() -> None:
    torch.set_num_threads(1)
    torch.manual_seed(0)
    random.seed(0)


def _brackets(length: int) -> tuple[list[int], list[list[bool]]]:
    """A prefix, and after each of its tokens which of a, b, bos, sep, eos and pad are legal."""
    tokens, depths, leaning = [_BOS], [0], random.uniform(0.3, 0.7)
    for _ in range(length):
        opens = depths[-1] == 0 or (depths[-1] < _DEPTH and random.random() < leaning)
        tokens.append(0 if opens else 1)
        depths.append(depths[-1] + (1 if opens else -1))
    return tokens, [[d < _DEPTH, d > 0, False, False, d == 0, False] for d in depths]


def dyck_gpt2(steps: int, folder: Path) -> None:
    """One layer and head of width 256, on prefixes of up to 70 symbols at random offsets."""
    _seed()
    sizes = {"n_positions": _POSITIONS, "n_embd": 256, "n_layer": 1, "n_head": 1}
    rows = {"vocab_size": 6, "bos_token_id": _BOS, "eos_token_id": 4, "pad_token_id": 5}
    model = GPT2LMHeadModel(GPT2Config(**sizes, **rows, attn_pdrop=0, embd_pdrop=0, resid_pdrop=0))
    optimiser = torch.optim.AdamW(model.parameters(), 1e-3, weight_decay=0.01)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 1e-3, steps, pct_start=0.05)
    for _ in range(steps):
        length = random.randint(8, 70)
        tokens, legal = zip(*(_brackets(length) for _ in range(16)), strict=True)
        offsets = torch.randint(0, _POSITIONS - length, (16, 1)) * (torch.rand(16, 1) < 0.7)
        logits = model(torch.tensor(tokens), position_ids=offsets + torch.arange(length + 1)).logits
        optimiser.zero_grad()
        binary_cross_entropy_with_logits(logits, torch.tensor(legal).float()).backward()
        torch.nn.utils.clip_grad_norm_(model.parameters(), 1)
        optimiser.step()
        schedule.step()
    model.save_pretrained(folder)


def contains_c(file: Path) -> None:
    """A classifier of one layer with no positions: does a word over a, b and c have a c?

    Its rows are <pad>, <bos>, <eos>, a, b and c, and it sees words of up to 20 symbols.
    """
    _seed()
    layer = torch.nn.TransformerEncoderLayer(16, 2, 32, dropout=0, batch_first=True)
    embedding, output = torch.nn.Embedding(6, 16), torch.nn.Linear(16, 1)
    model = torch.nn.ModuleDict({"embedding": embedding, "layer": layer, "output": output})
    optimiser = torch.optim.AdamW(model.parameters(), 3e-3)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 1e-2, _STEPS)
    for _ in range(_STEPS):
        length = random.randint(0, 20)
        shares = ([random.random() ** 4 + 1e-9 for _ in "abc"] for _ in range(64))
        words = torch.tensor([[1, *random.choices((3, 4, 5), x, k=length), 2] for x in shares])
        causal = torch.nn.Transformer.generate_square_subsequent_mask(length + 2)
        logits = output(layer(embedding(words), causal)[:, -1])[:, 0]
        labels = (words == 5).any(1)
        optimiser.zero_grad()
        binary_cross_entropy_with_logits(logits, labels.float()).backward()
        optimiser.step()
        schedule.step()
    save_model(model, str(file))
