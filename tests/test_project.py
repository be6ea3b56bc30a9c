"""The checkout itself: generated files, links, dependencies and the import rules."""

import re
import runpy
import shutil
import subprocess
import sys
import tomllib
from importlib.metadata import packages_distributions
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent


def test_generated_files_are_in_step_with_the_code():
    generated = runpy.run_path(str(ROOT / "scripts" / "generate.py"))["generated"]()
    stale = [path.name for path, text in generated.items() if path.read_text() != text]
    assert not stale, "Run: .venv/bin/python scripts/generate.py"


def test_every_page_is_in_the_readme_and_every_link_leads_somewhere():
    pages = [ROOT / "README.md", *ROOT.glob("docs/*.md")]
    for page in [*pages, ROOT / "CHANGELOG.md", *ROOT.glob("examples/*/README.md")]:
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


def test_every_library_that_the_source_imports_is_declared():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    extras = [each for name, each in project["optional-dependencies"].items() if name != "dev"]
    needs = [project["dependencies"], *extras]
    declared = {re.match(r"[\w-]+", need)[0] for each in needs for need in each}
    folders = ("deputize", "agents", "orchestrator")
    source = "\n".join(file.read_text() for each in folders for file in (ROOT / each).rglob("*.py"))
    imports = r"^ *(?:import (\w+)[\w.]*(?: as \w+)?$|from (\w+)[\w.]* import )"
    imported = {"".join(found) for found in re.findall(imports, source, re.MULTILINE)}
    # uvloop is used only where uvicorn has brought it.
    libraries = imported - sys.stdlib_module_names - {"deputize", "uvloop"}
    providers = packages_distributions()

    def is_declared(module):
        names = providers.get(module, [module])
        return any(name.lower().replace("_", "-") in declared for name in names)

    assert "httpx" in libraries
    assert [module for module in sorted(libraries) if not is_declared(module)] == []


@pytest.fixture
def installed(tmp_path):
    """The source, laid out as it is installed."""
    junk = shutil.ignore_patterns("__pycache__", "static")
    shutil.copytree(ROOT / "deputize", tmp_path / "deputize", ignore=junk)
    for service in ("agents", "orchestrator"):
        shutil.copytree(ROOT / service, tmp_path / "deputize" / service, ignore=junk)
    return tmp_path


@pytest.mark.parametrize(
    ("package", "line", "broken"),
    [
        ("cli", "from deputize.orchestrator import runs", "only those below it"),
        ("cli", "from deputize import orchestrator", "only those below it"),
        ("orchestrator/runs", "import deputize.agents.worker", "only those below it"),
        ("tasks", "if TYPE_CHECKING: from deputize.runtime import Turn", "only those below it"),
        ("orchestrator/registry", "from ..service import create", "in a circle"),
        ("agents/worker", "from ..planner import create", "never import each other"),
        ("agents/worker", "from deputize.runtime import Turn", "only the public API"),
        ("orchestrator/runs", "from deputize.runtime.turn import Turn", "these packages export"),
        ("cli", "import orchestrator", "not a top-level package"),
        ("orchestrator", "from .registry import Registry\nfrom deputize.runtime import Turn", None),
        ("agents/worker", "from deputize import Agent\nimport deputize.schemas.plan", None),
    ],
)
def test_the_import_rules(installed, package, line, broken):
    (installed / "deputize" / package / "added.py").write_text(line)
    linter = Path(sys.executable).with_name("lint-imports")
    command = [linter, "--no-cache", ROOT / "pyproject.toml"]
    result = subprocess.run(command, cwd=installed, capture_output=True, text=True)
    report = " ".join(result.stdout.split())
    if broken:
        assert result.returncode == 1
        assert re.search(rf"{broken}[^A-Z]* BROKEN", report), report
    else:
        assert result.returncode == 0, report


def test_no_module_imports_itself_through_others(installed):
    """import-linter compares siblings, and so misses a circle through a package's `__init__`."""
    code = (
        "import graphlib, grimp; graph = grimp.build_graph('deputize', cache_dir=None); "
        "imports = {m: graph.find_modules_directly_imported_by(m) for m in graph.modules}; "
        "graphlib.TopologicalSorter(imports).prepare()"
    )
    subprocess.run([sys.executable, "-c", code], cwd=installed, check=True)
