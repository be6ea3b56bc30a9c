"""Who may own a trigger, and what its owner may do now."""

import time
from contextlib import suppress

from deputize.auth.caller import ANONYMOUS, RUN, TASK_SCOPES, Caller
from deputize.auth.providers import dialect_of
from deputize.auth.records import NETWORK_PREFIX, Records
from deputize.errors import RefusedError, StorageError
from deputize.protocol import now_ms
from deputize.settings import Settings

from .store import TriggerStore
from .trigger import Trigger

_DAY_MS = 86_400_000
_NOTE_SECONDS = 300
_NOTED_PEOPLE = 4096


def check_may_own(caller: Caller, network: str) -> None:
    """A token that was lent for one task must not leave work behind that outlasts it."""
    if caller.actors:
        raise RefusedError("An agent cannot manage the triggers of its caller.", status=403)
    if not _is_person(caller) and caller.issuer not in (network, ANONYMOUS.issuer):
        raise RefusedError("A caller from another network cannot have triggers here.", status=403)


def present_owner(trigger: Trigger, records: Records, settings: Settings) -> Caller:
    """Whom a run is started as. RefusedError says why the owner can start none."""
    caller = trigger.caller
    if caller.issuer == records.network:
        try:
            caller = records.present(caller)
        except RefusedError:
            raise RefusedError(
                "The client that owns this trigger was removed.", status=410
            ) from None
    elif not _is_trusted(caller, settings):
        raise RefusedError(
            "This trigger's owner signed in by a way that the network no longer accepts.",
            status=403,
        )
    elif _is_person(caller) and now_ms() - trigger.seen_at > settings.trigger_owner_days * _DAY_MS:
        raise RefusedError(
            f"This trigger's owner has not used the network for {settings.trigger_owner_days:g} "
            "days (trigger_owner_days). It runs again once they do.",
            status=403,
        )
    scopes = tuple(scope for scope in TASK_SCOPES if caller.has(scope))
    if RUN not in scopes:
        message = f"This trigger's owner no longer has the scope {RUN}."
        if _is_person(caller):
            message += " Their last token lacked it. It runs again once they use one that has it."
        raise RefusedError(message, status=403)
    return caller.model_copy(update={"scopes": scopes})


class People:
    """Keeps a person's triggers in step with their tokens.

    An identity provider cannot be asked about someone who is away, so the last token that a person
    showed is all that is known of their rights.
    """

    def __init__(self, store: TriggerStore) -> None:
        self._store = store
        self._noted: dict[str, tuple[Caller, float]] = {}

    async def note(self, caller: Caller) -> None:
        noted, until = self._noted.get(caller.owner, (None, 0))
        if (
            not _is_person(caller)
            or caller.actors
            or (noted == caller and time.monotonic() < until)
        ):
            return
        with suppress(StorageError):
            await self._store.note_owner(caller)
            if len(self._noted) >= _NOTED_PEOPLE:
                self._noted.clear()
            self._noted[caller.owner] = caller, time.monotonic() + _NOTE_SECONDS


def _is_person(caller: Caller) -> bool:
    return not caller.issuer.startswith(NETWORK_PREFIX)


def _is_trusted(caller: Caller, settings: Settings) -> bool:
    if caller.issuer == ANONYMOUS.issuer:
        return settings.no_auth
    provider, dialect = settings.oidc_issuer, dialect_of(settings.oidc_provider)
    return provider is not None and dialect.may_be_named(caller.issuer, provider)
