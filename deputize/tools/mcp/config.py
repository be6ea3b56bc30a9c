"""One MCP server's entry, under the keys that editors and desktop assistants give it."""

import io
import logging
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from dotenv import dotenv_values
from pydantic import (
    AfterValidator,
    AliasChoices,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationInfo,
    model_validator,
)

from deputize.files import read_text, refuse_near_misses
from deputize.schemas.base import Schema, Written
from deputize.tools.tool import Effect
from deputize.tools.variables import Expanded, workspace_of


def _in_workspace(path: str, info: ValidationInfo) -> str:
    return str(workspace_of(info) / Path(path).expanduser())


def _keys(*names: str, **options: Any) -> Any:
    return Field(validation_alias=AliasChoices(*names), **options)


_Value = Annotated[Expanded, BeforeValidator(lambda v: str(v).lower() if type(v) is bool else v)]
_Path = Annotated[Expanded, AfterValidator(_in_workspace)]
_Http = Literal["http", "remote", "streamable-http", "streamable_http", "streamableHttp"]


class ClientCredentials(Written):
    """An OAuth client of the authorization server that guards an MCP server."""

    issuer: Expanded
    client_id: Expanded
    client_secret: Expanded = Field(min_length=1, repr=False)
    scopes: list[str] = []


class Server(Schema):
    """An MCP server. Keys that only other clients know, such as `autoApprove`, are ignored."""

    model_config = ConfigDict(coerce_numbers_to_str=True)

    command: Expanded | None = None
    """The program to start, for a server that speaks over stdio."""
    args: list[_Value] = []
    env: dict[str, _Value | None] = _keys("env", "environment", default={}, repr=False)
    env_file: _Path | None = Field(None, alias="envFile")
    """More variables, as `NAME=value` lines. Those of `env` win."""
    cwd: _Path = Field(".", validate_default=True)
    url: Expanded | None = _keys("url", "serverUrl", "httpUrl", default=None)
    """The address of a server that speaks Streamable HTTP or SSE."""
    type: Literal["stdio", "local", "sse", _Http] = "stdio"
    headers: dict[str, _Value] = Field({}, repr=False)
    oauth: ClientCredentials | None = None
    timeout: float = Field(60, gt=0)
    """Seconds for a call, and for the server to start."""
    effects: dict[str, Effect] = {}
    """By tool, in place of what the server says of it."""
    include: list[str] = _keys("includeTools", "enabledTools", default=["*"])
    """The only tools to offer. `*` and `?` are wildcards."""
    exclude: list[str] = Field([], alias="disabledTools")
    """Tools never to offer."""
    disabled: bool = False

    @model_validator(mode="before")
    @classmethod
    def _read(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        if given.get("disabled") is True or given.get("enabled") is False:
            return {"disabled": True}  # Its variables need not be set.
        # Cursor's `auth`, and other editors' `oauth`, set up a sign-in in the editor's browser.
        given = {key: value for key, value in given.items() if value is not None and key != "auth"}
        refuse_near_misses(given, _KEYS)
        if _is_for_a_browser(given.get("oauth")):
            del given["oauth"]
        if isinstance(command := given.get("command"), list) and command:
            given |= {"command": command[0], "args": command[1:] + _listed(given, "args")}
        if isinstance(given.get("tools"), list):
            given.setdefault("includeTools", given["tools"])
        given["disabledTools"] = [name for key in _EXCLUDING for name in _listed(given, key)]
        if given.get("sandboxEnabled"):
            logging.getLogger(__name__).warning(
                "The MCP server %s runs without the editor's sandbox.", given.get("command")
            )
        return given

    @model_validator(mode="after")
    def _check(self) -> Self:
        if not self.disabled and bool(self.command) == bool(self.url):
            raise ValueError("a server needs either a `command` or a `url`")
        if self.url and not self.url.startswith(("http://", "https://")):
            raise ValueError("the url must start with http:// or https://")
        return self

    def offers(self, tool: str) -> bool:
        def among(patterns: list[str]) -> bool:
            return any(tool == each or fnmatchcase(tool, each) for each in patterns)

        return among(self.include) and not among(self.exclude)

    def environment(self) -> dict[str, str]:
        lines = io.StringIO(read_text(Path(self.env_file)) if self.env_file else "")
        values = dotenv_values(stream=lines, interpolate=False) | self.env
        return {name: value for name, value in values.items() if value is not None}


_EXCLUDING = ("disabledTools", "excludeTools")
_KEYS = (
    *("command", "args", "env", "environment", "envFile", "cwd", "type", "timeout"),
    *("url", "serverUrl", "httpUrl", "headers", "oauth", "effects", "disabled", "enabled"),
    *("includeTools", "enabledTools", "tools", *_EXCLUDING),
)


def _listed(given: dict[str, Any], key: str) -> list[Any]:
    if not isinstance(values := given.get(key, []), list):
        raise ValueError(f"`{key}` must be a list")
    return values


def _is_for_a_browser(oauth: Any) -> bool:
    if isinstance(oauth, dict):
        return not oauth.keys() & {"issuer", "client_id", "client_secret"}
    return isinstance(oauth, bool)
