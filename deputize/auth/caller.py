"""Who made a request, and what they may do."""

from deputize.errors import RefusedError
from deputize.schemas.base import Schema

RUN = "tasks:run"
READ = "tasks:read"
OPERATE = "tasks:operate"
AGENTS = "agents:write"
ADMIN = "admin"

SCOPES = {
    RUN: "Start, answer and cancel your own tasks.",
    READ: "Read your own tasks.",
    OPERATE: "List, read and cancel anyone's tasks, and see what they have used.",
    AGENTS: "Register and remove agents.",
    ADMIN: "Everything, including clients, keys and the audit log.",
}
TASK_SCOPES = (RUN, READ)

ADMINISTRATOR = "admin"
ORCHESTRATOR = "orchestrator"


class Caller(Schema):
    """Stored with each task in place of a token, so that a run can outlast a login."""

    issuer: str
    """Who vouches for the subject: an identity provider's URL, or a network's URN."""
    subject: str
    scopes: tuple[str, ...] = ()
    agents: tuple[str, ...] | None = None
    """The agents that this caller may use. None means all of them."""
    actors: tuple[str, ...] = ()
    """The services that act on the subject's behalf, the latest first (RFC 8693, 4.1)."""
    roles: tuple[str, ...] = ()
    """What the caller is in the organisation. No scope implies one, and no actor inherits one."""
    granted: tuple[str, ...] = ()
    """Further agents, which the workflow that is acting may use. No token carries them."""

    @property
    def owner(self) -> str:
        # An issuer has no fragment (RFC 8414, 2), so no two pairs give one string.
        return f"{self.issuer}#{self.subject}"

    def has(self, scope: str) -> bool:
        return scope in self.scopes or ADMIN in self.scopes

    def require(self, scope: str) -> None:
        if not self.has(scope):
            raise RefusedError(f"This needs a token with the scope {scope}.", status=403)

    def may_use(self, agent: str) -> bool:
        return self.agents is None or agent in self.agents or agent in self.granted

    def at(self, agent: str) -> "Caller":
        """The caller as an agent is to see them. Of a workflow's agents, it gets only itself."""
        if self.agents is None or agent not in self.granted:
            return self
        return self.model_copy(update={"agents": (*self.agents, agent), "granted": ()})


def subject_of(owner: str) -> str:
    return owner.partition("#")[2]


ANONYMOUS = Caller(issuer="urn:deputize:no-auth", subject="anonymous", scopes=tuple(SCOPES))
