"""An agent's YAML file."""

import pkgutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, ConfigDict, Discriminator, Field, Tag, model_validator

from deputize.agent import Agent, as_tool
from deputize.errors import ConfigError
from deputize.files import suggest
from deputize.instructed import ToolCheck
from deputize.reasoning.strategies import StrategySpec
from deputize.schemas.base import Written
from deputize.settings.models import ModelChoice
from deputize.tools.calculator import calculator
from deputize.tools.documents import Documents
from deputize.tools.mcp import McpServers
from deputize.tools.mcp.config import Server
from deputize.tools.memory import Memory
from deputize.tools.policy import Policy
from deputize.tools.skills import Skill
from deputize.tools.tables import Tables
from deputize.tools.tool import Tool, Toolset
from deputize.tools.variables import Expanded
from deputize.tools.web import Backend, WebSearch, fetch_url
from deputize.tools.workspace import Workspace
from deputize.yaml_file import YamlFile

_IN_WORKSPACE = (
    "list_files",
    "read_file",
    "search_files",
    "write_file",
    "edit_file",
    "run_command",
)
_BUILT_IN = (
    "calculator",
    *Documents.names,
    "query_tables",
    "fetch_url",
    "web_search",
    *_IN_WORKSPACE,
)

_Text = Annotated[str, Field(pattern=r"\S")]
_AsText = Annotated[Expanded, Tag("path")]
_TEXT_OR_KEYS = Discriminator(lambda given: "path" if isinstance(given, str) else "entry")


def _short_for(key: str, whole: Any) -> BeforeValidator:
    """Let a bare string stand for a mapping with one key."""
    return BeforeValidator(
        lambda given: {key: given} if isinstance(given, str) else given,
        json_schema_input_type=whole,
    )


class ModelEntry(ModelChoice):
    name: Expanded | None = None
    """`provider:name`."""
    fallbacks: tuple[Expanded, ...] | None = None
    """Models to ask, in order, when this one fails."""


class ToolEntry(Written):
    name: str
    """A built-in tool, or `module:attr` from beside this file."""
    timeout: float | None = Field(None, gt=0)
    max_output: int | None = Field(None, gt=0)
    cost: float | None = Field(None, ge=0)


class WorkspaceEntry(Written):
    folder: Expanded
    command_timeout: float = Field(120, gt=0)
    network: bool = False
    """Let commands reach the network."""


class WebSearchEntry(Written):
    backend: Backend
    url: Expanded = ""
    api_key: Expanded = ""
    results: int = Field(5, ge=1, le=20)


class AgentEntry(Written):
    url: Expanded
    name: str = ""
    description: str = ""
    network: bool = False
    """It trusts this network's issuer: call it on the caller's behalf."""
    token: Expanded = ""
    timeout: float = Field(600, gt=0)


class AgentFile(Written):
    """A Deputize agent. Paths are relative to this file."""

    model_config = ConfigDict(title="Deputize agent", validate_default=True)

    name: _Text
    description: _Text
    """For its card. Planners choose agents by it."""
    instructions: _Text
    """Its role, and how it should work."""
    version: str = "1.0.0"
    opening: str = ""
    """Its first words: the answer to an empty message."""
    model: Annotated[ModelEntry, _short_for("name", str | ModelEntry)] | None = None
    """`provider:name`, or that `name` with options. Unset means the settings."""
    strategy: StrategySpec = Field("react")  # type: ignore[assignment]
    tools: list[Annotated[ToolEntry, _short_for("name", Literal[_BUILT_IN] | str | ToolEntry)]] = []
    documents: Expanded | None = None
    """A folder for the document and table tools. This turns on `search_documents`."""
    workspace: Annotated[WorkspaceEntry, _short_for("folder", str | WorkspaceEntry)] | None = None
    """A folder for the file tools. This turns on `list_files` and `read_file`."""
    web_search: WebSearchEntry | None = None
    """The backend of `web_search`, which this turns on."""
    mcp_servers: Annotated[_AsText | Annotated[dict[str, Server], Tag("entry")], _TEXT_OR_KEYS] = (
        Field({}, alias="mcpServers")
    )
    """MCP servers by name, or a JSON file that has them."""
    agents: list[Annotated[AgentEntry, _short_for("url", str | AgentEntry)]] = []
    """Other agents and served workflows, as tools."""
    skills: list[Annotated[_AsText | Annotated[Skill, Tag("entry")], _TEXT_OR_KEYS]] = []
    """Folders with a SKILL.md, or plain entries for the card."""
    memory: dict[str, str] = {}
    """Variables to remember for each caller, with what each is for."""
    policy: Policy = Policy()
    callable_tools: list[str] = []
    """The tools that a plan may call with no model. `*` and `?` are wildcards."""
    acceptance: ToolCheck | None = None

    @model_validator(mode="before")
    @classmethod
    def _drop_empty(cls, given: Any) -> Any:
        """A key whose entries were all commented out has no value."""
        if not isinstance(given, dict):
            return given
        return {key: value for key, value in given.items() if value is not None}


