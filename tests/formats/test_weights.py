"""`export` and `import`, without torch."""

import json
import subprocess
import sys
from pathlib import Path
from random import Random

import ml_dtypes
import numpy as np
import pytest
from safetensors import safe_open
from safetensors.numpy import load_file, save_file

from uhaverify import InputError, dumps, export, import_weights, load, translate
from uhaverify.generators.models import PARTS, random_trained
from uhaverify.models.attention import Mask, Pooling, Side
from uhaverify.models.base import Readout
from uhaverify.models.precision import FLOAT_FORMATS, Fixed, Float

pytestmark = pytest.mark.usefixtures("checkout")

PRECISIONS = [*map(Float, FLOAT_FORMATS), Fixed(1, 0), Fixed(8, 3), Fixed(24, 20), Fixed(53, 50)]
SYMBOLS = ("a.b", "eps", "é", '"', " ", "0", "<bos>", "__metadata__", "\n")
FIRST = "examples/first-symbol.json"
SAID = {"alphabet": "a,b,c", "heads": 2, "attention": "leftmost", "mask": "j<=i", "eps": 1e-5}
SAID |= {"readout": "last", "norm": "after", "activation": "relu", "embedding_scale": 1}


def state_dict(layers=("enc.layers.0",), **more):
    """Of width 4. A keyword's `__` is a dot, and its value a shape, an array or None."""
    affine = {"self_attn.in_proj_": (12, 4), "self_attn.out_proj.": (4, 4), "linear1.": (6, 4)}
    affine |= {"linear2.": (4, 6), "norm1.": (4,), "norm2.": (4,)}
    shapes = {"emb.weight": (3, 4), "out.weight": (1, 4), "out.bias": (1,)}
    for layer in layers:
        for name, shape in affine.items():
            shapes |= {f"{layer}.{name}weight": shape, f"{layer}.{name}bias": shape[:1]}
    shapes |= {name.replace("__", "."): shape for name, shape in more.items()}
    rng = np.random.default_rng(0)
    return {
        name: rng.normal(size=shape).astype(np.float32) if isinstance(shape, tuple) else shape
        for name, shape in shapes.items()
        if shape is not None
    }


def imported(tensors, **said):
    save_file(tensors, "in.safetensors")
    return import_weights("in.safetensors", **SAID | said)


@pytest.mark.parametrize("precision", PRECISIONS, ids=str)
def test_an_exported_model_comes_back_identical(precision):
    rng = Random(str(precision))
    for readout in Readout:
        parts = [
            part for part in (*PARTS, "signed") if readout is Readout.END or rng.random() < 0.5
        ]
        kinds = {"sides": [*Side, *Pooling], "masks": list(Mask), "readout": readout, "heads": 2}
        pool = [-0.0, 2.0**-16, 1, -0.3] if readout is Readout.LAST else None
        model = random_trained(rng, SYMBOLS, 3, 2, precision, parts=parts, pool=pool, **kinds)
        export(model, "m.safetensors")
        result = import_weights("m.safetensors", "m.json")
        assert Path("m.json").read_text() == dumps(model) == dumps(load("m.safetensors"))
        assert result.rounding.changed == 0


def test_empty_matrices_and_no_layers():
    root = json.loads(Path(FIRST).read_text())
    dim = len(root["marker"])
    root["layers"][0]["heads"][0] |= {"query": [], "key": []}
    root["layers"].append({"heads": [], "ffn": {"w1": [], "b1": [], "w2": [[]] * dim}})
    root["layers"][-1]["ffn"]["b2"] = [0] * dim
    for layers in (root["layers"], []):
        Path("m.json").write_text(json.dumps(root | {"layers": layers}))
        export("m.json", "m.safetensors")
        assert dumps(load("m.safetensors")) == dumps(load("m.json"))


def test_a_certificate_outlives_the_weights(cli):
    export(translate("ltl:P a", "uhat").model, "m.safetensors")
    assert cli("equiv", "m.safetensors", "ltl:P a", "--certificate", "c.json")[0] == 0
    Path("m.safetensors").unlink()
    assert cli("recheck", "c.json")[0] == 0


