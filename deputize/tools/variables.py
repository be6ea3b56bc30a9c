"""`${NAME}` in a configuration file, which keeps secrets out of the file."""

import os
import re
from pathlib import Path
from typing import Annotated

from pydantic import AfterValidator, ValidationInfo

from deputize.errors import ConfigError
from deputize.files import read_text

_VARIABLE = re.compile(r"\$\{(?:file:([^}]+)|(env:)?(\w+|/)(?::-([^}]*))?)\}")
_FOR_AN_EDITOR = re.compile(r"\$\{(?:input|config|command|workspaceFolder):[^}]*\}")
_EDITORS_FOLDERS = (".vscode", ".cursor", ".roo", ".gemini", ".opencode")


def workspace_of(info: ValidationInfo) -> Path:
    """The folder of the file that is being read, or the project around an editor's own folder."""
    folder = _folder_of(info)
    return folder.parent if folder.name in _EDITORS_FOLDERS else folder


def _folder_of(info: ValidationInfo) -> Path:
    return Path(info.context["file"]).absolute().parent if info.context else Path.cwd()


def _expand(text: str, info: ValidationInfo) -> str:
    """Fill in `${NAME}`, `${env:NAME}`, `${NAME:-default}`, `${file:PATH}` and editors' names."""

    def value(found: re.Match[str]) -> str:
        file, from_environment, name, default = found.groups()
        if file:
            try:
                return read_text(_folder_of(info) / Path(file).expanduser()).strip()
            except ConfigError as error:
                raise ValueError(str(error)) from error
        if not from_environment and (known := _predefined(name, info)) is not None:
            return known
        if default is None and name not in os.environ:
            raise ValueError(f"the environment variable {name} is not set")
        return os.environ.get(name) or default or ""

    if asked := _FOR_AN_EDITOR.search(text):
        raise ValueError(f"only an editor can fill in {asked[0]}; write ${{NAME}} for a variable")
    return _VARIABLE.sub(value, text)


def _predefined(name: str, info: ValidationInfo) -> str | None:
    match name:
        case "workspaceFolder":
            return str(workspace_of(info))
        case "workspaceFolderBasename":
            return workspace_of(info).name
        case "userHome":
            return str(Path.home())
        case "pathSeparator" | "/":
            return os.sep
    return None


Expanded = Annotated[str, AfterValidator(_expand)]
