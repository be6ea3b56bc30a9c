"""Running one step of a plan: its condition, approval, routing, map, vote or improving loop."""

import asyncio
from collections import Counter
from collections.abc import Coroutine, Iterable
from dataclasses import dataclass, replace
from typing import Any

from a2a.types import a2a_pb2 as pb

from deputize.protocol import Part, files_of, to_part
from deputize.schemas.plan import Improve, Step
from deputize.schemas.usage import Usage

from .delegate import delegate
from .desk import Call, Desk
from .errors import StepError
from .handover import needed_parts
from .output import Output
from .reuse import Shelf
from .scope import Scope, passes, plain

_Target = tuple[str | None, str | None]
_BACKGROUND = ("conversation", "clarification", "rejected")


@dataclass(frozen=True)
class Result:
    output: Output
    agent: str
    input: str
    usage: Usage


@dataclass(frozen=True)
class StepRun:
    desk: Desk
    step: Step
    round: int
    further: list[pb.Part]
    """What follows the input and the needed outputs: the goal's files, a reviewer's words."""
    shelf: Shelf
    planned: bool
    feeds_step: bool

    async def run(self, scope: Scope) -> Result:
        step = self.step
        if step.for_each is None:
            await self._approve([scope])
            return await self._perform(step.id, scope)
        scopes = [scope.having(item=item) for item in scope.items(step.for_each)]
        if len(scopes) > (limit := self.desk.settings.max_plan_steps):
            raise StepError(f"Its list has more than {limit} items (max_plan_steps).")
        await self._approve(scopes)
        results = await _all(self._part(f"{step.id}[{i}]", each) for i, each in enumerate(scopes))
        texts = [result.output.text for result in results]
        files = [file for result in results for file in files_of(result.output.parts)]
        return _combine(results, ["\n".join(texts), texts, *files])

    async def _approve(self, scopes: list[Scope]) -> None:
        step = self.step
        if not (step.approve and scopes):
            return
        work = [
            {"agent": self._shown_target(scope), "input": scope.render(step.input)}
            for scope in scopes
        ]
        lines = "\n".join(f"{each['agent']}: {each['input']}" for each in work)
        text = f"Approve step {step.id}?\n{lines}"
        words = await self.desk.refusal(f"{self.round}:{step.id} approve", step.id, text, work)
        if words is not None:
            raise StepError(f"The caller denied it. {words}".strip(), final=True)

    async def _part(self, label: str, scope: Scope) -> Result:
        return await self._announced(label, self._perform(label, scope))

    async def _announced(self, label: str, work: Coroutine[Any, Any, Result]) -> Result:
        key = f"{self.round}:{label}"
        try:
            result = await work
        except StepError as error:
            self.desk.announce(key, label, "failed", str(error))
            raise
        text, agent, usage = result.output.text, result.agent, result.usage
        self.desk.announce(key, label, "completed", text, agent=agent, usage=usage)
        return result

    async def _perform(self, label: str, scope: Scope) -> Result:
        step = self.step
        parts = [to_part(scope.render(step.input)), *needed_parts(step, scope.outputs)]
        parts += self.further
        if isinstance(step.votes, list):
            return await self._vote(label, [(agent, None) for agent in step.votes], parts)
        target = self._target(scope)
        if step.votes:
            return await self._vote(label, [target] * step.votes, parts)
        if step.improve:
            return await self._improve(label, target, parts, step.improve, scope)
        return await self._call(label, target, parts)

    def _target(self, scope: Scope) -> _Target:
        step = self.step
        if step.route is not None:
            value = scope.render(step.route.value)
            routes = {plain(key): agent for key, agent in step.route.agents.items()}
            if agent := routes.get(plain(value)):
                return agent, None
            if not (step.agent or step.skill):
                raise StepError(f"There is no route for {value[:80]!r}, only {', '.join(routes)}.")
        return step.agent, step.skill

    def _shown_target(self, scope: Scope) -> str:
        votes = self.step.votes
        return ", ".join(votes if isinstance(votes, list) else filter(None, self._target(scope)))

    async def _vote(self, label: str, voters: list[_Target], parts: list[pb.Part]) -> Result:
        """A voter that fails is left out, if most of them answer. A tie goes to the first."""
        labels = [f"{label}[{index}]" for index in range(len(voters))]
        outcomes = await _settle(
            self._announced(each, self._call(each, voter, parts))
            for each, voter in zip(labels, voters, strict=True)
        )
        results = [outcome for outcome in outcomes if isinstance(outcome, Result)]
        if 2 * len(results) <= len(voters):
            raise _first_error(outcomes)
        [(winning, _)] = Counter(plain(result.output.text) for result in results).most_common(1)
        winner = next(result for result in results if plain(result.output.text) == winning)
        return replace(winner, usage=_total(results))

    async def _improve(
        self, label: str, target: _Target, parts: list[pb.Part], loop: Improve, scope: Scope
    ) -> Result:
        results: list[Result] = []
        notes: list[pb.Part] = []
        for number in range(1, loop.rounds + 1):
            writing, judging = f"{label}[draft {number}]", f"{label}[critic {number}]"
            draft = await self._announced(writing, self._call(writing, target, [*parts, *notes]))
            question = [to_part(scope.having(draft=draft.output.text).render(loop.input))]
            critic = replace(self, feeds_step=False)._call(judging, (loop.agent, None), question)
            critique = await self._announced(judging, critic)
            results += [draft, critique]
            words = critique.output.text
            if passes(loop.until, words):
                return replace(draft, usage=_total(results))
            feedback = f"Your last draft:\n{draft.output.text}\n\nWhat to improve:\n{words}"
            notes = [to_part(Part(feedback, "feedback"))]
        self.desk.attach(f"{self.round}:{label} draft", self.step.id, draft.output.parts)
        raise StepError(f"No draft passed in {loop.rounds} rounds. The critic said: {words[:1000]}")

    async def _call(self, label: str, target: _Target, parts: list[pb.Part]) -> Result:
        step = self.step
        call = Call(
            key=f"{self.round}:{label}",
            label=label,
            agent=target[0],
            skill=target[1],
            parts=parts,
            timeout=step.timeout,
            retries=step.retries,
            idempotent=step.idempotent,
            # An agent that was named has always had `earlier`, so stored signatures include it.
            background=(*_BACKGROUND, "earlier") if self.planned else _BACKGROUND,
            feeds_step=self.feeds_step,
        )
        if kept := self.shelf.find(call.signature, label, renamed=self.planned):
            return Result(kept.ended.output, kept.agent, parts[0].text, Usage())
        done = await delegate(self.desk, call)
        return Result(done.output, done.agent, parts[0].text, done.usage)


