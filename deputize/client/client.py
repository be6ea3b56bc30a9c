"""`Client`: submit goals, follow them, answer their questions and register agents."""

import logging
import urllib.parse
from collections.abc import AsyncGenerator, Iterable, Mapping
from contextlib import AsyncExitStack, aclosing
from typing import Any, Self, overload
from urllib.parse import urlsplit

import httpx
from a2a.types import a2a_pb2 as pb

from deputize.auth.credentials import sign_in
from deputize.client.draft import Draft
from deputize.client.messages import budget_metadata, goal_message, reply_message
from deputize.client.task import STATES, State, Task
from deputize.errors import ConfigError, RefusedError, RemoteError
from deputize.protocol import File, progress_of, text_of
from deputize.remote.errors import (
    CredentialError,
    DeclinedError,
    NotDeliveredError,
    OutcomeUnknownError,
)
from deputize.remote.outbound import Outbound
from deputize.remote.patience import Patience
from deputize.remote.peer import Peer
from deputize.remote.tracker import Progressed, Started, Wrote
from deputize.remote.wire.faults import quote, read_error, read_retry_after
from deputize.schemas.plan import Plan
from deputize.schemas.progress import Note, Progress
from deputize.schemas.questions import Approval
from deputize.schemas.review import Acceptance
from deputize.schemas.usage import Budget
from deputize.settings import Settings
from deputize.supervisor.locate import locate

log = logging.getLogger(__name__)

_PAGE = 100
_REQUEST_SECONDS = 120
# A run holds its goal, each step's output and its answer, and each may be as large as a request.
_MESSAGES_IN_A_TASK = 32


