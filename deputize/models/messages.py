"""What a model is asked and what it replies, in one form for every provider."""

from collections.abc import Awaitable, Callable
from typing import Any, Literal

from pydantic import Field, JsonValue

from deputize.errors import ModelError
from deputize.protocol import File
from deputize.schemas.base import Schema
from deputize.schemas.progress import Loading
from deputize.schemas.usage import Usage
from deputize.settings.models import CallFormatName, Effort

LONGER_REPLIES = "Raise its max_tokens, or the setting model_max_tokens."
Report = Callable[[Loading | str], Awaitable[None]]


class ToolCall(Schema):
    id: str = ""
    name: str
    arguments: JsonValue = {}
    """An object, unless the model wrote something else."""


class ToolSpec(Schema):
    name: str
    description: str
    parameters: dict[str, Any]


class Message(Schema):
    role: Literal["system", "user", "assistant", "tool"]
    text: str = ""
    calls: list[ToolCall] = []
    """The calls that the assistant makes, or the one call that a tool's message answers."""
    original: JsonValue = None
    """The provider's own form of a reply. Some want their signed reasoning back unchanged."""
    files: list[File] = Field([], exclude=True)
    """Pictures and PDFs, from the user or from a tool."""


class Request(Schema):
    messages: list[Message]
    tools: list[ToolSpec] = []
    json_schema: dict[str, Any] | None = None
    grammar: str | None = None
    """GBNF that the reply must match. Only `local:` models obey it."""
    odds: bool = False
    """Ask for the likeliest first tokens. Only `local:` models give them."""
    temperature: float | None = None
    seed: int | None = None
    max_tokens: int | None = None
    thinking: Effort | None = None
    on_text: Callable[[str], Awaitable[None]] | None = Field(None, exclude=True)
    """Ask for a stream. This is given the whole visible text so far, whenever that changes.

    The text does not always grow: what turns out to be thinking is taken back.
    """


class Completion(Schema):
    text: str = ""
    calls: list[ToolCall] = []
    cut_off: bool = False
    odds: dict[str, float] = {}
    usage: Usage = Usage(model_calls=1)
    original: JsonValue = None
    priced: bool = Field(True, exclude=True)
    """False if its cost is 0 only because the model's price is unknown."""
    form: CallFormatName | None = None
    """The format in which it was asked for tool calls."""

    def as_message(self) -> Message:
        return Message(role="assistant", text=self.text, calls=self.calls, original=self.original)


class TransientError(ModelError):
    """A failure that another try may not meet."""

    def __init__(self, message: str, retry_after: float | None = None) -> None:
        super().__init__(message)
        self.retry_after = retry_after


class ContextError(ModelError):
    """The request does not fit the model's context."""


class Backend:
    """Where completions come from. It makes one try, and keeps nothing of a task."""

    name: str
    identity = ("deputize", "scripted")
    """Its provider and its model, as traces and metrics name them."""
    local = False
    small = False
    context = 128_000

    def missing_extra(self) -> str | None:
        """What to install before it can be used, if that is known without an import."""
        return None

    async def prepare(self) -> None:
        """Learn the model's context and what it takes, where that needs an import or a request."""

    def takes(self, media_type: str) -> bool | None:
        """Whether it can look at this kind of picture or at a PDF. None if only a try can tell."""
        return False

    async def complete(self, request: Request, report: Report) -> Completion:
        raise NotImplementedError
