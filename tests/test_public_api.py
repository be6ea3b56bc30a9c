"""Whatever is public is kept for good, so a change to this list is a decision."""

import ast
import inspect
import re
import subprocess
import sys
from types import SimpleNamespace

import deputize
from deputize import errors, testing
from support.manual import ROOT

PUBLIC = """
Agent AgentTool Client Documents Draft File McpServers Memory Model Policy Rule Skill Tables Task
TaskContext Tool Toolbox Toolset WebSearch Workspace calculator fetch_url solve tool
"""
TASK = """
ask attach budget caller check_budget context_id data earlier files first_try id metadata parts
progress settings spend step step_key stream text usage
"""


def test_the_public_names():
    assert sorted(deputize.__all__) == PUBLIC.split()
    assert all(getattr(deputize, name) for name in deputize.__all__)


def test_every_public_name_is_in_the_manual():
    manual = " ".join(page.read_text() for page in ROOT.glob("docs/*.md"))
    defined = [name for name, each in vars(errors).items() if inspect.getmodule(each) is errors]
    names = [*deputize.__all__, *testing.__all__, *defined]
    assert "TaskError" in names
    assert [name for name in names if not re.search(rf"[`.[]{name}\b", manual)] == []


def test_a_type_checker_sees_the_same_names():
    nodes = ast.walk(ast.parse(inspect.getsource(deputize)))
    exported = [node.asname for node in nodes if isinstance(node, ast.alias) and node.asname]
    assert sorted(exported) == PUBLIC.split()


async def test_a_task_shows_an_agent_nothing_of_its_service():
    turn = SimpleNamespace(received=[SimpleNamespace(request=SimpleNamespace(message=None))])
    public = [name for name in dir(deputize.TaskContext(turn)) if not name.startswith("_")]
    assert public == TASK.split()


def loaded_by(code):
    command = [sys.executable, "-c", f"{code}; import sys; print(*sys.modules)"]
    return set(subprocess.check_output(command, text=True).split())


def test_importing_the_package_loads_nothing_else():
    assert not loaded_by("import deputize") & {"pydantic", "a2a", "httpx"}


def test_no_public_name_loads_an_extra():
    extras = {"mcp", "pypdf", "docx", "openai", "anthropic", "xllamacpp", "psycopg", "onnxruntime"}
    extras |= {"duckdb", "python_calamine", "babel", "pptx", "chardet"}
    assert not loaded_by("from deputize import *") & extras
