"""The card at an agent's address: what the agent says it can do, and how the network serves it."""

from weakref import WeakKeyDictionary

from a2a.types import a2a_pb2 as pb

from deputize.hosting import Cards, WebHost, address_cards
from deputize.protocol import DONE
from deputize.schemas.tool_call import TOOL_CALL

from ...registry import Entry, Registry, concealer_for, unknown_agent


class AddressCards:
    def __init__(self, host: WebHost, registry: Registry) -> None:
        self._host, self._registry = host, registry
        self._made: WeakKeyDictionary[Entry, dict[str, Cards]] = WeakKeyDictionary()

    async def of(self, name: str) -> Cards:
        """A pool's members do the same work, so its card is made from the first one's."""
        if not (members := await self._registry.members(name)):
            raise unknown_agent(name)
        made = self._made.setdefault(members[0], {})
        if name not in made:
            host, url = self._host, self._registry.address_of(name).rstrip("/")
            made[name] = address_cards(
                own_card(host, name, members[0]), host.settings, url, host.url
            )
        return made[name]


def own_card(host: WebHost, name: str, entry: Entry) -> pb.AgentCard:
    """Only the fields that describe the work are copied. The rest could lead to the agent."""
    theirs = entry.card
    card = pb.AgentCard(
        name=name,
        description=theirs.description,
        version=theirs.version,
        default_input_modes=theirs.default_input_modes,
        default_output_modes=theirs.default_output_modes,
        skills=theirs.skills,
    )
    # These two travel in parts and metadata. Others need a header, which is not passed on.
    extensions = theirs.capabilities.extensions
    card.capabilities.extensions.extend(
        each for each in extensions if each.uri in (DONE, TOOL_CALL)
    )
    concealer_for(host, entry).apply(card)
    card.name = name
    return card