@pytest.mark.parametrize(
    ("precision", "held", "changed", "saturated", "error"),
    [
        ("fixed:4:1", [0.5, 3.5, -4, 0], 4, 2, 99996),
        ("float16", [0.300048828125, 3.75, -65504, 0.25], 2, 1, 34496),
        ("float8_e5m2", [0.3125, 4, -57344, 0.25], 3, 1, 42656),
    ],
)
def test_rounding_is_reported(cli, precision, held, changed, saturated, error):
    weight = [0.3, 3.75 + (precision == "fixed:4:1"), -1e5, 0.25]
    root = json.loads(Path(FIRST).read_text()) | {"layers": [], "marker": [0] * 4}
    root |= {"embedding": {"a": [1] * 4, "b": [0] * 4}, "output": {"weight": weight, "bias": 0}}
    Path("m.json").write_text(json.dumps(root))
    code, out, _ = cli("import", "m.json", "-o", "q.json", "--precision", precision, "--json")
    report = json.loads(out)
    assert (code, report["weights"], report["largest_at"]) == (0, 17, "output.weight")
    assert [report[k] for k in ("changed", "saturated", "largest_error")] == [
        changed,
        saturated,
        error,
    ]
    assert json.loads(Path("q.json").read_text())["output"]["weight"] == held
    assert "cannot be held" in cli("import", "m.json", "-o", "q.json")[2]


@pytest.mark.parametrize("dtype", [np.float16, ml_dtypes.bfloat16, ml_dtypes.float8_e5m2])
def test_narrow_tensors_give_their_precision(dtype):
    narrow = {name: array.astype(dtype) for name, array in state_dict().items()}
    model = imported(narrow).model
    wide = {name: array.astype(np.float64) for name, array in narrow.items()}
    assert dumps(model) == dumps(imported(wide, precision=np.dtype(dtype).name).model)
    with pytest.raises(InputError, match="--precision: the tensors are float64"):
        imported(wide)


@pytest.mark.sampled
@pytest.mark.parametrize("precision", [*FLOAT_FORMATS, "fixed:8:3"])
@pytest.mark.parametrize("biases", [(0, 0), (1, 1), (1, 0), (0, 1), (0, 0.125), (0.125, 0)])
def test_two_classes_are_decided_as_by_argmax(precision, biases):
    tensors = state_dict(out__weight=np.ones((2, 4), "f"), out__bias=np.array(biases, "f"))
    for accept in (0, 1):
        model = imported(tensors, accept_class=accept, precision=precision).model
        assert model.accepts("ab") == (np.argmax(biases) == accept)


@pytest.mark.parametrize("precision", [*FLOAT_FORMATS, "fixed:8:3"])
@pytest.mark.parametrize(("total", "accepts"), [(-1, True), (-1.25, False)])
def test_a_draw_between_weights_and_biases_goes_to_class_0(precision, total, accepts):
    tensors = state_dict(out__weight=np.eye(2, 4, dtype="f"), out__bias=np.array([1, 0], "f"))
    tensors["enc.layers.0.norm2.weight"] *= 0
    tensors["enc.layers.0.norm2.bias"] = np.array([total, 0, 0, 0], "f")
    assert imported(tensors, accept_class=0, precision=precision).model.accepts("a") is accepts


def test_a_model_that_accepts_at_bos_is_not_read_as_rejecting_unasked():
    def reading(bias, **said):
        tensors = state_dict(out__weight=np.zeros((1, 4), "f"), out__bias=np.array([bias], "f"))
        return imported(tensors, alphabet="a,b,<bos>", **said).model

    with pytest.raises(InputError, match="accepts the empty word"):
        reading(1)
    assert not reading(-1).accepts("") and not reading(1, empty_word="reject").accepts("")


def test_one_error_lists_every_missing_option(cli):
    more = {"pe": (5, 1, 4), "out__weight": (2, 4), "out__bias": (2,), "ln__weight": (4,)}
    save_file(state_dict(("first", "second"), **more), "in.safetensors")
    code, _, err = cli("import", "in.safetensors", "-o", "m.json")
    listed = {line.split()[0].strip("-:").replace("-", "_") for line in err.splitlines()[1:]}
    assert (code, listed) == (2, {*SAID, "extend", "accept_class", "part"})
    assert "--part layers=" in err and "--part norm=" in err


def test_doubts_are_settled_by_name():
    tensors = state_dict(("x", "y"), pos__weight=(3, 4))
    with pytest.raises(InputError, match=r"embedding=NAME: one of emb\.weight, pos\.weight"):
        imported(tensors, extend="periodic")
    model = imported(tensors, extend="periodic", parts={"positions": "emb", "layers": "y,x"}).model
    assert (model.embedding[:3] == tensors["pos.weight"]).all()
    assert (model.layers[0].ffn.w1 == tensors["y.linear1.weight"]).all()


