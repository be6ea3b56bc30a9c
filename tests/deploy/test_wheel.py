"""The wheel, built as the Dockerfile builds it and used outside the checkout."""

import re
import shutil
import subprocess
import sys
import sysconfig
import venv
import zipfile
from importlib.metadata import PathDistribution, distribution
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from deputize.testing import ToolCall
from support.deploy_files import instructions
from support.manual import ROOT
from support.scripted import network_model
from support.services import environment

PACKAGES = {"deputize": "deputize", "agents": "deputize/agents"}
PACKAGES["orchestrator"] = "deputize/orchestrator"
GOAL = "What is the birth year of Inception's director plus the year The Matrix was released?"


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    folder = tmp_path_factory.mktemp("source")
    admitted = (ROOT / ".dockerignore").read_text().splitlines()
    for name, arguments in instructions()[0]:
        for path in arguments.split()[:-1] if name == "COPY" else ():
            assert f"!{path}" in admitted
            if (ROOT / path).is_dir():
                ignore = shutil.ignore_patterns("__pycache__")
                shutil.copytree(ROOT / path, folder / path, ignore=ignore)
            else:
                shutil.copy(ROOT / path, folder)
    return folder


@pytest.fixture(scope="module")
def wheel(source):
    pip("wheel", "--no-deps", "--wheel-dir", source / "dist", source)
    [built] = (source / "dist").iterdir()
    return built


def pip(*arguments):
    subprocess.run([sys.executable, "-m", "pip", *arguments], check=True)


def needed(package, extras=()):
    """The distributions that installing it would bring, by their declared requirements."""
    found, seen, waiting = {}, set(), [(package, extra) for extra in ("", *extras)]
    while waiting:
        current, extra = waiting.pop()
        for each in map(Requirement, current.requires or ()):
            if each.marker is None or each.marker.evaluate({"extra": extra}):
                name = canonicalize_name(each.name)
                found[name] = distribution(name)
                assert each.specifier.contains(found[name].version, prereleases=True)
                fresh = {(name, wanted) for wanted in ("", *each.extras)} - seen
                seen |= fresh
                waiting += [(found[name], wanted) for _, wanted in fresh]
    return found


def declared(wheel):
    [info] = [each for each in zipfile.Path(wheel).iterdir() if each.name.endswith(".dist-info")]
    return PathDistribution(info)


def install(wheel, folder, *extras):
    """Give a function that runs its `deputize`. Linking to our dependencies saves a minute."""
    venv.create(folder / "venv", symlinks=True)
    packages = Path(sysconfig.get_path("purelib", "venv", {"base": folder / "venv"}))
    for dependency in needed(declared(wheel), extras).values():
        for file in dependency.files:
            if file.parts[0] != ".." and not (packages / file).is_symlink():
                (packages / file).parent.mkdir(parents=True, exist_ok=True)
                (packages / file).symlink_to(file.locate())
    pip("--python", folder / "venv/bin/python", "install", "--no-deps", "--no-index", wheel)

    def deputize(*arguments, **env):
        command = [folder / "venv/bin/deputize", *arguments]
        env = environment(folder / "home", **env)
        done = subprocess.run(command, cwd=folder, env=env, capture_output=True, text=True)
        print(done.stdout, done.stderr)
        return done

    return deputize


@pytest.fixture(scope="module")
def bare(wheel, tmp_path_factory):
    return install(wheel, tmp_path_factory.mktemp("bare"))


def test_it_has_every_file_of_the_three_packages_and_no_other(source, wheel):
    ours = {
        f"{installed}/{path.relative_to(source / folder)}"
        for folder, installed in PACKAGES.items()
        for path in (source / folder).rglob("*")
        if path.is_file()
    }
    assert "deputize/orchestrator/console/static/index.html" in ours
    assert {name for name in zipfile.ZipFile(wheel).namelist() if ".dist-info/" not in name} == ours


def test_every_dependency_of_the_image_is_pinned(wheel):
    extras = dict(instructions()[0])["ARG"].removeprefix("EXTRAS=").split(",")
    assert set(extras) <= set(declared(wheel).metadata.get_all("Provides-Extra"))
    pins = (ROOT / "constraints.txt").read_text().splitlines()
    assert needed(declared(wheel), extras).keys() <= {pin.partition("==")[0] for pin in pins}


def test_with_no_extra_the_network_runs_and_names_the_extra_that_a_model_needs(bare):
    done = bare("run", "--agent", "worker", "Write a poem about the sea.")
    assert done.returncode == 1
    assert "pip install 'deputize[local]'" in done.stderr.splitlines()[-1]


@pytest.mark.parametrize(
    ("arguments", "env", "extra"),
    [
        (["mcp"], {}, "deputize[mcp]"),
        (["serve", "worker", "--port", "0", "--grpc-port", "0"], {}, "`grpc` extra"),
        (["serve", "orchestrator", "--port", "0"], {"DEPUTIZE_SKILL_EMBEDDINGS": "x"}, "`embed"),
        (["doctor"], {"DEPUTIZE_MODEL": "anthropic:any"}, "deputize[anthropic]"),
    ],
)
def test_a_missing_extra_is_named(bare, arguments, env, extra):
    done = bare(*arguments, **env)
    said = done.stdout + done.stderr
    assert (done.returncode, extra in said, "Traceback" in said) == (1, True, False)


def test_the_readmes_goal_is_reached(wheel, tmp_path):
    def plan(_request):
        inputs = {"born": "find Nolan born", "released": "find Matrix released"}
        steps = [{"id": id, "agent": "worker", "input": text} for id, text in inputs.items()]
        total = "{{ steps.born.text }} + {{ steps.released.text }}"
        return {"steps": [*steps, {"id": "sum", "agent": "worker", "input": total}]}

    def work(asked, results):
        if not asked.startswith("find "):
            calculate = ToolCall(name="calculator", arguments={"expression": asked})
            return results[-1] if results else calculate
        search = ToolCall(name="search_documents", arguments={"query": asked[5:]})
        return re.search(r"19\d\d", results[-1])[0] if results else search

    shutil.copytree(ROOT / "examples" / "docs", tmp_path / "docs")
    deputize = install(wheel, tmp_path, "openai")
    with network_model(plan=plan, work=work).serve() as model:
        assert deputize("run", GOAL, "--docs", "docs", **model).stdout == "3969\n"
