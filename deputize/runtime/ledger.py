"""What a task has sent to other agents and what came of it, as entries in its journal.

A delegation has one exchange for its first message and one for each reply. An exchange is written
down before its message is sent, when its remote task is known, and when it ends.

An entry is stored under the name of its class, so a class that is renamed must still read the old
name. A field that was renamed has its stored name as its alias.
"""

import base64
from collections.abc import Iterator, Mapping
from typing import Any, Literal, NamedTuple, TypeVar

from a2a.types import a2a_pb2 as pb
from pydantic import ConfigDict, Field

from deputize.runtime.journal import Journal
from deputize.schemas.base import Schema
from deputize.schemas.evidence import Evidence
from deputize.schemas.usage import Usage
from deputize.tasks import split_at_large

E = TypeVar("E", bound=Schema)

# Under this prefix, release 0.1.0 kept the remote tasks of agents that were used as tools.
_OLD_TOOL_TASK = "loose "


class Sent(Schema):
    model_config = ConfigDict(populate_by_name=True, serialize_by_alias=True)

    delegation: str = Field(alias="attempt")
    agent: str
    message_id: str
    task_id: str = ""
    """The remote task that a reply goes to."""
    context_id: str = ""
    """The remote context that a first message continues."""
    answers: list[str] = Field(default_factory=list)
    """The questions whose replies it carries."""
    step_call: str | None = None
    """In a run, the call that it is part of. The planner's and the reviewer's are not steps."""
    signature: str = ""
    """In a run, a digest of the work, by which a later round finds it done."""
    background: bool = False
    """In a run, it carries the call's background. Older releases sent none."""
    idempotent: bool = False
    done: list[Evidence] = Field(default_factory=list)
    """In a run, the earlier actions that the agent is told of."""
    registration: int = 0
    """In a run, the registry's revision. It says which agent had the name at the time."""
    tool: str = ""
    """Of an agent that is used as a tool, the tool's name."""


class Begun(Schema):
    task_id: str
    context_id: str


class Ended(Schema):
    model_config = ConfigDict(populate_by_name=True, serialize_by_alias=True)

    state: Literal[
        "completed",
        "waiting",  # It asks for input or authorization.
        "failed",  # The agent says that it failed.
        "undelivered",  # The message surely did not arrive.
        "declined",  # The agent would say no again.
        "abandoned",  # It timed out or answered nonsense, and may have done some of the work.
        "unknown",  # There is no telling whether the agent has the message.
    ]
    reason: str = ""
    reported: bool = False
    """The reason is the remote task's own, and is not a fault on the way to it."""
    denied: bool = False
    """The remote task failed because an approval was denied."""
    parts: str | list[str] = ""
    """The output or the question, packed."""
    evidence: list[Evidence] | None = None
    acted_unseen: bool = False
    """The agent may have acted in ways that its evidence does not show."""
    usage: Usage = Usage()
    """Of the whole delegation so far."""
    task_id: str = ""
    context_id: str = ""
    auth: bool = False
    left_open: bool = Field(default=False, alias="loose")
    """The remote task may still be running or waiting."""

    @property
    def may_have_acted_unseen(self) -> bool:
        """An agent that says that it failed, and shows no action, is taken at its word."""
        if self.state == "completed" and self.evidence is None:
            return True
        says_what_it_did = self.state in ("completed", "failed", "undelivered", "declined")
        return self.acted_unseen or self.left_open or not says_what_it_did

    @property
    def unpacked(self) -> list[pb.Part]:
        return unpack(self.parts)


class Interrupted(Schema):
    """An exchange was left before it ended, as when its task is cancelled."""

    usage: Usage
    """Of the whole delegation so far."""


class OpenDelegation(NamedTuple):
    agent: str
    task_id: str
    """Empty if the agent has not named its task. The message's id may still find it."""
    message_id: str = ""
    registration: int = 0
    tool: str = ""


class Ledger:
    def __init__(self, journal: Journal) -> None:
        self._journal = journal

    def get(self, kind: type[E], key: str) -> E | None:
        stored = self._journal.results.get(f"{kind.__name__}:{key}")
        return None if stored is None else kind.model_validate(stored)

    def put(self, key: str, entry: Schema) -> None:
        stored = entry.model_dump(mode="json", exclude_defaults=True)
        self._journal.put(f"{type(entry).__name__}:{key}", stored)

    async def record(self, key: str, entry: Schema) -> None:
        self.put(key, entry)
        await self._journal.flush()

    def usage(self) -> Usage:
        """What the exchanges that have ended used in all."""
        latest = {}
        for key, sent in entries(self._journal.results, Sent):
            if ended := self.get(Ended, key):
                latest[sent.delegation] = ended.usage
        return sum(latest.values(), Usage())

    def open_delegations(self) -> list[OpenDelegation]:
        return open_delegations(self._journal.results)


def open_delegations(results: Mapping[str, Any]) -> list[OpenDelegation]:
    """Those among a journal's results whose remote task may be running or waiting."""
    endings, beginnings = dict(entries(results, Ended)), dict(entries(results, Begun))
    latest = {sent.delegation: (key, sent) for key, sent in entries(results, Sent)}
    found = []
    for key, sent in latest.values():
        ended, begun = endings.get(key), beginnings.get(key)
        if ended is None or ended.left_open:
            known = (ended and ended.task_id) or (begun and begun.task_id) or sent.task_id
            found.append(
                OpenDelegation(sent.agent, known, sent.message_id, sent.registration, sent.tool)
            )
    taken_over = {begun.task_id for begun in beginnings.values()}
    for key, old in results.items():
        if old and key.startswith(_OLD_TOOL_TASK) and old["task"] not in taken_over:
            found.append(OpenDelegation(old["url"], old["task"]))
    return found


def usage_by_agent(results: Mapping[str, Any]) -> dict[str, Usage]:
    """What the agents in a journal's results have used, whether or not their work ended."""
    delegations: dict[tuple[str, str], Usage] = {}
    for key, sent in entries(results, Sent):
        last = results.get(f"Ended:{key}") or results.get(f"Interrupted:{key}") or {}
        if "usage" in last or (sent.agent, sent.delegation) not in delegations:
            delegations[sent.agent, sent.delegation] = Usage.model_validate(last.get("usage", {}))
    used: dict[str, Usage] = {}
    for (agent, _), usage in delegations.items():
        used[agent] = used[agent] + usage if agent in used else usage
    return used


def entries(results: Mapping[str, Any], kind: type[E]) -> Iterator[tuple[str, E]]:
    """The entries of one kind among a journal's results, with their keys, oldest first."""
    prefix = f"{kind.__name__}:"
    for name, stored in list(results.items()):
        if name.startswith(prefix):
            yield name.removeprefix(prefix), kind.model_validate(stored)


def pack(parts: list[pb.Part]) -> str | list[str]:
    """Parts as base64, exactly, for the journal. If some are large, it is in several pieces."""
    serialized = pb.Artifact(parts=parts).SerializeToString(deterministic=True)
    pieces = [base64.b64encode(each).decode() for each in split_at_large(serialized, parts)]
    return pieces if len(pieces) > 1 else pieces[0]


def unpack(packed: str | list[str]) -> list[pb.Part]:
    pieces = [packed] if isinstance(packed, str) else packed
    return list(pb.Artifact.FromString(b"".join(map(base64.b64decode, pieces))).parts)
