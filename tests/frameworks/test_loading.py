"""Finding the adapter for a target, and refusing what cannot be served."""

import sys
import uuid

import pytest

from deputize.cli.targets import load_service
from deputize.errors import ConfigError


@pytest.fixture
def load(tmp_path, monkeypatch):
    """Load `agent` from a module, beside a package that has the given adapter for `Robot`."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", sys.path.copy())
    monkeypatch.setenv("PYDANTIC_AI_NO_VERSION_CHECK", "1")
    monkeypatch.setenv("PYDANTIC_AI_NO_BANNER", "1")
    module = f"m{uuid.uuid4().hex}"

    def load(source, adapter=None):
        (tmp_path / f"{module}.py").write_text(source)
        if adapter:
            (package := tmp_path / "robots-1.0.dist-info").mkdir()
            (package / "METADATA").write_text("Name: robots\nVersion: 1.0\n")
            entry = f"{module}.Robot = {module}:{adapter}"
            (package / "entry_points.txt").write_text(f"[deputize.adapters]\n{entry}\n")
        return load_service(f"{module}:agent").card

    load.module = module
    return load


ROBOTS = '''"""Welds.

And more."""
import deputize

class Robot:
    def __call__(self, text): ...

class Welder(Robot): ...

def adapt(robot, *, name, description):
    async def work(task):
        return robot(task.text)
    return deputize.Agent(work, name=name, description=description)

def careless(robot, **defaults):
    return robot

'''


@pytest.mark.parametrize("agent", ["Welder()", "lambda: Welder()"])
def test_another_package_adds_an_adapter_for_a_class_and_its_subclasses(load, agent):
    card = load(f"{ROBOTS}agent = {agent}", "adapt")
    assert (card.name, card.description) == (f"{load.module}-agent", "Welds.")


@pytest.mark.parametrize(
    ("adapter", "message"),
    [("careless", "did not give a deputize.Agent"), ("absent", "does not fit the installed")],
)
def test_a_broken_adapter_is_named(load, adapter, message):
    with pytest.raises(ConfigError, match=message):
        load(f"{ROBOTS}agent = Robot()", adapter)


def test_what_has_no_adapter_is_told_what_can_be_served(load):
    with pytest.raises(ConfigError, match="a compiled LangGraph graph"):
        load("agent = object()")


DEPS = """
import dataclasses, pydantic_ai

@dataclasses.dataclass
class Deps:
    {}

agent = pydantic_ai.Agent("test", name="needy", deps_type=Deps)
"""


def test_deps_that_have_defaults_are_made(load):
    assert load(DEPS.format("currency: str = 'NOK'")).name == "needy"


def test_deps_that_cannot_be_made_are_refused_at_the_start(load):
    with pytest.raises(ConfigError, match="needy needs deps"):
        load(DEPS.format("currency: str"))
