"""Whether what callers and models wrote may go into logs and traces."""

import dis
from types import TracebackType

from deputize.errors import ConfigError, StorageError

# Their messages name code, settings or the database, and not what a task was working on.
_IMPERSONAL = (NameError, AttributeError, ImportError, ConfigError, StorageError)

# When the interpreter raises these, it names types and functions, and no value.
_OF_TYPES = (TypeError, IndexError, ZeroDivisionError, RecursionError)
# A function in C has no frame, so its call is the last operation; and `**` names a doubled key.
_MAY_QUOTE = ("RAISE", "RERAISE", "CALL", "PRECALL", "DICT_MERGE", "SEND")

_recorded = False


def record_content(on: bool) -> None:
    global _recorded
    _recorded = on


def is_recorded() -> bool:
    return _recorded


def describe(error: BaseException) -> str:
    """An error for a log or a trace. Its message may quote a goal, a document or an answer."""
    name = type(error).__name__
    if _recorded or isinstance(error, _IMPERSONAL) or _is_from_code(error):
        return f"{name}: {error}"
    if isinstance(error, OSError) and error.errno and error.strerror:
        return f"{name}: {error.strerror}"
    return name


def _is_from_code(error: BaseException) -> bool:
    """Whether the message is the interpreter's own, or is spelt out in the code that raised it."""
    trace: TracebackType | None = error.__traceback__
    if trace is None or not error.args:
        return False
    while trace.tb_next is not None:
        trace = trace.tb_next
    code = trace.tb_frame.f_code
    operation = dis.opname[code.co_code[trace.tb_lasti]]
    if type(error) in _OF_TYPES and not operation.startswith(_MAY_QUOTE):
        return True
    [message, *more] = error.args
    plain = type(error).__str__ in (BaseException.__str__, KeyError.__str__)
    return plain and not more and isinstance(message, str) and message in code.co_consts
