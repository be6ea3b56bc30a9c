"""Running one step of a plan: its approval, routing, map, vote or improving loop."""

import asyncio
from collections import Counter
from collections.abc import Coroutine, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from a2a.types import a2a_pb2 as pb

from deputize.errors import TaskError
from deputize.protocol import File, Part, from_part, text_of, to_part
from deputize.runtime import announce, ask_approval
from deputize.schemas.plan import Improve, Step, Test
from deputize.schemas.progress import Note, ToolReturned
from deputize.schemas.template import references
from deputize.schemas.usage import Usage

from .actions import Action, acted
from .calls import AgentCall, call_agent, signature_of
from .conditions import compare, plain
from .context import RunContext, StepError
from .results import StepResult, gather, total_usage
from .reuse import FinishedCalls
from .values import Output, Values

_BACKGROUND = ("conversation", "clarification", "rejected")
_Target = tuple[str | None, str | None]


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

    def is_wanted(self, values: Values) -> bool:
        """Whether the conditions on the whole step hold."""
        if not self.step.conditions:
            return True
        # A new release may read a text otherwise, and must not undo what an earlier one decided.
        key, wrote = f"{self.round}:{self.step.id}", self.context.turn.writer.wrote
        if wrote(f"{key} approve waiting") or self.context.has_sent(key):
            return True
        return not wrote(f"{key} skipped") and self._holds(self.step.id, values, of_item=False)

    async def run(self, values: Values) -> StepResult:
        step = self.step
        following = [*_needed_parts(step, values.outputs), *self.further]
        if step.for_each is None:
            await self._approve(step.id, [values])
            return await self._perform(step.id, values, following, self.input_room)
        listed = values.items(step.for_each, self.context.settings.max_plan_steps)
        items, spare = {f"{step.id}[{n}]": i for n, i in enumerate(listed)}, step.on_error != "fail"
        chosen, errors = self._choose({at: values.having(item=item) for at, item in items.items()})
        if errors and step.needs_approval and step.approve != "each" and not spare:
            chosen = {}  # Nobody is asked to approve a whole list that is known to fail.
        return gather(items, errors | await self._run_items(chosen, following), spare=spare)

    def _holds(self, label: str, values: Values, *, of_item: bool) -> bool:
        return all(
            self._passes(label, f"when {at}", each, values.render(each.value))
            for at, each in enumerate(self.step.conditions)
            if each.tests_item == of_item
        )

    def _passes(self, label: str, name: str, test: Test, text: str) -> bool:
        comparison = compare(test, text)
        if comparison.note:
            note = Note(step=label, text=comparison.note)
            self.context.turn.report(note, f"{self.round}:{label} {name}")
        return comparison.holds

    def _choose(
        self, items: Mapping[str, Values]
    ) -> tuple[dict[str, Values], dict[str, StepError]]:
        """The items to run, and those that cannot be. The others do not meet the conditions."""
        chosen, errors = {}, {}
        for label, values in items.items():
            turn, key = self.context.turn, f"{self.round}:{label}"
            try:
                if not self._holds(label, values, of_item=True):
                    announce(turn, key, label, "skipped", "Its condition is false.")
                    continue
                if self.step.needs_approval:
                    values.size_of(self.step)
                    self._shown_target(values)
                chosen[label] = values
            except StepError as error:
                errors[label] = error
                announce(turn, key, label, "failed", str(error))
        return chosen, errors

    async def _run_items(
        self, items: Mapping[str, Values], following: list[pb.Part]
    ) -> dict[str, StepResult | StepError]:
        step, limit = self.step, self.context.settings.max_map_output_bytes
        room, size = self.input_room // max(len(items), 1), 0
        if step.approve == "each":
            self._check_shown(list(items.values()))
        else:
            await self._approve(step.id, list(items.values()))

        async def run_item(label: str, values: Values) -> StepResult:
            nonlocal size
            if step.approve == "each" and not await self._has_finished(label, values, following):
                await self._approve(label, [values])
            result = await self._perform(label, values, following, room)
            size += sum(part.ByteSize() for part in result.output.parts)
            if size > limit:
                # Like a budget, this stops the whole run, so that no more is sent or received.
                raise TaskError(
                    f"The outputs of step {step.id} take more than {limit:,} bytes "
                    "(max_map_output_bytes)."
                )
            return result

        outcomes = await _settle(
            self._announced(label, run_item(label, values)) for label, values in items.items()
        )
        return dict(zip(items, outcomes, strict=True))

    async def _has_finished(self, label: str, values: Values, following: list[pb.Part]) -> bool:
        """Whether an earlier try did this item. Nothing will be sent, so nobody need be asked."""
        if not self.finished_calls.signatures:
            return False
        parts = [to_part(values.input_of(self.step)), *following]
        call = self._agent_call(label, self._target(values), parts)
        signature, planned = await signature_of(self.context, call), self.context.request.planned
        return self.finished_calls.find(signature, label, renamed=planned) is not None

    def _check_shown(self, items: list[Values]) -> None:
        size = sum(values.size_of(self.step) for values in items)
        if size > (limit := self.context.settings.max_body_bytes):
            raise StepError(
                f"Its inputs take {size:,} bytes, and an approval can show {limit:,} "
                "(max_body_bytes)."
            )

    async def _approve(self, label: str, items: list[Values]) -> None:
        step = self.step
        if not (step.needs_approval and items):
            return
        self._check_shown(items)
        work = [
            {"agent": self._shown_target(values), "input": values.input_of(step)}
            for values in items
        ]
        lines = "\n".join(f"{each['agent']}: {each['input']}" for each in work)
        text = f"Approve step {label}?\n{lines}"
        key = f"{self.round}:{label} approve"
        turn, timeout = self.context.turn, step.approval_timeout
        reply = await ask_approval(
            turn, key, label, text, work, approver=step.approver, timeout=timeout
        )
        if not reply.approve:
            raise StepError(reply.describe(), final=True, denied=True)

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
        async with self.context.bytes_filled_in.hold(values.size_of(self.step)):
            parts = [to_part(values.input_of(self.step)), *following]
            result = await self._dispatch(label, values, parts)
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
        return replace(winner, usage=total_usage(results))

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
            if self._passes(judging, "until", loop.until, words):
                return replace(draft, usage=total_usage(results))
            feedback = f"Your last draft:\n{draft.output.text}\n\nWhat to improve:\n{words}"
            notes = [to_part(Part(feedback, "feedback"))]
        self.context.attach(f"{self.round}:{label} draft", self.step.id, draft.output.parts)
        raise StepError(f"No draft passed in {loop.rounds} rounds. The critic said: {words[:1000]}")

    def _agent_call(self, label: str, target: _Target, parts: list[pb.Part]) -> AgentCall:
        step, planned = self.step, self.context.request.planned
        return AgentCall(
            key=f"{self.round}:{label}",
            label=label,
            agent=target[0],
            skill=target[1],
            tool=step.tool,
            parts=parts,
            timeout=step.timeout,
            retries=step.retries,
            idempotent=step.idempotent,
            # An agent that was named has always had `earlier`, so stored signatures include it.
            background=(*_BACKGROUND, "earlier") if planned else _BACKGROUND,
            feeds_step=self.feeds_step,
            artifact=label if label == step.id else None,
            approver=step.approver,
        )

    async def _call(
        self, label: str, target: _Target, parts: list[pb.Part], drafted: Sequence[Action] = ()
    ) -> StepResult:
        call, planned = self._agent_call(label, target, parts), self.context.request.planned
        signature, actions = await signature_of(self.context, call), self.context.actions
        if kept := self.finished_calls.find(signature, label, renamed=planned):
            actions.reuse(signature)
            # No agent is called, so none would report what the kept output rests on.
            for number, evidence in enumerate(kept.ended.evidence or ()):
                returned = ToolReturned(step=label, call=f"kept {number}", evidence=evidence)
                self.context.turn.report(returned, f"{call.key} kept {number}")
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


def _first_error(outcomes: list[StepResult | StepError]) -> StepError:
    """One that forbids a new plan comes before any that does not."""
    errors = [outcome for outcome in outcomes if isinstance(outcome, StepError)]
    return max(errors, key=lambda error: error.final)


def _needed_parts(step: Step, outputs: Mapping[str, Output]) -> list[pb.Part]:
    """The outputs that a step needs, but for what its input already quotes."""
    cited = [ref for text in step.work_templates for ref in references(text) if ref[0] == "steps"]
    quoted = {ref[1] for ref in cited if ref[2] != "errors"}
    quoted_data = {ref[1] for ref in cited if ref[2] in ("data", "results")}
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