def imported_with_aliases(tensors, aliases, **said):
    save_file(tensors, "in.safetensors", aliases | {"format": "pt"})
    return import_weights("in.safetensors", **SAID | said)


def test_a_tied_layer_runs_twice():
    tensors = state_dict(["layers.0"])
    aliases = {name.replace(".0.", ".1."): name for name in tensors if ".0." in name}
    untied = tensors | {name: tensors[kept].copy() for name, kept in aliases.items()}
    model = imported_with_aliases(tensors, aliases).model
    assert len(model.layers) == 2 and dumps(model) == dumps(imported(untied).model)
    with pytest.raises(InputError, match=r"to gone\.bias, which is missing"):
        imported_with_aliases(tensors, {"layers.1.norm1.bias": "gone.bias"})


def test_a_tied_head_is_the_output_or_is_left_out_but_is_no_table_of_positions():
    tensors = state_dict(emb__weight=(2, 4), out__weight=None, out__bias=None)
    aliases = {"head.weight": "emb.weight"}
    said = {"alphabet": "a,b", "accept_class": 1}
    untied = tensors | {"head.weight": tensors["emb.weight"].copy()}
    expected = imported(untied, parts={"output": "head"}, **said).model
    assert dumps(imported_with_aliases(tensors, aliases, **said).model) == dumps(expected)
    with pytest.raises(InputError, match="--part unused=NAME"):
        imported_with_aliases(state_dict(), aliases, extend="constant")
    result = imported_with_aliases(state_dict(), aliases, parts={"unused": "head"})
    assert result.left_out == ("head",)
    assert dumps(result.model) == dumps(imported(state_dict()).model)


def test_a_layer_that_does_not_run_is_left_out_aloud(cli):
    tensors = state_dict(["block", "encoder_layer"])
    used = imported({k: x for k, x in tensors.items() if not k.startswith("encoder_layer")}).model
    save_file(tensors, "in.safetensors")
    command = ["import", "in.safetensors", "-o", "m.json"]
    command += [f"--{key.replace('_', '-')}={value}" for key, value in SAID.items()]
    code, _, err = cli(*command)
    assert code == 2 and "--part layers=" in err
    code, out, _ = cli(*command, "--part", "layers=block")
    assert code == 0 and "left out  encoder_layer" in out
    assert Path("m.json").read_text() == dumps(used)
    report = json.loads(cli(*command, "--part", "layers=block", "--json")[1])
    assert report["left_out"] == ["encoder_layer"]


def test_a_gap_in_the_layers_is_asked_about():
    with pytest.raises(InputError, match="--part layers="):
        imported(state_dict(["layers.0", "layers.2"]))


def test_layers_are_in_numerical_order():
    tensors = state_dict([f"blocks.{k}" for k in range(11)])
    for k, layer in enumerate(imported(tensors).model.layers):
        assert (layer.ffn.w1 == tensors[f"blocks.{k}.linear1.weight"]).all()


