"""Getting one piece of work done: the choice of agent, retries, and the rest of its pool."""

import asyncio
import base64
import hashlib
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import count

from a2a.types import a2a_pb2 as pb

from deputize.errors import DeputizeError
from deputize.files import suggest
from deputize.protocol import Part, from_struct, label_of, to_part
from deputize.remote.errors import OutcomeUnknownError
from deputize.remote.peer import Peer
from deputize.retry import backoff
from deputize.runtime import Answers, Begun, Delegation, Ended, Sent, ask_approval
from deputize.schemas.base import Schema
from deputize.schemas.evidence import Evidence
from deputize.schemas.progress import Note
from deputize.schemas.questions import Question, Reply
from deputize.schemas.tool_call import TOOL_CALL, is_callable
from deputize.schemas.usage import Usage

from ..registry import Registry
from .actions import Action, acted
from .byte_limit import SMALL_BYTES
from .context import RunContext, StepError
from .remote_contexts import RemoteContext, find_context, holder_first
from .values import Output


@dataclass(frozen=True, kw_only=True)
class AgentCall:
    """One piece of work for an agent. Each attempt at it is a delegation."""

    key: str
    """Names it in the ledger. It is the same whenever the run is resumed."""
    label: str | None
    """Names it to the caller: a step, or a part of one. The planner's has none."""
    agent: str | None = None
    skill: str | None = None
    tool: str | None = None
    """The tool that the first part calls, if it is no message for a model."""
    parts: list[pb.Part]
    timeout: float
    retries: int = 0
    idempotent: bool = False
    background: Collection[str] = ()
    """The labels of parts that help with the work, and do not make it other work."""
    feeds_step: bool = False
    """Its output is for another step, and is not the run's answer."""
    artifact: str | None = None
    """The run's artifact that shows its text as it is written."""
    approver: str | None = None
    """The role that approved the work, and so decides whether it is done again."""

    @cached_property
    def work(self) -> list[pb.Part]:
        """The parts without the background."""
        return [part for part in self.parts if label_of(part) not in self.background]

    @cached_property
    def signature(self) -> str:
        """Two calls are the same work if the same agent is sent the same work."""
        work = pb.Artifact(parts=self.work).SerializeToString(deterministic=True)
        digest = hashlib.sha256(f"{self.agent} {self.skill} ".encode())
        digest.update(base64.b64encode(work))
        return digest.hexdigest()[:32]

    @cached_property
    def size(self) -> int:
        return sum(part.ByteSize() for part in self.parts)


@dataclass(frozen=True)
class CallResult:
    output: Output
    agent: str
    usage: Usage
    replied: Sequence[tuple[Question, Reply]]


class GaveUp(Schema):
    """The ledger's entry for a call that failed. It is stored under this class's name."""

    reason: str
    final: bool
    denied: bool = False
    evidence: list[Evidence] = []


async def signature_of(context: RunContext, call: AgentCall) -> str:
    """Signing reads every part, so large calls take turns, with other work in between."""
    if call.size < SMALL_BYTES:
        return call.signature
    with context.turn.activity.busy():
        async with context.signing:
            await asyncio.sleep(0)
            return call.signature


async def call_agent(
    context: RunContext,
    call: AgentCall,
    earlier: Sequence[Action] = (),
    left_out: Sequence[Action] = (),
) -> CallResult:
    """Raises StepError if the work cannot be done. A resumed run gets the same result.

    The call would repeat the `earlier` actions, and may repeat those in `left_out`.
    """
    if (gave_up := context.ledger.get(GaveUp, call.key)) is None:
        with context.turn.activity.busy():
            try:
                return await _attempts(context, call, list(earlier), left_out)
            except StepError as error:
                gave_up = GaveUp(
                    reason=str(error),
                    final=error.final,
                    denied=error.denied,
                    evidence=error.evidence,
                )
            except OutcomeUnknownError as error:
                gave_up = GaveUp(reason=str(error), final=True)
            await context.ledger.record(call.key, gave_up)
    raise StepError(
        gave_up.reason, final=gave_up.final, denied=gave_up.denied, evidence=gave_up.evidence
    )


def may_send_again(ended: Ended, *, idempotent: bool) -> bool:
    """Only work that surely was not done, that the agent says failed, or that is safe to repeat."""
    return ended.state in ("undelivered", "failed") or (ended.state == "abandoned" and idempotent)


