import re
from pathlib import Path

import numpy as np

ROOT = Path(__file__).resolve().parent.parent


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", (ROOT / page).read_text(), re.M | re.S)


def test_the_readme_examples_run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("norm_quant.yaml").write_text(blocks("README.md", "yaml")[0])
    names = {}
    exec("\n".join(blocks("README.md", "python")), names)
    x = names["x"]
    expected = x / np.sqrt(np.mean(x * x, -1, keepdims=True))
    assert np.allclose(names["y"].astype(float), expected, rtol=2**-4, atol=2**-9)


def test_links_between_pages_lead_somewhere():
    for page in [ROOT / "README.md", *ROOT.glob("docs/*.md"), *ROOT.glob("examples/*/README.md")]:
        prose = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text(), flags=re.S)
        for target in re.findall(r"\]\((?!https?:)([^)#]+)", prose):
            assert (page.parent / target).exists(), f"{page.name} links to {target}"