@pytest.mark.parametrize(
    ("more", "said", "message"),
    [
        ({"enc__layers__0__self_attn__bias_k": (1, 1, 4)}, {}, "to enc.layers.0.self_attn.bias_k"),
        ({"mlp__weight": (4, 4), "mlp__bias": (4,)}, {}, "corresponds to mlp.weight"),
        ({"stray__bias": (4,)}, {}, "corresponds to stray.bias"),
        ({"gain": ()}, {}, "corresponds to gain"),
        ({"p": (5, 4), "q": (5, 4)}, {}, "p [5, 4], q [5, 4]"),
        ({"p": (5, 4)}, {}, "the table of positions p goes on"),
        ({"enc__layers__0__norm2__weight": None}, {}, "norm2.weight is missing"),
        ({"enc__layers__0__linear2__weight": (4, 5)}, {}, "the shape [4, 5], not [4, 6]"),
        ({"out__bias": (2,)}, {}, "out.bias has the shape [2]"),
        ({"out__bias": np.array([np.nan])}, {}, "out.bias holds NaN"),
        ({"out__bias": np.array([-np.inf])}, {}, "out.bias holds an infinity"),
        ({"steps": np.array([3])}, {}, "steps has the type I64"),
        ({}, {"alphabet": "a,b"}, "names 2 rows, but emb.weight has 3"),
        ({}, {"alphabet": "<bos>,<pad>,<pad2>"}, "at least one symbol"),
        ({"cls": (1, 1, 4)}, {"extend": "constant"}, "if cls is a table of positions"),
        ({"enc__layers__0__norm1__bias": None}, {}, "not RMSNorms"),
        ({}, {"alphabet": "[CLS],a,b"}, "name its row <bos>"),
        ({}, {"alphabet": "a,b,</s>"}, "name its row <eos>"),
        ({}, {"alphabet": "<PAD>,a,b"}, "name its row <pad>"),
        ({}, {"parts": {"layers": "enc"}}, "there is no enc among enc.layers.0"),
        ({}, {"parts": {"unused": "em"}}, "there is no em among"),
        ({}, {"heads": 3}, "does not divide"),
        ({}, {"eps": 0.0}, "positive"),
        ({}, {"embedding_scale": "big"}, "a number or sqrt"),
        ({}, {"mask": "causal"}, "--mask is one of"),
        ({}, {"extend": "periodic"}, "no table of positions"),
        ({}, {"accept_class": 1}, "has one output"),
        ({}, {"readout": "end"}, "at <eos>, which --alphabet lacks"),
        ({}, {"readout": "start"}, "at <bos>, which --alphabet lacks"),
        ({}, {"alphabet": "a,b,<eos>", "mask": "1"}, "attend to <eos>"),
        ({}, {"parts": {"output": "nothing"}}, "there is no nothing"),
        ({}, {"precision": "fixed:8:9"}, "unknown precision"),
    ],
)
def test_a_state_dict_is_refused_with_its_cause(more, said, message):
    with pytest.raises(InputError) as error:
        imported(state_dict(**more), **said)
    assert message in str(error.value)


@pytest.mark.parametrize("name", ["extra", "layers.0.heads.0.gate", "layers.7.bias", "readout"])
def test_a_stranger_in_an_exported_file_is_named(name):
    export(FIRST, "m.safetensors")
    with safe_open("m.safetensors", "numpy") as file:
        metadata = file.metadata()
    save_file(load_file("m.safetensors") | {name: np.ones(2)}, "x.safetensors", metadata)
    with pytest.raises(InputError, match=name.split(".")[-1]):
        load("x.safetensors")


def test_bad_files_leave_the_output_alone(cli):
    export(FIRST, "good.safetensors")
    save_file(state_dict(), "bare.safetensors")
    save_file({}, "meta.safetensors", {"uhaverify": "[]"})
    Path("cut.safetensors").write_bytes(Path("good.safetensors").read_bytes()[:-1])
    Path("empty.safetensors").touch()
    Path("zip.safetensors").write_bytes(b"PK\x03\x04" + bytes(40))
    for output in ("kept.json", "kept.safetensors"):
        Path(output).write_text("kept")
    for command, message in {
        "import cut.safetensors -o kept.json": "not a whole safetensors file",
        "import empty.safetensors -o kept.json": "it is empty",
        "import meta.safetensors -o kept.json": "expected an object",
        "import zip.safetensors -o kept.json": "save_file",
        "import model.pt -o kept.json": "save_file",
        "import absent.safetensors -o kept.json": "cannot read",
        "import examples/dyck.json -o kept.json": "uhaverify.transformer/1",
        "import good.safetensors -o kept.json --heads 1": "takes no --heads",
        "import good.safetensors -o kept.json --part norm": "ROLE=NAME",
        "import good.safetensors -o m.ltl": "end it in .json",
        "import kept.json -o kept.json": "named twice",
        "export examples/dyck.brasp -o kept.safetensors": "translate --to uhat",
        f"export {FIRST} -o kept.json": "end it in .safetensors",
        "empty bare.safetensors": "uhaverify import",
    }.items():
        code, out, err = cli(*command.split())
        assert (code, out, err.count("\n")) == (2, "", 1) and message in err, command
    assert Path("kept.json").read_text() == Path("kept.safetensors").read_text() == "kept"


def test_checkpoints_are_verified_without_torch():
    script = (
        "import sys; sys.modules['torch'] = None; import uhaverify;"
        "model = uhaverify.import_weights('examples/trained/ends-in-a.safetensors').model;"
        "assert uhaverify.equiv(model, 're:.*a')"
    )
    subprocess.run([sys.executable, "-c", script], check=True)
