"""The manual's Python examples run, and its links lead somewhere."""

import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_page(page, tmp_path, monkeypatch):
    text = page.read_text(encoding="utf-8")
    for target in re.findall(r"\]\((?!https?:|#)([^)#]+)", text):
        assert (page.parent / target).exists(), target
    monkeypatch.chdir(tmp_path)
    # A TOML block that starts with its file's name is written out for the examples to use.
    for content, name in re.findall(r"(?ms)^```toml\n(# (\S+\.toml)\n.*?)^```", text):
        Path(name).write_text(content, encoding="utf-8")
    names = {}
    for block in re.findall(r"(?ms)^```python\n(.*?)^```", text):
        exec(compile(block, str(page), "exec"), names)
