"""Runs every shell and Python example, and compares what it prints with the `output` block below it."""

import re
import subprocess
import sys
from dataclasses import fields
from pathlib import Path

import pytest

from app.settings import Settings
from lssfit.families.links import LINKS
from tests.rig.deployment import environment_for

pytestmark = pytest.mark.embedded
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
def test_an_example_prints_what_the_page_says(shared, deployment, capsys, language, code, following):
    if language == "sh":
        used = deployment if "lssfit keys" in code else shared  # A key would close the shared service.
        script = code.replace("http://127.0.0.1:8000", (used.client() if used.nodes else used.up()).url)
        environment = environment_for(used.settings) | {"no_proxy": "127.0.0.1", "TMPDIR": str(deployment.folder)}
        printed = subprocess.check_output(
            ["bash", "-eo", "pipefail", "-c", script], cwd=ROOT, env=environment, text=True
        )
    else:
        exec(code.replace("http://127.0.0.1:8000", shared.api.url), {})
        printed = capsys.readouterr().out
    assert ("output", printed) == following


def test_links_between_pages_resolve():
    targets = [page.parent / link for page, text in PAGES.items() for link in re.findall(r"\]\(([^)#]+)", text)]
    assert targets and [target for target in targets if not target.exists()] == []


def test_every_setting_is_documented_with_its_default():
    documented = dict(re.findall(r"^\| `--([a-z-]+)` \| (.*?) \|", PAGES[ROOT / "docs/settings.md"], re.MULTILINE))
    defaults = {setting.name.replace("_", "-"): setting.default for setting in fields(Settings)}
    shown = {name: f"{value:,}" if isinstance(value, int) else str(value).lower() for name, value in defaults.items()}
    assert documented == shown | {
        "port": "8000",
        "workers": "the cores, at most 4",
        "job-cores": "the cores",
        "job-megabytes": "half the memory",
    }


def test_every_link_is_documented_and_the_table_of_families_is_the_registrys():
    assert [name for name in LINKS if f"`{name}`" not in PAGES[ROOT / "docs/models.md"]] == []
    assert (
        subprocess.check_output([sys.executable, ROOT / "docs/family_table.py"], text=True)
        in PAGES[ROOT / "docs/families.md"]
    )
