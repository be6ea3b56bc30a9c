"""What a finished task has to show for itself, wherever its agent chose to put it."""

from collections.abc import Iterable, Sequence
from itertools import groupby, pairwise

from a2a.types import a2a_pb2 as pb

from deputize.protocol import data_of, files_of, progress_of, text_of


def output_of(task: pb.Task, said: Sequence[pb.Message], *, ours: bool) -> list[pb.Part]:
    """The artifacts, else the final status message, else what it `said` while it worked."""
    artifacts = [each for each in task.artifacts if not _is_evidence(each)]
    answer = next((each for each in artifacts if each.name == "answer"), None)
    if ours and answer is not None:
        # The other artifacts of a run are its steps and its review. Only their files matter.
        parts = _joined(answer.parts)
        for part in (part for each in artifacts for part in each.parts):
            if files_of([part]) and part not in parts:
                parts.append(part)
        return parts
    return (
        [part for artifact in artifacts for part in _joined(artifact.parts)]
        or [part for part in task.status.message.parts if _has_content(part)]
        or spoken(message for message in said if progress_of(message) is None)
    )


def spoken(messages: Iterable[pb.Message]) -> list[pb.Part]:
    """Put together messages that may be tokens, whole remarks, or the text so far each time."""
    parts = [[part for part in message.parts if _has_content(part)] for message in messages]
    texts = [text for each in parts if (text := text_of(each))]
    if all(len(b) > len(a) and b.startswith(a) for a, b in pairwise(texts)):
        text = texts[-1] if texts else ""
    elif all(each == each.strip() for each in texts) and any(" " in each for each in texts):
        text = "\n".join(texts)
    else:
        text = "".join(texts)
    others = [part for each in parts for part in each if not part.HasField("text")]
    return ([pb.Part(text=text)] if text else []) + others


def _joined(parts: Iterable[pb.Part]) -> list[pb.Part]:
    """An artifact's text may have come in any number of chunks, split anywhere."""
    joined: list[pb.Part] = []
    for textual, run in groupby(filter(_has_content, parts), lambda part: part.HasField("text")):
        chunks = list(run)
        if textual and len(chunks) > 1:
            chunks = [pb.Part(text=text_of(chunks, ""), media_type=chunks[0].media_type)]
        joined += chunks
    return joined


def _has_content(part: pb.Part) -> bool:
    return bool(part.text) or part.WhichOneof("content") not in ("text", None)


def _is_evidence(artifact: pb.Artifact) -> bool:
    return artifact.name == "evidence" and any(
        isinstance(data, dict) and "evidence" in data for data in data_of(artifact.parts)
    )
