"""YAML and JSON files, checked against a model, with errors that name the line."""

import json
import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any, TypeVar

import yaml
from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from deputize.errors import ConfigError
from deputize.files import read_text, strict_json, suggest, unfenced

M = TypeVar("M", bound=BaseModel)

_MAX_VALUES = 1_000_000
# Text from a web page has no-break spaces where YAML needs spaces: before a key and after it.
_KEY = re.compile(r"^[ \xa0-]*(?:[\w.-]+:[ \xa0]+)?", re.MULTILINE)


class MisplacedError(ValueError):
    """Raised by a model's validator to blame a field below the model itself."""

    def __init__(self, message: str, *location: str | int) -> None:
        super().__init__(message)
        self.location = location


class _Fraction(float):
    """A number that, where text is wanted, is what was typed: `3.10` is not `3.1`."""

    def __init__(self, typed: str) -> None:
        self._typed = typed

    def __str__(self) -> str:
        return self._typed


class _Loader(yaml.SafeLoader):
    """Keeps `15:00`, `no` and `2026-01-02` as text, as YAML 1.2 does, and refuses a doubled key."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        seen = set()
        for key, _ in node.value:
            if isinstance(key, yaml.ScalarNode):
                if key.value in seen:
                    raise yaml.MarkedYAMLError(
                        problem=f"the key {key.value!r} is given twice", problem_mark=key.start_mark
                    )
                seen.add(key.value)
        return super().construct_mapping(node, deep)

    def resolve(self, kind: Any, value: Any, implicit: Any) -> Any:
        tag = super().resolve(kind, value, implicit)  # type: ignore[no-untyped-call]
        match tag.rpartition(":")[2]:
            case "timestamp":
                return self.DEFAULT_SCALAR_TAG
            case "bool" if value.lower() not in ("true", "false"):
                return self.DEFAULT_SCALAR_TAG
            case "int" | "float" if ":" in value or (value[0] == "0" and value[1:2].isdigit()):
                return self.DEFAULT_SCALAR_TAG
            case "int" if not value.removeprefix("-").isdigit():  # Such as +49 or 0x1F.
                return self.DEFAULT_SCALAR_TAG
        return tag

    def construct_fraction(self, node: yaml.ScalarNode) -> float:
        try:
            return _Fraction(node.value)
        except ValueError:
            return self.construct_yaml_float(node)


_Loader.add_constructor("tag:yaml.org,2002:float", _Loader.construct_fraction)


class YamlFile:
    """A parsed file. JSON is read as JSON first, since YAML forbids its tabs and comments."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._text = _KEY.sub(lambda key: key[0].replace("\xa0", " "), unfenced(read_text(path)))
        self.data: Any = self._parse()

    def _parse(self) -> Any:
        strict = strict_json(self._text)
        try:
            data = json.loads(strict, parse_float=_Fraction, object_pairs_hook=self._mapping)
        except (ValueError, RecursionError) as error:
            as_json = error
        else:
            self._text = strict
            return data
        try:
            return _within_limit(yaml.load(self._text, _Loader), self.path)
        except (yaml.YAMLError, ValueError, RecursionError) as error:
            if self.path.suffix == ".json" and isinstance(as_json, json.JSONDecodeError):
                raise ConfigError(f"{self.path}, line {as_json.lineno}: {as_json.msg}.") from error
            if isinstance(error, yaml.MarkedYAMLError) and error.problem_mark:
                line = error.problem_mark.line
                problem = _plainly(error.problem or "", [*self._text.split("\n"), ""][line])
                raise ConfigError(f"{self.path}, line {line + 1}: {problem}.") from error
            raise ConfigError(f"{self.path} is not a YAML or JSON file.") from error

    def _mapping(self, pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        for key, count in Counter(key for key, _ in pairs).items():
            if count > 1:
                raise ConfigError(f"{self.path}: the key {key!r} is given twice.")
        return dict(pairs)

    def validate(self, model: type[M]) -> M:
        try:
            return model.model_validate(self.data, context={"file": self.path})
        except ValidationError as error:
            # A misspelt key also makes the right one missing: the misspelling is the cause.
            problem = min(error.errors(), key=lambda each: each["type"] != "extra_forbidden")
            location, reason = _describe(problem, model)
            raise self.error(reason, location) from error

    def error(self, reason: str, location: Sequence[str | int]) -> ConfigError:
        return ConfigError(f"{self.path}, line {self._line_of(location)}: {reason.rstrip('.')}.")

    def _line_of(self, location: Sequence[str | int]) -> int:
        try:
            node = yaml.compose(self._text.replace("\t", " "), _Loader)
        except yaml.YAMLError:
            return 1
        line = 0
        for part in location:
            if isinstance(node, yaml.MappingNode):
                for key, value in node.value:
                    if key.value == part:
                        line, node = key.start_mark.line, value
                        break
            elif isinstance(node, yaml.SequenceNode) and isinstance(part, int):
                node = node.value[min(part, len(node.value) - 1)] if node.value else node
                line = node.start_mark.line
        return line + 1


def _plainly(problem: str, line: str) -> str:
    """The parser's complaint, in plain words for the mistakes that people make most."""
    if "'\\t'" in problem:
        return "YAML is indented with spaces, and this line has a tab"
    if re.search(r":\s+\{\{", line):
        return "a value that starts with {{ must be put in quotes"
    if "mapping values" in problem and line.count(": ") > 1:
        return "a value that holds a colon and a space must be put in quotes"
    return problem or "not valid YAML"


def _within_limit(data: Any, path: Path) -> Any:
    """A few lines of aliases can stand for billions of values, or for a list inside itself."""
    values = [data]
    for value in values:
        if isinstance(value, dict | list):
            values += value.values() if isinstance(value, dict) else value
        if len(values) > _MAX_VALUES:
            raise ConfigError(f"{path} holds over {_MAX_VALUES:,} values, with its aliases.")
    return data


def _describe(problem: ErrorDetails, model: type[BaseModel]) -> tuple[list[str | int], str]:
    location = list(problem["loc"])
    cause = problem.get("ctx", {}).get("error")
    if isinstance(cause, MisplacedError):
        return [*location, *cause.location], str(cause)
    key = next((part for part in reversed(location) if isinstance(part, str)), None)
    reason = problem["msg"].removeprefix("Value error, ")
    match problem["type"]:
        case "extra_forbidden":
            top = [field.alias or name for name, field in model.model_fields.items()]
            known = top if len(location) == 1 else _keys_of(model)
            return location, f"unknown key {key!r}{suggest(str(key), known)}"
        case "missing":
            return location, f"the key {key!r} is missing"
        case "model_type":
            reason = "expected keys with values"
    return location, f"{key}: {reason}" if key else reason


def _keys_of(model: type[BaseModel]) -> set[str]:
    schema = model.model_json_schema()
    shapes = [schema, *schema.get("$defs", {}).values()]
    return {key for shape in shapes for key in shape.get("properties", {})}
