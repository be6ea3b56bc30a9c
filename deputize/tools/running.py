"""Running a tool's own code once, and turning what it returns or raises into an outcome."""

import asyncio
import hashlib
import json
import logging
from typing import Any

from pydantic_core import to_jsonable_python

from deputize.errors import BudgetError, DeputizeError, StorageError
from deputize.models.pictures import MAX_BYTES, viewable
from deputize.protocol import valid_text
from deputize.remote.errors import OutcomeUnknownError
from deputize.tools.calls import MAYBE, Outcome, SavedFile
from deputize.tools.tool import Invocation, Tool

log = logging.getLogger(__name__)


async def run_tool(tool: Tool, call: Invocation) -> Outcome:
    try:
        async with asyncio.timeout(tool.timeout):
            result = await tool.run(call)
        text, files = _read_result(result)
        if len(text) > tool.max_output:
            await call.task.progress(
                f"The result of {tool.name} was cut from {len(text)} characters to "
                f"{tool.max_output}. To keep it whole, raise the tool's max_output."
            )
        return Outcome(text=_cap(text, tool), failed=False, files=files)
    except (BudgetError, StorageError):
        raise
    except OutcomeUnknownError as error:
        text = str(error)
    except (DeputizeError, ValueError, LookupError) as error:
        # It may be a bug as well as a refusal, and then its author needs the line.
        log.debug("The tool %s refused a call.", tool.name, exc_info=True)
        reason = f"Not found: {error}" if isinstance(error, KeyError) else str(error)
        return Outcome(text=_cap(reason or type(error).__name__, tool))
    except TimeoutError:
        text = f"{tool.name} timed out."
    except Exception as error:
        # Its text was not written for a reader, and may hold an address or a secret.
        log.exception("The tool %s failed.", tool.name)
        text = f"{tool.name} failed with {type(error).__name__}."
    if tool.effect == "read-only":
        return Outcome(text=text)
    return Outcome(text=f"{text} {MAYBE}", unsettled=True)


def _read_result(result: Any) -> tuple[str, list[SavedFile]]:
    """A picture or a PDF, alone or in a list, is kept as a file and named in the text."""
    pieces = result if isinstance(result, list | tuple) else [result]
    if not any(map(viewable, pieces)):
        return _as_text(result), []
    lines, files, room = [], [], MAX_BYTES
    for piece in pieces:
        if (file := viewable(piece)) is None or file.content is None:
            lines.append(_as_text(piece))
        elif len(file.content) > room:
            lines.append(f"[{file.name} is left out: a result may have {MAX_BYTES} bytes of files]")
        else:
            room -= len(file.content)
            # Without the hash, two screenshots would look like the same result twice.
            mark = hashlib.sha256(file.content).hexdigest()[:8]
            lines.append(f"[{file.name}, {file.media_type}, {mark}]")
            files.append(SavedFile.of(file))
    return "\n".join(lines), files


def _as_text(result: Any) -> str:
    if result is None:
        return "Done."
    if isinstance(result, str):
        return result
    data = to_jsonable_python(result, by_alias=True, bytes_mode="base64", fallback=str)
    return data if isinstance(data, str) else json.dumps(data, ensure_ascii=False)


def _cap(text: str, tool: Tool) -> str:
    """Keep both ends, since a command's verdict is in its last lines."""
    if len(text) > (limit := tool.max_output):
        head = limit // 2
        # A model must not repeat an action only to see more of its result.
        rest = (
            "ask for less at a time" if tool.effect == "read-only" else "look them up another way"
        )
        gap = f"\n[... {len(text) - limit} characters left out. To see them, {rest} ...]\n"
        text = text[:head] + gap + text[head - limit :]
    return valid_text(text)
