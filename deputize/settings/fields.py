"""Field types that several settings share."""

import json
from pathlib import Path
from typing import Annotated, Any
from urllib.parse import urlsplit

from pydantic import AfterValidator, BeforeValidator
from pydantic_settings import NoDecode


def _split(value: Any) -> Any:
    if not isinstance(value, str):
        return value
    return json.loads(value) if value.startswith('["') else value.replace(",", " ").split()


def check_url(value: str) -> str:
    url = urlsplit(value.strip())
    if url.scheme not in ("http", "https") or not url.hostname or url.port == 0:
        raise ValueError("expected an address that starts with http:// or https://")
    return url.geturl().rstrip("/")


Words = Annotated[tuple[str, ...], NoDecode, BeforeValidator(_split)]
"""A list in YAML; separated by commas or spaces in a variable."""

Url = Annotated[str, AfterValidator(check_url)]
"""An http(s) address, without its trailing slash."""

UserPath = Annotated[Path, AfterValidator(lambda path: path.expanduser().absolute())]
