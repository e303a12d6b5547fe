"""Trains a tiny GPT-2 to continue balanced brackets of depth at most 2, with a as ( and b as ).

Run it with `python examples/next-token/train.py [FOLDER]`; it needs torch and transformers.
It learns prefixes of up to 16 symbols. The rows of its vocabulary are a, b, <bos> and <eos>.
"""

import random
import sys
from pathlib import Path

import torch
from transformers import GPT2Config, GPT2LMHeadModel

SEED = 0
A, B, BOS, EOS = range(4)
DEPTH, LONGEST, POSITIONS = 2, 16, 64
STEPS, BATCH = 2000, 32
IGNORED = -100


def random_row():
    """<bos>, and a word with <eos>, cut off after the token that follows LONGEST symbols."""
    row, depth = [BOS], 0
    while len(row) < LONGEST + 2 and row[-1] != EOS:
        if depth == 0:
            row.append(A if random.random() < 0.9 else EOS)
        else:
            row.append(A if depth < DEPTH and random.random() < 0.6 else B)
        depth += 1 if row[-1] == A else -1
    return row + [IGNORED] * (LONGEST + 2 - len(row))


def batch():
    """Rows start at random positions, so that the whole table of positions is trained."""
    labels = torch.tensor([random_row() for _ in range(BATCH)])
    starts = torch.randint(POSITIONS - LONGEST - 1, (BATCH, 1))
    return {
        "input_ids": labels.where(labels != IGNORED, EOS),
        "position_ids": starts + torch.arange(LONGEST + 2),
        "labels": labels,
    }


def train(steps=STEPS):
    random.seed(SEED)
    torch.manual_seed(SEED)
    torch.set_num_threads(1)
    config = GPT2Config(
        vocab_size=4, n_positions=POSITIONS, n_embd=16, n_layer=1, n_head=1,
        bos_token_id=BOS, eos_token_id=EOS, attn_pdrop=0.0, embd_pdrop=0.0, resid_pdrop=0.0,
    )  # fmt: skip
    model = GPT2LMHeadModel(config)
    model.loss_type = "ForCausalLM"  # The usual loss, which it would take with a warning.
    optimiser = torch.optim.AdamW(model.parameters(), weight_decay=0.1)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 0.01, total_steps=steps)
    for _ in range(steps):
        loss = model(**batch()).loss
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        schedule.step()
    print(f"loss {loss.item():.3f} after {steps} steps")
    return model


if __name__ == "__main__":
    train().save_pretrained(sys.argv[1] if sys.argv[1:] else Path(__file__).parent / "dyck")
