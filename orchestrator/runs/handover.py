"""What an agent is sent: a step's input, and then whatever else of the run it needs."""

from collections.abc import Mapping, Sequence

from a2a.types import a2a_pb2 as pb

from deputize.files import decode
from deputize.protocol import JSON, File, Part, accepts, from_part, text_of, to_part
from deputize.schemas.plan import Step
from deputize.schemas.template import references

from .output import Output, as_text


def needed_parts(step: Step, outputs: Mapping[str, Output]) -> list[pb.Part]:
    """The outputs that a step needs, but for what its input already quotes."""
    quoted = {ref[1] for ref in references(step.input) if ref[0] == "steps"}
    quoted_data = {ref[1] for ref in references(step.input) if ref[0::2][:2] == ("steps", "data")}
    parts = []
    # A step that only decides whether, where or how often this one runs is not shown to it.
    for need in dict.fromkeys(
        [*step.needs, *(each for each in step.dependencies if each in quoted)]
    ):
        output = outputs.get(need, Output())
        data_shown = need in quoted_data or (need in quoted and not text_of(output.parts))
        for part in output.parts:
            if part.HasField("text"):
                shown = need in quoted
            else:
                shown = data_shown and not isinstance(from_part(part).content, File)
            if not shown:
                parts.append(to_part(Part(part, f"step:{need}")))
    return parts


def fit(parts: Sequence[pb.Part], modes: Sequence[str]) -> tuple[list[pb.Part], list[str]]:
    """Parts as an agent with these input modes takes them, and the names of those that it cannot.

    Data and text files go as text to an agent that takes only text. Nothing else is converted.
    """
    fitted, refused = [], []
    for part in parts:
        if part.HasField("text"):
            plain = accepts(modes, part.media_type or "text/plain")
            fitted.append(part if plain else to_part(from_part(part)))
            continue
        read = from_part(part)
        file = read.content if isinstance(read.content, File) else None
        media_type = part.media_type or ("application/octet-stream" if file else JSON)
        if accepts(modes, media_type):
            fitted.append(part)
        elif file is None:
            fitted.append(to_part(Part(as_text(read.content), read.label)))
        elif file.content is not None and (media_type.startswith("text/") or media_type == JSON):
            fitted.append(to_part(Part(decode(file.content), read.label)))
        else:
            refused.append(f"{file.name or 'a file'} ({media_type})")
    return fitted, refused