def next_agent(
    tried: Sequence[str], last: Ended | None, candidates: Sequence[str], retries: int
) -> str | None:
    """Retry the same agent, then try each other one once. One that is down is left at once."""
    untried = [name for name in candidates if name not in tried]
    may_retry = bool(tried) and len(tried) - len(set(tried)) < retries
    if untried and not (may_retry and last is not None and last.state != "undelivered"):
        return untried[0]
    return tried[-1] if may_retry else None


async def _attempts(
    context: RunContext, call: AgentCall, earlier: list[Action], left_out: Sequence[Action]
) -> CallResult:
    tried: list[str] = []
    pauses: dict[str, Iterator[float]] = defaultdict(lambda: backoff(0.5, 30))
    ended, usage = None, Usage()
    observed: list[Evidence] = []
    continues = looks = call.label in context.continuing
    for number in count(1):
        key, patience = f"{call.key}/{number}", context.settings.patience_seconds
        if sent := context.ledger.get(Sent, f"{key}.0"):
            # A message that is repeated must be exactly as it was.
            agent, parts = sent.agent, call.parts if sent.background else call.work
            done, context_id = sent.done, sent.context_id
        else:
            candidates, found = await _candidates(context, call), None
            if looks:
                found = await find_context(context.turn, context.registry, candidates)
                candidates = holder_first(candidates, found)
            if (chosen := next_agent(tried, ended, candidates, call.retries)) is None:
                break
            agent, parts = chosen, call.parts
            context_id = found.id if found and found.agent == agent else ""
            # A new plan may give the same work to any agent that can act.
            repeated = [*earlier, *(() if context.registry.only_reads(agent) else left_out)]
            done = await _prevent_repeat(context, call, key, agent, repeated)
            if set(candidates) - {*tried, agent} and not context_id:
                patience = 0
            if ended is not None:
                text = f"{tried[-1]}: {ended.reason} Trying {'again' if agent in tried else agent}."
                context.turn.report(Note(step=call.label, text=text), f"{key} retry")
            if agent in tried:
                await asyncio.sleep(next(pauses[agent]))
        tried.append(agent)
        flags = {"feeds_step": call.feeds_step, TOOL_CALL: call.tool is not None}
        flags = {name: True for name in flags if flags[name]}
        delegation = RunDelegation(
            context=context,
            call=call,
            turn=context.turn,
            key=key,
            agent=agent,
            done=done,
            parts=[*parts, to_part(Part({"evidence": done}, "done"))] if done else parts,
            timeout=call.timeout,
            patience=patience,
            budget=context.budget,
            metadata={"depth": context.request.depth + 1, **flags},
            idempotent=call.idempotent,
            step=call.label,
            artifact=call.artifact,
            approver=call.approver,
            context_id=context_id,
            continues=continues,
        )
        outcome = await delegation.run()
        if (
            context_id
            and outcome.state == "declined"
            and not (outcome.reported or outcome.left_open)
        ):
            # It may have lost the context. Nothing was begun, so the work can go without one.
            looks = False
            tried.pop()
            continue
        ended = outcome
        usage += ended.usage
        if ended.state == "completed":
            output = Output(
                ended.unpacked, [*done, *(ended.evidence or ())] if done else ended.evidence
            )
            return CallResult(output, agent, usage, delegation.replied)
        observed += ended.evidence or ()
        if ended.denied:
            raise StepError(ended.reason, final=True, denied=True, evidence=observed)
        if not may_send_again(ended, idempotent=call.idempotent):
            raise StepError(ended.reason, final=ended.state == "abandoned", evidence=observed)
        if (evidence := acted(ended.evidence)) or ended.acted_unseen:
            earlier.append(Action(part=call.label or "", agent=agent, evidence=evidence))
    raise StepError(ended.reason if ended else "No agent can take it.", evidence=observed)


