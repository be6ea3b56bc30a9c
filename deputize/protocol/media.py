"""Whether an agent takes a media type, by the input modes on its card."""

from collections.abc import Iterable

from a2a.types import a2a_pb2 as pb

# Cards older than A2A 0.3 name kinds of part, and many newer ones still do.
_KINDS = {"text": "text/*", "data": "application/json", "json": "application/json", "file": "*/*"}


def input_modes(card: pb.AgentCard) -> list[str]:
    modes = [*card.default_input_modes, *(m for skill in card.skills for m in skill.input_modes)]
    return list(dict.fromkeys(modes))


def accepts(modes: Iterable[str], media_type: str) -> bool:
    """A card that lists no modes takes anything."""
    essences = {_KINDS.get(essence, essence) for essence in map(_essence, modes)}
    wanted = _essence(media_type)
    wanted = "text/plain" if wanted == "text" else wanted
    family = wanted.partition("/")[0]
    return not essences or not essences.isdisjoint({wanted, f"{family}/*", family, "*/*", "*"})


def _essence(media_type: str) -> str:
    return media_type.partition(";")[0].strip().lower()
