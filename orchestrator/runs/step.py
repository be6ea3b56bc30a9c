"""Running one step of a plan: its approval, routing, map, vote or improving loop."""

import asyncio
from collections import Counter
from collections.abc import Coroutine, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from a2a.types import a2a_pb2 as pb

from deputize.protocol import File, Part, files_of, from_part, text_of, to_part
from deputize.runtime import announce, ask_approval
from deputize.schemas.plan import Improve, Step
from deputize.schemas.template import references
from deputize.schemas.usage import Usage

from .actions import Action, acted
from .calls import AgentCall, call_agent, signature_of
from .context import RunContext, StepError
from .reuse import FinishedCalls
from .values import Output, Values, passes, plain

_BACKGROUND = ("conversation", "clarification", "rejected")
_Target = tuple[str | None, str | None]


@dataclass(frozen=True)
class StepResult:
    output: Output
    agent: str
    input: str
    usage: Usage


@dataclass(frozen=True)
class StepRun:
    context: RunContext
    step: Step
    round: int
    further: list[pb.Part]
    """What follows the input and the needed outputs: the goal's files, a reviewer's words."""
    finished_calls: FinishedCalls
    feeds_step: bool
    input_room: int
    """How much of its input is kept for the planner and the reviewer, who get all at once."""

    async def run(self, values: Values) -> StepResult:
        step = self.step
        following = [*_needed_parts(step, values.outputs), *self.further]
        if step.for_each is None:
            await self._approve([values])
            return await self._perform(step.id, values, following, self.input_room)
        listed = values.items(step.for_each, self.context.settings.max_plan_steps)
        items = [values.having(item=item) for item in listed]
        await self._approve(items)
        labelled = {f"{step.id}[{index}]": each for index, each in enumerate(items)}
        room = self.input_room // max(len(items), 1)
        results = await _all(
            self._announced(label, self._perform(label, each, following, room))
            for label, each in labelled.items()
        )
        texts = [result.output.text for result in results]
        files = [file for result in results for file in files_of(result.output.parts)]
        return _combine(results, ["\n".join(texts), texts, *files])

    async def _approve(self, items: list[Values]) -> None:
        step = self.step
        if not (step.approve and items):
            return
        size, limit = sum(values.size(step.input) for values in items), items[0].max_bytes
        if size > limit:
            raise StepError(
                f"Its inputs take {size:,} bytes, and an approval can show {limit:,} "
                "(max_body_bytes)."
            )
        work = [
            {"agent": self._shown_target(values), "input": values.render(step.input)}
            for values in items
        ]
        lines = "\n".join(f"{each['agent']}: {each['input']}" for each in work)
        text = f"Approve step {step.id}?\n{lines}"
        key = f"{self.round}:{step.id} approve"
        reply = await ask_approval(self.context.turn, key, step.id, text, work)
        if not reply.approve:
            raise StepError(f"The caller denied it. {reply.text}".strip(), final=True)

    async def _announced(self, label: str, work: Coroutine[Any, Any, StepResult]) -> StepResult:
        key = f"{self.round}:{label}"
        try:
            result = await work
        except StepError as error:
            announce(self.context.turn, key, label, "failed", str(error))
            raise
        text, agent, usage = result.output.text, result.agent, result.usage
        announce(self.context.turn, key, label, "completed", text, agent=agent, usage=usage)
        return result

    async def _perform(
        self, label: str, values: Values, following: list[pb.Part], input_room: int
    ) -> StepResult:
        template = self.step.input
        async with self.context.bytes_filled_in.hold(values.size(template)):
            result = await self._dispatch(
                label, values, [to_part(values.render(template)), *following]
            )
        return replace(result, input=result.input[:input_room])

    async def _dispatch(self, label: str, values: Values, parts: list[pb.Part]) -> StepResult:
        step = self.step
        if isinstance(step.votes, list):
            return await self._vote(label, [(agent, None) for agent in step.votes], parts)
        target = self._target(values)
        if step.votes:
            return await self._vote(label, [target] * step.votes, parts)
        if step.improve:
            return await self._improve(label, target, parts, step.improve, values)
        return await self._call(label, target, parts)

    def _target(self, values: Values) -> _Target:
        step = self.step
        if step.route is not None:
            value = values.render(step.route.value)
            routes = {plain(key): agent for key, agent in step.route.agents.items()}
            if agent := routes.get(plain(value)):
                return agent, None
            if not (step.agent or step.skill):
                raise StepError(f"There is no route for {value[:80]!r}, only {', '.join(routes)}.")
        return step.agent, step.skill

    def _shown_target(self, values: Values) -> str:
        votes = self.step.votes
        return ", ".join(votes if isinstance(votes, list) else filter(None, self._target(values)))

    async def _vote(self, label: str, voters: list[_Target], parts: list[pb.Part]) -> StepResult:
        """A voter that fails is left out, if most of them answer. A tie goes to the first."""
        labels = [f"{label}[{index}]" for index in range(len(voters))]
        outcomes = await _settle(
            self._announced(each, self._call(each, voter, parts))
            for each, voter in zip(labels, voters, strict=True)
        )
        results = [outcome for outcome in outcomes if isinstance(outcome, StepResult)]
        if 2 * len(results) <= len(voters):
            raise _first_error(outcomes)
        [(winning, _)] = Counter(plain(result.output.text) for result in results).most_common(1)
        winner = next(result for result in results if plain(result.output.text) == winning)
        return replace(winner, usage=_total(results))

    async def _improve(
        self, label: str, target: _Target, parts: list[pb.Part], loop: Improve, values: Values
    ) -> StepResult:
        results: list[StepResult] = []
        notes: list[pb.Part] = []
        drafted: list[Action] = []
        for number in range(1, loop.rounds + 1):
            writing, judging = f"{label}[draft {number}]", f"{label}[critic {number}]"
            writer = self._call(writing, target, [*parts, *notes], drafted)
            draft = await self._announced(writing, writer)
            if evidence := acted(draft.output.evidence):
                drafted = [*drafted, Action(part=writing, agent=draft.agent, evidence=evidence)]
            question = [to_part(values.having(draft=draft.output.text).render(loop.input))]
            critic = replace(self, feeds_step=False)._call(judging, (loop.agent, None), question)
            critique = await self._announced(judging, critic)
            results += [draft, critique]
            words = critique.output.text
            if passes(loop.until, words):
                return replace(draft, usage=_total(results))
            feedback = f"Your last draft:\n{draft.output.text}\n\nWhat to improve:\n{words}"
            notes = [to_part(Part(feedback, "feedback"))]
        self.context.attach(f"{self.round}:{label} draft", self.step.id, draft.output.parts)
        raise StepError(f"No draft passed in {loop.rounds} rounds. The critic said: {words[:1000]}")

    async def _call(
        self, label: str, target: _Target, parts: list[pb.Part], drafted: Sequence[Action] = ()
    ) -> StepResult:
        step, planned = self.step, self.context.request.planned
        call = AgentCall(
            key=f"{self.round}:{label}",
            label=label,
            agent=target[0],
            skill=target[1],
            parts=parts,
            timeout=step.timeout,
            retries=step.retries,
            idempotent=step.idempotent,
            # An agent that was named has always had `earlier`, so stored signatures include it.
            background=(*_BACKGROUND, "earlier") if planned else _BACKGROUND,
            feeds_step=self.feeds_step,
            artifact=label if label == step.id else None,
        )
        signature, actions = await signature_of(self.context, call), self.context.actions
        if kept := self.finished_calls.find(signature, label, renamed=planned):
            actions.reuse(signature)
            output = Output(kept.ended.unpacked, kept.ended.evidence)
            return StepResult(output, kept.agent, parts[0].text, Usage())
        reusable = self.finished_calls.signatures
        earlier = [*actions.of_step(label, reusable), *drafted]
        done = await call_agent(self.context, call, earlier, actions.left_out(reusable))
        return StepResult(done.output, done.agent, parts[0].text, done.usage)