def load_agent(path: Path) -> Agent:
    file = YamlFile(path)
    folder = path.absolute().parent
    sys.path.insert(0, str(folder))  # For `module:attr` in tools and strategies.
    spec = file.validate(AgentFile)
    tools = _Tools(file, spec, folder).build()
    with _blame(file):
        return Agent(
            name=spec.name.strip(),
            description=spec.description.strip(),
            version=spec.version,
            instructions=spec.instructions,
            opening=spec.opening.strip(),
            model=_model_under(folder, spec.model),
            strategy=spec.strategy,
            tools=tools,
            policy=spec.policy,
            callable_tools=spec.callable_tools,
            acceptance=spec.acceptance.model_dump() if spec.acceptance else None,
            skills=[
                _under(folder, each) if isinstance(each, str) else each for each in spec.skills
            ],
        )


class _Tools:
    def __init__(self, file: YamlFile, spec: AgentFile, folder: Path) -> None:
        self._file, self._spec, self._folder = file, spec, folder
        self._workspace: Workspace | None = None
        self._documents: Documents | None = None

    def build(self) -> list[Tool | Toolset]:
        spec, folder = self._spec, self._folder
        made: dict[str, Tool | Toolset] = {}
        if spec.documents:
            with _blame(self._file, "documents"):
                made["search_documents"] = self._find("search_documents")
        if spec.web_search:
            with _blame(self._file, "web_search"):
                made["web_search"] = WebSearch(**spec.web_search.model_dump())
        if spec.workspace:
            with _blame(self._file, "workspace"):
                options = spec.workspace.model_dump(exclude={"folder"})
                self._workspace = Workspace(_under(folder, spec.workspace.folder), **options)
            made |= {name: self._find(name) for name in ("list_files", "read_file")}
        for index, entry in enumerate(spec.tools):
            with _blame(self._file, "tools", index):
                made[entry.name] = _adjusted(made.get(entry.name) or self._find(entry.name), entry)
        # The document tools are one toolset, however many of them are listed.
        distinct = {id(each): each for each in made.values()}
        return [*distinct.values(), *self._toolsets()]

    def _toolsets(self) -> Iterator[Toolset]:
        spec = self._spec
        if isinstance(spec.mcp_servers, str):
            yield McpServers(_under(self._folder, spec.mcp_servers))
        elif spec.mcp_servers:
            yield McpServers(spec.mcp_servers)
        for index, entry in enumerate(spec.agents):
            from deputize.tools.agents import AgentTool

            with _blame(self._file, "agents", index):
                yield AgentTool(**entry.model_dump())
        if spec.memory:
            yield Memory(spec.memory)

    def _find(self, name: str) -> Tool | Toolset:
        match name:
            case "calculator":
                return calculator
            case "fetch_url":
                return fetch_url
            case _ if name in Documents.names:
                return self._documents_with(name)
            case "query_tables":
                return Tables(self._documents_folder)
            case "web_search":
                raise ConfigError("web_search needs the key `web_search`, with its backend.")
            case _ if name in _IN_WORKSPACE:
                if self._workspace is None:
                    raise ConfigError(f"{name} needs the key `workspace`, with its folder.")
                return as_tool(getattr(self._workspace, name))
            case _ if ":" in name:
                return as_tool(_import(name))
        raise ConfigError(
            f"unknown tool {name!r}{suggest(name, _BUILT_IN)}. "
            f"Use module:attr or one of {', '.join(_BUILT_IN)}."
        )

    def _documents_with(self, name: str) -> Documents:
        """The toolset, which offers only the tools that have been asked for."""
        if self._documents is None:
            model = _model_under(self._folder, self._spec.model)
            self._documents = Documents(self._documents_folder, model=model)
            self._documents.names = ()
        self._documents.names = (*self._documents.names, name)
        return self._documents

    @property
    def _documents_folder(self) -> Path | None:
        return _under(self._folder, self._spec.documents) if self._spec.documents else None


def _adjusted(found: Tool | Toolset, entry: ToolEntry) -> Tool | Toolset:
    changes = entry.model_dump(exclude={"name"}, exclude_none=True)
    if isinstance(found, Tool):
        return replace(found, **changes)
    if changes:
        raise ConfigError(f"{entry.name} takes no {' or '.join(changes)}.")
    return found


def _import(name: str) -> object:
    try:
        return pkgutil.resolve_name(name.replace(".py:", ":"))
    except ConfigError:
        raise
    except Exception as error:
        raise ConfigError(f"cannot import {name}: {error}") from error


def _under(folder: Path, path: str) -> Path:
    return folder / Path(path).expanduser()


def _model_under(folder: Path, model: ModelEntry | None) -> ModelChoice | None:
    if model is None:
        return None
    name = model.name and _name_under(folder, model.name)
    others = model.fallbacks and tuple(_name_under(folder, each) for each in model.fallbacks)
    return model.model_copy(update={"name": name, "fallbacks": others})


def _name_under(folder: Path, model: str) -> str:
    """After `local:` comes a file or a repository, and only a file's being there tells which."""
    provider, _, source = model.partition(":")
    file = _under(folder, source)
    return f"local:{file}" if provider == "local" and file.is_file() else model


@contextmanager
def _blame(file: YamlFile, *location: str | int) -> Iterator[None]:
    try:
        yield
    except ConfigError as error:
        if not location:
            raise ConfigError(f"{file.path}: {error}") from error
        raise file.error(str(error), location) from error