class Client:
    """A connection to a network, or to a single agent. Use it with `async with`.

    Without `url` it finds the network as the commands do, and starts this home's if need be. It
    signs in as they do too, unless it is given a token or a client's id and secret. Tokens are
    renewed, and an outage of up to `patience` seconds is waited out.
    """

    def __init__(
        self,
        url: str | None = None,
        *,
        token: str | None = None,
        client_id: str | None = None,
        client_secret: str | None = None,
        patience: float = 60,
        settings: Settings | None = None,
    ) -> None:
        self._settings = settings or Settings.load()
        if url:
            self._override(url=url)
        if token or client_id or client_secret:
            # All three are replaced, or a token in the environment would outrank a given secret.
            self._override(token=token, client_id=client_id, client_secret=client_secret)
        self._patience = patience
        self._stack = AsyncExitStack()
        self._connection: tuple[str, Outbound, httpx.Auth] | None = None
        self._peer: Peer | None = None

    async def __aenter__(self) -> Self:
        async with AsyncExitStack() as stack:
            url = (await stack.enter_async_context(locate(self._settings, agents=True))).url
            limit = {"max_body_bytes": _MESSAGES_IN_A_TASK * self._settings.max_body_bytes}
            outbound = Outbound(self._settings.model_copy(update=limit), allow=[url])
            stack.push_async_callback(outbound.aclose)
            self._connection = url, outbound, sign_in(self._settings, url)
            self._stack = stack.pop_all()
        return self

    async def __aexit__(self, *_: object) -> None:
        self._connection = self._peer = None
        await self._stack.aclose()

    @property
    def url(self) -> str:
        return self._connected()[0]

    async def submit(
        self,
        goal: str = "",
        *,
        files: Iterable[File] = (),
        context: str | None = None,
        agent: str | None = None,
        plan: Plan | Mapping[str, Any] | None = None,
        inputs: Mapping[str, Any] | None = None,
        review: bool | None = None,
        acceptance: Iterable[Acceptance | Mapping[str, Any]] = (),
        budget: Budget | Mapping[str, float] | None = None,
        approve_plan: bool = False,
        plan_only: bool = False,
    ) -> Task:
        """Start a task, and return as soon as it is accepted."""
        options = {
            "agent": agent,
            "plan": plan,
            "inputs": inputs or None,
            "review": review,
            "acceptance": list(acceptance) or None,
            "approve_plan": approve_plan or None,
            "plan_only": plan_only or None,
        }
        return await self._send(
            goal_message(goal, files, context, options), budget_metadata(budget)
        )

    async def run(self, goal: str = "", **options: Any) -> Task:
        """`submit`, then `wait`."""
        task = await self.submit(goal, **options)
        return task if task.ended else await self.wait(task.id)

    @overload
    def events(self, task_id: str) -> AsyncGenerator[Progress | Task]: ...

    @overload
    def events(self, task_id: str, *, drafts: bool) -> AsyncGenerator[Progress | Draft | Task]: ...

    async def events(
        self, task_id: str, *, drafts: bool = False
    ) -> AsyncGenerator[Progress | Draft | Task]:
        """Yield each event once, from the start, and last the task as it ends or waits.

        `drafts` adds the agents' text as they write it.
        """
        following = (await self._agent()).follow(task_id, patience=self._patience, chunks=drafts)
        async with aclosing(following) as updates:
            async for update in updates:
                if isinstance(update, Progressed):
                    if event := self._event_in(update.message):
                        yield event
                elif isinstance(update, Wrote):
                    step = None if update.artifact == "answer" else update.artifact
                    yield Draft(step=step, text=update.text, append=update.append)
                elif not isinstance(update, Started):
                    yield Task(update.task)

    async def wait(self, task_id: str) -> Task:
        """Return the task once it has ended or waits for a reply."""
        [task] = [event async for event in self.events(task_id) if isinstance(event, Task)]
        return task

    async def get(self, task_id: str) -> Task:
        return Task(await (await self._agent()).get(task_id, patience=self._patience))

    async def tasks(
        self, *, state: State | None = None, context: str | None = None, limit: int = 50
    ) -> list[Task]:
        """Your tasks, the latest first, without their artifacts and their events."""
        status = STATES[state] if state else None
        request = pb.ListTasksRequest(context_id=context, status=status, history_length=0)
        peer, found = await self._agent(), list[Task]()
        while len(found) < limit:
            request.page_size = min(limit - len(found), _PAGE)
            page = await peer.list(request, patience=self._patience)
            found += map(Task, page.tasks)
            if not page.next_page_token or not page.tasks:
                break
            request.page_token = page.next_page_token
        return found

    async def reply(
        self,
        task_id: str,
        text: str = "",
        *,
        question: str | None = None,
        approve: bool | None = None,
        data: Any = None,
        revise: bool = False,
    ) -> Task:
        """Answer a question, by default the oldest, or decide the one approval that is open.

        `revise` sends a plan back to the planner, with `text` as the changes to make.
        """
        fields = {"text": text, "approve": approve, "data": data}
        if revise:
            fields |= {"approve": bool(approve), "revise": True}
        return await self._send(reply_message(await self.get(task_id), question, fields))

    async def approvals(self, *, task: str | None = None, limit: int = 1000) -> list[Approval]:
        """What waits for your roles in other people's tasks, the oldest first."""
        found = await self.request("GET", "/api/approvals", params={"task": task, "limit": limit})
        return [Approval.model_validate(each) for each in found["approvals"]]

    async def decide(self, task_id: str, question: str, *, approve: bool, text: str = "") -> None:
        """Approve or deny one of your `approvals`. `text` says why."""
        names = (urllib.parse.quote(each, safe="") for each in (task_id, question))
        body = {"approve": approve, "text": text}
        await self.request("POST", "/api/approvals/" + "/".join(names), json=body)

    async def cancel(self, task_id: str) -> Task:
        return Task(await (await self._agent()).cancel(task_id, patience=self._patience))

    async def retry(self, task_id: str) -> Task:
        """Run a failed or canceled task again in its context, reusing its finished steps."""
        old = await self.get(task_id)
        return await self._send(goal_message(old.goal, (), old.context_id, {"retry": old.id}))

    async def register(
        self,
        agent: str | Mapping[str, Any],
        *,
        name: str | None = None,
        auth: Mapping[str, Any] | None = None,
        **options: Any,
    ) -> dict[str, Any]:
        """Register an agent by its address or its card, and return its entry."""
        body = {"url" if isinstance(agent, str) else "card": agent, "name": name, "auth": auth}
        given = {key: value for key, value in (body | options).items() if value is not None}
        return dict(await self.request("POST", "/api/agents", json=given))

    async def request(
        self, method: str, path: str, *, params: Mapping[str, Any] | None = None, json: Any = None
    ) -> Any:
        """Call one of the network's HTTP routes, signed in, and return its JSON."""
        url, outbound, auth = self._connected()
        try:
            response = await outbound.client.request(
                method,
                f"{url}/{path.lstrip('/')}",
                params={key: value for key, value in (params or {}).items() if value is not None},
                json=json,
                auth=auth,
                timeout=httpx.Timeout(_REQUEST_SECONDS, connect=10),
            )
        except httpx.HTTPError as error:
            raise _unreachable(url, error) from error
        return _read_json(response, url)

    def _event_in(self, message: pb.Message) -> Progress | None:
        text = text_of(message.parts)
        return progress_of(message) or (Note(text=text) if text else None)

    def _override(self, **values: str | None) -> None:
        checked = Settings.load(**values)
        update = {name: value and getattr(checked, name) for name, value in values.items()}
        self._settings = self._settings.model_copy(update=update)

    def _connected(self) -> tuple[str, Outbound, httpx.Auth]:
        if self._connection is None:
            raise ConfigError("The client is not open. Use `async with Client() as client:`.")
        return self._connection

    async def _agent(self) -> Peer:
        if self._peer is None:
            url, outbound, auth = self._connected()
            try:
                self._peer = await Peer.at(url, outbound, auth=auth, name=urlsplit(url).netloc)
            except NotDeliveredError as error:
                if isinstance(error.__cause__, httpx.HTTPError):
                    raise _unreachable(url, error.__cause__) from error
                raise
        return self._peer

    async def _send(self, message: pb.Message, metadata: Mapping[str, Any] | None = None) -> Task:
        peer, patience = await self._agent(), Patience(self._patience)
        warned = False
        while True:
            try:
                updates = peer.send(message, metadata=metadata, patience=0)
                async with aclosing(updates):
                    first = await anext(updates)
                break
            except NotDeliveredError as error:
                await patience.pause(error)
                if error.busy and not warned:
                    log.warning("%s Trying again for up to %g s.", error, self._patience)
                    warned = True
            except DeclinedError as error:
                # The fault is in what the caller sent, so the network's own words say it all.
                _, invalid, words = str(error).partition(" answered with invalid params: ")
                if not invalid:
                    raise
                raise DeclinedError(words, reason=error.reason) from error
            except OutcomeUnknownError as error:
                # Our own services answer a repeated message with the task that it started.
                if type(error) is not OutcomeUnknownError or not peer.recognises_repeats:
                    raise
                await patience.pause(error)
        assert not isinstance(first, Wrote)
        if not isinstance(first, Started):
            return Task(first.task)
        try:
            return await self.get(first.task_id)
        except CredentialError:
            # A client that may run tasks and not read them has started this one all the same.
            return Task(pb.Task(id=first.task_id, context_id=first.context_id))


def _unreachable(url: str, error: httpx.HTTPError) -> RemoteError:
    cause = str(error).rstrip(".") or "no answer"
    return RemoteError(f"Cannot reach the network at {url}: {cause}. Is it running?")


def _read_json(response: httpx.Response, url: str) -> Any:
    try:
        body = response.json() if response.content else None
    except ValueError:
        body = None
        if response.is_success:
            raise RemoteError(f"{url} did not answer with JSON. Is it a network?") from None
    if response.is_success:
        return body
    words = quote(read_error(body)[1]) or f"{url} answered with HTTP {response.status_code}."
    if not response.is_client_error:
        raise RemoteError(words)
    wait = read_retry_after(response.headers.get("retry-after"))
    raise RefusedError(words, status=response.status_code, retry_after=wait)
