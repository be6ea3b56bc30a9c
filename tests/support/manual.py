"""The examples in the docs, for tests that follow them word for word."""

import re
from pathlib import Path

ROOT = Path(__file__).parent.parent.parent


def blocks(page, heading):
    """The code blocks under a heading, up to the next one."""
    text = (ROOT / "docs" / page).read_text()
    [section] = re.findall(rf"^##+ {heading}\n(.*?)(?=^##|\Z)", text, re.MULTILINE | re.DOTALL)
    return re.findall(r"^```\w+\n(.*?)^```", section, re.MULTILINE | re.DOTALL)
