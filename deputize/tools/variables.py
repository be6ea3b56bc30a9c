"""`${NAME}` in a configuration file, which keeps secrets out of the file."""

import os
import re
from typing import Annotated

from pydantic import AfterValidator

_VARIABLE = re.compile(r"\$\{(?:env:)?(\w+)(?::-([^}]*))?\}")


def expand(text: str) -> str:
    """Fill in `${NAME}`, `${env:NAME}` and `${NAME:-default}` from the environment."""

    def value(found: re.Match[str]) -> str:
        name, default = found.groups()
        if default is None and name not in os.environ:
            raise ValueError(f"the environment variable {name} is not set")
        return os.environ.get(name) or default or ""

    if asked := re.search(r"\$\{input:[^}]*\}", text):
        raise ValueError(f"{asked[0]} is for an editor to ask; write ${{NAME}} for a variable")
    return _VARIABLE.sub(value, text)


Expanded = Annotated[str, AfterValidator(expand)]
