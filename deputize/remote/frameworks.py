"""How the A2A servers of agent frameworks mark what is not their answer, and what they used.

A2A has no word for any of this, so each framework has its own, in metadata.
"""

from collections.abc import Iterable

from a2a.types import a2a_pb2 as pb
from google.protobuf.struct_pb2 import Struct

from deputize.protocol import from_struct
from deputize.schemas.usage import Usage

# In the metadata of a followed task: what ADK has used since the last message that it was sent.
USED_SINCE = "urn:deputize:used-since"
_ADK_CALLS = ("function_call", "tool_call", "executable_code")
_ADK_RESULTS = ("function_response", "tool_response", "code_execution_result")


def is_set(metadata: Struct, key: str) -> bool:
    return key in metadata.fields and metadata.fields[key].bool_value


def word_at(metadata: Struct, key: str) -> str:
    return metadata.fields[key].string_value if key in metadata.fields else ""


def is_thought(part: pb.Part) -> bool:
    """A model's reasoning, as ADK and fasta2a mark it."""
    return is_set(part.metadata, "adk_thought") or word_at(part.metadata, "type") == "thinking"


def without_thoughts(parts: Iterable[pb.Part]) -> list[pb.Part]:
    return [part for part in parts if not is_thought(part)]


def is_partial(holder: pb.Part | pb.Artifact | pb.Message) -> bool:
    """A piece of text that ADK for Go will send again as part of the whole."""
    return is_set(holder.metadata, "adk_partial")


def is_tool_call(part: pb.Part) -> bool:
    return word_at(part.metadata, "adk_type") in _ADK_CALLS


def is_tool_result(part: pb.Part) -> bool:
    return word_at(part.metadata, "adk_type") in _ADK_RESULTS


def is_interrupt(artifact: pb.Artifact) -> bool:
    """LangGraph's server puts its questions in an artifact, and not in the status."""
    return (
        artifact.name == "Interrupt"
        and bool(artifact.parts)
        and all({"id", "value"} <= set(part.data.struct_value.fields) for part in artifact.parts)
    )


class ModelCalls:
    """Adds up ADK's model calls. It reports each alone, beside the event that the call made."""

    def __init__(self) -> None:
        self.usage = Usage()
        self._counted: dict[str, Usage] = {}

    def take(self, event: pb.StreamResponse) -> None:
        if event.HasField("status_update"):
            update = event.status_update
            self._count(update.metadata, update.status.message.message_id)
            self._count(update.status.message.metadata, update.status.message.message_id)
        elif event.HasField("artifact_update"):
            artifact = event.artifact_update.artifact
            self._count(event.artifact_update.metadata, artifact.artifact_id)
            self._count(artifact.metadata, artifact.artifact_id)
        elif sum(each.role == pb.ROLE_USER for each in event.task.history) < 2:
            # After a reply, a snapshot does not say which calls came before it.
            for artifact in event.task.artifacts:
                self._count(artifact.metadata, artifact.artifact_id)
            if not self._counted:  # It has the last call's figures, maybe under a later id.
                self._count(event.task.metadata, "")

    def _count(self, metadata: Struct, holder: str) -> None:
        if "adk_usage_metadata" not in metadata.fields or is_set(metadata, "adk_partial"):
            return
        given = from_struct(metadata.fields["adk_usage_metadata"].struct_value)

        def tokens(*kinds: str) -> int:
            counts = (given.get(f"{kind}TokenCount") for kind in kinds)
            return sum(each for each in counts if isinstance(each, int) and each > 0)

        call = Usage(
            model_calls=1,
            input_tokens=tokens("prompt", "toolUsePrompt"),
            cached_tokens=tokens("cachedContent"),
            output_tokens=tokens("candidates", "thoughts"),
        )
        # The chunks of one reply share an id, and each has the figures so far.
        key = word_at(metadata, "adk_event_id") or holder
        known = self._counted.get(key, Usage())
        more = call.beyond(known)
        self._counted[key] = known + more
        self.usage += more