async def _prevent_repeat(
    context: RunContext, call: AgentCall, key: str, agent: str, actions: Sequence[Action]
) -> list[Evidence]:
    """The earlier actions to tell the agent of. If some cannot be told, the caller must approve."""
    registry = context.registry
    unknown = [
        each
        for each in actions
        if not (each.evidence or call.idempotent or registry.only_reads(each.agent))
    ]
    known = [each for each in actions if each.evidence]
    # A reworded answer's evidence begins with the actions that its agent was told of.
    done = list({e.model_dump_json(): e for each in known for e in each.evidence}.values())
    told = done if registry.can_be_told_done(agent) else []
    if not unknown and told == done:
        return told
    first = (unknown or known)[0]
    if unknown:
        reason = f"{first.agent} may have done the work of step {call.label} already"
    else:
        tools = ", ".join(dict.fromkeys(each.tool for each in done))
        reason = f"An earlier try at step {call.label} has already called {tools}"
    if first.part != call.label or first.agent != agent:
        reason += f", as step {first.part}" + ("" if unknown else f" on {first.agent}")
    text = f"{reason}. Run it again?\n{agent}: {call.parts[0].text}"
    reply = await ask_approval(
        context.turn, f"{key} again", call.label, text, approver=call.approver
    )
    if not reply.approve:
        raise StepError(f"{reason}. It was not run again. {reply.text}".strip(), final=True)
    return told


async def _candidates(context: RunContext, call: AgentCall) -> list[str]:
    # Every caller may use the planner and the reviewer.
    caller = None if call.label is None else context.turn.caller
    try:
        names = await context.registry.resolve(caller, agent=call.agent, skill=call.skill)
        return offering(context.registry, names, call.tool)
    except DeputizeError as error:
        raise StepError(str(error)) from error


def offering(registry: Registry, names: list[str], tool: str | None) -> list[str]:
    """The agents whose cards offer a tool. Any other would take its call for a message."""
    if tool is None:
        return names
    offers = {name: _callable_tools(registry.store.entries[name].card) for name in names}
    if able := [name for name in names if is_callable(tool, offers[name])]:
        return able
    listed = [str(each) for each in offers[names[0]]]
    raise StepError(
        f"{names[0]} does not let a plan call {tool}{suggest(tool, listed)}. An agent that "
        "Deputize serves lists such tools as callable_tools. Any other agent needs an input."
    )


def _callable_tools(card: pb.AgentCard) -> list[object]:
    for extension in card.capabilities.extensions:
        if extension.uri == TOOL_CALL:
            tools = from_struct(extension.params).get("tools")
            return tools if isinstance(tools, list) else []
    return []


@dataclass(kw_only=True, eq=False)
class RunDelegation(Delegation):
    """It goes to a registered agent, within the run's limits and its budget."""

    context: RunContext
    call: AgentCall
    done: list[Evidence]
    continues: bool
    """The next task in our context is to go on in the agent's."""

    def on_context(self, context_id: str) -> None:
        if self.continues and (entry := self.context.registry.store.entries.get(self.agent)):
            # A bare message need not repeat the context that it answers in.
            context_id = context_id or self.context_id
            held = RemoteContext(agent=self.agent, url=entry.record.url, id=context_id)
            self.ledger.put(self.agent, held)

    async def exchange(self, key: str, answers: Answers | None) -> Ended:
        async with (
            self.context.bytes_out.hold(self.call.size),
            self.context.parallel,
            self.context.slots.take(self.turn.record.owner, self.agent),
        ):
            return await super().exchange(key, answers)

    def entry(self, key: str, answers: Answers | None) -> Sent:
        call = self.call
        step_call = None if call.label is None else call.key
        self.context.check_room(step_call)
        notes = {
            "step_call": step_call,
            "signature": call.signature,
            "background": len(self.parts) - bool(self.done) > len(call.work),
            "done": self.done,
            "registration": self.context.registry.store.revision,
        }
        name, _, number = key.rpartition(".")
        if answers and (last := self.ledger.get(Sent, f"{name}.{int(number) - 1}")):
            notes["registration"] = last.registration
        return super().entry(key, answers).model_copy(update=notes)

    async def connect(self, key: str, sent: Sent) -> Peer:
        begun = self.ledger.get(Begun, key)
        task_id = begun.task_id if begun else sent.task_id
        try:
            return await self.context.registry.holder(
                self.agent, self.turn.caller, sent.registration, task_id
            )
        except DeputizeError as error:
            raise StepError(
                str(error), final=bool(task_id or self.ledger.get(Sent, key))
            ) from error

    def on_progress(self) -> None:
        self.context.check_usage()
