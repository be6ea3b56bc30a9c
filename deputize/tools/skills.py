"""What an agent's card says it can do, and the `SKILL.md` folders that teach it how."""

from __future__ import annotations

import itertools
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

import yaml
from pydantic import Field

from deputize.errors import ConfigError
from deputize.files import decode, files_in, read_text, suggest
from deputize.schemas.base import Written
from deputize.tools.paths import inside
from deputize.tools.tool import Tool, Toolset, tool

if TYPE_CHECKING:
    from deputize.runtime import TaskContext

_FRONT_MATTER = re.compile(r"\s*---[ \t]*\n(.*?)\n---[ \t]*(?:\n(.*))?", re.DOTALL)
_MAX_FILE_BYTES = 1024 * 1024
_LISTED_FILES = 50


class Skill(Written):
    """One thing that an agent offers. Planners choose agents by these words."""

    id: str = Field(min_length=1)
    description: str = Field(min_length=1)
    name: str = ""
    """For people to read. By default, the id."""
    tags: list[str] = []
    examples: list[str] = []
    """Requests that this skill is for."""


@dataclass(frozen=True)
class _Folder:
    skill: Skill
    path: Path
    body: str


class SkillFolders(Toolset):
    """Agent Skills. Each path is a skill's folder, or a folder of such folders."""

    names = ("load_skill",)

    def __init__(self, paths: Iterable[Path]) -> None:
        self._folders: dict[str, _Folder] = {}
        for folder in (_read(file) for path in paths for file in _find(path)):
            first = self._folders.setdefault(folder.skill.id, folder)
            if first.path != folder.path:
                raise ConfigError(f"{first.path} and {folder.path} are both {folder.skill.id!r}.")

    @property
    def skills(self) -> list[Skill]:
        return [folder.skill for folder in self._folders.values()]

    async def briefing(self, task: TaskContext) -> str:
        listed = "\n".join(f"- {skill.id}: {skill.description}" for skill in self.skills)
        return f"When one of these skills fits the task, first read it with load_skill.\n{listed}"

    async def tools(self, task: TaskContext) -> Sequence[Tool]:
        made = tool(self.load_skill, effect="read-only", max_output=40_000)
        # Naming the choices lets constrained decoding rule out any other.
        fields = made.parameters["properties"] | {"name": {"enum": list(self._folders)}}
        return [replace(made, parameters=made.parameters | {"properties": fields})]

    def load_skill(self, name: str, file: str = "") -> str:
        """Read a skill's instructions, or with `file`, a file that they refer to."""
        if name not in self._folders:
            raise ValueError(f"There is no skill {name!r}{suggest(name, self._folders)}.")
        folder = self._folders[name]
        if file and file != "SKILL.md":
            return _read_bundled(folder.path, file)
        bundled = (each for each, _ in files_in(folder.path) if each.lower() != "skill.md")
        files = ", ".join(itertools.islice(bundled, _LISTED_FILES))
        return f"{folder.body}\n\nFiles of this skill: {files}" if files else folder.body


def _find(path: Path) -> list[Path]:
    path = path.expanduser()
    if path.is_file():
        return [path]
    if not path.is_dir():
        raise ConfigError(f"The skills folder {path} does not exist.")
    for depth in ("*", "*/*"):
        if files := sorted(file for file in path.glob(depth) if file.name.lower() == "skill.md"):
            return files
    raise ConfigError(f"Neither {path} nor a folder in it has a SKILL.md.")


def _read(file: Path) -> _Folder:
    found = _FRONT_MATTER.fullmatch(read_text(file).replace("\N{NO-BREAK SPACE}", " "))
    if found is None:
        raise ConfigError(f"{file} must start with a name and a description between --- lines.")
    try:
        fields = yaml.load(found[1], yaml.BaseLoader)
    except (yaml.YAMLError, RecursionError):
        # Published skills often have "Use when: ..." unquoted, which their authors' tools accept.
        fields = dict(re.findall(r"^(name|description):[ \t]+(.+)$", found[1], re.MULTILINE))
    fields = fields if isinstance(fields, dict) else {}
    folder = file.parent.resolve()
    name, description = fields.get("name") or folder.name, fields.get("description")
    if not isinstance(name, str) or not isinstance(description, str) or not description.strip():
        raise ConfigError(f"{file} needs a name and a description, each of them text.")
    skill = Skill(id=name.strip(), description=" ".join(description.split()))
    return _Folder(skill, folder, (found[2] or "").strip())


def _read_bundled(root: Path, file: str) -> str:
    path = inside(root, file)
    if not path.is_file() or "/." in f"/{path.relative_to(root).as_posix()}":
        raise ValueError(f"This skill has no file {file}.")
    if path.stat().st_size > _MAX_FILE_BYTES:
        raise ValueError(f"{file} is larger than 1 MiB.")
    return decode(path.read_bytes(), strict=True)