async def _settle(works: Iterable[Coroutine[Any, Any, StepResult]]) -> list[StepResult | StepError]:
    """Run all at once, each to its end, so that a retry of the task can reuse what finished."""

    async def outcome(work: Coroutine[Any, Any, StepResult]) -> StepResult | StepError:
        try:
            return await work
        except StepError as error:
            return error

    async with asyncio.TaskGroup() as group:
        tasks = [group.create_task(outcome(work)) for work in works]
    return [task.result() for task in tasks]


async def _all(works: Iterable[Coroutine[Any, Any, StepResult]]) -> list[StepResult]:
    outcomes = await _settle(works)
    results = [outcome for outcome in outcomes if isinstance(outcome, StepResult)]
    if len(results) < len(outcomes):
        raise _first_error(outcomes)
    return results


def _first_error(outcomes: list[StepResult | StepError]) -> StepError:
    """One that forbids a new plan comes before any that does not."""
    errors = [outcome for outcome in outcomes if isinstance(outcome, StepError)]
    return max(errors, key=lambda error: error.final)


def _combine(results: list[StepResult], contents: list[Any]) -> StepResult:
    evidence = [each for result in results for each in result.output.evidence or []]
    given = any(result.output.evidence is not None for result in results)
    output = Output([to_part(content) for content in contents], evidence if given else None)
    agents = ", ".join(dict.fromkeys(result.agent for result in results))
    return StepResult(
        output, agents, "\n".join(result.input for result in results), _total(results)
    )


def _total(results: list[StepResult]) -> Usage:
    return sum((result.usage for result in results), Usage())


def _needed_parts(step: Step, outputs: Mapping[str, Output]) -> list[pb.Part]:
    """The outputs that a step needs, but for what its input already quotes."""
    quoted = {ref[1] for ref in references(step.input) if ref[0] == "steps"}
    quoted_data = {ref[1] for ref in references(step.input) if ref[0::2][:2] == ("steps", "data")}
    parts = []
    # A step that only decides whether, where or how often this one runs is not shown to it.
    for need in dict.fromkeys(
        [*step.needs, *(each for each in step.dependencies if each in quoted)]
    ):
        output = outputs.get(need, Output())
        data_shown = need in quoted_data or (need in quoted and not text_of(output.parts))
        for part in output.parts:
            if part.HasField("text"):
                shown = need in quoted
            else:
                shown = data_shown and not isinstance(from_part(part).content, File)
            if not shown:
                parts.append(to_part(Part(part, f"step:{need}")))
    return parts
