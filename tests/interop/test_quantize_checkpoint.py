"""examples/quantize_checkpoint, whose output transformers must load as it is."""

import importlib.util
import json
import shutil
import signal
import subprocess
import sys
import tracemalloc
from pathlib import Path

import pytest

torch = pytest.importorskip("torch")
safetensors = pytest.importorskip("safetensors.torch")
transformers = pytest.importorskip("transformers")

FOLDER = Path(__file__).parents[2] / "examples" / "quantize_checkpoint"
UP = "model.layers.0.mlp.up_proj.weight"
TOKENS = torch.arange(0, 50, 3)[None]


def script(name):
    spec = importlib.util.spec_from_file_location(name, FOLDER / f"{name}.py")
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


@pytest.fixture(scope="module")
def main():
    module = script("quantize")
    return lambda *words: module.main([str(word) for word in words])


@pytest.fixture(scope="module")
def sharded(tmp_path_factory):
    """Its matrices end in short blocks, and one has a row of zeros."""
    folder = tmp_path_factory.mktemp("sharded")
    config = transformers.LlamaConfig(
        vocab_size=50,
        hidden_size=144,
        intermediate_size=300,
        num_hidden_layers=2,
        num_attention_heads=9,
        num_key_value_heads=3,
        tie_word_embeddings=True,
    )
    torch.manual_seed(0)
    model = transformers.LlamaForCausalLM(config).bfloat16()
    model.get_parameter(UP).data[3] = 0
    model.save_pretrained(folder, max_shard_size="300KB")
    (folder / "merges.txt").write_text("a b\n")
    return folder


def small(folder, tensors=None, config="{}"):
    folder.mkdir()
    (folder / "config.json").write_text(config, "utf-8")
    safetensors.save_file(tensors or {UP: torch.ones(2, 2)}, folder / "model.safetensors")
    return folder