async def _settle(works: Iterable[Coroutine[Any, Any, Result]]) -> list[Result | StepError]:
    """Run all at once, each to its end, so that a retry of the task can reuse what finished."""

    async def outcome(work: Coroutine[Any, Any, Result]) -> Result | StepError:
        try:
            return await work
        except StepError as error:
            return error

    async with asyncio.TaskGroup() as group:
        tasks = [group.create_task(outcome(work)) for work in works]
    return [task.result() for task in tasks]


async def _all(works: Iterable[Coroutine[Any, Any, Result]]) -> list[Result]:
    outcomes = await _settle(works)
    results = [outcome for outcome in outcomes if isinstance(outcome, Result)]
    if len(results) < len(outcomes):
        raise _first_error(outcomes)
    return results


def _first_error(outcomes: list[Result | StepError]) -> StepError:
    """One that forbids a new plan comes before any that does not."""
    errors = [outcome for outcome in outcomes if isinstance(outcome, StepError)]
    return max(errors, key=lambda error: error.final)


def _combine(results: list[Result], contents: list[Any]) -> Result:
    evidence = [each for result in results for each in result.output.evidence or []]
    given = any(result.output.evidence is not None for result in results)
    output = Output([to_part(content) for content in contents], evidence if given else None)
    agents = ", ".join(dict.fromkeys(result.agent for result in results))
    return Result(output, agents, "\n".join(result.input for result in results), _total(results))


def _total(results: list[Result]) -> Usage:
    return sum((result.usage for result in results), Usage())
