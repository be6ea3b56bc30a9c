"""A2A's data, with no I/O: parts, events, media types, extensions and the checks on a request."""

from deputize.protocol import checks
from deputize.protocol.checks import check_id, check_message, is_json
from deputize.protocol.events import (
    FIRM_KEY,
    INTERRUPTED,
    SETTLED,
    TERMINAL,
    Events,
    Fold,
    is_draft,
    now_ms,
    reply_in,
    state_name,
)
from deputize.protocol.extensions import DONE, REPEATS, SPOKEN, WORKFLOW
from deputize.protocol.media import accepts, input_modes
from deputize.protocol.parts import (
    JSON,
    File,
    Part,
    data_of,
    files_of,
    from_part,
    from_struct,
    label_of,
    progress_of,
    questions_of,
    text_of,
    to_part,
    valid_text,
)
from deputize.protocol.proto_json import to_dict

__all__ = [
    "DONE",
    "FIRM_KEY",
    "INTERRUPTED",
    "JSON",
    "REPEATS",
    "SETTLED",
    "SPOKEN",
    "TERMINAL",
    "WORKFLOW",
    "Events",
    "File",
    "Fold",
    "Part",
    "accepts",
    "check_id",
    "check_message",
    "checks",
    "data_of",
    "files_of",
    "from_part",
    "from_struct",
    "input_modes",
    "is_draft",
    "is_json",
    "label_of",
    "now_ms",
    "progress_of",
    "questions_of",
    "reply_in",
    "state_name",
    "text_of",
    "to_dict",
    "to_part",
    "valid_text",
]
