"""Finding an agent's output among its artifacts and messages, with each thing in it once."""

from collections.abc import Callable, Iterable, Sequence
from itertools import groupby, pairwise
from typing import TypeVar

from a2a.types import a2a_pb2 as pb

from deputize.protocol import data_of, files_of, progress_of, text_of
from deputize.remote.frameworks import (
    is_interrupt,
    is_partial,
    is_tool_call,
    is_tool_result,
    without_thoughts,
    word_at,
)

T = TypeVar("T")
Holder = TypeVar("Holder", pb.Artifact, pb.Message)

# In the metadata of a part of an output that came in several artifacts: the name of its own.
_SOURCE = "artifact"
# A shorter word may repeat the chunks before it by chance, as in "1", "2", "12".
_NO_CHANCE_CHARACTERS = 12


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
        _in_a_row(_results(artifacts))
        or _meant(task.status.message.parts)
        or spoken(message for message in said if progress_of(message) is None)
    )


def spoken(messages: Iterable[pb.Message]) -> list[pb.Part]:
    """Put together messages that may be tokens, whole remarks, or the text so far each time."""
    parts = [_meant(message.parts) for message in _finished(list(messages))]
    texts = [text for each in parts if (text := text_of(each))]
    pieces = _pieces(texts)
    texts = [text for at, text in enumerate(texts) if at not in pieces]
    # After the text so far may come the whole, once more.
    growing = texts[:-1] if len(texts) > 2 and texts[-1] == texts[-2] else texts
    if all(len(b) > len(a) and b.startswith(a) for a, b in pairwise(growing)):
        text = texts[-1] if texts else ""
    elif all(each == each.strip() for each in texts) and any(" " in each for each in texts):
        text = "\n".join(texts)
    else:
        text = "".join(texts)
    others = [part for each in parts for part in each if not part.HasField("text")]
    return ([pb.Part(text=text)] if text else []) + others


def whole_of(artifact: pb.Artifact) -> list[pb.Part]:
    """An artifact's parts with its text joined. Its last chunk may be all the text once more."""
    parts = _meant(artifact.parts)
    *before, last = [part.text for part in parts] or [""]
    by_chance = len(last) < _NO_CHANCE_CHARACTERS and len(last.split()) < 2
    if last == "".join(before) and len(set(before)) > 1 and not by_chance:
        parts = [part for part in parts[:-1] if not part.text] + parts[-1:]
    return _joined(parts)


def _results(artifacts: Iterable[pb.Artifact]) -> list[tuple[str, list[pb.Part]]]:
    """The name and the parts of each artifact that did not merely stream a later one's text."""
    kept = _finished([each for each in artifacts if not is_interrupt(each)])
    results = [(each.name, whole_of(each)) for each in kept]
    texts = [parts[0].text if len(parts) == 1 else "" for _, parts in results]
    last_with = {text: at for at, text in enumerate(texts) if text}
    streamed = {
        at
        for at, text in enumerate(texts)
        if len(kept[at].parts) > 1 and last_with.get(text, 0) > at
    }
    # Some agents make each chunk an artifact. Those with names of their own are no chunks.
    if len({name for name, _ in results[:-1]}) == 1:
        streamed |= _pieces(texts)
    return [each for at, each in enumerate(results) if at not in streamed]


def _finished(holders: list[Holder]) -> list[Holder]:
    """Leave out what was said on the way, unless there is nothing else."""
    holders = [each for each in holders if _meant(each.parts)]
    holders = _rather_not(holders, lambda one: is_partial(one) or all(map(is_partial, one.parts)))
    # Words beside a call say what the model is about to do.
    holders = _rather_not(holders, lambda one: any(map(is_tool_call, one.parts)))
    return _rather_not(holders, lambda one: all(map(is_tool_result, one.parts)))


def _meant(parts: Iterable[pb.Part]) -> list[pb.Part]:
    kept = _rather_not(list(filter(_has_content, without_thoughts(parts))), is_partial)
    return _rather_not(kept, lambda part: is_tool_call(part) or is_tool_result(part))


def _rather_not(items: list[T], unwanted: Callable[[T], bool]) -> list[T]:
    return [each for each in items if not unwanted(each)] or items


def _pieces(texts: Sequence[str]) -> set[int]:
    """The places of the texts that come again, joined, as the text that follows them."""
    found: set[int] = set()
    for at, whole in enumerate(texts):
        start, left = at, len(whole)
        while start and left and texts[start - 1] and whole.endswith(texts[start - 1], 0, left):
            start -= 1
            left -= len(texts[start])
        # Amid tokens, a short one may repeat the two before it by chance.
        sure = len(whole) >= _NO_CHANCE_CHARACTERS or (start, at) == (0, len(texts) - 1)
        if not left and len(set(texts[start:at])) > 1 and sure and not whole.isdigit():
            found.update(range(start, at))
    return found


def _in_a_row(results: Sequence[tuple[str, list[pb.Part]]]) -> list[pb.Part]:
    """The parts of several artifacts say which each is from.

    Most clients join the text parts of an artifact with nothing, as they would its chunks. So
    where one artifact's text is followed by another's, it ends with an empty line.
    """
    if len(results) == 1:
        return results[0][1]
    row: list[pb.Part] = []
    last_text = None
    for name, parts in results:
        copies = list(pb.Artifact(parts=parts).parts)
        for part in copies if name else ():
            part.metadata[_SOURCE] = name
        if texts := [part for part in copies if part.text]:
            if last_text is not None:
                last_text.text = last_text.text.rstrip("\n") + "\n\n"
            last_text = texts[-1]
        row += copies
    return row


def _joined(parts: Iterable[pb.Part]) -> list[pb.Part]:
    """An artifact's text may have come in any number of chunks, split anywhere."""
    joined: list[pb.Part] = []
    runs = groupby(
        filter(_has_content, parts),
        lambda part: (part.HasField("text"), word_at(part.metadata, _SOURCE)),
    )
    for (textual, _), run in runs:
        chunks = list(run)
        if textual and len(chunks) > 1:
            whole = pb.Part()
            whole.CopyFrom(chunks[0])
            whole.text = text_of(chunks, "")
            chunks = [whole]
        joined += chunks
    return joined


def _has_content(part: pb.Part) -> bool:
    if is_partial(part) and part.HasField("data"):
        return False  # ADK for Go ends by putting empty data in the place of its pieces.
    return bool(part.text) or part.WhichOneof("content") not in ("text", None)


def _is_evidence(artifact: pb.Artifact) -> bool:
    return artifact.name == "evidence" and any(
        isinstance(data, dict) and "evidence" in data for data in data_of(artifact.parts)
    )
