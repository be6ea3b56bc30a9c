"""The public way to write an agent."""

from __future__ import annotations

import copy
import inspect
import os
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable, Mapping
from contextlib import AsyncExitStack, asynccontextmanager
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from a2a.types import a2a_pb2 as pb

from deputize.errors import ConfigError
from deputize.protocol import DONE
from deputize.schemas.tool_call import TOOL_CALL
from deputize.tools.direct import call_directly, is_tool_call, uncut
from deputize.tools.policy import Policy
from deputize.tools.skills import Skill, SkillFolders
from deputize.tools.tool import Tool, Toolset, require_tool, tool
from deputize.tools.toolbox import Toolbox

if TYPE_CHECKING:
    from deputize.hosting import Service
    from deputize.models.choice import ModelSource
    from deputize.reasoning.strategies import Strategy
    from deputize.runtime import Host, TaskContext

Function = Callable[..., Awaitable[Any] | AsyncIterator[str]]


class Agent:
    """An agent, made from an async function, or from instructions, a model and tools.

        @Agent
        async def shout(task: TaskContext) -> str:
            '''Repeats a message in capitals.'''
            return task.text.upper()

    The function takes the task and, if it has a second parameter, a `Toolbox` of `tools`. What it
    returns is the answer; if it is a generator, what it yields is streamed as the answer.
    """

    def __init__(
        self,
        function: Function | None = None,
        /,
        *,
        name: str = "",
        description: str = "",
        version: str = "1.0.0",
        instructions: str = "",
        opening: str = "",
        model: ModelSource = None,
        strategy: str | dict[str, Any] | Strategy = "react",
        acceptance: Mapping[str, Any] | None = None,
        tools: Iterable[Tool | Toolset | Callable[..., Any]] = (),
        policy: Policy | None = None,
        callable_tools: Iterable[str] = (),
        skills: Iterable[Skill | str | os.PathLike[str]] = (),
        input_modes: Iterable[str] = ("text/plain", "application/json", "*/*"),
        output_modes: Iterable[str] = ("text/plain", "application/json"),
        direct: bool = False,
    ) -> None:
        self.name = name
        self.description = description
        self._version = version
        self._policy = policy
        self._modes = list(input_modes), list(output_modes)
        self._direct = direct
        given = [as_tool(each) for each in tools]
        self._tools = [each for each in given if isinstance(each, Tool)]
        self._toolsets = [each for each in given if isinstance(each, Toolset)]
        skills = [skills] if isinstance(skills, str) else list(skills)
        self._skills = [each for each in skills if isinstance(each, Skill)]
        if paths := [Path(each) for each in skills if not isinstance(each, Skill)]:
            folders = SkillFolders(paths)
            self._toolsets.append(folders)
            self._skills += folders.skills
        _refuse_doubles("tools", [each.name for each in self._tools])
        _refuse_doubles("skills", [each.id for each in self._skills])
        if policy:
            policy.check_names(self._tools, self._toolsets)
        self._callable = [callable_tools] if isinstance(callable_tools, str) else [*callable_tools]
        for pattern in self._callable:
            if not set(pattern) & set("*?["):
                require_tool("callable_tools", pattern, (), self._tools, self._toolsets)
        self._function: Function | None = None
        self._takes_toolbox = self._instructed = bool(instructions.strip())
        if self._instructed:
            from deputize.instructed import Instructed, read_check
            from deputize.reasoning.strategies import read_strategy

            strategy = read_strategy(strategy)
            for expert in getattr(strategy, "experts", ()):
                require_tool("The strategy", expert, (), self._tools, self._toolsets)
            self._function = Instructed(
                instructions=instructions,
                opening=opening,
                model=model,
                strategy=strategy,
                acceptance=read_check(acceptance, self._tools, self._toolsets),
                toolsets=self._toolsets,
            ).run
        elif opening or model or acceptance or strategy != "react":
            raise ConfigError(
                "opening, model, strategy and acceptance are for an agent with instructions. "
                "A function uses deputize.Model or deputize.solve."
            )
        if function is not None:
            self._adopt(function)

    def __call__(self, function: Function, /) -> Agent:
        """Let `@Agent(name=...)` decorate a function."""
        agent = copy.copy(self)
        agent._adopt(function)
        return agent

    def __repr__(self) -> str:
        return f"<Agent {self.name}>"

    def _adopt(self, function: Function) -> None:
        if self._instructed:
            raise ConfigError("An agent takes a function or instructions, not both.")
        if self._function is not None:
            raise ConfigError(
                f"The agent {self.name} cannot be called. Serve it and send it a task."
            )
        if not (inspect.iscoroutinefunction(function) or inspect.isasyncgenfunction(function)):
            raise ConfigError("An agent's function must be `async def`; other options go by name.")
        parameters = inspect.signature(function).parameters.values()
        count = sum(each.default is each.empty for each in parameters)
        if count not in (1, 2):
            raise ConfigError("An agent's function must take (task) or (task, toolbox).")
        self._function, self._takes_toolbox = function, count == 2
        self.name = self.name or getattr(function, "__name__", "").strip("_").replace("_", "-")
        summary = (inspect.getdoc(function) or "").partition("\n\n")[0]
        self.description = self.description or " ".join(summary.split())

    def _service(self) -> Service:
        from deputize.hosting import Service
        from deputize.runtime import FunctionDriver
        from deputize.tools.agents import AgentTool, connect_tool

        if not self.name.strip():
            raise ConfigError("An agent needs a name.")
        if self._function is None:
            raise ConfigError(f"The agent {self.name} needs a function or instructions.")
        agents = [each for each in self._toolsets if isinstance(each, AgentTool)]
        connect = partial(connect_tool, agents) if agents else None
        return Service(
            name=self.name,
            card=self._card(),
            driver=FunctionDriver(self._run, direct=self._direct, connect=connect),
            lifespan=self._lifespan,
        )

    def _card(self) -> pb.AgentCard:
        description = self.description or f"The {self.name} agent."
        done = pb.AgentExtension(uri=DONE, description="It can be told what it has already done.")
        capabilities = pb.AgentCapabilities(extensions=[done] if self._instructed else [])
        if self._callable:
            capabilities.extensions.add(
                uri=TOOL_CALL,
                description="A plan can call these tools with no model.",
                params={"tools": self._callable},
            )
        return pb.AgentCard(
            capabilities=capabilities,
            name=self.name,
            description=description,
            version=self._version,
            default_input_modes=self._modes[0],
            default_output_modes=self._modes[1],
            skills=[
                pb.AgentSkill(
                    id=skill.id,
                    name=skill.name or skill.id,
                    description=skill.description,
                    tags=skill.tags or [skill.id],  # A2A requires at least one.
                    examples=skill.examples,
                )
                for skill in self._skills or [Skill(id=self.name, description=description)]
            ],
        )

    @asynccontextmanager
    async def _lifespan(self, host: Host) -> AsyncIterator[None]:
        async with AsyncExitStack() as stack:
            for toolset in self._toolsets:
                await toolset._migrate(host)
                await stack.enter_async_context(toolset.running(host.settings))
            yield

    async def _run(self, task: TaskContext) -> Any:
        offered = [each for toolset in self._toolsets for each in await toolset.tools(task)]
        # A toolset may gain a tool whose name an agent has already given to one of its own.
        tools = [each for each in offered if all(each.name != own.name for own in self._tools)]
        tools, is_call = [*self._tools, *tools], is_tool_call(task)
        toolbox = Toolbox(task, uncut(tools, task) if is_call else tools, policy=self._policy)
        try:
            answer = await (self._call_tool if is_call else self._answer)(task, toolbox)
        except Exception:
            # A task that failed may have acted all the same.
            await self._attach_evidence(task, toolbox)
            raise
        await self._attach_evidence(task, toolbox)
        return answer

    async def _call_tool(self, task: TaskContext, toolbox: Toolbox) -> Any:
        if self._instructed:
            from deputize.instructed import done_before

            toolbox._try_again(done_before(task), ask=True)  # As its card promises.
        await call_directly(task, toolbox, self._callable)

    async def _answer(self, task: TaskContext, toolbox: Toolbox) -> Any:
        assert self._function is not None
        result = self._function(task, toolbox) if self._takes_toolbox else self._function(task)
        if isinstance(result, AsyncIterator):
            await task.stream("answer", result)
            return None
        return await result

    async def _attach_evidence(self, task: TaskContext, toolbox: Toolbox) -> None:
        # To a reviewer, an empty list says that a model answered without looking anything up.
        evidence = [*toolbox._missed(), *toolbox.evidence]
        if evidence or self._tools or self._toolsets or self._instructed:
            await task.attach("evidence", {"evidence": evidence})


def as_tool(given: object) -> Tool | Toolset:
    if isinstance(given, Tool | Toolset):
        return given
    if isinstance(given, Agent):
        raise ConfigError(
            f"To use {given.name} as a tool, serve it and give AgentTool its address."
        )
    if isinstance(given, type) or not callable(given):
        raise ConfigError(f"{given!r} is not a tool. Give a function, a Tool or a Toolset.")
    return tool(given)


def _refuse_doubles(kind: str, names: list[str]) -> None:
    for name in names:
        if names.count(name) > 1:
            raise ConfigError(f"Two {kind} are named {name}. Rename one.")
