"""Runs every shell and Python example, and compares what it prints with the `output` block below it."""

import re
import subprocess
from pathlib import Path

import pytest

from lssfit.families import FAMILIES
from lssfit.families.links import LINKS

ROOT = Path(__file__).parents[2]
PAGES = {page: page.read_text(encoding="utf-8") for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]}
EXAMPLES = [
    pytest.param(*block, following, id=f"{page.stem}-{i}")
    for page, text in PAGES.items()
    for blocks in [re.findall(r"^```(\w+)\n(.*?)^```$", text, re.DOTALL | re.MULTILINE)]
    for i, (block, following) in enumerate(zip(blocks, [*blocks[1:], None], strict=False))
    if block[0] in ("sh", "python")
]


@pytest.mark.parametrize(("language", "code", "following"), EXAMPLES)
def test_an_example_prints_what_the_page_says(service, capsys, language, code, following):
    if language == "sh":
        script = "export no_proxy=127.0.0.1\n" + code.replace("http://127.0.0.1:8000", service.url)
        printed = subprocess.check_output(["bash", "-e", "-o", "pipefail", "-c", script], cwd=ROOT, text=True)
    else:
        exec(code, {})
        printed = capsys.readouterr().out
    assert ("output", printed) == following


def test_links_between_pages_resolve():
    targets = [page.parent / link for page, text in PAGES.items() for link in re.findall(r"\]\(([^)#]+)", text)]
    assert targets and [target for target in targets if not target.exists()] == []


def test_every_family_and_link_is_documented():
    assert [name for name in (*FAMILIES, *LINKS) if f"`{name}`" not in PAGES[ROOT / "docs/models.md"]] == []
