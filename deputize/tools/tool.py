"""What a tool is, and how a typed Python function becomes one."""

from __future__ import annotations

import re
from abc import ABC, abstractmethod
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from typing import TYPE_CHECKING, Any, Literal, TypedDict, TypeVar, Unpack, get_args, overload

from deputize.errors import ConfigError
from deputize.files import suggest
from deputize.schemas.usage import Usage

if TYPE_CHECKING:
    from deputize.runtime import Host, TaskContext
    from deputize.settings import Settings

Effect = Literal["read-only", "idempotent", "neither"]
Arguments = dict[str, Any]
T = TypeVar("T")

# The narrowest rule among the model providers.
NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_-]{0,63}")


@dataclass(frozen=True)
class Invocation:
    """One use of a tool."""

    arguments: Arguments
    task: TaskContext
    key: str
    """The same for every try of this call, after a crash or a timeout too."""
    spent: list[Usage] = field(default_factory=list)
    """What the tool adds here is recorded with its result, and counts against the budget."""
    approver: str | None = None
    """The role that approved the call, and so decides whether it is made again."""


@dataclass(frozen=True, kw_only=True)
class Tool:
    """Something that an agent can do. `@tool` makes one from a function."""

    name: str
    description: str
    parameters: dict[str, Any]
    """The JSON Schema of its arguments."""
    run: Callable[[Invocation], Awaitable[Any]]
    effect: Effect = "neither"
    timeout: float = 60
    max_output: int = 8000
    """In characters. The middle of a longer result is left out."""
    cost: float = 0
    """In US dollars a call. It counts against the task's budget."""
    needs_approval: bool = False
    """Ask before every call, whatever the policy allows."""
    check: Callable[[Arguments], Arguments] | None = None
    """Does the work of `checked`, in place of validation against the schema."""

    def __post_init__(self) -> None:
        if not NAME.fullmatch(self.name):
            raise ConfigError(
                f"{self.name!r} cannot name a tool: use up to 64 ASCII letters, digits, _ and -."
            )
        if self.effect not in get_args(Effect):
            raise ConfigError(
                f"The effect of the tool {self.name} is {self.effect!r}; "
                "it must be read-only, idempotent or neither."
            )
        if self.timeout <= 0 or self.max_output <= 0 or self.cost < 0:
            raise ConfigError(
                f"The tool {self.name} needs a timeout and a max_output above 0, "
                "and a cost of 0 or more."
            )

    def checked(self, arguments: Arguments) -> Arguments:
        """The arguments as they will be used. A ValueError says what is wrong with them."""
        return self.check(arguments) if self.check else check_schema(self.parameters, arguments)

    def _can_resume(self, task: TaskContext) -> bool:
        """For the library's own tools: a try that was cut off can go on without acting twice."""
        return False


def check_schema(schema: dict[str, Any], value: T) -> T:
    """Return a value that fits a JSON Schema. A ValueError says where it does not."""
    import jsonschema
    from referencing import Registry
    from referencing.exceptions import Unresolvable

    kind: Any = jsonschema.validators.validator_for(schema, jsonschema.Draft202012Validator)
    try:
        kind.check_schema(schema)
        # With an empty registry, a `$ref` to an address is never fetched.
        errors = kind(schema, registry=Registry()).iter_errors(value)
        problem = jsonschema.exceptions.best_match(errors)
    except (jsonschema.SchemaError, Unresolvable):
        return value  # The schema is at fault, so whoever wrote it must judge the value.
    if problem is not None:
        place = ".".join(map(str, problem.absolute_path))
        raise ValueError(f"{place}: {problem.message[:300]}" if place else problem.message[:300])
    return value


class Toolset(ABC):
    """Tools that hold a resource, or that differ from task to task."""

    names: Sequence[str] = ("*",)
    """The names that its tools may have, with wildcards. They show up a misspelt rule."""

    @asynccontextmanager
    async def running(self, settings: Settings) -> AsyncIterator[None]:
        """Hold what the tools need while the agent is served. A ConfigError stops it starting."""
        yield

    @abstractmethod
    async def tools(self, task: TaskContext) -> Sequence[Tool]:
        """The tools to offer in this task."""

    async def briefing(self, task: TaskContext) -> str:
        """What a model should know before it starts. It follows the agent's instructions."""
        return ""

    async def _migrate(self, host: Host) -> None:  # noqa: B027
        """For the library's own tools that keep a table in the service's database."""


def require_tool(
    user: str,
    name: str,
    arguments: Iterable[str],
    tools: Sequence[Tool],
    toolsets: Sequence[Toolset],
) -> None:
    """Refuse the name of a tool, or of its argument, that an agent cannot have."""
    known = [each.name for each in tools] + [each for some in toolsets for each in some.names]
    if not any(fnmatchcase(name, each) for each in known):
        raise ConfigError(f"{user} names {name!r}{suggest(name, known)}, a tool the agent lacks.")
    for fields in (each.parameters.get("properties") for each in tools if each.name == name):
        for argument in arguments:
            if fields is not None and argument not in fields:
                unknown = f"{argument!r}{suggest(argument, fields)}"
                raise ConfigError(f"{user} names {unknown}, an argument that {name} lacks.")


class _Options(TypedDict, total=False):
    name: str
    description: str
    effect: Effect
    timeout: float
    max_output: int
    cost: float
    needs_approval: bool


@overload
def tool(function: Callable[..., Any], /, **options: Unpack[_Options]) -> Tool: ...
@overload
def tool(**options: Unpack[_Options]) -> Callable[[Callable[..., Any]], Tool]: ...
def tool(
    function: Callable[..., Any] | None = None, /, **options: Unpack[_Options]
) -> Tool | Callable[[Callable[..., Any]], Tool]:
    """Make a tool of a function, async or not. Its hints and docstring describe it to the model.

    A parameter named `idempotency_key`, and one typed `TaskContext`, are filled in by the runtime
    and hidden from the model. Raise ValueError or LookupError to tell the model what went wrong.
    """
    from deputize.tools.signature import Signature

    def make(function: Callable[..., Any]) -> Tool:
        signature = Signature(function)
        named: _Options = {"name": signature.name, "description": signature.description}
        return Tool(
            parameters=signature.schema,
            run=lambda call: signature.run(call.arguments, key=call.key, task=call.task),
            check=signature.check,
            **named | options,
        )

    return make if function is None else make(function)
