"""`/api/triggers`. A caller has their own triggers, and an administrator everyone's."""

import uuid
from collections.abc import Callable, Sequence
from datetime import UTC, datetime
from typing import Any

from fastapi import APIRouter, Request, Response
from pydantic import ValidationError

from deputize.auth.audit import audit
from deputize.auth.caller import ADMIN, READ, RUN, Caller
from deputize.auth.records import Records
from deputize.errors import RefusedError, explain
from deputize.hosting import WebHost, caller_of, private_json, read_body
from deputize.protocol import now_ms, state_name

from ..issuer import Issuer
from ..registry import Registry
from ..runs.run import check_agents
from .hooks import HOOKS
from .messages import check_definition
from .owners import check_may_own, present_owner
from .signatures import SCHEMES
from .store import HISTORY, TriggerStore
from .trigger import NAME, Firing, NewTrigger, Trigger, moment

_LISTED_RUNS = 5
_LISTED = {"name", "goal", "agent", "cron", "timezone", "overlap", "webhook"}


def trigger_routes(
    host: WebHost,
    issuer: Issuer,
    registry: Registry,
    store: TriggerStore,
    changed: Callable[[], None],
) -> APIRouter:
    router = APIRouter(prefix="/api/triggers")

    def owner_of(request: Request, scope: str) -> Caller:
        caller = caller_of(request, scope)
        check_may_own(caller, issuer.network)
        return caller

    async def visible(caller: Caller, **columns: str) -> list[Trigger]:
        return await store.find(**columns, **({} if caller.has(ADMIN) else {"owner": caller.owner}))

    async def named(caller: Caller, name: str) -> Trigger:
        if not NAME.fullmatch(name) or not (found := await visible(caller, name=name)):
            raise RefusedError(f"You have no trigger {name[:100]!r}.", status=404)
        return found[0]

    async def summaries(triggers: Sequence[Trigger], runs: int) -> list[dict[str, Any]]:
        records, histories = await issuer.store.current(), await store.histories(triggers, runs)
        return [
            _summary(host, records, trigger) | {"runs": [_run(*each) for each in history]}
            for trigger, history in zip(triggers, histories, strict=True)
        ]

    async def details(trigger: Trigger) -> dict[str, Any]:
        return (await summaries([trigger], HISTORY))[0] | trigger.definition.options

    def note(event: str, caller: Caller, trigger: Trigger) -> None:
        audit(host, event, caller, trigger=trigger.name)
        changed()

    @router.post("")
    async def add_trigger(request: Request) -> Response:
        caller = owner_of(request, RUN)
        new = await read_body(request, NewTrigger)
        try:
            definition = new.definition()
            if plan := check_definition(definition, host.settings.max_plan_steps).given_plan:
                await check_agents(plan, registry, caller)
        except ValueError as error:
            reason = explain(error) if isinstance(error, ValidationError) else error
            raise RefusedError(f"Bad request: {reason}.", status=422) from None
        once, sealed, now = {}, None, now_ms()
        if new.webhook:
            scheme = SCHEMES[new.webhook]
            once["secret"] = new.secret or scheme.new_secret()
            sealed = host.vault.seal(scheme.key(once["secret"]))
        trigger = Trigger(str(uuid.uuid4()), definition, sealed, caller, now, now, now)
        # Nothing that can fail may come between the commit and showing the secret.
        shown = await details(trigger) | once
        await store.add(trigger)
        note("trigger.added", caller, trigger)
        return private_json(shown, 201)

    @router.get("")
    async def list_triggers(request: Request) -> Response:
        triggers = await visible(owner_of(request, READ))
        return private_json({"triggers": await summaries(triggers, _LISTED_RUNS)})

    @router.get("/{name}")
    async def show_trigger(request: Request, name: str) -> Response:
        return private_json(await details(await named(owner_of(request, READ), name)))

    async def set_paused(request: Request, name: str, paused: bool) -> Response:
        caller = owner_of(request, RUN)
        trigger = await named(caller, name)
        await store.set_paused(trigger, paused)
        note("trigger.paused" if paused else "trigger.resumed", caller, trigger)
        return private_json((await summaries([await named(caller, name)], 0))[0])

    @router.post("/{name}/pause")
    async def pause_trigger(request: Request, name: str) -> Response:
        return await set_paused(request, name, True)

    @router.post("/{name}/resume")
    async def resume_trigger(request: Request, name: str) -> Response:
        return await set_paused(request, name, False)

    @router.delete("/{name}")
    async def remove_trigger(request: Request, name: str) -> Response:
        caller = owner_of(request, RUN)
        trigger = await named(caller, name)
        await store.remove(trigger)
        note("trigger.removed", caller, trigger)
        return Response(status_code=204)

    return router


def _summary(host: WebHost, records: Records, trigger: Trigger) -> dict[str, Any]:
    caller, paused, problem = trigger.caller, trigger.active_since is None, None
    try:
        present_owner(trigger, records, host.settings)
    except RefusedError as error:
        problem = str(error)
    tick = None if paused or not trigger.cron else next(trigger.cron.after(datetime.now(UTC)), None)
    return trigger.definition.model_dump(include=_LISTED) | {
        "url": f"{host.url}{HOOKS}/{trigger.name}" if trigger.definition.webhook else None,
        "owner": records.name_of(caller),
        "created": _time(moment(trigger.created_at)),
        "paused": paused,
        "problem": problem,
        "next_run": tick and _time(tick),
    }


def _run(firing: Firing, state: int | None) -> dict[str, Any]:
    return {
        "at": _time(moment(firing.at)),
        "outcome": firing.outcome,
        "task": firing.task_id,
        "state": None if state is None else state_name(state),
        "reason": firing.reason,
    }


def _time(time: datetime) -> str:
    return time.isoformat(timespec="seconds")