def contents(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*.*")}


def load(folder):
    model, report = transformers.AutoModelForCausalLM.from_pretrained(
        folder, dtype=torch.float32, output_loading_info=True
    )
    assert not any(report.values())
    return model


def through_fp8(weight, per):
    height, width = {"row": (1, 999), "block": (128, 128), "tensor": (999, 999)}[per]
    for rows in weight.split(height):
        for group in rows.split(width, 1):
            if scale := group.abs().max() / 448:
                group.copy_((group / scale).to(torch.float8_e4m3fn).float() * scale)


@pytest.mark.parametrize("per", ["row", "block", "tensor"])
def test_transformers_loads_it(main, sharded, tmp_path, capsys, per):
    ours, theirs = tmp_path / "ours", tmp_path / "theirs"
    assert main(sharded, ours, "--per", per) == 0
    assert capsys.readouterr().out.startswith("14 matrices quantized")
    assert contents(ours).keys() == contents(sharded).keys()
    assert len(list(ours.glob("*.safetensors"))) > 1
    expected = load(sharded)
    with torch.no_grad():
        for name, weight in expected.named_parameters():
            if name.endswith("_proj.weight"):
                through_fp8(weight, per)
        assert torch.equal(load(ours)(TOKENS).logits, expected(TOKENS).logits)
    assert main(sharded, theirs, "--per", per, "--torch") == 0
    assert contents(theirs) == contents(ours)


@pytest.mark.parametrize("dtype", [torch.float32, torch.float16])
def test_one_file_keeps_its_other_tensors(main, tmp_path, dtype):
    kept = {"odd": torch.ones(3).bool(), "ids": torch.arange(5), "empty": torch.ones(0, 2)}
    weight = torch.tensor([[448, -2, 0], [3, 896, 20]], dtype=dtype)
    source = small(tmp_path / "a", kept | {UP: weight}, '\ufeff{"name": "é"}\r\n')
    assert main(source, tmp_path / "b") == 0
    found = safetensors.load_file(tmp_path / "b" / "model.safetensors")
    assert found.pop(f"{UP}_scale").tolist() == [[1], [2]]
    assert found.pop(UP).tolist() == [[448, -2, 0], [1.5, 448, 10]]
    torch.testing.assert_close(found, kept, rtol=0, atol=0)
    assert json.loads((tmp_path / "b" / "config.json").read_bytes())["name"] == "é"


def test_memory_follows_the_largest_tensor(main, tmp_path):
    mebibytes = {UP.replace("0", str(n)): torch.ones(512, 512) for n in range(16)}
    assert main(small(tmp_path / "a"), tmp_path / "imports") == 0
    source = small(tmp_path / "b", mebibytes)
    tracemalloc.start()
    try:
        assert main(source, tmp_path / "c") == 0
        assert 2**20 < tracemalloc.get_traced_memory()[1] < 2 * 2**20
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_an_interrupted_run_leaves_no_model(sharded, tmp_path, stop):
    # The signal comes when every shard has been written, and the other files are being copied.
    program = (
        "import runpy, shutil, signal\n"
        "signal.signal(signal.SIGINT, signal.default_int_handler)\n"
        f"shutil.copyfile = lambda *_: signal.raise_signal({stop.value})\n"
        f"runpy.run_path({str(FOLDER / 'quantize.py')!r}, run_name='__main__')"
    )
    command = [sys.executable, "-c", program, sharded, tmp_path / "fp8"]
    done = subprocess.run(command, capture_output=True, text=True)
    left = [path.suffix for path in tmp_path.iterdir()]
    if stop == signal.SIGKILL:
        assert left == [".partial"] and not list(tmp_path.rglob("config.json"))
    else:
        assert (done.returncode, left) == (130, [])
        assert done.stderr.strip() == f"stopped; {tmp_path / 'fp8'} was not written"


@pytest.mark.parametrize("words", [(), ("--torch",), ("--per", "block")])
@pytest.mark.parametrize(
    ("tensors", "message"),
    [
        ({UP: torch.tensor([[1, torch.nan]])}, "up_proj.weight holds NaN or inf"),
        ({UP: torch.tensor([[1, -torch.inf]])}, "up_proj.weight holds NaN or inf"),
        ({UP: torch.ones(2, 2).int()}, r"is I32 [2, 2], and not a matrix of F32"),
        ({UP: torch.ones(2, 2).to(torch.float8_e4m3fn)}, "quantized already"),
        ({"h.0.attn.c_attn.weight": torch.ones(2, 2)}, "no layers named as Llama's"),
    ],
)
def test_bad_tensors_leave_nothing(main, tmp_path, capsys, words, tensors, message):
    source = small(tmp_path / "a", tensors)
    assert main(source, tmp_path / "b", *words) == 1
    assert message in capsys.readouterr().err
    assert list(tmp_path.iterdir()) == [source]


@pytest.mark.parametrize(
    ("pattern", "text", "message"),
    [
        ("config.json", "{", "config.json is not JSON"),
        ("config.json", '{"quantization_config": {"bits": 4}}', "quantized already"),
        ("model-00002-*", "cut", ".safetensors is damaged"),
        ("*.index.json", "{}", "has no weight_map"),
        ("*.index.json", '{"weight_map": {"a": "../b"}}', "'../b', which is not a file of its"),
    ],
)
def test_bad_files_leave_nothing(main, sharded, tmp_path, capsys, pattern, text, message):
    source = shutil.copytree(sharded, tmp_path / "a")
    next(source.glob(pattern)).write_text(text)
    assert main(source, tmp_path / "b") == 1
    assert message in capsys.readouterr().err
    assert list(tmp_path.iterdir()) == [source]


def test_nothing_is_replaced(main, tmp_path, capsys):
    source, target = small(tmp_path / "a"), tmp_path / "b"
    target.mkdir()
    assert main(source, target) == 0
    before = contents(tmp_path)
    for taken in (source, target, source / "config.json"):
        assert main(source, taken) == 1
        assert "exists and is not an empty folder" in capsys.readouterr().err
    assert contents(tmp_path) == before


@pytest.mark.slow
def test_the_real_model_keeps_its_loss(main, tmp_path):
    model, loss = "HuggingFaceTB/SmolLM2-135M-Instruct", script("loss").loss
    text = (FOLDER.parents[1] / "LICENSE").read_text("utf-8")
    assert main(model, tmp_path / "fp8") == 0
    assert loss(str(tmp_path / "fp8"), text) == pytest.approx(loss(model, text), abs=0.02)
