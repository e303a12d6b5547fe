"""Import against torch's own forward pass, and the trainable module against our evaluator."""

import os
import runpy
from itertools import product
from random import Random

import numpy as np
import pytest
from test_arithmetic import DECODER_PARTS, awkward

from conftest import ROOT
from uhaverify import InputError, dumps, equiv, import_weights
from uhaverify.generators.models import PARTS, random_predictor, random_trained
from uhaverify.models.attention import Mask, Pooling, Side
from uhaverify.models.base import Readout
from uhaverify.models.precision import FLOAT_FORMATS, Fixed, Float

if not os.environ.get("UHAVERIFY_REQUIRE_TORCH"):
    pytest.importorskip("torch")

import torch
from safetensors.torch import save_file, save_model
from torch import nn

from uhaverify.torch import HardTransformer, untrained
from uhaverify.torch.arithmetic import Exact

torch.set_num_threads(1)

AB = ("a", "b")
BY_LENGTH = [list(product(AB, repeat=length)) for length in range(5)]
WORDS = [word for words in BY_LENGTH for word in words]
PRECISIONS = [*map(Float, FLOAT_FORMATS), Fixed(8, 3), Fixed(20, 12)]
ACTIVATIONS = {"relu": "relu", "gelu": "gelu", "gelu_tanh": nn.GELU("tanh"), "silu": nn.SiLU()}
HIDDEN = {"j<i": torch.ge, "j<=i": torch.gt, "i<j": torch.le, "i<=j": torch.lt}


class Encoder(nn.Module):
    """As a user would write it."""

    def __init__(self, said, depth, bias, final_norm):
        super().__init__()
        self.said, self.rows = said, said["alphabet"]
        self.tok = nn.Embedding(len(self.rows), 8)
        self.where = nn.Parameter(torch.zeros(1, 7, 8)) if said["extend"] else None
        options = {"layer_norm_eps": said["eps"], "bias": bias}
        options["activation"] = ACTIVATIONS[said["activation"]]
        options |= {"norm_first": said["norm"] == "before", "batch_first": True}
        layer = nn.TransformerEncoderLayer(8, said["heads"], 12, dropout=0, **options)
        norm = nn.LayerNorm(8, said["eps"], bias=bias) if final_norm else None
        self.body = nn.TransformerEncoder(layer, depth, norm, enable_nested_tensor=False)
        classes = 1 if said["accept_class"] is None else 2
        self.verdict = nn.Linear(8, len(self.rows) if said["readout"] == "each" else classes, bias)
        for parameter in self.parameters():  # Torch starts biases at 0, and all layers alike.
            nn.init.normal_(parameter, std=0.5)

    def forward(self, words):
        said = self.said
        bos, eos = ([token] * (token in self.rows) for token in ("<bos>", "<eos>"))
        x = self.tok(torch.tensor([list(map(self.rows.index, [*bos, *w, *eos])) for w in words]))
        x = x * (8**0.5 if said["embedding_scale"] == "sqrt" else 1)
        j = torch.arange(x.shape[1])
        x = x if self.where is None else x + self.where[:, j]
        if said.get("sinusoidal"):  # As in PyTorch's tutorial.
            angles = j[:, None] * torch.exp(torch.arange(0, 8, 2) * -np.log(10000.0) / 8)
            table = torch.zeros(len(j), 8)
            table[:, 0::2], table[:, 1::2] = angles.sin(), angles.cos()
            x = x + table
        x = self.body(x, HIDDEN[said["mask"]](j, j[:, None]) if said["mask"] in HIDDEN else None)
        if said["readout"] == "each":
            return self.verdict(x[:, -1 - len(eos)])
        logits = self.verdict(x[:, {"start": 0, "end": -1, "last": -1 - len(eos)}[said["readout"]]])
        accept = said["accept_class"]
        return logits[:, 0] if accept is None else logits[:, accept] - logits[:, 1 - accept]


