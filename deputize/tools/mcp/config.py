"""The `mcpServers` JSON that editors and desktop assistants use."""

from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import AliasChoices, BeforeValidator, ConfigDict, Field, model_validator

from deputize.files import refuse_near_misses
from deputize.schemas.base import Schema, Written
from deputize.tools.tool import Effect
from deputize.tools.variables import Expanded
from deputize.yaml_file import YamlFile

_Value = Annotated[Expanded, BeforeValidator(lambda v: str(v).lower() if type(v) is bool else v)]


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
    env: dict[str, _Value] = Field({}, repr=False)
    cwd: Expanded | None = None
    url: Expanded | None = Field(None, validation_alias=AliasChoices("url", "serverUrl", "httpUrl"))
    """The address of a server that speaks Streamable HTTP."""
    type: Literal["stdio", "http", "streamable-http", "streamable_http", "streamableHttp"] = "stdio"
    headers: dict[str, _Value] = Field({}, repr=False)
    oauth: ClientCredentials | None = None
    timeout: float = Field(60, gt=0)
    """Seconds for a call, and for the server to start."""
    effects: dict[str, Effect] = {}
    """By tool, in place of what the server says of it."""
    disabled: bool = False

    @model_validator(mode="before")
    @classmethod
    def _read(cls, given: Any) -> Any:
        if isinstance(given, dict) and given.get("disabled") is True:
            return {"disabled": True}  # Its variables need not be set.
        if isinstance(given, dict) and given.get("type") == "sse":
            raise ValueError("the SSE transport is not supported; give its Streamable HTTP url")
        refuse_near_misses(given, cls.model_fields)
        return given

    @model_validator(mode="after")
    def _check(self) -> Self:
        if not self.disabled and bool(self.command) == bool(self.url):
            raise ValueError("a server needs either a `command` or a `url`")
        if self.url and not self.url.startswith(("http://", "https://")):
            raise ValueError("the url must start with http:// or https://")
        return self

    def started_in(self, folder: Path) -> "Server":
        """Make its relative paths relative to the file that they were written in."""
        return self.model_copy(update={"cwd": str(folder / Path(self.cwd or ".").expanduser())})


class _File(Schema):
    servers: dict[str, Server] = Field(validation_alias=AliasChoices("mcpServers", "servers"))


def read_servers(path: Path) -> dict[str, Server]:
    servers = YamlFile(path).validate(_File).servers
    return {name: each.started_in(path.absolute().parent) for name, each in servers.items()}
