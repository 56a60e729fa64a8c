"""examples/language_model against transformers, on a tiny random model and on the real one."""

import importlib.util
import json
import re
import shutil
from pathlib import Path

import gguf
import numpy as np
import pytest

torch = pytest.importorskip("torch")
tokenizers = pytest.importorskip("tokenizers")
transformers = pytest.importorskip("transformers")

SCRIPT = Path(__file__).parents[2] / "examples" / "language_model" / "generate.py"
WEIGHTS = pytest.mark.parametrize("weights", [None, "q8_0", "q4_0"])


@pytest.fixture(scope="module")
def example():
    spec = importlib.util.spec_from_file_location("generate", SCRIPT)
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


@pytest.fixture(scope="module")
def tiny(tmp_path_factory):
    """SmolLM2's shape: grouped keys, tied embeddings and bfloat16. Token n is the word `wn`."""
    folder = tmp_path_factory.mktemp("tiny")
    config = transformers.LlamaConfig(
        vocab_size=300,
        hidden_size=96,
        intermediate_size=160,
        num_hidden_layers=2,
        num_attention_heads=6,
        num_key_value_heads=2,
        rms_norm_eps=1e-5,
        rope_parameters={"rope_type": "default", "rope_theta": 100000.0},
        tie_word_embeddings=True,
    )
    model, random = transformers.LlamaForCausalLM(config), torch.Generator().manual_seed(0)
    for weight in model.parameters():
        weight.data.normal_(float(weight.ndim == 1), 0.2, generator=random)
    model.bfloat16().save_pretrained(folder)
    words = tokenizers.models.WordLevel({f"w{n}": n for n in range(300)}, "w0")
    tokenizer = tokenizers.Tokenizer(words)
    tokenizer.pre_tokenizer = tokenizers.pre_tokenizers.Whitespace()
    tokenizer.save(str(folder / "tokenizer.json"))
    (folder / "chat_template.jinja").write_text("w7 {{ messages[0]['content'] }} w8")
    return folder


def theirs(folder, weights):
    """With `weights`, each matrix that multiplies has been through the gguf package."""
    model = transformers.LlamaForCausalLM.from_pretrained(folder, dtype=torch.float32)
    for layer in model.modules():
        if weights and isinstance(layer, torch.nn.Linear):
            kind = gguf.GGMLQuantizationType[weights.upper()]
            rounded = gguf.dequantize(gguf.quantize(layer.weight.detach().numpy(), kind), kind)
            layer.weight = torch.nn.Parameter(torch.from_numpy(rounded))
    return model


def assert_same_logits(example, folder, weights, tokens, tolerance):
    model = example.Model(folder, len(tokens), weights)
    found = np.stack([model.logits(model.read(token)) for token in tokens])
    with torch.no_grad():
        expected = theirs(folder, weights)(torch.tensor([tokens])).logits[0].numpy()
    np.testing.assert_allclose(found, expected, rtol=0, atol=tolerance)


@WEIGHTS
def test_the_logits_are_those_of_transformers(example, tiny, weights):
    tokens = np.random.default_rng(0).integers(0, 300, 40).tolist()
    assert_same_logits(example, tiny, weights, tokens, 1e-4)


@WEIGHTS
def test_it_prints_the_greedy_text_and_then_its_speed(example, tiny, capsys, weights):
    prompt = torch.tensor([[7, 299, 5, 8]])
    expected = theirs(tiny, weights).generate(prompt, max_new_tokens=12)[0, 4:]
    option = ["--weights", weights] if weights else []
    assert example.main(["w299 w5", "--model", str(tiny), "--tokens", "12", *option]) == 0
    text, _, speed = capsys.readouterr().out.splitlines()
    assert text.split() == [f"w{token}" for token in expected.tolist()]
    assert re.fullmatch(rf"{len(expected)} tokens, at [\d.]+ tokens per second", speed)


def test_a_model_of_another_kind_is_refused(example, tiny, tmp_path, capsys):
    config = shutil.copytree(tiny, tmp_path / "other") / "config.json"
    config.write_text(json.dumps(json.loads(config.read_text()) | {"attention_bias": True}))
    assert example.main(["w1", "--model", str(config.parent)]) == 1
    assert "its attention_bias is True" in capsys.readouterr().err


@pytest.mark.slow
@WEIGHTS
def test_the_real_model(example, weights):
    folder = Path(example.snapshot_download(example.MODEL, allow_patterns=example.FILES))
    tokenizer = tokenizers.Tokenizer.from_file(str(folder / "tokenizer.json"))
    tokens = example.encode(folder, tokenizer, "Why is the sky blue?")
    turn = [{"role": "user", "content": "Why is the sky blue?"}]
    chat = transformers.AutoTokenizer.from_pretrained(folder)
    assert tokens == chat.apply_chat_template(turn, add_generation_prompt=True)["input_ids"]
    assert_same_logits(example, folder, weights, tokens, 1e-3)