@pytest.mark.parametrize("mask", list(map(str, Mask)))
@pytest.mark.parametrize("readout", list(map(str, Readout)))
def test_an_import_is_torchs_model_or_is_refused(mask, readout, tmp_path):
    rng, file = Random(mask + readout), tmp_path / "m.safetensors"
    torch.manual_seed(0)
    for bos, eos, depth in product((0, 1), (0, 1), (1, 2)):
        if (readout == "start" and not bos) or (readout == "end" and not eos):
            continue
        rows = ["a", "b", "<pad>", *["<bos>"] * bos, *["<eos>"] * eos]
        choices = {"heads": [1, 2, 4], "norm": ["before", "after"], "activation": [*ACTIVATIONS]}
        choices |= {"eps": [1e-5, 0.1], "embedding_scale": [1, "sqrt"]}
        choices |= {"extend": [None, "constant", "end"], "accept_class": [None, 0, 1]}
        said = {name: rng.choice(values) for name, values in choices.items()}
        said |= {"alphabet": rng.sample(rows, len(rows)), "mask": mask, "readout": readout}
        theirs = Encoder(said, depth, bias=rng.random() < 0.7, final_norm=rng.random() < 0.5)
        save_file(theirs.state_dict(), file)
        if theirs.body.norm is not None:
            with pytest.raises(InputError, match="--part norm"):
                import_weights(file, attention="soft", **said)
            said["parts"] = {"norm": "body.norm.weight"}
        if eos and ((mask, depth) == ("1", 2) if readout == "end" else Mask(mask).sees_after):
            with pytest.raises(InputError, match="attend to <eos>"):
                import_weights(file, attention="soft", **said)
            continue
        if readout == "last" and bos and theirs([()]) > 0:
            with pytest.raises(InputError, match="accepts the empty word"):
                import_weights(file, attention="soft", **said)
            said["empty_word"] = "reject"
        ours = import_weights(file, attention="soft", **said).model
        for words in BY_LENGTH[readout == "last" :: 2]:
            assert ours.outputs(words) == pytest.approx(theirs(words).detach().numpy(), abs=2e-5)


@pytest.mark.parametrize("head", ["own", "no bias", "tied", "reused"])
@pytest.mark.parametrize("positions", [{"extend": "end"}, {"extend": None, "sinusoidal": 7}])
def test_an_output_at_each_position(head, positions, tmp_path):
    torch.manual_seed(0)
    said = {"alphabet": ["<pad>", "a", "<bos>", "b", "<eos>"], "heads": 2, "mask": "j<=i"}
    said |= {"readout": "each", "eps": 1e-5, "norm": "before", "activation": "gelu_tanh"}
    said |= {"embedding_scale": "sqrt", "accept_class": None, **positions}
    theirs, file = Encoder(said, 2, head in ("own", "tied"), False), tmp_path / "m.safetensors"
    if head in ("tied", "reused"):
        theirs.verdict.weight = theirs.tok.weight
    if head == "reused":
        save_file({k: x for k, x in theirs.state_dict().items() if "verdict" not in k}, file)
        said["parts"] = {"embedding": "tok", "output": "tok"}
    else:
        save_model(theirs, str(file))
    if head == "no bias":
        with pytest.raises(InputError, match="--part output=NAME"):
            import_weights(file, attention="soft", **said)
        said["parts"] = {"output": "verdict"}
    ours = import_weights(file, attention="soft", **said).model
    assert (list(ours.tokens), ours.longest) == (said["alphabet"], 6)
    for words in BY_LENGTH:
        assert ours.logits(words) == pytest.approx(theirs(words).detach().numpy(), abs=5e-5)
    with pytest.raises(InputError, match="sees the token that it is to predict"):
        import_weights(file, attention="soft", **said | {"mask": "1"})
    with pytest.raises(InputError, match="--readout each"):
        import_weights(file, attention="soft", **said | {"readout": "last"})


def test_tied_weights_as_save_model_writes_them(tmp_path):
    torch.manual_seed(0)
    said = {"alphabet": ["a", "b"], "heads": 2, "mask": "j<=i", "readout": "last", "eps": 1e-5}
    said |= {"norm": "after", "activation": "relu", "embedding_scale": 1}
    said |= {"extend": None, "accept_class": 1}
    theirs = Encoder(said, 3, bias=True, final_norm=False)
    theirs.body.layers[2] = theirs.body.layers[0]
    theirs.body.layers[1].linear1 = theirs.body.layers[0].linear1
    theirs.verdict.weight = theirs.tok.weight
    save_model(theirs, str(tmp_path / "m.safetensors"))
    ours = import_weights(tmp_path / "m.safetensors", attention="soft", **said).model
    for words in BY_LENGTH[1:]:
        assert ours.outputs(words) == pytest.approx(theirs(words).detach().numpy(), abs=2e-5)


