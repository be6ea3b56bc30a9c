"""Whatever is public is kept for good, so a change to this list is a decision."""

import ast
import inspect
import subprocess
import sys

import deputize

PUBLIC = """
Agent AgentTool Client Documents File McpServers Memory Model Policy Rule Skill Task TaskContext
Tool Toolbox Toolset WebSearch Workspace calculator fetch_url solve tool
"""


def test_the_public_names():
    assert sorted(deputize.__all__) == PUBLIC.split()
    assert all(getattr(deputize, name) for name in deputize.__all__)


def test_a_type_checker_sees_the_same_names():
    nodes = ast.walk(ast.parse(inspect.getsource(deputize)))
    exported = [node.asname for node in nodes if isinstance(node, ast.alias) and node.asname]
    assert sorted(exported) == PUBLIC.split()


def loaded_by(code):
    command = [sys.executable, "-c", f"{code}; import sys; print(*sys.modules)"]
    return set(subprocess.check_output(command, text=True).split())


def test_importing_the_package_loads_nothing_else():
    assert not loaded_by("import deputize") & {"pydantic", "a2a", "httpx"}


def test_no_public_name_loads_an_extra():
    extras = {"mcp", "pypdf", "docx", "openai", "anthropic", "xllamacpp", "psycopg", "onnxruntime"}
    assert not loaded_by("from deputize import *") & extras
