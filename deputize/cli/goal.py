"""Reading what `deputize run` sends: the goal, its files, its inputs and its checks."""

import json
import re
import sys
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from deputize.errors import ConfigError, explain
from deputize.files import decode, files_in
from deputize.protocol import File, valid_text
from deputize.schemas.review import Acceptance
from deputize.schemas.usage import Budget
from deputize.yaml_file import YamlFile

_WRAPPING = 100  # About what a file's name and type take, which adds up over a folder.


def read_words(argument: str | None) -> str:
    """A text given as an argument, where `-` stands for standard input."""
    return decode(sys.stdin.buffer.read()).strip() if argument == "-" else argument or ""


def read_files(paths: list[Path], max_body_bytes: int) -> list[File]:
    """The files to send. A folder stands for those in it, each named by its path from there."""
    files, room = [], max_body_bytes * 3 // 4  # Files travel in base64.
    for given, name, path in _named(paths):
        try:
            with path.open("rb") as file:
                content = file.read(room + 1)
        except OSError as error:
            raise ConfigError(f"Cannot read {path}: {error.strerror}.") from error
        if (room := room - len(content) - _WRAPPING * (given != path)) < 0:
            raise ConfigError(
                f"{given} is too large: a goal's files may take {max_body_bytes * 3 // 4:,} bytes "
                "together. Use --docs, or raise DEPUTIZE_MAX_BODY_BYTES here and on the network."
            )
        files.append(File(valid_text(name), content))
    return files


def _named(paths: list[Path]) -> Iterator[tuple[Path, str, Path]]:
    for given in paths:
        found = files_in(given) if given.is_dir() else iter([(given.name, given)])
        if not (first := next(found, None)):
            raise ConfigError(f"The folder {given} has no file that can be sent.")
        # Two folders may each have a notes.txt.
        prefix = f"{given.resolve().name}/" * (given.is_dir() and len(paths) > 1)
        for name, path in chain([first], found):
            yield given, prefix + name, path


def read_inputs(pairs: list[str]) -> dict[str, Any]:
    """`NAME=TEXT` is text, whatever it looks like, and `NAME:=JSON` is any other value."""
    inputs: dict[str, Any] = {}
    for pair in pairs:
        if not (found := re.fullmatch(r"([\w-]+)(:?=)(.*)", pair, re.DOTALL)):
            raise ConfigError(f"--input takes NAME=TEXT or NAME:=JSON, not {pair!r}.")
        name, sign, value = found.groups()
        if name in inputs:
            raise ConfigError(f"--input {name} is given twice. Write a list as {name}:='[1, 2]'.")
        inputs[name] = value if sign == "=" else read_json(value, f"--input {name}")
    return inputs


def read_json(text: str, flag: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        raise ConfigError(f"{flag} is not JSON: {error}.") from error


def read_budget(**limits: float | None) -> Budget | None:
    try:
        given = any(limit is not None for limit in limits.values())
        return Budget.model_validate(limits) if given else None
    except ValidationError as error:
        raise ConfigError(f"Bad budget: {explain(error)}.") from error


def read_checks(
    expected: str | None, patterns: list[str], schema: Path | None, rubrics: list[str]
) -> list[Acceptance]:
    for pattern in patterns:
        try:
            re.compile(pattern)
        except re.error as error:
            raise ConfigError(f"--match {pattern} is not a regular expression: {error}.") from error
    return [
        *([] if expected is None else [Acceptance(expected=expected)]),
        *(Acceptance(pattern=pattern) for pattern in patterns),
        *([Acceptance(json_schema=_read_schema(schema))] if schema else []),
        *(Acceptance(rubric=rubric) for rubric in rubrics),
    ]


def _read_schema(path: Path) -> dict[str, Any]:
    from jsonschema import Draft202012Validator, SchemaError, validators

    file = YamlFile(path)
    if not isinstance(file.data, dict):
        raise file.error("expected a JSON Schema, which is keys with values", [])
    try:
        validators.validator_for(file.data, Draft202012Validator).check_schema(file.data)
    except SchemaError as error:
        raise file.error(f"not a JSON Schema: {error.message}", list(error.path)) from error
    return file.data