def bits(numbers):
    doubles = np.asarray(numbers, np.float64)
    return np.where(np.isnan(doubles), np.nan, doubles).view(np.int64).tolist()


@pytest.mark.parametrize("precision", PRECISIONS, ids=str)
def test_evaluation_has_our_bits(precision):
    rng = Random(str(precision))
    for readout, pool, _ in product(Readout, (None, awkward(precision), [0, 1, -1]), range(2)):
        parts = [part for part in (*PARTS, *DECODER_PARTS) if rng.random() < 0.6]
        kinds = {"heads": 2, "masks": list(Mask), "readout": readout, "parts": parts, "pool": pool}
        model = random_trained(rng, AB, 4, 2, precision, **kinds)
        module = HardTransformer(model).eval()
        assert dumps(module.to_model()) == dumps(model)
        expected = [
            precision.real(model.outputs(words)) if words[0] or readout != "last" else [0.0]
            for words in BY_LENGTH
        ]
        assert bits(module(module.encode(WORDS))) == bits(np.concatenate(expected))


@pytest.mark.parametrize("precision", PRECISIONS, ids=str)
def test_rounding_beside_every_halfway_point(precision):
    halves = np.arange(1 << 15, dtype=np.uint16).view(np.float16)[:0x7C00].astype(np.float64)
    points = np.concatenate([halves, (halves[1:] + halves[:-1]) / 2, [65520, 1e39, 2.0**-134]])
    reals = np.concatenate([points * factor for factor in (1, 1 + 1e-12, 1 - 1e-12, -1)])
    expected = precision.real(precision.from_real(reals))
    assert bits(Exact(precision).round(torch.tensor(reals))) == bits(expected)


@pytest.mark.parametrize("precision", ["float32", "bfloat16", "float8_e5m2", "fixed:8:4"])
def test_every_part_learns_and_keeps_our_bits(precision):
    torch.manual_seed(0)
    parts = {"norm": "before", "activation": "gelu", "bos": True, "positions": 3}
    module = untrained(AB, dim=8, layers=2, heads=2, precision=precision, **parts)
    tokens = module.encode(words := BY_LENGTH[3])
    module(tokens).square().sum().backward()
    for name, parameter in module.named_parameters():
        assert parameter.grad.isfinite().all()
        assert parameter.grad.any() or "key_bias" in name, name  # That one shifts all scores alike.
    torch.optim.SGD(module.parameters(), lr=0.01).step()
    model = module.to_model()
    assert bits(module.eval()(tokens)) == bits(model.precision.real(model.outputs(words)))


def test_training_runs_the_model_that_is_evaluated():
    torch.manual_seed(0)
    module = untrained(AB, layers=2, attention="rightmost", norm="after", key_dim=0)
    tokens = module.encode(WORDS)
    assert torch.allclose(module(tokens), module.eval()(tokens), atol=1e-5)


def test_the_example_trains_a_model_that_is_right_on_its_words():
    script = runpy.run_path(str(ROOT / "examples/trained/train.py"))
    task = script["TASKS"]["ends-in-a-positions"]._replace(max_len=4)
    module, *_ = script["train"](task)
    assert equiv(module.to_model(), task.language, max_len=task.max_len)


def test_refusals():
    with pytest.raises(InputError, match="leftmost and rightmost"):
        HardTransformer(random_trained(Random(0), AB, 2, 1, Fixed(8, 2), sides=[Pooling.SOFT]))
    with pytest.raises(InputError, match="next-token"):
        HardTransformer(random_predictor(Random(0), AB, 2, 1, Fixed(8, 2), sides=list(Side)))
    module = untrained(AB, positions=3, extend="end")
    assert module(module.encode(["ab"])).shape == (1,)
    with pytest.raises(InputError, match="longer than the context"):
        module(module.encode(["a", "aba"]))
    module = untrained(AB, precision="fixed:40:8").eval()
    with pytest.raises(InputError, match="not in the alphabet"):
        module.encode(["abc"])
    with pytest.raises(InputError, match="exact sums"):
        module(module.encode(["ab"]))
    module.weights["embedding"].data[0] = np.nan
    with pytest.raises(InputError, match="embedding is not finite"):
        module.to_model()
