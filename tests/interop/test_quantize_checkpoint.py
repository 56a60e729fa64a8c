import importlib.util
from pathlib import Path

import pytest

torch = pytest.importorskip("torch")
safetensors = pytest.importorskip("safetensors.torch")

SCRIPT = Path(__file__).parents[2] / "examples" / "quantize_checkpoint" / "quantize.py"


@pytest.fixture(scope="module")
def main():
    spec = importlib.util.spec_from_file_location("quantize", SCRIPT)
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return lambda *words: module.main([str(word) for word in words])


@pytest.mark.parametrize("dtype", ["float8_e4m3fn", "float8_e5m2"])
@pytest.mark.parametrize("per", ["tensor", "row"])
def test_a_small_checkpoint(main, tmp_path, capsys, per, dtype):
    random = torch.Generator().manual_seed(0)
    weights = {
        "a": torch.randn(5, 33, generator=random),
        "b": torch.randn(2, 3, 7, generator=random).bfloat16(),
        "c": torch.randn(3, 3, generator=random).half(),
    }
    kept = {"bias": torch.ones(3), "ids": torch.ones(2, 2).long(), "empty": torch.ones(0, 2)}
    source, ours, theirs = (tmp_path / f"{name}.safetensors" for name in "abc")
    safetensors.save_file(weights | kept | {"zero": torch.zeros(2, 2)}, source, {"format": "pt"})
    assert main(source, ours, "--per", per, "--dtype", dtype) == 0
    report = {line.split()[0]: line.split()[-1] for line in capsys.readouterr().out.splitlines()}
    found, fp8 = safetensors.load_file(ours), getattr(torch, dtype)
    for name, weight in weights.items():
        x = weight.float()
        amax = x.abs().amax(-1, keepdim=True) if per == "row" else x.abs().max()
        scale = amax / torch.finfo(fp8).max
        assert torch.equal(found[f"{name}_scale"], scale)
        assert found[name].dtype == fp8
        assert torch.equal(found[name].float(), (x / scale).to(fp8).float()[None])
        error = (found[name].double() * scale - x).norm() / x.double().norm()
        # It is printed to three decimals, and summed in float32.
        assert float(report[name].rstrip("%")) == pytest.approx(100 * error.item(), abs=0.00051)
    assert all(torch.equal(found[name], tensor) for name, tensor in kept.items())
    assert report["zero"] == "0.000%"
    assert main(source, theirs, "--per", per, "--dtype", dtype, "--torch") == 0
    assert theirs.read_bytes() == ours.read_bytes()


def test_a_bad_file_leaves_nothing(main, tmp_path, capsys):
    source = tmp_path / "a.safetensors"
    source.write_bytes(b"not a checkpoint")
    assert main(source, tmp_path / "b.safetensors") == 1
    assert "cannot quantize" in capsys.readouterr().err
    assert list(tmp_path.iterdir()) == [source]


def test_only_its_own_output_is_replaced(main, tmp_path, capsys):
    source, other, text, target = (tmp_path / f"{name}.safetensors" for name in "abcd")
    for path in (source, other):
        safetensors.save_file({"weight": torch.ones(2, 2)}, path)
    text.write_text("notes")
    assert main(source, target) == main(source, target, "--per", "tensor") == 0
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    for words in ((source, source), (source, other), (source, text), (source, tmp_path)):
        assert main(*words) == 1
        assert "give another name" in capsys.readouterr().err
    assert main(target, target) == 1
    assert "quantized already" in capsys.readouterr().err
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_a_loader_that_ignores_the_scales_fails(main, tmp_path):
    model = torch.nn.Linear(3, 1)
    safetensors.save_file(model.state_dict(), tmp_path / "a.safetensors")
    assert main(tmp_path / "a.safetensors", tmp_path / "b.safetensors") == 0
    with pytest.raises(RuntimeError, match="size mismatch"):
        model.load_state_dict(safetensors.load_file(tmp_path / "b.safetensors"), strict=False)


@pytest.mark.parametrize("value", [float("nan"), float("-inf")])
@pytest.mark.parametrize("words", [(), ("--torch",)])
def test_weights_that_a_scale_cannot_hold(main, tmp_path, capsys, value, words):
    source = tmp_path / "a.safetensors"
    safetensors.save_file({"mask": torch.tensor([[1, value]])}, source)
    assert main(source, tmp_path / "b.safetensors", *words) == 1
    assert "'mask' holds NaN, inf" in capsys.readouterr().err
    assert list(tmp_path.iterdir()) == [source]
