"""Why a call to another agent failed, told apart by what the caller may do next.

RemoteError
├── NotDeliveredError    the request surely had no effect, so it may be sent again
│   └── BlockedError     the outbound guard refused the address
├── DeclinedError        the agent answered no, and would do so again
│   ├── CredentialError  it does not accept our credentials
│   ├── UnsupportedError it does not have that operation
│   └── TaskLostError    it does not know the task
├── OutcomeUnknownError  the request may have taken effect
│   └── BrokenAnswerError  something answered, and it was not A2A
│       └── TooLargeError  it was more than we read
└── CardError            a card cannot be found, read or trusted
"""

from typing import Self

from deputize.errors import RemoteError


class NotDeliveredError(RemoteError):
    """The request surely had no effect. `retry_after` is the wait that the agent asked for."""

    def __init__(
        self, message: str, *, busy: bool = False, retry_after: float | None = None
    ) -> None:
        super().__init__(message)
        self.busy = busy
        """The agent is there, and turned the request away for now."""
        self.retry_after = retry_after


class BlockedError(NotDeliveredError):
    """The outbound guard refused the address. Trying again will not help."""


class DeclinedError(RemoteError):
    """The agent answered with an error. `reason` is A2A's name for it, such as INVALID_PARAMS."""

    def __init__(self, message: str, *, reason: str = "") -> None:
        super().__init__(message)
        self.reason = reason


class CredentialError(DeclinedError):
    """The agent, or its token endpoint, does not accept our credentials."""

    def __init__(self, message: str, *, reason: str = "", forbidden: bool = False) -> None:
        super().__init__(message, reason=reason)
        self.forbidden = forbidden
        """It may know who is calling, and deny only them."""


class UnsupportedError(DeclinedError):
    """The agent does not have that operation."""


class TaskLostError(DeclinedError):
    """The agent does not know the task."""


class OutcomeUnknownError(RemoteError):
    """The request left, and no usable answer came back. It may have taken effect."""


class BrokenAnswerError(OutcomeUnknownError):
    """The answer was whole but not A2A: no event, HTML, broken JSON or an endless body."""

    def __init__(self, message: str, *, status: int = 200) -> None:
        super().__init__(message)
        self.status = status


class TooLargeError(BrokenAnswerError):
    """The answer passed a limit on its size."""

    @classmethod
    def of(cls, agent: str, limit: int) -> Self:
        return cls(f"{agent}'s answer is too large: over {limit:,} bytes.")


class CardError(RemoteError):
    """A card cannot be found, read or trusted."""


def is_outage(error: RemoteError) -> bool:
    """The agent, or a proxy before it, is down or restarting."""
    if isinstance(error, BrokenAnswerError):
        return error.status > 501
    return isinstance(error, NotDeliveredError | OutcomeUnknownError)


def is_fault(error: RemoteError) -> bool:
    """The agent is up and failing, which may pass."""
    if isinstance(error, BrokenAnswerError):
        return error.status == 500
    return isinstance(error, DeclinedError) and error.reason == "INTERNAL_ERROR"
