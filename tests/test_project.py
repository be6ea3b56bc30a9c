"""The checkout itself: generated files, links, and the import rule."""

import re
import runpy
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent


def test_generated_files_are_in_step_with_the_code():
    generated = runpy.run_path(str(ROOT / "scripts" / "generate.py"))["generated"]()
    stale = [path.name for path, text in generated.items() if path.read_text() != text]
    assert not stale, "Run: .venv/bin/python scripts/generate.py"


def test_every_page_is_in_the_readme_and_every_link_leads_somewhere():
    pages = [ROOT / "README.md", *ROOT.glob("docs/*.md")]
    for page in pages:
        for link, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
            target = page.parent / link if link else page
            assert target.exists(), f"{page.name} links to {link}"
            if anchor:
                headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
                anchors = [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings]
                assert anchor in anchors, f"{page.name} links to {link}#{anchor}"
    assert [
        page.name for page in pages[1:] if f"docs/{page.name}" not in pages[0].read_text()
    ] == []


@pytest.mark.parametrize(
    ("package", "line", "allowed"),
    [
        ("deputize.cli", "from deputize.orchestrator.runs import run", False),
        ("deputize.cli", "from deputize import orchestrator", False),
        ("deputize.orchestrator.runs", "import deputize.agents.worker", False),
        ("deputize.orchestrator.runs", "from ..registry import Registry", True),
        ("deputize.agents.worker", "from ..planner import create", False),
        ("deputize.agents.worker", "from deputize.hosting.turn import Turn", False),
        ("deputize.agents.worker", "from deputize import Agent", True),
    ],
)
def test_the_import_rule(package, line, allowed):
    rule = runpy.run_path(ROOT / "scripts" / "check_imports.py")
    [(_, module, relative)] = rule["imports"](line, package)
    assert (rule["fault"](package, module, relative) is None) == allowed
