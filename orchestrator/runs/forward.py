"""A task that was sent to an agent's address on the network: one delegation, and no plan."""

from contextlib import suppress
from dataclasses import dataclass
from itertools import count

from a2a.types import a2a_pb2 as pb
from a2a.utils.errors import InvalidParamsError, TaskNotFoundError
from pydantic import ValidationError

from deputize.auth.caller import Caller
from deputize.errors import RefusedError, TaskError, explain
from deputize.protocol import from_struct
from deputize.remote.concealing import Concealer
from deputize.remote.errors import OutcomeUnknownError
from deputize.retry import until_stored
from deputize.runtime import Begun, Ended, Forwarding, Sent, Turn, entries
from deputize.schemas.progress import Note

from ..registry import Registry, UnroutableError, concealer_for, unknown_agent
from .calls import AgentCall, RunDelegation
from .context import RunContext, Slots
from .remote_contexts import RemoteContext, find_context, holder_first
from .request import Options, RunRequest

# A direct call has no limit, but accepted work must end even if its agent never comes back.
_SECONDS_PER_MESSAGE = 24 * 3600
_MAX_REFERENCES = 20


@dataclass(kw_only=True, eq=False)
class _Forwarded(Forwarding, RunDelegation):
    """It is under the same limits as a run's step."""


async def admit_forward(
    address: str, request: pb.SendMessageRequest, caller: Caller, registry: Registry, max_depth: int
) -> None:
    if not await registry.members(address):
        raise unknown_agent(address)
    try:
        await registry.resolve(caller, agent=address)
    except UnroutableError as error:
        raise RefusedError(str(error), status=403) from None
    _read(request).check_depth(max_depth)


async def forward(turn: Turn, registry: Registry, slots: Slots) -> None:
    context = RunContext(turn, _read(turn.received[0].request), registry, slots)
    try:
        async with context.time_limit():
            with turn.activity.busy():
                delegation, ended = await _deliver(context)
    except OutcomeUnknownError as error:
        raise TaskError(str(error)) from None
    finally:
        turn.needs_clean_up = bool(context.ledger.open_delegations())
    await delegation.finish(ended)


def _read(request: pb.SendMessageRequest) -> RunRequest:
    """The parts are the agent's to read, so only the request's metadata can bring options."""
    metadata = from_struct(request.metadata)
    try:
        options = Options.model_validate({"budget": metadata.get("budget")})
    except ValidationError as error:
        raise InvalidParamsError(f"Cannot run this message: {explain(error)}.") from None
    depth = metadata.get("depth")
    return RunRequest("", options, depth=max(depth, 0) if isinstance(depth, int) else 0)


async def _deliver(context: RunContext) -> tuple[_Forwarded, Ended]:
    """Another member of a pool is tried only if the message surely did not arrive."""
    turn, registry = context.turn, context.registry
    tried: list[str] = []
    last: tuple[_Forwarded, Ended] | None = None
    for number in count(1):
        key, patience, remote = f"forward/{number}", context.settings.patience_seconds, None
        if sent := context.ledger.get(Sent, f"{key}.0"):
            agent = sent.agent
        else:
            members = await registry.resolve(turn.caller, agent=turn.record.address)
            found = await find_context(turn, registry, members)
            if not (untried := [m for m in holder_first(members, found) if m not in tried]):
                break
            agent = untried[0]
            if found and found.agent == agent:
                remote = found
            elif len(untried) > 1:
                patience = 0
            if found and found.id and remote is None:
                text = f"{found.agent} cannot be reached, so {agent} begins a new context."
                turn.report(Note(text=text), "new context")
        tried.append(agent)
        delegation = await _delegation(context, key, agent, patience, remote)
        last = delegation, await delegation.run()
        if last[1].state != "undelivered":
            break
    if last is None:
        raise TaskError("No agent can take it.")
    return last


async def _delegation(
    context: RunContext, key: str, agent: str, patience: float, remote: RemoteContext | None
) -> _Forwarded:
    turn, store = context.turn, context.registry.store
    record, parts = turn.record, list(turn.received[0].request.message.parts)
    shown = pb.Task()
    if turn.recovered or record.turn > 1:
        await turn.writer.flush()
        _, shown = await until_stored(lambda: turn.host.log.get(record.id, record.owner, 0))
    sent = context.ledger.get(Sent, f"{key}.0")
    former = store.removed_after(agent, sent.registration) if sent else None
    entry = store.removed[former] if former else store.entries.get(agent)
    return _Forwarded(
        context=context,
        call=AgentCall(key="forward", label=None, parts=parts, timeout=_SECONDS_PER_MESSAGE),
        turn=turn,
        key=key,
        agent=agent,
        done=[],
        parts=parts,
        timeout=_SECONDS_PER_MESSAGE,
        patience=patience,
        budget=context.budget,
        metadata={"depth": context.request.depth + 1},
        context_id=remote.id if remote else "",
        continues=True,
        concealer=concealer_for(turn.host, entry) if entry else Concealer([], [], ""),
        shown=shown,
        references=await context.once(f"{key} references", lambda: _references(turn, agent)),
    )


async def _references(turn: Turn, agent: str) -> dict[str, str]:
    """The agent's ids for the caller's own tasks at this address that the message names."""
    log, record, found = turn.host.log, turn.record, {}
    for task_id in turn.received[0].request.message.reference_task_ids[:_MAX_REFERENCES]:
        with suppress(TaskNotFoundError):
            if (await log.record(task_id, record.owner)).address == record.address:
                results = await log.results(task_id)
                agents = {key: sent.agent for key, sent in entries(results, Sent)}
                for key, begun in entries(results, Begun):
                    if agents.get(key) == agent:
                        found[task_id] = begun.task_id
    return found
