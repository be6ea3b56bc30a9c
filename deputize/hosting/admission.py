"""Who is calling and whether they may now, on any transport."""

from deputize.auth.audit import audit
from deputize.auth.caller import ANONYMOUS, Caller
from deputize.auth.exchange import remember
from deputize.auth.throttle import Throttle
from deputize.auth.tokens import is_hop
from deputize.auth.verifier import Verifier
from deputize.errors import RefusedError, StorageError
from deputize.runtime import Host
from deputize.telemetry.metrics import REFUSED


class Admission:
    def __init__(self, host: Host, verifier: Verifier) -> None:
        self.verifier = verifier
        self._host = host
        rate = host.settings.rate_limit
        self._requests = Throttle(rate, 60) if rate else None
        # Anyone can cause refusals, so they must not be able to fill the disk with them.
        self._refusals = Throttle(1000, 600)
        self._unlogged = 0

    async def admit(self, authorization: str | None) -> Caller:
        caller = await self.identify(authorization)
        self.count(caller)
        return caller

    async def identify(self, authorization: str | None) -> Caller:
        if self._host.settings.no_auth:
            return ANONYMOUS
        scheme, _, token = (authorization or "").strip().partition(" ")
        if scheme.lower() != "bearer" or not (token := token.strip()):
            raise RefusedError("This needs a token: Authorization: Bearer TOKEN.", status=401)
        try:
            caller = await self.verifier.verify(token)
        except StorageError as error:
            message = "The token cannot be checked, because the service's keys are unavailable."
            raise RefusedError(message, status=503, retry_after=5) from error
        if self._host.settings.client_id:
            remember(caller, token)
        return caller

    def count(self, caller: Caller) -> None:
        """Count a request against the caller's rate. A run's hops were counted as its goal."""
        if self._requests and not is_hop(caller) and (wait := self._requests.spend(caller.owner)):
            limit = f"{self._host.settings.rate_limit:g} a minute (DEPUTIZE_RATE_LIMIT)"
            message = f"Too many requests: the limit is {limit}."
            raise RefusedError(message, status=429, retry_after=wait)

    def refused(
        self, error: RefusedError, *, peer: str | None, target: str, caller: Caller | None = None
    ) -> None:
        """Audit a refusal. In a flood, the next entry says how many were left out."""
        REFUSED.labels(error.status).inc()
        if self._refusals.spend(caller.owner if caller else None):
            self._unlogged += 1
            return
        unlogged, self._unlogged = self._unlogged, 0
        audit(
            self._host,
            "refused",
            caller,
            status=error.status,
            reason=str(error),
            target=target,
            peer=peer,
            unlogged=unlogged or None,
        )
