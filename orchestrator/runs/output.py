"""What a step produced."""

import base64
import json
import re
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from a2a.types import a2a_pb2 as pb

from deputize.protocol import data_of, text_of
from deputize.schemas.evidence import Evidence

_FENCED = re.compile(r"```\w*\n(.*?)```", re.DOTALL)


@dataclass(frozen=True)
class Output:
    parts: list[pb.Part] = field(default_factory=list)
    evidence: list[Evidence] | None = None

    @cached_property
    def text(self) -> str:
        """Its text, or if it has none, its data as JSON."""
        return text_of(self.parts) or "\n".join(map(as_text, data_of(self.parts)))

    @cached_property
    def data(self) -> Any:
        """Its data, or if it has none, the JSON in its text. ValueError if there is neither."""
        if data := data_of(self.parts):
            return data[0] if len(data) == 1 else data
        fenced = _FENCED.search(self.text)
        try:
            return json.loads(fenced[1] if fenced else self.text)
        except RecursionError:
            raise ValueError("nested too deeply") from None


def as_text(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def pack(parts: list[pb.Part]) -> str:
    """Parts as a string, exactly, for the journal."""
    return base64.b64encode(pb.Artifact(parts=parts).SerializeToString(deterministic=True)).decode()


def unpack(packed: str) -> list[pb.Part]:
    return list(pb.Artifact.FromString(base64.b64decode(packed)).parts)
